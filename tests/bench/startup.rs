//! The provider's CPU time from exec to its handshake, as each engine starts it.

use std::path::Path;

use ironbridge_tests::{Cli, Pulumi, Terraform, World};
use serde_json::json;

use crate::probe::Probe;
use crate::spread::Spread;

const TARGET_MS: f64 = 5.0;
const COMMANDS: usize = 10;

/// Prints the figures of one binary, and tells whether they all meet the target.
pub fn report(title: &str, binary: &Path) -> bool {
    println!("\nStart-up, {title}: CPU ms to the handshake, median (least to most)");
    let mut is_met = true;
    for cloud in ironbridge::clouds() {
        let world = World::new(cloud);
        let probe = Probe::around(&world, binary, &["provider", cloud.name]);
        let mut report_starts = |engine: &str| {
            let cpu = Spread::of(probe.take_usage().handshake_cpu_ms);
            let is_quick = cpu.median < TARGET_MS;
            let verdict = if is_quick { "meets" } else { "MISSES" };
            println!(
                "  {:<12}{engine:<18}{cpu:<26}{verdict} the target of {TARGET_MS}",
                cloud.name
            );
            is_met &= is_quick;
        };
        start_under_terraform(&world, &probe);
        report_starts("terraform (mTLS)");
        start_under_pulumi(&world, &probe);
        report_starts("pulumi");
    }
    is_met
}

fn start_under_terraform(world: &World, probe: &Probe) {
    let project = Terraform::new(world, Cli::Terraform);
    project.switch_to_binary(&probe.launcher);
    for _ in 0..COMMANDS {
        project.run(&["providers", "schema", "-json"]).succeeded();
    }
}

fn start_under_pulumi(world: &World, probe: &Probe) {
    let mut project = Pulumi::new(world);
    project.use_binary(&probe.launcher);
    let token = format!("pulumi:providers:{}", world.cloud.upstream.pulumi_package);
    project.write(&json!({ "resources": { "provider": { "type": token } } }));
    for _ in 0..COMMANDS {
        project.preview();
    }
}
