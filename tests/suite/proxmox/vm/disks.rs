//! Disks are known by their interface, and none is touched that the plan did not name.

use ironbridge_core::Action;
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Lab, expect_said, placed, resource, with};

pub fn trials() -> Vec<Trial> {
    trials![
        order_means_nothing,
        a_burst_limit_without_its_sustained_limit_fails_validation,
        removing_one_detaches_only_that,
        a_disk_grows_and_never_shrinks,
        the_boot_disk_is_not_detached_by_accident,
        what_others_attach_is_left_alone,
        a_disk_swapped_since_the_plan_is_not_detached,
        a_borrowed_disk_outlives_the_vm,
        an_image_can_be_added_without_replacing_the_vm,
        a_vm_becomes_a_template_for_good,
    ]
}

fn disks(slots: &[(&str, u32)]) -> Json {
    let disks = slots.iter().map(|(slot, size)| json!({ "interface": slot, "size": size }));
    json!({ "disk": Vec::from_iter(disks) })
}

fn a_burst_limit_without_its_sustained_limit_fails_validation() {
    let lab = Lab::new();
    let plan_with_speed = |speed: Json| {
        let config = json!({ "disk": [{ "interface": "scsi0", "speed": [speed] }] });
        lab.direct.plan(resource(), None, &placed(config)).map(drop).map_err(|it| it.to_string())
    };
    let error = plan_with_speed(json!({ "read": 5, "write_burstable": 10 })).unwrap_err();
    assert!(error.contains("disk[0].speed[0].write_burstable"), "{error}");
    assert!(error.contains("requires `write`"), "{error}");
    assert_eq!(plan_with_speed(json!({ "write": 5, "write_burstable": 10 })), Ok(()));
}

fn order_means_nothing() {
    let lab = Lab::new();
    let state = lab.create(&disks(&[("scsi0", 1), ("scsi1", 2), ("virtio0", 3)]));
    let plan = lab.plan(Some(&state), &disks(&[("virtio0", 3), ("scsi0", 1), ("scsi1", 2)]));
    assert_eq!(plan.action, Action::NoChange);
}

fn removing_one_detaches_only_that() {
    let lab = Lab::new();
    let state = lab.create(&disks(&[("scsi0", 1), ("scsi1", 2), ("scsi2", 3)]));
    let (before, volumes) = (lab.options(&state), lab.volumes("pve1"));
    let after = lab.options(&lab.update(&state, &disks(&[("scsi2", 3), ("scsi0", 1)])));
    assert_eq!((&after["scsi0"], &after["scsi2"]), (&before["scsi0"], &before["scsi2"]));
    assert_eq!(
        (&after["scsi1"], &after["unused0"]),
        (&Json::Null, &json!("local-lvm:vm-106-disk-1"))
    );
    assert_eq!((lab.volumes("pve1"), lab.starts()), (volumes, 1));
}

fn a_disk_grows_and_never_shrinks() {
    let lab = Lab::new();
    let state = lab.update(&lab.create(&disks(&[("scsi0", 4)])), &disks(&[("scsi0", 6)]));
    assert_eq!(lab.volumes("pve1")["local-lvm:vm-106-disk-0"], 6 << 30);
    let writes = lab.writes_to("");
    let outcome =
        lab.attempt(Some(&state), &with(&disks(&[("scsi0", 5)]), json!({ "name": "web" })));
    expect_said(&outcome, "has 6G, and cannot shrink to 5G");
    assert_eq!(lab.writes_to(""), writes);
}

fn the_boot_disk_is_not_detached_by_accident() {
    let lab = Lab::new();
    let (state, renamed) = (lab.create(&disks(&[("scsi0", 4)])), disks(&[("virtio0", 4)]));
    expect_said(&lab.attempt(Some(&state), &renamed), "detaches scsi0, which the VM boots from");
    let state = lab.update(&state, &with(&renamed, json!({ "boot_order": ["virtio0"] })));
    assert_eq!(lab.option(&state, "unused0"), "local-lvm:vm-106-disk-0");
}

/// As Kubernetes' storage driver does.
fn what_others_attach_is_left_alone() {
    let lab = Lab::new();
    let state = lab.create(&disks(&[("scsi0", 1)]));
    lab.create(&with(&disks(&[("scsi0", 2)]), json!({ "vm_id": 9999, "started": false })));
    lab.set_behind_our_back(&state, &[("scsi1", "local-lvm:vm-9999-disk-0")]);
    let theirs = lab.option(&state, "scsi1");

    let state = lab.update(&lab.refresh(&state), &disks(&[("scsi0", 3), ("scsi2", 1)]));
    let taken = lab.attempt(Some(&state), &disks(&[("scsi0", 3), ("scsi1", 9), ("scsi2", 1)]));
    expect_said(&taken, "scsi1 holds local-lvm:vm-9999-disk-0");
    assert_eq!(lab.option(&state, "scsi1"), theirs);
}

fn a_disk_swapped_since_the_plan_is_not_detached() {
    let lab = Lab::new();
    let state = lab.create(&disks(&[("scsi0", 1), ("scsi1", 1)]));
    lab.set_behind_our_back(&state, &[("scsi1", "shared:5")]);
    expect_said(&lab.attempt(Some(&state), &disks(&[("scsi0", 1)])), "the plan was made for");
    assert!(lab.option(&state, "scsi1").starts_with("shared:"));
}

fn a_borrowed_disk_outlives_the_vm() {
    let lab = Lab::new();
    lab.create(&with(&disks(&[("scsi0", 2)]), json!({ "vm_id": 9999, "started": false })));
    let volumes = lab.volumes("pve1");
    let borrowed = |size| json!({ "disk": [{ "interface": "scsi3", "path_in_datastore": "vm-9999-disk-0", "size": size }] });
    let state = lab.create(&borrowed(2));
    expect_said(&lab.attempt(Some(&state), &borrowed(3)), "which is not this VM's");
    lab.direct.delete(resource(), &state).unwrap();
    assert_eq!(lab.volumes("pve1"), volumes);
}

fn an_image_can_be_added_without_replacing_the_vm() {
    let lab = Lab::new();
    for (content, name) in [("iso", "a.img"), ("import", "b.qcow2")] {
        let form = [("content", content), ("filename", name), ("url", "https://images.example/it")];
        lab.run_task("nodes/pve1/storage/local/download-url", &form);
    }
    let state = lab.create(&disks(&[("scsi0", 1)]));
    let state = lab.update(&state, &json!({ "disk": [
        { "interface": "scsi1", "size": 20, "file_id": "local:iso/a.img", "datastore_id": "shared" },
        { "interface": "scsi2", "size": 30, "import_from": "local:import/b.qcow2" },
        { "interface": "scsi0", "size": 1 },
    ] }));
    let volumes = lab.volumes("pve1");
    assert_eq!(volumes["shared:106/vm-106-disk-0.qcow2"], 20 << 30);
    assert_eq!(volumes["local-lvm:vm-106-disk-1"], 30 << 30);
    assert_eq!((lab.option(&state, "unused0"), lab.starts()), (String::new(), 1));
}

fn a_vm_becomes_a_template_for_good() {
    let lab = Lab::new();
    let config = disks(&[("scsi0", 1)]);
    let state = lab.update(&lab.create(&config), &with(&config, json!({ "template": true })));
    assert_eq!(state.value["disk"][0]["path_in_datastore"].as_str(), Some("base-106-disk-0"));
    expect_said(&lab.attempt(Some(&state), &config), "cannot turn a template back");
}
