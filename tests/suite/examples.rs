//! Every provider and served type has an example in `examples/`. Each runs as it is written and as
//! the docs show it in Pulumi YAML, and so does the demo.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ironbridge_docs::{Role, Subject};
use ironbridge_sandbox::Options;
use ironbridge_tests::sampling::{is_exhaustive, sample_trials};
use ironbridge_tests::{
    Cli, Pulumi, Run, Terraform, Tier, World, copy_project, lab, programs, trial, trials,
};
use libtest_mimic::Trial;

/// Number of runs of an example in a sampled run, on the sandbox and on the lab.
const SANDBOX_SAMPLE_SIZE: usize = 60;
const LAB_SAMPLE_SIZE: usize = 12;

pub fn trials() -> Vec<Trial> {
    let (mut on_sandbox, mut on_lab) = (Vec::new(), Vec::new());
    for subject in subjects() {
        let name = format!("examples::{}::{}", subject.role.folder(), subject.name());
        // Some names, such as a flavor's, exist once in the lab, which both forms would share.
        let mutex = Arc::new(Mutex::new(()));
        for (form, run) in [("hcl", runs_in_hcl as fn(Subject)), ("yaml", runs_in_yaml)] {
            let mutex = mutex.clone();
            let example = trial(format!("{name}::{form}"), move || {
                let _guard = (subject.cloud.name == "openstack").then(|| mutex.lock());
                run(subject);
            });
            if needs_lab(subject) { on_lab.push(example) } else { on_sandbox.push(example) }
        }
    }
    let mut trials = trials![each_is_of_a_served_type, demo_runs as Engines];
    trials.extend(Tier::Engines.assign_all(sample_trials(SANDBOX_SAMPLE_SIZE, on_sandbox)));
    trials.extend(Tier::OpenStack.assign_all(sample_trials(LAB_SAMPLE_SIZE, on_lab)));
    trials
}

fn subjects() -> impl Iterator<Item = Subject> {
    ironbridge::clouds().into_iter().flat_map(Subject::all)
}

fn examples_folder() -> PathBuf {
    programs::repository().join("examples")
}

/// The lab has every OpenStack service but Trove.
pub fn needs_lab(subject: Subject) -> bool {
    subject.cloud.name == "openstack" && !subject.name().starts_with("openstack_db_")
}

/// The world for an example, and whether its commands run under `ironbridge sandbox --`.
pub fn back_end(subject: Subject) -> (World, bool) {
    match needs_lab(subject) {
        true => (lab::admin_world(), false),
        // The command simulates Proxmox VE 9, which has no HA groups.
        false if subject.name() == "proxmox_hagroup" => {
            let options = Options {
                proxmox_version: ironbridge_sandbox::proxmox::Version::V8,
                ..Options::default()
            };
            (World::with_sandbox(subject.cloud, options), false)
        }
        false => (World::new(subject.cloud), true),
    }
}

fn runs_in_hcl(subject: Subject) {
    let (hcl, name) = (subject.example().unwrap(), subject.name());
    let declaration = match subject.role {
        Role::Provider => format!("provider \"{name}\""),
        Role::Resource => format!("resource \"{name}\""),
        Role::DataSource => format!("data \"{name}\""),
    };
    assert!(hcl.lines().any(|line| line.starts_with(&declaration)), "it has no {declaration}");
    let (world, under_sandbox) = back_end(subject);
    let mut project = Terraform::new(&world, Cli::Terraform);
    project.under_sandbox = under_sandbox;
    project.copy_from(&examples_folder().join(subject.path()));
    if !under_sandbox {
        // The project's mirror has Ironbridge under upstream's address only.
        let ours = format!("ironbridge.local/ironbridge/{}", subject.cloud.name);
        project.write(&hcl.replace(&ours, subject.cloud.upstream.source));
    }

    project.apply();
    project.expect_no_changes();
    project.destroy();
}

fn runs_in_yaml(subject: Subject) {
    let program = subject.example_for_pulumi().unwrap_or_else(|error| panic!("{error:#}"));
    let (world, under_sandbox) = back_end(subject);
    let mut project = Pulumi::new(&world);
    project.under_sandbox = under_sandbox;
    copy_project(&examples_folder().join(subject.path()), &project.folder);
    project.write(&serde_saphyr::from_str(&program.yaml).expect("it is YAML"));

    let steps = project.up().steps;
    let made_one = steps.iter().any(|step| step["type"] == subject.token());
    assert!(made_one || subject.role != Role::Resource, "it makes no {}", subject.token());
    if is_exhaustive() {
        project.expect_no_changes();
    }
    // A sandbox goes with its world, but the lab is shared.
    if is_exhaustive() || !under_sandbox {
        project.destroy();
    }
}

/// Any other folder there would never be run.
fn each_is_of_a_served_type() {
    let tested: Vec<PathBuf> = subjects().map(|it| examples_folder().join(it.path())).collect();
    for role in [Role::Provider, Role::Resource, Role::DataSource] {
        for entry in fs::read_dir(examples_folder().join(role.folder())).expect("it exists") {
            let folder = entry.expect("the folder is readable").path();
            assert!(tested.contains(&folder), "{folder:?} is not named after a current type");
        }
    }
}

fn demo_runs() {
    let world = World::reaching(&ironbridge_proxmox::CLOUD, [].into());
    let binary = programs::ironbridge();
    let search_path = programs::search_path();
    let folders =
        binary.parent().map(Path::to_owned).into_iter().chain(env::split_paths(&search_path));
    let mut command = world.command(examples_folder().join("demo/run.sh"));
    command.env("PATH", env::join_paths(folders).expect("no folder's name holds a colon"));

    let mut run = Run::of(command).succeeded().says("No changes.").says(" unchanged");
    for rule in ["node-affinity", "keep-together", "keep-apart"] {
        let address = format!("proxmox_harule.{}", rule.replace('-', "_"));
        run = run
            .says(&format!("{address}: Creation complete"))
            .says(&format!("{address}: Destruction complete"))
            .says(&format!("{rule} created"))
            .says(&format!("{rule} deleted"));
    }
    run.clone()
        .says("google_gkeonprem_bare_metal_admin_cluster.admin: Creation complete")
        .says("volcengine_ecs_hpc_cluster.training: Creation complete")
        .says("hpc-cluster created")
        .says("hpc-cluster deleted")
        .says("admin-cluster created")
        .says("admin-cluster deleted");
    run.clone()
        .says("openstack_blockstorage_volume_attach_v3.tape: Creation complete")
        .says("openstack_db_instance_v1.shop: Destruction complete")
        .says("tape created")
        .says("shop deleted");
    let left: Vec<_> = fs::read_dir(world.home()).expect("the folder exists").collect();
    assert!(left.is_empty(), "the demo left {left:?} in the user's home");
}
