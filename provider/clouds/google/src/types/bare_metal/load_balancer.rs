//! The three kinds of load balancer on bare metal.

use ironbridge_core::prelude::*;
use schemars::Schema;

use super::blocks::Machines;
use crate::types::{AddressPool, Switch, requiring, within};

const KINDS: &[&str] = &["metal_lb_config", "bgp_lb_config", "manual_lb_config"];

#[derive(JsonSchema)]
pub struct AdminLoadBalancer {
    /// The virtual address.
    vip_config: ControlPlaneVip,
    /// The port on that address.
    port_config: Ports,
    /// Announces the address to routers by BGP.
    #[schemars(transform = admin_bgp)]
    bgp_lb_config: Option<Bgp>,
    /// Leaves load balancing to a device that you set up.
    manual_lb_config: Option<Switch>,
}

#[derive(JsonSchema)]
pub struct UserLoadBalancer {
    /// The virtual addresses.
    vip_config: UserVips,
    /// The port on the control plane's address.
    port_config: Ports,
    /// Announces the addresses on the local network, with MetalLB.
    #[schemars(transform = exactly_one_of(KINDS))]
    metal_lb_config: Option<MetalLb>,
    /// Announces the addresses to routers by BGP.
    #[schemars(transform = exactly_one_of(KINDS))]
    #[schemars(transform = within(&["load_balancer_node_pool_config.node_pool_config.kubelet_config"], pull_defaults))]
    bgp_lb_config: Option<Bgp>,
    /// Leaves load balancing to a device that you set up.
    #[schemars(transform = exactly_one_of(KINDS))]
    manual_lb_config: Option<Switch>,
}

fn admin_bgp(bgp: &mut Schema) {
    requiring(&[])(bgp);
    within(&["address_pools", "bgp_peer_configs"], requiring(&[]))(bgp);
    within(&["load_balancer_node_pool_config.node_pool_config.taints"], computed)(bgp);
}

fn pull_defaults(kubelet: &mut Schema) {
    within(&["registry_pull_qps"], default_to(5))(kubelet);
    within(&["registry_burst"], default_to(10))(kubelet);
}

#[derive(JsonSchema)]
struct ControlPlaneVip {
    /// Address of the Kubernetes API.
    control_plane_vip: String,
}

#[derive(JsonSchema)]
struct UserVips {
    #[serde(flatten)]
    control_plane: ControlPlaneVip,
    /// Address of the bundled ingress.
    ingress_vip: String,
}

#[derive(JsonSchema)]
struct Ports {
    /// Port of the Kubernetes API, usually 443.
    control_plane_load_balancer_port: u16,
}

#[derive(JsonSchema)]
struct MetalLb {
    /// Addresses for services of type `LoadBalancer`. One pool must hold the ingress address.
    address_pools: Vec<AddressPool>,
    /// Nodes that run the load balancer. The default is the control plane's.
    load_balancer_node_pool_config: Option<MetalLbPool>,
}

#[derive(JsonSchema)]
struct MetalLbPool {
    /// Its machines.
    #[schemars(transform = within(&["labels", "operating_system", "taints"], computed))]
    node_pool_config: Option<Machines>,
}

#[derive(JsonSchema)]
struct Bgp {
    /// The cluster's autonomous system number.
    asn: u32,
    /// The routers to peer with.
    bgp_peer_configs: Vec<BgpPeer>,
    /// Addresses for services of type `LoadBalancer`.
    address_pools: Vec<AddressPool>,
    /// Nodes that run the load balancer. The default is the control plane's.
    load_balancer_node_pool_config: Option<BgpPool>,
}

#[derive(JsonSchema)]
struct BgpPeer {
    /// The router's autonomous system number.
    asn: u32,
    /// The router's address.
    ip_address: String,
    /// Addresses of the control plane nodes that peer with it. The default is all of them.
    control_plane_nodes: Option<Vec<String>>,
}

#[derive(JsonSchema)]
struct BgpPool {
    /// Its machines.
    node_pool_config: Option<BgpMachines>,
}

#[derive(JsonSchema)]
struct BgpMachines {
    #[serde(flatten)]
    machines: Machines,
    /// How these nodes pull images.
    kubelet_config: Option<Kubelet>,
}

#[derive(JsonSchema)]
struct Kubelet {
    /// Most pulls per second; 0 sets no limit.
    registry_pull_qps: Option<u32>,
    /// Most pulls in one burst above that rate.
    registry_burst: Option<u32>,
    /// Pulls several images at a time.
    serialize_image_pulls_disabled: Option<bool>,
}
