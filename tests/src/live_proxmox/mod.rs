//! Runs the life-cycle cases on a Proxmox VE that the user names for this purpose.
//!
//! The cases run one at a time. Each is first rewritten to stay within the target's guest ids and
//! name prefix, and is skipped if that is impossible. Whatever it leaves behind is deleted.

mod confinement;
mod inventory;
mod target;

use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use confinement::confine_scenario;
use inventory::Inventory;
use libtest_mimic::{Completion, Trial};
pub use target::Target;

use crate::Tier;
use crate::harness::scenario::{Scenario, batches};
use crate::harness::{Case, in_process};

pub fn create_trials(cases: &[Case]) -> Vec<Trial> {
    // All cases use the same guest ids.
    static CLUSTER_MUTEX: Mutex<()> = Mutex::new(());
    let create_trial = |scenario: Scenario| {
        Trial::ignorable_test(format!("live_proxmox::{}", scenario.subject.name), move || {
            let _guard = CLUSTER_MUTEX.lock().unwrap_or_else(PoisonError::into_inner);
            match Target::from_environment().and_then(|target| run_scenario(&target, &scenario)) {
                Ok(None) => Ok(Completion::Completed),
                Ok(Some(reason)) => Ok(Completion::ignored_with(reason)),
                Err(error) => Err(format!("{error:#}").into()),
            }
        })
    };
    Tier::Proxmox.assign_all(list_scenarios(cases).into_iter().map(create_trial))
}

/// Each case under its type's current name, with the first set of unique numbers.
pub fn list_scenarios(cases: &[Case]) -> Vec<Scenario> {
    let create_scenario = |case| {
        batches(&ironbridge_proxmox::CLOUD, std::slice::from_ref(case))
            .remove(0)
            .scenarios
            .remove(0)
    };
    cases.iter().map(create_scenario).collect()
}

/// Fails unless the target is reachable, and its guest ids and name prefix are unused.
pub fn check_target(target: &Target) -> Result<()> {
    let inventory = Inventory::connect(target)?;
    if target.deletes_existing {
        inventory.delete_objects()?;
    }
    let existing = inventory.list_objects()?;
    ensure!(
        existing.is_empty(),
        "{} already has objects with the tests' guest ids or name prefix: {}. Choose other ids or \
         another prefix. If an interrupted run left them, IRONBRIDGE_PROXMOX_CLEANUP=1 deletes them.",
        target.endpoint,
        Vec::from_iter(existing.iter().map(ToString::to_string)).join(", "),
    );
    Ok(())
}

/// Returns the reason if the scenario is skipped.
pub fn run_scenario(target: &Target, scenario: &Scenario) -> Result<Option<String>> {
    // The cleanup must find only what this scenario creates.
    check_target(target)?;
    let inventory = Inventory::connect(target)?;
    let (scenario, transitions) = match confine_scenario(target, &inventory.cluster, scenario) {
        Ok(confined) => confined,
        Err(reason) => return Ok(Some(reason.to_string())),
    };
    let result = in_process::life_cycle(&target.create_world(), &scenario, &transitions);
    let cleanup = inventory.delete_objects().context("cleanup");
    match (result, cleanup) {
        (Err(error), Err(cleanup_error)) => Err(error.context(format!("{cleanup_error:#}; after"))),
        (Err(error), Ok(_)) | (Ok(()), Err(error)) => Err(error),
        (Ok(()), Ok(orphans)) => {
            ensure!(orphans.is_empty(), "the destroy left {orphans:?}, which are now deleted");
            Ok(None)
        }
    }
}
