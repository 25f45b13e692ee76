//! Adopting Pulumi projects, whose Go provider lies in Pulumi's plugin cache.

use std::process::Command;

use ironbridge_tests::{Pulumi, Run, World, lab, programs, read_file, trials, write_file};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{
    as_saved_on_windows, expect_refusal, files, path_with_ironbridge, stand_in, upstream_runs,
    write_upstream,
};
use crate::proxmox;

pub fn trials() -> Vec<Trial> {
    trials![
        a_project_as_saved_on_windows_goes_there_and_back as Engines,
        an_unserved_type_in_any_stack_is_named as Engines,
        from_the_go_bridge_and_back as OpenStack,
    ]
}

fn guest(comment: &str) -> String {
    format!(
        "# Our cluster.\nname: project\nruntime: yaml\n\nresources:\n    guest:   # the first\n        \
         type: proxmoxve:Haresource\n        properties: {{ resourceId: 'vm:100', comment: {comment} }}\n"
    )
}

/// A project on `upstream`, which is a shell command.
fn deployed<'a>(world: &'a World, upstream: &str, program: &str) -> Pulumi<'a> {
    let (package, version) =
        (world.cloud.upstream.pulumi_package, world.cloud.upstream.pulumi_version);
    let cached = format!(".pulumi/plugins/resource-{package}-v{version}/pulumi-resource-{package}");
    write_upstream(world, &world.home().join(cached), upstream);
    let mut project = Pulumi::new(world);
    project.variables.insert("PATH".to_owned(), path_with_ironbridge());
    write_file(&project.folder.join("Pulumi.yaml"), program);
    assert!(upstream_runs(world, || project.up()));
    project
}

/// `ironbridge adopt`, with the environment that the project's engine gets.
fn adopt(world: &World, project: &Pulumi, options: &[&str]) -> Command {
    let mut command = world.ironbridge(&["adopt", project.folder.to_str().unwrap()]);
    let engine = project.command(&[]);
    command.args(options).envs(engine.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// `program` gives the project file for a text to change, which must update one resource.
fn round_trip(world: &World, upstream: &str, program: impl Fn(&str) -> String) {
    let project = deployed(world, upstream, &program("first"));
    let (project_file, before) = (project.folder.join("Pulumi.yaml"), files(&project.folder));
    Run::of(adopt(world, &project, &["--check"])).succeeded().says("Ready");
    assert_eq!(files(&project.folder), before);

    Run::of(adopt(world, &project, &[])).succeeded().says("Commit: .ironbridge, Pulumi.yaml");
    let adopted = files(&project.folder);
    Run::of(adopt(world, &project, &[])).succeeded().says("Adopted");
    assert_eq!(files(&project.folder), adopted);
    assert!(!upstream_runs(world, || project.expect_no_changes()));
    write_file(&project_file, read_file(&project_file).replace("first", "second"));
    assert!(!upstream_runs(world, || assert_eq!(project.up().operations().len(), 1)));

    let mut without_ironbridge = project.command(&["preview"]);
    without_ironbridge.env("PATH", programs::get_tool_path("bin"));
    Run::of(without_ironbridge).failed().says("This project needs Ironbridge");

    Run::of(adopt(world, &project, &["--undo"])).succeeded().says("Undone");
    assert_eq!(read_file(&project_file), program("first").replace("first", "second"));
    assert!(files(&project.folder).keys().eq(before.keys()));
    assert!(upstream_runs(world, || project.expect_no_changes()));
    project.destroy();
}

fn a_project_as_saved_on_windows_goes_there_and_back() {
    let world = proxmox::world();
    round_trip(&world, &stand_in(&world), |text| as_saved_on_windows(&guest(text)));
}

fn from_the_go_bridge_and_back() {
    let schema = programs::repository().join("schemas/pulumi/openstack.json");
    let bridge = format!("env PEER_SCHEMA={schema:?} {:?}", lab::go_bridge().unwrap());
    round_trip(&lab::member_world(), &bridge, |name| {
        format!(
            "name: project\nruntime: yaml\nresources:\n  app:\n    \
             type: openstack:networking/network:Network\n    properties: {{ name: {name} }}\n"
        )
    });
}

fn an_unserved_type_in_any_stack_is_named() {
    let world = proxmox::world();
    let project = deployed(&world, &stand_in(&world), &guest("first"));
    let mut stack = project.export();
    let resources = stack["deployment"]["resources"].as_array_mut().unwrap();
    let stranger = resources
        .last()
        .unwrap()
        .to_string()
        .replace("index/haresource:Haresource", "sdn/vnet:Vnet");
    let mut stranger: Json = serde_json::from_str(&stranger).unwrap();
    stranger["retainOnDelete"] = json!(true);
    resources.push(stranger);
    let edited = world.home().join("stack.json");
    write_file(&edited, stack.to_string());
    project.run(&["stack", "import", "--file", edited.to_str().unwrap()]).succeeded();
    project.run(&["stack", "init", "other"]).succeeded();

    expect_refusal(&project.folder, adopt(&world, &project, &[]))
        .says("Not served: proxmoxve:sdn/vnet:Vnet (in stack test)")
        .says("the option `version:");
}
