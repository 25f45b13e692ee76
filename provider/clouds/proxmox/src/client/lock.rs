//! The locks that Proxmox takes for a write. Writes that share one queue here and not there.

use std::fmt;

#[derive(Clone)]
pub enum Lock {
    /// HA resources, rules and groups.
    Ha,
    /// Users, groups, roles, tokens, ACLs and pools, which share one file.
    Access,
    /// The configuration of one VM or container.
    Guest(u32),
    /// The volumes of one storage.
    Storage(String),
    /// One firewall file, by whose it is, such as `guest 100`.
    Firewall(String),
    /// One item or list of rules in a firewall. This is ours alone: it keeps what was read true
    /// until the write, while the file's lock stays free for others.
    FirewallPart(String),
    /// The network interfaces of one node.
    Network(String),
    /// The cluster's mappings of PCI devices.
    PciMappings,
    /// For a write that takes no lock, or whose caller has its turn already.
    None,
}

impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ha => write!(f, "the HA configuration"),
            Self::Access => write!(f, "users, permissions and pools"),
            Self::Guest(id) => write!(f, "guest {id}"),
            Self::Storage(storage) => write!(f, "storage {storage}"),
            Self::Firewall(owner) => write!(f, "the firewall of {owner}"),
            Self::FirewallPart(path) => write!(f, "{path}"),
            Self::Network(node) => write!(f, "the network of node {node}"),
            Self::PciMappings => write!(f, "the PCI mappings"),
            Self::None => write!(f, "nothing"),
        }
    }
}
