//! Adopting Terraform and OpenTofu projects, whose Go provider lies in the user's own mirror.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ironbridge_tests::{
    Cli, Run, Tier, World, name_of, programs, read_file, trials, under_both_clis, with_peer,
    write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{
    as_saved_on_windows, expect_refusal, files, path_with_ironbridge, stand_in, upstream_runs,
    write_upstream,
};
use crate::proxmox;

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        files_as_people_save_them_adopt_like_clean_ones as Engines,
        unserved_types_are_named_wherever_they_are as Engines,
        an_old_upstream_is_refused_with_the_upgrade_step as Engines,
        setups_in_which_the_go_provider_would_stay_are_refused as Engines,
        an_interrupted_adoption_is_finished_by_the_next as Engines,
        a_project_adopted_by_a_newer_ironbridge_says_so,
    ];
    all.extend(under_both_clis(name_of!(a_second_clone_works), a_second_clone_works));
    all.push(with_peer(
        name_of!(a_different_plan_stops_it),
        proxmox::cloud(),
        a_different_plan_stops_it,
    ));
    for cli in Cli::BOTH {
        let name = |cloud| format!("{}::{cloud}::{}", name_of!(round_trip), cli.program());
        all.push(with_peer(name("proxmox"), proxmox::cloud(), move || {
            round_trip(&proxmox::world(), cli, "0.111.1", |text| {
                guest(&format!("comment = {text:?}"))
            });
        }));
        all.push(Tier::OpenStack.assign(with_peer(
            name("openstack"),
            &ironbridge_openstack::CLOUD,
            move || {
                round_trip(&ironbridge_tests::lab::member_world(), cli, "3.4.0", network);
            },
        )));
    }
    all
}

struct Project<'a> {
    world: &'a World,
    cli: Cli,
    folder: PathBuf,
}

impl<'a> Project<'a> {
    /// A project whose child module holds `resources`, and constrains the provider so.
    fn new(world: &'a World, cli: Cli, constraint: &str, resources: &str) -> Self {
        let project = Self { world, cli, folder: world.new_folder("project") };
        write_file(
            &project.folder.join("main.tf"),
            "module \"child\" {\n  source = \"./child\"\n}\n",
        );
        let (name, source) = (world.cloud.name, world.cloud.upstream.source);
        let required = format!("{name} = {{ source = {source:?}, version = {constraint:?} }}");
        write_file(
            &project.folder.join("child/versions.tf"),
            format!("terraform {{\n  required_providers {{\n    {required}\n  }}\n}}\n"),
        );
        project.write(resources);
        project
    }

    /// An applied project of one HA resource, on a stand-in for the Go provider.
    fn on_stand_in(world: &'a World, cli: Cli, version: &str, constraint: &str) -> Self {
        let project = Self::new(world, cli, constraint, &guest(""));
        project.apply_under(version, &stand_in(world));
        project
    }

    fn apply_under(&self, version: &str, program: &str) {
        let cloud = self.world.cloud;
        let platform = ironbridge_core::platform::engine_name();
        for host in ["registry.terraform.io", "registry.opentofu.org"] {
            let file = format!(
                ".terraform.d/plugins/{host}/{}/{version}/{platform}/terraform-provider-{}",
                cloud.upstream.source, cloud.name
            );
            write_upstream(self.world, &self.world.home().join(file), program);
        }
        self.engine(&["init"]);
        assert!(upstream_runs(self.world, || self.engine(&["apply", "-auto-approve"])));
    }

    fn write(&self, resources: &str) {
        write_file(&self.folder.join("child/main.tf"), resources);
    }

    fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = self.world.command(program);
        command.args(arguments).current_dir(&self.folder).env("PATH", path_with_ironbridge());
        command
    }

    #[track_caller]
    fn engine(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(self.cli.program(), &[arguments, &["-no-color"]].concat())).succeeded()
    }

    fn adopt(&self, options: &[&str]) -> Command {
        self.command("ironbridge", &[&["adopt"], options].concat())
    }

    /// Requires an empty plan, and says whether the Go provider made it.
    #[track_caller]
    fn plans_empty_under_upstream(&self) -> bool {
        upstream_runs(self.world, || self.engine(&["plan", "-detailed-exitcode"]))
    }

    /// Adopts, twice, and undoes. That must restore every byte.
    #[track_caller]
    fn expect_adoption(&self) {
        let before = files(&self.folder);
        Run::of(self.adopt(&[]))
            .succeeded()
            .says("Commit: .ironbridge, .terraform.lock.hcl, terraform.d");
        let adopted = files(&self.folder);
        Run::of(self.adopt(&[])).succeeded().says("Adopted");
        assert_eq!(files(&self.folder), adopted);
        assert!(!self.plans_empty_under_upstream());
        Run::of(self.adopt(&["--undo"])).succeeded().says("Undone");
        assert_eq!(files(&self.folder), before);
    }
}

fn guest(attributes: &str) -> String {
    format!(
        "resource \"proxmox_haresource\" \"guest\" {{\n  resource_id = \"vm:100\"\n  {attributes}\n}}\n"
    )
}

fn network(name: &str) -> String {
    format!("resource \"openstack_networking_network_v2\" \"app\" {{\n  name = {name:?}\n}}\n")
}

/// With the real Go provider, pinned exactly by a child module. `resources` takes a text to change.
fn round_trip(world: &World, cli: Cli, version: &str, resources: impl Fn(&str) -> String) {
    let project = Project::new(world, cli, version, &resources("first"));
    project.apply_under(version, &format!("{:?}", programs::peer(world.cloud).unwrap()));
    let before = files(&project.folder);
    assert_eq!(Run::of(project.adopt(&["--check", "--json"])).json()["outcome"], "ready");
    assert_eq!(files(&project.folder), before);

    Run::of(project.adopt(&[])).succeeded();
    assert!(!project.plans_empty_under_upstream());
    project.write(&resources("second"));
    assert!(!upstream_runs(world, || project
        .engine(&["apply", "-auto-approve"])
        .says("1 changed")));

    Run::of(project.adopt(&["--undo"])).succeeded();
    assert!(project.plans_empty_under_upstream());
    project.engine(&["destroy", "-auto-approve"]);
}

fn a_second_clone_works(cli: Cli) {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, cli, "0.111.1", "~> 0.111.0");
    Run::of(project.adopt(&[])).succeeded();

    // The colleague has no mirror of their own, and a git that converts line ends.
    let colleague = World::reaching(world.cloud, world.variables.clone());
    let clone = Project { world: &colleague, cli, folder: colleague.new_folder("clone") };
    write_file(&project.folder.join(".gitignore"), ".terraform/\n");
    let destination = clone.folder.to_str().unwrap();
    let commit = ["-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Adopt"];
    for arguments in [
        &["init"][..],
        &["add", "."],
        &commit,
        &["clone", "-c", "core.autocrlf=true", ".", destination],
    ] {
        Run::of(project.command("git", arguments)).succeeded();
    }
    clone.engine(&["init", "-lockfile=readonly"]);
    clone.engine(&["plan", "-detailed-exitcode"]);

    let mut without_ironbridge = clone.command(cli.program(), &["plan", "-no-color"]);
    without_ironbridge.env("PATH", programs::get_tool_path("bin"));
    Run::of(without_ironbridge)
        .failed()
        .says("This project needs Ironbridge")
        .says("release archive");
}

fn files_as_people_save_them_adopt_like_clean_ones() {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, Cli::Terraform, "0.111.1", ">= 0.100, < 1.0");
    project.expect_adoption();
    project.write(&format!("/* é */\n// resource \"proxmox_nope\" \"x\" {{}}\n\t{}locals {{\n\ta = <<-EOT\n\t\tx\n\tEOT\n}}\n", guest("# why")));
    for name in ["main.tf", "child/main.tf", "child/versions.tf", ".terraform.lock.hcl"] {
        let path = project.folder.join(name);
        write_file(&path, as_saved_on_windows(&format!("# Ours.\n{}", read_file(&path))));
    }
    project.expect_adoption();
}

fn unserved_types_are_named_wherever_they_are() {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, Cli::Terraform, "0.111.1", "0.111.1");
    let unused =
        "resource \"proxmox_sdn_vnet\" \"a\" { count = 0 }\nresource \"terraform_data\" \"b\" {}\n";
    write_file(&project.folder.join("child/more.tf"), as_saved_on_windows(unused));
    let renamed = json!({
        "terraform": [{ "required_providers": { "pve": { "source": "BPG/proxmox" } } }],
        "data": { "proxmox_sdn_zones": { "all": { "provider": "pve.west" } } },
    });
    write_file(&project.folder.join("more.tf.json"), renamed.to_string());
    let state_file = project.folder.join("terraform.tfstate");
    let mut state: Json = serde_json::from_str(&read_file(&state_file)).unwrap();
    state["resources"][0]["type"] = "proxmox_acme_account".into();
    write_file(&state_file, state.to_string());

    expect_refusal(&project.folder, project.adopt(&[])).says("provider = ironbridge-proxmox");
    let checked = project.adopt(&["--check", "--json"]).output().unwrap();
    assert_eq!(checked.status.code(), Some(3));
    let expected = json!({
        "data proxmox_sdn_zones": ["more.tf.json"],
        "resource proxmox_acme_account": ["the state"],
        "resource proxmox_sdn_vnet": ["child/more.tf"],
    });
    assert_eq!(serde_json::from_slice::<Json>(&checked.stdout).unwrap()["unserved"], expected);
}

fn an_old_upstream_is_refused_with_the_upgrade_step() {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, Cli::Terraform, "0.66.3", "0.66.3");
    expect_refusal(&project.folder, project.adopt(&[]))
        .says("bpg/proxmox 0.66.3")
        .says("terraform init -upgrade");
}

fn setups_in_which_the_go_provider_would_stay_are_refused() {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, Cli::Terraform, "0.111.1", "0.111.1");
    let refusal = || expect_refusal(&project.folder, project.adopt(&[]));
    let config = world.home().join(".terraformrc");
    write_file(&config, format!("plugin_cache_dir = {:?}\n", world.new_folder("cache")));
    refusal().says("shared plugin cache").says("~> 0.111.1");
    let users_mirror =
        format!("filesystem_mirror {{ path = {:?} }}", world.home().join(".terraform.d/plugins"));
    write_file(&config, format!("provider_installation {{\n  {users_mirror}\n}}\n"));
    let advice = "filesystem_mirror { path = \"terraform.d/plugins\" }";
    refusal().says(advice);

    // Following the advice works.
    write_file(&config, format!("provider_installation {{\n  {advice}\n  {users_mirror}\n}}\n"));
    Run::of(project.adopt(&[])).succeeded();
    assert!(!project.plans_empty_under_upstream());
    fs::remove_file(config).unwrap();
    Run::of(project.adopt(&["--undo"])).succeeded();

    Run::of(project.command("git", &["init"])).succeeded();
    write_file(&project.folder.join(".gitignore"), ".terraform*\n");
    refusal().says("git ignores .terraform.lock.hcl");
}

/// Upstream updates the old guest when `resource_id` changes, where we replace the HA resource.
fn a_different_plan_stops_it() {
    let world = proxmox::world();
    let project = Project::new(&world, Cli::Terraform, "0.111.1", &guest(""));
    project.apply_under("0.111.1", &format!("{:?}", programs::peer(world.cloud).unwrap()));
    project.write(&guest("").replace("vm:100", "vm:101"));
    expect_refusal(&project.folder, project.adopt(&[]))
        .says("module.child.proxmox_haresource.guest: update under the Go provider, replace under Ironbridge");
    Run::of(project.adopt(&["--accept-differences"])).succeeded().says("Adopted");
}

fn an_interrupted_adoption_is_finished_by_the_next() {
    let world = proxmox::world();
    let project = Project::on_stand_in(&world, Cli::Terraform, "0.111.1", "~> 0.111.0");
    let (lock, before) = (project.folder.join(".terraform.lock.hcl"), files(&project.folder));
    let upstreams_lock = read_file(&lock);
    Run::of(project.adopt(&[])).succeeded();
    let adopted = files(&project.folder);

    // Stopped after the lock file changed, and before the launcher was installed.
    fs::remove_dir_all(project.folder.join(".terraform/providers")).unwrap();
    Run::of(project.adopt(&[])).succeeded();
    assert!(!project.plans_empty_under_upstream());

    // Stopped before the lock file changed, so the Go provider still runs.
    write_file(&lock, &upstreams_lock);
    fs::remove_dir_all(project.folder.join("terraform.d/plugins/registry.terraform.io")).unwrap();
    project.engine(&["init"]);
    assert!(project.plans_empty_under_upstream());
    Run::of(project.adopt(&[])).succeeded();
    assert_eq!(files(&project.folder), adopted);
    Run::of(project.adopt(&["--undo"])).succeeded();
    assert_eq!(files(&project.folder), before);
}

fn a_project_adopted_by_a_newer_ironbridge_says_so() {
    let world = proxmox::world();
    let started =
        |oldest| Run::of(world.ironbridge(&["provider", "--at-least", oldest, "proxmox"])).failed();
    started("99.0.0").says("needs Ironbridge 99.0.0 or later");
    started("0.0.1").never_says("needs Ironbridge").says("this is a provider");
}
