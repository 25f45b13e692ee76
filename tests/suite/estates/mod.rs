//! Importing what already runs, with `ironbridge import` and with `terraform query`.

mod command;
mod estate;
mod google;
mod openstack;
mod proxmox;
mod proxmox_root;
mod query;
mod volcengine;

pub use estate::Estate;
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let modules: &[fn() -> Vec<Trial>] = &[
        command::trials,
        query::trials,
        proxmox::trials,
        volcengine::trials,
        google::trials,
        openstack::trials,
    ];
    modules.iter().flat_map(|trials| trials()).collect()
}
