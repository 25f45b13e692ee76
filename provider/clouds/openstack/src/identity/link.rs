//! The life cycle of a relation that is only a path: PUT makes it, GET checks it, DELETE ends it.

use std::marker::PhantomData;

use ironbridge_core::http::path_segment;
use reqwest::Method;
use serde::de::DeserializeOwned;

use crate::client::{Api, Client, List};
use crate::prelude::*;

#[async_trait]
pub trait Link: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    fn definition() -> Definition;
    fn region(&self) -> &Region;
    fn id(&self) -> String;
    fn from_id(id: &str, region: Region) -> Option<Self>;
    fn segments(&self) -> Vec<&str>;

    /// A list that holds this link among others.
    fn list(&self) -> Result<List>;

    /// The id of the link that an entry of that list stands for.
    fn id_in_list(&self, entry: &Json) -> Option<String>;

    /// Finds every link that an import could take.
    async fn all(api: Api<'_>) -> Result<Listing>;
}

/// The [`Resource`] for a [`Link`].
pub struct Links<L>(PhantomData<L>);

#[async_trait]
impl<L: Link> Resource for Links<L> {
    type Client = Client;
    type Model = L;

    fn definition() -> Definition {
        L::definition()
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        L::all(client.api(call, Service::Identity, None)).await
    }

    async fn create(client: &Client, call: &Call, planned: L) -> Result<L> {
        let (api, id) = (planned.region().api(client, call, Service::Identity), planned.id());
        let put = api.send(Effect::Repeatable, Method::PUT, &path(&planned)?, |it| it).await;
        if put.as_ref().err().is_none_or(Error::is_uncertain) {
            call.created(&id);
        }
        put.and_then(|_| parse(&id, api.into()))
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&L>) -> Result<Option<L>> {
        let region = prior.map(|prior| prior.region().clone()).unwrap_or_default();
        let api = region.api(client, call, Service::Identity);
        let link: L = parse(id, api.into())?;
        let (own, list) = (path(&link)?, link.list()?);
        let found = api.read_among(id, api.find(&own), &list, |it| link.id_in_list(it));
        Ok(found.await?.map(|_| link))
    }

    /// Every change replaces a link, so this only finishes a create that was left in doubt.
    async fn update(client: &Client, call: &Call, _id: &str, _prior: L, planned: L) -> Result<L> {
        Self::create(client, call, planned).await
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: L) -> Result<()> {
        prior.region().api(client, call, Service::Identity).delete(&path(&prior)?).await
    }
}

fn path(link: &impl Link) -> Result<String> {
    Ok(link.segments().into_iter().map(path_segment).collect::<Result<Vec<_>>>()?.join("/"))
}

fn parse<L: Link>(id: &str, region: Region) -> Result<L> {
    L::from_id(id, region).ok_or_else(|| {
        Error::new(format!("The id must be like {}.", L::definition().import_forms[0]))
    })
}
