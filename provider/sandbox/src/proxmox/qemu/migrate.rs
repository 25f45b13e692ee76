//! Moving a VM to another node.

use super::{
    address,
    drives::{copy, copy_format, held},
};
use crate::proxmox::{
    cluster::Cluster,
    error::{Error, Result, fail},
    format::Format,
    guest::{Address, family, is_cloud_init},
    route::{Context, Outcome},
    schema::{Param, Params},
    volumes::Volume,
};

pub fn storage_param() -> Param {
    Param::formatted("targetstorage", Format::unchecked("storage-pair").list())
}

pub fn migrate(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let target = Address { node: params.take("target"), ..vm.clone() };
    if target.node == vm.node {
        return Err(Error::parameter("target", "target is local node."));
    }
    if !context.cluster.nodes.contains(&target.node) {
        fail!("no such cluster node '{}'", target.node);
    }
    if params.text("targetstorage").is_some_and(|map| map.contains(':')) {
        return Err(Error::not_simulated("A map of storages"));
    }
    if let Some(storage) = params.text("targetstorage").filter(|storage| *storage != "1") {
        context.caller.require_on_guest(vm.id, None, "VM.Config.Disk")?;
        context.caller.require_space(storage)?;
    }
    let guest = vm.find(context.cluster)?;
    guest.check_unlocked()?;
    if guest.running && params.flag("online") != Some(true) {
        fail!("can't migrate running VM without --online");
    }
    Ok(Outcome::Task(vm.task("qmigrate", move |vm, cluster| carry(vm, &target, cluster, &params))))
}

fn carry(vm: &Address, target: &Address, cluster: &mut Cluster, params: &Params) -> Result<()> {
    let guest = vm.find(cluster)?.clone();
    let is_tied = |key: &&String| {
        let value = guest.config.text(key).unwrap_or_default();
        let is_mapped = value.contains("mapping=") && !guest.running;
        matches!(family(key), "hostpci" | "usb") && !is_mapped && !value.contains("spice")
    };
    if let Some(key) = guest.config.0.keys().find(is_tied) {
        fail!("can't migrate VM which uses local devices: {key}");
    }
    for (key, id) in guest.volumes() {
        let old_storage = id.split(':').next().unwrap_or_default();
        if cluster.storages.get(old_storage)?.shared {
            continue;
        }
        let (mut drive, _, volume) = held(vm, cluster, &key)?;
        if drive.get("media") == Some("cdrom") && !is_cloud_init(&id) {
            fail!("can't migrate local cdrom drive '{key}'");
        }
        if guest.running && params.flag("with-local-disks") != Some(true) {
            fail!("can't live migrate attached local disks without with-local-disks option");
        }
        if volume.base.is_some() || volume.owner != Some(vm.id) {
            fail!("can't migrate local disk '{id}': it is a clone, or owned by another VM");
        }
        let storage = params.text("targetstorage").filter(|it| *it != "1").unwrap_or(old_storage);
        let format = copy_format(cluster, storage, Some(&volume.format))?;
        drive.set("file", copy(target, cluster, &id, storage, Volume { format, ..volume })?);
        cluster.storages.remove(&vm.node, &id);
        vm.find_mut(cluster)?.config.set(&key, drive.to_string());
    }
    vm.find_mut(cluster)?.node = target.node.clone();
    Ok(())
}
