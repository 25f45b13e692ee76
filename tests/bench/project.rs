//! A workload as one engine runs it, with either provider.

use std::path::{Path, PathBuf};
use std::process::Command;

use ironbridge_core::Cloud;
use ironbridge_tests::{
    Engine, EngineKind, Pulumi, Terraform, World, copy_project, lab, programs, read_file,
};

use crate::probe::Probe;
use crate::results::{APPLY, PLAN};
use crate::workloads::Program;

#[derive(Clone, PartialEq)]
pub enum Provider {
    Ours,
    Peer(PathBuf),
}

pub enum Project<'a> {
    Terraform(Terraform<'a>),
    Pulumi(Pulumi<'a>, &'a Program, &'static Cloud),
}

impl<'a> Project<'a> {
    pub fn new(world: &'a World, engine: EngineKind, program: &'a Program) -> Self {
        let Some(cli) = engine.cli() else {
            return Self::Pulumi(Pulumi::new(world), program, world.cloud);
        };
        let project = Terraform::new(world, cli);
        match program {
            Program::Hcl(hcl) => project.write(hcl),
            Program::Declared(program) => project.declare(&program()),
            Program::Folder(folder) => project.copy_from(folder),
            Program::Example(folder) => {
                let ours = format!("ironbridge.local/ironbridge/{}", world.cloud.name);
                project.copy_from(folder);
                project.write(
                    &read_file(&folder.join("main.tf")).replace(&ours, world.cloud.upstream.source),
                );
            }
        }
        Self::Terraform(project)
    }

    /// Each provider is installed as its users have it: ours by a launcher, the peer whole.
    pub fn install(&mut self, provider: &Provider, probe: Option<&Probe>) {
        match (self, provider, probe) {
            (Self::Terraform(project), Provider::Ours, None) => project.switch_to_ours(),
            (Self::Terraform(project), Provider::Peer(peer), None) => {
                project.switch_to_binary(peer)
            }
            (Self::Terraform(project), Provider::Ours, Some(probe)) => {
                project.switch_to_binary(&probe.launcher);
            }
            (Self::Terraform(project), Provider::Peer(peer), Some(probe)) => {
                project.switch_to_launcher_of(&probe.launcher, peer);
            }
            (Self::Pulumi(project, program, cloud), provider, probe) => {
                match provider {
                    Provider::Ours => project.use_binary(&programs::ironbridge()),
                    Provider::Peer(_) => lab::use_go_bridge(project),
                }
                probe.iter().for_each(|probe| project.use_binary(&probe.launcher));
                match program {
                    Program::Declared(program) => project.declare(&program()),
                    Program::Example(folder) => write_example(project, cloud, folder),
                    _ => panic!("Pulumi cannot run HCL"),
                }
            }
        }
    }

    /// Each must succeed, which for the plan means that it is empty.
    pub fn command(&self, phase: usize) -> Command {
        let (engine, plan): (&dyn Engine, _) = match self {
            Self::Terraform(it) => (it, it.command(&["plan", "-detailed-exitcode"])),
            Self::Pulumi(it, ..) => {
                (it, it.command(&["preview", "--refresh", "--expect-no-changes"]))
            }
        };
        match phase {
            APPLY => engine.apply_command(),
            PLAN => plan,
            _ => engine.destroy_command(),
        }
    }

    /// What is left of a plan when no object is read.
    pub fn plan_without_refresh(&self) -> Command {
        match self {
            Self::Terraform(it) => it.command(&["plan", "-refresh=false"]),
            Self::Pulumi(it, ..) => it.command(&["preview"]),
        }
    }
}

/// The example as the manual shows it in Pulumi YAML.
fn write_example(project: &Pulumi, cloud: &'static Cloud, folder: &Path) {
    let program = ironbridge_docs::convert::to_pulumi(cloud, &read_file(&folder.join("main.tf")));
    let yaml = program.expect("each example has a translation").yaml;
    copy_project(folder, &project.folder);
    project.write(&serde_saphyr::from_str(&yaml).expect("it is YAML"));
}
