//! A node's interfaces, and its PCI devices.

use ironbridge_tests::harness::{BackEnd, Case};
use reqwest::Method;
use serde_json::{Value as Json, json};

use crate::proxmox::Api;

/// A node has one default gateway, and here no node has it yet.
pub const NO_GATEWAY: BackEnd = BackEnd {
    name: "no_gateway",
    start: |cloud| {
        let world = (BackEnd::SANDBOX.start)(cloud);
        for node in ["pve1", "pve2", "pve3"] {
            let form = [("type", "bridge"), ("delete", "gateway")];
            Api::of(&world).send(Method::PUT, &format!("nodes/{node}/network/vmbr0"), &form);
        }
        world
    },
};

pub fn cases() -> Vec<Case> {
    let bridge = json!({
        "node_name": "pve2", "name": "vmbr${unique.0}", "ports": ["eno3", "eno2"],
        "vlan_aware": true, "vids": "10 20-29",
    });
    let tagged = json!({ "node_name": "pve3", "name": "eno4.${unique.0}" });
    let custom =
        json!({ "node_name": "pve3", "name": "lab${unique.0}", "interface": "eno2", "vlan": 30 });
    let cases = [
        addressed("proxmox_network_linux_bridge", bridge)
            .updates(json!({ "ports": ["eno2"], "vids": "100-200" }))
            .updates_together(json!({ "vlan_aware": false, "vids": null }))
            .replaces(json!({ "name": "vmbr${unique.1}" })),
        addressed("proxmox_network_linux_vlan", tagged)
            .replaces(json!({ "name": "eno4.${unique.1}" })),
        Case::resource("proxmox_network_linux_vlan", custom)
            .labelled("custom_name")
            .pins("interface")
            .pins("vlan")
            .updates(json!({ "interface": "vmbr0", "vlan": 31 })),
        pci_mapping(),
    ];
    cases.into_iter().map(|case| case.on(NO_GATEWAY)).collect()
}

fn addressed(type_name: &'static str, mut config: Json) -> Case {
    let common = json!({
        "address": "198.51.100.10/24", "gateway": "198.51.100.1", "address6": "fd00::10/64",
        "gateway6": "fd00::1", "autostart": false, "mtu": 1400, "comment": "first ✓\nof two lines\n",
        "timeout_reload": 60,
    });
    config.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    Case::resource(type_name, config)
        .updates(json!({
            "address": "198.51.100.11/25", "gateway": "198.51.100.2", "address6": "fd00::11/64",
            "gateway6": "fd00::2", "mtu": 1300, "comment": "second", "timeout_reload": 30,
        }))
        .replaces(json!({ "node_name": "pve1" }))
}

fn pci_mapping() -> Case {
    let config = json!({ "name": "gpu-${unique.0}", "comment": "first", "mediated_devices": true, "map": [
        {
            "node": "pve1", "path": "0000:01:00.0", "id": "10de:2684", "subsystem_id": "1043:889d",
            "iommu_group": 14, "comment": "upper slot",
        },
        { "node": "pve2", "path": "0000:02:00", "id": "10de:2684" },
    ] });
    Case::resource("proxmox_hardware_mapping_pci", config)
        .updates(json!({ "comment": "second", "map": {
            "node": "pve3", "path": "0000:03:00.1", "id": "8086:56A0", "subsystem_id": "8086:1020",
            "iommu_group": 0, "comment": "lower slot",
        } }))
        .replaces(json!({ "name": "renamed-${unique.0}" }))
}
