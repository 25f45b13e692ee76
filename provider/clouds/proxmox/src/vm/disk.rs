//! Disks and the CD-ROM drive, as attributes.

use ironbridge_core::prelude::*;

use super::checks;
use super::drive::{DEFAULT_DATASTORE, Drive, Kind, Source, Volume};
use super::options::{Fields, check_file_id, check_slot, family, requiring};
use crate::client::Entry;
use crate::properties::Properties;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["interface"]))]
pub struct Disk {
    /// Where the disk is attached, such as `scsi0` or `virtio1`. Another interface is another disk.
    #[schemars(transform = pairing_key, transform = check(|it| check_slot(it, checks::BUSES)))]
    pub interface: String,
    /// Datastore that holds the disk. A change moves it, live if the VM runs. Empty for a device of
    /// the node.
    datastore_id: String,
    /// Gibibytes. A disk can grow, and never shrink.
    #[schemars(range(min = 1), transform = computed)]
    size: u64,
    /// Format of the disk. A change converts it, on a datastore that keeps files.
    #[schemars(transform = computed, transform = one_of(checks::FORMATS))]
    file_format: Option<String>,
    /// Name of the volume. Set it to attach a volume that exists, or a device of the node, which
    /// only `root@pam` may.
    #[schemars(transform = computed)]
    path_in_datastore: Option<String>,
    /// An image of content type `import` or `images` to fill a new disk from. It has no effect on a
    /// disk that exists.
    #[schemars(transform = not_read_back, transform = check(check_file_id))]
    #[schemars(transform = default_to(""))]
    import_from: String,
    /// An image of any content type to fill a new disk from, over SSH. A change replaces the VM.
    #[schemars(transform = not_read_back, transform = replaces, transform = check(check_file_id))]
    #[schemars(transform = default_to(""))]
    file_id: String,
    /// How QEMU does asynchronous I/O.
    #[schemars(transform = one_of(&["io_uring", "native", "threads"]))]
    aio: String,
    /// How the node caches the disk.
    #[schemars(transform = one_of(&["none", "directsync", "writethrough", "writeback", "unsafe"]))]
    cache: String,
    /// `on` lets the guest give space back to the datastore.
    #[schemars(transform = one_of(&["ignore", "on", ""]))]
    discard: String,
    /// Gives the disk an I/O thread of its own. Only `scsi` and `virtio` disks can have one.
    iothread: bool,
    /// Tells the guest that the disk does not rotate. A `virtio` disk cannot say so.
    ssd: bool,
    /// Number of request queues of a `scsi` disk; 0 for the default.
    queues: u32,
    /// Serial number that the guest sees.
    #[schemars(length(max = 20))]
    serial: String,
    /// Includes the disk in backups.
    backup: bool,
    /// Includes the disk in replication jobs.
    replicate: bool,
    /// Limits on the disk's throughput.
    #[schemars(transform = omitted_when_empty)]
    speed: Option<Speed>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Speed {
    /// Most megabytes per second to read; 0 for no limit.
    read: u64,
    /// Most megabytes per second to read in a burst. Requires `read`.
    read_burstable: u64,
    /// Most megabytes per second to write; 0 for no limit.
    write: u64,
    /// Most megabytes per second to write in a burst. Requires `write`.
    write_burstable: u64,
    /// Most reads per second; 0 for no limit.
    iops_read: u64,
    /// Most reads per second in a burst.
    iops_read_burstable: u64,
    /// Most writes per second; 0 for no limit.
    iops_write: u64,
    /// Most writes per second in a burst.
    iops_write_burstable: u64,
}

impl Speed {
    fn limits(&mut self) -> [(&'static str, &mut u64); 8] {
        [
            ("mbps_rd", &mut self.read),
            ("mbps_rd_max", &mut self.read_burstable),
            ("mbps_wr", &mut self.write),
            ("mbps_wr_max", &mut self.write_burstable),
            ("iops_rd", &mut self.iops_read),
            ("iops_rd_max", &mut self.iops_read_burstable),
            ("iops_wr", &mut self.iops_write),
            ("iops_wr_max", &mut self.iops_write_burstable),
        ]
    }

    fn read(disk: &Properties) -> Result<Option<Self>> {
        let mut speed = Self::default();
        for (key, limit) in speed.limits() {
            *limit = disk.or_zero::<f64>(key)? as u64;
        }
        Ok(Some(speed).filter(|speed| *speed != Self::default()))
    }
}

impl Default for Disk {
    fn default() -> Self {
        Self {
            interface: String::new(),
            datastore_id: DEFAULT_DATASTORE.to_owned(),
            size: 8,
            file_format: None,
            path_in_datastore: None,
            import_from: String::new(),
            file_id: String::new(),
            aio: "io_uring".to_owned(),
            cache: "none".to_owned(),
            discard: "ignore".to_owned(),
            iothread: false,
            ssd: false,
            queues: 0,
            serial: String::new(),
            backup: true,
            replicate: true,
            speed: None,
        }
    }
}

impl Disk {
    pub fn read_all(config: &Entry) -> Result<Vec<Self>> {
        let disks = Volume::all(config).into_iter().filter(|volume| volume.kind() == Kind::Disk);
        disks.map(|volume| Self::read(&volume)).collect()
    }

    pub fn read(volume: &Volume) -> Result<Self> {
        let (disk, default) = (&volume.fields, Self::default());
        Ok(Self {
            interface: volume.key.clone(),
            datastore_id: volume.datastore().to_owned(),
            size: volume.size()?.gib(),
            file_format: volume.format(),
            path_in_datastore: Some(volume.path().to_owned()),
            aio: disk.get("aio")?.unwrap_or(default.aio),
            cache: disk.get("cache")?.unwrap_or(default.cache),
            discard: disk.get("discard")?.unwrap_or(default.discard),
            iothread: disk.or_zero("iothread")?,
            ssd: disk.or_zero("ssd")?,
            queues: disk.or_zero("queues")?,
            serial: disk.or_zero("serial")?,
            backup: disk.get("backup")?.unwrap_or(true),
            replicate: disk.get("replicate")?.unwrap_or(true),
            speed: Speed::read(disk)?,
            ..default
        })
    }

    /// Puts back what was written where Proxmox has no way to say it.
    pub fn keep_spelling(&mut self, prior: &Self) {
        if self.size == 0 {
            self.size = prior.size;
        }
        if prior.discard.is_empty() && self.discard == Self::default().discard {
            self.discard.clear();
        }
        self.iothread |= prior.iothread && !self.can_have_iothread();
        self.ssd |= prior.ssd && !self.can_be_ssd();
    }

    fn can_have_iothread(&self) -> bool {
        matches!(family(&self.interface), "scsi" | "virtio")
    }

    fn can_be_ssd(&self) -> bool {
        family(&self.interface) != "virtio"
    }

    pub fn drive(&self) -> Drive {
        let fields = Fields::new("file")
            .with("aio", &self.aio)
            .with("cache", &self.cache)
            .with("discard", &self.discard)
            .with_some("iothread", self.can_have_iothread().then_some(&self.iothread))
            .with_some("ssd", self.can_be_ssd().then_some(&self.ssd))
            .nonzero("queues", &self.queues)
            .with("serial", &self.serial)
            .with("backup", &self.backup)
            .with("replicate", &self.replicate);
        let mut speed = self.speed.unwrap_or_default();
        let limit = |fields: Fields, (key, limit): (_, &mut u64)| fields.nonzero(key, limit);
        Drive {
            path: self.path_in_datastore.clone(),
            format: self.file_format.clone(),
            gib: Some(self.size),
            source: match (self.file_id.as_str(), self.import_from.as_str()) {
                ("", "") => Source::Blank,
                ("", image) => Source::Import(image.to_owned()),
                (image, _) => Source::File(image.to_owned()),
            },
            fields: speed.limits().into_iter().fold(fields, limit),
            ..Drive::new(Kind::Disk, &self.interface, &self.datastore_id)
        }
    }
}

/// Proxmox's word for the node's own drive.
const PHYSICAL: &str = "cdrom";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Cdrom {
    /// The ISO image in the drive, or `none`. If not set, or `cdrom`, it is the node's own drive.
    #[schemars(transform = check(check_medium), transform = same_if(same_medium))]
    file_id: String,
    /// Where the drive is attached. The `q35` machine has only `ide0` and `ide2` of that bus.
    #[schemars(transform = check(|it| check_slot(it, checks::CDROM_BUSES)))]
    pub interface: String,
    /// Has no effect, as in upstream.
    #[schemars(transform = local)]
    #[schemars(transform = deprecated("Remove it. For an empty drive, set `file_id` to `none`."))]
    enabled: bool,
}

impl Default for Cdrom {
    fn default() -> Self {
        Self { file_id: String::new(), interface: "ide3".to_owned(), enabled: false }
    }
}

impl Cdrom {
    /// The drive at `interface`. A VM may have others, which stay as they are.
    pub fn read(config: &Entry, interface: &str) -> Option<Self> {
        let drive = Volume::at(config, interface).filter(|drive| drive.kind() == Kind::Cdrom)?;
        Some(Self { file_id: drive.id().to_owned(), interface: drive.key, enabled: false })
    }

    /// The drive for an import: that at the default place, or else one with an image in it. Most
    /// VMs have an empty one left from their installation, which no configuration mentions.
    pub fn find(config: &Entry) -> Option<Self> {
        let mut loaded = Volume::all(config).into_iter().filter(|drive| drive.id() != "none");
        Self::read(config, &Self::default().interface)
            .or_else(|| loaded.find_map(|drive| Self::read(config, &drive.key)))
    }

    pub fn drive(&self) -> Drive {
        let medium = if self.file_id.is_empty() { PHYSICAL } else { &self.file_id };
        Drive {
            path: Some(medium.to_owned()),
            fields: Fields::new("file").with("media", &"cdrom".to_owned()),
            ..Drive::new(Kind::Cdrom, &self.interface, "")
        }
    }
}

fn check_medium(medium: &str) -> Result<(), String> {
    if matches!(medium, "none" | PHYSICAL) { Ok(()) } else { check_file_id(medium) }
}

fn same_medium(ours: &Value, theirs: &Value) -> bool {
    [ours, theirs].iter().all(|medium| medium.is_zero() || medium.as_str() == Some(PHYSICAL))
}
