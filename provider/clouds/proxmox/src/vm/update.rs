//! Changes a VM, and powers it off only for what cannot be done while it runs.

use std::time::Duration;

use ironbridge_core::prelude::*;

use super::Vm;
use super::agent::{Agent, Patience};
use super::cloud_init::Initialization;
use super::drive::Kind;
use super::drive_plan::{DrivePlan, Occasion};
use super::options::{Changes, family};
use super::power::within;
use super::reconfigure::{grow_imported, reconfigure};
use crate::client::{Entry, Form, Lock};
use crate::guest::{Guest, forget_moves};

/// Upstream sets no limit on an update, and copying a large disk takes hours.
const LONGEST: Duration = Duration::from_hours(24);

pub async fn update(mut guest: Guest<'_>, call: &Call, prior: &Vm, planned: &Vm) -> Result<Vm> {
    let mut config = guest.find(call).await?.ok_or_else(|| {
        Error::new("It does not exist any more.").next_step("Plan again, to have it created.")
    })?;
    if config.get("lock").is_some() {
        guest.wait_until_unlocked(call).await?;
        config = guest.get(call, "config").await?;
    }
    let call = &call.with_timeout(LONGEST);
    if call.is_unfinished() {
        return super::create::finish(&guest, call, planned, Occasion::NewVm).await;
    }
    let change = Change { prior, planned, id: guest.id };
    let drives = change.drives(&config)?;
    let (migrates, left_behind) = (change.migrates(&guest), change.left_behind(&guest, &config));

    let (was_running, has_agent) = (guest.is_running(call).await?, Agent::read(&config)?.enabled);
    let is_to_run = planned.started && !planned.template;
    let mut runs = was_running;
    if runs {
        let obstacle = change.obstacle(&guest, call, &drives, &left_behind).await?;
        obstacle.iter().try_for_each(|task| change.permit_power_off(task))?;
        if obstacle.is_some() || !is_to_run {
            planned.shut_down(&guest, call, has_agent).await?;
            runs = false;
        }
    }

    let changed = async {
        if planned.pool_id != prior.pool_id && !planned.pool_id.is_empty() {
            guest.move_to_pool(call, &planned.pool_id).await?;
        }
        if migrates {
            guest.configure(call, &left_behind.form).await?;
            let options = Form::default().with("with-local-disks", 1).with_switch("online", runs);
            guest
                .migrate(&within(call, planned.timeout_migrate), &planned.node_name, options)
                .await?;
            forget_moves(call);
            config = guest.get(call, "config").await?;
        }
        let options = |config: &Entry, changes: &mut Changes| {
            change.write(config, &left_behind.keys, changes)
        };
        if !drives.detach.is_empty() && change.removes_protection(&config) {
            guest.remove_protection(call, &mut config).await?;
        }
        let changed = reconfigure(&guest, call, config.clone(), &drives, options).await?;
        restore_boot_order(&guest, call, planned, &drives).await?;
        if runs && needs_restart(&guest, call, planned, &changed).await? {
            planned.shut_down(&guest, call, has_agent).await?;
            runs = false;
        }
        grow_imported(&guest, call, &drives.attach).await?;
        if planned.template && !prior.template {
            guest.make_template(call).await?;
        }
        Ok::<_, Error>(changed)
    }
    .await;
    let starts = is_to_run && !runs;
    let changed_keys = match changed {
        Ok(changed_keys) => changed_keys,
        Err(error) => {
            // A failed update must not leave a machine off that ran and is meant to run.
            if starts
                && was_running
                && let Err(also) = planned.start(&guest, call).await
            {
                call.warn(format!("VM {} is still powered off", guest.id), also);
            }
            return Err(error);
        }
    };
    if starts && let Err(error) = planned.start(&guest, call).await {
        if !was_running {
            return Err(error);
        }
        let start = planned.start(&guest, call);
        return Err(guest.roll_back_and_start(call, (&config, &changed_keys), start, error).await);
    }
    // The addresses are unknown in the plan if the change may alter them.
    let asks = planned.mac_addresses.is_none().then_some(Patience::AskOnce);
    let patience = if starts { Some(Patience::Wait) } else { asks };
    Vm::after_write(&guest, call, planned, is_to_run, patience).await
}

/// What the plan showed.
pub struct Change<'a> {
    pub prior: &'a Vm,
    pub planned: &'a Vm,
    pub id: u32,
}

impl Change<'_> {
    /// After an import, state holds all that a clone inherited, and the configuration does not.
    fn adopts_clone(&self) -> bool {
        self.prior.clone.is_none() && self.planned.clone.is_some()
    }

    /// Also refuses what Proxmox could not do, while nothing has been changed yet.
    pub fn drives(&self, config: &Entry) -> Result<DrivePlan> {
        if self.prior.template && !self.planned.template {
            return Err(Error::new("Proxmox cannot turn a template back into a VM.")
                .at("template")
                .next_step("Clone it, or replace it."));
        }
        let (mut before, after) = (self.prior.drives(config), self.planned.drives(config));
        if self.adopts_clone() {
            before.retain(|old| after.iter().any(|new| new.key == old.key));
        }
        let plan = DrivePlan::new((&before, &after), config, self.id, Occasion::Update)?;
        let is_protected = config.flag("protection") == Some(true);
        if let Some(key) = plan.detach.first().filter(|_| is_protected)
            && !self.removes_protection(config)
        {
            return Err(Error::new(format!("The plan detaches {key}, but the VM is protected."))
                .at("protection")
                .next_step("Change `protection` to false, in this apply or in Proxmox."));
        }
        let order = self.planned.boot_order.as_ref().or(self.prior.boot_order.as_ref());
        let boots =
            |key: &String| plan.detach.contains(key) && order.is_some_and(|it| it.contains(key));
        match before.iter().find(|old| old.kind == Kind::Disk && boots(&old.key)) {
            Some(disk) => Err(disk.refusal(
                format!("The plan detaches {}, which the VM boots from.", disk.key),
                "If that is meant, also set a `boot_order` without it.",
            )),
            None => Ok(plan),
        }
    }

    fn removes_protection(&self, config: &Entry) -> bool {
        !self.planned.protection && self.keys(config).iter().any(|key| key == "protection")
    }

    fn migrates(&self, guest: &Guest<'_>) -> bool {
        self.prior.node_name != self.planned.node_name && guest.node != self.planned.node_name
    }

    /// Devices of the old node cannot come along, and those of the new one cannot be added before.
    pub fn left_behind(&self, guest: &Guest<'_>, config: &Entry) -> Changes {
        let is_local =
            |key: &&String| matches!(family(key), "hostpci" | "usb") && config.get(key).is_some();
        let mut left_behind = Changes::default();
        if self.migrates(guest) {
            self.keys(config).iter().filter(is_local).for_each(|key| left_behind.delete(key));
        }
        left_behind
    }

    /// What, if anything, cannot be done while the VM runs.
    pub async fn obstacle(
        &self,
        guest: &Guest<'_>,
        call: &Call,
        drives: &DrivePlan,
        left_behind: &Changes,
    ) -> Result<Option<String>> {
        let obstacle = match left_behind.keys.first() {
            Some(key) => Some(format!("take {key} off it before it migrates")),
            None => needs_power_off(guest, call, drives).await?,
        };
        Ok(obstacle.or(self.planned.template.then(|| "make it a template".to_owned())))
    }

    pub fn permit_power_off(&self, task: &str) -> Result<()> {
        if self.planned.started && !self.planned.reboot_after_update {
            return Err(Error::new(format!("The VM must be off to {task}. Nothing was changed."))
                .at("reboot_after_update")
                .next_step("Set `reboot_after_update`, or stop the VM first."));
        }
        Ok(())
    }

    /// The options that differ.
    fn keys(&self, config: &Entry) -> Vec<String> {
        let inherits = self.planned.clone.is_some();
        let after = self.planned.options(self.id, config, inherits);
        let mut keys = after.differing(&self.prior.options(self.id, config, inherits));
        if self.adopts_clone() {
            let decided = after.keys();
            keys.retain(|key| decided.contains(key));
        }
        keys
    }

    /// Adds those options to a request. `removed` are some that the VM had when it was planned.
    pub fn write(&self, config: &Entry, removed: &[String], changes: &mut Changes) -> Result<()> {
        let before = self.prior.options(self.id, config, self.planned.clone.is_some());
        let actual = Vm::from_config(config)?.options(self.id, config, false);
        let wanted = self.planned.options(self.id, config, false);
        let mut keys = self.keys(config);
        keys.retain(|key| !removed.contains(key));
        wanted.write(removed, &[], changes)?;
        wanted.write(&keys, &[&before, &actual], changes)
    }
}

/// What, if anything, cannot be done to the drives of a VM that runs.
async fn needs_power_off(
    guest: &Guest<'_>,
    call: &Call,
    drives: &DrivePlan,
) -> Result<Option<String>> {
    if drives.detaches_first() {
        return Ok(Some(format!("replace the drive at {}", drives.detach.join(" and "))));
    }
    if let Some(drive) = drives.moves.iter().find(|drive| drive.kind != Kind::Disk) {
        return Ok(Some(format!("move {}", drive.key)));
    }
    if drives.moves.is_empty() && drives.grow.is_empty() {
        return Ok(None);
    }
    let pending = guest.pending(call).await?;
    let waiting =
        drives.moves.iter().chain(&drives.grow).find(|drive| pending.contains(&drive.key));
    Ok(waiting.map(|drive| format!("move or grow {}, which has a change pending", drive.key)))
}

/// The `changed` options that need a start. What someone else has left pending is no reason for
/// us to restart their machine.
pub fn awaiting_start<'a>(changed: &'a [String], pending: &[String]) -> Vec<&'a str> {
    // Proxmox takes cloud-init's options at once, but the guest reads them only as it boots.
    let waits = |key: &&String| pending.contains(key) || Initialization::has_option(key);
    changed.iter().filter(waits).map(String::as_str).collect()
}

/// Whether to power the VM off and on. If it needs that and may not, this warns.
async fn needs_restart(
    guest: &Guest<'_>,
    call: &Call,
    planned: &Vm,
    changed: &[String],
) -> Result<bool> {
    if changed.is_empty() {
        return Ok(false);
    }
    let waiting = awaiting_start(changed, &guest.pending(call).await?);
    if waiting.is_empty() || planned.reboot_after_update {
        return Ok(!waiting.is_empty());
    }
    if waiting.iter().any(|key| Initialization::has_option(key)) {
        // Only a start would rebuild the drive, and a reboot from inside the guest is none.
        let (lock, path) = (Lock::Guest(guest.id), guest.path("cloudinit")?);
        guest.client.write(call, lock, reqwest::Method::PUT, &path, &Form::default()).await?;
    }
    call.warn(
        format!("VM {} must be restarted", guest.id),
        format!(
            "These options take effect once it is powered off and on, which \
             `reboot_after_update = false` leaves to you: {}.",
            waiting.join(", ")
        ),
    );
    Ok(false)
}

/// Proxmox adds any CD-ROM drive that is written to the boot order.
pub async fn restore_boot_order(
    guest: &Guest<'_>,
    call: &Call,
    planned: &Vm,
    drives: &DrivePlan,
) -> Result<()> {
    if planned.boot_order.is_none() || drives.attach.iter().all(|drive| drive.kind != Kind::Cdrom) {
        return Ok(());
    }
    let (config, mut changes) = (guest.get(call, "config").await?, Changes::default());
    planned.options(guest.id, &config, false).write(&["boot".to_owned()], &[], &mut changes)?;
    guest.configure(call, &changes.form).await
}
