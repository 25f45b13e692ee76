//! Writes a negative rule on a cluster whose HA manager is just starting.
//!
//! Proxmox checks such a rule against the nodes in the manager's status. That status is empty
//! until the manager becomes active, some seconds after the cluster's first HA resource is added.

use std::collections::BTreeSet;
use std::time::Duration;

use ironbridge_core::prelude::*;
use tokio::time::{Instant, sleep};

use super::HaResource;
use crate::client::{ApiError, Client, Entry, Form};
use crate::guest_id::GuestId;
use crate::section::ConfigSection;

const STARTUP_TIMEOUT: Duration = Duration::from_secs(30);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Runs `write`, and retries a rejection until the manager is active or [`STARTUP_TIMEOUT`] ends.
pub async fn retry_until_active<F: Future<Output = Result<()>>>(
    client: &Client,
    call: &Call,
    resources: &BTreeSet<GuestId>,
    write: impl Fn() -> F,
) -> Result<()> {
    let deadline = Instant::now() + STARTUP_TIMEOUT;
    loop {
        let error = match write().await {
            Err(error) if error.is_rejection() => error,
            result => return result,
        };
        let is_active = is_active(client, call).await;
        if matches!(is_active, Ok(true)) {
            // It may have become active after the rejection.
            return write().await;
        }
        if !are_managed(client, call, resources).await {
            return Err(error);
        }
        if Instant::now() >= deadline {
            return Err(match is_active {
                Ok(_) => error.next_step(
                    "The HA manager reports no nodes. Check that pve-ha-crm runs, and apply again.",
                ),
                Err(_) => error,
            });
        }
        call.waiting_for("the HA manager to start", sleep(RETRY_INTERVAL)).await?;
    }
}

async fn is_active(client: &Client, call: &Call) -> Result<bool> {
    let status: serde_json::Value =
        client.get(call, "cluster/ha/status/manager_status", &Form::default()).await?;
    Ok(status["manager_status"]["node_status"].as_object().is_some_and(|nodes| !nodes.is_empty()))
}

/// A rule that names any other guest is rejected whatever the manager does.
async fn are_managed(client: &Client, call: &Call, resources: &BTreeSet<GuestId>) -> bool {
    let entries = client.get::<Vec<Entry>>(call, HaResource::PATH, &Form::default()).await;
    let entries = entries.unwrap_or_default();
    let managed = entries.iter().filter_map(|entry| entry.text(HaResource::KEY).map(GuestId));
    resources.is_subset(&managed.collect())
}
