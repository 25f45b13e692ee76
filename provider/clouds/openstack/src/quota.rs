//! The life cycle of a project's limits in one service. They always exist: a create sets those that
//! are given, and a destroy leaves all as they are.

use std::marker::PhantomData;

use serde::de::DeserializeOwned;

use crate::client::{Api, Client};
use crate::collection::{Wire, take};
use crate::listing;
use crate::prelude::*;

/// A struct with `project_id`, a flattened [`Region`] and a computed attribute for each limit.
pub trait Limits: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: Kind;
    /// Where, below a project's limits, those are that it would have unasked.
    const DEFAULTS: &str = "defaults";

    fn definition() -> Definition;

    fn adjust_request(_limits: &mut Json) {}

    /// `known` is the plan after a write, the state on a refresh, and else nothing.
    fn adjust_reply(_limits: &mut Json, _known: Option<&Self>) {}
}

/// The [`Resource`] for some [`Limits`].
pub struct Quotas<L>(PhantomData<L>);

#[async_trait]
impl<L: Limits> Resource for Quotas<L> {
    type Client = Client;
    type Model = L;

    fn definition() -> Definition {
        L::definition()
            .timeouts(Timeouts::minutes(10, 10, 10))
            .imported_as(&["{project_id}/{region}"])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, L::KIND.service, None);
        listing::require_admin(api).await?;
        let project = listing::project_id(api).await?;
        let path = format!("{}/{}", L::KIND.at(&project)?, L::DEFAULTS);
        let (limits, defaults) =
            tokio::try_join!(api.existing(&L::KIND, &project), api.get(&path))?;
        let name = text(&client.token(call).await?.details["project"]["name"]).to_owned();
        let mut listing = Listing::default();
        match limits == L::KIND.unwrap(defaults)? {
            true => listing.skip(name, "its limits are the cloud's defaults"),
            false => listing.add(format!("{project}/{}", api.region.unwrap_or_default()), name),
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: L) -> Result<L> {
        let given = json!(planned);
        let api = client.api(call, L::KIND.service, given["region"].as_str());
        let project = text(&given["project_id"]);
        let limits =
            Self::write(api, project, Wire::of(client).written(&planned), &planned).await?;
        call.created(format!("{project}/{}", api.region.unwrap_or_default()));
        Ok(limits)
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&L>) -> Result<Option<L>> {
        let (api, project) = Self::target(client, call, id);
        let found = api.read_alone(&L::KIND, project).await?;
        found.map(|limits| Self::model(api, project, limits, prior)).transpose()
    }

    async fn update(client: &Client, call: &Call, id: &str, prior: L, planned: L) -> Result<L> {
        let (api, project) = Self::target(client, call, id);
        Self::write(api, project, Wire::of(client).changed(&prior, &planned), &planned).await
    }

    async fn delete(_client: &Client, _call: &Call, _id: &str, _prior: L) -> Result<()> {
        Ok(())
    }
}

impl<L: Limits> Quotas<L> {
    /// Old state has ids without a region.
    fn target<'a>(client: &'a Client, call: &'a Call, id: &'a str) -> (Api<'a>, &'a str) {
        let (project, region) = id.split_once('/').unwrap_or((id, ""));
        (client.api(call, L::KIND.service, Some(region)), project)
    }

    async fn write(api: Api<'_>, project: &str, mut limits: Json, planned: &L) -> Result<L> {
        take(&mut limits, "project_id");
        L::adjust_request(&mut limits);
        let limits = match limits == json!({}) {
            true => api.existing(&L::KIND, project).await?,
            false => api.update(&L::KIND, project, limits).await?,
        };
        Self::model(api, project, limits, Some(planned))
    }

    fn model(api: Api, project: &str, mut limits: Json, known: Option<&L>) -> Result<L> {
        limits["project_id"] = project.into();
        L::adjust_reply(&mut limits, known);
        Wire::of(api.client).model(api, limits, known)
    }
}
