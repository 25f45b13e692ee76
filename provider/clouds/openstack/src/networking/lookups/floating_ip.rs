use super::{Common, PlainRegion};
use crate::collection::Lookup;
use crate::networking::FLOATING_IPS;
use crate::networking::floating_ip::ADDRESSES;
use crate::prelude::*;

/// Finds one floating IP.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloatingIpLookup {
    #[serde(flatten)]
    region: PlainRegion,
    /// The address.
    address: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Id, not name, of the external network that it is from.
    pool: Option<String>,
    /// Port that it leads to.
    port_id: Option<String>,
    /// Address that it leads to.
    fixed_ip: Option<String>,
    /// Project that owns it.
    tenant_id: Option<String>,
    /// Its status, such as `ACTIVE`.
    status: Option<String>,
    /// Host name under which the external DNS service publishes it.
    #[schemars(transform = output)]
    dns_name: Option<String>,
    /// Domain of that name.
    #[schemars(transform = output)]
    dns_domain: Option<String>,
    #[serde(flatten)]
    common: Common,
}

impl Lookup for FloatingIpLookup {
    const KIND: Kind = FLOATING_IPS;
    const RENAMED: &[(&str, &str)] = &[ADDRESSES[0], ADDRESSES[1], ("pool", "floating_network_id")];
    const FILTERS: &[&str] =
        &["address", "description", "pool", "port_id", "fixed_ip", "tenant_id", "status", "tags"];

    fn definition() -> Definition {
        definition("floating IP", "networking_floatingip_v2", "networking/getFloatingIp")
    }
}
