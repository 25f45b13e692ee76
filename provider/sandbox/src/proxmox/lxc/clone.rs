//! Cloning a container. Its source stays locked meanwhile, even if it is a template.

use super::{
    address,
    config::{print_card, reserve, stored_description},
    volumes::{bind_mount, held, set_field},
};
use crate::proxmox::{
    access::Caller,
    cluster::Cluster,
    error::{Result, fail},
    guest::{Address, family},
    properties::Properties,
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
    let is_full = params.flag("full").unwrap_or(!source.find(context.cluster)?.is_template());
    let request = Request { source: source.clone(), new, is_full, params };
    request.check_privileges(context.caller)?;
    let (begin, undo) = (request.clone(), request.clone());
    let finish = move |cluster: &mut Cluster| {
        let copied = request.new.all_or_nothing(cluster, |_, cluster| request.copy(cluster));
        copied.map_err(|error| error.within("clone failed")).and_then(|()| request.unlock(cluster))
    };
    let task = Task::new(&source.node, "vzclone", source.id, finish)
        .after(move |cluster| {
            begin.check(cluster)?;
            reserve(&begin.new, cluster)?;
            begin.source.find_mut(cluster).map(|source| source.config.set("lock", "disk"))
        })
        .undone_by(move |cluster| {
            cluster.guests.remove(&undo.new.id);
            undo.unlock(cluster)
        });
    Ok(Outcome::Task(task))
}

impl Request {
    fn target(&self) -> Option<&str> {
        self.params.text("target").filter(|node| *node != self.source.node)
    }

    fn storage_for<'a>(&'a self, id: &'a str) -> &'a str {
        self.params.text("storage").unwrap_or_else(|| id.split(':').next().unwrap_or_default())
    }

    fn mounted(&self, cluster: &Cluster) -> Result<Vec<(String, String, Volume)>> {
        let mut all = held(&self.source, cluster)?;
        all.retain(|(key, ..)| family(key) != "unused");
        Ok(all)
    }

    fn unlock(&self, cluster: &mut Cluster) -> Result<()> {
        self.source.find_mut(cluster).map(|source| drop(source.config.take("lock")))
    }

    fn check_privileges(&self, caller: Caller) -> Result<()> {
        caller.require_existing_pool(self.params.text("pool"))?;
        for (_, id, _) in self.mounted(caller.cluster)? {
            caller.require_space(self.storage_for(&id))?;
        }
        let options = &self.source.find(caller.cluster)?.config;
        let cards = options.0.keys().filter(|key| family(key) == "net");
        cards.filter_map(|key| options.text(key)).try_for_each(|card| caller.require_bridge(card))
    }

    fn check(&self, cluster: &Cluster) -> Result<()> {
        cluster.check_pool(self.params.text("pool"))?;
        let source = self.source.find(cluster)?;
        source.check_unlocked()?;
        if let Some(key) = bind_mount(&source.config, true) {
            fail!("unable to clone mountpoint '{key}' (type bind)");
        }
        if !self.is_full && self.params.text("storage").is_some() {
            fail!("parameter 'storage' not allowed for linked clones");
        }
        for (_, id, _) in self.mounted(cluster)? {
            let storage = cluster.storages.get(self.storage_for(&id))?;
            // On a file storage a linked clone is a qcow2 image, which a container cannot mount.
            let is_linkable = id.contains("base-") && storage.path.is_none();
            match self.target() {
                Some(node) if !cluster.nodes.contains(node) => {
                    fail!("no such cluster node '{node}'")
                }
                Some(node) if !storage.shared => {
                    fail!("can't clone CT to node '{node}' (CT uses local storage)")
                }
                _ if self.is_full && source.running => {
                    fail!("Full clone of a running container is only possible from a snapshot")
                }
                _ if !self.is_full && !is_linkable => {
                    fail!("Linked clone feature for '{id}' is not available")
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn copy(&self, cluster: &mut Cluster) -> Result<()> {
        let mut copy = self.source.find(cluster)?.clone();
        copy.config.0.retain(|key, _| !matches!(family(key), "template" | "lock" | "unused"));
        for (key, id, volume) in self.mounted(cluster)? {
            let volume = Volume { owner: Some(self.new.id), serial: String::new(), ..volume };
            let made = cluster.storages.allocate(&self.new.node, self.storage_for(&id), volume)?;
            set_field(&mut copy.config, &key, "volume", made);
        }
        for key in Vec::from_iter(copy.config.0.keys().filter(|it| family(it) == "net").cloned()) {
            let mut card = Properties::parse("name", &copy.config.take(&key));
            card.remove("hwaddr");
            copy.config.set(&key, print_card(card));
        }
        if let Some(hostname) = self.params.text("hostname") {
            copy.config.set("hostname", hostname);
        }
        if let Some(description) = self.params.text("description") {
            copy.config.set("description", stored_description(description));
        }
        let guest = self.new.find_mut(cluster)?;
        (guest.config, guest.raw_options) = (copy.config, copy.raw_options);
        guest.node = self.target().unwrap_or(&self.source.node).to_owned();
        cluster.assign_initial_pool(self.new.id, self.params.text("pool"));
        cluster.firewalls.clone_guest(self.source.id, self.new.id);
        Ok(())
    }
}
