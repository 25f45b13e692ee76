//! Programs on the two published Python SDKs: Volcengine's own, and Pulumi's for it.

use ironbridge_sandbox::volcengine::{ROLE, SECRET_KEY};
use ironbridge_tests::{Run, name_of, programs, trials, with_only_loopback};

use super::*;
use crate::sdk_programs::program;

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![a_pulumi_program_brings_up_a_gpu_instance_in_a_cluster as Engines];
    let name = name_of!(the_vendors_sdk_runs_against_the_sandbox);
    trials.push(with_only_loopback(name, the_vendors_sdk_runs_against_the_sandbox));
    trials
}

fn a_pulumi_program_brings_up_a_gpu_instance_in_a_cluster() {
    let mut world = world();
    world.variables.remove("VOLCENGINE_SECRET_KEY");
    let project = program(&world, "volcengine-hpc-cluster-python");
    project.run(&["config", "set", "--plaintext", "volcengine:secretKey", SECRET_KEY]).succeeded();
    project.up().run.never_says("warning");

    let outputs = project.outputs();
    let name = outputs["cluster_name"].as_str().unwrap();
    assert!(name.starts_with("training-") && name.len() == 16, "{name} is no automatic name");
    assert_eq!(outputs["gpus"], 8);
    assert_eq!(objects(&world, "i-")["i-000001"]["HpcClusterId"], FIRST_CLUSTER);
    project.run(&["stack", "export"]).succeeded().says("secretKey").never_says(SECRET_KEY);
    project.expect_no_changes();

    project.destroy();
    assert_eq!(["hpc", "i-", "vpc-"].map(|prefix| objects(&world, prefix).len()), [0; 3]);
}

fn the_vendors_sdk_runs_against_the_sandbox() {
    let (world, repository) = (world(), programs::repository());
    let mut python = world.command(programs::get_tool_path("python/bin/python"));
    python.arg(repository.join("tests/suite/volcengine/vendor_sdk.py")).arg(ROLE);
    Run::of(python).succeeded();
    assert_eq!(sent(&world, "RunInstances")[0].status, 200);
    assert_eq!(["hpc", "i-", "vpc-"].map(|prefix| objects(&world, prefix).len()), [0; 3]);
}
