//! The oldest Go providers that a project may come from: the start of the release line that
//! Ironbridge is compared with. Older state may hold attributes that we would drop.

use anyhow::{Context, Result};
use ironbridge_core::Cloud;
use semver::Version;

use super::engine::Engine;
use super::report::Report;

/// By cloud: the Terraform provider's version, and the Pulumi package's.
const OLDEST: [(&str, Version, Version); 4] = [
    ("google", Version::new(7, 0, 0), Version::new(7, 0, 0)),
    ("openstack", Version::new(3, 0, 0), Version::new(3, 15, 2)),
    ("proxmox", Version::new(0, 111, 0), Version::new(8, 0, 0)),
    ("volcengine", Version::new(0, 0, 195), Version::new(0, 0, 47)),
];

pub fn require_supported(
    cloud: &Cloud,
    engine: Engine,
    version: &str,
    report: &mut Report,
) -> Result<()> {
    let (_, terraform, pulumi) = OLDEST
        .into_iter()
        .find(|(name, ..)| *name == cloud.name)
        .context("this cloud cannot be adopted")?;
    let (provider, oldest, step) = match engine {
        Engine::Pulumi => (
            cloud.upstream.pulumi_package,
            pulumi,
            "upgrade the program's SDK to that, run `pulumi up`".to_owned(),
        ),
        _ => (
            cloud.upstream.source,
            terraform,
            format!(
                "allow that in `required_providers`, run `{} init -upgrade`, apply",
                engine.program()
            ),
        ),
    };
    let version = Version::parse(version.trim_start_matches('v'))
        .with_context(|| format!("{provider} has the odd version {version:?}"))?;
    if version < oldest {
        report.refuse(
            format!("The project is on {provider} {version}, and Ironbridge takes over from {oldest} or later."),
            format!("First {step} with the Go provider, and then adopt."),
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_cloud_has_its_oldest_versions() {
        for cloud in crate::clouds() {
            assert!(super::OLDEST.iter().any(|(name, ..)| *name == cloud.name), "{}", cloud.name);
        }
    }
}
