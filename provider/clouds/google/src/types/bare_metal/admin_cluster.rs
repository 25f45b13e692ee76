use ironbridge_core::prelude::*;

use super::blocks::{AnyBareMetalCluster, ControlPlane, Network, NodeLimits, Storage};
use super::load_balancer::AdminLoadBalancer;
use crate::kind::{Collection, Kind, Role};
use crate::types::{AnyAdminCluster, Place, outputs};

/// An admin cluster on bare metal, which creates and runs user clusters.
#[derive(JsonSchema)]
pub struct AdminCluster {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    admin_cluster: AnyAdminCluster,
    /// Version of the cluster software, such as `1.30.0-gke.1930`. Raising it upgrades the cluster.
    bare_metal_version: Option<String>,
    /// The machines that run Kubernetes itself.
    control_plane: Option<ControlPlane>,
    /// How clients reach the control plane.
    load_balancer: Option<AdminLoadBalancer>,
    /// Addresses and network features inside the cluster.
    network_config: Option<Network>,
    /// Local volumes on the nodes.
    storage: Option<Storage>,
    /// Limits for each node.
    node_config: Option<NodeLimits>,
    #[serde(flatten)]
    bare_metal: AnyBareMetalCluster,
    #[serde(flatten)]
    checked: outputs::Checked,
    #[serde(flatten)]
    deleted: outputs::Deleted,
}

impl Collection for AdminCluster {
    const KIND: Kind = Kind {
        noun: "bare metal admin cluster",
        name: "bare_metal_admin_cluster",
        pulumi: "BareMetalAdminCluster",
        role: Role::AdminCluster,
        timeouts: Timeouts::minutes(60, 60, 20),
    };
}
