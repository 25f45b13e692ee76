use ironbridge_core::prelude::*;

use super::blocks::Machines;
use crate::kind::{Collection, Kind, Role};
use crate::types::{AnyNodePool, Place, is_same_cluster, requiring, within};

/// A group of worker machines in a user cluster on bare metal.
#[derive(JsonSchema)]
pub struct NodePool {
    #[serde(flatten)]
    place: Place,
    /// The cluster that it belongs to, by its short or full name.
    #[schemars(transform = identity, transform = same_if(is_same_cluster))]
    bare_metal_cluster: String,
    #[serde(flatten)]
    node_pool: AnyNodePool,
    /// The machines, and what they have in common.
    #[schemars(transform = requiring(&["node_configs"]))]
    #[schemars(transform = within(&["labels", "operating_system", "taints"], computed))]
    node_pool_config: Machines,
}

impl Collection for NodePool {
    const KIND: Kind = Kind {
        noun: "bare metal node pool",
        name: "bare_metal_node_pool",
        pulumi: "BareMetalNodePool",
        role: Role::NodePool { cluster: "bare_metal_cluster" },
        timeouts: Timeouts::minutes(20, 20, 20),
    };
}
