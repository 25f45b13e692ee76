//! The process as a provider that an engine has started.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use ironbridge_core::{Cloud, Provider, Realm, platform};

use crate::clouds;

/// The cloud whose provider's file name this program was started under, perhaps through a link.
pub fn named_by_program() -> Option<&'static Cloud> {
    let program = PathBuf::from(std::env::args_os().next()?);
    let name = program.file_name()?.to_str()?;
    let name = name.strip_suffix(std::env::consts::EXE_SUFFIX).unwrap_or(name);
    let terraform =
        name.strip_prefix("terraform-provider-").and_then(|rest| rest.split('_').next());
    let pulumi = name.strip_prefix("pulumi-resource-");
    clouds::find(|name, upstream| {
        terraform == Some(name) || pulumi == Some(upstream.pulumi_package)
    })
}

/// Refuses to serve a project that a newer Ironbridge adopted.
pub fn require_version(oldest: &semver::Version) -> Result<()> {
    let ours = semver::Version::parse(env!("CARGO_PKG_VERSION"))?;
    if ours < *oldest {
        let problem =
            format!("This project needs Ironbridge {oldest} or later, and this is {ours}.");
        // Terraform shows a failed provider's output, and Pulumi its errors.
        println!("{problem}");
        bail!(problem);
    }
    Ok(())
}

pub async fn serve(cloud: &'static Cloud, engine_arguments: Vec<String>) -> Result<ExitCode> {
    // Ctrl-C reaches the whole process group. Dying of it would orphan what is being created, so
    // we live on, and the engine tells us to stop.
    let mut signals = platform::StopSignals::catch()?;
    crate::adopt::answer_roll_call(cloud)?;
    let engine_exit = platform::parent_exit();
    let provider = Arc::new(Provider::new(cloud, Realm::Real));
    let serving = async {
        // Pulumi passes its address last, after any logging flags. Terraform passes nothing.
        match engine_arguments.last() {
            Some(address) if address.contains(':') => {
                ironbridge_bridge::serve_engine(provider, address, signals.next()).await?
            }
            _ if ironbridge_terraform::is_started_by_engine() => {
                ironbridge_terraform::serve_engine(provider).await?
            }
            _ => bail!(
                "this is a provider, which terraform, tofu or pulumi starts; see `ironbridge --help`"
            ),
        }
        Ok(ExitCode::SUCCESS)
    };
    tokio::select! {
        outcome = serving => outcome,
        () = engine_exit => Ok(ExitCode::FAILURE),
    }
}
