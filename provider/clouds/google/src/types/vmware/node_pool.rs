use ironbridge_core::prelude::*;

use crate::kind::{Collection, Kind, Role};
use crate::types::{AnyNodePool, Labels, Place, Taint, is_same_cluster, requiring};

/// A group of equal worker VMs in a user cluster on VMware.
#[derive(JsonSchema)]
pub struct NodePool {
    #[serde(flatten)]
    place: Place,
    /// The cluster that it belongs to, by its short or full name.
    #[schemars(transform = identity, transform = same_if(is_same_cluster))]
    vmware_cluster: String,
    #[serde(flatten)]
    node_pool: AnyNodePool,
    /// Version of the nodes' software, if it is not the cluster's.
    on_prem_version: Option<String>,
    /// The VMs.
    config: Nodes,
    /// Lets the cluster choose the number of VMs.
    node_pool_autoscaling: Option<Autoscaling>,
}

impl Collection for NodePool {
    const KIND: Kind = Kind {
        noun: "VMware node pool",
        name: "vmware_node_pool",
        pulumi: "VMwareNodePool",
        role: Role::NodePool { cluster: "vmware_cluster" },
        timeouts: Timeouts::minutes(60, 60, 60),
    };
}

#[derive(JsonSchema)]
struct Nodes {
    /// Number of VMs.
    #[schemars(transform = default_to(1))]
    replicas: Option<u32>,
    /// Virtual CPUs of each.
    #[schemars(transform = default_to(4))]
    cpus: Option<u32>,
    /// Memory of each, in MiB.
    #[schemars(transform = default_to(8192))]
    memory_mb: Option<u32>,
    /// Size of each boot disk, in GiB.
    boot_disk_size_gb: Option<u32>,
    /// Their operating system, such as `ubuntu_containerd`, `cos` or `windows`.
    image_type: String,
    /// Name of the VM template in vCenter, for Windows.
    #[schemars(transform = computed)]
    image: Option<String>,
    /// Lets MetalLB run on these nodes.
    enable_load_balancer: Option<bool>,
    /// Kubernetes labels for all of these nodes.
    #[schemars(transform = computed)]
    labels: Option<Labels>,
    /// Kubernetes taints for all of these nodes.
    #[schemars(transform = requiring(&["key", "value"]))]
    taints: Option<Vec<Taint>>,
    /// Where in vSphere they run.
    vsphere_config: Option<Placement>,
}

#[derive(JsonSchema)]
struct Placement {
    /// The datastore of their disks. The default is the cluster's.
    datastore: Option<String>,
    /// Groups of hosts that they are kept on.
    host_groups: Option<Vec<String>>,
    /// vSphere tags for the VMs.
    tags: Option<Vec<Tag>>,
}

#[derive(JsonSchema)]
struct Tag {
    /// The tag's category.
    category: Option<String>,
    /// The tag's name.
    tag: Option<String>,
}

#[derive(JsonSchema)]
struct Autoscaling {
    /// Fewest VMs.
    min_replicas: u32,
    /// Most VMs.
    max_replicas: u32,
}
