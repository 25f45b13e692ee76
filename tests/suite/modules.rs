//! Each module in `examples/modules` passes its own `terraform test` suite in the sandbox.

use std::fs;

use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{Cli, Run, Tier, World, copy_project, programs, trial};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let modules = fs::read_dir(programs::repository().join("examples/modules")).unwrap();
    let clis = if is_exhaustive() { &Cli::BOTH[..] } else { &[Cli::Terraform] };
    let mut trials = Vec::new();
    for module in modules.map(|entry| entry.unwrap()) {
        for cli in clis {
            let (source, program) = (module.path(), cli.program());
            trials.push(trial(
                format!("modules::{}::{program}", module.file_name().display()),
                move || {
                    assert!(source.join("README.md").exists());
                    let world = World::reaching(&ironbridge_proxmox::CLOUD, [].into());
                    copy_project(&source, &world.home());
                    let run = |verb| {
                        Run::of(world.ironbridge(&["sandbox", "--", program, verb, "-no-color"]))
                            .succeeded()
                    };
                    run("init");
                    run("test").says("passed, 0 failed").never_says("! 0 passed");
                },
            ));
        }
    }
    Tier::Engines.assign_all(trials)
}
