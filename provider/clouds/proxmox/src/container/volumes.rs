//! A container's root file system and mount points.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::Container;
use crate::client::{Entry, Form};
use crate::guest::Guest;
use crate::guest::options::{Changes, Fields, numbers, read_each, requiring};
use crate::properties::{Properties, Property, Size};

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Disk {
    /// Storage of the root file system. A change replaces the container.
    pub datastore_id: String,
    /// Its size in GiB. It grows in place, and cannot shrink. A clone keeps its source's size while
    /// this is at the default.
    pub size: u64,
    /// Mounts it with support for access control lists.
    acl: bool,
    /// Enables user quotas, on a privileged container.
    quota: bool,
    /// Asks for storage replication. Proxmox includes a new container's disk even without it.
    replicate: bool,
    /// Options to mount it with, such as `noatime` or `discard`.
    #[schemars(transform = same_if(same_in_any_order), inner(length(min = 1)))]
    pub mount_options: Vec<String>,
    /// Id of its volume, such as `local-lvm:vm-200-disk-0`.
    #[schemars(transform = output)]
    pub path_in_datastore: String,
}

impl Default for Disk {
    fn default() -> Self {
        Self {
            datastore_id: "local".to_owned(),
            size: 4,
            acl: false,
            quota: false,
            replicate: false,
            mount_options: Vec::new(),
            path_in_datastore: String::new(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["path", "volume"]))]
pub struct MountPoint {
    /// Where it appears inside the container.
    #[schemars(transform = same_if(same_path))]
    pub path: String,
    /// A storage to make a volume of `size` on, the id of a volume, or a folder or device of the
    /// node, which only `root@pam` may mount. Another volume in its place replaces the container.
    #[schemars(transform = same_if(names_volume))]
    volume: String,
    /// Size of the volume, such as `10G`. It grows in place; a smaller size replaces the container.
    #[schemars(transform = check(is_size), transform = same_if(same_size))]
    size: String,
    /// Mounts it with support for access control lists.
    acl: bool,
    /// Includes the volume in backups.
    backup: bool,
    /// Enables user quotas, on a privileged container.
    quota: bool,
    /// Mounts it read-only.
    read_only: bool,
    /// Includes the volume in storage replication.
    replicate: bool,
    /// Declares that every node has this folder or device, so that the container may migrate.
    shared: bool,
    /// Options to mount it with, such as `noatime` or `nosuid`.
    #[schemars(transform = same_if(same_in_any_order))]
    mount_options: Vec<String>,
    /// Id of its volume, which another container's `volume` can name.
    #[schemars(transform = output)]
    pub path_in_datastore: String,
}

impl Default for MountPoint {
    fn default() -> Self {
        Self {
            path: String::new(),
            volume: String::new(),
            size: String::new(),
            acl: false,
            backup: false,
            quota: false,
            read_only: false,
            replicate: true,
            shared: false,
            mount_options: Vec::new(),
            path_in_datastore: String::new(),
        }
    }
}

fn same_in_any_order(ours: &Value, theirs: &Value) -> bool {
    let [mut ours, mut theirs] = [ours, theirs].map(Value::strings);
    ours.sort_unstable();
    theirs.sort_unstable();
    ours == theirs
}

pub fn same_path(ours: &Value, theirs: &Value) -> bool {
    let [ours, theirs] = [ours, theirs].map(|path| path.as_str().map(|it| it.trim_matches('/')));
    ours.is_some() && ours == theirs
}

/// Reads `10G`, `10GB` or `10GiB`, in any case.
pub fn parse_size(text: &str) -> Option<Size> {
    Size::decode(text.to_uppercase().trim_end_matches('B').trim_end_matches('I'))
}

fn is_size(text: &str) -> Result<(), String> {
    let fits = text.is_empty() || parse_size(text).is_some();
    fits.then_some(()).ok_or_else(|| "must be a size such as 512M or 10G".to_owned())
}

pub fn same_size(ours: &Value, theirs: &Value) -> bool {
    ours.is_zero() || ours.as_str().and_then(parse_size) == theirs.as_str().and_then(parse_size)
}

/// The storage, if `volume` asks for a new volume: `STORAGE`, or `STORAGE:GIB`.
fn storage_to_allocate_on(volume: &str) -> Option<&str> {
    let (storage, rest) = volume.split_once(':').unwrap_or((volume, ""));
    (!volume.starts_with('/') && (rest.is_empty() || rest.parse::<f64>().is_ok()))
        .then_some(storage)
}

/// Whether `ours` is the volume `theirs`, or asks for one on its storage.
pub fn names_volume(ours: &Value, theirs: &Value) -> bool {
    let (Some(ours), Some(theirs)) = (ours.as_str(), theirs.as_str()) else { return false };
    let storage = theirs.split_once(':').map(|(storage, _)| storage);
    ours == theirs || (storage.is_some() && storage_to_allocate_on(ours) == storage)
}

impl Disk {
    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(root) = config.properties("rootfs", "volume") else { return Ok(None) };
        let volume: String = root.or_zero("volume")?;
        Ok(Some(Self {
            datastore_id: volume.split(':').next().unwrap_or_default().to_owned(),
            size: root.or_zero::<Size>("size")?.gib(),
            acl: root.or_zero("acl")?,
            quota: root.or_zero("quota")?,
            replicate: root.or_zero("replicate")?,
            mount_options: root.or_zero("mountoptions")?,
            path_in_datastore: volume,
        }))
    }

    /// Refuses a size below that of the disk in `config`.
    pub fn check_size(&self, config: &Entry, is_clone: bool) -> Result<()> {
        let inherits = is_clone && self.size == Self::default().size;
        match Self::read(config)?.filter(|held| held.size > self.size && !inherits) {
            None => Ok(()),
            Some(held) => {
                Err(Error::new(format!("The disk has {} GiB, and cannot shrink.", held.size))
                    .at("disk.0.size")
                    .next_step("Set `size` to that or more."))
            }
        }
    }

    pub fn is_default(&self) -> bool {
        Self { path_in_datastore: String::new(), ..self.clone() } == Self::default()
    }

    fn fields(&self) -> Fields {
        (Fields::new("volume").nonzero("acl", &self.acl).nonzero("quota", &self.quota))
            .with("replicate", &self.replicate)
            .with("mountoptions", &self.mount_options)
    }

    /// Adds to `changes` what makes the container's root, or with none a new one, like this.
    pub fn write(&self, config: &Entry, changes: &mut Changes) -> Result<()> {
        let held = config.properties("rootfs", "volume");
        let volume = format!("{}:{}", self.datastore_id, self.size);
        let new = || Properties::new("volume").set("volume", &volume).clone();
        let mut root = held.clone().unwrap_or_else(new);
        self.fields().write(&mut root, &[&Self::read(config)?.unwrap_or_default().fields()]);
        if Some(&root) != held.as_ref() {
            changes.set("rootfs", root.encode()?);
        }
        Ok(())
    }
}

impl MountPoint {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("mp", "volume"), |_, mount| Self::from_properties(&mount))
    }

    fn from_properties(mount: &Properties) -> Result<Self> {
        Ok(Self {
            path: mount.or_zero("mp")?,
            volume: mount.or_zero("volume")?,
            size: mount.or_zero("size")?,
            acl: mount.or_zero("acl")?,
            backup: mount.or_zero("backup")?,
            quota: mount.or_zero("quota")?,
            read_only: mount.or_zero("ro")?,
            replicate: mount.get("replicate")?.unwrap_or(true),
            shared: mount.or_zero("shared")?,
            mount_options: mount.or_zero("mountoptions")?,
            path_in_datastore: mount.or_zero("volume")?,
        })
    }

    /// Proxmox knows no size of a folder or device, so what was written stands.
    pub fn keep_size_of(&mut self, known: &Self) {
        if self.size.is_empty() {
            self.size = known.size.clone();
        }
    }

    fn fields(&self) -> Fields {
        (Fields::new("volume").with("mp", &self.path).with("mountoptions", &self.mount_options))
            .nonzero("acl", &self.acl)
            .nonzero("backup", &self.backup)
            .nonzero("quota", &self.quota)
            .nonzero("ro", &self.read_only)
            .nonzero("shared", &self.shared)
            .with("replicate", &self.replicate)
    }

    fn has_path_of(&self, other: &Self) -> bool {
        same_path(&self.path.as_str().into(), &other.path.as_str().into())
    }

    /// Whether `held` is what this block stands for: by its volume once the plan knows that, and
    /// else by its path, as with what a clone has inherited.
    pub fn is(&self, held: &Self) -> bool {
        match self.path_in_datastore.as_str() {
            "" => {
                self.has_path_of(held)
                    && names_volume(&self.volume.as_str().into(), &held.volume.as_str().into())
            }
            // One folder of the node may be mounted in several places.
            volume if volume.starts_with('/') => volume == held.volume && self.has_path_of(held),
            // The conversion to a template renames `vm-900-disk-1` to `base-900-disk-1`.
            volume => volume.replace("base-", "vm-") == held.volume.replace("base-", "vm-"),
        }
    }

    fn new_properties(&self) -> Result<Properties> {
        let volume = match (storage_to_allocate_on(&self.volume), parse_size(&self.size)) {
            _ if !self.path_in_datastore.is_empty() => self.path_in_datastore.clone(),
            (Some(storage), Some(size)) => {
                format!("{storage}:{}", size.0 as f64 / (1u64 << 30) as f64)
            }
            (Some(storage), None) if self.volume.trim_end_matches(':') == storage => {
                let reason = format!("The new volume for {} has no `size`.", self.path);
                return Err(Error::new(reason).at("mount_point"));
            }
            _ => self.volume.clone(),
        };
        Ok(Properties::new("volume").set("volume", &volume).clone())
    }

    /// Adds to `changes` what mounts `new` in that order and detaches the rest of `old`. Mount
    /// points that neither names stay as they are.
    pub fn write(
        config: &Entry,
        (old, new): (&[Self], &[Self]),
        changes: &mut Changes,
    ) -> Result<()> {
        let held = read_each(config, ("mp", "volume"), |key, mount| {
            Ok((key, Self::from_properties(&mount)?, mount))
        })?;
        let is_ours = |mount: &Self| {
            old.iter().chain(new).any(|it| it.is(mount))
                || new.iter().any(|it| it.has_path_of(mount))
        };
        let ours = Vec::from_iter(held.iter().filter(|(_, mount, _)| is_ours(mount)));
        let next = numbers(config, "mp").last().map_or(0, |last| last + 1);
        let slots =
            ours.iter().map(|(key, ..)| key.clone()).chain((next..).map(|at| format!("mp{at}")));
        // A bind or device mount keeps its slot if it can, since writing one needs root.
        let mut layout = Vec::new();
        for block in new {
            let slot = ours.iter().position(|(_, mount, _)| block.is(mount));
            let kept_slot = slot.filter(|_| block.volume.starts_with('/')).unwrap_or_default();
            layout.resize(layout.len().max(kept_slot), None);
            layout.push(Some(block));
        }
        for (block, slot) in layout.iter().zip(slots) {
            let Some(block) = block else {
                changes.delete(&slot);
                continue;
            };
            let (before, mut properties) = match ours.iter().find(|(_, mount, _)| block.is(mount)) {
                Some((_, mount, properties)) => (mount.fields(), properties.clone()),
                None => (Self::default().fields(), block.new_properties()?),
            };
            block.fields().write(&mut properties, &[&before]);
            if config.properties(&slot, "volume").as_ref() != Some(&properties) {
                changes.set(&slot, properties.encode()?);
            }
        }
        ours.iter().skip(layout.len()).for_each(|(key, ..)| changes.delete(key));
        Ok(())
    }
}

/// Grows each volume of the container's own that is smaller than `planned`. Says whether any was.
pub async fn grow(
    guest: &Guest<'_>,
    call: &Call,
    config: &Entry,
    planned: &Container,
) -> Result<bool> {
    let inherits = |disk: &&Disk| planned.clone.is_some() && disk.size == Disk::default().size;
    let root = planned.disk.as_ref().filter(|disk| !inherits(disk));
    let mut wanted = vec![("rootfs".to_owned(), root.map(|disk| Size::from_gib(disk.size)))];
    wanted.extend(read_each(config, ("mp", "volume"), |key, mount| {
        let held = MountPoint::from_properties(&mount)?;
        let block = planned.mount_point.iter().find(|block| block.is(&held));
        Ok((
            key,
            block.filter(|_| !held.volume.starts_with('/')).and_then(|it| parse_size(&it.size)),
        ))
    })?);
    let size_of =
        |config: &Entry, key: &str| config.properties(key, "volume")?.get::<Size>("size").ok()?;
    let mut has_grown = false;
    for (key, size) in wanted {
        let Some(size) = size.filter(|size| size_of(config, &key).is_some_and(|it| it < *size))
        else {
            continue;
        };
        let is_done =
            || async { Ok(size_of(&guest.get(call, "config").await?, &key) >= Some(size)) };
        let form = Form::default().with("disk", &key).with("size", size);
        guest.run(call, Method::PUT, "resize", &form, is_done).await?;
        has_grown = true;
    }
    Ok(has_grown)
}
