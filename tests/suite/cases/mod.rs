//! The cases of each cloud. They drive the life-cycle harness, the comparison with upstream and the
//! fault matrix.

pub mod google;
mod openstack;
mod proxmox;
mod proxmox_access;
mod proxmox_containers;
mod proxmox_files;
mod proxmox_firewall;
mod proxmox_network;
mod proxmox_vm;
mod volcengine;

use ironbridge_tests::harness::{self, Case};
use ironbridge_tests::{faults, live_proxmox, parity};
use libtest_mimic::Trial;

pub fn cases_of(cloud: &str) -> Vec<Case> {
    match cloud {
        "google" => google::cases(),
        "openstack" => openstack::cases(),
        "proxmox" => proxmox::cases(),
        "volcengine" => volcengine::cases(),
        // The cloud's `coverage` trial then names every type that needs a case.
        _ => Vec::new(),
    }
}

pub fn trials() -> Vec<Trial> {
    let of_cloud = |cloud: &'static ironbridge_core::Cloud| {
        let cases = cases_of(cloud.name);
        [harness::trials, parity::trials, faults::trials].map(|trials| trials(cloud, &cases))
    };
    let on_live_proxmox = live_proxmox::create_trials(&proxmox::cases());
    ironbridge::clouds().into_iter().flat_map(of_cloud).flatten().chain(on_live_proxmox).collect()
}
