//! `ironbridge install`: launchers where this user's engines can find them.
//!
//! Nothing goes under an upstream provider's address or into Pulumi's plugin cache, so projects
//! that do not ask for Ironbridge go on as before.

use std::path::Path;

use anyhow::{Context, Result};
use ironbridge_core::{Cloud, platform};

use crate::clouds;

/// Our providers' address, without the cloud. Engines never contact this host.
pub const NAMESPACE: &str = "ironbridge.local/ironbridge";

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let home = std::env::home_dir().context("there is no home folder; set HOME")?;
    let plugins = home.join(".ironbridge/plugins");
    let program = std::env::current_exe()?;
    let program = program.to_str().context("the path of this program is not valid UTF-8")?;
    write(
        &home.join(".ironbridge/run"),
        &format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_quote(program)?),
    )?;
    for cloud in clouds() {
        let (name, package) = (cloud.name, cloud.upstream.pulumi_package);
        let mirror = format!(
            ".terraform.d/plugins/{NAMESPACE}/{name}/{VERSION}/{}",
            platform::engine_name()
        );
        write(
            &home.join(mirror).join(format!("terraform-provider-{name}_v{VERSION}")),
            &launcher(cloud),
        )?;
        write(&plugins.join(format!("pulumi-resource-{package}")), &launcher(cloud))?;
    }

    println!("Installed. In Terraform or OpenTofu:\n\n  terraform {{\n    required_providers {{");
    for cloud in clouds() {
        println!("      {0} = {{ source = \"{NAMESPACE}/{0}\" }}", cloud.name);
    }
    println!("    }}\n  }}\n\nIn Pulumi.yaml:\n\n  plugins:\n    providers:");
    for cloud in clouds() {
        println!("      - name: {}\n        path: {plugins:?}", cloud.upstream.pulumi_package);
    }
    Ok(())
}

/// Lock files hold a launcher's hash, so it is the same for every user and names no path: that
/// is left to `~/.ironbridge/run`. Engines show what a launcher prints if it fails.
fn launcher(cloud: &Cloud) -> String {
    format!(
        "#!/bin/sh\n\
         run=\"$HOME/.ironbridge/run\"\n\
         [ -x \"$run\" ] && exec \"$run\" provider {} \"$@\"\n\
         echo 'Ironbridge is not installed for this user: run `ironbridge install`.'\n\
         exit 1\n",
        cloud.name
    )
}

fn write(path: &Path, content: &str) -> Result<()> {
    platform::write_executable(path, content)
        .with_context(|| format!("cannot write {}", path.display()))
}
