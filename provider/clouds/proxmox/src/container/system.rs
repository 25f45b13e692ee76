//! A container's operating system, processors, memory, consoles, rights and environment.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

use super::Container;
use crate::client::Entry;
use crate::guest::options::{Changes, Fields, Options, check_file_id, requiring, value};

const SYSTEMS: &[&str] = &[
    "alpine",
    "archlinux",
    "centos",
    "debian",
    "devuan",
    "fedora",
    "gentoo",
    "nixos",
    "opensuse",
    "ubuntu",
    "unmanaged",
];

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["template_file_id"]))]
pub struct OperatingSystem {
    /// The template file to unpack, such as `local:vztmpl/debian-13-standard_13.1-2_amd64.tar.zst`.
    #[schemars(transform = replaces, transform = not_read_back, transform = check(check_file_id))]
    pub template_file_id: String,
    /// The distribution. Under `unmanaged` Proxmox sets up neither network nor name inside.
    #[schemars(transform = one_of(SYSTEMS))]
    pub r#type: String,
}

impl Default for OperatingSystem {
    fn default() -> Self {
        Self { template_file_id: String::new(), r#type: "unmanaged".to_owned() }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cpu {
    /// Architecture of the container's programs.
    #[schemars(transform = one_of(&["amd64", "arm64", "armhf", "i386"]))]
    architecture: String,
    /// How many of the node's cores the container sees.
    #[schemars(range(min = 1, max = 128))]
    cores: u32,
    /// Processor time that it may use, in cores; 0 for no limit.
    #[schemars(range(min = 0, max = 8192))]
    limit: f64,
    /// Its weight against other guests when processors are scarce. If not set, it is left as it is.
    #[schemars(range(min = 1, max = 500_000), transform = computed)]
    units: Option<u32>,
}

impl Default for Cpu {
    fn default() -> Self {
        Self { architecture: "amd64".to_owned(), cores: 1, limit: 0.0, units: None }
    }
}

impl Cpu {
    pub fn read(config: &Entry) -> Result<Self> {
        let default = Self::default();
        Ok(Self {
            architecture: config.text("arch").unwrap_or(default.architecture),
            cores: value(config, "cores")?.unwrap_or(default.cores),
            limit: value(config, "cpulimit")?.unwrap_or(default.limit),
            units: value(config, "cpuunits")?,
        })
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Memory {
    /// Memory that the container may use, in MiB.
    #[schemars(range(min = 16, max = 268_435_456))]
    dedicated: u32,
    /// Swap that it may use besides, in MiB.
    #[schemars(range(max = 268_435_456))]
    swap: u32,
}

impl Default for Memory {
    fn default() -> Self {
        Self { dedicated: 512, swap: 0 }
    }
}

impl Memory {
    pub fn read(config: &Entry) -> Result<Self> {
        let dedicated = value(config, "memory")?.unwrap_or(Self::default().dedicated);
        Ok(Self { dedicated, swap: value(config, "swap")?.unwrap_or_default() })
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Console {
    /// Gives the container a `/dev/console`.
    enabled: bool,
    /// What Proxmox's console opens: a terminal, `/dev/console`, or a shell with no login.
    #[schemars(transform = one_of(&["console", "shell", "tty"]))]
    r#type: String,
    /// How many terminals the container has.
    #[schemars(range(max = 6))]
    tty_count: u32,
}

impl Default for Console {
    fn default() -> Self {
        Self { enabled: true, r#type: "tty".to_owned(), tty_count: 2 }
    }
}

impl Console {
    pub fn read(config: &Entry) -> Result<Self> {
        let default = Self::default();
        Ok(Self {
            enabled: config.flag("console").unwrap_or(default.enabled),
            r#type: config.text("cmode").unwrap_or(default.r#type),
            tty_count: value(config, "tty")?.unwrap_or(default.tty_count),
        })
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Features {
    /// Allows containers inside, as Docker and a recent systemd need. Only `root@pam` may set the
    /// other features, or any on a privileged container.
    nesting: bool,
    /// Allows the `keyctl` system call, which Docker needs in an unprivileged container.
    keyctl: bool,
    /// Allows FUSE file systems.
    fuse: bool,
    /// Lets an unprivileged container make certain device nodes.
    mknod: bool,
    /// Network file systems that the container may mount.
    #[schemars(transform = each(one_of(&["cifs", "nfs"])))]
    mount: Vec<String>,
}

impl Features {
    pub fn read(config: &Entry) -> Result<Self> {
        let Some(features) = config.properties("features", "") else { return Ok(Self::default()) };
        Ok(Self {
            nesting: features.or_zero("nesting")?,
            keyctl: features.or_zero("keyctl")?,
            fuse: features.or_zero("fuse")?,
            mknod: features.or_zero("mknod")?,
            mount: features.or_zero("mount")?,
        })
    }

    /// Even `keyctl=0` takes root's rights, so what is off is left out.
    fn fields(&self) -> Fields {
        (Fields::new("").nonzero("nesting", &self.nesting).nonzero("keyctl", &self.keyctl))
            .nonzero("fuse", &self.fuse)
            .nonzero("mknod", &self.mknod)
            .with("mount", &self.mount)
    }
}

pub fn write(container: &Container, options: &mut Options) {
    if let Some(system) = &container.operating_system {
        options.set("ostype", &system.r#type);
    }
    if options.decides(container.cpu.is_none()) {
        let cpu = container.cpu.clone().unwrap_or_default();
        options.set("arch", &cpu.architecture);
        options.set("cores", &cpu.cores);
        options.set("cpulimit", &cpu.limit);
        if cpu.units.is_some() || container.cpu.is_none() {
            options.set_nonzero("cpuunits", &cpu.units.unwrap_or_default());
        }
    }
    if options.decides(container.memory.is_none()) {
        let memory = container.memory.clone().unwrap_or_default();
        options.set("memory", &memory.dedicated);
        options.set("swap", &memory.swap);
    }
    if options.decides(container.console.is_none()) {
        let console = container.console.clone().unwrap_or_default();
        options.set("console", &console.enabled);
        options.set("cmode", &console.r#type);
        options.set("tty", &console.tty_count);
    }
    if options.decides(container.features.is_none()) {
        options.set_fields("features", container.features.clone().unwrap_or_default().fields());
    }
}

type Variables = BTreeMap<String, String>;

pub fn read_environment(config: &Entry) -> Variables {
    let text = config.text("env").unwrap_or_default();
    let pairs = text.split('\0').filter_map(|variable| variable.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// Proxmox adds an image's own variables to ours, and those stay.
pub fn write_environment(
    config: &Entry,
    (old, new): (&Variables, &Variables),
    changes: &mut Changes,
) {
    let held = read_environment(config);
    let mut wanted = held.clone();
    wanted.retain(|name, _| !old.contains_key(name));
    wanted.extend(new.clone());
    let text = Vec::from_iter(wanted.iter().map(|(name, value)| format!("{name}={value}")));
    match text.join("\0") {
        _ if wanted == held => {}
        text if text.is_empty() => changes.delete("env"),
        text => changes.set("env", text),
    }
}

pub fn is_variable_name(name: &str) -> Result<(), String> {
    let fits = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    fits.then_some(())
        .ok_or_else(|| format!("must name variables in letters, digits and _, unlike {name:?}"))
}

pub fn is_one_line(text: &str) -> Result<(), String> {
    let fits = !text.contains(|c: char| c.is_ascii_control() && c != '\t');
    fits.then_some(()).ok_or_else(|| "must hold no line break or control character".to_owned())
}
