use reqwest::Method;

use super::address::{prefix, range_of};
use super::rewrite::rewrite;
use super::{PORTS, ROUTERS, SUBNETS};
use crate::client::{Api, CONFLICT, Client, Query, Refusal, id_of};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// Connects a router to a subnet.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RouterInterface {
    #[serde(flatten)]
    region: Region,
    /// The router.
    #[schemars(transform = replaces)]
    router_id: String,
    /// The subnet, whose gateway address the router takes.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = exactly_one_of(&["subnet_id", "port_id"]))]
    subnet_id: Option<String>,
    /// An existing port for the router to use instead. Neutron deletes it with the interface.
    #[schemars(transform = computed, transform = replaces)]
    port_id: Option<String>,
    /// On destroy, first removes the router's routes that lead through this subnet.
    #[schemars(transform = default_to(false), transform = local)]
    force_destroy: Option<bool>,
}

#[async_trait]
impl Resource for RouterInterface {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition(
            "router interface",
            "networking_router_interface_v2",
            "networking/RouterInterface",
        )
        .timeouts(create_and_delete(10))
        .imported_as(&["{port_id}"])
        .deletes_first()
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Network, None);
        let (ports, routers, subnets) = tokio::try_join!(
            listing::owned(api, &PORTS),
            listing::owned(api, &ROUTERS),
            listing::owned(api, &SUBNETS),
        )?;
        let mut listing = Listing::default();
        for port in ports.iter().filter(|port| is_interface(port)) {
            let router = listing::label_among(&routers, &port["device_id"]);
            let subnet = listing::label_among(&subnets, &port["fixed_ips"][0]["subnet_id"]);
            listing.add(text(&port["id"]), format!("{router} {subnet}"));
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Network);
        let ports = Query::default().with("device_id", &planned.router_id);
        let (body, lookalikes) = match (&planned.subnet_id, &planned.port_id) {
            (Some(id), _) => {
                (json!({ "subnet_id": id }), ports.with("fixed_ips", format!("subnet_id={id}")))
            }
            (None, id) => (json!({ "port_id": id }), ports.with_each("id", id)),
        };
        let add = || -> Pending<Json> {
            Box::pin(async {
                let added = planned.ask(api, Effect::Once, "add_router_interface", &body).await?;
                Ok(json!({ "id": added["port_id"] }))
            })
        };
        let port = api.create_by(&add, Lookalikes::among(&PORTS, &lookalikes)).await?;
        let is_built = |port: &Json| Ok(port["status"] != "BUILD");
        let port = api.wait_until(&PORTS, id_of(&port)?, "its port", is_built).await?;
        planned.seen(api, &port).ok_or_else(|| Error::new("Its port has left the router."))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let known = prior.cloned().unwrap_or_default();
        let api = known.region.api(client, call, Service::Network);
        Ok(api.read(&PORTS, id).await?.and_then(|port| known.seen(api, &port)))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let found = Self::read(client, call, id, Some(&planned)).await?;
        found.ok_or_else(|| Error::new("It no longer exists."))
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Network);
        // Removal by subnet would also take an interface that somebody has made since.
        if Self::read(client, call, id, Some(&prior)).await?.is_none() {
            return Ok(());
        }
        // IPv6 subnets of one network share a port, which removal by port would take from all.
        let body = match &prior.subnet_id {
            Some(subnet) => json!({ "subnet_id": subnet }),
            None => json!({ "port_id": id }),
        };
        let remove = || async {
            let removed =
                prior.ask(api, Effect::Repeatable, "remove_router_interface", &body).await;
            let is_in_use = removed.as_ref().is_err_and(|error| error.code() == Some(CONFLICT));
            if is_in_use && prior.force_destroy == Some(true) {
                prior.drop_routes(api, id).await?;
            }
            removed.unless_missing().map(drop)
        };
        api.when_free(remove).await
    }
}

impl RouterInterface {
    async fn ask(&self, api: Api<'_>, effect: Effect, action: &str, body: &Json) -> Result<Json> {
        let router = ROUTERS.at(&self.router_id)?;
        let _turn = api.client.locks.take(api.call, &router).await?;
        api.send(effect, Method::PUT, &format!("{router}/{action}"), |it| it.json(body)).await
    }

    /// The interface that `port` is, if it is still one.
    fn seen(&self, api: Api, port: &Json) -> Option<Self> {
        let router = port["device_id"].as_str().filter(|id| !id.is_empty())?;
        let subnet_id = match (&self.subnet_id, subnets_of(port).as_slice()) {
            (Some(ours), subnets) if !subnets.contains(&ours.as_str()) => return None,
            (None, [only]) => Some((*only).to_owned()),
            (ours, _) => ours.clone(),
        };
        Some(Self {
            region: api.into(),
            router_id: router.to_owned(),
            subnet_id,
            port_id: port["id"].as_str().map(str::to_owned),
            force_destroy: self.force_destroy,
        })
    }

    async fn drop_routes(&self, api: Api<'_>, port: &str) -> Result<()> {
        let (port, mut ranges) = (api.existing(&PORTS, port).await?, Vec::new());
        for subnet in self.subnet_id.as_deref().map_or_else(|| subnets_of(&port), |it| vec![it]) {
            ranges.extend(range_of(api, subnet).await?);
        }
        let leads_here = |route: &Json| {
            let hop = route["nexthop"].as_str().and_then(prefix);
            hop.is_some_and(|hop| ranges.iter().any(|range| range.contains(&hop)))
        };
        let edit = |router: &Json| {
            let routes = items(&router["routes"]).iter();
            let (dropped, kept): (Vec<_>, Vec<_>) = routes.partition(|route| leads_here(route));
            Ok((!dropped.is_empty()).then(|| json!({ "routes": kept })))
        };
        rewrite(api, &ROUTERS, &self.router_id, edit).await.map(drop)
    }
}

/// Neutron has one owner's name for each kind of router.
pub fn is_interface(port: &Json) -> bool {
    let kinds =
        ["router_interface", "router_interface_distributed", "ha_router_replicated_interface"];
    text(&port["device_owner"]).strip_prefix("network:").is_some_and(|it| kinds.contains(&it))
}

fn subnets_of(port: &Json) -> Vec<&str> {
    let addresses = items(&port["fixed_ips"]).iter();
    addresses.filter_map(|address| address["subnet_id"].as_str()).collect()
}
