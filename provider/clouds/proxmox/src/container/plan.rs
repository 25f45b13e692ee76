//! What a container's attributes cannot declare: which volume a block means, what replaces the
//! container, and outputs that a change makes unknown.

use ironbridge_core::prelude::*;
use serde_json::json;

use super::initialization::is_given_by_proxmox;
use super::system::{Console, Cpu, Features, Memory};
use super::volumes::{Disk, names_volume, parse_size, same_path, same_size};
use crate::guest::leave_where_moved;

pub fn adjust(draft: &mut Draft) -> Result<()> {
    let (prior, config) = (draft.prior, draft.config);
    if config["vm_id"].as_i64() == Some(-1) {
        draft.set("vm_id", if prior.is_null() { Value::Unknown } else { prior["vm_id"].clone() });
    }
    warn_of_spare_addresses(draft);
    if prior.is_null() {
        return check_source(config);
    }
    if draft.planned()["template"] == Value::Bool(true) {
        draft.set("started", prior["started"].clone());
    }
    leave_where_moved(draft);
    // A clone is as privileged as its source, and an import has read which that is.
    let is_imported_clone = draft.is_imported && !config["clone"].is_zero();
    if is_imported_clone && draft.planned()["unprivileged"].is_zero() {
        draft.replace_on_change("unprivileged", false);
    }
    plan_disk(draft);
    plan_mount_points(draft);
    keep_addresses_of_renamed_cards(draft);
    ignore_default_blocks(draft);
    let addresses =
        |container: &Value| container["initialization"][0]["ip_config"].items().to_vec();
    if ["started", "network_interface"].iter().any(|name| draft.changes(name))
        || draft.planned()["initialization"].is_unknown()
        || addresses(prior) != addresses(draft.planned())
    {
        ["ipv4", "ipv6"].into_iter().for_each(|name| draft.set(name, Value::Unknown));
    }
    Ok(())
}

/// Only a new container needs a source: an imported one has none.
fn check_source(config: &Value) -> Result<()> {
    let (clone, system) = (&config["clone"], &config["operating_system"]);
    if clone.is_zero() && system.is_zero() {
        return Err(Error::new("A new container needs an `operating_system` or a `clone`."));
    }
    let login = &config["initialization"][0]["user_account"][0];
    let is_given = |value: &Value| value.is_set() && !value.is_zero();
    let (path, given) = match is_given(&system[0]["template_file_id"]) {
        true => ("operating_system", true),
        false => ("initialization.0.user_account", login.children().any(is_given)),
    };
    if given && is_given(clone) {
        return Err(
            Error::new("Proxmox cannot give this to a clone, which has its source's.").at(path)
        );
    }
    Ok(())
}

fn warn_of_spare_addresses(draft: &mut Draft) {
    let (config, cards) = (draft.config, &draft.config["network_interface"]);
    let inherits_cards = cards.is_zero() && !config["clone"].is_zero();
    let addresses = config["initialization"][0]["ip_config"].items();
    if !cards.is_unknown() && !inherits_cards && addresses.len() > cards.items().len() {
        let detail = "There are more `ip_config` blocks than `network_interface` blocks.";
        draft.warnings.warn("initialization".into(), "An address has no network card", detail);
    }
}

fn plan_disk(draft: &mut Draft) {
    let default = Value::from(json!(Disk::default()));
    let is_clone = !draft.config["clone"].is_zero();
    let old = draft.prior["disk"].items().first().unwrap_or(&default);
    let disks = draft.planned()["disk"].clone();
    let moves = |new: &Value| new["datastore_id"] != old["datastore_id"];
    draft.replace_on_change("disk", disks.is_unknown() || disks.items().iter().any(moves));
    // Without the block the disk stays where and as large as it is.
    if draft.planned()["disk"].is_zero() && !is_clone && !draft.prior["disk"].is_zero() {
        let mut kept = default.clone();
        for name in ["datastore_id", "size", "path_in_datastore"] {
            kept.insert(name, old[name].clone());
        }
        draft.set("disk", Value::List(vec![kept]));
    }
}

/// Gives each block the volume that has its path, wherever the block has moved in the list. A block
/// with a new path keeps the volume at its position, if no other block has that.
fn plan_mount_points(draft: &mut Draft) {
    let (old, written) = (draft.prior["mount_point"].items(), draft.config["mount_point"].items());
    let Value::List(mut blocks) = draft.planned()["mount_point"].clone() else {
        return draft.replace_on_change("mount_point", !old.is_empty());
    };
    let has_path = |old: &Value, new: &Value| same_path(&new["path"], &old["path"]);
    let volume_of = |old: &'_ Value| match &old["path_in_datastore"] {
        unread if unread.is_zero() => old["volume"].clone(),
        volume => volume.clone(),
    };
    let is_named = |old: &Value, new: &Value| {
        new["volume"] == old["volume"] || names_volume(&new["volume"], &volume_of(old))
    };
    let size = |block: &Value| block["size"].as_str().and_then(parse_size);
    let mut replaces = false;
    for (at, (block, new)) in blocks.iter_mut().zip(written).enumerate() {
        let is_renamed =
            |old: &&Value| is_named(old, new) && !written.iter().any(|it| has_path(old, it));
        let pair = old.iter().find(|old| has_path(old, new)).or(old.get(at).filter(is_renamed));
        let holds_data =
            |old: &&Value| !volume_of(old).as_str().unwrap_or_default().starts_with('/');
        replaces |= pair.filter(holds_data).is_some_and(|old| {
            !is_named(old, new) || size(new).is_some_and(|new| Some(new) < size(old))
        });
        let pair = pair.filter(|old| is_named(old, new));
        let (none, kept) = (Value::from(""), |name: &str| pair.map(|old| old[name].clone()));
        let own = |name: &str| if new[name].is_null() { none.clone() } else { new[name].clone() };
        block.insert("volume", kept("volume").unwrap_or(own("volume")));
        block.insert(
            "path",
            kept("path").filter(|it| same_path(&new["path"], it)).unwrap_or(own("path")),
        );
        block.insert(
            "size",
            kept("size").filter(|it| same_size(&new["size"], it)).unwrap_or(own("size")),
        );
        block.insert("path_in_datastore", kept("path_in_datastore").unwrap_or(Value::Unknown));
    }
    draft.set("mount_point", Value::List(blocks));
    draft.replace_on_change("mount_point", replaces);
}

/// Cards are matched by name. One with a new name is the old one at its position, if that has gone.
fn keep_addresses_of_renamed_cards(draft: &mut Draft) {
    let (old, written) = (&draft.prior["network_interface"], &draft.config["network_interface"]);
    let Value::List(mut cards) = draft.planned()["network_interface"].clone() else { return };
    let has =
        |cards: &Value, card: &Value| cards.items().iter().any(|it| it["name"] == card["name"]);
    for (at, card) in
        cards.iter_mut().enumerate().filter(|(at, _)| written[*at]["mac_address"].is_zero())
    {
        if !has(old, card) {
            let is_renamed = old[at].is_set() && !has(written, &old[at]);
            card.insert(
                "mac_address",
                if is_renamed { old[at]["mac_address"].clone() } else { Value::Unknown },
            );
        }
    }
    draft.set("network_interface", Value::List(cards));
}

/// An import, and upstream, show blocks that say nothing. Leaving those out is no change.
fn ignore_default_blocks(draft: &mut Draft) {
    let prior = draft.prior;
    let hostname = &prior["initialization"][0]["hostname"];
    let blocks = [
        ("cpu", json!(Cpu::default())),
        ("memory", json!(Memory::default())),
        ("console", json!(Console::default())),
        ("features", json!(Features::default())),
        ("disk", json!({"acl": false, "quota": false, "replicate": false, "mount_options": []})),
        ("operating_system", json!({"template_file_id": ""})),
        (
            "initialization",
            json!({"entrypoint": "", "dns": [], "ip_config": [], "user_account": []}),
        ),
    ];
    for (name, default) in blocks {
        let holds = |(key, value): (&String, &Value)| {
            let held = &prior[name][0][key.as_str()];
            held == value || (held.is_zero() && value.is_zero())
        };
        let is_named = name == "initialization"
            && !hostname.is_zero()
            && !is_given_by_proxmox(&Value::Null, hostname);
        if draft.planned()[name].is_zero()
            && !is_named
            && Value::from(default).entries().iter().all(holds)
        {
            draft.set(name, prior[name].clone());
        }
    }
}
