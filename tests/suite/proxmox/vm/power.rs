//! When a VM is restarted, and what its guest agent is asked.

use ironbridge_sandbox::{Answer, Effect, Fault, Gate};
use ironbridge_tests::{block_on, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Lab, expect_said, resource, with};

pub fn trials() -> Vec<Trial> {
    trials![
        only_what_is_pending_restarts_it,
        a_restart_can_be_left_to_the_user,
        removed_blocks_reach_proxmox,
        a_failed_update_leaves_it_running,
        addresses_come_from_the_agent,
        a_plan_does_not_wait_for_a_silent_agent,
        a_refusal_ends_the_wait_for_the_agent,
        a_protected_vm_is_not_even_stopped,
        it_can_restart_once_after_creation,
        a_windows_machine_stays_pinned,
    ]
}

fn only_what_is_pending_restarts_it() {
    let lab = Lab::new();
    let mut config =
        json!({ "network_device": [{}], "initialization": {}, "agent": { "enabled": true } });
    let mut state = lab.create(&config);
    let changes = [
        (json!({ "name": "web", "tags": ["a"], "on_boot": false, "tablet_device": false }), false),
        (json!({ "network_device": [{ "vlan_id": 7 }, {}], "cpu": { "limit": 1 } }), false),
        (json!({ "disk": [{ "interface": "scsi1" }] }), false),
        (
            json!({ "disk": [{ "interface": "scsi1", "size": 9, "datastore_id": "shared", "backup": false }] }),
            false,
        ),
        (json!({ "agent": { "enabled": true, "timeout": "1m", "trim": true } }), false),
        (json!({ "memory": { "dedicated": 1024 }, "cpu": { "cores": 2 } }), true),
        (
            json!({ "disk": [{ "interface": "scsi1", "size": 10, "datastore_id": "shared", "ssd": true }] }),
            true,
        ),
        (json!({ "initialization": { "ip_config": [{ "ipv4": { "address": "dhcp" } }] } }), true),
        (json!({ "initialization": { "datastore_id": "shared" } }), true),
        (json!({ "cdrom": { "file_id": "none" } }), true),
        (json!({ "cdrom": { "file_id": "none", "interface": "sata1" } }), true),
        (json!({ "node_name": "pve2", "migrate": true }), false),
    ];
    for (change, restarts) in changes {
        let starts = lab.starts();
        config = with(&config, change.clone());
        state = lab.update(&state, &config);
        assert_eq!(lab.starts() - starts, usize::from(restarts), "{change}");
        assert_eq!(
            lab.options(&state),
            lab.api.get(&Lab::path(&state, "config")),
            "{change} is pending"
        );
    }

    lab.set_behind_our_back(&state, &[("kvm", "0")]);
    let starts = lab.starts();
    lab.update(&state, &with(&config, json!({ "name": "www" })));
    assert_eq!(lab.starts(), starts, "someone else's pending change restarted it");
}

fn a_restart_can_be_left_to_the_user() {
    let lab = Lab::new();
    let config = json!({ "reboot_after_update": false, "tpm_state": {} });
    let config_then = with(&config, json!({ "cpu": { "cores": 2 } }));
    let outcome = lab.attempt(Some(&lab.create(&config)), &config_then);
    assert!(!outcome.diagnostics.has_errors());
    expect_said(&outcome, "leaves to you: cores");
    let state = lab.refresh(&outcome.instance.unwrap());
    assert_eq!(lab.options(&state)["cores"], 1);
    assert_eq!(lab.plan(Some(&state), &config_then).changes, []);

    let moved =
        with(&config_then, json!({ "name": "web", "tpm_state": { "datastore_id": "shared" } }));
    expect_said(&lab.attempt(Some(&state), &moved), "must be off to move tpmstate0");
    assert_eq!((lab.starts(), lab.option(&state, "name")), (1, String::new()));
}

fn removed_blocks_reach_proxmox() {
    let lab = Lab::new();
    let bare = json!({ "network_device": [] });
    let keys = |options: Json| {
        let keys = options.as_object().unwrap().keys().cloned();
        Vec::from_iter(keys.filter(|key| !key.starts_with("unused")))
    };
    let full = json!({
        "cpu": { "units": 50, "limit": 1, "hotplugged": 1 },
        "efi_disk": { "type": "4m" }, "tpm_state": { "version": "v1.2" }, "cdrom": { "file_id": "none" },
        "network_device": [{}], "serial_device": [{}], "audio_device": {}, "startup": { "order": 1 },
        "rng": [{ "source": "/dev/urandom" }], "watchdog": { "enabled": true },
        "usb": [{ "host": "spice" }], "virtiofs": [{ "mapping": "media" }],
        "initialization": {
            "upgrade": false, "dns": { "domain": "lab.example" },
            "ip_config": [{ "ipv4": { "address": "dhcp" } }], "user_account": { "password": "a secret" },
        },
    });
    let stripped = lab.update(&lab.create(&full), &bare);
    assert_eq!(keys(lab.options(&stripped)), keys(lab.options(&lab.create(&bare))));
}

fn a_failed_update_leaves_it_running() {
    let lab = Lab::new();
    let state = lab.create(&json!({ "tpm_state": {} }));
    let outcome = lab.attempt(Some(&state), &json!({ "tpm_state": { "datastore_id": "missing" } }));
    expect_said(&outcome, "storage 'missing' does not exist");
    assert_eq!(lab.writes_to("/status/shutdown"), 1);
    assert_eq!(outcome.instance.unwrap().value, state.value);
}

fn with_agent() -> Json {
    json!({
        "agent": { "enabled": true }, "network_device": [{ "mac_address": "BC:24:11:00:00:01" }],
        "initialization": { "ip_config": [{ "ipv4": { "address": "192.0.2.5/24" } }] },
    })
}

fn not_running() -> Effect {
    Effect::AnswerBefore(Answer::status(500).reason("QEMU guest agent is not running"))
}

fn addresses_come_from_the_agent() {
    let lab = Lab::new();
    lab.world.sandbox().inject(Fault::new(not_running()).matching("/agent/").times(3));
    let state = lab.attempt(None, &with_agent()).instance.unwrap();
    let shown = Json::from(&state.value);
    assert_eq!(shown["ipv4_addresses"], json!([["127.0.0.1"], ["192.0.2.5"]]));
    assert_eq!(shown["network_interface_names"], json!(["lo", "eth0"]));
    assert_eq!(shown["mac_addresses"], json!(["00:00:00:00:00:00", "BC:24:11:00:00:01"]));

    let other =
        json!({ "initialization": { "ip_config": [{ "ipv4": { "address": "192.0.2.6/24" } }] } });
    let state = lab.attempt(Some(&state), &with(&with_agent(), other)).instance.unwrap();
    assert_eq!(state.value["ipv4_addresses"][1][0].as_str(), Some("192.0.2.6"));

    let plan = lab.plan(Some(&state), &json!({ "mac_addresses": ["02:00:00:00:00:01"] }));
    assert!(plan.warnings.to_string().contains("mac_addresses has no effect"));
}

fn a_plan_does_not_wait_for_a_silent_agent() {
    let lab = Lab::new();
    let state = lab.create(&with_agent());
    let sandbox = lab.world.sandbox();
    let asked = || sandbox.requests().iter().filter(|it| it.path.contains("/agent/")).count();
    let before = asked();
    sandbox.inject(Fault::new(not_running()).matching("/agent/"));
    assert_eq!((lab.refresh(&state), asked()), (state.clone(), before + 1));

    // This one never answers at all, so a refresh that waited would never end.
    let gate = Gate::new();
    sandbox.inject(
        Fault::new(Effect::StallBefore(gate.clone())).matching("/agent/").times(usize::MAX),
    );
    assert_eq!(lab.refresh(&state), state);
    assert!(gate.is_reached());
}

fn a_refusal_ends_the_wait_for_the_agent() {
    let lab = Lab::new();
    let forbidden = Effect::AnswerBefore(Answer::status(403).reason("Permission check failed"));
    lab.world.sandbox().inject(Fault::new(forbidden).matching("/agent/"));
    let outcome = lab.attempt(None, &with_agent());
    assert!(!outcome.diagnostics.has_errors());
    expect_said(&outcome, "VM.GuestAgent.Audit");
    assert!(outcome.instance.unwrap().value["ipv4_addresses"].is_zero());
}

fn a_protected_vm_is_not_even_stopped() {
    let lab = Lab::new();
    let state = lab.create(&json!({ "protection": true }));
    expect_said(&block_on(lab.direct.provider.delete(resource(), &state, None)), "protected");
    assert_eq!(lab.refresh(&state).value["started"].as_bool(), Some(true));
}

fn it_can_restart_once_after_creation() {
    let lab = Lab::new();
    lab.create(&with(&with_agent(), json!({ "reboot": true })));
    assert_eq!((lab.starts(), lab.writes_to("/status/shutdown")), (2, 1));
}

fn a_windows_machine_stays_pinned() {
    let lab = Lab::new();
    let state = lab.create(&json!({ "machine": "q35", "operating_system": { "type": "win11" } }));
    assert!(lab.option(&state, "machine").starts_with("pc-q35-"));
}
