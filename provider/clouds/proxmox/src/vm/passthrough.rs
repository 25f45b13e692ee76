//! What a VM borrows from its node: PCI devices, USB devices and folders.

use ironbridge_core::prelude::*;

use super::Vm;
use super::options::{Fields, Options, check_slot, read_each, requiring};
use crate::client::Entry;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["device"]))]
pub struct HostPci {
    /// Slot in the VM, from `hostpci0` to `hostpci15`.
    #[schemars(transform = pairing_key, transform = check(|it| check_slot(it, &[("hostpci", 16)])))]
    pub device: String,
    /// Address on the node, such as `0000:01:00.0`. Only `root@pam` may use it: prefer `mapping`.
    id: String,
    /// Name of a PCI mapping, which finds the device on each node.
    mapping: String,
    /// Type of mediated device to make from it, such as a slice of a GPU.
    mdev: String,
    /// Attaches it as PCI Express, which needs the `q35` machine.
    pcie: bool,
    /// Lets the guest see the device's ROM.
    rombar: bool,
    /// A file in the node's `/usr/share/kvm` to use as that ROM. On Proxmox VE 9.3 only `root@pam`
    /// may set it.
    rom_file: String,
    /// Makes it the VM's primary graphics card.
    xvga: bool,
}

impl HostPci {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("hostpci", "host"), |device, pci| {
            Ok(Self {
                device,
                id: pci.or_zero("host")?,
                mapping: pci.or_zero("mapping")?,
                mdev: pci.or_zero("mdev")?,
                pcie: pci.or_zero("pcie")?,
                rombar: pci.get("rombar")?.unwrap_or(true),
                rom_file: pci.or_zero("romfile")?,
                xvga: pci.or_zero("x-vga")?,
            })
        })
    }

    fn fields(&self) -> Fields {
        Fields::new("host")
            .with("host", &self.id)
            .with("mapping", &self.mapping)
            .with("mdev", &self.mdev)
            .with("pcie", &self.pcie)
            .with("rombar", &self.rombar)
            .with("romfile", &self.rom_file)
            .with("x-vga", &self.xvga)
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usb {
    /// Vendor and product such as `046d:c52b`, a port such as `1-2`, or `spice`. Only `root@pam`
    /// may name a real device: prefer `mapping`.
    host: String,
    /// Name of a USB mapping, which finds the device on each node.
    mapping: String,
    /// Attaches it to a USB 3 controller.
    usb3: bool,
}

impl Usb {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("usb", "host"), |_, usb| {
            let (host, mapping) = (usb.or_zero("host")?, usb.or_zero("mapping")?);
            Ok(Self { host, mapping, usb3: usb.or_zero("usb3")? })
        })
    }

    fn fields(&self) -> Fields {
        let device = Fields::new("host").with("host", &self.host).with("mapping", &self.mapping);
        device.with("usb3", &self.usb3)
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["mapping"]))]
pub struct Virtiofs {
    /// Name of a directory mapping. The guest mounts the folder by this name.
    #[schemars(length(min = 1))]
    mapping: String,
    /// What the guest may cache of the folder.
    #[schemars(transform = one_of(&["auto", "always", "metadata", "never"]))]
    cache: String,
    /// Honours the guest's requests to bypass the node's cache.
    direct_io: bool,
    /// Shows POSIX ACLs to the guest, and with them extended attributes.
    expose_acl: bool,
    /// Shows extended attributes to the guest.
    pub expose_xattr: bool,
}

impl Default for Virtiofs {
    fn default() -> Self {
        let [direct_io, expose_acl, expose_xattr] = [false; 3];
        Self {
            mapping: String::new(),
            cache: "auto".to_owned(),
            direct_io,
            expose_acl,
            expose_xattr,
        }
    }
}

impl Virtiofs {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("virtiofs", "dirid"), |_, share| {
            let expose_acl = share.or_zero("expose-acl")?;
            Ok(Self {
                mapping: share.or_zero("dirid")?,
                cache: share.get("cache")?.unwrap_or(Self::default().cache),
                direct_io: share.or_zero("direct-io")?,
                expose_acl,
                expose_xattr: expose_acl || share.or_zero("expose-xattr")?,
            })
        })
    }

    /// With ACLs, `expose_xattr` makes no difference, and so reads as it was written.
    pub fn keep_spelling(&mut self, prior: &Self) {
        if self.expose_acl && prior.expose_acl {
            self.expose_xattr = prior.expose_xattr;
        }
    }

    fn fields(&self) -> Fields {
        let share = Fields::new("dirid")
            .with("dirid", &self.mapping)
            .with("cache", &self.cache)
            .with("direct-io", &self.direct_io)
            .with("expose-acl", &self.expose_acl);
        match self.expose_acl {
            true => share.with("expose-xattr", &String::new()),
            false => share.with("expose-xattr", &self.expose_xattr),
        }
    }
}

pub fn write(vm: &Vm, options: &mut Options) {
    if options.decides(vm.hostpci.is_empty()) {
        options.clear_family("hostpci");
        vm.hostpci.iter().for_each(|pci| options.set_fields(&pci.device, pci.fields()));
    }
    if options.decides(vm.usb.is_empty()) {
        options.set_devices("usb", vm.usb.iter().map(Usb::fields));
    }
    if options.decides(vm.virtiofs.is_empty()) {
        options.set_devices("virtiofs", vm.virtiofs.iter().map(Virtiofs::fields));
    }
}
