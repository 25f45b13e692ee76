//! The `affinity` of a node rule, which pve-ha-manager has from version 5.2.5.

use ironbridge_core::prelude::*;

use super::HaRule;
use super::rule::NODE_AFFINITY;
use crate::client::{Client, Entry, Form};
use crate::section::ConfigSection;

pub const POSITIVE: &str = "positive";
pub const NEGATIVE: &str = "negative";

const REQUIREMENT: &str = "A negative node-affinity rule needs pve-ha-manager 5.2.5 or later, which \
    is in Proxmox VE 9.3 and in the updates of 9.2. Upgrade the cluster, or list the allowed nodes \
    in a positive rule.";

/// For `same_if`: a node rule without `affinity` is positive. Other rules must set it.
pub fn is_same(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().unwrap_or(POSITIVE) == theirs.as_str().unwrap_or(POSITIVE)
}

/// Whether node rules have an `affinity`. `None` on a 9.2 that has no node rule to show it.
pub async fn is_supported(client: &Client, call: &Call) -> Result<Option<bool>> {
    let rules = client.get_shared::<Vec<Entry>>(call, HaRule::PATH, Form::default()).await?;
    match rules.iter().find(|rule| rule.text("type").as_deref() == Some(NODE_AFFINITY)) {
        Some(rule) => Ok(Some(rule.get("affinity").is_some())),
        None => {
            let release = client.get_release(call).await?;
            Ok((release != [9, 2]).then_some(release > [9, 2]))
        }
    }
}

pub fn create_unsupported_error() -> Error {
    Error::new("This version of Proxmox VE has no `affinity` on node-affinity rules.")
        .at("affinity")
        .next_step(REQUIREMENT)
}

/// Adds the version requirement to the rejection of a negative node rule, unless it is met.
pub async fn explain_rejection(client: &Client, call: &Call, error: Error) -> Error {
    match is_supported(client, call).await {
        Ok(Some(true)) => error,
        _ => error.at("affinity").next_step(REQUIREMENT),
    }
}
