//! Hands a real configuration and its state back and forth between upstream and Ironbridge.

use std::path::{Path, PathBuf};

use ironbridge_tests::{
    Cli, Terraform, Tier, World, name_of, programs, read_file, with_peer, with_reference,
    write_file,
};
use libtest_mimic::Trial;

use super::{Api, cloud, world};

const CASE: &str = "cases/proxmox-harule";

pub fn trials() -> Vec<Trial> {
    let with_both = |name: &str, test: fn(&Path)| {
        let trial = with_peer(name, cloud(), move || test(&programs::reference().unwrap()));
        let is_ignored = trial.has_ignored_flag() || programs::reference().is_none();
        trial.with_ignored_flag(is_ignored)
    };
    Tier::Engines.assign_all([
        with_both(name_of!(we_take_over_from_upstream), we_take_over_from_upstream),
        with_both(name_of!(upstream_takes_over_from_us), upstream_takes_over_from_us),
        with_reference(name_of!(recorded_state_plans_no_change), recorded_state_plans_no_change),
    ])
}

fn project<'a>(world: &'a World, reference: &Path) -> Terraform<'a> {
    let project = Terraform::new(world, Cli::Terraform);
    project.copy_from(&reference.join(CASE));
    project
}

fn we_take_over_from_upstream(reference: &Path) {
    hand_over(reference, |it| it.switch_to_peer(), |it| it.switch_to_ours());
}

fn upstream_takes_over_from_us(reference: &Path) {
    hand_over(reference, |it| it.switch_to_ours(), |it| it.switch_to_peer());
}

fn hand_over(reference: &Path, first: fn(&Terraform), second: fn(&Terraform)) {
    let world = world();
    let (project, api) = (project(&world, reference), Api::of(&world));
    // Upstream races for the cluster lock, and each loser sleeps a second.
    let one_at_a_time = |command| project.run(&[command, "-auto-approve", "-parallelism=1"]);
    first(&project);
    one_at_a_time("apply").succeeded();
    assert_eq!((api.resource_ids().len(), api.rule_names().len()), (7, 3));

    second(&project);
    expect_same_state_and_no_changes(&project);
    one_at_a_time("destroy").succeeded();
    assert_eq!((api.resource_ids().len(), api.rule_names().len()), (0, 0));
}

fn recorded_state_plans_no_change(reference: PathBuf) {
    let world = world();
    let project = project(&world, &reference);
    project.apply();
    let ours = project.state();
    write_file(&project.state_file(), read_file(&reference.join(CASE).join("terraform.tfstate")));
    assert_eq!(ours, project.state(), "we write other state than upstream did");
    expect_same_state_and_no_changes(&project);
}

fn expect_same_state_and_no_changes(project: &Terraform) {
    let plan = project.plan().expect(&[]);
    assert_eq!(plan.json.get("resource_drift"), None, "the refresh changed the state");
}
