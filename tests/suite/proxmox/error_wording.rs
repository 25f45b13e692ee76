//! The provider decides the same when Proxmox words its errors differently.

use ironbridge_sandbox::proxmox::Version;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::fixture::{CONTAINER, Fixture, VM, assert_contains, merge};

const REWORDED: &str = "A message that no version has";

pub fn trials() -> Vec<Trial> {
    trials![
        only_a_list_says_that_an_object_is_gone,
        a_rejected_parameter_says_that_an_interface_is_gone,
        an_id_in_use_is_skipped,
        a_create_that_loses_its_id_takes_another,
        a_chosen_id_in_use_can_be_imported,
        a_container_clone_is_retried_after_a_lock,
    ]
}

/// Answers the next `count` such requests with [`REWORDED`]: a 400 for `parameter`, or else a 500.
fn reject(fixture: &Fixture, (method, path): (&str, &str), parameter: Option<&str>, count: usize) {
    let errors = parameter.map(|name| json!({ name: REWORDED }));
    let body = json!({ "data": null, "message": REWORDED, "errors": errors });
    let answer =
        Answer::status(if parameter.is_some() { 400 } else { 500 }).body(&body.to_string());
    let fault = Fault::new(Effect::AnswerBefore(answer)).method(method).matching(path);
    fixture.world.sandbox().inject(fault.times(count));
}

fn only_a_list_says_that_an_object_is_gone() {
    let fixture = Fixture::new();
    fixture.api.post("cluster/ha/resources", &[("sid", "vm:101")]);
    fixture.api.post("access/users", &[("userid", "owner@pve")]);
    let long_name = |name| format!("proxmox_virtual_environment_{name}");
    let rule = json!({
        "rule": "home", "type": "node-affinity", "resources": ["vm:101"], "nodes": { "pve1": 1 },
    });
    let device = json!({ "node": "pve1", "path": "0000:01:00.0", "id": "10de:2684" });
    let cases: [(&str, Json, &str); 9] = [
        ("haresource", json!({ "resource_id": "vm:100" }), "/ha/resources/vm"),
        ("harule", rule, "/ha/rules/home"),
        ("role", json!({ "role_id": "Ops", "privileges": ["VM.Audit"] }), "/roles/Ops"),
        ("group", json!({ "group_id": "ops" }), "/groups/ops"),
        ("user", json!({ "user_id": "bob@pve" }), "/users/bob"),
        ("user_token", json!({ "user_id": "owner@pve", "token_name": "ci" }), "/token/ci"),
        ("hardware_mapping_pci", json!({ "name": "gpu", "map": [device] }), "/pci/gpu"),
        ("vm", fixture.create_guest_config(VM), "/qemu/300/config"),
        ("container", fixture.create_guest_config(CONTAINER), "/lxc/300/config"),
    ];
    for (name, config, path) in cases {
        let session = fixture.log_in(&long_name(name));
        let state = session.apply(None, &config);
        reject(&fixture, ("GET", path), None, usize::MAX);
        let outcome = session.try_refresh(&state);
        assert_contains(&outcome.diagnostics, REWORDED);
        assert!(outcome.instance.is_some(), "{name}");

        fixture.world.sandbox().clear_faults();
        session.delete(&state);
        reject(&fixture, ("GET", path), None, usize::MAX);
        assert_eq!(session.refresh(&state), None, "{name}");
        fixture.world.sandbox().clear_faults();
    }

    let session = fixture.log_in(&long_name("file"));
    let snippet = json!({
        "node_name": "pve1", "datastore_id": "shared",
        "source_raw": { "file_name": "a.yaml", "data": "#cloud-config" },
    });
    let state = session.apply(None, &snippet);
    session.delete(&state);
    reject(&fixture, ("GET", "a.yaml"), None, usize::MAX);
    assert_eq!(session.refresh(&state), None);
    let token = fixture.create_token(&[("/storage", "PVEDatastoreUser")]);
    let outcome = fixture.log_in_with_token(&long_name("file"), &token).try_refresh(&state);
    assert_contains(&outcome.diagnostics, "Datastore.Allocate");
}

fn a_rejected_parameter_says_that_an_interface_is_gone() {
    let fixture = Fixture::new();
    let session = fixture.log_in("proxmox_network_linux_bridge");
    let state = session.apply(None, &json!({ "node_name": "pve1", "name": "vmbr5" }));
    session.delete(&state);
    reject(&fixture, ("GET", "/network/vmbr5"), None, 1);
    assert_contains(&session.try_refresh(&state).diagnostics, REWORDED);
    reject(&fixture, ("GET", "/network/vmbr5"), Some("iface"), 1);
    assert_eq!(session.refresh(&state), None);
}

/// Has the next request for the lowest free id answered with `id`.
fn offer_id(fixture: &Fixture, id: u32) {
    let answer = Answer::status(200).body(&json!({ "data": id }).to_string());
    fixture.world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)).matching("/nextid"));
}

/// After losing id 100, the create is offered it again, and must step over 101 to 105.
fn an_id_in_use_is_skipped() {
    for version in [Version::V8, Version::V9_2, Version::V9_3] {
        let fixture = Fixture::with_version(version);
        let config = merge(&fixture.create_guest_config(VM), json!({ "vm_id": null }));
        offer_id(&fixture, 100);
        reject(&fixture, ("GET", "/nextid"), Some("vmid"), 1);
        offer_id(&fixture, 100);
        reject(&fixture, ("GET", "/nextid"), Some("vmid"), 1);
        assert_eq!(fixture.log_in(VM).apply(None, &config).id(), "106");
    }
}

fn a_create_that_loses_its_id_takes_another() {
    for (type_name, path) in [(VM, "/qemu"), (CONTAINER, "/lxc")] {
        let fixture = Fixture::new();
        let config = merge(&fixture.create_guest_config(type_name), json!({ "vm_id": null }));
        offer_id(&fixture, 100);
        reject(&fixture, ("POST", path), None, 1);
        assert_eq!(fixture.log_in(type_name).apply(None, &config).id(), "106");

        // With a free id, the same message is only an error.
        reject(&fixture, ("POST", path), None, 1);
        let outcome = fixture.log_in(type_name).try_apply(None, &config);
        assert_contains(&outcome.diagnostics, REWORDED);
        assert_eq!(outcome.instance, None);
    }
}

fn a_chosen_id_in_use_can_be_imported() {
    let fixture = Fixture::new();
    reject(&fixture, ("POST", "/qemu"), None, 1);
    let config = merge(&fixture.create_guest_config(VM), json!({ "vm_id": 100 }));
    let outcome = fixture.log_in(VM).try_apply(None, &config);
    assert_eq!(outcome.diagnostics.0[0].import_id.as_deref(), Some("pve1/100"));
}

fn a_container_clone_is_retried_after_a_lock() {
    let fixture = Fixture::new();
    let session = fixture.log_in(CONTAINER);
    session.apply(None, &fixture.create_guest_config(CONTAINER));
    let clone = json!({ "node_name": "pve1", "started": false, "clone": { "vm_id": 300 } });
    reject(&fixture, ("POST", "/clone"), None, 1);
    session.apply(None, &clone);
    reject(&fixture, ("POST", "/clone"), None, usize::MAX);
    assert_contains(&session.try_apply(None, &clone).diagnostics, REWORDED);
    assert_eq!(fixture.count_writes("/clone"), 4);
}
