use crate::prelude::*;
use crate::quota::Limits;

/// A project's limits in Nova, where -1 means no limit. Only an admin may set them. Those that are
/// left out stay as they are, and a destroy leaves all as they are.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct QuotaSet {
    /// The project.
    #[schemars(transform = identity)]
    project_id: String,
    #[serde(flatten)]
    region: Region,
    /// Most servers.
    #[schemars(transform = computed)]
    instances: Option<i64>,
    /// Most virtual CPUs, over all servers.
    #[schemars(transform = computed)]
    cores: Option<i64>,
    /// Most memory in megabytes, over all servers.
    #[schemars(transform = computed)]
    ram: Option<i64>,
    /// Most key pairs for each user.
    #[schemars(transform = computed)]
    key_pairs: Option<i64>,
    /// Most metadata entries on each server.
    #[schemars(transform = computed)]
    metadata_items: Option<i64>,
    /// Most server groups.
    #[schemars(transform = computed)]
    server_groups: Option<i64>,
    /// Most servers in each group.
    #[schemars(transform = computed)]
    server_group_members: Option<i64>,
    /// Most `personality` files for each server.
    #[schemars(transform = computed)]
    injected_files: Option<i64>,
    /// Largest size of such a file.
    #[schemars(transform = computed)]
    injected_file_content_bytes: Option<i64>,
    /// Longest path of such a file.
    #[schemars(transform = computed)]
    injected_file_path_bytes: Option<i64>,
    /// Most fixed addresses. Only clouds that still run nova-network count these.
    #[schemars(transform = computed)]
    fixed_ips: Option<i64>,
    /// Most floating IPs. Only clouds that still run nova-network count these.
    #[schemars(transform = computed)]
    floating_ips: Option<i64>,
    /// Most security groups. Only clouds that still run nova-network count these.
    #[schemars(transform = computed)]
    security_groups: Option<i64>,
    /// Most rules in each group. Only clouds that still run nova-network count these.
    #[schemars(transform = computed)]
    security_group_rules: Option<i64>,
}

impl Limits for QuotaSet {
    const KIND: Kind =
        Kind::new(Service::Compute, "quota_set", "quota_sets").under("os-quota-sets");

    fn definition() -> Definition {
        definition("compute quota", "compute_quotaset_v2", "compute/QuotaSetV2").spelled_out(&[
            "instances",
            "cores",
            "ram",
            "key_pairs",
            "metadata_items",
            "server_groups",
            "server_group_members",
        ])
    }
}
