use super::ROUTERS;
use super::address::{in_first_free, same_address};
use crate::client::{Api, id_of};
use crate::collection::{lookalikes, take};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// Forwards traffic between subnets, and to an external network.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Router {
    #[serde(flatten)]
    region: Region,
    /// Name of the router. It need not be unique.
    name: Option<String>,
    /// What the router is for.
    description: Option<String>,
    /// Whether it forwards traffic.
    #[schemars(transform = computed)]
    admin_state_up: Option<bool>,
    /// Runs it on every compute host. Usually only an admin may set this.
    #[schemars(transform = computed, transform = replaces)]
    distributed: Option<bool>,
    /// External network to use as its gateway.
    #[schemars(transform = computed)]
    external_network_id: Option<String>,
    /// QoS policy of the gateway.
    #[schemars(transform = computed, transform = required_with(NEEDS_GATEWAY))]
    external_qos_policy_id: Option<String>,
    /// Hides its subnets behind the gateway's address. Usually only an admin may set this.
    #[schemars(transform = computed, transform = required_with(NEEDS_GATEWAY))]
    enable_snat: Option<bool>,
    /// The gateway's addresses. Usually only an admin may choose them.
    #[serde(default)]
    #[schemars(transform = computed, transform = required_with(NEEDS_GATEWAY))]
    external_fixed_ip: Vec<ExternalIp>,
    /// Subnets to try in turn for the address of a new router's gateway.
    #[serde(default)]
    #[schemars(transform = local, transform = required_with(NEEDS_GATEWAY))]
    #[schemars(transform = conflicts_with(&["external_fixed_ip"]))]
    external_subnet_ids: Vec<String>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// Availability zones in which to run it.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces)]
    availability_zone_hints: Vec<String>,
    /// Ways around what some clouds cannot do.
    #[serde(default)]
    #[schemars(transform = set, transform = local, length(max = 1))]
    vendor_options: Vec<VendorOptions>,
    #[serde(flatten)]
    tags: Tags,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExternalIp {
    /// Subnet of the external network that the address is from.
    #[schemars(transform = computed)]
    subnet_id: Option<String>,
    /// The address.
    #[schemars(transform = computed, transform = same_if(same_address))]
    ip_address: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct VendorOptions {
    /// Sets the gateway by a second request, for clouds that refuse it in the first.
    #[schemars(transform = default_to(false))]
    set_router_gateway_after_create: Option<bool>,
}

const NEEDS_GATEWAY: &[&str] = &["external_network_id"];
const GATEWAY: &str = "external_gateway_info";
/// Each attribute with its name inside the gateway.
const GATEWAY_FIELDS: [(&str, &str); 4] = [
    ("external_network_id", "network_id"),
    ("external_qos_policy_id", "qos_policy_id"),
    ("enable_snat", "enable_snat"),
    ("external_fixed_ip", "external_fixed_ips"),
];

#[async_trait]
impl Member for Router {
    const KIND: Kind = ROUTERS;

    fn definition() -> Definition {
        definition("router", "networking_router_v2", "networking/Router")
            .spelled_out(&["admin_state_up", "enable_snat"])
            .unwritten(|state| {
                listing::unwritten(
                    state,
                    &["external_fixed_ip", "distributed"],
                    &["admin_state_up", "enable_snat"],
                )
            })
            .referred_to(&[Reference { attribute: "id", held_by: &["router_id"] }])
            .timeouts(create_and_delete(10))
    }

    /// What Neutron chose for the old gateway does not hold for the new one.
    fn plan(draft: &mut Draft) {
        let (moves, config) = (draft.changes("external_network_id"), draft.config);
        if moves && config["enable_snat"].is_null() {
            draft.set("enable_snat", Value::Unknown);
        }
        if moves && config["external_fixed_ip"].is_zero() {
            draft.set("external_fixed_ip", Value::Unknown);
        } else if config["external_fixed_ip"].is_set()
            && (moves || draft.changes("external_fixed_ip"))
        {
            let planned = draft.planned()["external_fixed_ip"].items().iter().enumerate();
            let reopened = planned.map(|(at, address)| {
                let mut address = address.clone();
                let is_new = moves || address != draft.prior["external_fixed_ip"][at];
                for name in ["subnet_id", "ip_address"] {
                    if is_new && config["external_fixed_ip"][at][name].is_zero() {
                        address.insert(name, Value::Unknown);
                    }
                }
                address
            });
            draft.set("external_fixed_ip", reopened.collect::<Value>());
        }
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        let named = GATEWAY_FIELDS.map(|(ours, theirs)| Some((theirs, take(body, ours)?)));
        let mut gateway: Json = named.into_iter().flatten().collect();
        if gateway["external_fixed_ips"] == json!([]) {
            take(&mut gateway, "external_fixed_ips");
        }
        if gateway == json!({}) {
            return Ok(());
        }
        // A gateway is replaced whole: what goes unnamed returns to its default.
        gateway["network_id"] = json!(self.external_network_id);
        if let Some(policy) = &self.external_qos_policy_id {
            gateway["qos_policy_id"] = json!(policy);
        }
        if prior.is_some() && self.enable_snat == Some(false) {
            gateway["enable_snat"] = json!(false);
        }
        body[GATEWAY] = gateway;
        Ok(())
    }

    fn adjust_reply(router: &mut Json, _known: Option<&Self>) {
        flatten_gateway(router);
    }

    async fn add(&self, api: Api<'_>, mut body: Json) -> Result<Json> {
        let query = lookalikes::<Self>(&body);
        let Some(gateway) = take(&mut body, GATEWAY) else {
            return api.create(&ROUTERS, &ROUTERS.wrap(body), &query).await;
        };
        let with_gateway = |mut body: Json, subnet: Option<&str>| {
            body[GATEWAY] = gateway.clone();
            if let Some(subnet) = subnet {
                body[GATEWAY]["external_fixed_ips"] = json!([{ "subnet_id": subnet }]);
            }
            body
        };
        let subnets = &self.external_subnet_ids;
        if self.vendor_options.iter().any(|it| it.set_router_gateway_after_create == Some(true)) {
            let router = api.create(&ROUTERS, &ROUTERS.wrap(body), &query).await?;
            let id = id_of(&router)?;
            return in_first_free(subnets, |it| {
                api.update(&ROUTERS, id, with_gateway(json!({}), it))
            })
            .await;
        }
        let create = |subnet| {
            let (request, query) = (ROUTERS.wrap(with_gateway(body.clone(), subnet)), &query);
            async move { api.create(&ROUTERS, &request, query).await }
        };
        in_first_free(subnets, create).await
    }
}

pub fn flatten_gateway(router: &mut Json) {
    for (ours, theirs) in GATEWAY_FIELDS {
        router[ours] = router[GATEWAY][theirs].clone();
    }
}
