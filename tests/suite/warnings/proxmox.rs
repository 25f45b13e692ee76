//! Proxmox's findings, what they cost, and when they stay silent.

use std::collections::BTreeSet;

use ironbridge_core::Diagnostics;
use ironbridge_sandbox::proxmox::{PASSWORD, USERNAME};
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{Declaration, Direct, EngineKind, World, block_on, engine_trials, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::{Row, Table, foreseen};
use crate::proxmox::containers::{container, template};
use crate::proxmox::{Api, cloud, declare, world};

const VM: &str = "proxmox_virtual_environment_vm";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        sound_cases_draw_none,
        three_hundred_new_guests_cost_four_requests,
        what_is_unchanged_or_harmless_costs_no_request,
        a_filtered_list_is_no_evidence,
        a_one_time_code_is_left_for_the_apply,
        sdn_networks_and_restricted_storages_count_as_proxmox_counts_them,
    ];
    all.extend(engine_trials![EngineKind::MAIN; each_finding_is_said_once]);
    all
}

fn vm(name: &str, id: u32, values: Json) -> Declaration {
    let config = json!({
        "node_name": "pve1", "vm_id": id, "name": "guest", "network_device": [{}],
        "disk": [{ "interface": "scsi0", "size": 16 }],
    });
    declare(name, VM, config).with(values)
}

fn each_finding_is_said_once(kind: EngineKind) {
    let world = world();
    let rows = [new_objects(), vm_updates(), container_updates(), super::ha_rules::rows(&world)];
    Table::prepare(&world, kind, rows.into_iter().flatten().collect()).check();
}

fn new_objects() -> Vec<Row> {
    let bridge = |name: &str, node: &str| {
        declare(name, "proxmox_network_linux_bridge", json!({ "node_name": node, "name": "vmbr5" }))
    };
    let on_bridge = |name: &str| json!({ "network_device": { "bridge": name } });
    let clone = |size: u32| json!({ "clone": { "vm_id": 9000 }, "disk": { "size": size } });
    let alias = json!({ "node_name": "pve9", "vm_id": 100, "name": "web", "cidr": "192.0.2.1" });
    let snippet = json!({
        "node_name": "pve1", "datastore_id": "nas", "content_type": "snippets",
        "source_raw": { "file_name": "user.yaml", "data": "{}" },
    });
    let second = vm("same_id", 400, json!({}));
    vec![
        Row::create(vm("sound", 400, json!({ "cdrom": { "file_id": "none" } }))),
        Row::create(Declaration { depends_on: vec!["sound".into()], ..second })
            .says("Guest id 400 is in use: Another new guest in this plan"),
        Row::create(vm("taken_id", 200, json!({})))
            .says("Guest id 200 is in use: The container ct-200 on pve1 has it."),
        Row::create(vm("no_node", 401, json!({ "node_name": "pve9" })))
            .says(r#"The cluster has no node "pve9": Its nodes are: pve1, pve2, pve3."#),
        Row::create(vm("no_storage", 402, json!({ "disk": { "datastore_id": "ceph" } })))
            .says(r#"no storage "ceph": Its storages are: local, local-lvm, shared."#),
        Row::create(vm("no_bridge", 403, on_bridge("vmbr9")))
            .says(r#"Node pve1 has no bridge "vmbr9": Its bridges and SDN networks are: vmbr0."#),
        Row::create(bridge("new_bridge", "pve1")),
        Row::create(vm("on_new_bridge", 404, on_bridge("${new_bridge.name}"))),
        Row::create(bridge("stray_bridge", "pve9")).says(r#"no node "pve9""#),
        Row::create(declare("alias", "proxmox_virtual_environment_firewall_alias", alias))
            .says(r#"no node "pve9""#),
        Row::create(declare("snippet", "proxmox_virtual_environment_file", snippet))
            .says(r#"no storage "nas""#),
        Row::keep(vm("base", 9000, json!({ "template": true }))),
        Row::create(vm("large_clone", 405, clone(32))),
        Row::create(vm("small_clone", 406, clone(8))).says(
            "will fail for this clone of VM 9000: Disk scsi0 has 16G, and cannot shrink to 8G",
        ),
        Row::create(container("stray", 101).with(json!({
            "mount_point": [{ "path": "/data", "volume": "tank", "size": "1G" }],
            "network_interface": { "bridge": "vmbr8" },
        })))
        .says("Guest id 101 is in use: The VM vm-101")
        .says(r#"no storage "tank""#)
        .says(r#"no bridge "vmbr8""#),
    ]
}

fn vm_updates() -> Vec<Row> {
    let memory = || json!({ "memory": { "dedicated": 4096 } });
    let tpm = |datastore: &str| json!({ "tpm_state": { "datastore_id": datastore } });
    let two_disks =
        json!({ "disk": [{ "interface": "scsi0", "size": 16 }, { "interface": "scsi1" }] });
    let efi =
        |has_keys: bool| json!({ "started": false, "efi_disk": { "pre_enrolled_keys": has_keys } });
    let not_known_yet = json!({ "memory": { "dedicated": "${free_id.vm_id}" }, "name": "later" });
    vec![
        Row::change(vm("replaced", 500, json!({})), json!({ "node_name": "pve2" })),
        Row::change(vm("resized", 501, json!({})), memory()).says(
            "This update restarts VM 501: These options take effect only at a start: memory.",
        ),
        Row::change(vm("stopped", 502, json!({ "started": false })), memory()),
        Row::change(vm("patient", 503, json!({ "reboot_after_update": false })), memory()),
        Row::change(
            vm("plugged", 504, json!({})),
            json!({ "disk": { "size": 32 }, "network_device": [{ "vlan_id": 7 }, {}] }),
        ),
        Row::change(vm("shrunk", 505, json!({})), json!({ "disk": { "size": 8 } }))
            .says("The apply will fail for VM 505: Disk scsi0 has 16G, and cannot shrink to 8G."),
        Row::change(
            vm("detached", 506, two_disks),
            json!({ "disk": [{ "interface": "scsi0", "size": 16 }] }),
        )
        .says("takes the disk at scsi1 from VM 506"),
        Row::change(vm("new_keys", 507, efi(false)), efi(true))
            .says("the disk at efidisk0 from VM 507"),
        Row::change(vm("moved_tpm", 508, tpm("local-lvm")), tpm("shared"))
            .says("restarts VM 508: The VM must be off to move tpmstate0."),
        Row::change(
            vm("stuck", 509, tpm("local-lvm")).with(json!({ "reboot_after_update": false })),
            tpm("shared"),
        )
        .says("will fail for VM 509: The VM must be off"),
        Row::create(vm("free_id", 0, json!({ "vm_id": null }))),
        Row::change(vm("unknown_value", 510, memory()), not_known_yet),
    ]
}

fn container_updates() -> Vec<Row> {
    let mount =
        json!({ "mount_point": [{ "path": "/data", "volume": "local-lvm", "size": "1G" }] });
    vec![
        Row::keep(template()),
        Row::change(
            container("renamed", 600),
            json!({ "initialization": { "hostname": "other" } }),
        )
        .says("restarts container 600: These options take effect only at a start: hostname."),
        Row::change(
            container("grown", 601),
            json!({ "memory": { "dedicated": 2048 }, "disk": { "size": 9 } }),
        ),
        Row::change(container("smaller", 602), json!({ "disk": { "size": 4 } }))
            .says("will fail for container 602: The disk has 8 GiB, and cannot shrink."),
        Row::change(container("unmounted", 603).with(mount), json!({ "mount_point": null }))
            .says("takes the disk at /data from container 603")
            .says("restarts container 603"),
    ]
}

fn sound_cases_draw_none() {
    super::expect_none_for_cases(cloud());
}

fn paths_since(world: &World, start: usize) -> Vec<String> {
    let requests = world.sandbox().requests().into_iter().skip(start);
    requests.map(|it| it.path.replace("/api2/json/", "")).collect()
}

fn three_hundred_new_guests_cost_four_requests() {
    let world = world();
    let direct = Direct::new(&world);
    let plans = Vec::from_iter((1000..1300).map(|id| {
        let new = vm("new", id, json!({}));
        (new.resource(), direct.plan(new.resource(), None, &new.config).unwrap())
    }));
    for (resource, plan) in &plans {
        assert_eq!(block_on(direct.provider.foresee(resource, None, plan)), Diagnostics::default());
    }
    let mut paths = paths_since(&world, 0);
    paths.sort();
    assert_eq!(paths, ["cluster/resources", "nodes", "nodes/pve1/network", "storage"]);
}

fn what_is_unchanged_or_harmless_costs_no_request() {
    let (world, web) = (world(), vm("web", 400, json!({})));
    let (_, state) = Direct::new(&world).apply(web.resource(), None, &web.config).unwrap();
    let asked_for = |values: Json| {
        let start = world.sandbox().requests().len();
        foreseen(&world, web.resource(), Some(&state), &web.with(values).config);
        BTreeSet::from_iter(paths_since(&world, start))
    };
    assert_eq!(asked_for(json!({})), BTreeSet::new());
    assert_eq!(
        asked_for(json!({ "name": "www", "tags": ["a"], "timeout_clone": 5 })),
        BTreeSet::new()
    );
    let own = ["config", "status/current"].map(|leaf| format!("nodes/pve1/qemu/400/{leaf}"));
    assert_eq!(asked_for(json!({ "bios": "ovmf" })), own.into());
}

fn said_of(world: &World, new: &Declaration) -> String {
    foreseen(world, new.resource(), None, &new.config).to_string()
}

fn pinning_rule() -> Declaration {
    let rule = json!({
        "rule": "web", "type": "node-affinity", "resources": ["vm:100"], "nodes": { "pve1": 1 },
    });
    declare("rule", "proxmox_harule", rule)
}

fn a_filtered_list_is_no_evidence() {
    let mut world = world();
    let api = Api::of(&world);
    api.post("access/users", &[("userid", "ci@pve")]);
    let token = api.post("access/users/ci@pve/token/plan", &[("privsep", "0")]);
    let token = format!("ci@pve!plan={}", token["value"].as_str().unwrap());
    world.variables.insert("PROXMOX_VE_API_TOKEN".into(), token);
    let grant = |path, propagate| {
        let form = [
            ("path", path),
            ("users", "ci@pve"),
            ("roles", "PVEAuditor"),
            ("propagate", propagate),
        ];
        api.send(Method::PUT, "access/acl", &form);
    };
    let missing =
        json!({ "disk": { "datastore_id": "ceph" }, "network_device": { "bridge": "vnet1" } });
    let (sound, stray) = (vm("sound", 400, json!({})), vm("stray", 100, missing));
    for new in [&sound, &stray, &pinning_rule()] {
        assert_eq!(said_of(&world, new), "");
    }
    // The bridges are in sight now, but not the networks of other zones.
    grant("/sdn/zones/localnetwork", "1");
    grant("/sdn/zones", "0");
    grant("/storage", "0");
    assert_eq!(said_of(&world, &stray), "");
    for path in ["/sdn/zones", "/storage", "/vms"] {
        grant(path, "1");
    }
    assert_eq!(foreseen(&world, stray.resource(), None, &stray.config).0.len(), 3);
}

fn a_one_time_code_is_left_for_the_apply() {
    let mut world = world();
    world.variables.remove("PROXMOX_VE_API_TOKEN");
    for (name, value) in [("USERNAME", USERNAME), ("PASSWORD", PASSWORD), ("OTP", "123456")] {
        world.variables.insert(format!("PROXMOX_VE_{name}"), value.into());
    }
    for new in [vm("taken", 100, json!({})), template(), pinning_rule()] {
        assert_eq!(said_of(&world, &new), "");
    }
    assert_eq!(world.sandbox().requests(), []);
}

/// The sandbox has none of these, so the answers are written out.
fn sdn_networks_and_restricted_storages_count_as_proxmox_counts_them() {
    let world = world();
    let answer = |request: &str, data: Json| {
        let answer = Answer::status(200).body(&json!({ "data": data }).to_string());
        let fault = Fault::new(Effect::AnswerBefore(answer)).matching(request);
        world.sandbox().inject(fault.times(usize::MAX));
    };
    answer(
        "type=any_bridge",
        json!([{ "iface": "ovs0", "type": "OVSBridge" }, { "iface": "lan", "type": "vnet" }]),
    );
    answer(
        "json/storage",
        json!([{ "storage": "fast", "nodes": "pve3,pve2" }, { "storage": "old", "disable": 1 }]),
    );
    let on = |node: &str, datastore: &str| {
        let cards = json!([{ "bridge": "ovs0" }, { "bridge": "lan" }]);
        let values = json!({ "node_name": node, "disk": { "datastore_id": datastore }, "network_device": cards });
        said_of(&world, &vm("new", 400, values))
    };
    assert_eq!(on("pve2", "fast"), "");
    assert_eq!(
        on("pve1", "fast"),
        "Storage \"fast\" is not available on pve1: Its nodes are: pve2, pve3.\n"
    );
    assert!(on("pve1", "old").starts_with("Storage \"old\" is disabled"));
}
