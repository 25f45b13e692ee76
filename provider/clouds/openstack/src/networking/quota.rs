use crate::prelude::*;
use crate::quota::Limits;

/// A project's limits in Neutron, where -1 means no limit. Only an admin may set them. Those that
/// are left out stay as they are, and a destroy leaves all as they are.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Quota {
    /// The project.
    #[schemars(transform = identity)]
    project_id: String,
    #[serde(flatten)]
    region: Region,
    /// Most floating IPs.
    #[schemars(transform = computed)]
    floatingip: Option<i64>,
    /// Most networks.
    #[schemars(transform = computed)]
    network: Option<i64>,
    /// Most ports.
    #[schemars(transform = computed)]
    port: Option<i64>,
    /// Most RBAC policies.
    #[schemars(transform = computed)]
    rbac_policy: Option<i64>,
    /// Most routers.
    #[schemars(transform = computed)]
    router: Option<i64>,
    /// Most security groups.
    #[schemars(transform = computed)]
    security_group: Option<i64>,
    /// Most security group rules.
    #[schemars(transform = computed)]
    security_group_rule: Option<i64>,
    /// Most subnets.
    #[schemars(transform = computed)]
    subnet: Option<i64>,
    /// Most subnet pools.
    #[schemars(transform = computed)]
    subnetpool: Option<i64>,
}

impl Limits for Quota {
    const KIND: Kind = Kind::new(Service::Network, "quota", "quotas");
    const DEFAULTS: &str = "default";

    fn definition() -> Definition {
        definition("network quota", "networking_quota_v2", "networking/QuotaV2").spelled_out(&[
            "floatingip",
            "network",
            "port",
            "rbac_policy",
            "router",
            "security_group",
            "security_group_rule",
            "subnet",
            "subnetpool",
        ])
    }
}
