use super::SUBNETS;
use super::address::{is_network_address, prefix, same_address};
use crate::collection::{rename, take};
use crate::names::create_and_delete;
use crate::prelude::*;

pub const IPV6_MODES: &[&str] = &["slaac", "dhcpv6-stateful", "dhcpv6-stateless"];

/// A range of addresses on a network.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Subnet {
    #[serde(flatten)]
    region: Region,
    /// The network that it belongs to.
    #[schemars(transform = replaces)]
    network_id: String,
    /// Name of the subnet. It need not be unique.
    name: Option<String>,
    /// What the subnet is for.
    description: Option<String>,
    /// Its addresses, such as `10.0.0.0/24`. Leave it out to take a range from `subnetpool_id`.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = check(is_network_address), transform = same_if(same_address))]
    cidr: Option<String>,
    /// Pool to take the range from.
    #[schemars(transform = replaces)]
    subnetpool_id: Option<String>,
    /// Size of the range to take from the pool.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = conflicts_with(&["cidr"]), transform = required_with(&["subnetpool_id"]))]
    prefix_length: Option<u8>,
    /// 4 or 6.
    #[schemars(transform = default_to(4), transform = replaces, transform = check_value(is_ip_version))]
    ip_version: Option<u8>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// The ranges that ports get their addresses from. The default is all but the gateway.
    #[serde(default)]
    #[schemars(transform = set, transform = computed)]
    allocation_pool: Vec<AllocationPool>,
    /// Default gateway of its ports. The default is the first address.
    #[schemars(transform = computed, transform = same_if(same_address))]
    gateway_ip: Option<String>,
    /// Gives its ports no default gateway.
    #[schemars(transform = default_to(false))]
    no_gateway: Option<bool>,
    /// Runs DHCP on it.
    #[schemars(transform = default_to(true))]
    enable_dhcp: Option<bool>,
    /// Name servers that DHCP hands out, in this order.
    #[serde(default)]
    #[schemars(transform = each(same_if(same_address)))]
    dns_nameservers: Vec<String>,
    /// Publishes its ports' addresses in the external DNS service.
    dns_publish_fixed_ip: Option<bool>,
    /// How ports get their IPv6 addresses.
    #[schemars(transform = computed, transform = replaces, transform = one_of(IPV6_MODES))]
    ipv6_address_mode: Option<String>,
    /// What Neutron's routers advertise on it.
    #[schemars(transform = computed, transform = replaces, transform = one_of(IPV6_MODES))]
    ipv6_ra_mode: Option<String>,
    /// The segment of a routed network that it is confined to.
    segment_id: Option<String>,
    /// Reserves it for ports with these device owners, such as `compute:nova`.
    #[serde(default)]
    #[schemars(transform = computed, transform = same_if(same_members))]
    service_types: Vec<String>,
    #[serde(flatten)]
    tags: Tags,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AllocationPool {
    /// First address of the range.
    #[schemars(transform = same_if(same_address))]
    start: String,
    /// Last address of the range.
    #[schemars(transform = same_if(same_address))]
    end: String,
}

impl Member for Subnet {
    const KIND: Kind = SUBNETS;
    const RENAMED: &[(&str, &str)] = &[("allocation_pool", "allocation_pools")];
    const KNOWN_BY: &[&str] = &["name", "network_id", "cidr"];

    fn definition() -> Definition {
        definition("subnet", "networking_subnet_v2", "networking/Subnet")
            .referred_to(&[Reference { attribute: "id", held_by: &["subnet_id"] }])
            .timeouts(create_and_delete(10))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        let has_gateway = config["gateway_ip"].as_str().is_some_and(|address| !address.is_empty());
        if has_gateway && config["no_gateway"].as_bool() == Some(true) {
            problems.refuse("gateway_ip", "must not be set together with `no_gateway`");
        }
        let servers = config["dns_nameservers"].strings();
        if servers.len() > BTreeSet::from_iter(&servers).len() {
            problems.refuse("dns_nameservers", "must not name a server twice");
        }
    }

    fn plan(draft: &mut Draft) {
        if draft.changes("no_gateway") && draft.config["gateway_ip"].is_zero() {
            draft.set("gateway_ip", Value::Unknown);
        }
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        rename(body, "prefix_length", "prefixlen");
        match take(body, "no_gateway").and_then(|wanted| wanted.as_bool()) {
            Some(true) => body["gateway_ip"] = Json::Null,
            // Neutron chooses a gateway only at creation.
            Some(false) if prior.is_some() && self.gateway_ip.is_none() => {
                let range = self.cidr.as_deref().and_then(prefix);
                let first = range.and_then(|it| it.hosts().find(|host| *host != it.network()));
                body["gateway_ip"] = json!(first);
            }
            _ => {}
        }
        if body["segment_id"] == "" {
            body["segment_id"] = Json::Null;
        }
        Ok(())
    }

    fn adjust_reply(subnet: &mut Json, _known: Option<&Self>) {
        subnet["no_gateway"] = subnet["gateway_ip"].is_null().into();
    }
}

pub fn is_ip_version(version: &Value) -> Result<(), String> {
    matches!(version.as_i64(), Some(4 | 6)).then_some(()).ok_or_else(|| "must be 4 or 6".to_owned())
}

/// Neutron does not keep their order.
fn same_members(ours: &Value, theirs: &Value) -> bool {
    BTreeSet::from_iter(ours.items()) == BTreeSet::from_iter(theirs.items())
}
