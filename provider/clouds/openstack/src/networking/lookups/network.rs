use super::Common;
use crate::client::{Api, Query};
use crate::collection::Lookup;
use crate::networking::network::{Segment, segments_of};
use crate::networking::{NETWORKS, SUBNETS};
use crate::prelude::*;

/// Finds one network.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NetworkLookup {
    #[serde(flatten)]
    region: Region,
    /// Its id.
    network_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Its status, such as `ACTIVE`.
    status: Option<String>,
    /// The range of one of its subnets, such as `10.0.0.0/24`.
    matching_subnet_cidr: Option<String>,
    /// Project that owns it.
    tenant_id: Option<String>,
    /// Whether it is a gateway for routers and a pool of floating IPs.
    #[schemars(transform = false_is_a_choice)]
    external: Option<bool>,
    /// Whether guests may send VLAN-tagged frames across it.
    #[schemars(transform = false_is_a_choice)]
    transparent_vlan: Option<bool>,
    /// Largest packet that it carries, in bytes.
    mtu: Option<u32>,
    /// Whether it carries traffic: `"true"` or `"false"`.
    #[schemars(transform = output)]
    admin_state_up: Option<String>,
    /// Whether other projects may attach to it: `"true"` or `"false"`.
    #[schemars(transform = output)]
    shared: Option<String>,
    /// Availability zones asked for its DHCP servers.
    #[serde(default)]
    #[schemars(transform = output)]
    availability_zone_hints: Vec<String>,
    /// The physical networks that carry it. Only an admin sees these.
    #[serde(default)]
    #[schemars(transform = set, transform = output)]
    segments: Vec<Segment>,
    /// Domain under which its ports' names are published.
    #[schemars(transform = output)]
    dns_domain: Option<String>,
    /// Ids of its subnets.
    #[serde(default)]
    #[schemars(transform = output)]
    subnets: Vec<String>,
    #[serde(flatten)]
    common: Common,
}

#[async_trait]
impl Lookup for NetworkLookup {
    const KIND: Kind = NETWORKS;
    const RENAMED: &[(&str, &str)] = &[
        ("network_id", "id"),
        ("external", "router:external"),
        ("transparent_vlan", "vlan_transparent"),
    ];
    const FILTERS: &[&str] =
        &["network_id", "name", "description", "status", "tenant_id", "external", "mtu", "tags"];
    const COMPARED: &[&str] = &["transparent_vlan"];

    fn definition() -> Definition {
        definition("network", "networking_network_v2", "networking/getNetwork")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let mut networks = api.all(&NETWORKS, &query).await?;
        if let Some(range) = &self.matching_subnet_cidr {
            let subnets = api.all(&SUBNETS, &Query::default().with("cidr", range)).await?;
            networks.retain(|network| subnets.iter().any(|it| it["network_id"] == network["id"]));
        }
        Ok(networks)
    }

    fn adjust_reply(network: &mut Json) {
        network["segments"] = segments_of(network);
    }
}
