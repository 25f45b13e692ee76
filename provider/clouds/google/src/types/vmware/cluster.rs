use ironbridge_core::prelude::*;

use super::blocks::{AnyVmwareCluster, AutoResize, ControlPlaneSize, Vcenter};
use super::load_balancer::UserLoadBalancer;
use super::network::UserNetwork;
use crate::kind::{Collection, Kind, Role};
use crate::types::{Administrators, AnyUserCluster, Place, requiring, within};

/// A user cluster on VMware. Its workers are node pools.
#[derive(JsonSchema)]
pub struct Cluster {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    user_cluster: AnyUserCluster,
    /// Version of the cluster software, such as `1.31.0-gke.889`. Raising it upgrades the cluster.
    on_prem_version: String,
    /// The VMs that run Kubernetes itself.
    control_plane_node: ControlPlane,
    /// Runs the control plane in this cluster, and not in the admin cluster.
    enable_control_plane_v2: Option<bool>,
    /// Uses the newer architecture that Google calls an advanced cluster.
    enable_advanced_cluster: Option<bool>,
    /// Leaves out the ingress controller that comes with the cluster.
    disable_bundled_ingress: Option<bool>,
    /// Tags the cluster's VMs in vSphere.
    #[schemars(transform = computed)]
    vm_tracking_enabled: Option<bool>,
    /// Preflight checks to skip on a create or update. Changing only this sends nothing.
    #[schemars(transform = local, transform = each(one_of(PREFLIGHT_CHECKS)))]
    skip_validations: Option<Vec<String>>,
    /// Where in vSphere the nodes run. What is left out is as for the admin cluster.
    #[schemars(transform = computed, transform = within(&["address"], output))]
    #[schemars(transform = within(&[
        "ca_cert_data", "datacenter", "cluster", "resource_pool", "folder", "datastore",
        "storage_policy_name",
    ], computed))]
    vcenter: Option<Vcenter>,
    /// Addresses of nodes, pods and services.
    network_config: Option<UserNetwork>,
    /// How clients reach the control plane and the services.
    load_balancer: Option<UserLoadBalancer>,
    /// Pod networking by eBPF.
    #[schemars(transform = computed)]
    dataplane_v2: Option<Dataplane>,
    /// Volumes from vSphere.
    #[schemars(transform = computed)]
    storage: Option<Storage>,
    /// The first role bindings, which Google keeps in place.
    #[schemars(transform = requiring(&[]))]
    authorization: Option<Administrators>,
    /// What a new version is applied to.
    upgrade_policy: Option<UpgradePolicy>,
    #[serde(flatten)]
    vmware: AnyVmwareCluster,
}

impl Collection for Cluster {
    const KIND: Kind = Kind {
        noun: "VMware cluster",
        name: "vmware_cluster",
        pulumi: "VMwareCluster",
        role: Role::UserCluster,
        timeouts: Timeouts::minutes(60, 60, 60),
    };
}

#[rustfmt::skip]
const PREFLIGHT_CHECKS: &[&str] = &[
    "VALIDATION_SKIP_UNSPECIFIED", "ALL", "BACKUP_ADMIN", "CLUSTER_HEALTH", "CLUSTER_SECRETS_CONFIG",
    "CLUSTER_VERSION", "CONFIG", "CONNECTIVITY", "CSI_WORKLOAD", "DNS", "DOCKER", "GCP", "GKEHUB",
    "HSM_SECRET_ENCRYPTION", "INFRA", "INTERNET", "LOAD_BALANCER", "MIGRATION", "NET_CONFIG",
    "NODE_IPS", "NODEPOOL_AUTOSCALING", "OS_IMAGES", "PROXY", "RESERVED_IPS", "STACKDRIVER",
    "STORAGE_DRIVER", "TOD", "VIPS", "VSPHERE_VERSION", "WINDOWS", "WORKSTATION",
];

#[derive(JsonSchema)]
struct ControlPlane {
    #[serde(flatten)]
    size: ControlPlaneSize,
    #[serde(flatten)]
    auto_resize: AutoResize,
    /// Where the nodes' disks are.
    #[schemars(transform = output)]
    vsphere_config: Option<ControlPlaneDisks>,
}

#[derive(JsonSchema)]
struct ControlPlaneDisks {
    /// Their datastore.
    datastore: String,
    /// The storage policy that chose it.
    storage_policy_name: String,
}

#[derive(JsonSchema)]
struct Dataplane {
    /// Uses it on Linux nodes.
    dataplane_v2_enabled: Option<bool>,
    /// Uses it on Windows nodes.
    windows_dataplane_v2_enabled: Option<bool>,
    /// Turns on the features that build on it, such as egress NAT.
    advanced_networking: Option<bool>,
}

#[derive(JsonSchema)]
struct Storage {
    /// Leaves out vSphere's CSI driver.
    vsphere_csi_disabled: bool,
}

#[derive(JsonSchema)]
struct UpgradePolicy {
    /// Upgrades the control plane and leaves the node pools at their versions.
    control_plane_only: Option<bool>,
}
