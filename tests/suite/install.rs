//! `ironbridge install`, from an empty home and with no configuration of the engines.

use std::fs;

use ironbridge_tests::{
    Cli, Engine, Pulumi, Run, World, name_of, trials, under_both_clis, write_file,
};
use libtest_mimic::Trial;

use crate::proxmox::{Api, web_rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![pulumi_runs_the_plugin_from_the_printed_path as Engines];
    all.extend(under_both_clis(name_of!(our_address_resolves), our_address_resolves));
    all
}

fn install(world: &World) -> Run {
    Run::of(world.ironbridge(&["install"])).succeeded()
}

fn our_address_resolves(cli: Cli) {
    let world = world();
    let folder = world.new_folder("project");
    write_file(
        &folder.join("main.tf"),
        r#"terraform {
             required_providers {
               proxmox = { source = "ironbridge.local/ironbridge/proxmox" }
             }
           }
           resource "proxmox_haresource" "guest" { resource_id = "vm:100" }"#,
    );
    let run = |arguments: &[&str]| {
        let mut command = world.command(cli.program());
        command.args(arguments).arg("-no-color").current_dir(&folder);
        Run::of(command).succeeded()
    };
    install(&world);
    run(&["init"]);
    run(&["apply", "-auto-approve"]);
    assert_eq!(Api::of(&world).resource_ids(), ["vm:100"]);

    // Installing again must leave the lock file valid.
    install(&world);
    run(&["plan", "-detailed-exitcode"]);
    let hosts = fs::read_dir(world.home().join(".terraform.d/plugins")).unwrap();
    let hosts: Vec<_> = hosts.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(hosts, ["ironbridge.local"], "no upstream provider may be shadowed");
}

fn pulumi_runs_the_plugin_from_the_printed_path() {
    let world = world();
    let advice = install(&world).stdout;
    let folder = advice.lines().find_map(|line| line.trim().strip_prefix("path: "));
    let mut project = Pulumi::new(&world);
    project.plugin = Some(folder.expect("it says what to write").trim_matches('"').into());
    project.converge(&web_rule());
    assert_eq!(Api::of(&world).rule_names(), ["web"]);
    // A plugin in the cache would shadow upstream's in other projects.
    project.run(&["plugin", "ls"]).succeeded().never_says("proxmoxve");
}
