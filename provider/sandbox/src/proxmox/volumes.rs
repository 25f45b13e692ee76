//! Storages and the volumes on them. A volume has a size and no contents.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::error::{Result, fail};

#[derive(Clone, Serialize, Deserialize)]
pub struct Storages(pub BTreeMap<String, Storage>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Storage {
    /// `dir`, `lvmthin` or `nfs`.
    pub kind: String,
    /// The folder of a storage that keeps files.
    pub path: Option<String>,
    pub shared: bool,
    /// What it may hold: `images`, `rootdir`, `iso`, `vztmpl`, `import`, `snippets`, `backup`.
    pub content: BTreeSet<String>,
    /// By node, which is empty on a shared storage, and then by the name after `STORAGE:`.
    volumes: BTreeMap<String, BTreeMap<String, Volume>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Volume {
    pub content: String,
    pub format: String,
    pub size: u64,
    /// The guest that it was allocated for.
    pub owner: Option<u32>,
    /// The template's volume that a linked clone rests on, as `STORAGE:NAME`.
    pub base: Option<String>,
    /// Tells a volume from a later one of the same name. It moves with the data.
    pub serial: String,
    /// A file's permissions, if they were set.
    pub mode: Option<u32>,
}

/// What the text of a volume id says about the volume, which need not exist.
pub struct VolumeId<'a> {
    pub storage: &'a str,
    /// `images` for the volumes of both VMs and containers.
    pub content: &'a str,
    pub owner: Option<u32>,
}

impl VolumeId<'_> {
    /// Returns `None` unless `text` has the form `STORAGE:NAME`.
    pub fn parse(text: &str) -> Option<VolumeId<'_>> {
        let (storage, name) = text.split_once(':').filter(|_| !text.starts_with('/'))?;
        let content = match name.split_once('/') {
            Some((content @ ("backup" | "import" | "iso" | "snippets" | "vztmpl"), _)) => content,
            _ => "images",
        };
        // The names are `vm-100-disk-0` and `vzdump-qemu-100-DATE`.
        let mut words = name.rsplit('/').next()?.split('-');
        let owner = match content {
            "images" => words.nth(1),
            "backup" => words.nth(2),
            _ => None,
        };
        Some(VolumeId { storage, content, owner: owner.and_then(|word| word.parse().ok()) })
    }
}

impl Default for Storages {
    fn default() -> Storages {
        let storage = |kind: &str, path: Option<&str>, content: &str| Storage {
            kind: kind.to_owned(),
            path: path.map(str::to_owned),
            shared: kind == "nfs",
            content: content.split(' ').map(str::to_owned).collect(),
            volumes: BTreeMap::new(),
        };
        let everything = "backup images import iso rootdir snippets vztmpl";
        Storages(BTreeMap::from([
            ("local".to_owned(), storage("dir", Some("/var/lib/vz"), everything)),
            ("local-lvm".to_owned(), storage("lvmthin", None, "images rootdir")),
            ("shared".to_owned(), storage("nfs", Some("/mnt/pve/shared"), everything)),
        ]))
    }
}

impl Storage {
    /// The volumes that `node` sees, by name.
    pub fn volumes(&self, node: &str) -> impl Iterator<Item = (&String, &Volume)> {
        self.volumes.get(self.place(node)).into_iter().flatten()
    }

    fn place<'a>(&self, node: &'a str) -> &'a str {
        if self.shared { "" } else { node }
    }
}

impl Storages {
    pub fn get(&self, name: &str) -> Result<&Storage> {
        let Some(storage) = self.0.get(name) else { fail!("storage '{name}' does not exist") };
        Ok(storage)
    }

    /// The volume `STORAGE:NAME`, if `node` sees it.
    pub fn volume(&self, node: &str, id: &str) -> Option<&Volume> {
        let (storage, name) = id.split_once(':')?;
        let storage = self.0.get(storage)?;
        storage.volumes.get(storage.place(node))?.get(name)
    }

    /// Like [`Storages::volume`], with the error that the storage's plugin gives for a missing one.
    pub fn get_volume(&self, node: &str, id: &str) -> Result<&Volume> {
        let (storage, name) = id.split_once(':').unwrap_or_default();
        match (self.get(storage)?.path.is_some(), self.volume(node, id)) {
            (_, Some(volume)) => Ok(volume),
            (true, None) => fail!("volume '{id}' does not exist"),
            (false, None) => fail!("no such logical volume pve/{name}"),
        }
    }

    /// Fails unless `id` is an executable snippet on `node`.
    pub fn check_hook_script(&self, node: &str, id: &str) -> Result<()> {
        let Some(script) = self.volume(node, id) else { fail!("script '{id}' does not exist") };
        if script.content != "snippets" {
            fail!("'{id}' is not in the snippets directory");
        }
        if script.mode.is_none_or(|mode| mode & 0o111 == 0) {
            fail!("script '{id}' is not executable");
        }
        Ok(())
    }

    /// Adds or replaces the volume `STORAGE:NAME`.
    pub fn put(&mut self, node: &str, id: &str, volume: Volume) -> Result<()> {
        let (name, file) = id.split_once(':').unwrap_or_default();
        let Some(storage) = self.0.get_mut(name) else { fail!("storage '{name}' does not exist") };
        let place = storage.place(node).to_owned();
        storage.volumes.entry(place).or_default().insert(file.to_owned(), volume);
        Ok(())
    }

    pub fn remove(&mut self, node: &str, id: &str) -> Option<Volume> {
        let (storage, name) = id.split_once(':')?;
        let storage = self.0.get_mut(storage)?;
        storage.volumes.get_mut(storage.place(node))?.remove(name)
    }

    /// Allocates a guest's volume under the first free name, and returns `STORAGE:NAME`.
    /// `volume` needs its `content`, `size` and `owner`; an empty `format` means `raw`.
    pub fn allocate(&mut self, node: &str, storage: &str, volume: Volume) -> Result<String> {
        let owner = volume.owner.unwrap_or_default();
        let names: Vec<_> = self.get(storage)?.volumes(node).map(|(name, _)| name).collect();
        let is_free = |number: &u32| {
            let end = format!("-{owner}-disk-{number}");
            !names.iter().any(|name| name.ends_with(&end) || name.contains(&format!("{end}.")))
        };
        let number = (0..).find(is_free).unwrap_or_default();
        self.allocate_as(node, storage, &format!("vm-{owner}-disk-{number}"), volume)
    }

    /// Like [`Storages::allocate`], under a name such as `vm-100-cloudinit`.
    pub fn allocate_as(
        &mut self,
        node: &str,
        name: &str,
        stem: &str,
        mut volume: Volume,
    ) -> Result<String> {
        let storage = self.get(name)?;
        if !storage.content.contains(&volume.content) {
            fail!("storage '{name}' does not support content-type '{}'", volume.content);
        }
        if volume.format.is_empty() {
            volume.format = "raw".to_owned();
        }
        if volume.serial.is_empty() {
            volume.serial = uuid::Uuid::new_v4().to_string();
        }
        let id = match (&storage.path, volume.format.as_str()) {
            (Some(_), format) => {
                format!("{name}:{}/{stem}.{format}", volume.owner.unwrap_or_default())
            }
            (None, "raw") => format!("{name}:{stem}"),
            (None, format) => fail!("unsupported format '{format}'"),
        };
        if self.volume(node, &id).is_some() {
            fail!("disk image '{id}' already exists");
        }
        self.put(node, &id, volume)?;
        Ok(id)
    }

    /// The id of each volume that `node` sees and that `is_wanted`.
    pub fn ids(&self, node: &str, is_wanted: impl Fn(&Volume) -> bool) -> Vec<String> {
        let all = self.0.iter().flat_map(|(storage, held)| {
            held.volumes(node).map(move |(name, volume)| (storage, name, volume))
        });
        let wanted = all.filter(|(_, _, volume)| is_wanted(volume));
        wanted.map(|(storage, name, _)| format!("{storage}:{name}")).collect()
    }
}
