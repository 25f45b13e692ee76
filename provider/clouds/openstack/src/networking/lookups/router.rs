use super::{Common, PlainRegion, Route, rename_routes};
use crate::client::{Api, Query};
use crate::collection::Lookup;
use crate::networking::ROUTERS;
use crate::networking::router::{ExternalIp, flatten_gateway};
use crate::prelude::*;

/// Finds one router.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RouterLookup {
    #[serde(flatten)]
    region: PlainRegion,
    /// Its id.
    router_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Whether it forwards traffic.
    #[schemars(transform = false_is_a_choice)]
    admin_state_up: Option<bool>,
    /// Whether it runs on every compute host.
    #[schemars(transform = false_is_a_choice)]
    distributed: Option<bool>,
    /// Its status, such as `ACTIVE`.
    status: Option<String>,
    /// Project that owns it.
    tenant_id: Option<String>,
    /// Whether it hides its subnets behind the gateway's address.
    #[schemars(transform = computed)]
    enable_snat: Option<bool>,
    /// External network that is its gateway.
    #[schemars(transform = output)]
    external_network_id: Option<String>,
    /// QoS policy of the gateway.
    #[schemars(transform = output)]
    external_qos_policy_id: Option<String>,
    /// The gateway's addresses.
    #[serde(default)]
    #[schemars(transform = output)]
    external_fixed_ip: Vec<ExternalIp>,
    /// Availability zones asked for it.
    #[serde(default)]
    #[schemars(transform = output)]
    availability_zone_hints: Vec<String>,
    /// Its static routes.
    #[serde(default)]
    #[schemars(transform = output)]
    routes: Vec<Route>,
    #[serde(flatten)]
    common: Common,
}

#[async_trait]
impl Lookup for RouterLookup {
    const KIND: Kind = ROUTERS;
    const RENAMED: &[(&str, &str)] = &[("router_id", "id")];
    const FILTERS: &[&str] =
        &["router_id", "name", "description", "admin_state_up", "tenant_id", "tags"];
    const COMPARED: &[&str] = &["distributed", "status"];

    fn definition() -> Definition {
        definition("router", "networking_router_v2", "networking/getRouter")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let mut routers = api.all(&ROUTERS, &query).await?;
        let hides = |router: &Json| router["external_gateway_info"]["enable_snat"] == true;
        routers.retain(|router| self.enable_snat.is_none_or(|wanted| hides(router) == wanted));
        Ok(routers)
    }

    fn adjust_reply(router: &mut Json) {
        flatten_gateway(router);
        rename_routes(&mut router["routes"]);
    }
}
