//! Lost replies, failed steps, imports, and VMs that others move.

use ironbridge_core::Action;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Lab, expect_said, resource, with};

pub fn trials() -> Vec<Trial> {
    trials![
        a_later_step_fails_and_the_vm_is_in_state,
        a_failed_create_leaves_nothing_in_state,
        no_lost_write_doubles_anything,
        a_lost_request_adopts_no_other_vm,
        an_id_that_was_taken_meanwhile_is_given_up,
        a_moved_vm_is_found_and_left_there,
        a_vm_is_found_when_its_old_node_is_down,
        an_import_restarts_nothing,
        a_changed_snippet_replaces_the_vm,
        key_files_may_be_saved_any_way,
        a_changed_password_is_applied,
    ]
}

fn a_later_step_fails_and_the_vm_is_in_state() {
    let lab = Lab::new();
    let outcome = lab.attempt(
        None,
        &json!({ "initialization": { "user_data_file_id": "local:snippets/none.yaml" } }),
    );
    expect_said(&outcome, "TASK ERROR: volume 'local:snippets/none.yaml' does not exist");
    let state = outcome.instance.expect("the VM exists");
    assert_eq!((state.id(), state.value["started"].as_bool()), ("106", Some(false)));
    lab.direct.delete(resource(), &state).unwrap();
    assert_eq!((lab.vm_ids().len(), lab.volumes("pve1").len()), (6, 0));
}

fn a_failed_create_leaves_nothing_in_state() {
    let lab = Lab::new();
    let outcome =
        lab.attempt(None, &json!({ "disk": [{ "interface": "scsi0", "file_format": "qcow2" }] }));
    expect_said(&outcome, "unsupported format 'qcow2'");
    assert_eq!((outcome.instance, lab.vm_ids().len()), (None, 6));
}

/// Each write of a VM's life is lost once, on its way there or on its way back.
fn no_lost_write_doubles_anything() {
    let disk = |slot, datastore, size| json!({ "interface": slot, "datastore_id": datastore, "size": size });
    let first = json!({ "clone": { "vm_id": 9000 }, "disk": [disk("scsi0", "shared", 8)], "migrate": true });
    let disks = [disk("scsi0", "local-lvm", 9), disk("scsi1", "local-lvm", 1)];
    let second = with(&first, json!({ "node_name": "pve2", "disk": disks, "cpu": { "cores": 2 } }));
    let writes = [
        ("POST", "/qemu"),
        ("POST", "/template"),
        ("POST", "/clone"),
        ("POST", "/migrate"),
        ("POST", "/move_disk"),
        ("PUT", "/resize"),
        ("POST", "/config"),
        ("PUT", "/config"),
        ("POST", "/status/start"),
        ("POST", "/status/shutdown"),
        ("POST", "/status/stop"),
        ("DELETE", "/qemu/"),
    ];
    let live = |effect: Option<Effect>| {
        let lab = Lab::new();
        for (effect, (method, path)) in effect.iter().flat_map(|it| writes.map(|write| (it, write)))
        {
            lab.world.sandbox().inject(Fault::new(effect.clone()).method(method).matching(path));
        }
        lab.template("shared");
        let state = lab.update(&lab.create(&first), &second);
        let made = (lab.vm_ids(), lab.volumes("pve2"), lab.option(&state, "description"));
        lab.direct.delete(resource(), &state).unwrap();
        ((made, lab.vm_ids(), lab.volumes("pve2")), lab.writes_to(""))
    };
    let (expected, sent) = live(None);
    assert_eq!(live(Some(Effect::LoseReply)).0, expected);
    assert_eq!(live(Some(Effect::DropRequest)), (expected, sent + writes.len()));
}

fn a_lost_request_adopts_no_other_vm() {
    for config in [json!({ "vm_id": 101 }), json!({ "vm_id": 101, "clone": { "vm_id": 100 } })] {
        let lab = Lab::new();
        lab.world.sandbox().inject(Fault::new(Effect::LoseReply).method("POST"));
        let outcome = lab.attempt(None, &config);
        expect_said(&outcome, "already exists");
        assert_eq!(outcome.diagnostics.0[0].import_id.as_deref(), Some("pve1/101"));
        assert_eq!((outcome.instance, lab.starts()), (None, 0));
    }
}

fn an_id_that_was_taken_meanwhile_is_given_up() {
    // On another node, a clone learns of it only in its task.
    for config in [json!({}), json!({ "clone": { "vm_id": 100 } })] {
        let lab = Lab::new();
        let theirs = lab.create(&json!({ "node_name": "pve2", "vm_id": 300, "started": false }));
        let lab = Lab { direct: ironbridge_tests::Direct::new(&lab.world), ..lab };
        let stale = Answer::status(200).body(r#"{"data":"300"}"#);
        lab.world.sandbox().inject(Fault::new(Effect::AnswerBefore(stale)).matching("/nextid"));
        assert_eq!(lab.create(&config).id(), "106");
        assert_eq!(lab.refresh(&theirs), theirs);
    }
}

fn moved_to_pve2(lab: &Lab, config: &Json) -> ironbridge_core::Instance {
    let state = lab.create(config);
    lab.run_task(&Lab::path(&state, "migrate"), &[("target", "pve2"), ("online", "1")]);
    state
}

fn a_moved_vm_is_found_and_left_there() {
    let lab = Lab::new();
    let state = lab.refresh(&moved_to_pve2(&lab, &json!({})));
    let action = |config| lab.plan(Some(&state), &config).action;
    assert_eq!(action(json!({})), Action::NoChange);
    assert_eq!(action(json!({ "node_name": "pve2" })), Action::NoChange);
    assert_eq!(action(json!({ "node_name": "pve3" })), Action::Replace);

    let state = lab.update(&state, &json!({ "name": "web" }));
    assert_eq!(state.value["node_name"].as_str(), Some("pve2"));
    let state = lab.update(&state, &json!({ "name": "web", "migrate": true }));
    assert_eq!(state.value["node_name"].as_str(), Some("pve1"));
}

fn a_vm_is_found_when_its_old_node_is_down() {
    let lab = Lab::new();
    let state = moved_to_pve2(&lab, &json!({}));
    let down = Effect::AnswerBefore(Answer::status(595).reason("No route to host"));
    lab.world.sandbox().inject(Fault::new(down).matching("/nodes/pve1/").times(usize::MAX));
    lab.direct.delete(resource(), &state).unwrap();
    assert_eq!(lab.vm_ids().len(), 6);
}

/// The web interface leaves out every option that is at its default.
fn an_import_restarts_nothing() {
    let lab = Lab::new();
    let form = [
        ("vmid", "300"),
        ("scsi0", "local-lvm:8"),
        ("net0", "virtio,bridge=vmbr0"),
        ("ide2", "none,media=cdrom"),
        ("start", "1"),
    ];
    lab.run_task("nodes/pve1/qemu", &form);
    let imported = lab.direct.import(resource(), "pve1/300").unwrap();
    let config =
        json!({ "on_boot": false, "disk": [{ "interface": "scsi0" }], "network_device": [{}] });
    assert_eq!(lab.plan(Some(&imported), &config).action, Action::NoChange);

    let spelled_out = json!({
        "vga": {}, "cpu": {}, "cdrom": { "interface": "ide2", "file_id": "none" },
        "disk": [{ "interface": "scsi0", "backup": false }], "network_device": [{ "vlan_id": 5 }],
    });
    let state = lab.update(&imported, &with(&config, spelled_out));
    assert_eq!(lab.option(&state, "scsi0"), "local-lvm:vm-300-disk-0,backup=0,size=8G");
    assert_eq!((lab.starts(), lab.option(&state, "vga")), (0, String::new()));
}

fn a_changed_snippet_replaces_the_vm() {
    let lab = Lab::new();
    let config =
        |id: &str| json!({ "started": false, "initialization": { "user_data_file_id": id } });
    let state = lab.create(&config("local:snippets/a.yaml"));
    assert_eq!(lab.plan(Some(&state), &config("local:snippets/b.yaml")).action, Action::Replace);
    // Cloud-init without a snippet can be added to a VM that has none.
    lab.update(&lab.create(&json!({})), &json!({ "initialization": {} }));
}

fn key_files_may_be_saved_any_way() {
    let lab = Lab::new();
    let sent = |keys: &[&str]| {
        let config =
            json!({ "started": false, "initialization": { "user_account": { "keys": keys } } });
        lab.option(&lab.create(&config), "sshkeys")
    };
    let clean = sent(&["ssh-rsa A+/= a@b", "ssh-rsa B"]);
    assert_eq!(clean, "ssh-rsa%20A%2B%2F%3D%20a%40b%0Assh-rsa%20B");
    assert_eq!(sent(&["\u{feff}ssh-rsa A+/= a@b\r\n\r\nssh-rsa B\r\n"]), clean);
}

fn a_changed_password_is_applied() {
    let lab = Lab::new();
    let config = |it: &str| json!({ "initialization": { "user_account": { "password": it } } });
    lab.update(&lab.create(&config("first secret")), &config("second secret"));
    let requests = lab.world.sandbox().requests();
    assert_eq!(requests.iter().filter(|it| it.params.contains_key("cipassword")).count(), 2);
}
