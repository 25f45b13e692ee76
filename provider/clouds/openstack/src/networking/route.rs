//! Static routes, each of which is one entry in a list of a router or a subnet.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ironbridge_core::Merger;
use serde::de::DeserializeOwned;

use super::address::{is_same, same_address};
use super::rewrite::rewrite;
use super::{ROUTERS, SUBNETS};
use crate::client::{Api, Client, Refusal};
use crate::listing;
use crate::prelude::*;

/// A static route of a router.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RouterRoute {
    /// The router. It needs an interface on the subnet of `next_hop` first.
    #[schemars(transform = identity)]
    router_id: String,
    #[serde(flatten)]
    route: Route,
}

/// A route that DHCP gives to the ports of a subnet.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SubnetRoute {
    /// The subnet.
    #[schemars(transform = identity)]
    subnet_id: String,
    #[serde(flatten)]
    route: Route,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Route {
    /// The addresses that it leads to, such as `10.1.0.0/16`.
    #[schemars(transform = identity, transform = same_if(same_address))]
    destination_cidr: String,
    /// The address to send their traffic to.
    #[schemars(transform = identity, transform = same_if(same_address))]
    next_hop: String,
    #[serde(flatten)]
    region: Region,
}

pub trait HeldRoute: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const HOLDER: Kind;
    /// The holder's field with the routes.
    const LIST: &str;

    fn definition() -> Definition;
    fn new(holder: String, route: Route) -> Self;
    fn parts(&self) -> (&str, &Route);
}

impl HeldRoute for RouterRoute {
    const HOLDER: Kind = ROUTERS;
    const LIST: &str = "routes";

    fn definition() -> Definition {
        definition("route", "networking_router_route_v2", "networking/RouterRoute")
            .imported_as(&["{router_id}-route-{destination_cidr}-{next_hop}"])
    }

    fn new(router_id: String, route: Route) -> Self {
        Self { router_id, route }
    }

    fn parts(&self) -> (&str, &Route) {
        (&self.router_id, &self.route)
    }
}

impl HeldRoute for SubnetRoute {
    const HOLDER: Kind = SUBNETS;
    const LIST: &str = "host_routes";

    fn definition() -> Definition {
        definition("route", "networking_subnet_route_v2", "networking/SubnetRoute")
            .imported_as(&["{subnet_id}-route-{destination_cidr}-{next_hop}"])
    }

    fn new(subnet_id: String, route: Route) -> Self {
        Self { subnet_id, route }
    }

    fn parts(&self) -> (&str, &Route) {
        (&self.subnet_id, &self.route)
    }
}

/// The [`Resource`] for a [`HeldRoute`].
pub struct Routes<R>(PhantomData<R>);

#[async_trait]
impl<R: HeldRoute> Resource for Routes<R> {
    type Client = Client;
    type Model = R;

    fn definition() -> Definition {
        R::definition()
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let holders = listing::owned(client.api(call, Service::Network, None), &R::HOLDER).await?;
        let mut listing = Listing::default();
        for holder in holders.iter() {
            for route in items(&holder[R::LIST]) {
                let (destination, hop) = (text(&route["destination"]), text(&route["nexthop"]));
                let id = route_id(text(&holder["id"]), destination, hop);
                listing.add(id, format!("{} {destination}", text(&holder["name"])));
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: R) -> Result<R> {
        let (holder, route) = planned.parts();
        let Route { destination_cidr, next_hop, region } = route;
        let id = route_id(holder, destination_cidr, next_hop);
        let api = region.api(client, call, Service::Network);
        let written = Self::write(api, holder, route, Goal::Present(Arc::default())).await;
        if written.as_ref().err().is_none_or(Error::is_uncertain) {
            call.created(&id);
        }
        let (destination_cidr, next_hop) = (destination_cidr.clone(), next_hop.clone());
        written.map(|()| {
            R::new(holder.to_owned(), Route { destination_cidr, next_hop, region: api.into() })
        })
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&R>) -> Result<Option<R>> {
        let parts = id
            .split_once("-route-")
            .and_then(|(holder, rest)| Some((holder, rest.split_once('-')?)));
        let (holder, (destination, hop)) = parts
            .ok_or_else(|| Error::new("The id must be like ID-route-10.1.0.0/16-10.0.0.9."))?;
        let region = prior.map(|prior| prior.parts().1.region.clone()).unwrap_or_default();
        let api = region.api(client, call, Service::Network);
        let route = Route {
            destination_cidr: destination.into(),
            next_hop: hop.into(),
            region: api.into(),
        };
        let exists = api
            .read(&R::HOLDER, holder)
            .await?
            .is_some_and(|it| items(&it[R::LIST]).iter().any(|entry| route.is(entry)));
        Ok(exists.then(|| R::new(holder.to_owned(), route)))
    }

    /// Every change replaces a route, so this only finishes a create that was left in doubt.
    async fn update(client: &Client, call: &Call, id: &str, _prior: R, planned: R) -> Result<R> {
        match Self::read(client, call, id, Some(&planned)).await? {
            Some(route) => Ok(route),
            None => Self::create(client, call, planned).await,
        }
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: R) -> Result<()> {
        let (holder, route) = prior.parts();
        let api = route.region.api(client, call, Service::Network);
        Self::write(api, holder, route, Goal::Absent).await.unless_missing().map(drop)
    }
}

impl<R: HeldRoute> Routes<R> {
    /// Changes to one holder's list go together, since each write of it takes Neutron long.
    async fn write(api: Api<'_>, holder: &str, route: &Route, goal: Goal) -> Result<()> {
        let send = |changes: Vec<(Route, Goal)>| async move {
            let edit = |object: &Json| {
                let routes = changed(holder, items(&object[R::LIST]), &changes)?;
                Ok(routes.map(|routes| json!({ R::LIST: routes })))
            };
            rewrite(api, &R::HOLDER, holder, edit).await?;
            Ok(vec![(); changes.len()])
        };
        let queue =
            api.client.kept.named::<R, Merger<_, _>>(&format!("{:?}", (api.region, holder)));
        queue.write((route.clone(), goal), send).await
    }
}

#[derive(Clone)]
enum Goal {
    /// Holds whether a write with this route has been sent, whose reply may have been lost.
    Present(Arc<AtomicBool>),
    Absent,
}

/// The list after `changes`, unless it is as they want it already.
fn changed(holder: &str, held: &[Json], changes: &[(Route, Goal)]) -> Result<Option<Vec<Json>>> {
    let (mut routes, mut added) = (held.to_vec(), Vec::new());
    for (route, goal) in changes {
        let Route { destination_cidr, next_hop, .. } = route;
        match goal {
            Goal::Absent => routes.retain(|entry| !route.is(entry)),
            Goal::Present(was_sent) if !routes.iter().any(|entry| route.is(entry)) => {
                routes.push(json!({ "destination": destination_cidr, "nexthop": next_hop }));
                added.push(was_sent);
            }
            Goal::Present(was_sent) if was_sent.load(Ordering::SeqCst) => {}
            Goal::Present(_) => {
                let id = route_id(holder, destination_cidr, next_hop);
                return Err(Error::new("The route exists already.").importable_as(id));
            }
        }
    }
    added.into_iter().for_each(|was_sent| was_sent.store(true, Ordering::SeqCst));
    Ok((routes != held).then_some(routes))
}

fn route_id(holder: &str, destination: &str, next_hop: &str) -> String {
    format!("{holder}-route-{destination}-{next_hop}")
}

impl Route {
    fn is(&self, entry: &Json) -> bool {
        let has = |key: &str, ours| entry[key].as_str().is_some_and(|theirs| is_same(ours, theirs));
        has("destination", &self.destination_cidr) && has("nexthop", &self.next_hop)
    }
}
