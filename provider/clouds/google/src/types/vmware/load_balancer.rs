//! The three kinds of load balancer on VMware.

use ironbridge_core::prelude::*;

use crate::types::{AddressPool, OptionalSwitch, within};

const KINDS: &[&str] = &["metal_lb_config", "f5_config", "manual_lb_config"];

#[derive(JsonSchema)]
pub struct AdminLoadBalancer {
    /// The virtual addresses.
    vip_config: AdminVips,
    /// Announces the addresses on the local network, with MetalLB.
    #[schemars(transform = exactly_one_of(KINDS))]
    metal_lb_config: Option<OptionalSwitch>,
    /// Has an F5 BIG-IP serve the addresses.
    #[schemars(transform = exactly_one_of(KINDS))]
    f5_config: Option<F5>,
    /// Leaves load balancing to a device that you point at these ports of the nodes.
    #[schemars(transform = exactly_one_of(KINDS))]
    manual_lb_config: Option<AdminNodePorts>,
}

#[derive(JsonSchema)]
pub struct UserLoadBalancer {
    /// The virtual addresses.
    vip_config: Option<UserVips>,
    /// Announces the addresses on the local network, with MetalLB.
    #[schemars(transform = exactly_one_of(KINDS))]
    metal_lb_config: Option<MetalLb>,
    /// Has an F5 BIG-IP serve the addresses.
    #[schemars(transform = exactly_one_of(KINDS), transform = within(&["snat_pool"], computed))]
    f5_config: Option<F5>,
    /// Leaves load balancing to a device that you point at these ports of the nodes.
    #[schemars(transform = exactly_one_of(KINDS))]
    manual_lb_config: Option<NodePorts>,
}

#[derive(JsonSchema)]
struct AdminVips {
    /// Address of the Kubernetes API.
    control_plane_vip: String,
    /// Address of the add-ons, such as monitoring.
    addons_vip: Option<String>,
}

#[derive(JsonSchema)]
struct UserVips {
    /// Address of the Kubernetes API.
    control_plane_vip: Option<String>,
    /// Address of the bundled ingress.
    ingress_vip: Option<String>,
}

#[derive(JsonSchema)]
struct MetalLb {
    /// Addresses for services of type `LoadBalancer`. One pool must hold the ingress address.
    #[schemars(transform = within(&["avoid_buggy_ips", "manual_assign"], computed))]
    address_pools: Vec<AddressPool>,
}

#[derive(JsonSchema)]
struct F5 {
    /// The device's address.
    address: Option<String>,
    /// A partition that was made on it for this cluster.
    partition: Option<String>,
    /// Its pool for source NAT, if it uses one.
    snat_pool: Option<String>,
}

#[derive(JsonSchema)]
struct AdminNodePorts {
    #[serde(flatten)]
    ports: NodePorts,
    /// Node port of the add-ons.
    #[schemars(transform = computed)]
    addons_node_port: Option<u16>,
}

#[derive(JsonSchema)]
struct NodePorts {
    /// Node port of the Kubernetes API.
    #[schemars(transform = computed)]
    control_plane_node_port: Option<u16>,
    /// Node port of the ingress for HTTP.
    #[schemars(transform = computed)]
    ingress_http_node_port: Option<u16>,
    /// Node port of the ingress for HTTPS.
    #[schemars(transform = computed)]
    ingress_https_node_port: Option<u16>,
    /// Node port of the Konnectivity server, through which the control plane reaches the nodes.
    #[schemars(transform = computed)]
    konnectivity_server_node_port: Option<u16>,
}
