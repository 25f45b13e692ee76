//! What Pulumi asks of a provider beyond the life cycle.

use ironbridge_sandbox::proxmox::API_TOKEN;
use ironbridge_tests::{Engine, Pulumi, Tier, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use crate::proxmox::{Api, web_rule, world};

const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const GUEST: &str = "proxmoxve:index/haresource:Haresource";

pub fn trials() -> Vec<Trial> {
    Tier::Engines.assign_all(trials![
        secret_inputs_stay_secret,
        credentials_are_secret_even_if_the_program_forgets,
        a_preview_passes_unknowns_on_and_only_reads,
        a_preview_works_with_unknown_settings,
        ignored_changes_survive_an_update,
        a_rule_is_deleted_before_it_is_replaced,
        a_refresh_sees_drift_and_deletion,
    ])
}

/// The guest `vm:100` and the rule `web`, with further properties and options for the rule.
fn program(properties: Json, options: Json) -> Json {
    let mut rule = json!({
        "rule": "web", "type": "node-affinity", "resources": ["${guest.id}"], "nodes": { "pve1": 1 },
    });
    rule.as_object_mut().unwrap().extend(properties.as_object().unwrap().clone());
    json!({ "resources": {
        "guest": { "type": GUEST, "properties": { "resourceId": "vm:100" } },
        "web": { "type": "proxmoxve:index/harule:Harule", "properties": rule, "options": options },
    }})
}

fn comment_elsewhere(api: &Api, comment: &str) {
    api.send(
        Method::PUT,
        "cluster/ha/rules/web",
        &[("type", "node-affinity"), ("comment", comment)],
    );
}

fn secret_inputs_stay_secret() {
    let world = world();
    let (project, api) = (Pulumi::new(&world), Api::of(&world));
    let expect_hidden = |output: ironbridge_tests::Run| {
        output.never_says("hush");
        let rule = &project.state()["web"];
        assert!(!rule.to_string().contains("hush"), "{rule:#}");
        assert!(rule["outputs"]["comment"]["ciphertext"].is_string(), "{rule:#}");
        assert_eq!(rule["outputs"]["rule"], "web", "the rest stays readable");
    };
    for comment in ["hush at create", "hush at update"] {
        project.write(&program(json!({ "comment": { "fn::secret": comment } }), json!({})));
        project.preview().run.never_says("hush");
        expect_hidden(project.up().run);
        assert_eq!(api.rule("web")["comment"], comment);
    }
    comment_elsewhere(&api, "hush at refresh");
    expect_hidden(project.refresh().run);
}

fn credentials_are_secret_even_if_the_program_forgets() {
    let mut world = world();
    world.variables.remove("PROXMOX_VE_API_TOKEN");
    let project = Pulumi::new(&world);
    let mut program = program(json!({}), json!({}));
    program["config"] = json!({ "proxmoxve:apiToken": { "value": API_TOKEN } });
    project.write(&program);
    project.up().expect(&[("guest", "create"), ("web", "create")]);

    let stack = project.export().to_string();
    assert!(stack.contains("apiToken") && !stack.contains(API_TOKEN), "{stack}");
    project.destroy().expect(&[("guest", "delete"), ("web", "delete")]);
}

fn a_preview_passes_unknowns_on_and_only_reads() {
    let world = world();
    let project = Pulumi::new(&world);
    project.write(&program(json!({ "comment": "${guest.state}" }), json!({})));
    let preview = project.preview().expect(&[("guest", "create"), ("web", "create")]);

    let inputs = &preview.steps[1]["new"]["inputs"];
    assert_eq!(inputs["resources"], json!([UNKNOWN]));
    assert_eq!(inputs["comment"], "started", "a default is known before the create");
    let paths: Vec<_> =
        world.sandbox().requests().into_iter().map(|it| it.method + &it.path).collect();
    assert_eq!(paths, ["GET/api2/json/nodes"], "only the rule's node is checked");
}

fn a_preview_works_with_unknown_settings() {
    let world = world();
    let project = Pulumi::new(&world);
    let mut program = program(json!({}), json!({ "provider": "${late}" }));
    program["resources"]["late"] =
        json!({ "type": "pulumi:providers:proxmoxve", "properties": { "tmpDir": "${guest.id}" } });
    project.write(&program);
    project.preview().expect(&[("guest", "create"), ("web", "create")]);
    project.up();
    assert_eq!(Api::of(&world).rule_names(), ["web"]);
}

fn ignored_changes_survive_an_update() {
    let world = world();
    let (project, api) = (Pulumi::new(&world), Api::of(&world));
    let write =
        |properties| project.write(&program(properties, json!({ "ignoreChanges": ["comment"] })));
    write(json!({ "comment": "ours" }));
    project.up();
    comment_elsewhere(&api, "theirs");
    project.refresh();

    write(json!({ "comment": "ours again" }));
    project.preview().expect(&[]);
    write(json!({ "comment": "ours again", "strict": true }));
    project.up().expect(&[("web", "update")]);
    let rule = api.rule("web");
    assert_eq!((&rule["comment"], &rule["strict"]), (&json!("theirs"), &json!(1)));
}

/// Proxmox refuses a second node rule for the guest, so creating first would fail.
fn a_rule_is_deleted_before_it_is_replaced() {
    let world = world();
    let project = Pulumi::new(&world);
    project.write(&program(json!({}), json!({})));
    project.up();
    project.write(&program(json!({ "rule": "renamed" }), json!({})));
    let steps = ["delete-replaced", "replace", "create-replacement"].map(|step| ("web", step));
    let deployment = project.up().expect(&steps);

    let replace = deployment.steps.iter().find(|step| step["op"] == "replace").unwrap();
    assert_eq!(replace["detailedDiff"]["rule"]["diffKind"], "update-replace");
    assert_eq!(Api::of(&world).rule_names(), ["renamed"]);
}

fn a_refresh_sees_drift_and_deletion() {
    let world = world();
    let (project, api) = (Pulumi::new(&world), Api::of(&world));
    project.declare(&web_rule());
    project.up();

    comment_elsewhere(&api, "drifted");
    project.refresh();
    assert_eq!(project.state()["web"]["outputs"]["comment"], "drifted");
    project.up().expect(&[("web", "update")]);
    assert_eq!(api.rule("web").get("comment"), None);

    api.send(Method::DELETE, "cluster/ha/rules/web", &[]);
    project.refresh();
    project.up().expect(&[("web", "create")]);
}
