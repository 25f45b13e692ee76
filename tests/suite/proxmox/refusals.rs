//! What users are told when their input is bad, or Proxmox says no.

use ironbridge_sandbox::Options;
use ironbridge_tests::{
    Cli, Declaration, Engine, EngineKind, Pulumi, Run, Terraform, World, engine_trials, items,
    name_of, trials, under_both_clis,
};
use libtest_mimic::Trial;
use serde_json::json;

use super::{Api, cloud, guest, rule, web_rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![preview_names_the_bad_property as Engines];
    all.extend(under_both_clis(
        name_of!(validate_points_at_the_bad_attribute),
        validate_points_at_the_bad_attribute,
    ));
    all.extend(engine_trials![EngineKind::MAIN;
        an_infeasible_rule_shows_the_reason,
        proxmox_8_is_told_that_rules_need_9,
    ]);
    all
}

struct BadInput {
    declaration: Declaration,
    attribute: &'static str,
    property: &'static str,
    reason: &'static str,
}

fn bad_inputs() -> Vec<BadInput> {
    let rule = |values| rule("bad", 100).with(json!({ "resources": ["vm:100"] })).with(values);
    let bad = |declaration, attribute, property, reason| BadInput {
        declaration,
        attribute,
        property,
        reason,
    };
    let on_resources = json!({ "type": "resource-affinity", "affinity": "positive" });
    let not_a_guest = "must be a guest id such as";
    vec![
        bad(rule(json!({ "type": "colocation" })), "type", "type", "must be one of"),
        bad(rule(on_resources), "nodes", "nodes", "must not be set on a resource-affinity rule"),
        bad(rule(json!({ "resources": ["vm-100"] })), "resources", "resources", not_a_guest),
        bad(
            guest(100).with(json!({ "resource_id": "100" })),
            "resource_id",
            "resourceId",
            not_a_guest,
        ),
    ]
}

fn validate_points_at_the_bad_attribute(cli: Cli) {
    let world = world();
    let project = Terraform::new(&world, cli);
    for BadInput { declaration, attribute, reason, .. } in bad_inputs() {
        project.declare(&[declaration]);
        let run = project.run(&["validate", "-json"]).failed();
        let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
        let [problem] = items(&report["diagnostics"]) else { panic!("not one problem in {run}") };
        let marked_line = problem["snippet"]["code"].as_str().unwrap_or_default();
        assert!(marked_line.trim().starts_with(&format!("\"{attribute}\":")), "in {run}");
        run.says(reason);
    }
    assert_eq!(world.sandbox().requests(), []);
}

fn preview_names_the_bad_property() {
    let world = world();
    let project = Pulumi::new(&world);
    for BadInput { declaration, property, reason, .. } in bad_inputs() {
        project.declare(&[declaration]);
        project.run(&["preview"]).failed().says(&format!("Invalid {property}")).says(reason);
    }
    assert_eq!(world.sandbox().requests(), []);
}

fn an_infeasible_rule_shows_the_reason(kind: EngineKind) {
    let world = world();
    let project = kind.project(&world);
    let rival = Declaration { depends_on: vec!["web".into()], ..rule("rival", 100) };
    project.declare(&[&web_rule()[..], &[rival]].concat());

    let run = Run::of(project.apply_command()).failed();
    run.says("Cannot create HA rule 'rival'").says("is already used in another node affinity rule");
    assert_eq!(project.ids(), ["vm:100", "web"]);
    assert_eq!(Api::of(&world).rule_names(), ["web"]);
}

fn proxmox_8_is_told_that_rules_need_9(kind: EngineKind) {
    let world = World::with_sandbox(
        cloud(),
        Options { proxmox_version: ironbridge_sandbox::proxmox::Version::V8, ..Options::default() },
    );
    let project = kind.project(&world);
    project.declare(&web_rule());
    Run::of(project.apply_command()).failed().says("HA rules need Proxmox VE 9");
    assert_eq!(project.ids(), ["vm:100"]);
}
