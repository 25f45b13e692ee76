//! How nodes, pods and services get their addresses.

use ironbridge_core::prelude::*;

use crate::types::{ClusterRanges, Switch, requiring, within};

const NODE_ADDRESSING: &[&str] = &["dhcp_ip_config", "static_ip_config"];

#[derive(JsonSchema)]
pub struct AdminNetwork {
    #[serde(flatten)]
    network: Network,
    /// Addresses for a control plane of three nodes.
    ha_control_plane_config: Option<ControlPlaneAddresses>,
}

#[derive(JsonSchema)]
#[schemars(transform = within(&["vcenter_network"], computed))]
#[schemars(transform = within(&["vcenter_network"], replaces))]
#[schemars(transform = within(&["static_ip_config"], requiring(&["ip_blocks"])))]
pub struct UserNetwork {
    #[serde(flatten)]
    network: Network,
    /// Addresses for a control plane that runs in this cluster itself.
    #[schemars(transform = within(&["control_plane_ip_block", "control_plane_ip_block.ips"], requiring(&[])))]
    control_plane_v2_config: Option<ControlPlaneAddresses>,
}

#[derive(JsonSchema)]
struct Network {
    #[serde(flatten)]
    ranges: ClusterRanges,
    /// The vSphere network of the nodes.
    vcenter_network: Option<String>,
    /// Has the nodes take their addresses from DHCP.
    #[schemars(transform = computed, transform = exactly_one_of(NODE_ADDRESSING))]
    dhcp_ip_config: Option<Switch>,
    /// Gives the nodes fixed addresses.
    #[schemars(transform = exactly_one_of(NODE_ADDRESSING))]
    static_ip_config: Option<StaticAddresses>,
    /// Name and time servers for the nodes.
    #[schemars(transform = computed)]
    host_config: Option<HostSettings>,
}

#[derive(JsonSchema)]
struct StaticAddresses {
    /// The addresses, by subnet. An upgrade needs one more than there are nodes.
    ip_blocks: Option<Vec<IpBlock>>,
}

#[derive(JsonSchema)]
struct ControlPlaneAddresses {
    /// The control plane nodes' subnet and addresses.
    control_plane_ip_block: Option<IpBlock>,
}

#[derive(JsonSchema)]
struct IpBlock {
    /// The subnet's gateway.
    gateway: String,
    /// Its mask, such as `255.255.255.0`.
    netmask: String,
    /// The addresses that nodes may take.
    ips: Vec<HostIp>,
}

#[derive(JsonSchema)]
struct HostIp {
    /// An IP address, or a CIDR block of them.
    ip: String,
    /// Host name of the node that takes it. The default is the name of its VM.
    #[schemars(transform = computed)]
    hostname: Option<String>,
}

#[derive(JsonSchema)]
struct HostSettings {
    /// Addresses of the name servers.
    dns_servers: Option<Vec<String>>,
    /// Domains in which short names are looked up.
    dns_search_domains: Option<Vec<String>>,
    /// The time servers.
    ntp_servers: Option<Vec<String>>,
}
