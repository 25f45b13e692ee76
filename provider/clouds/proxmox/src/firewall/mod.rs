//! The firewalls of the cluster, of nodes and of guests.

mod alias;
mod edits;
mod group;
mod ipset;
mod named;
mod options;
mod rule;
mod rules;
mod scope;
mod survey;
mod text;

pub use alias::Alias;
pub use group::SecurityGroup;
pub use ipset::IpSet;
use ironbridge_core::Definition;
pub use named::Named;
pub use options::{ClusterFirewall, GuestOptions};
pub use rules::Rules;

/// Upstream has these types under their long names only.
fn definition(noun: &'static str, name: &str, pulumi: &str) -> Definition {
    let terraform = format!("proxmox_virtual_environment_{name}");
    Definition::new(noun, terraform, format!("proxmoxve:{pulumi}")).legacy()
}

fn yes() -> bool {
    true
}
