//! The command line.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use ironbridge_core::Cloud;

use crate::{adopt, clouds, import, install, plugin, sandbox};

/// A Terraform, OpenTofu and Pulumi provider in one binary.
#[derive(Parser)]
#[command(name = "ironbridge", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make the providers available to this user's Terraform, OpenTofu and Pulumi
    Install,
    /// Move a project from the Go providers to Ironbridge, or back
    Adopt(adopt::Arguments),
    /// Write code and import blocks for what already runs in a cloud
    Import(import::Arguments),
    /// Run a command against simulated clouds, or serve the simulation
    Sandbox(sandbox::Arguments),
    /// Print a provider's schema as JSON
    Schema {
        engine: Engine,
        #[arg(value_parser = cloud_parser())]
        cloud: &'static Cloud,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Act as a provider; engines call this through a launcher
    Provider {
        /// Fail if this Ironbridge is older
        #[arg(long, value_name = "VERSION")]
        at_least: Option<semver::Version>,
        #[arg(value_parser = cloud_parser())]
        cloud: &'static Cloud,
        /// What the engine passes to its plugins
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        engine_arguments: Vec<String>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Terraform,
    Pulumi,
}

pub async fn run() -> Result<ExitCode> {
    match Arguments::parse().command {
        Command::Install => install::run().map(|()| ExitCode::SUCCESS),
        Command::Adopt(arguments) => adopt::run(arguments).await,
        Command::Import(arguments) => import::run(arguments).await.map(|()| ExitCode::SUCCESS),
        Command::Sandbox(arguments) => sandbox::run(arguments).await,
        Command::Provider { at_least, cloud, engine_arguments } => {
            at_least.iter().try_for_each(plugin::require_version)?;
            plugin::serve(cloud, engine_arguments).await
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ironbridge", &mut script);
            std::io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Schema { engine, cloud } => {
            let schema = match engine {
                Engine::Terraform => ironbridge_terraform::schema::to_json(cloud),
                Engine::Pulumi => ironbridge_bridge::package::to_json(cloud),
            };
            writeln!(std::io::stdout(), "{schema:#}")?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

pub fn cloud_parser() -> impl TypedValueParser<Value = &'static Cloud> {
    PossibleValuesParser::new(clouds::names())
        .map(|given| clouds::find(|name, _| name == given).expect("clap has checked the name"))
}
