//! The programs in `examples/programs` on Pulumi's published `gcp` SDKs run unchanged.

use std::os::unix::fs::symlink;

use ironbridge_tests::{Pulumi, Tier, World, programs, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::{object, world};
use crate::sdk_programs::program;

pub fn trials() -> Vec<Trial> {
    Tier::Engines.assign_all(trials![typescript, python, kotlin,])
}

fn typescript() {
    let world = world();
    go_through_life_cycle(&world, &program(&world, "google-admin-cluster-typescript"));
}

fn python() {
    let world = world();
    go_through_life_cycle(&world, &program(&world, "google-admin-cluster-python"));
}

fn kotlin() {
    let world = world();
    let project = program(&world, "google-admin-cluster-kotlin");
    let built = programs::get_tool_path("java/program/target");
    symlink(built, project.folder.join("target")).expect("the folder is new");
    go_through_life_cycle(&world, &project);
}

fn go_through_life_cycle(world: &World, project: &Pulumi) {
    project.run(&["config", "set", "gcp:project", "my-project"]).succeeded();
    // A plugin that reports an older version than the SDK's draws a warning.
    project.up().expect(&[("admin", "create")]).run.never_says("warning: resource plugin");
    let id = project.state()["admin"]["id"].as_str().expect("it has an id").to_owned();
    assert!(id.starts_with("projects/my-project/locations/us-west1/bareMetalAdminClusters/admin-"));
    let cluster = object(world, &id);
    assert_eq!(cluster["proxy"]["noProxy"], json!(["10.0.0.0/8"]));
    assert_eq!(cluster["annotations"], json!({ "team": "platform" }));
    let outputs =
        json!({ "endpoint": "10.200.0.5:443", "membership": cluster["fleet"]["membership"] });
    assert_eq!(project.outputs(), outputs);

    project.run(&["config", "set", "version", "1.31.0"]).succeeded();
    project.up().expect(&[("admin", "update")]);
    assert_eq!(object(world, &id)["bareMetalVersion"], "1.31.0");
    project.expect_no_changes();
    project.destroy().run.says("still exists");
}
