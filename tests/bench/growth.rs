//! How the provider's memory and CPU time grow with the size of the job.

use ironbridge_tests::EngineKind;

use crate::comparison::Contest;
use crate::project::Provider;
use crate::results::{APPLY, PHASES};
use crate::workloads::{Workload, hpc_clusters};

const MOST_MIB: f64 = 40.0;
const MOST_GROWTH: f64 = 12.0;

/// Each prints its figures, and tells whether they meet the targets.
pub fn with_resources() -> bool {
    let [few, many] = [300, 3_000].map(|count| {
        let workload = Workload::simulated(&ironbridge_volcengine::CLOUD, "", hpc_clusters(count));
        usage(&workload)
    });
    println!("\nFrom 300 to 3,000 HPC clusters");
    let mut is_met = true;
    for (at, title) in PHASES.into_iter().enumerate() {
        let ((before, _), (cpu_ms, peak_mib)) = (few[at], many[at]);
        let growth = cpu_ms / before;
        println!(
            "  {title:<12}CPU {before:.0} to {cpu_ms:.0} ms ({growth:.1}x), {peak_mib:.1} MiB"
        );
        is_met &= growth <= MOST_GROWTH && peak_mib < MOST_MIB;
    }
    is_met
}

pub fn with_an_upload() -> bool {
    let image = tempfile::Builder::new().suffix(".iso").tempfile().expect("cannot make a file");
    image.as_file().set_len(2 << 30).expect("the file system takes a sparse file");
    let hcl = include_str!("workloads/proxmox_upload.tf")
        .replace("IMAGE", &image.path().to_string_lossy());
    let (_, peak_mib) = usage(&Workload::simulated(&ironbridge_proxmox::CLOUD, "", hcl))[APPLY];
    println!("\nAn upload of 2 GiB to Proxmox: peak {peak_mib:.1} MiB");
    peak_mib < MOST_MIB
}

/// CPU ms and peak MiB in each phase.
fn usage(workload: &Workload) -> [(f64, f64); 3] {
    let contest = Contest { workload, engine: EngineKind::Terraform };
    contest.round(&Provider::Ours, true, None, true).map(|it| (it.usage.cpu_ms, it.usage.peak_mib))
}
