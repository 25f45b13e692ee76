use ironbridge_core::prelude::*;

use super::blocks::{AnyBareMetalCluster, ControlPlane, Network, NodeLimits, Storage};
use super::load_balancer::UserLoadBalancer;
use crate::kind::{Collection, Kind, Role};
use crate::types::{AnyUserCluster, OptionalSwitch, Place, within};

/// A user cluster on bare metal. Its workers are node pools.
#[derive(JsonSchema)]
#[schemars(transform = within(&["node_access_config.login_user"], computed))]
pub struct Cluster {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    user_cluster: AnyUserCluster,
    /// Version of the cluster software, such as `1.30.0-gke.1930`. Raising it upgrades the cluster.
    bare_metal_version: String,
    /// The machines that run Kubernetes itself.
    #[schemars(transform = within(&["control_plane_node_pool_config.node_pool_config"], user_machines))]
    control_plane: ControlPlane,
    /// How clients reach the control plane and the services.
    load_balancer: UserLoadBalancer,
    /// Addresses and network features inside the cluster.
    network_config: UserNetwork,
    /// Local volumes on the nodes.
    storage: Storage,
    /// Limits and software for each node.
    #[schemars(transform = within(&["max_pods_per_node", "container_runtime"], computed))]
    node_config: Option<Nodes>,
    /// How the nodes' operating system is prepared.
    os_environment_config: Option<OsEnvironment>,
    /// Whether images must be attested before they run.
    binary_authorization: Option<BinaryAuthorization>,
    /// How node pools are upgraded.
    upgrade_policy: Option<UpgradePolicy>,
    #[serde(flatten)]
    bare_metal: AnyBareMetalCluster,
}

impl Collection for Cluster {
    const KIND: Kind = Kind {
        noun: "bare metal cluster",
        name: "bare_metal_cluster",
        pulumi: "BareMetalCluster",
        role: Role::UserCluster,
        timeouts: Timeouts::minutes(60, 60, 60),
    };
}

fn user_machines(machines: &mut schemars::Schema) {
    within(&["labels", "taints"], computed)(machines);
    within(&["operating_system"], default_to("LINUX"))(machines);
}

#[derive(JsonSchema)]
struct UserNetwork {
    #[serde(flatten)]
    network: Network,
    /// Lets pods use virtual functions of the nodes' network cards (SR-IOV).
    sr_iov_config: Option<OptionalSwitch>,
}

#[derive(JsonSchema)]
struct Nodes {
    #[serde(flatten)]
    limits: NodeLimits,
    /// What runs the containers. Current versions have only `CONTAINERD`.
    #[schemars(transform = one_of(&["CONTAINER_RUNTIME_UNSPECIFIED", "DOCKER", "CONTAINERD"]))]
    container_runtime: Option<String>,
}

#[derive(JsonSchema)]
struct OsEnvironment {
    /// Adds no package repository to the machines, as where they use a private mirror.
    package_repo_excluded: bool,
}

#[derive(JsonSchema)]
struct BinaryAuthorization {
    /// `PROJECT_SINGLETON_POLICY_ENFORCE` applies the project's policy; `DISABLED` applies none.
    #[schemars(transform = one_of(&["DISABLED", "PROJECT_SINGLETON_POLICY_ENFORCE"]))]
    evaluation_mode: Option<String>,
}

#[derive(JsonSchema)]
struct UpgradePolicy {
    /// `SERIAL` upgrades one pool after another, `CONCURRENT` several at a time.
    #[schemars(transform = one_of(&["SERIAL", "CONCURRENT"]))]
    policy: Option<String>,
}
