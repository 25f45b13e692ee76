//! Ids, deletion policies, and input or replies that must not be acted on.

use ironbridge_core::Action;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{
    Cli, Declaration, Direct, Engine, Terraform, read_file, trials, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::configs::*;
use super::{ADMIN, LOCATION, admin, declare, object, sent, world};

pub fn trials() -> Vec<Trial> {
    trials![
        unfit_configurations_are_refused_before_any_request,
        a_missing_project_is_named as Engines,
        a_node_pool_is_imported_by_each_form_of_id,
        a_node_pool_is_imported_by_its_identity as Engines,
        state_without_an_identity_plans_no_change as Engines,
        only_googles_own_not_found_means_gone,
        each_deletion_policy_is_honoured,
        the_providers_deletion_policy_is_the_default as Engines,
        a_provider_block_and_module_for_the_official_provider_are_valid as Engines,
    ]
}

fn user() -> Declaration {
    declare("user", CLUSTER, small_cluster("user"))
}

fn pool() -> Declaration {
    declare("pool", NODE_POOL, node_pool("pool", "user"))
}

fn unfit_configurations_are_refused_before_any_request() {
    let world = world();
    let abroad = "projects/sandbox/locations/europe-west1/bareMetalClusters/user";
    for (declaration, change, reason) in [
        (user(), json!({ "name": "user:unenroll" }), "short name"),
        (user(), json!({ "name": "other/bareMetalNodePools/pool" }), "short name"),
        (user(), json!({ "name": ".." }), "not a valid name"),
        (user(), json!({ "load_balancer": bgp_lb() }), "together with `bgp_lb_config`"),
        (user(), json!({ "load_balancer": { "manual_lb_config": null } }), "must be set, unless"),
        (user(), json!({ "deletion_policy": "UNENROLL" }), "must be one of"),
        (pool(), json!({ "bare_metal_cluster": abroad }), "is not in project sandbox at us-west1"),
    ] {
        let config = declaration.with(change).config;
        let refusal = Direct::new(&world).apply(declaration.resource(), None, &config).unwrap_err();
        assert!(refusal.to_string().contains(reason), "{refusal}");
    }
    assert_eq!(world.sandbox().requests(), []);
}

fn a_missing_project_is_named() {
    let mut world = world();
    world.variables.remove("GOOGLE_PROJECT");
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&[admin()]);
    project.run(&["plan"]).failed().says("Set `project` on the resource or on the provider");
}

fn a_node_pool_is_imported_by_each_form_of_id() {
    let world = world();
    let (direct, resource) = (Direct::new(&world), pool().resource());
    direct.apply(user().resource(), None, &user().config).unwrap();
    let (_, state) = direct.apply(resource, None, &pool().config).unwrap();
    for id in [state.id(), "sandbox/us-west1/user/pool", "us-west1/user/pool"] {
        assert_eq!(direct.import(resource, id).unwrap().id(), state.id());
    }
    let of_cluster = format!("{LOCATION}/bareMetalClusters/user");
    for id in ["pool", "user/pool", "us-west1//pool", "us-west1/user/pool:unenroll", &of_cluster] {
        let refusal = direct.import(resource, id).unwrap_err().to_string();
        assert!(refusal.contains("or LOCATION/CLUSTER/NAME."), "{id}: {refusal}");
    }
}

fn a_node_pool_is_imported_by_its_identity() {
    let world = world();
    let direct = Direct::new(&world);
    for each in [user(), pool()] {
        direct.apply(each.resource(), None, &each.config).unwrap();
    }
    let full_name = format!("{LOCATION}/bareMetalClusters/user");
    for (project_id, cluster) in [(json!("sandbox"), "user"), (Json::Null, &full_name)] {
        let project = Terraform::new(&world, Cli::Terraform);
        project.declare(&[pool()]);
        project.write(&format!(
            r#"import {{
              to       = {}
              identity = {{ project = {project_id}, location = "us-west1", bare_metal_cluster = "{cluster}", name = "pool" }}
            }}"#,
            pool().address()
        ));
        project.apply().says("1 imported, 0 added");
    }
    assert_eq!(sent(&world, "PATCH"), []);
}

/// OpenTofu writes such state, as did older versions of the official provider.
fn state_without_an_identity_plans_no_change() {
    let world = world();
    let [tofu, terraform] = [Cli::Tofu, Cli::Terraform].map(|cli| Terraform::new(&world, cli));
    tofu.converge(&[admin()]);
    let state = read_file(&tofu.state_file());
    assert!(!state.contains(r#""identity""#));
    write_file(&terraform.state_file(), state.replace("opentofu.org", "terraform.io"));
    terraform.declare(&[admin()]);
    terraform.apply().says("0 added, 0 changed");
    assert!(read_file(&terraform.state_file()).contains(r#""identity""#));
}

fn only_googles_own_not_found_means_gone() {
    let world = world();
    let (direct, resource) = (Direct::new(&world), admin().resource());
    let (_, state) = direct.apply(resource, None, &admin().config).unwrap();
    let denied = r#"{"error": {"status": "PERMISSION_DENIED", "message": "no"}}"#;
    for answer in [Answer::status(404).body("<html>"), Answer::status(403).body(denied)] {
        world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)));
        direct.refresh(resource, &state).unwrap_err();
    }
    // This reply is no object either, so it is asked for again.
    world.sandbox().inject(Fault::new(Effect::AnswerBefore(Answer::status(200).body("{}"))));
    assert_eq!(direct.refresh(resource, &state).unwrap(), Some(state));
}

fn each_deletion_policy_is_honoured() {
    for (declaration, policy, succeeds, stays) in [
        (user(), "DELETE", true, false),
        (user(), "PREVENT", false, true),
        (user(), "ABANDON", true, true),
        (admin(), "UNENROLL", true, false),
        (admin(), "PREVENT", false, true),
        (admin(), "ABANDON", true, true),
    ] {
        let world = world();
        let (direct, resource) = (Direct::new(&world), declaration.resource());
        let (_, state) = direct.apply(resource, None, &declaration.config).unwrap();
        let config = declaration.with(json!({ "deletion_policy": policy })).config;
        let (action, state) = direct.apply(resource, Some(&state), &config).unwrap();
        assert_eq!(action == Action::NoChange, policy == "DELETE");
        assert_eq!(direct.delete(resource, &state).is_ok(), succeeds, "{policy}");
        assert_eq!(!object(&world, state.id()).is_null(), stays, "{policy}");
        assert_eq!(sent(&world, "PATCH"), []);
    }
}

fn the_providers_deletion_policy_is_the_default() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(r#"provider "google" { deletion_policy = "PREVENT" }"#);
    project.converge(&[user()]);
    project.run(&["destroy", "-auto-approve"]).failed().says("policy is PREVENT");

    // State from an upstream that had no policy yet.
    let state = read_file(&project.state_file());
    write_file(&project.state_file(), state.replace(r#""PREVENT""#, "null"));
    project.expect_no_changes();
    project.run(&["destroy", "-auto-approve"]).failed().says("policy is PREVENT");
    assert_eq!(sent(&world, "DELETE"), []);
}

fn a_provider_block_and_module_for_the_official_provider_are_valid() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(
        r#"terraform {
          provider_meta "google" { module_name = "blueprints/terraform/example/v1.0.0" }
        }
        provider "google" {
          region                  = "us-west1"
          default_labels          = { team = "a" }
          compute_custom_endpoint = "https://compute.example.com/compute/v1/"
          batching { enable_batching = false }
        }"#,
    );
    project.converge(&[admin()]);
    assert_eq!(project.ids(), [ADMIN]);
}
