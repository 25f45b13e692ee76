use ironbridge_core::Path;

use super::address::{in_first_free, is_absolute_domain, same_but_for_case};
use super::rewrite::rewrite;
use super::{FLOATING_IPS, NETWORKS};
use crate::client::{Api, Query, id_of};
use crate::collection::{lookalikes, take, the_one};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// An address on an external network that leads to a port.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloatingIp {
    #[serde(flatten)]
    region: Region,
    /// Name of the external network to take it from. Required unless `OS_POOL_NAME` is set.
    #[schemars(transform = replaces)]
    pool: Option<String>,
    /// The address. Usually only an admin may choose it.
    #[schemars(transform = computed, transform = identity)]
    address: Option<String>,
    /// What the address is for.
    description: Option<String>,
    /// Port that it leads to. A router must connect that port's subnet to the pool.
    #[schemars(transform = computed)]
    port_id: Option<String>,
    /// Which of that port's addresses it leads to.
    #[schemars(transform = computed)]
    fixed_ip: Option<String>,
    /// Subnet of the pool to take a new address from.
    #[schemars(transform = computed, transform = not_read_back)]
    subnet_id: Option<String>,
    /// Subnets of the pool to try in turn for a new address.
    #[serde(default)]
    #[schemars(transform = local, transform = conflicts_with(&["subnet_id"]))]
    subnet_ids: Vec<String>,
    /// Project that owns it. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    tenant_id: Option<String>,
    /// Host name under which the external DNS service publishes it.
    #[schemars(transform = computed, transform = replaces, transform = same_if(same_but_for_case))]
    dns_name: Option<String>,
    /// Domain of that name, with a final dot.
    #[schemars(transform = computed, transform = replaces, transform = check(is_absolute_domain))]
    #[schemars(transform = same_if(same_but_for_case))]
    dns_domain: Option<String>,
    #[serde(flatten)]
    tags: Tags,
    #[serde(flatten)]
    value_specs: ValueSpecs,
}

pub const ADDRESSES: [(&str, &str); 2] =
    [("address", "floating_ip_address"), ("fixed_ip", "fixed_ip_address")];

#[async_trait]
impl Member for FloatingIp {
    const KIND: Kind = FLOATING_IPS;
    const RENAMED: &[(&str, &str)] = &ADDRESSES;
    const KNOWN_BY: &[&str] =
        &["floating_network_id", "floating_ip_address", "port_id", "description"];

    fn definition() -> Definition {
        definition("floating IP", "networking_floatingip_v2", "networking/FloatingIp")
            .unwritten(|state| listing::unwritten(state, &["address", "fixed_ip"], &[]))
            .timeouts(create_and_delete(10))
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let mut listing = Listing::default();
        for address in listing::owned(api, &FLOATING_IPS).await?.iter() {
            listing.add(text(&address["id"]), text(&address["floating_ip_address"]));
        }
        Ok(listing)
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        if config["pool"].is_zero() && default_pool().is_none() {
            problems.refuse("pool", "must be set, unless OS_POOL_NAME is");
        }
    }

    fn plan(draft: &mut Draft) {
        if let Some(pool) = default_pool().filter(|_| draft.config["pool"].is_zero()) {
            draft.set("pool", pool);
        }
        plan_fixed_ip(draft);
        if draft.changes("subnet_id") && !draft.prior["subnet_id"].is_zero() {
            draft.warnings.warn(
                Path::from("subnet_id"),
                "Recording subnet_id without applying it",
                "The address stays the same. To get one from the other subnet, replace it.",
            );
        }
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        take(body, "pool");
        if prior.is_some() {
            take(body, "subnet_id");
            // Neutron takes the two only together.
            if take(body, "port_id").or(take(body, "fixed_ip_address")).is_some() {
                body["port_id"] = json!(self.port_id);
                self.fixed_ip.iter().for_each(|address| body["fixed_ip_address"] = json!(address));
            }
        }
        Ok(())
    }

    fn adjust_reply(address: &mut Json, known: Option<&Self>) {
        if address["pool"].is_null() {
            address["pool"] = json!(known.map(|known| &known.pool));
        }
    }

    async fn look_further(api: Api<'_>, address: &mut Json) -> Result<()> {
        let pool = text(&address["floating_network_id"]);
        if let Some(mut network) = api.read(&NETWORKS, pool).await? {
            address["pool"] = network["name"].take();
        }
        Ok(())
    }

    /// Neutron checks the association on every update, and refuses a port with several addresses
    /// unless it is told again which one. State may be out of date about that.
    async fn change(api: Api<'_>, id: &str, changes: Json) -> Result<Json> {
        let edit = |current: &Json| {
            let mut changes = changes.clone();
            if changes["port_id"].is_null() && current["port_id"].is_string() {
                changes["port_id"] = current["port_id"].clone();
                changes["fixed_ip_address"] = current["fixed_ip_address"].clone();
            }
            Ok(Some(changes))
        };
        rewrite(api, &FLOATING_IPS, id, edit).await
    }

    async fn add(&self, api: Api<'_>, mut body: Json) -> Result<Json> {
        let named = Query::default().with_each("name", &self.pool).with("router:external", true);
        let pool = the_one(api.all(&NETWORKS, &named).await?, "external networks")
            .map_err(|error| error.at("pool").next_step("Give the name of exactly one."))?;
        body["floating_network_id"] = id_of(&pool)?.into();
        let create = |subnet: Option<&str>| {
            let mut body = body.clone();
            subnet.into_iter().for_each(|subnet| body["subnet_id"] = subnet.into());
            async move {
                let (request, query) = (FLOATING_IPS.wrap(body.clone()), lookalikes::<Self>(&body));
                let mut address = api.create(&FLOATING_IPS, &request, &query).await?;
                // Neutron never says which subnet it was.
                address["subnet_id"] = text(&body["subnet_id"]).into();
                Ok(address)
            }
        };
        in_first_free(&self.subnet_ids, create).await
    }
}

/// The address that Neutron chose on the old port says nothing about the new one.
pub fn plan_fixed_ip(draft: &mut Draft) {
    if draft.changes("port_id") && draft.config["fixed_ip"].is_zero() {
        draft.set("fixed_ip", Value::Unknown);
    }
}

fn default_pool() -> Option<String> {
    std::env::var("OS_POOL_NAME").ok().filter(|name| !name.is_empty())
}
