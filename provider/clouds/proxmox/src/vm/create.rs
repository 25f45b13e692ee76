//! Makes a VM, and takes it to its first start.

use ironbridge_core::prelude::*;
use uuid::Uuid;

use super::Vm;
use super::agent::{self, Agent, Patience};
use super::drive::{Drive, Source};
use super::drive_plan::{DrivePlan, Occasion};
use super::options::{Changes, Options};
use super::power::within;
use super::reconfigure::{grow_imported, reconfigure};
use crate::client::{Client, Entry, node_path};
use crate::guest::{Guest, Kind, description, tags};
use crate::properties::Properties;

pub async fn create(client: &Client, call: &Call, vm: &Vm) -> Result<Vm> {
    let id = vm.vm_id.and_then(|id| id.try_into().ok()).unwrap_or_default();
    let mut guest = Guest::new(client, Kind::Vm, &vm.node_name, id);
    let call = &within(call, if vm.clone.is_some() { vm.timeout_clone } else { vm.timeout_create });
    match &vm.clone {
        Some(source) => source.make(&mut guest, call, vm).await?,
        None => make(&mut guest, call, vm).await?,
    }
    finish(&guest, call, vm, if vm.clone.is_some() { Occasion::NewClone } else { Occasion::NewVm })
        .await
}

/// Creates the VM with all that one request can give it.
async fn make(guest: &mut Guest<'_>, call: &Call, vm: &Vm) -> Result<()> {
    let (nothing, mut vm) = (Entry::default(), vm.clone());
    let drives = vm.drives(&nothing);
    vm.boot_order = vm.boot_order.filter(|it| !it.is_empty()).or_else(|| Some(boot_order(&drives)));
    // A random SMBIOS UUID proves ownership without a second request. A configured UUID may also
    // be on another VM, so the description then carries the mark.
    let (uuid, mark) = (Uuid::new_v4().to_string(), description::Mark::new());
    if *vm.smbios.get_or_insert_default().uuid.get_or_insert(uuid.clone()) != uuid {
        vm.description = mark.added_to(&vm.description);
    }
    if tags::are_set_after_create(&vm.pool_id) {
        vm.tags.clear();
    }
    let is_ours = |config: &Entry| {
        let smbios = config.properties("smbios1", "");
        mark.is_on(config) || smbios.is_some_and(|smbios| smbios.text("uuid") == Some(&uuid))
    };

    let form = |id| {
        let (options, mut changes) = (vm.options(id, &nothing, false), Changes::default());
        options.write(&options.keys(), &[], &mut changes)?;
        for drive in &drives {
            first_value(drive)
                .into_iter()
                .try_for_each(|value| value.encode().map(|value| changes.set(&drive.key, value)))?;
        }
        let pool = Some(&vm.pool_id).filter(|pool| !pool.is_empty());
        Ok::<_, Error>(changes.form.with("vmid", id).with_some("pool", pool))
    };
    // Whether there is a form does not depend on the id.
    form(guest.id)?;
    let path = node_path(&vm.node_name, "qemu")?;
    Ok(guest
        .create(call, (&vm.node_name, &path), |id| form(id).unwrap_or_default(), is_ours)
        .await?)
}

/// An image that only a command can import needs the VM to exist.
fn first_value(drive: &Drive) -> Option<Properties> {
    match (drive.named_volume(), &drive.source) {
        (Some(volume), _) => Some(drive.attaching(&volume)),
        (None, Source::File(_)) => None,
        (None, _) => Some(drive.allocating()),
    }
}

/// Upstream's order, which ends with `net0` even if there is none.
fn boot_order(drives: &[Drive]) -> Vec<String> {
    let of_kind = |kind| drives.iter().filter(move |it| it.kind == kind).map(|it| it.key.as_str());
    let disks = Vec::from_iter(of_kind(super::drive::Kind::Disk));
    let first_disks =
        ["ide0", "sata0", "scsi0", "virtio0"].into_iter().filter(|it| disks.contains(it));
    of_kind(super::drive::Kind::Cdrom)
        .chain(first_disks)
        .chain(["net0"])
        .map(str::to_owned)
        .collect()
}

/// Does whatever is still to do for a VM that has been made.
pub async fn finish(guest: &Guest<'_>, call: &Call, vm: &Vm, occasion: Occasion) -> Result<Vm> {
    let mut config: Entry = guest.get(call, "config").await?;
    let is_template = config.flag("template") == Some(true);
    let drives = DrivePlan::new((&[], &vm.drives(&config)), &config, guest.id, occasion)?;
    // A clone inherits `protection`, under which its cloud-init drive could not be replaced.
    let lifts_protection = config.flag("protection") == Some(true) && !drives.detach.is_empty();
    if lifts_protection {
        guest.remove_protection(call, &mut config).await?;
    }
    let options = |config: &Entry, changes: &mut Changes| {
        let mut options = match vm.clone {
            Some(_) => vm.options(guest.id, config, true),
            None => Options::new(config, true),
        };
        description::unmarked(config).iter().for_each(|own| options.set("description", own));
        if tags::are_set_after_create(&vm.pool_id) {
            options.set_own("tags", &tags::encode(&vm.tags), &String::new());
        }
        if lifts_protection {
            options.set("protection", &true);
        }
        let actual = Vm::from_config(config)?.options(guest.id, config, false);
        options.write_initial(&options.keys(), &actual, changes)
    };
    reconfigure(guest, call, config, &drives, options).await?;
    grow_imported(guest, call, &drives.attach).await?;
    super::update::restore_boot_order(guest, call, vm, &drives).await?;

    if vm.template && !is_template {
        guest.make_template(call).await?;
    }
    let runs = vm.started && !vm.template;
    if runs {
        vm.start(guest, call).await?;
    }
    if runs && vm.reboot {
        let has_agent = Agent::read(&guest.get(call, "config").await?)?.enabled;
        if has_agent {
            agent::wait_until_ready(guest, &within(call, vm.timeout_reboot)).await?;
        }
        vm.shut_down(guest, call, has_agent).await?;
        vm.start(guest, call).await?;
    }
    Vm::after_write(guest, call, vm, runs, Some(Patience::Wait)).await
}
