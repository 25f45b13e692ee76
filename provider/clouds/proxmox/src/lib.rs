//! Proxmox VE, as a drop-in for `bpg/proxmox` and Pulumi's `proxmoxve`.

mod access;
mod client;
mod container;
mod creation;
mod firewall;
mod foresight;
mod guest;
mod guest_id;
mod ha;
mod inventory;
#[cfg(test)]
mod laws;
mod names;
mod network;
mod node;
mod pci_mapping;
mod properties;
mod root_only;
mod section;
mod settings;
mod ssh;
mod storage;
mod version;
mod vm;

use std::sync::LazyLock;

use ironbridge_core::{Cloud, Upstream};

use crate::client::Client;
use crate::section::Section;

pub const NAME: &str = "proxmox";
pub const UPSTREAM: Upstream =
    Upstream { source: "bpg/proxmox", pulumi_package: "proxmoxve", pulumi_version: "8.6.0" };

pub static CLOUD: LazyLock<Cloud> = LazyLock::new(|| {
    Cloud::builder(NAME, UPSTREAM, Client::new)
        .no_foresight_if(|client| client.login.is_single_use())
        .resource::<Section<ha::HaResource>>()
        .resource::<Section<ha::HaRule>>()
        .resource::<access::Acl>()
        .resource::<Section<access::Group>>()
        .resource::<Section<access::Pool>>()
        .resource::<access::PoolMembership>()
        .resource::<Section<access::Role>>()
        .resource::<access::Token>()
        .resource::<Section<access::User>>()
        .resource::<Section<ha::HaGroup>>()
        .resource::<firewall::ClusterFirewall>()
        .resource::<firewall::GuestOptions>()
        .resource::<firewall::Rules>()
        .resource::<firewall::Named<firewall::Alias>>()
        .resource::<firewall::Named<firewall::IpSet>>()
        .resource::<firewall::Named<firewall::SecurityGroup>>()
        .resource::<network::Interface<network::Bridge>>()
        .resource::<network::Interface<network::Vlan>>()
        .resource::<Section<pci_mapping::PciMapping>>()
        .resource::<container::Container>()
        .resource::<storage::Download>()
        .resource::<storage::File>()
        .data_source::<node::Node>()
        .data_source::<node::Nodes>()
        .data_source::<storage::Datastores>()
        .data_source::<storage::FileLookup>()
        .data_source::<ha::HaResourceLookup>()
        .data_source::<ha::HaResourceList>()
        .data_source::<version::Version>()
        .resource::<vm::Vm>()
        .data_source::<vm::VmLookup>()
        .data_source::<vm::VmList>()
        .build()
});
