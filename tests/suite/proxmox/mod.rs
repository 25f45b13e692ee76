//! What is particular to Proxmox, and the small programs that tests of the engines also use.

pub mod access;
mod api;
mod api_schema;
mod cluster_swap;
pub mod containers;
mod error_wording;
mod files;
pub mod firewall;
mod fixture;
mod guest_changes;
mod ha_affinity;
mod live_target;
mod logins;
mod network;
mod pool_tokens;
mod recorded;
mod refusals;
mod renaming;
mod root_only;
mod scale;
mod ssh;
mod upstream_faults;
mod vm;

pub use api::Api;
use ironbridge_core::Cloud;
use ironbridge_sandbox::Options;
use ironbridge_sandbox::proxmox::Login;
use ironbridge_tests::{Declaration, Served, World};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    let modules = [
        access::trials,
        api_schema::trials,
        cluster_swap::trials,
        containers::trials,
        error_wording::trials,
        files::trials,
        firewall::trials,
        guest_changes::trials,
        ha_affinity::trials,
        live_target::trials,
        logins::trials,
        network::trials,
        pool_tokens::trials,
        recorded::trials,
        refusals::trials,
        renaming::trials,
        root_only::trials,
        scale::trials,
        ssh::trials,
        upstream_faults::trials,
        vm::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}

pub fn cloud() -> &'static Cloud {
    let found = ironbridge::clouds().into_iter().find(|cloud| cloud.name == "proxmox");
    found.expect("the binary serves Proxmox")
}

pub fn world() -> World {
    World::new(cloud())
}

/// For a test of options that Proxmox permits only to `root@pam`.
pub fn create_root_world() -> World {
    World::with_sandbox(
        cloud(),
        Options { proxmox_login: Login::RootPassword, ..Options::default() },
    )
}

pub fn declare(name: impl Into<String>, type_name: &str, config: Json) -> Declaration {
    Declaration::new(name, Served::resource(cloud(), type_name), &config.into())
}

/// The HA resource `guest_VMID`.
pub fn guest(vmid: u32) -> Declaration {
    let config = json!({ "resource_id": format!("vm:{vmid}") });
    declare(format!("guest_{vmid}"), "proxmox_haresource", config)
}

/// A rule that keeps [`guest`] of that id on `pve1`.
pub fn rule(name: &str, vmid: u32) -> Declaration {
    let config = json!({
        "rule": name,
        "type": "node-affinity",
        "resources": [format!("${{guest_{vmid}.id}}")],
        "nodes": { "pve1": 1 },
    });
    declare(name, "proxmox_harule", config)
}

/// The smallest whole program: `vm:100` and the rule `web`.
pub fn web_rule() -> [Declaration; 2] {
    [guest(100), rule("web", 100)]
}
