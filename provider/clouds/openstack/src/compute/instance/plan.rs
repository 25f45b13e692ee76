//! What a change to an existing server means, beyond what its attributes declare.

use super::attributes::NO_IMAGE;
use super::{networks, power};
use crate::prelude::*;

pub fn adjust(draft: &mut Draft) {
    let prior = draft.prior;
    if prior["power_state"].as_str().is_some_and(|state| !power::is_ours_to_change(state)) {
        draft.set("power_state", prior["power_state"].clone());
    }
    let has_image = prior["image_id"].as_str() != Some(NO_IMAGE);
    follow_each_other(draft, "flavor_id", "flavor_name");
    if has_image {
        follow_each_other(draft, "image_id", "image_name");
    }
    // An import cannot know the files, so it takes the configured ones for those that are there.
    let has_new_files = draft.changes("personality") && !draft.is_imported;
    if draft.changes("personality") && draft.is_imported {
        draft.warnings.warn(
            "personality".into(),
            "Recording personality without applying it",
            "The import could not read the files, and writing them would rebuild the server.",
        );
    }
    if draft.changes("image_id") || has_new_files {
        let cause = if has_new_files { "personality" } else { "image_id" };
        draft.warnings.warn(
            cause.into(),
            format!(
                "Rebuilding server '{}' wipes its root disk",
                prior["name"].as_str().unwrap_or_default()
            ),
            "Another image or other files are shown as an update in place, but Nova installs the \
             server anew. It keeps its id, its addresses and its attached volumes.",
        );
    }
    let may_move = draft.changes("flavor_id") || draft.changes("power_state");
    if may_move && draft.config["hypervisor_hostname"].is_zero() {
        draft.set("hypervisor_hostname", Value::Unknown);
        draft.replace_on_change("hypervisor_hostname", false);
    }
    if draft.changes("metadata") {
        draft.set("all_metadata", Value::Unknown);
    }
    Tags::plan(draft);
    if draft.changes("network") {
        keep_interfaces(draft);
    }
}

/// Of an id and a name, the one that the configuration leaves out follows the other.
fn follow_each_other(draft: &mut Draft, id: &str, name: &str) {
    let (has_new_id, has_new_name) = (draft.changes(id), draft.changes(name));
    if has_new_id && draft.config[name].is_zero() {
        draft.set(name, Value::Unknown);
    }
    if has_new_name && draft.config[id].is_zero() {
        draft.set(id, Value::Unknown);
    }
}

/// Keeps the server if each block still describes one of its interfaces. An import knows neither
/// their order nor which of them other resources have attached.
fn keep_interfaces(draft: &mut Draft) {
    const CHOICES: [&str; 5] = ["port", "fixed_ip_v4", "fixed_ip_v6", "uuid", "name"];
    let (blocks, interfaces) = (draft.config["network"].items(), draft.prior["network"].items());
    let fits = |block: &Value, interface: &Value| {
        CHOICES.iter().all(|&name| block[name].is_zero() || block[name] == interface[name])
    };
    let is_specific = |block: &Value| CHOICES[..3].iter().any(|&name| !block[name].is_zero());
    let pairs = match draft.is_imported {
        true => networks::pair(blocks, interfaces, is_specific, fits),
        false if blocks.len() != interfaces.len() => return,
        false => {
            (0..blocks.len()).map(|at| fits(&blocks[at], &interfaces[at]).then_some(at)).collect()
        }
    };
    let keep = |(block, at): (&Value, Option<usize>)| {
        let mut kept = interfaces[at?].clone();
        let is_for_access = Some(block["access_network"].clone()).filter(|it| !it.is_null());
        kept.insert("access_network", is_for_access.unwrap_or(false.into()));
        Some(kept)
    };
    let kept: Option<Value> = blocks.iter().zip(pairs).map(keep).collect();
    if let Some(kept) = kept.filter(|_| !blocks.is_empty()) {
        for (access, fixed) in [("access_ip_v4", "fixed_ip_v4"), ("access_ip_v6", "fixed_ip_v6")] {
            // With one address to choose from, the choice cannot change.
            let count = |all: &[Value]| all.iter().filter(|it| !it[fixed].is_zero()).count();
            if count(interfaces) > count(kept.items()).min(1) {
                draft.set(access, Value::Unknown);
            }
        }
        draft.set("network", kept);
        draft.replace_on_change("network", false);
    }
}
