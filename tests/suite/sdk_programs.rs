//! The programs in `examples/programs`, written on upstream's published SDKs, run unchanged.

use std::os::unix::fs::symlink;

use ironbridge_tests::{
    Pulumi, Tier, World, copy_project, programs, read_file, trials, write_file,
};
use libtest_mimic::Trial;
use serde_json::json;

pub fn trials() -> Vec<Trial> {
    Tier::Engines.assign_all(trials![
        typescript_creates_updates_gets_and_destroys_a_rule,
        typescript_takes_over_an_imported_rule,
        python_creates_and_destroys_a_rule,
    ])
}

const HARULE: &str = "proxmoxve:index/harule:Harule";

/// A copy of the example, with Ironbridge as its provider and the packages of `make tools`.
pub fn program<'a>(world: &'a World, example: &str) -> Pulumi<'a> {
    let (project, repository) = (Pulumi::new(world), programs::repository());
    copy_project(&repository.join("examples/programs").join(example), &project.folder);
    for (installed, link) in [("node/node_modules", "node_modules"), ("python", "venv")] {
        let installed = programs::get_tool_path(installed);
        symlink(installed, project.folder.join(link)).expect("the folder is new");
    }
    let provider = json!({ "name": world.cloud.upstream.pulumi_package, "path": project.plugin });
    let file = project.folder.join("Pulumi.yaml");
    write_file(&file, format!("{}plugins:\n  providers: [{provider}]\n", read_file(&file)));
    project
}

fn was_deleted(world: &World, rule: &str) -> bool {
    let path = format!("/api2/json/cluster/ha/rules/{rule}");
    let requests = world.sandbox().requests();
    requests.iter().any(|sent| sent.method == "DELETE" && sent.path == path && sent.status == 200)
}

fn typescript_creates_updates_gets_and_destroys_a_rule() {
    let world = World::new(&ironbridge_proxmox::CLOUD);
    let project = program(&world, "proxmox-harule-typescript");

    let created = [("database", "create"), ("placement", "create"), ("found", "read")];
    // A plugin that reports an older version than the SDK's draws a warning.
    project.deploy(&["up", "--yes"]).expect(&created).run.never_says("warning");
    // The output comes from `get`, and so from the cluster.
    assert_eq!(project.outputs()["nodes"], json!({ "pve1": 2, "pve3": 1 }));

    project.run(&["config", "set", "preferredNode", "pve2"]).succeeded();
    project.up().expect(&[("placement", "update"), ("found", "read")]);
    assert_eq!(project.outputs()["nodes"], json!({ "pve2": 2, "pve3": 1 }));

    project.destroy();
    assert!(was_deleted(&world, "database-placement"));
}

fn typescript_takes_over_an_imported_rule() {
    let world = World::new(&ironbridge_proxmox::CLOUD);
    program(&world, "proxmox-harule-python").up();

    let project = program(&world, "proxmox-harule-typescript");
    // The test host has no code generator, so the code to keep the rule is written out below.
    let import = ["import", HARULE, "example", "databases-apart", "--generate-code=false"];
    project
        .deploy(&[&import[..], &["--yes", "--skip-preview"]].concat())
        .expect(&[("example", "import")]);
    write_file(
        &project.folder.join("index.ts"),
        r#"import { Harule } from "@muhlba91/pulumi-proxmoxve";
        new Harule("example", {
            rule: "databases-apart",
            type: "resource-affinity",
            affinity: "negative",
            resources: ["vm:101", "vm:100"],
        }, { protect: true });"#,
    );
    project.expect_no_changes();
}

fn python_creates_and_destroys_a_rule() {
    let world = World::new(&ironbridge_proxmox::CLOUD);
    let project = program(&world, "proxmox-harule-python");

    project.up().expect(&[("primary", "create"), ("replica", "create"), ("apart", "create")]);
    assert_eq!(project.outputs()["rule"], "databases-apart");
    project.expect_no_changes();

    project.destroy();
    assert!(was_deleted(&world, "databases-apart"));
}
