//! The attributes of a VM, and the options of those that have no file of their own.

use ironbridge_core::prelude::*;

use super::agent::Agent;
use super::clone::CloneFrom;
use super::cloud_init::Initialization;
use super::compute::{AmdSev, Cpu, Memory, NumaNode};
use super::devices::{self, Audio, Rng, Serial, Vga, Watchdog};
use super::disk::{Cdrom, Disk};
use super::firmware::{EfiDisk, OperatingSystem, Smbios, TpmState};
use super::network::{self, NetworkDevice};
use super::options::{Fields, Options, check_guest_id, requiring};
use super::passthrough::{self, HostPci, Usb, Virtiofs};
use super::{checks, compute, firmware};
use crate::client::Entry;
use crate::guest::description::{self, tidy};
use crate::guest::{Startup, tags};

/// A QEMU virtual machine, made from nothing or cloned from another.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["node_name"]))]
pub struct Vm {
    /// Node to create the VM on. A change migrates the VM if `migrate` is set, and else replaces it.
    #[schemars(length(min = 1), transform = replaces)]
    pub node_name: String,
    /// Number of the VM, unique in the cluster. If not set, a free one is taken.
    #[schemars(transform = computed, transform = identity, transform = check_value(check_guest_id))]
    pub vm_id: Option<i64>,
    /// Name of the VM, which cloud-init also makes its host name.
    #[schemars(transform = check(checks::dns_name))]
    pub name: String,
    /// Notes that Proxmox shows on the VM's summary, in Markdown.
    #[schemars(transform = same_if(description::same))]
    pub description: String,
    /// Labels of the VM. Their order and case mean nothing. If not set, the VM keeps those that it
    /// has; `[]` removes them.
    #[schemars(transform = same_if(tags::same), inner(length(min = 1)))]
    pub tags: Vec<String>,
    /// Pool to put the VM in. If not set, the VM stays in whichever pool it is in.
    #[schemars(transform = same_if(|ours, _| ours.is_zero()))]
    pub pool_id: String,
    /// Makes the VM a copy of another. The copy keeps whatever this configuration leaves out.
    #[schemars(transform = replaces, transform = not_read_back)]
    pub clone: Option<CloneFrom>,
    /// Makes the VM a template, which can be cloned but never started. This cannot be undone.
    pub template: bool,
    /// Whether the VM runs. A template ignores it.
    pub started: bool,
    /// Starts the VM when its node boots.
    pub on_boot: bool,
    /// The VM's turn when its node boots or shuts down.
    pub startup: Option<Startup>,
    /// Has Proxmox refuse to destroy the VM or to remove its disks.
    pub protection: bool,

    /// Virtual processors.
    pub cpu: Option<Cpu>,
    /// Main memory.
    pub memory: Option<Memory>,
    /// NUMA nodes that the guest sees. They need `cpu.numa`.
    pub numa: Vec<NumaNode>,
    /// Encrypts the VM's memory with AMD SEV. Adding or removing the block replaces the VM. Only
    /// `root@pam` may set it.
    pub amd_sev: Option<AmdSev>,
    /// Firmware: `seabios` for a legacy BIOS, or `ovmf` for UEFI, which wants an `efi_disk`.
    #[schemars(transform = one_of(&["ovmf", "seabios"]))]
    pub bios: String,
    /// Chipset, such as `q35` or `pc-q35-9.2`. If not set, it is the newest i440fx.
    #[schemars(transform = check(checks::machine))]
    pub machine: String,
    /// Gives the guest ACPI, without which it cannot be asked to shut down.
    pub acpi: bool,
    /// The kind of guest, for which Proxmox tunes the hardware.
    pub operating_system: Option<OperatingSystem>,
    /// What the firmware tells the guest about its maker and model.
    pub smbios: Option<Smbios>,
    /// A small disk in which UEFI keeps its variables.
    pub efi_disk: Option<EfiDisk>,
    /// A virtual TPM, and the small disk in which it keeps its state.
    pub tpm_state: Option<TpmState>,
    /// Devices to boot from, in order, such as `scsi0` or `net0`. If not set at creation, it is the
    /// CD-ROM drive, the first disk on each bus, and `net0`.
    #[schemars(transform = computed)]
    pub boot_order: Option<Vec<String>>,
    /// Kinds of device that may change while the VM runs: some of `cpu`, `disk`, `memory`,
    /// `network` and `usb` with commas between them, `0` for none, or `1` for Proxmox's choice.
    #[schemars(transform = computed, transform = check(checks::hotplug))]
    #[schemars(transform = same_if(same_hotplug))]
    pub hotplug: Option<String>,

    /// Disks, each known by its `interface`. One that is removed here is detached, not destroyed.
    /// With no block at all, the VM keeps the disks that it has.
    #[schemars(length(max = 31))]
    pub disk: Vec<Disk>,
    /// A CD-ROM drive.
    pub cdrom: Option<Cdrom>,
    /// Controller of the `scsi` disks. Only `virtio-scsi-single` gives each disk an I/O thread.
    #[schemars(transform = one_of(checks::SCSI_CONTROLLERS))]
    pub scsi_hardware: String,
    /// Network cards: the first is `net0`. If not set, the VM keeps those that it has; `[]`
    /// removes them all.
    #[schemars(length(max = 32), transform = as_attribute, transform = computed)]
    pub network_device: Option<Vec<NetworkDevice>>,
    /// Gives the VM a cloud-init drive, and says what is on it.
    pub initialization: Option<Initialization>,
    /// The QEMU guest agent, which reports the guest's addresses.
    pub agent: Option<Agent>,

    /// The graphics card.
    #[schemars(transform = computed)]
    pub vga: Option<Vga>,
    /// Serial ports. Most cloud images want one.
    #[schemars(length(max = 4))]
    pub serial_device: Vec<Serial>,
    /// A sound card.
    #[schemars(transform = same_if(devices::both_disabled))]
    pub audio_device: Option<Audio>,
    /// A source of randomness for the guest. There can be one.
    pub rng: Vec<Rng>,
    /// A watchdog that acts when the guest stops feeding it.
    #[schemars(transform = same_if(devices::both_disabled))]
    pub watchdog: Option<Watchdog>,
    /// Gives the VM a USB tablet, so that the pointer follows the mouse in the console.
    pub tablet_device: bool,
    /// Keyboard layout of the VNC console.
    #[schemars(transform = one_of(checks::KEYBOARD_LAYOUTS))]
    pub keyboard_layout: String,
    /// PCI devices of the node to pass through, each known by its `device`.
    #[schemars(length(max = 16))]
    pub hostpci: Vec<HostPci>,
    /// USB devices of the node to pass through.
    pub usb: Vec<Usb>,
    /// Folders of the node to share with the guest.
    #[schemars(length(max = 8))]
    pub virtiofs: Vec<Virtiofs>,
    /// Further arguments for QEMU. Only `root@pam` may set them.
    pub kvm_arguments: String,
    /// A snippet that the node runs as the VM starts and stops. Only `root@pam` may set it.
    pub hook_script_file_id: String,

    /// Migrates the VM when `node_name` changes, live if it runs, instead of replacing it.
    #[schemars(transform = local, transform = default_to(false))]
    pub migrate: bool,
    /// Restarts the VM once after its first start.
    #[schemars(transform = local, transform = default_to(false))]
    pub reboot: bool,
    /// Lets an update power the VM off and on when a change needs that. Otherwise the change waits
    /// for the next start, or is refused if it cannot wait.
    #[schemars(transform = local)]
    pub reboot_after_update: bool,
    /// Pulls the plug before destroying the VM, instead of asking its guest agent for a shutdown.
    #[schemars(transform = local, transform = default_to(false))]
    pub stop_on_destroy: bool,
    /// Also takes the destroyed VM out of HA, backup jobs and replication.
    #[schemars(transform = local)]
    pub purge_on_destroy: bool,
    /// Also destroys volumes that bear the VM's number but that its configuration does not list.
    #[schemars(transform = local)]
    pub delete_unreferenced_disks_on_destroy: bool,
    /// Seconds that cloning the VM and setting up its disks may take.
    #[schemars(transform = local)]
    pub timeout_clone: u32,
    /// Seconds that creating the VM and its disks may take.
    #[schemars(transform = local)]
    pub timeout_create: u32,
    /// Seconds that a migration may take.
    #[schemars(transform = local)]
    pub timeout_migrate: u32,
    /// Has no effect, as in upstream: an update waits for a disk to move, however large it is.
    #[schemars(transform = local, transform = deprecated("It has no effect. Remove it."))]
    pub timeout_move_disk: u32,
    /// Seconds to wait for the guest agent before the restart that `reboot` asks for.
    #[schemars(transform = local)]
    pub timeout_reboot: u32,
    /// Seconds that the guest gets to shut down before the plug is pulled.
    #[schemars(transform = local)]
    pub timeout_shutdown_vm: u32,
    /// Seconds that starting the VM may take.
    #[schemars(transform = local)]
    pub timeout_start_vm: u32,
    /// Seconds that pulling the plug may take.
    #[schemars(transform = local)]
    pub timeout_stop_vm: u32,

    /// IPv4 addresses of each interface that the guest agent reports, loopback first.
    #[schemars(transform = output)]
    pub ipv4_addresses: Vec<Vec<String>>,
    /// IPv6 addresses of each interface that the guest agent reports, loopback first.
    #[schemars(transform = output)]
    pub ipv6_addresses: Vec<Vec<String>>,
    /// Name of each interface that the guest agent reports.
    #[schemars(transform = output)]
    pub network_interface_names: Vec<String>,
    /// MAC address of each interface that the guest agent reports, or else of each network card.
    /// To choose one, set `network_device.mac_address`.
    #[schemars(transform = computed)]
    pub mac_addresses: Option<Vec<String>>,
}

/// Upstream's defaults. Any other would change, and so reboot, the VMs of whoever switches.
impl Default for Vm {
    fn default() -> Self {
        Self {
            node_name: String::new(),
            vm_id: None,
            name: String::new(),
            description: String::new(),
            tags: Vec::new(),
            pool_id: String::new(),
            clone: None,
            template: false,
            started: true,
            on_boot: true,
            startup: None,
            protection: false,
            cpu: None,
            memory: None,
            numa: Vec::new(),
            amd_sev: None,
            bios: "seabios".to_owned(),
            machine: String::new(),
            acpi: true,
            operating_system: None,
            smbios: None,
            efi_disk: None,
            tpm_state: None,
            boot_order: None,
            hotplug: None,
            disk: Vec::new(),
            cdrom: None,
            scsi_hardware: "virtio-scsi-pci".to_owned(),
            network_device: None,
            initialization: None,
            agent: None,
            vga: None,
            serial_device: Vec::new(),
            audio_device: None,
            rng: Vec::new(),
            watchdog: None,
            tablet_device: true,
            keyboard_layout: "en-us".to_owned(),
            hostpci: Vec::new(),
            usb: Vec::new(),
            virtiofs: Vec::new(),
            kvm_arguments: String::new(),
            hook_script_file_id: String::new(),
            migrate: false,
            reboot: false,
            reboot_after_update: true,
            stop_on_destroy: false,
            purge_on_destroy: true,
            delete_unreferenced_disks_on_destroy: true,
            timeout_clone: 1800,
            timeout_create: 1800,
            timeout_migrate: 1800,
            timeout_move_disk: 1800,
            timeout_reboot: 1800,
            timeout_shutdown_vm: 1800,
            timeout_start_vm: 1800,
            timeout_stop_vm: 300,
            ipv4_addresses: Vec::new(),
            ipv6_addresses: Vec::new(),
            network_interface_names: Vec::new(),
            mac_addresses: None,
        }
    }
}

impl Vm {
    /// Every option but the drives. With `inherits`, those that a clone keeps are left out.
    pub fn options<'a>(&self, id: u32, current: &'a Entry, inherits: bool) -> Options<'a> {
        let (mut options, default) = (Options::new(current, inherits), Self::default());
        options.set_own("name", &self.name, &default.name);
        options.set_own("description", &tidy(&self.description), &default.description);
        options.set_own("tags", &tags::encode(&self.tags), &String::new());
        options.set_own("protection", &self.protection, &default.protection);
        options.set_own("bios", &self.bios, &default.bios);
        options.set_own("machine", &self.machine, &default.machine);
        options.set_own("acpi", &self.acpi, &default.acpi);
        options.set_own("scsihw", &self.scsi_hardware, &default.scsi_hardware);
        options.set_own("tablet", &self.tablet_device, &default.tablet_device);
        options.set_own("keyboard", &self.keyboard_layout, &default.keyboard_layout);
        options.set_own("args", &self.kvm_arguments, &default.kvm_arguments);
        options.set_own("hookscript", &self.hook_script_file_id, &default.hook_script_file_id);
        options.set("onboot", &self.on_boot);
        if let Some(hotplug) = &self.hotplug {
            options.set("hotplug", hotplug);
        }
        if let Some(order) = &self.boot_order {
            // The older ways to say it must go: Proxmox refuses them beside an order.
            let boot = Fields::new("legacy").with("legacy", &String::new()).with("order", order);
            options.set_fields("boot", boot);
        }
        if options.decides(self.startup.is_none()) {
            let startup = self.startup.as_ref().map(|startup| startup.to_properties().encode());
            options.set("startup", &startup.and_then(Result::ok).unwrap_or_default());
        }
        compute::write(self, id, &mut options);
        firmware::write(self, &mut options);
        devices::write(self, &mut options);
        passthrough::write(self, &mut options);
        network::write(self, &mut options);
        Agent::write(self.agent.as_ref(), &mut options);
        Initialization::write(self.initialization.as_ref(), &mut options);
        options
    }
}

fn same_hotplug(ours: &Value, theirs: &Value) -> bool {
    let kinds = |list: &Value| {
        let kinds = list.as_str().unwrap_or_default().split(',');
        std::collections::BTreeSet::from_iter(kinds.map(str::to_owned))
    };
    kinds(ours) == kinds(theirs)
}
