//! Neutron's data sources. Each argument that is set must match, and the others are filled in.

mod floating_ip;
mod network;
mod port;
mod router;
mod security_group;
mod subnet;

pub use self::floating_ip::FloatingIpLookup;
pub use self::network::NetworkLookup;
pub use self::port::PortLookup;
pub use self::router::RouterLookup;
pub use self::security_group::SecurityGroupLookup;
pub use self::subnet::SubnetLookup;
use crate::collection::Found;
use crate::prelude::*;

/// What all of them have.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Common {
    #[serde(flatten)]
    found: Found,
    /// Finds only an object that has all of these tags.
    #[serde(default)]
    tags: BTreeSet<String>,
    /// Every tag on it.
    #[serde(default)]
    #[schemars(transform = output)]
    all_tags: BTreeSet<String>,
}

/// The region, for the data sources whose upstream does not declare it computed.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PlainRegion {
    /// Region to look in. The default is the provider's.
    region: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Route {
    /// The addresses that it leads to.
    destination_cidr: Option<String>,
    /// The address that their traffic is sent to.
    next_hop: Option<String>,
}

fn rename_routes(routes: &mut Json) {
    for route in routes.as_array_mut().into_iter().flatten() {
        *route = json!({ "destination_cidr": route["destination"], "next_hop": route["nexthop"] });
    }
}
