//! Changing a VM's options.

use super::{
    address,
    config::{boot_order, normalise, pinned_machine, print_boot_order},
    drives, hotplug, params,
    privileges::Authorizer,
};
use crate::proxmox::{
    access::Identity,
    cluster::Cluster,
    error::{Error, Result, fail},
    guest::{Address, Guest, Update, family, is_cloud_init, volume_in},
    properties::Properties,
    route::{Context, Outcome},
    schema::{Params, Scalar},
};

pub fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let request = Request::new(context, &vm, params)?;
    let (node, lock) = (vm.node.clone(), vm.lock());
    let change =
        move |cluster: &mut Cluster| vm.all_or_nothing(cluster, |vm, it| request.apply(vm, it));
    Ok(Outcome::WriteOn { node, lock, change: Box::new(change) })
}

pub fn update_in_task(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let request = Request::new(context, &vm, params)?;
    request.check_preconditions(vm.find(context.cluster)?)?;
    let storages = drives::allocating_storages(&request.update.values);
    let task = vm.task("qmconfig", |vm, cluster| request.apply(vm, cluster));
    Ok(Outcome::Task(if storages.is_empty() {
        task.instant()
    } else {
        task.allocating_on(storages)
    }))
}

/// A simulated drive has no contents to rebuild.
pub fn rebuild_cloud_init(_: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let (node, lock) = (vm.node.clone(), vm.lock());
    Ok(Outcome::WriteOn { node, lock, change: Box::new(move |it| vm.find(it)?.check_unlocked()) })
}

struct Request {
    update: Update,
    identity: Identity,
    skips_lock: bool,
}

impl Request {
    fn new(context: &Context, vm: &Address, mut params: Params) -> Result<Request> {
        let skips_lock = params.0.remove("skiplock") == Some(Scalar::Number(1));
        if skips_lock && !context.caller.is_root() {
            return Err(Error::parameter("skiplock", "Only root may use this option."));
        }
        let mut update = Update::parse(params, &params::options())?;
        if let Some(script) = update.values.text("hookscript") {
            let result = context.cluster.storages.check_hook_script(&vm.node, script);
            result.map_err(|error| Error::parameter("hookscript", error.text() + "\n"))?;
        }
        Authorizer { caller: context.caller, id: vm.id, pool: None }
            .check_update_request(&update)?;
        normalise(&mut update.values, context.version)?;
        Ok(Request { update, identity: context.caller.to_identity(), skips_lock })
    }

    fn check_preconditions(&self, guest: &Guest) -> Result<()> {
        guest.check_digest(self.update.digest.as_deref())?;
        if self.skips_lock { Ok(()) } else { guest.check_unlocked() }
    }

    fn apply(self, vm: &Address, cluster: &mut Cluster) -> Result<()> {
        let guest = vm.find(cluster)?;
        self.check_preconditions(guest)?;
        check_protection(guest, &self.update.delete)?;
        let authorizer =
            Authorizer { caller: self.identity.to_caller(cluster), id: vm.id, pool: None };
        authorizer.check_update(&self.update, guest)?;

        let mut update = self.update;
        let guest = vm.find_mut(cluster)?;
        update.revert_pending(guest, vm.id);
        update.delete.iter().for_each(|key| guest.set_pending(vm.id, key, None));
        // Proxmox validates only the parameter, not the order that it derives.
        let requested_order = boot_order(update.values.text("boot"));
        add_implied_values(guest, &mut update);
        let modified_keys = update.get_modified_keys();

        drives::allocate_all(vm, cluster, &mut update.values)?;
        let guest = vm.find_mut(cluster)?;
        for (key, value) in update.values.0 {
            guest.set_pending(
                vm.id,
                &key,
                Some(value).filter(|it| *it != Scalar::Text(String::new())),
            );
        }
        let next = guest.with_pending();
        if let Some(device) = requested_order.iter().find(|device| !next.0.contains_key(*device)) {
            fail!("invalid bootorder: device '{device}' does not exist'");
        }
        check_balloon(&next)?;
        if guest.running {
            hotplug::apply_changes(vm, cluster, &modified_keys)
        } else {
            vm.apply_pending(cluster, |_| true)
        }
    }
}

/// Uses the stored `protection`, even if the same request changes it.
fn check_protection(guest: &Guest, deleted_keys: &[String]) -> Result<()> {
    if guest.config.flag("protection") != Some(true) {
        return Ok(());
    }
    let pending = guest.with_pending();
    for key in deleted_keys {
        let Some(value) = guest.config.text(key).or(pending.text(key)) else { continue };
        if family(key) == "unused" {
            fail!("can't remove unused disk '{value}' - protection mode enabled");
        }
        if drives::is_drive(key) {
            fail!("can't remove drive '{key}' - protection mode enabled");
        }
    }
    Ok(())
}

/// Adds the `boot` and `machine` that follow from the other changes, unless `update` sets them.
fn add_implied_values(guest: &Guest, update: &mut Update) {
    let old_order = boot_order(guest.config.text("boot"));
    let mut order = old_order.clone();
    order.retain(|device| !update.delete.contains(device));
    for (key, value) in &update.values.0 {
        let Scalar::Text(text) = value else { continue };
        let is_cdrom = Properties::parse("file", text).get("media") == Some("cdrom");
        let is_iso = is_cdrom && !volume_in(key, text).is_some_and(|id| is_cloud_init(&id));
        if drives::is_drive(key) && is_iso && !order.is_empty() && !order.contains(key) {
            order.push(key.clone());
        }
    }
    if order != old_order && !update.values.0.contains_key("boot") {
        update.values.set("boot", print_boot_order(&order));
    }
    let machine =
        pinned_machine(guest.with_pending().text("machine"), update.values.text("ostype"));
    if let Some(machine) = machine.filter(|_| !update.values.0.contains_key("machine")) {
        update.values.set("machine", machine);
    }
}

fn check_balloon(config: &Params) -> Result<()> {
    let memory = Properties::parse("current", config.text("memory").unwrap_or("512"));
    let memory = memory.get("current").and_then(|number| number.parse().ok());
    match config.number("balloon") > memory {
        true => fail!("balloon value too large (must be smaller than assigned memory)"),
        false => Ok(()),
    }
}
