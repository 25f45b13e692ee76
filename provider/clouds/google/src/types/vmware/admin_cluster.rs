use ironbridge_core::prelude::*;

use super::blocks::{AnyVmwareCluster, AutoResize, ControlPlaneSize, Vcenter};
use super::load_balancer::AdminLoadBalancer;
use super::network::AdminNetwork;
use crate::kind::{Collection, Kind, Role};
use crate::types::outputs::Status;
use crate::types::{AnyAdminCluster, Place, User, within};

/// An admin cluster on VMware, which creates and runs user clusters.
#[derive(JsonSchema)]
#[schemars(transform = within(&["annotations", "description"], computed))]
pub struct AdminCluster {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    admin_cluster: AnyAdminCluster,
    /// Version of the cluster software, such as `1.31.0-gke.889`. Raising it upgrades the cluster.
    on_prem_version: Option<String>,
    /// Fleet membership of the temporary cluster that sets this one up.
    #[schemars(transform = computed)]
    bootstrap_cluster_membership: Option<String>,
    /// The nodes' operating system, such as `ubuntu_containerd` or `cos`.
    #[schemars(transform = computed)]
    image_type: Option<String>,
    /// Uses the newer architecture that Google calls an advanced cluster.
    #[schemars(transform = computed)]
    enable_advanced_cluster: Option<bool>,
    /// Where in vSphere the nodes run.
    vcenter: Option<AdminVcenter>,
    /// Addresses of nodes, pods and services.
    network_config: AdminNetwork,
    /// How clients reach the control plane.
    load_balancer: Option<AdminLoadBalancer>,
    /// The VMs that run Kubernetes itself.
    control_plane_node: Option<ControlPlaneSize>,
    /// The VMs that run the add-ons.
    #[schemars(transform = computed)]
    addon_node: Option<AutoResize>,
    /// Who may look at the cluster.
    authorization: Option<Viewers>,
    /// The software that manages user clusters.
    platform_config: Option<Platform>,
    /// A registry to pull the system's images from, in place of Google's.
    private_registry_config: Option<Registry>,
    /// The proxy through which the cluster reaches the internet.
    proxy: Option<Proxy>,
    #[serde(flatten)]
    vmware: AnyVmwareCluster,
}

impl Collection for AdminCluster {
    const KIND: Kind = Kind {
        noun: "VMware admin cluster",
        name: "vmware_admin_cluster",
        pulumi: "VmwareAdminCluster",
        role: Role::AdminCluster,
        timeouts: Timeouts::minutes(60, 60, 60),
    };
}

#[derive(JsonSchema)]
struct AdminVcenter {
    #[serde(flatten)]
    vcenter: Vcenter,
    /// Name of the virtual disk that keeps the cluster's own data.
    data_disk: Option<String>,
}

#[derive(JsonSchema)]
struct Viewers {
    /// Users who get read access.
    viewer_users: Option<Vec<User>>,
}

#[derive(JsonSchema)]
struct Platform {
    /// Version to install, which must be at least that of the newest user cluster.
    required_platform_version: Option<String>,
    /// Version that is installed.
    #[schemars(transform = output, transform = changes_on_update)]
    platform_version: Option<String>,
    /// The versions that user clusters can run.
    #[schemars(transform = output, transform = changes_on_update)]
    bundles: Option<Vec<Bundle>>,
    /// The platform's health.
    #[schemars(transform = output, transform = changes_on_update)]
    status: Option<Status>,
}

#[derive(JsonSchema)]
struct Bundle {
    /// Version of the bundle.
    version: String,
    /// Its health.
    status: Status,
}

#[derive(JsonSchema)]
struct Registry {
    /// Host name or IP address of the registry.
    address: Option<String>,
    /// Its certificate authority, as PEM text.
    ca_cert: Option<String>,
}

#[derive(JsonSchema)]
struct Proxy {
    /// Its address, such as `http://proxy.example.com:3128`.
    url: String,
    /// Addresses, ranges, hosts and domains to reach directly, separated by commas.
    no_proxy: Option<String>,
}
