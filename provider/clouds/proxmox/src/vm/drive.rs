//! Anything that takes a slot for a volume, as it is wanted and as Proxmox has it.

use ironbridge_core::prelude::*;

use super::options::{Fields, family, numbers};
use super::{Vm, checks};
use crate::client::Entry;
use crate::properties::{Properties, Size};

pub const DEFAULT_DATASTORE: &str = "local-lvm";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Disk,
    Cdrom,
    CloudInit,
    Efi,
    Tpm,
}

impl Kind {
    pub fn attribute(self) -> &'static str {
        match self {
            Self::Disk => "disk",
            Self::Cdrom => "cdrom",
            Self::CloudInit => "initialization",
            Self::Efi => "efi_disk",
            Self::Tpm => "tpm_state",
        }
    }
}

/// What a new volume is filled from.
#[derive(Clone, PartialEq)]
pub enum Source {
    Blank,
    /// An image that the API can import.
    Import(String),
    /// An image that only a command on the node can.
    File(String),
}

/// A drive as the configuration has it. `None` leaves the matter to Proxmox.
#[derive(Clone, PartialEq)]
pub struct Drive {
    pub kind: Kind,
    /// The option, such as `scsi0`.
    pub key: String,
    pub datastore: String,
    pub path: Option<String>,
    pub format: Option<String>,
    pub gib: Option<u64>,
    pub source: Source,
    pub fields: Fields,
}

impl Drive {
    pub fn new(kind: Kind, key: &str, datastore: &str) -> Self {
        Self {
            kind,
            key: key.to_owned(),
            datastore: datastore.to_owned(),
            path: None,
            format: None,
            gib: None,
            source: Source::Blank,
            fields: Fields::new("file"),
        }
    }

    /// The id of the volume, if the drive names one.
    pub fn named_volume(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(if self.datastore.is_empty() {
            path.clone()
        } else {
            format!("{}:{path}", self.datastore)
        })
    }

    /// The option's value that attaches `volume`.
    pub fn attaching(&self, volume: &str) -> Properties {
        let mut value = Properties::new("file");
        self.fields.write(value.set("file", &volume.to_owned()), &[]);
        value
    }

    /// The option's value that has Proxmox make a new volume.
    pub fn allocating(&self) -> Properties {
        let size = match (self.kind, &self.source) {
            (Kind::CloudInit, _) => "cloudinit".to_owned(),
            (_, Source::Import(_)) => "0".to_owned(),
            // An EFI disk and a TPM state have their own sizes, whatever is asked for.
            _ => self.gib.unwrap_or(1).to_string(),
        };
        let mut value = self.attaching(&format!("{}:{size}", self.datastore));
        let format = self.format.clone().or((self.kind == Kind::Efi).then(|| "raw".to_owned()));
        value.set("format", &format.unwrap_or_default());
        if let Source::Import(image) = &self.source {
            value.set("import-from", image);
        }
        value
    }

    pub fn refusal(&self, reason: impl std::fmt::Display, next_step: &str) -> Error {
        Error::new(reason).at(self.kind.attribute()).next_step(next_step)
    }
}

impl Vm {
    pub fn drives(&self, config: &Entry) -> Vec<Drive> {
        // Upstream leaves a blank block in state for a disk that has gone.
        let disks = self.disk.iter().filter(|disk| !disk.interface.is_empty());
        let mut drives = Vec::from_iter(disks.map(|disk| disk.drive()));
        drives.extend(self.cdrom.as_ref().map(|cdrom| cdrom.drive()));
        drives.extend(self.initialization.as_ref().map(|block| block.drive(config)));
        drives.extend(self.efi_disk.as_ref().map(|disk| disk.drive()));
        drives.extend(self.tpm_state.as_ref().map(|state| state.drive()));
        drives
    }
}

/// A drive as Proxmox has it.
pub struct Volume {
    pub key: String,
    pub fields: Properties,
}

impl Volume {
    pub fn at(config: &Entry, key: &str) -> Option<Self> {
        Some(Self { key: key.to_owned(), fields: config.properties(key, "file")? })
    }

    /// Those on the buses, in order.
    pub fn all(config: &Entry) -> Vec<Self> {
        let on_bus = |&(bus, _): &(&'static str, u32)| {
            numbers(config, bus).into_iter().map(move |number| format!("{bus}{number}"))
        };
        checks::BUSES.iter().flat_map(on_bus).filter_map(|key| Self::at(config, &key)).collect()
    }

    /// Such as `local:100/vm-100-disk-0.qcow2`, `/dev/sdb` or `none`.
    pub fn id(&self) -> &str {
        self.fields.text("file").unwrap_or_default()
    }

    /// A device's path may hold colons too.
    fn split(&self) -> (&str, &str) {
        let id = self.id();
        id.split_once(':').filter(|_| !id.starts_with('/')).unwrap_or(("", id))
    }

    pub fn datastore(&self) -> &str {
        self.split().0
    }

    pub fn path(&self) -> &str {
        self.split().1
    }

    /// A linked clone's path starts with that of its base.
    fn name(&self) -> &str {
        self.path().rsplit('/').next().unwrap_or_default()
    }

    /// Only a datastore that keeps files, and so has a choice of formats, gives its volumes one.
    pub fn extension(&self) -> Option<&str> {
        let extension = self.name().rsplit_once('.').map(|(_, extension)| extension);
        extension.filter(|_| !self.datastore().is_empty())
    }

    pub fn format(&self) -> Option<String> {
        let block_device = (!self.datastore().is_empty()).then_some("raw");
        self.extension().or(self.fields.text("format")).or(block_device).map(str::to_owned)
    }

    pub fn size(&self) -> Result<Size> {
        self.fields.or_zero("size")
    }

    pub fn belongs_to(&self, vm: u32) -> bool {
        !self.datastore().is_empty() && is_named_for(self.name(), vm)
    }

    pub fn kind(&self) -> Kind {
        let stem = self.name().split('.').next().unwrap_or_default();
        match family(&self.key) {
            "efidisk" => Kind::Efi,
            "tpmstate" => Kind::Tpm,
            _ if stem.starts_with("vm-") && stem.ends_with("-cloudinit") => Kind::CloudInit,
            _ if self.fields.text("media") == Some("cdrom") || self.id() == "none" => Kind::Cdrom,
            _ => Kind::Disk,
        }
    }
}

/// Proxmox knows a volume's owner by the last part of its path.
pub fn is_named_for(path: &str, vm: u32) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    ["vm", "base"].iter().any(|prefix| name.starts_with(&format!("{prefix}-{vm}-")))
}
