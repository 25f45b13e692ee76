//! The check that every world makes of its requests to Proxmox does find what is wrong.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use ironbridge_sandbox::Request;
use ironbridge_tests::proxmox_api::misfits;
use ironbridge_tests::{Run, World, name_of, with_reference};
use libtest_mimic::Trial;

use super::{Api, world};

pub fn trials() -> Vec<Trial> {
    vec![
        with_reference(name_of!(each_kind_of_misfit_is_found), each_kind_of_misfit_is_found),
        with_reference(name_of!(a_world_fails_its_test), a_world_fails_its_test),
    ]
}

fn each_kind_of_misfit_is_found(_: PathBuf) {
    const VM: &str = "nodes/pve1/qemu/100/config";
    const MAPPING: &str = "cluster/mapping/pci/gpu";
    let found = |path: &str, name: &str, value: &str| {
        let request = Request {
            cloud: "proxmox".into(),
            method: "PUT".into(),
            path: format!("/api2/json/{path}"),
            params: [(name.to_owned(), value.to_owned())].into(),
            status: 200,
            waited_for_lock: false,
        };
        String::from_iter(misfits(&[request]))
    };
    let device = "node=pve1,path=0000:01:00,id=10de:2684";
    assert_eq!(found(VM, "net3", "virtio=BC:24:11:00:00:01,bridge=vmbr0,firewall=1"), "");
    assert_eq!(found(VM, "scsi0", "local-lvm:8,ssd=on"), "");
    assert_eq!(found(MAPPING, "map", &format!("{device}\x1f{device}")), "");
    for (path, name, value, complaint) in [
        ("nodes/pve1/qemu/100/settings", "cores", "2", "no such route"),
        ("nodes/pve1/qemu/99/config", "cores", "2", "vmid=\"99\": not of its range"),
        ("nodes/pve1/network/vmbr0", "mtu", "1500", "type is missing"),
        (VM, "core", "2", "core is unknown"),
        (VM, "cores", "two", "not of its type"),
        (VM, "cores", "2\x1f2", "cores is repeated"),
        (VM, "onboot", "true", "not of its type"),
        (VM, "bios", "uefi", "not of its choices"),
        (VM, "scsi0", "local-lvm:8,fast=1", "fast is unknown"),
        (VM, "scsi0", "ssd=1", "file is missing"),
        (VM, "net0", "virtio,tag=5000", "tag=\"5000\": not of its range"),
        (
            MAPPING,
            "map",
            &format!("{device}\x1fnode=pve2,path=1:0,id=10de:2684"),
            "not of its pattern",
        ),
    ] {
        let said = found(path, name, value);
        assert!(said.contains(complaint), "{name}={value}: {said}");
    }
}

fn a_world_fails_its_test(_: PathBuf) {
    let fails = |world: World| catch_unwind(AssertUnwindSafe(|| drop(world))).is_err();

    let own = world();
    Api::of(&own).get("version");
    assert!(!fails(own));
    let own = world();
    let direct = Api::of(&own);
    assert!(catch_unwind(AssertUnwindSafe(|| direct.get("version?verbose=1"))).is_err());
    assert!(fails(own));

    let wrapped = world();
    let ask = "curl -sk --noproxy '*' \"${PROXMOX_VE_ENDPOINT}api2/json/version?verbose=1\"";
    Run::of(wrapped.ironbridge(&["sandbox", "--", "sh", "-c", ask])).succeeded();
    assert!(fails(wrapped));
}
