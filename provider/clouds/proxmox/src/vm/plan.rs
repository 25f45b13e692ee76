//! What a VM's attributes cannot declare: replacements that depend on other values, and outputs
//! that a change makes unknown.

use ironbridge_core::Path;
use ironbridge_core::prelude::*;
use serde_json::json;

use super::agent::Agent;
use super::compute::{Cpu, Memory};
use super::firmware::{OperatingSystem, Smbios};
use super::network::is_disabled;
use crate::guest::leave_where_moved;

const ADDRESSES: [&str; 4] =
    ["ipv4_addresses", "ipv6_addresses", "network_interface_names", "mac_addresses"];

pub fn adjust(draft: &mut Draft) {
    let (prior, config) = (draft.prior, draft.config);
    let as_it_is = |name: &str| if prior.is_null() { Value::Unknown } else { prior[name].clone() };
    if config["vm_id"].as_i64() == Some(-1) {
        draft.set("vm_id", as_it_is("vm_id"));
    }
    if !config["mac_addresses"].items().is_empty() {
        let advice = "It only reports. To choose an address, set `network_device.mac_address`.";
        draft.warnings.warn("mac_addresses".into(), "mac_addresses has no effect", advice);
    }
    draft.set("mac_addresses", as_it_is("mac_addresses"));
    keep_cloud_init_slot(draft);
    if prior.is_null() {
        return;
    }

    if draft.planned()["template"] == Value::Bool(true) {
        draft.set("started", as_it_is("started"));
    }
    match draft.planned()["migrate"] {
        Value::Bool(true) => draft.replace_on_change("node_name", false),
        _ => leave_where_moved(draft),
    }
    for (name, key) in [("disk", "interface"), ("hostpci", "device"), ("numa", "device")] {
        ignore_order(draft, name, key);
    }
    // Upstream takes a configuration that says nothing of these to leave them to others.
    if config["tags"].is_null() {
        draft.set("tags", as_it_is("tags"));
    }
    if config["disk"].is_zero() && !draft.changes("clone") {
        draft.set("disk", as_it_is("disk"));
    }
    decide_replacements(draft);
    ignore_default_blocks(draft);
    forget_volume_names(draft);
    forget_boot_order(draft);
    forget_addresses(draft);
    if draft.is_imported && draft.changes("clone") {
        draft.warnings.warn(
            Path::default().attribute("clone"),
            "The imported VM keeps what it inherited",
            "What the configuration leaves out or at its default is only dropped from the state.",
        );
    }
}

/// Edits each planned block of an attribute. `edit` is also given its position.
fn edit_blocks(draft: &mut Draft, name: &str, edit: impl Fn(usize, &mut Value)) {
    if let Value::List(mut blocks) = draft.planned()[name].clone() {
        blocks.iter_mut().enumerate().for_each(|(at, block)| edit(at, block));
        draft.set(name, Value::List(blocks));
    }
}

fn with_key<'a>(blocks: &'a Value, key: &str, block: &Value) -> Option<&'a Value> {
    blocks.items().iter().find(|other| other[key] == block[key])
}

fn keep_cloud_init_slot(draft: &mut Draft) {
    let known = &draft.prior["initialization"][0]["interface"];
    edit_blocks(draft, "initialization", |_, block| {
        if block["interface"].is_zero() {
            block.insert("interface", if known.is_zero() { Value::Unknown } else { known.clone() });
        }
    });
}

fn ignore_order(draft: &mut Draft, name: &str, key: &str) {
    let (prior, planned) = (&draft.prior[name], draft.planned()[name].items());
    let is_kept = |block: &Value| with_key(prior, key, block) == Some(block);
    if !planned.is_empty() && planned.len() == prior.items().len() && planned.iter().all(is_kept) {
        draft.set(name, prior.clone());
    }
}

fn decide_replacements(draft: &mut Draft) {
    let (prior, planned) = (draft.prior, draft.planned().clone());
    let differ = |old: &Value, new: &Value| old != new && !(old.is_zero() && new.is_zero());
    for (name, key) in [("efi_disk", "type"), ("tpm_state", "version")] {
        let (old, new) = (&prior[name][0][key], &planned[name][0][key]);
        draft.replace_on_change(name, !old.is_zero() && !new.is_zero() && old != new);
    }
    // A disk can come or go with its image. Only another image for the same disk is another VM.
    let has_new_image = |new: &Value| match with_key(&prior["disk"], "interface", new) {
        Some(old) => differ(&old["file_id"], &new["file_id"]),
        None => new["interface"].is_unknown(),
    };
    if planned["disk"].is_set() && !planned["disk"].items().iter().any(has_new_image) {
        draft.replace_on_change("disk", false);
    }
    let sev = [&prior["amd_sev"], &planned["amd_sev"]].map(Value::is_zero);
    draft.replace_on_change("amd_sev", sev[0] != sev[1]);
    // What a new block leaves to Proxmox is unknown, but no change.
    let written = draft.config["initialization"][0].entries();
    let reruns = |(key, value): (&String, &Value)| {
        (key == "type" || key.ends_with("_file_id")) && !value.is_zero()
    };
    let is_added = prior["initialization"].is_zero() && !written.is_empty();
    if planned["initialization"].is_zero() || (is_added && !written.iter().any(reruns)) {
        draft.replace_on_change("initialization", false);
    }
}

/// An import shows these blocks even if they hold only defaults, since it cannot know whether the
/// configuration has them. If it has not, that is no change; they go with the next real one.
fn ignore_default_blocks(draft: &mut Draft) {
    let defaults = [
        ("agent", json!(Agent::default())),
        ("cpu", json!(Cpu::default())),
        ("memory", json!(Memory::default())),
        ("operating_system", json!(OperatingSystem::default())),
        ("smbios", json!(Smbios::default())),
    ];
    let prior = draft.prior;
    let is_dropped = |(name, default): &(&str, serde_json::Value)| {
        let has = |(key, value): (&String, &Value)| {
            let held = &prior[*name][0][key.as_str()];
            // A VM keeps its UUID without the block, and nothing waits for an agent that is off.
            ["uuid", "timeout", "wait_for_ip"].contains(&key.as_str())
                || held == value
                || (held.is_zero() && value.is_zero())
        };
        draft.planned()[*name].is_zero() && Value::from(default.clone()).entries().iter().all(has)
    };
    let dropped = Vec::from_iter(defaults.into_iter().filter(is_dropped).map(|(name, _)| name));
    let mut names = draft.planned().entries().keys();
    if draft.is_imported || names.all(|name| dropped.contains(&&**name) || !draft.changes(name)) {
        dropped.into_iter().for_each(|name| draft.set(name, prior[name].clone()));
    }
}

/// Proxmox names a volume anew when it moves, migrates or becomes part of a template.
fn forget_volume_names(draft: &mut Draft) {
    let (prior, config) = (draft.prior, draft.config);
    let renames_all = draft.changes("node_name") || draft.changes("template");
    for name in ["disk", "efi_disk", "initialization"] {
        edit_blocks(draft, name, |at, block| {
            // Blocks that only changed places are planned in their old order.
            let (old, written) = match name {
                "disk" => (
                    with_key(&prior[name], "interface", block),
                    with_key(&config[name], "interface", block).unwrap_or(&config[name][at]),
                ),
                _ => (prior[name].items().first(), &config[name][0]),
            };
            let Some(old) = old else { return };
            let changes = |key: &str| block[key] != old[key];
            let moves = changes("datastore_id") || changes("path_in_datastore");
            let is_renamed = name == "disk" && (moves || renames_all || changes("file_format"));
            for (key, is_due) in [("path_in_datastore", is_renamed), ("file_format", moves)] {
                if is_due && written[key].is_zero() {
                    block.insert(key, Value::Unknown);
                }
            }
        });
    }
}

/// Proxmox takes a device that goes out of the boot order, and puts a CD-ROM drive into it.
fn forget_boot_order(draft: &mut Draft) {
    let (prior, planned) = (draft.prior, draft.planned());
    let has = |vm: &Value, device: &str| match device.strip_prefix("net").map(str::parse::<usize>) {
        Some(Ok(at)) => vm["network_device"].items().get(at).is_some_and(|it| !is_disabled(it)),
        _ => [("disk", "interface"), ("initialization", "interface"), ("hostpci", "device")]
            .iter()
            .any(|(name, key)| {
                vm[*name].items().iter().any(|it| it[*key].as_str() == Some(device))
            }),
    };
    let goes = |device: &str| has(prior, device) && !has(planned, device);
    let differs = |key: &str| prior["cdrom"][0][key] != planned["cdrom"][0][key];
    let is_touched = prior["boot_order"].strings().into_iter().any(goes)
        || ["interface", "file_id"].into_iter().any(differs);
    if is_touched && draft.config["boot_order"].is_null() {
        draft.set("boot_order", Value::Unknown);
    }
}

fn forget_addresses(draft: &mut Draft) {
    let (prior, config) = (draft.prior, draft.config);
    // A card that comes back has an address only once Proxmox has picked one.
    edit_blocks(draft, "network_device", |at, card| {
        let is_written = config["network_device"][at].is_set();
        if is_written && !is_disabled(card) && card["mac_address"].is_zero() {
            card.insert("mac_address", Value::Unknown);
        }
    });
    let changes_inside = |name: &str, key: &str| {
        let (old, new) = (&prior[name][0][key], &draft.planned()[name][0][key]);
        old != new && !(old.is_zero() && new.is_zero())
    };
    if ["started", "template", "network_device"].iter().any(|name| draft.changes(name))
        || changes_inside("agent", "enabled")
        || changes_inside("initialization", "ip_config")
    {
        ADDRESSES.into_iter().for_each(|name| draft.set(name, Value::Unknown));
    }
}
