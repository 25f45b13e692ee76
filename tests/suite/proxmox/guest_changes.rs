//! Changes of guests that take several requests in the right order, or that Proxmox rejects.

use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{items, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::fixture::{CONTAINER, Fixture, VM, assert_contains, merge};

pub fn trials() -> Vec<Trial> {
    trials![
        a_container_template_has_linked_clones,
        protection_is_removed_before_a_volume,
        a_protected_vm_keeps_running_and_keeps_its_disk,
        a_protected_source_can_be_cloned_and_changed,
        a_rejected_hotplug_is_reverted,
        a_vm_that_does_not_start_gets_its_prior_options,
        a_rejected_change_of_a_stopped_vm_is_an_error,
        a_snippet_name_with_a_space_is_invalid,
        a_new_ha_resource_is_stopped_only_after_the_manager_has_it,
    ]
}

fn a_new_ha_resource_is_stopped_only_after_the_manager_has_it() {
    const POLLS_PER_STATE: usize = 3;
    for type_name in [VM, CONTAINER] {
        let fixture = Fixture::new();
        let (session, sandbox) = (fixture.log_in(type_name), fixture.world.sandbox());
        let config = merge(&fixture.create_guest_config(type_name), json!({ "started": true }));
        let state = session.apply(None, &config);
        for ha_state in [Json::Null, json!("request_start")] {
            let status = json!({ "status": "running", "ha": { "managed": 1, "state": ha_state } });
            let answer = Answer::status(200).body(&json!({ "data": status }).to_string());
            let fault = Fault::new(Effect::AnswerBefore(answer)).matching("status/current");
            sandbox.inject(fault.times(POLLS_PER_STATE));
        }
        let start_index = sandbox.requests().len();
        session.delete(&state);
        let requests = sandbox.requests().split_off(start_index);
        let before_stop = requests.iter().take_while(|request| request.method == "GET");
        let poll_count = before_stop.filter(|it| it.path.ends_with("status/current")).count();
        assert_eq!(poll_count, 2 * POLLS_PER_STATE + 1, "{type_name}");

        let state = session.apply(None, &config);
        fixture.api.post("cluster/ha/resources", &[("sid", state.id())]);
        let stopped = session.apply(Some(&state), &merge(&config, json!({ "started": false })));
        assert_eq!(stopped.value["started"].as_bool(), Some(false));
    }
}

fn a_container_template_has_linked_clones() {
    let fixture = Fixture::new();
    let session = fixture.log_in(CONTAINER);
    let mount = json!([{ "path": "/data", "volume": "local-lvm", "size": "1G" }]);
    let template = json!({ "vm_id": 900, "template": true, "mount_point": mount });
    session.apply(None, &merge(&fixture.create_guest_config(CONTAINER), template.clone()));
    let clone = |source, full| json!({ "node_name": "pve1", "started": false, "clone": { "vm_id": source, "full": full } });
    session.apply(None, &merge(&merge(&clone(900, true), template), json!({ "vm_id": 901 })));
    for source in [900, 901] {
        let rootfs = &fixture.get_guest_options(CONTAINER, &source.to_string())["rootfs"];
        assert!(rootfs.as_str().unwrap().starts_with(&format!("local-lvm:base-{source}-")));
        session.apply(None, &clone(source, false));
    }
}

fn protection_is_removed_before_a_volume() {
    let disks = ["scsi0", "scsi1"].map(|interface| json!({ "interface": interface }));
    let mounts =
        ["/a", "/b"].map(|path| json!({ "path": path, "volume": "local-lvm", "size": "1G" }));
    for (type_name, name, blocks) in [(VM, "disk", disks), (CONTAINER, "mount_point", mounts)] {
        let fixture = Fixture::new();
        let (session, base) = (fixture.log_in(type_name), fixture.create_guest_config(type_name));
        let state = session.apply(None, &merge(&base, json!({ "protection": true, name: blocks })));
        session.apply(Some(&state), &merge(&base, json!({ name: blocks[..1] })));
        assert!(fixture.get_guest_options(type_name, "300")["unused0"].is_string());
    }
}

fn a_protected_vm_keeps_running_and_keeps_its_disk() {
    let fixture = Fixture::new();
    let disks = ["scsi0", "sata1"].map(|interface| json!({ "interface": interface }));
    let values = json!({ "protection": true, "started": true, "disk": disks });
    let (session, config) = (fixture.log_in(VM), merge(&fixture.create_guest_config(VM), values));
    let (state, write_count) = (session.apply(None, &config), fixture.count_writes(""));
    let outcome = session.try_apply(Some(&state), &merge(&config, json!({ "disk": disks[..1] })));
    assert_contains(&outcome.diagnostics, "the VM is protected");
    assert_eq!(fixture.count_writes(""), write_count);
}

fn a_protected_source_can_be_cloned_and_changed() {
    let mount = json!({ "path": "/a", "volume": "local-lvm", "size": "1G" });
    let cases = [
        (
            VM,
            json!({ "initialization": {} }),
            json!({ "initialization": { "interface": "scsi9" } }),
        ),
        (CONTAINER, json!({}), json!({ "mount_point": [mount], "protection": true })),
    ];
    for (type_name, source_values, clone_values) in cases {
        let fixture = Fixture::new();
        let session = fixture.log_in(type_name);
        let source = merge(&fixture.create_guest_config(type_name), source_values);
        session.apply(None, &merge(&source, json!({ "protection": true })));
        let clone = json!({ "node_name": "pve1", "started": false, "clone": { "vm_id": 300 } });
        let state = session.apply(None, &merge(&clone, clone_values));
        assert_eq!(fixture.get_guest_options(type_name, state.id())["protection"], 1);
    }
}

fn create_running_vm(fixture: &Fixture) -> Json {
    let values =
        json!({ "started": true, "network_device": [{}], "disk": [{ "interface": "scsi0" }] });
    merge(&fixture.create_guest_config(VM), values)
}

fn list_pending_keys(fixture: &Fixture) -> Vec<Json> {
    let options = fixture.api.get("nodes/pve1/qemu/300/pending");
    let is_pending = |it: &&Json| !it["pending"].is_null() || !it["delete"].is_null();
    items(&options).iter().filter(is_pending).map(|option| option["key"].clone()).collect()
}

fn a_rejected_hotplug_is_reverted() {
    let typo = json!({ "bridge": "vmbr9" });
    let disks = ["scsi0", "scsi1"].map(|interface| json!({ "interface": interface }));
    // A new disk makes a task of the request, whose error names no parameter.
    let cases = [
        json!({ "network_device": [typo] }),
        json!({ "network_device": [{}, typo], "cpu": { "cores": 2 } }),
        json!({ "network_device": [typo], "disk": disks }),
    ];
    for values in cases {
        let fixture = Fixture::new();
        let (session, config) = (fixture.log_in(VM), create_running_vm(&fixture));
        let state = session.apply(None, &config);
        let prior_card = fixture.get_guest_options(VM, "300")["net0"].clone();
        let changed = merge(&config, values);

        let outcome = session.try_apply(Some(&state), &changed);
        assert_contains(&outcome.diagnostics, "interface vmbr9 does not exist");
        assert_eq!(outcome.diagnostics.0.len(), 1, "{}", outcome.diagnostics);
        assert_eq!((fixture.count_writes("/shutdown"), list_pending_keys(&fixture)), (0, vec![]));
        assert_eq!(fixture.get_guest_options(VM, "300")["net0"], prior_card);
        let state = outcome.instance.unwrap();
        assert_eq!(state.value["started"].as_bool(), Some(true));
        assert!(session.has_changes(&state, &changed));
    }
}

/// Without network hot-plugging, a new card is first tried when the VM starts.
fn a_vm_that_does_not_start_gets_its_prior_options() {
    let fixture = Fixture::new();
    let config = merge(&create_running_vm(&fixture), json!({ "hotplug": "0" }));
    let session = fixture.log_in(VM);
    let changed = merge(&config, json!({ "network_device": [{}, { "bridge": "vmbr9" }] }));
    let outcome = session.try_apply(Some(&session.apply(None, &config)), &changed);
    assert_contains(&outcome.diagnostics, "The VM runs again, with its prior values of: net1.");
    assert!(!session.has_changes(&outcome.instance.unwrap(), &config));
}

fn a_rejected_change_of_a_stopped_vm_is_an_error() {
    let fixture = Fixture::new();
    let config = merge(&create_running_vm(&fixture), json!({ "started": false }));
    let session = fixture.log_in(VM);
    let state = session.apply(None, &config);
    let body = json!({ "message": "Rejected.", "errors": { "net0": "hotplug problem - busy" } });
    let answer = Effect::AnswerBefore(Answer::status(400).body(&body.to_string()));
    fixture.world.sandbox().inject(Fault::new(answer).method("PUT"));
    let outcome = session.try_apply(Some(&state), &merge(&config, json!({ "network_device": [] })));
    assert_contains(&outcome.diagnostics, "net0: hotplug problem");
}

fn a_snippet_name_with_a_space_is_invalid() {
    let fixture = Fixture::new();
    let session = fixture.log_in("proxmox_virtual_environment_file");
    let base = json!({ "node_name": "pve1", "datastore_id": "shared" });
    let raw = |name| json!({ "file_name": name, "data": "#cloud-config" });
    let cases = [
        (
            json!({ "content_type": "snippets", "source_raw": raw("a b") }),
            "source_raw[0].file_name",
        ),
        (json!({ "source_file": { "path": "/tmp/user data.yaml" } }), "source_file[0].path"),
        (
            json!({ "content_type": "backup", "source_file": { "path": "a", "file_name": "a b" } }),
            "source_file[0].file_name",
        ),
    ];
    for (values, path) in cases {
        session.assert_plan_error(None, &merge(&base, values), path, "with a space");
    }
    let state = session.apply(None, &merge(&base, json!({ "source_raw": raw("my disc.iso") })));
    assert_eq!(state.id(), "shared:iso/my_disc.iso");
}
