//! The life cycle of everything that is one object in a regular REST collection.
//!
//! Attributes go to the API under their own names. A create sends those that are set, an update
//! those that changed, and both take the object from the reply. [`Member`] has a hook for each
//! place where a resource departs from that.

mod lookup;
mod parts;
mod wire;

use std::collections::BTreeSet;
use std::marker::PhantomData;

use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

pub use self::lookup::{Found, Lookup, One, the_one};
pub use self::parts::{Region, Tags, ValueSpecs};
pub use self::wire::{Renamed, Wire, rename, take};
use crate::client::{Api, Client, Kind, Query, Service, id_of};
use crate::listing;

#[async_trait]
pub trait Member: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: Kind;
    const RENAMED: Renamed = &[];
    const MICROVERSION: Option<&str> = None;
    /// The fields of a create that the list can be filtered by, to look for it if its reply is lost.
    const KNOWN_BY: &[&str] = &["name"];

    fn definition() -> Definition;

    fn validate(_config: &Value, _problems: &mut Diagnostics) {}

    fn plan(_draft: &mut Draft) {}

    /// Sees each create and update that is planned; see [`Resource::foresee`].
    fn foresee(_client: &Client, _proposal: &Proposal) {}

    /// Finds what an import could take.
    async fn list(api: Api<'_>) -> Result<Listing> {
        Ok(listing::sort_out(listing::owned(api, &Self::KIND).await?.iter(), |_| None))
    }

    /// Fills in, on an import only, what no other read reports.
    fn adjust_import(&mut self, _call: &Call, _object: &Json) {}

    /// Adjusts the body of a create, or of an update from `prior`. The API's names are in place.
    fn adjust_request(&self, _body: &mut Json, _prior: Option<&Self>) -> Result<()> {
        Ok(())
    }

    /// Adjusts an object from the API until its fields fit the attributes. [`Member::RENAMED`] has
    /// been applied. `known` is the plan after a write, the state on a refresh, and else nothing.
    fn adjust_reply(_object: &mut Json, _known: Option<&Self>) {}

    /// Adds to an object that was read what only further requests can tell.
    async fn look_further(_api: Api<'_>, _object: &mut Json) -> Result<()> {
        Ok(())
    }

    /// Whether a write has taken effect; an error if it never will.
    fn is_ready(object: &Json) -> Result<bool> {
        let status = object["status"].as_str().unwrap_or_default();
        if status == "ERROR" {
            return Err(Error::new("It has gone into the status ERROR.").beyond_repair());
        }
        Ok(status != "BUILD" && !status.starts_with("PENDING"))
    }

    /// Sends the create, whose `body` is not wrapped yet, and records the id.
    async fn add(&self, api: Api<'_>, body: Json) -> Result<Json> {
        let lookalikes = lookalikes::<Self>(&body);
        api.create(&Self::KIND, &Self::KIND.wrap(body), &lookalikes).await
    }

    /// Sends an update, whose `changes` are not wrapped yet, and gives the object.
    async fn change(api: Api<'_>, id: &str, changes: Json) -> Result<Json> {
        api.update(&Self::KIND, id, changes).await
    }

    /// Further requests after a create, or after an update from `prior`.
    async fn finish(&self, _api: Api<'_>, object: Json, _prior: Option<&Self>) -> Result<Json> {
        Ok(object)
    }

    async fn remove(&self, api: Api<'_>, id: &str) -> Result<()> {
        let path = Self::KIND.at(id)?;
        api.when_free(|| api.delete(&path)).await
    }
}

/// The filter for the objects that a create with this `body` could have made.
pub fn lookalikes<M: Member>(body: &Json) -> Query {
    // Nova and Cinder ignore the name in some of their lists.
    let named = Query::default().having_each("name", body["name"].as_str());
    M::KNOWN_BY.iter().fold(named, |query, &name| query.with_value(name, &body[name]))
}

/// The [`Resource`] for a [`Member`].
pub struct Collection<M>(PhantomData<M>);

#[async_trait]
impl<M: Member> Resource for Collection<M> {
    type Client = Client;
    type Model = M;

    fn definition() -> Definition {
        M::definition()
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        M::validate(config, problems);
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if draft.planned().entries().contains_key("all_tags") {
            Tags::plan(draft);
        }
        M::plan(draft);
        Ok(())
    }

    async fn foresee(
        client: &Client,
        _call: &Call,
        proposal: &Proposal<'_>,
        _findings: &mut Diagnostics,
    ) -> Result<()> {
        M::foresee(client, proposal);
        Ok(())
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        M::list(Self::api(&Region::default(), client, call)).await
    }

    async fn create(client: &Client, call: &Call, planned: M) -> Result<M> {
        let region = part::<Region>(Some(&planned));
        let api = Self::api(&region, client, call);
        let mut body = Self::request(Wire::of(client).written(&planned), &planned, None)?;
        part::<ValueSpecs>(Some(&planned)).add_to(&mut body);
        let object = planned.add(api, body).await?;
        Self::complete(api, object, None, &planned).await
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&M>) -> Result<Option<M>> {
        let region = part::<Region>(prior);
        let api = Self::api(&region, client, call);
        let Some(mut object) = api.read(&M::KIND, id).await? else { return Ok(None) };
        M::look_further(api, &mut object).await?;
        let imported = prior.is_none().then(|| object.clone());
        let mut model = Self::model(api, object, prior)?;
        imported.inspect(|object| model.adjust_import(call, object));
        Ok(Some(model))
    }

    async fn update(client: &Client, call: &Call, id: &str, prior: M, planned: M) -> Result<M> {
        let region = part::<Region>(Some(&prior));
        let api = Self::api(&region, client, call);
        let changes = Wire::of(client).changed(&prior, &planned);
        let object = match Self::request(changes, &planned, Some(&prior))? {
            nothing if nothing == json!({}) => api.existing(&M::KIND, id).await?,
            changes => M::change(api, id, changes).await?,
        };
        Self::complete(api, object, Some(&prior), &planned).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: M) -> Result<()> {
        prior.remove(Self::api(&part(Some(&prior)), client, call), id).await
    }
}

impl<M: Member> Collection<M> {
    /// The struct for an object from the API.
    pub fn model(api: Api, mut object: Json, known: Option<&M>) -> Result<M> {
        let wire = Wire::<M>::of(api.client);
        if wire.has_shared_tags() {
            let Tags { tags, all_tags } = part::<Tags>(known).seen(tags_of(&object));
            (object["tags"], object["all_tags"]) = (json!(tags), json!(all_tags));
        }
        M::RENAMED.iter().for_each(|(ours, theirs)| rename(&mut object, theirs, ours));
        M::adjust_reply(&mut object, known);
        wire.model(api, object, known)
    }

    fn api<'a>(region: &'a Region, client: &'a Client, call: &'a Call) -> Api<'a> {
        let api = region.api(client, call, M::KIND.service);
        M::MICROVERSION.map_or(api, |version| api.at(version))
    }

    fn request(mut body: Json, planned: &M, prior: Option<&M>) -> Result<Json> {
        M::RENAMED.iter().for_each(|(ours, theirs)| rename(&mut body, ours, theirs));
        planned.adjust_request(&mut body, prior)?;
        Ok(body)
    }

    /// What follows the first request of a write.
    async fn complete(api: Api<'_>, mut object: Json, prior: Option<&M>, planned: &M) -> Result<M> {
        let id = id_of(&object)?.to_owned();
        if !M::is_ready(&object)? {
            object = api.wait_until(&M::KIND, &id, "it to be ready", M::is_ready).await?;
        }
        if M::KIND.service == Service::Network && Wire::<M>::of(api.client).has_shared_tags() {
            let current = tags_of(&object);
            let wanted = part::<Tags>(prior).after_change(&part(Some(planned)), &current);
            if wanted != current {
                api.put(&format!("{}/tags", M::KIND.at(&id)?), &json!({ "tags": wanted })).await?;
                object["tags"] = json!(wanted);
            }
        }
        let object = planned.finish(api, object, prior).await?;
        Self::model(api, object, Some(planned))
    }
}

/// One of the shared groups of attributes, or its default where the struct lacks it.
fn part<P: DeserializeOwned + Default>(model: Option<&impl Serialize>) -> P {
    serde_json::from_value(json!(model)).unwrap_or_default()
}

pub fn tags_of(object: &Json) -> BTreeSet<String> {
    BTreeSet::deserialize(&object["tags"]).unwrap_or_default()
}
