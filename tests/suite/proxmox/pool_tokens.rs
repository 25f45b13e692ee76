//! Tokens that may not audit a pool, and tokens whose privileges come only from a pool.

use ironbridge_sandbox::proxmox::Version;
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::json;

use super::fixture::{CONTAINER, Fixture, VM, assert_contains, merge};

pub fn trials() -> Vec<Trial> {
    trials![
        a_hidden_pool_plans_no_change,
        a_deleted_guest_leaves_state,
        a_failed_create_leaves_nothing_in_state,
        a_guest_outside_the_pool_stays_in_state,
        a_new_guest_gets_its_tags_and_starts,
    ]
}

fn create_pool_token(fixture: &Fixture) -> String {
    fixture.api.post("pools", &[("poolid", "dev")]);
    fixture.create_token(&[
        ("/pool/dev", "PVEVMAdmin"),
        ("/pool/dev", "PVEPoolUser"),
        ("/storage", "PVEDatastoreUser"),
    ])
}

fn a_hidden_pool_plans_no_change() {
    for type_name in [VM, CONTAINER] {
        let fixture = Fixture::new();
        for pool in ["dev", "test"] {
            fixture.api.post("pools", &[("poolid", pool)]);
        }
        fixture.api.post("access/roles", &[("roleid", "Joiner"), ("privs", "Pool.Allocate")]);
        let grants = [("/", "PVEVMAdmin"), ("/", "Joiner"), ("/", "PVEDatastoreUser")];
        let session = fixture.log_in_with_token(type_name, &fixture.create_token(&grants));
        let base = fixture.create_guest_config(type_name);
        let in_pool = |pool| merge(&base, json!({ "pool_id": pool }));

        let mut state =
            session.apply(Some(&session.apply(None, &in_pool("dev"))), &in_pool("test"));
        assert_eq!(fixture.api.get("pools/test")["members"][0]["vmid"], 300);
        // An import leaves this, and so did a refresh by 0.1.0.
        state.value.insert("pool_id", "");
        session.apply(Some(&state), &in_pool("test"));
    }
}

fn a_deleted_guest_leaves_state() {
    for (type_name, id_attribute) in [(VM, "vm_id"), (CONTAINER, "container_id")] {
        let fixture = Fixture::new();
        let token = create_pool_token(&fixture);
        let config = merge(&fixture.create_guest_config(type_name), json!({ "pool_id": "dev" }));
        let scope = json!({ "node_name": "pve1", id_attribute: 300 });
        let rules = json!({ "rule": [{ "type": "in", "action": "ACCEPT" }] });
        let objects = [
            (type_name, config),
            ("proxmox_virtual_environment_firewall_options", scope.clone()),
            ("proxmox_virtual_environment_firewall_rules", merge(&scope, rules)),
            ("proxmox_virtual_environment_firewall_ipset", merge(&scope, json!({ "name": "lan" }))),
        ];
        let states = objects.map(|(type_name, config)| {
            let session = fixture.log_in_with_token(type_name, &token);
            (session.apply(None, &config), session)
        });
        fixture.log_in(type_name).delete(&states[0].0);
        for (state, session) in &states {
            assert_eq!(session.refresh(state), None);
            session.delete(state);
        }
    }
}

fn a_failed_create_leaves_nothing_in_state() {
    let fixture = Fixture::new();
    let session = fixture.log_in_with_token(VM, &create_pool_token(&fixture));
    let with_format = |format| {
        let disk = json!({ "interface": "scsi0", "file_format": format });
        merge(&fixture.create_guest_config(VM), json!({ "pool_id": "dev", "disk": [disk] }))
    };
    let outcome = session.try_apply(None, &with_format("qcow2"));
    assert_contains(&outcome.diagnostics, "unsupported format");
    assert_eq!(outcome.instance, None);
    session.apply(None, &with_format("raw"));
}

fn a_guest_outside_the_pool_stays_in_state() {
    let fixture = Fixture::new();
    let session = fixture.log_in_with_token(VM, &create_pool_token(&fixture));
    let config = merge(&fixture.create_guest_config(VM), json!({ "pool_id": "dev" }));
    let state = session.apply(None, &config);
    fixture.api.send(Method::PUT, "pools", &[("poolid", "dev"), ("vms", "300"), ("delete", "1")]);
    let outcome = session.try_refresh(&state);
    assert_contains(&outcome.diagnostics, "A guest with id 300 exists");
    assert_eq!(outcome.instance, Some(state));
}

fn a_new_guest_gets_its_tags_and_starts() {
    for version in [Version::V9_2, Version::V9_3] {
        let fixture = Fixture::with_version(version);
        let token = create_pool_token(&fixture);
        for type_name in [VM, CONTAINER] {
            let values =
                json!({ "pool_id": "dev", "tags": ["web"], "started": true, "vm_id": null });
            let config = merge(&fixture.create_guest_config(type_name), values);
            let state = fixture.log_in_with_token(type_name, &token).apply(None, &config);
            assert_eq!(fixture.get_guest_options(type_name, state.id())["tags"], "web");
        }
    }
}
