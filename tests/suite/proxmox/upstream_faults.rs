//! Changes that fail under the upstream provider, and must work here.

use ironbridge_tests::{
    Cli, Declaration, Engine, EngineKind, Terraform, engine_trials, name_of, with_peer,
};
use libtest_mimic::Trial;
use serde_json::json;

use super::{Api, cloud, guest, rule, web_rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = vec![with_peer(name_of!(upstream_still_fails), cloud(), upstream_still_fails)];
    all.extend(engine_trials![EngineKind::MAIN;
        a_disabled_rule_is_enabled_again,
        priority_zero_stays_as_written,
        comments_arrive_as_written,
        another_resource_id_moves_ha_to_that_guest,
    ]);
    all
}

const RULE_COMMENTS: [&str; 5] = ["café", "done ✓", "a%20b", "one\ntwo", "100% + a=b&c;d"];

fn web_rule_with(values: serde_json::Value) -> Vec<Declaration> {
    let [guest, rule] = web_rule();
    vec![guest, rule.with(values)]
}

fn a_disabled_rule_is_enabled_again(kind: EngineKind) {
    let world = world();
    let (project, api) = (kind.project(&world), Api::of(&world));
    project.converge(&web_rule_with(json!({ "disable": true })));
    assert_eq!(api.rule("web")["disable"], 1);
    project.converge(&web_rule_with(json!({ "disable": false })));
    assert_eq!(api.rule("web").get("disable"), None);
}

fn priority_zero_stays_as_written(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    let program = web_rule_with(json!({ "nodes": { "pve1": 0, "pve2": 1 } }));
    project.converge(&program);
    assert_eq!(Api::of(&world).rule("web")["nodes"], "pve1,pve2:1");
    assert_eq!(project.values(&program)["web"]["nodes"], program[1].config["nodes"]);
}

fn comments_arrive_as_written(kind: EngineKind) {
    let world = world();
    let (project, api) = (kind.project(&world), Api::of(&world));
    // The second round updates each rule to another's comment.
    for round in 0..2 {
        let comments = || (100..).zip(RULE_COMMENTS.iter().cycle().skip(round).take(5));
        let objects = comments().flat_map(|(vmid, comment)| {
            let on_one_line = json!({ "comment": comment.replace('\n', " ") });
            let rule = rule(&format!("rule_{vmid}"), vmid).with(json!({ "comment": comment }));
            [guest(vmid).with(on_one_line), rule]
        });
        project.converge(&objects.collect::<Vec<_>>());
        for (vmid, comment) in comments() {
            assert_eq!(api.rule(&format!("rule_{vmid}"))["comment"], *comment);
        }
    }
}

fn another_resource_id_moves_ha_to_that_guest(kind: EngineKind) {
    let world = world();
    let (project, api) = (kind.project(&world), Api::of(&world));
    let [guest, rule] = web_rule();
    project.converge(&web_rule());
    // Deleting the old HA resource also deletes the rule that it leaves empty.
    project.converge(&[guest.with(json!({ "resource_id": "vm:101" })), rule]);
    assert_eq!(api.resource_ids(), ["vm:101"]);
    assert_eq!(api.rule("web")["resources"], "vm:101");
}

/// Keeps the list of differences true, and shows that the sandbox has Proxmox's quirks.
fn upstream_still_fails() {
    let guest_with = |values| vec![guest(100).with(values)];
    let mut changes = vec![
        (web_rule_with(json!({ "disable": true })), web_rule_with(json!({ "disable": false }))),
        (vec![], web_rule_with(json!({ "nodes": { "pve1": 0 } }))),
        (vec![], guest_with(json!({ "comment": "done ✓" }))),
        (vec![guest(100)], guest_with(json!({ "resource_id": "vm:101" }))),
        (web_rule().into(), vec![guest(101), rule("web", 101)]),
    ];
    let commented = |comment| (vec![], web_rule_with(json!({ "comment": comment })));
    changes.extend(RULE_COMMENTS[..4].iter().map(commented));
    for (before, after) in changes {
        let world = world();
        let project = Terraform::new(&world, Cli::Terraform);
        project.switch_to_peer();
        if !before.is_empty() {
            project.declare(&before);
            project.apply();
        }
        project.declare(&after);
        let run = project.try_apply().failed();
        assert!(run.mentions("inconsistent result") || run.mentions("500"), "{run}");
    }
}
