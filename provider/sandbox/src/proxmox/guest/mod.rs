//! What VMs and containers share: their configuration, pending changes, power and destruction.

mod api;
mod power;
mod update;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::{
    api::{cluster_routes, routes},
    power::has_agent,
    update::Update,
};
use super::{
    cluster::Cluster,
    error::{Result, fail},
    format::{NODE, VM_ID, is_digits, split_list},
    properties::Properties,
    schema::{Param, Params, Scalar},
    task::{FileLock, Task},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Guest {
    pub kind: GuestKind,
    pub node: String,
    /// The options in force. `lock` and `template` are options too.
    pub config: Params,
    /// Values that wait for the next start. `None` deletes the option.
    pub pending: BTreeMap<String, Option<Scalar>>,
    pub running: bool,
    /// How often it has been started.
    pub boots: u32,
    pub pool: Option<String>,
    /// A container's `lxc.*` lines, which the API shows and cannot set.
    #[serde(default)]
    pub raw_options: Vec<[String; 2]>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GuestKind {
    Vm,
    Container,
}

impl GuestKind {
    /// `for_vm` or `for_container`.
    pub fn pick<T>(self, for_vm: T, for_container: T) -> T {
        if self == GuestKind::Vm { for_vm } else { for_container }
    }

    /// What messages call it.
    pub fn label(self) -> &'static str {
        self.pick("VM", "CT")
    }
}

impl Guest {
    pub fn new(kind: GuestKind, node: &str) -> Guest {
        let (node, config, pending) = (node.to_owned(), Params::default(), BTreeMap::new());
        Guest {
            kind,
            node,
            config,
            pending,
            running: false,
            boots: 0,
            pool: None,
            raw_options: Vec::new(),
        }
    }

    pub fn is_template(&self) -> bool {
        self.config.flag("template").unwrap_or_default()
    }

    pub fn check_unlocked(&self) -> Result<()> {
        match self.config.text("lock") {
            Some(lock) => fail!("{} is locked ({lock})", self.kind.label()),
            None => Ok(()),
        }
    }

    /// The options as they will be after the next start.
    pub fn with_pending(&self) -> Params {
        let mut config = self.config.clone();
        for (key, value) in &self.pending {
            match value {
                Some(value) => config.0.insert(key.clone(), value.clone()),
                None => config.0.remove(key),
            };
        }
        config
    }

    /// It changes with any option, pending or not.
    pub fn digest(&self) -> String {
        let text = serde_json::json!([self.config, self.pending]).to_string();
        let hash = aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, text.as_bytes());
        hex::encode(&hash.as_ref()[..20])
    }

    pub fn check_digest(&self, digest: Option<&str>) -> Result<()> {
        match digest {
            Some(digest) if digest != self.digest() => {
                fail!("checksum mismatch (file change by other user?)")
            }
            _ => Ok(()),
        }
    }

    /// Each option in force that holds a volume, with that volume's id.
    pub fn volumes(&self) -> Vec<(String, String)> {
        let held = |key: &String| Some((key.clone(), volume_in(key, self.config.text(key)?)?));
        self.config.0.keys().filter_map(held).collect()
    }

    /// Has an option wait to be set or, with `None`, deleted. `own_id` is the guest's.
    pub fn set_pending(&mut self, own_id: u32, key: &str, value: Option<Scalar>) {
        // A volume that was made for a change which is now overruled would be lost otherwise.
        if let Some(Some(Scalar::Text(earlier))) = self.pending.remove(key) {
            let volume_of = |value: Option<&Scalar>| match value {
                Some(Scalar::Text(text)) => volume_in(key, text),
                _ => None,
            };
            let is_kept = |id: &String| {
                [value.as_ref(), self.config.0.get(key)].map(volume_of).contains(&Some(id.clone()))
            };
            let is_own = |id: &String| id.contains(&format!("vm-{own_id}-"));
            if let Some(id) = volume_in(key, &earlier).filter(|id| is_own(id) && !is_kept(id)) {
                self.add_unused(&id);
            }
        }
        if self.config.0.get(key) != value.as_ref() {
            self.pending.insert(key.to_owned(), value);
        }
    }

    /// Lists a volume under the first free `unusedN`.
    pub fn add_unused(&mut self, volume: &str) {
        let mut keys = (0..).map(|number| format!("unused{number}"));
        let free = keys.find(|key| !self.config.0.contains_key(key)).unwrap_or_default();
        self.config.set(&free, volume);
    }
}

/// `scsi` for `scsi0`; any other option as it is.
pub fn family(key: &str) -> &str {
    key.trim_end_matches(|c: char| c.is_ascii_digit())
}

/// The id of the volume in an option, if it is an option for volumes and holds one.
pub fn volume_in(key: &str, value: &str) -> Option<String> {
    let default_key = match family(key) {
        "ide" | "sata" | "scsi" | "virtio" | "efidisk" | "tpmstate" | "unused" => "file",
        "rootfs" | "mp" => "volume",
        _ => return None,
    };
    let properties = Properties::parse(default_key, value);
    let volume = properties.get(default_key)?;
    (volume.contains(':') && !volume.starts_with('/')).then(|| volume.to_owned())
}

/// Tags as Proxmox stores them, unless its tag style is changed.
pub fn normal_tags(tags: &str) -> String {
    Vec::from_iter(BTreeSet::from_iter(split_list(tags).map(str::to_lowercase))).join(";")
}

pub fn node_param() -> Param {
    Param::formatted("node", NODE).required()
}

pub fn id_param(name: &'static str) -> Param {
    Param::integer(name).of_format(VM_ID).minimum(100).maximum(999_999_999)
}

/// The parameters in `/nodes/{node}/KIND/{vmid}`.
pub fn path_params() -> [Param; 2] {
    [node_param(), id_param("vmid").required()]
}

/// The guest that a request's path names.
#[derive(Clone)]
pub struct Address {
    pub kind: GuestKind,
    pub node: String,
    pub id: u32,
}

impl Address {
    /// Takes `node` and `vmid` out of `params`.
    pub fn take(kind: GuestKind, params: &mut Params) -> Address {
        let id = params.number("vmid").unwrap_or_default() as u32;
        params.0.remove("vmid");
        Address { kind, node: params.take("node"), id }
    }

    pub fn find<'a>(&self, cluster: &'a Cluster) -> Result<&'a Guest> {
        let Address { kind, node, id } = self;
        match cluster.guests.get(id) {
            Some(guest) if guest.kind == *kind && guest.node == *node => Ok(guest),
            _ => {
                let folder = kind.pick("qemu-server", "lxc");
                fail!("Configuration file 'nodes/{node}/{folder}/{id}.conf' does not exist")
            }
        }
    }

    pub fn find_mut<'a>(&self, cluster: &'a mut Cluster) -> Result<&'a mut Guest> {
        self.find(cluster)?;
        Ok(cluster.guests.get_mut(&self.id).expect("it was just found"))
    }

    pub fn lock(&self) -> FileLock {
        FileLock::guest(self.kind, self.id)
    }

    /// A task that holds the guest's lock. If `finish` fails, the guest and volumes stay as before.
    pub fn task(
        &self,
        kind: &'static str,
        finish: impl FnOnce(&Address, &mut Cluster) -> Result<()> + Send + 'static,
    ) -> Task {
        let address = self.clone();
        let finish = move |cluster: &mut Cluster| address.all_or_nothing(cluster, finish);
        Task::new(&self.node, kind, self.id, finish).holding(self.lock())
    }

    /// Makes `change`, and restores this guest and all volumes if it fails before its commit.
    pub fn all_or_nothing(
        &self,
        cluster: &mut Cluster,
        change: impl FnOnce(&Address, &mut Cluster) -> Result<()>,
    ) -> Result<()> {
        let (guest, storages) = (cluster.guests.get(&self.id).cloned(), cluster.storages.clone());
        change(self, cluster).inspect_err(|error| {
            if error.is_after_commit() {
                return;
            }
            cluster.storages = storages;
            cluster.guests.remove(&self.id);
            cluster.guests.extend(guest.map(|guest| (self.id, guest)));
        })
    }

    /// Fails if any guest has the id.
    pub fn check_unused(&self, cluster: &Cluster) -> Result<()> {
        let Some(other) = cluster.guests.get(&self.id) else { return Ok(()) };
        fail!("{} {} already exists on node '{}'", other.kind.label(), self.id, other.node)
    }

    /// Puts the pending values that `is_due` in force. A volume of the guest's own that thereby
    /// leaves its option is kept as `unusedN`; one that leaves `unusedN` is destroyed.
    pub fn apply_pending(
        &self,
        cluster: &mut Cluster,
        is_due: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let mut guest = self.find(cluster)?.clone();
        // Deletions are applied first, which determines the numbers of the `unusedN` options.
        let mut before = guest.volumes();
        before.sort_by_key(|(key, _)| guest.pending.get(key) != Some(&None));
        for (key, value) in guest.pending.clone().into_iter().filter(|(key, _)| is_due(key)) {
            guest.pending.remove(&key);
            guest.config.0.remove(&key);
            guest.config.0.extend(value.map(|value| (key, value)));
        }
        let after = guest.volumes();
        let holds = |list: &[(String, String)], id: &str| list.iter().any(|(_, held)| held == id);
        let (unused, attached): (Vec<_>, Vec<_>) =
            after.iter().cloned().partition(|(key, _)| family(key) == "unused");
        for (key, id) in before.iter().filter(|entry| !after.contains(entry)) {
            let volume = cluster.storages.volume(&self.node, id);
            if volume.is_none_or(|volume| volume.owner != Some(self.id)) || holds(&unused, id) {
                continue;
            }
            if family(key) != "unused" && !is_cloud_init(id) {
                guest.add_unused(id);
            } else if !holds(&attached, id) {
                cluster.storages.remove(&self.node, id);
            }
        }
        for (key, id) in guest.volumes() {
            if family(&key) == "unused" && holds(&attached, &id) {
                guest.config.0.remove(&key);
            }
        }
        cluster.guests.insert(self.id, guest);
        Ok(())
    }
}

/// Whether a volume is a VM's cloud-init drive, such as `local:100/vm-100-cloudinit.qcow2`.
pub fn is_cloud_init(volume: &str) -> bool {
    let stem = volume.rsplit([':', '/']).next().unwrap_or_default().split('.').next();
    stem.is_some_and(|stem| {
        let owner = stem.strip_prefix("vm-").and_then(|rest| rest.strip_suffix("-cloudinit"));
        stem == "cloudinit" || owner.is_some_and(is_digits)
    })
}

pub fn check_keys(keys: &str) -> Result<()> {
    let is_type =
        |word: &str| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| word.starts_with(start));
    let is_key = |line: &str| line.split(' ').skip_while(|word| !is_type(word)).count() >= 2;
    match keys.lines().all(|line| line.trim().is_empty() || is_key(line)) {
        true => Ok(()),
        false => fail!("SSH public key validation error"),
    }
}

pub fn random_mac_address() -> String {
    let [a, b, c, ..] = uuid::Uuid::new_v4().into_bytes();
    format!("BC:24:11:{a:02X}:{b:02X}:{c:02X}")
}
