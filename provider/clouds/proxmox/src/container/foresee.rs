//! What the plan of a container warns of. An update is rehearsed with the code that will carry it out.

use ironbridge_core::prelude::*;

use super::model::Setting;
use super::update::Change;
use super::volumes::MountPoint;
use super::{Container, network};
use crate::client::{Client, Entry};
use crate::foresight::{Needs, guests};
use crate::guest::options::family;
use crate::guest::{Found, Guest, Kind};

pub const NEEDS: Needs = Needs {
    storages: &[
        "disk.datastore_id",
        "mount_point.volume",
        "clone.datastore_id",
        "operating_system.template_file_id",
    ],
    bridges: &["network_interface.bridge"],
};

pub async fn look(client: &Client, call: &Call, proposal: &Proposal<'_>) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    let update = guests::risky_update::<Container>(proposal)?.filter(|_| !call.is_unfinished());
    let Some([prior, planned]) = &update else { return Ok(findings) };
    let id = prior.vm_id.and_then(|id| id.try_into().ok()).unwrap_or_default();
    let (found, knows_host_managed) = tokio::try_join!(
        Guest::new(client, Kind::Container, &prior.node_name, id).look_up(call, false),
        network::knows_host_managed(client, call),
    )?;
    let Some(Found { config, runs, .. }) = found else { return Ok(findings) };
    let (change, name) = (Change { prior, planned }, format!("container {id}"));
    let setting = Setting { id, current: &config, knows_host_managed };
    let changes = match change.check_size(&config).and_then(|()| change.differences(setting)) {
        Ok(changes) => changes,
        Err(error) => return Ok(guests::refusal(&name, error)),
    };
    for held in MountPoint::read(&config)? {
        let has = |container: &Container| container.mount_point.iter().any(|it| it.is(&held));
        let volume = &held.path_in_datastore;
        if has(prior) && !has(planned) && !change.keeps_the_rest() && !volume.starts_with('/') {
            guests::warn_of_detaching(&mut findings, "mount_point", &name, &held.path, volume);
        }
    }
    if runs && planned.runs() {
        let restarts = |key: &&str| {
            let is_pending = !applies_at_once(&config, key, changes.form.get(key).is_none());
            change.is_read_at_boot(key) || (is_pending && !change.may_wait(key))
        };
        let keys = changes.keys.iter().map(String::as_str).filter(restarts);
        let options = Vec::from_iter(keys.chain(change.remaps().then_some("lxc.idmap")));
        guests::warn_of_restart(&mut findings, &name, &options);
    }
    Ok(findings)
}

/// Whether a container that runs takes a change, after `vmconfig_hotplug_pending` in pve-container.
/// Only a plan goes by this. An update asks Proxmox what is left pending.
fn applies_at_once(config: &Entry, key: &str, is_deleted: bool) -> bool {
    match family(key) {
        "description" | "hookscript" | "hostname" | "onboot" | "protection" | "startup"
        | "tags" | "cores" | "cpulimit" | "cpuunits" | "net" | "swap" => true,
        "memory" => !is_deleted,
        "mp" | "dev" => config.get(key).is_none(),
        _ => false,
    }
}
