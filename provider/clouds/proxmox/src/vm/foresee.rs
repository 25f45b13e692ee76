//! What the plan of a VM warns of. An update is rehearsed with the code that will carry it out.

use ironbridge_core::Path;
use ironbridge_core::prelude::*;

use super::drive::{Kind, Source, Volume};
use super::drive_plan::{DrivePlan, check_fits};
use super::options::Changes;
use super::update::{Change, awaiting_start};
use super::{Vm, hotplug};
use crate::client::{Client, Entry, Form};
use crate::foresight::{Needs, guests};
use crate::guest::{self, Found, Guest};
use crate::inventory;

pub const NEEDS: Needs = Needs {
    storages: &[
        "disk.datastore_id",
        "disk.file_id",
        "disk.import_from",
        "cdrom.file_id",
        "clone.datastore_id",
        "efi_disk.datastore_id",
        "tpm_state.datastore_id",
        "initialization.datastore_id",
    ],
    bridges: &["network_device.bridge"],
};

pub async fn look(client: &Client, call: &Call, proposal: &Proposal<'_>) -> Result<Diagnostics> {
    match guests::risky_update::<Vm>(proposal)? {
        Some([prior, planned]) => rehearse_update(client, call, &prior, &planned).await,
        None if proposal.is_create() => check_clone(client, call, proposal).await,
        None => Ok(Diagnostics::default()),
    }
}

/// A clone's disks start with the sizes of their originals, and cannot shrink either.
async fn check_clone(client: &Client, call: &Call, proposal: &Proposal<'_>) -> Result<Diagnostics> {
    let (planned, none) = (proposal.planned, Diagnostics::default());
    let is_sized = |disk: &&Value| {
        ["size", "interface", "import_from", "file_id"].iter().all(|name| disk[*name].is_known())
    };
    let sized = Vec::from_iter(planned["disk"].items().iter().filter(is_sized));
    let Some(id) = planned["clone"][0]["vm_id"].as_i64().filter(|_| !sized.is_empty()) else {
        return Ok(none);
    };
    let Some(source) = inventory::guest(client, call, id).await? else { return Ok(none) };
    let path = Guest::new(client, guest::Kind::Vm, &source.node, source.id).path("config")?;
    let config = client.get_shared::<Entry>(call, &path, Form::default()).await?;
    for drive in guests::new_guest::<Vm>(proposal)?.drives(&config) {
        let is_inherited = drive.path.is_none() && drive.source == Source::Blank;
        if is_inherited
            && sized.iter().any(|disk| disk["interface"].as_str() == Some(&drive.key))
            && let Some(held) = Volume::at(&config, &drive.key).filter(|it| it.kind() == Kind::Disk)
            && let Err(error) = check_fits(&drive, &held)
        {
            return Ok(guests::refusal(&format!("this clone of VM {id}"), error));
        }
    }
    Ok(none)
}

async fn rehearse_update(
    client: &Client,
    call: &Call,
    prior: &Vm,
    planned: &Vm,
) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    let id = prior.vm_id.and_then(|id| id.try_into().ok()).unwrap_or_default();
    let guest = Guest::new(client, guest::Kind::Vm, &prior.node_name, id);
    let found = if call.is_unfinished() { None } else { guest.look_up(call, false).await? };
    let Some(Found { guest, config, runs, .. }) = found else { return Ok(findings) };
    let (change, name) = (Change { prior, planned, id }, format!("VM {id}"));
    let drives = match change.drives(&config) {
        Ok(drives) => drives,
        Err(error) => return Ok(guests::refusal(&name, error)),
    };
    let emptied = drives.detach.iter().chain(drives.attach.iter().map(|drive| &drive.key));
    for key in std::collections::BTreeSet::from_iter(emptied) {
        let holds_data = |held: &Volume| !matches!(held.kind(), Kind::Cdrom | Kind::CloudInit);
        // Proxmox keeps no note of a volume that is not the VM's own, and its data is not ours.
        if let Some(held) =
            Volume::at(&config, key).filter(|it| holds_data(it) && it.belongs_to(id))
        {
            guests::warn_of_detaching(
                &mut findings,
                held.kind().attribute(),
                &name,
                key,
                held.id(),
            );
        }
    }
    if !runs {
        return Ok(findings);
    }
    let left_behind = change.left_behind(&guest, &config);
    let is_to_run = planned.started && !planned.template;
    match change.obstacle(&guest, call, &drives, &left_behind).await? {
        Some(task) => match change.permit_power_off(&task) {
            Err(error) => return Ok(guests::refusal(&name, error)),
            Ok(()) if is_to_run => {
                let summary = format!("This update restarts {name}");
                findings.warn(Path::default(), summary, format!("The VM must be off to {task}."));
            }
            Ok(()) => {}
        },
        None if is_to_run && planned.reboot_after_update => {
            let changes = request(&change, &config, &drives)?;
            let waits = |key: &&String| !hotplug::applies(&config, key, changes.form.get(key));
            let pending = Vec::from_iter(changes.keys.iter().filter(waits).cloned());
            guests::warn_of_restart(&mut findings, &name, &awaiting_start(&changes.keys, &pending));
        }
        None => {}
    }
    Ok(findings)
}

/// The request that the update will send, but for the names of volumes that do not exist yet.
fn request(change: &Change, config: &Entry, drives: &DrivePlan) -> Result<Changes> {
    let mut changes = Changes::default();
    drives.detach.iter().for_each(|key| changes.delete(key));
    change.write(config, &[], &mut changes)?;
    drives.write_edits(config, &mut changes)?;
    for drive in &drives.attach {
        let value = drive.named_volume().map_or(drive.allocating(), |it| drive.attaching(&it));
        changes.set(&drive.key, value.encode()?);
    }
    Ok(changes)
}
