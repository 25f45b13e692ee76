//! Clones: what they inherit, where they land, and many at once.

use std::collections::BTreeSet;
use std::time::Duration;

use ironbridge_core::Action;
use ironbridge_sandbox::Options;
use ironbridge_tests::{Cli, Terraform, items, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::{Lab, placed, resource, with};

pub fn trials() -> Vec<Trial> {
    trials![
        a_clone_keeps_what_is_not_configured,
        a_clone_reaches_another_node,
        a_linked_clone_rests_on_its_template,
        an_imported_clone_is_left_as_it_is,
        twenty_at_once_meet_no_lock as Engines,
        clones_of_a_running_vm_take_turns,
        a_clone_that_loses_a_lock_is_tried_again,
        random_ids_stay_in_their_range as Engines,
        pools_are_joined_and_changed,
    ]
}

fn of_template() -> Json {
    json!({ "clone": { "vm_id": 9000 } })
}

fn slow(milliseconds: u64) -> Lab {
    Lab::with_options(Options {
        task_time: Duration::from_millis(milliseconds),
        ..Options::default()
    })
}

fn a_clone_keeps_what_is_not_configured() {
    let lab = Lab::new();
    lab.template("shared");
    let own = json!({
        "memory": { "dedicated": 2048 }, "disk": [{ "interface": "scsi0", "size": 20 }],
        "initialization": { "interface": "scsi9", "user_account": { "password": "a secret" } },
    });
    let config = with(&of_template(), own);
    let state = lab.update(&lab.create(&config), &with(&config, json!({ "memory": null })));
    let kept = ["bios", "cpu", "ciuser", "description", "memory", "ide2"]
        .map(|key| lab.option(&state, key));
    assert_eq!(kept, ["ovmf", "host", "debian", "The base", "512", ""]);
    assert!(lab.option(&state, "efidisk0").starts_with("shared:106/"));
    assert!(lab.option(&state, "scsi9").starts_with("local-lvm:vm-106-cloudinit"));
    assert_eq!(lab.volumes("pve1")["local-lvm:vm-106-disk-0"], 20 << 30);
}

fn a_clone_reaches_another_node() {
    for (datastore, migrations) in [("shared", 0), ("local-lvm", 1)] {
        let lab = Lab::new();
        lab.template(datastore);
        let state = lab.create(&with(&of_template(), json!({ "node_name": "pve3" })));
        assert_eq!(state.value["node_name"].as_str(), Some("pve3"));
        assert_eq!((lab.vm_ids().len(), lab.writes_to("/migrate")), (8, migrations));
    }
}

fn a_linked_clone_rests_on_its_template() {
    let lab = Lab::new();
    let template = lab.template("shared");
    let disk = json!({ "interface": "scsi0", "datastore_id": "shared", "size": 9 });
    let state = lab.create(&json!({ "clone": { "vm_id": 9000, "full": false }, "disk": [disk] }));
    assert!(lab.option(&state, "scsi0").starts_with("shared:9000/base-9000-"));
    let refusal = lab.direct.delete(resource(), &template).unwrap_err().to_string();
    assert!(refusal.contains("still in use by linked cloned"), "{refusal}");
}

fn an_imported_clone_is_left_as_it_is() {
    let lab = Lab::new();
    lab.template("shared");
    let config = with(&of_template(), json!({ "name": "web", "memory": { "dedicated": 2048 } }));
    let options = lab.options(&lab.create(&config));
    let (imported, writes) =
        (lab.direct.import(resource(), "pve1/106").unwrap(), lab.writes_to(""));
    assert_eq!(lab.plan(Some(&imported), &config).action, Action::Update);

    let outcome = lab.attempt(Some(&imported), &config);
    assert_eq!(outcome.diagnostics.0, []);
    let state = lab.refresh(&outcome.instance.unwrap());
    assert_eq!((lab.options(&state), lab.writes_to("")), (options, writes));
    assert_eq!(lab.plan(Some(&state), &config).action, Action::NoChange);
}

fn twenty_at_once_meet_no_lock() {
    let lab = slow(200);
    lab.template("local-lvm");
    let project = Terraform::new(&lab.world, Cli::Terraform);
    project.write(
        r#"resource "proxmox_virtual_environment_vm" "clone" {
          count     = 20
          node_name = "pve1"
          clone {
            vm_id = 9000
          }
        }"#,
    );
    project.apply();
    assert_eq!((lab.vm_ids().len(), lab.writes_to("/clone")), (27, 20));
    project.expect_no_changes();
    project.destroy();
    assert_eq!((lab.vm_ids().len(), lab.volumes("pve1").len()), (7, 3));
    assert_eq!(lab.world.sandbox().failed_proxmox_tasks(), [""; 0]);
}

/// Each locks its source, and waits only a second for that lock.
fn clones_of_a_running_vm_take_turns() {
    let lab = slow(400);
    lab.create(&json!({ "vm_id": 9000 }));
    let config = placed(with(&of_template(), json!({ "started": false })));
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(|| lab.direct.apply(resource(), None, &config).unwrap());
        }
    });
    assert_eq!(lab.vm_ids().len(), 13);
    assert_eq!(lab.world.sandbox().failed_proxmox_tasks(), [""; 0]);
}

fn a_clone_that_loses_a_lock_is_tried_again() {
    let lab = slow(4_000);
    let config = json!({ "clone": { "vm_id": 100 }, "started": false });
    lab.plan(None, &config);
    lab.api.send(Method::POST, "nodes/pve1/qemu/100/status/stop", &[]);
    lab.create(&config);
    assert!(lab.world.sandbox().failed_proxmox_tasks()[0].contains("can't lock file"));
    assert_eq!(lab.vm_ids().len(), 7);
}

fn random_ids_stay_in_their_range() {
    let lab = Lab::new();
    let project = Terraform::new(&lab.world, Cli::Terraform);
    // The containers 200 and 201 leave four of these free.
    project.write(
        r#"provider "proxmox" {
          random_vm_ids      = true
          random_vm_id_start = 198
          random_vm_id_end   = 204
        }
        resource "proxmox_virtual_environment_vm" "any" {
          count     = 4
          node_name = "pve1"
          started   = false
        }"#,
    );
    project.apply();
    assert_eq!(BTreeSet::from_iter(lab.vm_ids().split_off(6)), [198, 199, 202, 203].into());
}

fn pools_are_joined_and_changed() {
    let lab = Lab::new();
    for pool in ["a", "b"] {
        lab.api.post("pools", &[("poolid", pool)]);
    }
    let members = |pool| items(&lab.api.get(&format!("pools/{pool}"))["members"]).len();
    lab.create(&json!({ "pool_id": "a", "clone": { "vm_id": 100 } }));
    let state = lab.update(&lab.create(&json!({ "pool_id": "a" })), &json!({ "pool_id": "b" }));
    assert_eq!((members("a"), members("b")), (1, 1));
    assert_eq!(lab.plan(Some(&state), &json!({})).action, Action::NoChange);

    lab.api.send(Method::PUT, "pools", &[("poolid", "b"), ("vms", state.id()), ("delete", "1")]);
    lab.update(&lab.refresh(&state), &json!({ "pool_id": "b" }));
    assert_eq!(members("b"), 1);
}
