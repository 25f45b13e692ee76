//! `ironbridge adopt`: moves one project from the Go providers to Ironbridge, or back.

mod engine;
mod files;
mod launcher;
mod pulumi;
mod report;
mod terraform;
mod versions;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ironbridge_core::Cloud;

use self::engine::Engine;
pub use self::engine::{items, text};
pub use self::files::TextFile;
pub use self::launcher::answer_roll_call;
use self::report::{Outcome, Report};
use crate::{attach, clouds, commands, module};

#[derive(Args)]
#[command(after_help = "Exit status: 0 if ready or done, 3 if the check refuses, 1 on an error.")]
pub struct Arguments {
    /// The project's folder
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Only report whether the project can move; change nothing
    #[arg(long, conflicts_with = "undo")]
    check: bool,
    /// Move the project back to the Go providers
    #[arg(long)]
    undo: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Move only this cloud's provider; may be repeated
    #[arg(long = "cloud", value_name = "CLOUD", value_parser = commands::cloud_parser())]
    clouds: Vec<&'static Cloud>,
    /// The engine to use, where the project's files leave it open
    #[arg(long)]
    engine: Option<Engine>,
    /// Check only this Pulumi stack, and not all of them; may be repeated
    #[arg(long = "stack", value_name = "STACK")]
    stacks: Vec<String>,
    /// Move even if the two providers plan differently
    #[arg(long)]
    accept_differences: bool,
    /// Further arguments for `plan` or `preview`, such as -var-file=prod.tfvars
    #[arg(last = true)]
    plan_arguments: Vec<String>,
}

/// What each kind of project does at each stage. All paths are relative to the project.
trait Project {
    /// Looks for obstacles and plans under both providers. It changes no file.
    async fn check(&self, report: &mut Report) -> Result<()>;

    /// Makes the switch. Each step may be repeated, and an interrupted run is finished by the next.
    async fn switch(&self, report: &mut Report) -> Result<()>;

    async fn undo(&self, report: &mut Report) -> Result<()>;
}

pub async fn run(mut arguments: Arguments) -> Result<ExitCode> {
    let attached = attach::VARIABLES.into_iter().find(|name| std::env::var_os(name).is_some());
    if let Some(name) = attached {
        bail!(
            "{name} is set, as in the sandbox, so the Go provider would not run; adopt needs it to"
        );
    }
    // The trial's providers run in this process, and must find the project's files as its own would.
    std::env::set_current_dir(&arguments.dir)
        .with_context(|| format!("cannot enter {}", arguments.dir.display()))?;
    if arguments.clouds.is_empty() {
        arguments.clouds = clouds();
    }
    let engine = arguments.engine.map_or_else(detect_engine, Ok)?;
    let mut report = Report::new(engine);
    match engine {
        Engine::Pulumi => {
            carry_out(&pulumi::PulumiProject::open(&arguments).await?, &arguments, &mut report)
                .await?
        }
        _ => {
            carry_out(
                &terraform::TerraformProject::open(engine, &arguments)?,
                &arguments,
                &mut report,
            )
            .await?
        }
    }
    match arguments.json {
        true => println!("{:#}", serde_json::json!(report)),
        false => print!("{report}"),
    }
    Ok(if report.outcome == Outcome::Refused { ExitCode::from(3) } else { ExitCode::SUCCESS })
}

async fn carry_out(
    project: &impl Project,
    arguments: &Arguments,
    report: &mut Report,
) -> Result<()> {
    if arguments.undo {
        report.outcome = Outcome::Undone;
        return project.undo(report).await;
    }
    project.check(report).await?;
    ensure!(!report.clouds.is_empty(), "this project uses none of the providers asked for");
    if !report.differences.is_empty() && !arguments.accept_differences {
        report.refuse(
            "The two providers plan differently.",
            "The manual lists the faults that Ironbridge fixes. If these differences are among \
             them, run again with --accept-differences.",
        );
    }
    if !report.obstacles.is_empty() {
        report.outcome = Outcome::Refused;
    } else if !arguments.check {
        launcher::require_program_on_path()?;
        project.switch(report).await?;
        report.outcome = Outcome::Adopted;
    }
    Ok(())
}

fn detect_engine() -> Result<Engine> {
    let has_configuration = !module::configuration_files(Path::new("."))?.is_empty();
    match (has_configuration, pulumi::project_file().is_some()) {
        (true, true) => {
            bail!("there is a Terraform and a Pulumi project here; choose with --engine")
        }
        (true, false) => terraform::engine_of_lock_file(),
        (false, true) => Ok(Engine::Pulumi),
        (false, false) => bail!("there is no .tf file and no Pulumi.yaml here"),
    }
}
