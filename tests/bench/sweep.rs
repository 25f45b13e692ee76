//! Every served type, alone and in numbers, to find those that lag. The manual has no row of these.

use std::fs;

use ironbridge_core::Cloud;
use ironbridge_tests::{EngineKind, lab, programs, read_file};

use crate::workloads::{Place, Program, SIMULATION, Simulation, Size, Workload};

pub const GROUP: &str = "sweep";

pub fn all() -> Vec<Workload> {
    let of_cloud = |cloud| examples(cloud).into_iter().chain(families(cloud));
    let in_sweep =
        |workload| Workload { group: GROUP, size: Size::Large, counts_in_mean: false, ..workload };
    ironbridge::clouds().into_iter().flat_map(of_cloud).map(in_sweep).collect()
}

fn examples(cloud: &'static Cloud) -> Vec<Workload> {
    let current = cloud.resources.iter().filter(|it| it.name.renamed_to.is_none());
    // The sandbox serves Proxmox VE 9, which has no HA groups.
    let names = current.map(|it| it.name.terraform.as_str()).filter(|it| *it != "proxmox_hagroup");
    let example = |name: &str| {
        let folder = programs::repository().join("examples/resources").join(name);
        let program = Program::Example(folder);
        let workload = placed(cloud, &format!("example/{name}"), program, 0);
        Workload { engines: &EngineKind::MAIN, ..workload }
    };
    names.map(example).collect()
}

/// Each file of `workloads/families/CLOUD` has some tens of each of a few related types.
pub fn families(cloud: &'static Cloud) -> Vec<Workload> {
    let folder = programs::repository().join("tests/bench/workloads/families").join(cloud.name);
    let family = |file: fs::DirEntry| {
        let name = format!("family/{}/{}", cloud.name, file.file_name().display());
        placed(cloud, name.trim_end_matches(".tf"), Program::Hcl(read_file(&file.path())), 100)
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(family).collect()
}

fn placed(cloud: &'static Cloud, name: &str, program: Program, guests: u32) -> Workload {
    // The lab has no Trove.
    if cloud.name == "openstack" && !name.contains("openstack_db_") {
        return Workload::on_lab(name, program, lab::admin_world);
    }
    let place = Place::Sandbox(Simulation { guests, ..SIMULATION });
    Workload { program, place, ..Workload::simulated(cloud, name, "") }
}
