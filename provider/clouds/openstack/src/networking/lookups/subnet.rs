use super::{Common, Route, rename_routes};
use crate::collection::Lookup;
use crate::networking::SUBNETS;
use crate::networking::subnet::{AllocationPool, IPV6_MODES, is_ip_version};
use crate::prelude::*;

/// Finds one subnet.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubnetLookup {
    #[serde(flatten)]
    region: Region,
    /// Its id.
    #[schemars(transform = computed)]
    subnet_id: Option<String>,
    /// Its name.
    #[schemars(transform = computed)]
    name: Option<String>,
    /// Its description.
    #[schemars(transform = computed)]
    description: Option<String>,
    /// The network that it belongs to.
    #[schemars(transform = computed)]
    network_id: Option<String>,
    /// Project that owns it.
    #[schemars(transform = computed)]
    tenant_id: Option<String>,
    /// Its addresses, such as `10.0.0.0/24`.
    #[schemars(transform = computed)]
    cidr: Option<String>,
    /// 4 or 6.
    #[schemars(transform = computed, transform = check_value(is_ip_version))]
    ip_version: Option<u8>,
    /// Default gateway of its ports.
    #[schemars(transform = computed)]
    gateway_ip: Option<String>,
    /// Finds only a subnet with DHCP, or only one without.
    #[schemars(transform = false_is_a_choice)]
    dhcp_enabled: Option<bool>,
    /// Whether the external DNS service publishes its ports' addresses.
    #[schemars(transform = false_is_a_choice)]
    dns_publish_fixed_ip: Option<bool>,
    /// How ports get their IPv6 addresses.
    #[schemars(transform = computed, transform = one_of(IPV6_MODES))]
    ipv6_address_mode: Option<String>,
    /// What Neutron's routers advertise on it.
    #[schemars(transform = computed, transform = one_of(IPV6_MODES))]
    ipv6_ra_mode: Option<String>,
    /// The segment of a routed network that it is confined to.
    #[schemars(transform = computed)]
    segment_id: Option<String>,
    /// Pool that its range came from.
    #[schemars(transform = computed)]
    subnetpool_id: Option<String>,
    /// Whether DHCP runs on it.
    #[schemars(transform = output)]
    enable_dhcp: Option<bool>,
    /// The ranges that ports get their addresses from.
    #[serde(default)]
    #[schemars(transform = output)]
    allocation_pools: Vec<AllocationPool>,
    /// Name servers that DHCP hands out.
    #[serde(default)]
    #[schemars(transform = output)]
    dns_nameservers: BTreeSet<String>,
    /// The device owners that it is reserved for.
    #[serde(default)]
    #[schemars(transform = output)]
    service_types: BTreeSet<String>,
    /// Routes that DHCP hands out.
    #[serde(default)]
    #[schemars(transform = output)]
    host_routes: Vec<Route>,
    #[serde(flatten)]
    common: Common,
}

impl Lookup for SubnetLookup {
    const KIND: Kind = SUBNETS;
    const RENAMED: &[(&str, &str)] = &[("subnet_id", "id"), ("dhcp_enabled", "enable_dhcp")];
    const FILTERS: &[&str] = &[
        "subnet_id",
        "name",
        "description",
        "network_id",
        "tenant_id",
        "cidr",
        "ip_version",
        "gateway_ip",
        "dhcp_enabled",
        "ipv6_address_mode",
        "ipv6_ra_mode",
        "subnetpool_id",
        "tags",
    ];
    const COMPARED: &[&str] = &["dns_publish_fixed_ip", "segment_id"];

    fn definition() -> Definition {
        definition("subnet", "networking_subnet_v2", "networking/getSubnet")
    }

    fn adjust_reply(subnet: &mut Json) {
        rename_routes(&mut subnet["host_routes"]);
    }
}
