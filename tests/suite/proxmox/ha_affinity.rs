//! The `affinity` of node rules, and negative rules on a cluster whose HA manager is starting.

use std::time::{Duration, Instant};

use ironbridge_sandbox::Options;
use ironbridge_sandbox::proxmox::Version;
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::fixture::{Fixture, assert_contains, merge};

const RULE: &str = "proxmox_harule";

pub fn trials() -> Vec<Trial> {
    trials![
        a_positive_node_rule_plans_no_change_on_any_version,
        a_negative_node_rule_is_written_imported_and_reverted,
        a_negative_node_rule_takes_no_priorities,
        an_older_version_is_told_what_a_negative_rule_needs,
        a_negative_rule_waits_for_the_ha_manager,
        an_invalid_negative_rule_fails_without_waiting,
    ]
}

fn create_fixture(options: Options) -> Fixture {
    let fixture = Fixture::with_options(options);
    for sid in ["vm:100", "vm:101"] {
        fixture.api.post("cluster/ha/resources", &[("sid", sid)]);
    }
    fixture
}

fn create_node_rule(affinity: Option<&str>) -> Json {
    json!({
        "rule": "home", "type": "node-affinity", "resources": ["vm:100"], "nodes": { "pve1": 0 },
        "affinity": affinity,
    })
}

fn a_positive_node_rule_plans_no_change_on_any_version() {
    for proxmox_version in [Version::V9_2, Version::V9_3] {
        let fixture = create_fixture(Options { proxmox_version, ..Options::default() });
        let session = fixture.log_in(RULE);
        for affinity in [None, Some("positive")] {
            let config = create_node_rule(affinity);
            let state = session.apply(None, &config);
            let state = session.apply(Some(&state), &merge(&config, json!({ "strict": true })));
            assert_eq!(state.value["affinity"].as_str(), affinity);
            assert_eq!(session.generate_config(&session.import("home"))["affinity"], Json::Null);
            session.delete(&state);
        }
    }
}

fn a_negative_node_rule_is_written_imported_and_reverted() {
    let fixture = create_fixture(Options::default());
    let session = fixture.log_in(RULE);
    let mut state = None;
    for affinity in [Some("negative"), None, Some("negative"), Some("positive")] {
        state = Some(session.apply(state.as_ref(), &create_node_rule(affinity)));
        assert_eq!(fixture.api.rule("home")["affinity"], affinity.unwrap_or("positive"));
        let generated = session.generate_config(&session.import("home"));
        assert_eq!(generated["affinity"].as_str(), affinity.filter(|it| *it == "negative"));
    }
}

fn a_negative_node_rule_takes_no_priorities() {
    let config = merge(&create_node_rule(Some("negative")), json!({ "nodes": { "pve1": 1 } }));
    Fixture::new().log_in(RULE).assert_plan_error(None, &config, "nodes", "priorities");
}

fn an_older_version_is_told_what_a_negative_rule_needs() {
    let fixture = create_fixture(Options { proxmox_version: Version::V9_2, ..Options::default() });
    let (session, negative) = (fixture.log_in(RULE), create_node_rule(Some("negative")));
    // Without a node rule to read, a plan cannot tell an updated 9.2 from this one.
    let outcome = session.try_apply(None, &negative);
    assert_contains(&outcome.diagnostics, "pve-ha-manager 5.2.5");
    assert_eq!((outcome.instance, fixture.api.rule_names().len()), (None, 0));

    let state = session.apply(None, &create_node_rule(None));
    session.assert_plan_error(Some(&state), &negative, "affinity", "pve-ha-manager 5.2.5");
}

fn a_negative_rule_waits_for_the_ha_manager() {
    let apart = json!({
        "rule": "apart", "type": "resource-affinity", "affinity": "negative",
        "resources": ["vm:100", "vm:101"],
    });
    for config in [apart, create_node_rule(Some("negative"))] {
        let proxmox_ha_manager_delay = Duration::from_secs(2);
        let fixture = create_fixture(Options { proxmox_ha_manager_delay, ..Options::default() });
        fixture.log_in(RULE).apply(None, &config);
        assert_eq!(fixture.api.rule_names(), [config["rule"].as_str().unwrap()]);
    }
}

fn an_invalid_negative_rule_fails_without_waiting() {
    let every_node = json!({ "nodes": { "pve1": 0, "pve2": 0, "pve3": 0 } });
    let unmanaged = json!({ "resources": ["vm:105"] });
    for (delay_seconds, values, text) in
        [(0, every_node, "all cluster nodes"), (600, unmanaged, "unmanaged")]
    {
        let proxmox_ha_manager_delay = Duration::from_secs(delay_seconds);
        let fixture = create_fixture(Options { proxmox_ha_manager_delay, ..Options::default() });
        let (config, started) =
            (merge(&create_node_rule(Some("negative")), values), Instant::now());
        assert_contains(&fixture.log_in(RULE).try_apply(None, &config).diagnostics, text);
        assert!(started.elapsed() < Duration::from_secs(25));
    }
}
