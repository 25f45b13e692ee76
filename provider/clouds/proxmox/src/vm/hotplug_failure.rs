//! Handles a failed change of a running VM's options, which Proxmox leaves pending.
//!
//! A device that the guest does not release goes at the next restart, like any pending change. A
//! change that failed for another reason may keep the VM from starting, and so is reverted.

use ironbridge_core::prelude::*;

use super::options::{Changes, family, parse_vm_card};
use crate::client::{ApiError, Entry, Form, error_text};
use crate::guest::Guest;

/// After sending `changes` to `prior_config` failed with `error`: succeeds if a restart completes
/// them, and otherwise reverts those that are pending and returns `error`.
pub async fn recover(
    guest: &Guest<'_>,
    call: &Call,
    prior_config: &Entry,
    changes: &Changes,
    error: Error,
) -> Result<()> {
    if !error.is_rejection() && !error.is_task_failure() {
        return Err(error);
    }
    let call = &call.for_recovery();
    let state = tokio::try_join!(
        guest.get::<Entry>(call, "config"),
        guest.pending(call),
        guest.is_running(call),
    );
    let Ok((config, mut pending_keys, is_running)) = state else { return Err(error) };
    // Deleting a device also edits `boot`, which can be restored only after that device.
    pending_keys.retain(|key| {
        (changes.keys.contains(key) || key == "boot") && config.text(key) != prior_config.text(key)
    });
    pending_keys.sort_by_key(|key| key == "boot");
    let failures = Vec::from_iter(changes.keys.iter().filter_map(|key| {
        error_text::get_hotplug_failure(&error, key).map(|message| (key, message))
    }));
    let is_unplug_failure = |(key, message): &(&String, &str)| {
        pending_keys.contains(key)
            && (is_removal(key, prior_config, &config) || error_text::is_unplug_failure(message))
    };
    if is_running && !failures.is_empty() && failures.iter().all(is_unplug_failure) {
        return Ok(());
    }
    for key in &pending_keys {
        let has_failed = is_running && failures.iter().any(|(failed_key, _)| *failed_key == key);
        let revert = async {
            guest.configure(call, &Form::default().with("revert", key)).await?;
            match has_failed && family(key) == "net" {
                true => reconnect_card(guest, call, key, prior_config, &config).await,
                false => Ok(()),
            }
        };
        if let Err(revert_error) = revert.await {
            call.warn(format!("Cannot restore `{key}` of VM {}", guest.id), revert_error);
        }
    }
    Err(match pending_keys.is_empty() {
        true => error,
        false => error.next_step(format!(
            "The VM was not restarted, and these changes were reverted: {}.",
            pending_keys.join(", ")
        )),
    })
}

/// Whether the change of `key` only takes a device, processors or memory from the guest.
fn is_removal(key: &str, prior_config: &Entry, config: &Entry) -> bool {
    let get_amount =
        |config: &Entry| config.properties(key, "current")?.get::<u64>("current").ok()?;
    match key {
        "memory" | "vcpus" => get_amount(config)
            .is_some_and(|new| get_amount(prior_config).is_none_or(|old| new < old)),
        _ => config.get(key).is_none(),
    }
}

/// Proxmox detaches a card and sets its link down before it tries the new bridge or VLAN, and
/// `revert` undoes neither. Only a change attaches it again, so this toggles `firewall` and back,
/// with the link down in between.
async fn reconnect_card(
    guest: &Guest<'_>,
    call: &Call,
    key: &str,
    prior_config: &Entry,
    failed_config: &Entry,
) -> Result<()> {
    let (Some(prior_value), Some(failed_value)) = (prior_config.text(key), failed_config.text(key))
    else {
        return Ok(());
    };
    let (mut card, failed_card) = (parse_vm_card(&prior_value), parse_vm_card(&failed_value));
    let differs = |field: &str| card.text(field) != failed_card.text(field);
    if ["model", "macaddr", "mtu", "queues"].into_iter().any(differs) {
        call.warn(
            format!("VM {} may have lost `{key}`", guest.id),
            "Proxmox unplugs a card before it plugs its replacement. A restart restores it.",
        );
    } else if differs("bridge") || differs("tag") {
        let has_firewall: bool = card.or_zero("firewall")?;
        card.set("firewall", &!has_firewall).set("link_down", &true);
        guest.configure(call, &Form::default().with(key, card.spelled_out().encode()?)).await?;
        guest.configure(call, &Form::default().with(key, prior_value)).await?;
    }
    Ok(())
}
