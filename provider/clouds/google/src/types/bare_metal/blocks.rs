//! The blocks that admin and user clusters share, apart from their load balancers.

use ironbridge_core::prelude::*;

use crate::types::{Administrators, ClusterRanges, Labels, OptionalSwitch, Taint};

#[derive(JsonSchema)]
pub struct AnyBareMetalCluster {
    /// How the installer logs in to the machines.
    node_access_config: Option<NodeAccess>,
    /// Who may use the cluster.
    security_config: Option<Security>,
    /// The proxy through which the cluster reaches the internet.
    proxy: Option<Proxy>,
    /// Machines to take out of service.
    maintenance_config: Option<Maintenance>,
    /// What the cluster reports to Google Cloud.
    cluster_operations: Option<Operations>,
}

#[derive(JsonSchema)]
pub struct ControlPlane {
    /// The control plane's node pool.
    control_plane_node_pool_config: ControlPlanePool,
    /// Further flags for the Kubernetes API server.
    api_server_args: Option<Vec<ApiServerArgument>>,
}

#[derive(JsonSchema)]
struct ControlPlanePool {
    /// Its machines: one, or three for high availability.
    node_pool_config: Machines,
}

#[derive(JsonSchema)]
struct ApiServerArgument {
    /// Name of the flag, without dashes in front.
    argument: String,
    /// Its value.
    value: String,
}

#[derive(JsonSchema)]
pub struct Machines {
    /// One entry for each machine.
    node_configs: Option<Vec<Machine>>,
    /// The machines' operating system. The API knows only `LINUX`.
    operating_system: Option<String>,
    /// Kubernetes labels for all of these nodes.
    labels: Option<Labels>,
    /// Kubernetes taints for all of these nodes.
    taints: Option<Vec<Taint>>,
}

#[derive(JsonSchema)]
struct Machine {
    /// IPv4 address at which SSH and Kubernetes reach the machine.
    node_ip: Option<String>,
    /// Kubernetes labels for this node alone.
    labels: Option<Labels>,
}

#[derive(JsonSchema)]
pub struct Network {
    /// Address ranges that are not routed outside the cluster.
    #[schemars(transform = exactly_one_of(&["island_mode_cidr"]))]
    island_mode_cidr: Option<ClusterRanges>,
    /// Turns on the features that BGP load balancing and egress NAT need.
    advanced_networking: Option<bool>,
    /// Lets pods have more than one network interface.
    multiple_network_interfaces_config: Option<OptionalSwitch>,
}

#[derive(JsonSchema)]
pub struct Storage {
    /// Volumes made of the disks that are mounted below one folder on each node.
    lvp_node_mounts_config: LocalVolumes,
    /// Volumes made of folders on a file system that they share.
    lvp_share_config: SharedVolumes,
}

#[derive(JsonSchema)]
struct SharedVolumes {
    /// Where the folders are made, and their storage class.
    lvp_config: LocalVolumes,
    /// How many folders to make on each node.
    shared_path_pv_count: Option<u32>,
}

#[derive(JsonSchema)]
struct LocalVolumes {
    /// The folder on each node.
    path: String,
    /// Kubernetes storage class by which claims ask for these volumes.
    storage_class: String,
}

#[derive(JsonSchema)]
pub struct NodeLimits {
    /// Most pods on one node. It decides how much of the pod range each node takes.
    max_pods_per_node: Option<u32>,
}

#[derive(JsonSchema)]
struct NodeAccess {
    /// SSH user: `root`, or one who may use sudo without a password.
    login_user: Option<String>,
}

#[derive(JsonSchema)]
struct Security {
    /// The first role bindings, which Google keeps in place.
    authorization: Option<Administrators>,
}

#[derive(JsonSchema)]
struct Proxy {
    /// Its address, such as `http://proxy.example.com:3128`, without a user or password.
    uri: String,
    /// Addresses, ranges, hosts and domains to reach directly.
    no_proxy: Option<Vec<String>>,
}

#[derive(JsonSchema)]
struct Maintenance {
    /// Nodes in these CIDR blocks are cordoned and drained.
    maintenance_address_cidr_blocks: Vec<String>,
}

#[derive(JsonSchema)]
struct Operations {
    /// Sends the workloads' logs and metrics too, and not only the system's.
    enable_application_logs: Option<bool>,
}
