//! Each `${unique.N}` is also the id of a VM in the sandbox.

use ironbridge_sandbox::Options;
use ironbridge_sandbox::proxmox::{Login, Version};
use ironbridge_tests::World;
use ironbridge_tests::harness::{BackEnd, Case};
use serde_json::json;

use crate::proxmox::Api;

/// HA groups exist only there.
pub const PROXMOX_8: BackEnd = BackEnd {
    name: "proxmox_8",
    start: |cloud| {
        let options = Options { proxmox_version: Version::V8, ..BackEnd::sandbox_options() };
        let world = World::with_sandbox(cloud, options);
        for group in ["east", "west"] {
            Api::of(&world).post("cluster/ha/groups", &[("group", group), ("nodes", "pve1")]);
        }
        world
    },
};

/// For the options that Proxmox permits only to `root@pam`.
pub const AS_ROOT: BackEnd = BackEnd {
    name: "as_root",
    start: |cloud| {
        let options = Options { proxmox_login: Login::RootPassword, ..BackEnd::sandbox_options() };
        World::with_sandbox(cloud, options)
    },
};

/// A second bridge on `pve1`, for a guest to move to.
pub fn create_bridge_config() -> serde_json::Value {
    json!({ "node_name": "pve1", "name": "vmbr${unique.0}" })
}

/// An executable snippet, for use as a hook script or as cloud-init data.
pub fn create_snippet_config(name: &str, data: &str) -> serde_json::Value {
    json!({
        "node_name": "pve1", "datastore_id": "shared", "content_type": "snippets", "file_mode": "0755",
        "source_raw": { "file_name": format!("${{unique.0}}-{name}"), "data": data },
    })
}

pub fn cases() -> Vec<Case> {
    let (files, containers) = (super::proxmox_files::cases(), super::proxmox_containers::cases());
    [
        ha_resources(),
        ha_rules(),
        vec![ha_group()],
        super::proxmox_firewall::cases(),
        super::proxmox_network::cases(),
        data_sources(),
        super::proxmox_vm::cases(),
        super::proxmox_access::cases(),
        files,
        containers,
    ]
    .concat()
}

fn ha_resources() -> Vec<Case> {
    let full = json!({
        "resource_id": "vm:${unique.0}", "type": "vm", "state": "stopped", "comment": "first",
        "max_restart": 2, "max_relocate": 3, "failback": false,
    });
    let in_group = json!({ "resource_id": "vm:${unique.0}", "group": "east" });
    vec![
        Case::resource("proxmox_haresource", full)
            .updates(json!({ "state": "ignored", "comment": "second" }))
            .updates(json!({ "max_restart": 0, "max_relocate": 10 }))
            .replaces(json!({ "resource_id": "vm:${unique.1}" }))
            .replaces_together(json!({ "resource_id": "ct:200", "type": "ct" })),
        Case::resource("proxmox_haresource", in_group)
            .labelled("in_group")
            .on(PROXMOX_8)
            .updates(json!({ "group": "west" })),
    ]
}

fn ha_group() -> Case {
    let config = json!({
        "group": "group-${unique.0}", "nodes": { "pve1": 2, "pve2": 0 }, "comment": "first",
        "restricted": true, "no_failback": true,
    });
    Case::resource("proxmox_hagroup", config)
        .on(PROXMOX_8)
        .updates(json!({ "comment": "second", "nodes": { "pve2": 5, "pve3": null } }))
        .replaces(json!({ "group": "renamed-${unique.0}" }))
}

fn ha_rules() -> Vec<Case> {
    let on_three_guests = |config| {
        Case::resource("proxmox_harule", config)
            .needs("a", "proxmox_haresource", json!({ "resource_id": "vm:${unique.0}" }))
            .needs("b", "proxmox_haresource", json!({ "resource_id": "vm:${unique.1}" }))
            .needs("c", "proxmox_haresource", json!({ "resource_id": "vm:${unique.2}" }))
    };
    let on_nodes = json!({
        "rule": "nodes-${unique.0}", "type": "node-affinity", "resources": ["${b.id}", "${a.id}"],
        "nodes": { "pve1": 2, "pve2": 1 }, "strict": true, "comment": "first", "disable": true,
    });
    let together = json!({
        "rule": "together-${unique.0}", "type": "resource-affinity", "affinity": "positive",
        "resources": ["${a.id}", "${b.id}"],
    });
    let off_nodes = json!({
        "rule": "avoid-${unique.0}", "type": "node-affinity", "affinity": "negative",
        "resources": ["${a.id}"], "nodes": { "pve3": 0 },
    });
    vec![
        on_three_guests(off_nodes)
            .labelled("off_nodes")
            .skip_peer_comparison()
            .updates(json!({ "affinity": null })),
        on_three_guests(on_nodes)
            .labelled("on_nodes")
            .updates(json!({ "resources": ["${c.id}"] }))
            // Not the update that engines try: Pulumi YAML drops a map's null entries.
            .updates(json!({ "nodes": { "pve2": 5, "pve3": null }, "comment": "second" }))
            .replaces(json!({ "rule": "renamed-${unique.0}" })),
        on_three_guests(together)
            .labelled("together")
            .updates(json!({ "affinity": "negative" }))
            .replaces_together(
                json!({ "type": "node-affinity", "affinity": null, "nodes": { "pve1": 1 } }),
            ),
    ]
}

fn data_sources() -> Vec<Case> {
    let guest = json!({
        "resource_id": "vm:${unique.0}", "state": "stopped", "comment": "looked up",
        "max_restart": 2, "max_relocate": 3, "failback": false,
    });
    let version = json!({ "release": "9.3", "version": "9.3.1", "repository_id": "0".repeat(16) });
    vec![
        Case::data_source(
            "proxmox_haresource",
            json!({ "resource_id": "${it.id}" }),
            guest.clone(),
        )
        .needs("it", "proxmox_haresource", guest),
        Case::data_source(
            "proxmox_haresources",
            json!({ "type": "vm" }),
            json!({ "resource_ids": ["${vm.id}"] }),
        )
        .needs("vm", "proxmox_haresource", json!({ "resource_id": "vm:${unique.0}" }))
        .needs("container", "proxmox_haresource", json!({ "resource_id": "ct:201" })),
        Case::data_source("proxmox_version", json!({}), version),
    ]
}
