//! The ranked nodes of a rule or a group.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

use crate::client::Entry;

pub type RankedNodes = BTreeMap<String, Option<Priority>>;

// Proxmox returns priority 0 as no priority.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(transform = same_if(|ours, theirs| ours.is_zero() && theirs.is_zero()))]
pub struct Priority(#[schemars(range(max = 1000))] u32);

pub fn encode(nodes: &RankedNodes) -> String {
    let node = |(name, priority): (&String, &Option<Priority>)| match priority {
        Some(Priority(priority @ 1..)) => format!("{name}:{priority}"),
        _ => name.clone(),
    };
    Vec::from_iter(nodes.iter().map(node)).join(",")
}

/// No priority reads as 0. Pulumi drops a null entry from the code that it writes for an import,
/// and the next update would take that node out of the rule.
pub fn decode(entry: &Entry) -> Result<RankedNodes> {
    let nodes = entry.numbered_list("nodes")?.into_iter();
    Ok(nodes.map(|(name, rank)| (name, Some(Priority(rank.unwrap_or_default())))).collect())
}

pub fn check_node_name(name: &str) -> Result<(), String> {
    let is_label = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    if is_label && !name.is_empty() && name.trim_matches('-') == name {
        return Ok(());
    }
    Err(format!("must use node names such as \"pve1\", not {name:?}"))
}
