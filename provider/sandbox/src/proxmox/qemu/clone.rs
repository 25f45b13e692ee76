//! Cloning a VM.

use uuid::Uuid;

use super::{
    address,
    config::{parse_card, print_card},
    drives::{copy, copy_format, held, is_drive},
    privileges::Authorizer,
};
use crate::proxmox::{
    cluster::Cluster,
    error::{Result, fail},
    guest::{Address, Guest, GuestKind, family, is_cloud_init},
    properties::{Properties, format_size},
    route::{Context, Outcome},
    schema::Params,
    task::Task,
    volumes::Volume,
};

#[derive(Clone)]
struct Request {
    source: Address,
    /// On the source's node, where it is until it is complete.
    new: Address,
    is_full: bool,
    params: Params,
}

pub fn clone(context: &Context, mut params: Params) -> Result<Outcome> {
    let source = address(&mut params);
    let new = Address { id: params.number("newid").unwrap_or_default() as u32, ..source.clone() };
    let original = source.find(context.cluster)?;
    let is_full = params.flag("full").unwrap_or(!original.is_template());
    context.caller.require_existing_pool(params.text("pool"))?;
    let authorizer = Authorizer { caller: context.caller, id: source.id, pool: None };
    authorizer.check_clone(&original.config, params.text("storage"))?;
    let request = Request { source, new, is_full, params };
    request.check(context.cluster)?;
    let volumes = request.volumes(context.cluster)?;
    let storages = Vec::from_iter(volumes.iter().map(|(_, id)| request.storage_for(id).to_owned()));

    let Request { source, new, .. } = request.clone();
    let (early, new_id) = (request.clone(), new.id);
    let begin = move |cluster: &mut Cluster| {
        early.check(cluster)?;
        early.new.check_unused(cluster)?;
        let mut guest = Guest::new(GuestKind::Vm, &early.new.node);
        guest.config.set("lock", "clone");
        cluster.guests.insert(new_id, guest);
        Ok(())
    };
    let finish = move |cluster: &mut Cluster| {
        let copied = request.new.all_or_nothing(cluster, |_, cluster| request.finish(cluster));
        copied.map_err(|error| error.within("clone failed"))
    };
    let undo = move |cluster: &mut Cluster| {
        cluster.guests.remove(&new_id);
        Ok(())
    };
    let task = Task::new(&source.node, "qmclone", source.id, finish)
        .holding(source.lock().for_cloning(original.running))
        .holding(new.lock())
        .beginning_with(begin)
        .allocating_on(storages)
        .undone_by(undo);
    Ok(Outcome::Task(task))
}

impl Request {
    fn target(&self) -> Option<&str> {
        self.params.text("target").filter(|target| *target != self.source.node)
    }

    fn storage_for<'a>(&'a self, volume: &'a str) -> &'a str {
        self.params.text("storage").or(volume.split(':').next()).unwrap_or_default()
    }

    /// A TPM's state and a cloud-init drive are copied even for a linked clone.
    fn is_linked(&self, key: &str, volume: &str) -> bool {
        !self.is_full && key != "tpmstate0" && !is_cloud_init(volume)
    }

    /// The drives that get a volume of their own: all but ISO images.
    fn volumes(&self, cluster: &Cluster) -> Result<Vec<(String, String)>> {
        let original = self.source.find(cluster)?;
        let is_iso = |key: &str, id: &str| {
            original.config.text(key).is_some_and(|it| it.contains("media=cdrom"))
                && !is_cloud_init(id)
        };
        Ok(original
            .volumes()
            .into_iter()
            .filter(|(key, id)| is_drive(key) && !is_iso(key, id))
            .collect())
    }

    fn check(&self, cluster: &Cluster) -> Result<()> {
        cluster.check_pool(self.params.text("pool"))?;
        let is_shared = |storage: &str| cluster.storages.get(storage).map(|storage| storage.shared);
        if let Some(target) = self.target().filter(|target| !cluster.nodes.contains(*target)) {
            fail!("no such cluster node '{target}'");
        }
        if let Some(storage) = self.params.text("storage")
            && !is_shared(storage)?
            && self.target().is_some()
        {
            fail!("can't clone to non-shared storage '{storage}'");
        }
        let is_given = |name: &&str| self.params.text(name).is_some();
        if let Some(name) =
            ["storage", "format"].into_iter().find(is_given).filter(|_| !self.is_full)
        {
            fail!("parameter '{name}' not allowed for linked clones");
        }
        let original = self.source.find(cluster)?;
        original.check_unlocked()?;
        for (key, id) in original.volumes().iter().filter(|(key, _)| is_drive(key)) {
            if let Some(target) = self.target()
                && !is_shared(id.split(':').next().unwrap_or_default())?
            {
                fail!("can't clone VM to node '{target}' (VM uses local storage)");
            }
            if key == "tpmstate0" && original.running {
                fail!("cannot clone TPM state while VM is running");
            }
        }
        if cluster.guests.get(&self.new.id).is_some_and(|other| other.node == self.new.node) {
            fail!("unable to create VM {}: config file already exists", self.new.id);
        }
        let mut linked_volumes = self.volumes(cluster)?;
        linked_volumes.retain(|(key, id)| self.is_linked(key, id));
        match linked_volumes.first().filter(|_| !original.is_template()) {
            Some((key, id)) => fail!("Linked clone feature is not supported for '{id}' ({key})"),
            None => Ok(()),
        }
    }

    fn finish(&self, cluster: &mut Cluster) -> Result<()> {
        let mut config = self.source.find(cluster)?.config.clone();
        config.0.retain(|key, _| key != "template" && family(key) != "unused");
        for (key, _) in self.volumes(cluster)? {
            let (mut drive, id, volume) = held(&self.source, cluster, &key)?;
            drive.set("size", format_size(volume.size));
            drive.set("file", self.copy_volume(cluster, &key, &id, volume)?);
            config.set(&key, drive.to_string());
        }
        for key in Vec::from_iter(config.0.keys().filter(|key| family(key) == "net").cloned()) {
            let mut card = parse_card(&config.take(&key));
            card.remove("macaddr");
            config.set(&key, print_card(card));
        }
        let mut smbios = Properties::parse("", &config.take("smbios1"));
        smbios.set("uuid", Uuid::new_v4());
        config.set("smbios1", smbios.to_string());
        if config.text("vmgenid").is_some() {
            config.set("vmgenid", Uuid::new_v4().to_string());
        }
        let original_name = config.text("name").map_or(self.source.id.to_string(), str::to_owned);
        config.set(
            "name",
            self.params.text("name").unwrap_or(&format!("Copy-of-VM-{original_name}")),
        );
        if let Some(description) = self.params.text("description") {
            config.set("description", description.trim_end());
        }
        let guest = self.new.find_mut(cluster)?;
        guest.config = config;
        guest.node = self.target().unwrap_or(&self.source.node).to_owned();
        cluster.assign_initial_pool(self.new.id, self.params.text("pool"));
        cluster.firewalls.clone_guest(self.source.id, self.new.id);
        Ok(())
    }

    fn copy_volume(
        &self,
        cluster: &mut Cluster,
        key: &str,
        id: &str,
        volume: Volume,
    ) -> Result<String> {
        let storage = self.storage_for(id);
        let is_linked = self.is_linked(key, id);
        let wanted =
            if is_linked { "qcow2" } else { self.params.text("format").unwrap_or(&volume.format) };
        let format = copy_format(cluster, storage, Some(wanted))?;
        let volume = Volume { format, serial: String::new(), ..volume };
        let made = copy(&self.new, cluster, id, storage, volume)?;
        // A thin volume stands alone even so. A file names its base, and cannot do without it.
        if !is_linked || cluster.storages.get(storage)?.path.is_none() {
            return Ok(made);
        }
        let volume = cluster.storages.remove(&self.new.node, &made).unwrap_or_default();
        let linked = format!("{id}/{}", &made[storage.len() + 1..]);
        cluster.storages.put(
            &self.new.node,
            &linked,
            Volume { base: Some(id.to_owned()), ..volume },
        )?;
        Ok(linked)
    }
}
