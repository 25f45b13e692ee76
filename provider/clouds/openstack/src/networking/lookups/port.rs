use std::collections::BTreeMap;

use super::{Common, PlainRegion};
use crate::client::{Api, Query};
use crate::collection::Lookup;
use crate::networking::PORTS;
use crate::networking::port::{AddressPair, Binding, DhcpOption, flatten};
use crate::prelude::*;

/// Finds one port.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PortLookup {
    #[serde(flatten)]
    region: PlainRegion,
    /// Its id.
    port_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Whether it carries traffic.
    #[schemars(transform = false_is_a_choice)]
    admin_state_up: Option<bool>,
    /// The network that it is on.
    network_id: Option<String>,
    /// Project that owns it.
    tenant_id: Option<String>,
    /// The same as `tenant_id`.
    project_id: Option<String>,
    /// Kind of device that uses it, such as `compute:nova`.
    device_owner: Option<String>,
    /// Id of the device that uses it.
    device_id: Option<String>,
    /// Its MAC address.
    mac_address: Option<String>,
    /// One of its addresses.
    fixed_ip: Option<String>,
    /// Its status, such as `ACTIVE`.
    status: Option<String>,
    /// Finds only a port that has at least one of these groups.
    #[serde(default)]
    security_group_ids: BTreeSet<String>,
    /// Its host name in Neutron's DNS.
    dns_name: Option<String>,
    /// Further addresses that it may send from.
    #[serde(default)]
    #[schemars(transform = set, transform = output)]
    allowed_address_pairs: Vec<AddressPair>,
    /// Its addresses.
    #[serde(default)]
    #[schemars(transform = output)]
    all_fixed_ips: Vec<String>,
    /// Its security groups.
    #[serde(default)]
    #[schemars(transform = output)]
    all_security_group_ids: BTreeSet<String>,
    /// Further options that DHCP gives it.
    #[serde(default)]
    #[schemars(transform = output)]
    extra_dhcp_option: Vec<DhcpOption>,
    /// How and where it is plugged in.
    #[serde(default)]
    #[schemars(transform = output)]
    binding: Vec<Binding>,
    /// For each address, its `hostname`, `ip_address` and `fqdn`.
    #[serde(default)]
    #[schemars(transform = output)]
    dns_assignment: Vec<BTreeMap<String, String>>,
    #[serde(flatten)]
    common: Common,
}

#[async_trait]
impl Lookup for PortLookup {
    const KIND: Kind = PORTS;
    const RENAMED: &[(&str, &str)] = &[("port_id", "id")];
    const FILTERS: &[&str] = &[
        "port_id",
        "name",
        "description",
        "admin_state_up",
        "network_id",
        "tenant_id",
        "project_id",
        "device_owner",
        "device_id",
        "mac_address",
        "status",
        "tags",
    ];
    const COMPARED: &[&str] = &["dns_name"];

    fn definition() -> Definition {
        definition("port", "networking_port_v2", "networking/getPort")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let address = self.fixed_ip.as_ref().map(|address| format!("ip_address={address}"));
        let mut ports = api.all(&PORTS, &query.with_each("fixed_ips", address)).await?;
        let has_a_group = |port: &Json| {
            let mut groups = items(&port["security_groups"]).iter();
            groups.any(|id| id.as_str().is_some_and(|id| self.security_group_ids.contains(id)))
        };
        ports.retain(|port| self.security_group_ids.is_empty() || has_a_group(port));
        Ok(ports)
    }

    fn adjust_reply(port: &mut Json) {
        flatten(port, &[]);
    }
}
