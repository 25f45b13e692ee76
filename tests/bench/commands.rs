//! The wall time of each `ironbridge` command.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::Instant;

use ironbridge_core::Cloud;
use ironbridge_tests::{Cli, EngineKind, Run, Terraform, World, programs};

use crate::back_end::make_hpc_clusters;
use crate::project::{Project, Provider};
use crate::results::{APPLY, DESTROY};
use crate::spread::Spread;
use crate::workloads::{self, Place, Program, SIMULATION, Simulation, Workload};

const ESTATE: u32 = 1_000;
const MOST_IMPORT_SECONDS: f64 = 10.0;

/// Tells whether the large imports meet their target.
pub fn report_imports(rounds: u16) -> bool {
    println!("\n`ironbridge import` at 20 ms of latency: seconds");
    let estate = |cloud: &'static Cloud, guests, prepare| Workload {
        place: Place::Sandbox(Simulation { task_ms: 0, guests, prepare, ..SIMULATION }),
        ..Workload::simulated(cloud, "", "")
    };
    let (proxmox, volcengine) = (&ironbridge_proxmox::CLOUD, &ironbridge_volcengine::CLOUD);
    let estates = [
        ("a new sandbox", estate(proxmox, 0, |_| ())),
        ("1,000 VMs", estate(proxmox, ESTATE, |_| ())),
        ("1,000 HPC clusters", estate(volcengine, 0, |world| make_hpc_clusters(world, ESTATE))),
    ];
    let mut is_met = true;
    for (contents, workload) in estates {
        let (_back_end, world) = workload.start(false);
        is_met &= time_imports(&world, contents, rounds) < MOST_IMPORT_SECONDS;
    }
    is_met
}

/// Imports what the workload has made.
pub fn report_import_of(workload: &Workload, rounds: u16) {
    let (_back_end, world) = workload.start(false);
    let mut project = Project::new(&world, EngineKind::Terraform, &workload.program);
    project.install(&Provider::Ours, None);
    Run::of(project.command(APPLY)).succeeded();
    time_imports(&world, &workload.name, rounds);
    Run::of(project.command(DESTROY)).succeeded();
}

/// Gives the seconds of the slower form.
fn time_imports(world: &World, contents: &str, rounds: u16) -> f64 {
    let seconds = [&[][..], &["--pulumi"]].map(|options| {
        let title = format!("import {} {}: {contents}", world.cloud.name, options.concat());
        time(&title, rounds, || {
            let mut command = world.ironbridge(&["import", world.cloud.name]);
            command.args(options).arg("--out").arg(world.new_folder("estate"));
            command
        })
    });
    seconds.into_iter().fold(0.0, f64::max)
}

pub fn report_others(rounds: u16) {
    println!("\nOther commands: seconds");
    let world = World::reaching(&ironbridge_proxmox::CLOUD, [].into());
    let lines = [
        "--help",
        "completions bash",
        "install",
        "schema terraform proxmox",
        "schema pulumi proxmox",
        "schema terraform openstack",
        "schema pulumi openstack",
        "sandbox -- true",
    ];
    for line in lines {
        time(line, rounds, || world.ironbridge(&Vec::from_iter(line.split(' '))));
    }
    for workload in workloads::proxmox().iter().filter(|it| it.name.contains("-rule")) {
        report_adoption(workload, rounds);
    }
}

/// Most of it is the two plans that it compares.
fn report_adoption(workload: &Workload, rounds: u16) {
    let title = format!("adopt --check, {}", workload.name);
    let (Some(peer), Program::Hcl(hcl)) = (programs::peer(workload.cloud), &workload.program)
    else {
        return println!("  {title}: skipped, since there is no Go provider");
    };
    let (_back_end, world) = workload.start(true);
    let (source, platform) =
        (world.cloud.upstream.source, ironbridge_core::platform::engine_name());
    let mirror = format!(".terraform.d/plugins/registry.terraform.io/{source}/0.111.1/{platform}");
    let mirror = world.home().join(mirror);
    fs::create_dir_all(&mirror).expect("the home is new");
    symlink(peer, mirror.join("terraform-provider-proxmox")).expect("the folder is new");
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(hcl);
    for arguments in [&["init"][..], &["apply", "-auto-approve"]] {
        let mut command = world.command("terraform");
        command.args(arguments).current_dir(&project.folder);
        Run::of(command).succeeded();
    }
    time(&title, rounds, || {
        let mut command = world.ironbridge(&["adopt", "--check"]);
        command.arg(&project.folder);
        command
    });
}

/// Prints the spread and gives the median.
fn time(title: &str, rounds: u16, command: impl Fn() -> Command) -> f64 {
    let seconds = Spread::of((0..rounds).map(|_| {
        let (command, start) = (command(), Instant::now());
        Run::of(command).succeeded();
        start.elapsed().as_secs_f64()
    }));
    println!("  {title:<64}{seconds}");
    seconds.median
}
