//! The blocks that admin and user clusters share, apart from networks and load balancers.

use ironbridge_core::prelude::*;

use crate::types::Switch;

#[derive(JsonSchema)]
pub struct AnyVmwareCluster {
    /// Spreads the nodes over vSphere's hosts.
    #[schemars(transform = computed)]
    anti_affinity_groups: Option<AntiAffinity>,
    /// Recreates nodes that stay unhealthy.
    #[schemars(transform = computed)]
    auto_repair_config: Option<Switch>,
}

#[derive(JsonSchema)]
struct AntiAffinity {
    /// Turns the spreading off, as where there are fewer than three hosts.
    aag_config_disabled: bool,
}

#[derive(JsonSchema)]
pub struct ControlPlaneSize {
    /// Virtual CPUs of each node.
    #[schemars(transform = default_to(4))]
    cpus: Option<u32>,
    /// Memory of each node, in MiB.
    #[schemars(transform = default_to(8192))]
    memory: Option<u32>,
    /// Number of nodes: one, or three for high availability.
    #[schemars(transform = default_to(1))]
    replicas: Option<u32>,
}

#[derive(JsonSchema)]
pub struct AutoResize {
    /// Fits the nodes' CPUs and memory to their load.
    #[schemars(transform = computed)]
    auto_resize_config: Option<Switch>,
}

#[derive(JsonSchema)]
pub struct Vcenter {
    /// Host name or IP address of the vCenter server.
    address: Option<String>,
    /// Its certificate authority, as PEM text.
    ca_cert_data: Option<String>,
    /// The vSphere datacenter of the nodes.
    datacenter: Option<String>,
    /// Their vSphere cluster.
    cluster: Option<String>,
    /// Their resource pool.
    resource_pool: Option<String>,
    /// Their folder.
    folder: Option<String>,
    /// The datastore of their disks.
    datastore: Option<String>,
    /// A storage policy that chooses the datastore instead.
    storage_policy_name: Option<String>,
}
