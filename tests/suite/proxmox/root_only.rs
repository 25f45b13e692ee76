//! Changes that Proxmox permits only to `root@pam` fail in the plan, and no other change does.

use ironbridge_core::Value;
use ironbridge_sandbox::proxmox::{API_TOKEN, PASSWORD, USERNAME, Version};
use ironbridge_tests::{EngineKind, Run, engine_trials, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::fixture::{CONTAINER, Fixture, VM, merge};
use super::{declare, world};

const NEEDS_ROOT: &str = "needs a login as root@pam";
const USER: &str = "proxmox_virtual_environment_user";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        any_token_creates_a_vm,
        each_vm_option_needs_root_only_to_change,
        each_container_option_needs_root_only_to_change,
        similar_options_need_no_root,
        a_root_ticket_counts_as_root,
        an_unknown_value_blocks_only_a_create,
        a_vm_clone_inherits_root_only_options,
        a_container_clone_may_repeat_inherited_features,
        a_source_with_a_host_device_cannot_be_cloned,
        a_bind_mount_keeps_its_slot,
        restrictions_of_9_3_block_only_that_version,
        a_password_change_fails_in_the_plan,
    ];
    all.extend(engine_trials![EngineKind::MAIN; a_replacement_fails_before_its_delete]);
    all
}

fn any_token_creates_a_vm() {
    for version in [Version::V8, Version::V9_2, Version::V9_3] {
        let fixture = Fixture::with_version(version);
        let config = fixture.create_guest_config(VM);
        fixture.log_in(VM).apply(None, &config);
        // With a configured UUID the description carries the mark, which must not stay there.
        let smbios = json!({ "uuid": "6f1c0c5e-3f0a-4f55-9d67-2b1b5f1f0a01" });
        let config = merge(&config, json!({ "vm_id": 301, "smbios": smbios }));
        fixture.log_in_with_token(VM, API_TOKEN).apply(None, &config);
        assert_eq!(fixture.get_guest_options(VM, "301")["description"], Json::Null);
    }
}

/// Root-only values, the path of the error for setting them, and that for removing them.
type Case = (Json, &'static str, Option<&'static str>);

fn check_cases(fixture: &Fixture, type_name: &str, cases: Vec<Case>) {
    let (token, root) = (fixture.log_in(type_name), fixture.log_in_as_root(type_name));
    let root_token = fixture.log_in_with_token(type_name, API_TOKEN);
    let base = fixture.create_guest_config(type_name);
    for (values, path, removal_path) in cases {
        let config = merge(&base, values);
        token.assert_plan_error(None, &config, path, NEEDS_ROOT);
        root_token.assert_plan_error(None, &config, path, NEEDS_ROOT);

        let state = root.apply(None, &config);
        let state = token.apply(Some(&state), &merge(&config, json!({ "description": "Edited" })));
        token.assert_plan_error(
            Some(&state),
            &merge(&config, json!({ "vm_id": 301 })),
            path,
            NEEDS_ROOT,
        );
        let import = token.import("pve1/300");
        assert!(!token.has_changes(&import, &token.generate_config(&import)), "{config}");
        let state = match removal_path {
            Some(path) => {
                token.assert_plan_error(Some(&state), &base, path, NEEDS_ROOT);
                state
            }
            None => {
                let state = token.apply(Some(&state), &merge(&base, get_neutral_values(type_name)));
                token.assert_plan_error(Some(&state), &config, path, NEEDS_ROOT);
                state
            }
        };
        token.delete(&state);
    }
}

/// A VM without any `disk` block would keep its disks.
fn get_neutral_values(type_name: &str) -> Json {
    if type_name == VM { json!({ "disk": [{ "interface": "scsi2" }] }) } else { json!({}) }
}

fn each_vm_option_needs_root_only_to_change() {
    let fixture = Fixture::new();
    let same = |values, path| (values, path, Some(path));
    let device =
        json!({ "interface": "sata2", "datastore_id": "", "path_in_datastore": "/dev/sdb" });
    let pci = json!({ "device": "hostpci0", "id": "0000:01:00.0" });
    let cases = vec![
        same(json!({ "kvm_arguments": "-S" }), "kvm_arguments"),
        same(json!({ "hook_script_file_id": fixture.create_hook_script() }), "hook_script_file_id"),
        same(json!({ "cpu": { "affinity": "0-1" } }), "cpu[0].affinity"),
        same(json!({ "cpu": { "architecture": "x86_64" } }), "cpu[0].architecture"),
        same(json!({ "memory": { "hugepages": "2" } }), "memory[0].hugepages"),
        same(json!({ "memory": { "keep_hugepages": true } }), "memory[0].keep_hugepages"),
        same(json!({ "memory": { "shared": 64 } }), "memory[0].shared"),
        (json!({ "hostpci": [pci] }), "hostpci[0].id", Some("hostpci")),
        (json!({ "usb": [{ "host": "046d:c52b" }] }), "usb[0].host", Some("usb")),
        (
            json!({ "serial_device": [{ "device": "/dev/ttyS0" }] }),
            "serial_device[0].device",
            Some("serial_device"),
        ),
        // Removing it replaces the VM with one that needs no root.
        (json!({ "amd_sev": { "type": "es" } }), "amd_sev[0]", None),
        (json!({ "disk": [device] }), "disk[0].path_in_datastore", None),
    ];
    check_cases(&fixture, VM, cases);
}

fn each_container_option_needs_root_only_to_change() {
    let fixture = Fixture::new();
    let same = |values, path| (values, path, Some(path));
    let cases = vec![
        same(json!({ "hook_script_file_id": fixture.create_hook_script() }), "hook_script_file_id"),
        same(json!({ "features": { "nesting": true, "keyctl": true } }), "features[0].keyctl"),
        same(json!({ "features": { "mount": ["nfs"] } }), "features[0].mount"),
        (
            json!({ "device_passthrough": [{ "path": "/dev/net/tun" }] }),
            "device_passthrough[0]",
            Some("device_passthrough"),
        ),
        (
            json!({ "mount_point": [{ "path": "/a", "volume": "/srv" }] }),
            "mount_point[0].volume",
            None,
        ),
    ];
    check_cases(&fixture, CONTAINER, cases);

    let nesting = json!({ "unprivileged": false, "features": { "nesting": true } });
    let config = merge(&fixture.create_guest_config(CONTAINER), nesting);
    fixture.log_in(CONTAINER).assert_plan_error(None, &config, "features[0].nesting", "privileged");
}

fn similar_options_need_no_root() {
    let fixture = Fixture::new();
    let base = fixture.create_guest_config(VM);
    let devices = json!({
        "usb": [{ "host": "spice" }], "serial_device": [{}], "rng": [{ "source": "/dev/urandom" }],
        "cpu": { "cores": 2 }, "memory": { "dedicated": 1024 },
    });
    let session = fixture.log_in(VM);
    session.delete(&session.apply(Some(&session.apply(None, &merge(&base, devices))), &base));

    let base = fixture.create_guest_config(CONTAINER);
    let with_features = |features| merge(&base, json!({ "features": features }));
    let state =
        fixture.log_in_as_root(CONTAINER).apply(None, &with_features(json!({ "fuse": true })));
    let config = with_features(json!({ "fuse": true, "nesting": true }));
    fixture.log_in(CONTAINER).apply(Some(&state), &config);
    assert_eq!(fixture.get_guest_options(CONTAINER, "300")["features"], "fuse=1,nesting=1");
}

fn a_root_ticket_counts_as_root() {
    let fixture = Fixture::new();
    fixture.api.post("access/users", &[("userid", "alice@pve"), ("password", PASSWORD)]);
    let config = merge(&fixture.create_guest_config(VM), json!({ "kvm_arguments": "-S" }));
    for (username, error_count) in [(USERNAME, 0), ("alice@pve", 1)] {
        let login = [("username", username), ("password", PASSWORD)];
        let issued = fixture.api.post("access/ticket", &login);
        let credentials = [
            ("PROXMOX_VE_AUTH_TICKET", issued["ticket"].as_str().unwrap()),
            ("PROXMOX_VE_CSRF_PREVENTION_TOKEN", issued["CSRFPreventionToken"].as_str().unwrap()),
        ];
        let errors = fixture.log_in_with(VM, &credentials).get_plan_errors(None, &config);
        assert_eq!(errors.0.len(), error_count, "{username}: {errors}");
    }
}

/// A snippet that is replaced has an unknown id in the plan, and the same id afterwards.
fn an_unknown_value_blocks_only_a_create() {
    let fixture = Fixture::new();
    let hook = json!({ "hook_script_file_id": fixture.create_hook_script() });
    let config = merge(&fixture.create_guest_config(VM), hook);
    let state = fixture.log_in_as_root(VM).apply(None, &config);
    let count_errors = |prior, name: &str| {
        let mut config = Value::from(merge(&config, json!({ "hook_script_file_id": null })));
        config.insert(name, Value::Unknown);
        fixture.log_in(VM).get_plan_errors_of_value(prior, config).0.len()
    };
    assert_eq!(count_errors(Some(&state), "hook_script_file_id"), 0);
    assert_eq!(count_errors(None, "hook_script_file_id"), 1);
    for block in ["cpu", "hostpci", "usb", "disk", "amd_sev"] {
        assert_eq!(count_errors(None, block), 0, "{block}");
    }
}

fn a_vm_clone_inherits_root_only_options() {
    let fixture = Fixture::new();
    let base = fixture.create_guest_config(VM);
    let template = json!({
        "vm_id": 900, "template": true, "hook_script_file_id": fixture.create_hook_script(),
        "cpu": { "affinity": "0-1", "architecture": "x86_64" }, "kvm_arguments": "-S",
        "memory": { "hugepages": "2", "keep_hugepages": true, "shared": 64 },
    });
    fixture.log_in_as_root(VM).apply(None, &merge(&base, template));
    let session = fixture.log_in(VM);
    let clone = json!({ "clone": { "vm_id": 900 }, "memory": { "dedicated": 2048 } });
    let with_cpu = |cpu| merge(&merge(&base, clone.clone()), json!({ "cpu": cpu }));

    let state = session.apply(None, &with_cpu(json!({ "cores": 2 })));
    let state = session.apply(Some(&state), &with_cpu(json!({ "cores": 4 })));
    let [source, copy] = ["900", "300"].map(|id| fixture.get_guest_options(VM, id));
    for key in ["affinity", "arch", "args", "hookscript", "hugepages", "ivshmem", "keephugepages"] {
        assert!(!copy[key].is_null() && copy[key] == source[key], "{key} in {copy}");
    }

    let (repeated, other) =
        (with_cpu(json!({ "affinity": "0-1" })), with_cpu(json!({ "affinity": "2" })));
    session.assert_plan_error(Some(&state), &other, "cpu[0].affinity", NEEDS_ROOT);
    session.delete(&session.apply(Some(&state), &repeated));
    session.assert_plan_error(None, &other, "cpu[0].affinity", NEEDS_ROOT);
    let shared = json!({ "memory": { "shared": 64 } });
    session.apply(None, &merge(&repeated, shared));
}

fn a_container_clone_may_repeat_inherited_features() {
    let fixture = Fixture::new();
    let features = json!({ "features": { "nesting": true, "keyctl": true } });
    let source = merge(&fixture.create_guest_config(CONTAINER), json!({ "vm_id": 900 }));
    fixture.log_in_as_root(CONTAINER).apply(None, &merge(&source, features.clone()));
    let clone = json!({ "node_name": "pve1", "started": false, "clone": { "vm_id": 900 } });
    let session = fixture.log_in(CONTAINER);
    session.apply(None, &merge(&clone, features));
    let fewer = merge(&clone, json!({ "features": { "nesting": true } }));
    session.assert_plan_error(None, &fewer, "features[0].keyctl", NEEDS_ROOT);
}

fn a_source_with_a_host_device_cannot_be_cloned() {
    let fixture = Fixture::new();
    let base = fixture.create_guest_config(VM);
    let source = json!({ "vm_id": 900, "usb": [{ "host": "046d:c52b" }] });
    fixture.log_in_as_root(VM).apply(None, &merge(&base, source));
    let clone = merge(&base, json!({ "clone": { "vm_id": 900 } }));
    fixture.log_in(VM).assert_plan_error(None, &clone, "clone[0].vm_id", "`usb0`");
}

fn a_bind_mount_keeps_its_slot() {
    let fixture = Fixture::new();
    let base = fixture.create_guest_config(CONTAINER);
    let volume = |path| json!({ "path": path, "volume": "local-lvm", "size": "1G" });
    let bind = json!({ "path": "/host", "volume": "/srv" });
    let with_mounts = |mounts| merge(&base, json!({ "mount_point": mounts }));
    let state =
        fixture.log_in_as_root(CONTAINER).apply(None, &with_mounts(json!([volume("/a"), bind])));

    let session = fixture.log_in(CONTAINER);
    let inserted = with_mounts(json!([volume("/a"), volume("/b"), bind]));
    session.assert_plan_error(Some(&state), &inserted, "mount_point[2].volume", "later slot");
    session.apply(Some(&state), &with_mounts(json!([bind, volume("/b")])));
    let options = fixture.get_guest_options(CONTAINER, "300");
    assert_eq!((&options["mp0"], &options["mp1"]), (&Json::Null, &json!("/srv,mp=/host")));
}

fn restrictions_of_9_3_block_only_that_version() {
    let pci = json!({ "device": "hostpci0", "mapping": "gpu", "rom_file": "a.rom" });
    let cases = [
        (VM, json!({ "node_name": "pve1", "hostpci": [pci] }), "hostpci[0].rom_file"),
        (USER, json!({ "user_id": "bob@pam", "password": "long enough" }), "password"),
        ("proxmox_user_token", json!({ "user_id": "root@pam", "token_name": "ci" }), "user_id"),
    ];
    let (old, new) = (Fixture::with_version(Version::V9_2), Fixture::with_version(Version::V9_3));
    for (type_name, config, path) in cases {
        new.log_in(type_name).assert_plan_error(None, &config, path, NEEDS_ROOT);
        assert_eq!(new.log_in_as_root(type_name).get_plan_errors(None, &config).0, []);
        assert_eq!(old.log_in(type_name).get_plan_errors(None, &config).0, []);
    }
}

fn a_password_change_fails_in_the_plan() {
    let fixture = Fixture::new();
    for (user_id, text) in [("bob@pam", NEEDS_ROOT), ("bob@pve", "an API token")] {
        let config = json!({ "user_id": user_id });
        let session = fixture.log_in(USER);
        let state = session.apply(None, &config);
        let with_password = merge(&config, json!({ "password": "long enough" }));
        session.assert_plan_error(Some(&state), &with_password, "password", text);
    }
}

fn a_replacement_fails_before_its_delete(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    let config = json!({ "node_name": "pve1", "vm_id": 300, "name": "web", "started": false });
    let vm = declare("web", VM, config);
    project.converge(std::slice::from_ref(&vm));
    project.declare(&[vm.with(json!({ "vm_id": 301, "kvm_arguments": "-S" }))]);
    Run::of(project.apply_command()).failed().says(NEEDS_ROOT);
    assert!(world.sandbox().requests().iter().all(|request| request.method != "DELETE"));
    assert_eq!(project.ids(), ["300"]);
}
