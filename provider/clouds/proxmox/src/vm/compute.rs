//! Processors and memory.

use ironbridge_core::prelude::*;

use super::options::{Fields, Options, check_slot, read_each, requiring, value};
use super::{Vm, checks};
use crate::client::Entry;
use crate::properties::Properties;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cpu {
    /// Model that the guest sees, such as `host`, `x86-64-v2-AES` or `custom-NAME`.
    #[schemars(length(min = 1))]
    pub r#type: String,
    /// Cores in each socket.
    #[schemars(range(min = 1, max = 2304))]
    pub cores: u32,
    /// Number of sockets.
    #[schemars(range(min = 1, max = 16))]
    pub sockets: u32,
    /// How many of the cores are plugged in; 0 for all.
    #[schemars(range(max = 2304))]
    pub hotplugged: u32,
    /// Features to add to the model or take from it, such as `+aes` or `-pcid`.
    pub flags: Vec<String>,
    /// Most host cores' worth of time that the VM may use; 0 for no limit.
    #[schemars(range(min = 0, max = 128))]
    pub limit: f64,
    /// Weight of the VM when guests compete for the host's cores.
    #[schemars(range(min = 1, max = 262_144), transform = computed)]
    pub units: Option<u32>,
    /// Shows the guest a NUMA layout. Hot-plugged memory and huge pages need it.
    pub numa: bool,
    /// Host cores to run on, such as `0-3,8`. Only `root@pam` may set it.
    #[schemars(transform = check(|it| checks::pattern(it, r"\d[\d,-]*", "cores such as \"0-3,8\"")))]
    pub affinity: String,
    /// Instruction set to emulate, if not the node's. Only `root@pam` may set it.
    #[schemars(transform = one_of(&["aarch64", "x86_64"]))]
    pub architecture: String,
}

impl Default for Cpu {
    fn default() -> Self {
        Self {
            r#type: "qemu64".to_owned(),
            cores: 1,
            sockets: 1,
            hotplugged: 0,
            flags: Vec::new(),
            limit: 0.0,
            units: None,
            numa: false,
            affinity: String::new(),
            architecture: String::new(),
        }
    }
}

impl Cpu {
    pub fn read(config: &Entry) -> Result<Self> {
        let cpu = config.properties("cpu", "cputype").unwrap_or(Properties::new("cputype"));
        Ok(Self {
            r#type: cpu.get("cputype")?.unwrap_or(Self::default().r#type),
            cores: value(config, "cores")?.unwrap_or(1),
            sockets: value(config, "sockets")?.unwrap_or(1),
            hotplugged: value(config, "vcpus")?.unwrap_or_default(),
            flags: cpu.or_zero("flags")?,
            limit: value(config, "cpulimit")?.unwrap_or_default(),
            units: value(config, "cpuunits")?,
            numa: config.flag("numa").unwrap_or_default(),
            affinity: config.text("affinity").unwrap_or_default(),
            architecture: config.text("arch").unwrap_or_default(),
        })
    }

    /// Omits the root-only options that a clone has inherited and `prior` does not set.
    pub fn hide_inherited(&mut self, prior: &Self) {
        if prior.affinity.is_empty() {
            self.affinity.clear();
        }
        if prior.architecture.is_empty() {
            self.architecture.clear();
        }
    }

    fn write(&self, options: &mut Options) {
        let model = Fields::new("cputype").with("cputype", &self.r#type);
        options.set_fields("cpu", model.with("flags", &self.flags));
        options.set("cores", &self.cores);
        options.set("sockets", &self.sockets);
        options.set_nonzero("vcpus", &self.hotplugged);
        options.set_nonzero("cpulimit", &self.limit);
        options.set("numa", &self.numa);
        // A clone keeps these unless they are set: even deleting one needs root.
        options.set_own("affinity", &self.affinity, &String::new());
        options.set_own("arch", &self.architecture, &String::new());
        if let Some(units) = &self.units {
            options.set_nonzero("cpuunits", units);
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Memory {
    /// Mebibytes of memory.
    #[schemars(range(min = 64, max = 268_435_456))]
    dedicated: u64,
    /// Mebibytes that the balloon may shrink the guest to; 0 for no balloon.
    #[schemars(range(max = 268_435_456))]
    floating: u64,
    /// Mebibytes of memory that the guest shares with the node or other guests. Only `root@pam` may
    /// set it.
    #[schemars(range(max = 268_435_456))]
    shared: u64,
    /// Backs the memory with huge pages of this many mebibytes, or of `any` size. It needs `cpu.numa`.
    /// Only `root@pam` may set it.
    #[schemars(transform = one_of(&["2", "1024", "any"]))]
    hugepages: String,
    /// Keeps the huge pages when the VM stops, for its next start. Only `root@pam` may set it.
    keep_hugepages: bool,
}

impl Default for Memory {
    fn default() -> Self {
        let hugepages = String::new();
        Self { dedicated: 512, floating: 0, shared: 0, hugepages, keep_hugepages: false }
    }
}

impl Memory {
    pub fn read(config: &Entry) -> Result<Self> {
        let field =
            |key, field| config.properties(key, "current").map_or(Ok(None), |it| it.get(field));
        Ok(Self {
            dedicated: field("memory", "current")?.unwrap_or(Self::default().dedicated),
            floating: value(config, "balloon")?.unwrap_or_default(),
            shared: field("ivshmem", "size")?.unwrap_or_default(),
            hugepages: config.text("hugepages").unwrap_or_default(),
            keep_hugepages: config.flag("keephugepages").unwrap_or_default(),
        })
    }

    fn write(&self, id: u32, options: &mut Options) {
        options.set("memory", &self.dedicated);
        options.set("balloon", &self.floating);
        let shared = Fields::new("").with("size", &self.shared);
        let shared = shared.with("name", &format!("vm-{id}-ivshmem"));
        // A clone keeps these unless they are set: even deleting one needs root.
        if options.decides(self.shared == 0) {
            options.set_fields("ivshmem", (self.shared > 0).then_some(shared));
        }
        options.set_own("hugepages", &self.hugepages, &String::new());
        if options.decides(!self.keep_hugepages) {
            options.set_nonzero("keephugepages", &self.keep_hugepages);
        }
    }

    /// Omits the root-only options that a clone has inherited and `prior` does not set.
    pub fn hide_inherited(&mut self, prior: &Self) {
        if prior.shared == 0 {
            self.shared = 0;
        }
        if prior.hugepages.is_empty() {
            self.hugepages.clear();
        }
        self.keep_hugepages &= prior.keep_hugepages;
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["device", "cpus", "memory"]))]
pub struct NumaNode {
    /// Name of the node, from `numa0` to `numa7`.
    #[schemars(transform = pairing_key, transform = check(|it| check_slot(it, &[("numa", 8)])))]
    pub device: String,
    /// The guest's cores that belong to the node, such as `0-3;8`.
    #[schemars(transform = check(checks::ranges))]
    cpus: String,
    /// Mebibytes of memory on the node.
    #[schemars(range(min = 64, max = 268_435_456))]
    memory: u64,
    /// The host's NUMA nodes to take that memory from, such as `0-1`.
    #[schemars(transform = check(checks::ranges))]
    hostnodes: String,
    /// How strictly to keep to `hostnodes`.
    #[schemars(transform = one_of(&["bind", "interleave", "preferred"]))]
    policy: String,
}

impl Default for NumaNode {
    fn default() -> Self {
        let [device, cpus, hostnodes] = Default::default();
        Self { device, cpus, memory: 0, hostnodes, policy: "preferred".to_owned() }
    }
}

impl NumaNode {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("numa", ""), |device, node| {
            Ok(Self {
                device,
                cpus: node.or_zero("cpus")?,
                memory: node.or_zero::<f64>("memory")? as u64,
                hostnodes: node.or_zero("hostnodes")?,
                policy: node.get("policy")?.unwrap_or(Self::default().policy),
            })
        })
    }

    fn fields(&self) -> Fields {
        Fields::new("")
            .with("cpus", &self.cpus)
            .with("memory", &self.memory)
            .with("hostnodes", &self.hostnodes)
            .with("policy", &self.policy)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AmdSev {
    /// `std` encrypts memory, `es` the registers too, and `snp` also guards against tampering.
    #[schemars(transform = one_of(&["std", "es", "snp"]))]
    r#type: String,
    /// Lets the VM run on a host that has simultaneous multithreading on.
    allow_smt: bool,
    /// Measures the kernel along with the firmware.
    kernel_hashes: bool,
    /// Forbids the host to debug the guest.
    no_debug: bool,
    /// Forbids sharing the VM's key with other guests.
    no_key_sharing: bool,
}

impl Default for AmdSev {
    fn default() -> Self {
        let [kernel_hashes, no_debug, no_key_sharing] = [false; 3];
        Self { r#type: "std".to_owned(), allow_smt: true, kernel_hashes, no_debug, no_key_sharing }
    }
}

impl AmdSev {
    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(sev) = config.properties("amd-sev", "type") else { return Ok(None) };
        Ok(Some(Self {
            r#type: sev.or_zero("type")?,
            allow_smt: sev.get("allow-smt")?.unwrap_or(true),
            kernel_hashes: sev.or_zero("kernel-hashes")?,
            no_debug: sev.or_zero("no-debug")?,
            no_key_sharing: sev.or_zero("no-key-sharing")?,
        }))
    }

    fn fields(&self) -> Fields {
        Fields::new("type")
            .with("type", &self.r#type)
            .with("allow-smt", &self.allow_smt)
            .with("kernel-hashes", &self.kernel_hashes)
            .with("no-debug", &self.no_debug)
            .with("no-key-sharing", &self.no_key_sharing)
    }
}

pub fn write(vm: &Vm, id: u32, options: &mut Options) {
    if options.decides(vm.cpu.is_none()) {
        vm.cpu.clone().unwrap_or(Cpu { units: Some(0), ..Cpu::default() }).write(options);
    }
    if options.decides(vm.memory.is_none()) {
        vm.memory.clone().unwrap_or_default().write(id, options);
    }
    if options.decides(vm.numa.is_empty()) {
        options.clear_family("numa");
        for node in vm.numa.iter().filter(|node| !node.device.is_empty()) {
            options.set_fields(&node.device, node.fields());
        }
    }
    if options.decides(vm.amd_sev.is_none()) {
        options.set_fields("amd-sev", vm.amd_sev.as_ref().map(AmdSev::fields));
    }
}
