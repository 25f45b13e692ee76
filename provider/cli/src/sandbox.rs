//! `ironbridge sandbox`: the simulated clouds, around one command or as a server.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use ironbridge_core::Realm;
use ironbridge_core::platform::{self, Stop, StopSignals};
use ironbridge_sandbox::proxmox::{Login, Version};
use ironbridge_sandbox::{Options, Sandbox};
use tokio::process::Command;

use crate::{attach, clouds};

/// Holds the simulation's variables as JSON, for an `ironbridge` that runs under the sandbox.
const SURROUNDING: &str = "IRONBRIDGE_SANDBOX";

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub struct Arguments {
    #[command(subcommand)]
    serve: Option<Serve>,
    /// Milliseconds added to each request
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    latency_ms: u64,
    /// Milliseconds that each slow operation takes
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    task_ms: u64,
    /// Further Proxmox VMs, from id 1000
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u32).range(..=100_000))]
    guests: u32,
    /// The Proxmox VE version to simulate
    #[arg(long, global = true, value_name = "VERSION", default_value = "9.3")]
    proxmox_version: ProxmoxVersion,
    /// The Proxmox credentials that clients get
    #[arg(long, global = true, value_name = "LOGIN", default_value = "root-token")]
    proxmox_login: ProxmoxLogin,
    /// Milliseconds from the first HA resource until Proxmox's HA manager reports the nodes
    #[arg(long, global = true, value_name = "N", default_value_t = 0)]
    proxmox_ha_delay_ms: u64,
    /// Append one JSON line for each request to this file
    #[arg(long, global = true, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Keep the simulated objects here [default: .ironbridge-sandbox; for serve, nowhere]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The command to run, such as `terraform apply`
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ProxmoxVersion {
    #[value(name = "8")]
    V8,
    #[value(name = "9.2")]
    V9_2,
    #[value(name = "9.3")]
    V9_3,
}

#[derive(Clone, Copy, ValueEnum)]
enum ProxmoxLogin {
    /// An API token of root@pam: every privilege, but no root-only option
    RootToken,
    /// root@pam with its password, which may set root-only options
    RootPassword,
    /// A non-root API token with only the privileges that the manual lists
    LeastPrivilegeToken,
}

#[derive(Subcommand)]
enum Serve {
    /// Serve the simulation to any client until stopped
    Serve {
        /// Where to write the endpoints and credentials, as KEY=value lines, once ready
        #[arg(long, value_name = "FILE")]
        env_file: PathBuf,
    },
}

pub async fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut signals = StopSignals::catch()?;
    let default_data = arguments.serve.is_none().then(|| ".ironbridge-sandbox".into());
    let sandbox = Sandbox::start(Options {
        latency: Duration::from_millis(arguments.latency_ms),
        task_time: Duration::from_millis(arguments.task_ms),
        guests: arguments.guests,
        log: arguments.log,
        data: arguments.data.or(default_data),
        proxmox_version: match arguments.proxmox_version {
            ProxmoxVersion::V8 => Version::V8,
            ProxmoxVersion::V9_2 => Version::V9_2,
            ProxmoxVersion::V9_3 => Version::V9_3,
        },
        proxmox_login: match arguments.proxmox_login {
            ProxmoxLogin::RootToken => Login::RootToken,
            ProxmoxLogin::RootPassword => Login::RootPassword,
            ProxmoxLogin::LeastPrivilegeToken => Login::LeastPrivilegeToken,
        },
        proxmox_ha_manager_delay: Duration::from_millis(arguments.proxmox_ha_delay_ms),
    })
    .await?;
    let Some(Serve::Serve { env_file }) = arguments.serve else {
        return wrap(&arguments.command, sandbox.variables(), signals).await;
    };
    write_env_file(&env_file, &sandbox.variables())
        .with_context(|| format!("cannot write {}", env_file.display()))?;
    eprintln!("ironbridge: the sandbox is ready; its endpoints are in {}", env_file.display());
    signals.next().await;
    Ok(ExitCode::SUCCESS)
}

/// The simulation if this process runs under `ironbridge sandbox --`, and else the real clouds.
pub fn surrounding_realm() -> Result<Realm> {
    let Some(json) = Realm::Real.variable(SURROUNDING) else { return Ok(Realm::Real) };
    let variables = serde_json::from_str(&json)
        .with_context(|| format!("{SURROUNDING} is not as `ironbridge sandbox` sets it"))?;
    Ok(Realm::Sandbox(Arc::new(variables)))
}

/// The file appears whole, since clients take its appearance to mean "ready".
fn write_env_file(path: &Path, variables: &BTreeMap<String, String>) -> Result<()> {
    let lines: String = variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    let path = std::path::absolute(path)?;
    let file = tempfile::NamedTempFile::new_in(path.parent().context("it is not a file's path")?)?;
    std::fs::write(&file, lines)?;
    file.persist(path)?;
    Ok(())
}

/// Runs the command with its engines attached to providers that reach only the simulation.
async fn wrap(
    command: &[OsString],
    variables: BTreeMap<String, String>,
    mut signals: StopSignals,
) -> Result<ExitCode> {
    let surrounding = serde_json::to_string(&variables)?;
    let realm = Realm::Sandbox(Arc::new(variables));
    let attached = attach::serve(&clouds(), &realm).await?;
    let names: Vec<_> = clouds().iter().map(|cloud| cloud.name).collect();
    eprintln!(
        "ironbridge: simulating {}. Other providers, provisioners and state back ends stay real.",
        names.join(", ")
    );
    let mut child = Command::new(&command[0])
        .args(&command[1..])
        .envs(attached)
        .env(SURROUNDING, surrounding)
        .spawn()
        .with_context(|| format!("cannot run {}", command[0].display()))?;
    // The providers must outlive the engine, which stores what they return after Ctrl-C.
    loop {
        tokio::select! {
            status = child.wait() => {
                let code = platform::exit_code(status?).and_then(|code| u8::try_from(code).ok());
                return Ok(code.map_or(ExitCode::FAILURE, ExitCode::from));
            }
            stop = signals.next() => if stop == Stop::Terminate {
                platform::terminate(&mut child);
            },
        }
    }
}
