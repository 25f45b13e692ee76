//! The life cycle that all of Volcengine's objects share: create under a client token, wait for a
//! status, move between projects, change attributes and tags, delete and wait until gone.

use std::marker::PhantomData;
use std::time::{Duration, Instant};

use ironbridge_core::Turn;
use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::client::{Api, Client, IAM, Listed, Params, parse, text};
use crate::ecs::check_zone;
use crate::tags::Tags;
use crate::vpc::Vpc;

/// How long a delete waits for what still uses the object to go.
const FREED_WITHIN: Duration = Duration::from_mins(15);

/// What is particular to one kind of object. Serve it as [`Managed`].
#[async_trait]
pub trait Object: Listed + Serialize + DeserializeOwned + JsonSchema + Send + Sync {
    /// Its name in tag calls and in a TRN.
    const RESOURCE_TYPE: &str;
    /// The field of its description that holds what people call it.
    const NAME: &str;
    /// The statuses in which it takes changes, if it has any. A new one must reach the first.
    const AT_REST: &[&str] = &[];

    fn definition() -> Definition;

    fn validate(_config: &Value, _problems: &mut Diagnostics) {}

    fn plan(_draft: &mut Draft) {}

    /// Warns of what an update in place would do.
    async fn foresee_update(
        _api: Api<'_>,
        _proposal: &Proposal<'_>,
        _findings: &mut Diagnostics,
    ) -> Result<()> {
        Ok(())
    }

    /// Why a listed object is not the user's to manage, if it is not.
    fn why_not_imported(_described: &Json) -> Option<&'static str> {
        None
    }

    fn tags(&self) -> &Tags;

    fn project(&self) -> Option<&str>;

    /// The VPC that takes only one change to objects of this kind at a time.
    fn changes_vpc(&self) -> Option<&str> {
        None
    }

    /// Makes the object, through [`create`], and gives its id.
    async fn create(&self, api: Api<'_>) -> Result<String>;

    /// Does what the create call cannot, unless `described` shows that it is done. Says whether
    /// it changed anything.
    async fn finish(&self, _api: Api<'_>, _described: &Json) -> Result<bool> {
        Ok(false)
    }

    /// Changes everything but the project and the tags.
    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()>;

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion>;

    /// `known` is what was planned or stored. There is none on an import.
    async fn decode(_api: Api<'_>, described: Json, _known: Option<&Self>) -> Result<Self> {
        parse(described)
    }
}

#[derive(PartialEq)]
pub enum Deletion {
    /// The object will disappear, and what it stands on can go only then.
    Started,
    NothingToWaitFor,
}

/// The definition of a type whose Pulumi token is `volcengine:MODULE/name:Name`.
pub fn definition(noun: &'static str, terraform: &str, module: &str, name: &str) -> Definition {
    Definition::new(noun, format!("volcengine_{terraform}"), token(module, name))
        .legacy()
        .timeouts(Timeouts::minutes(30, 30, 30))
}

pub fn token(module: &str, name: &str) -> String {
    format!("volcengine:{module}/{}{}:{name}", name[..1].to_lowercase(), &name[1..])
}

/// Sends a create, and records the object's id. Gives the id and the whole result.
pub async fn create<O: Object>(
    api: Api<'_>,
    action: &str,
    params: Params,
) -> Result<(String, Json)> {
    let result = api.create(O::LISTING.service, action, params).await?;
    let id = O::LISTING.id;
    match text(result.get(id).unwrap_or(&result[format!("{id}s")][0])).to_owned() {
        id if id.is_empty() => Err(Error::new(format!("{action} succeeded, but gave no id."))
            .next_step("Look for the object in the console, and import or delete it.")),
        id => {
            api.call.created(&id);
            Ok((id, result))
        }
    }
}

/// Sends an action that changes attributes, unless there are none to change.
pub async fn modify<O: Object>(
    api: Api<'_>,
    action: &str,
    id: &str,
    changes: Params,
) -> Result<()> {
    if !changes.is_empty() {
        api.write(O::LISTING.service, action, changes.with(O::LISTING.id, id)).await?;
    }
    Ok(())
}

/// Sends a delete that names the object by its id.
pub async fn delete<O: Object>(api: Api<'_>, action: &str, id: &str) -> Result<Deletion> {
    api.write(O::LISTING.service, action, Params::of(O::LISTING.id, id)).await?;
    Ok(Deletion::Started)
}

pub fn is_at_rest<O: Object>(described: &Json) -> bool {
    O::AT_REST.is_empty() || O::AT_REST.contains(&text(&described["Status"]))
}

pub async fn wait_for_rest<O: Object>(api: Api<'_>, id: &str) -> Result<Json> {
    api.wait_until::<O>(id, &format!("{id} to be ready"), is_at_rest::<O>).await
}

pub struct Managed<O>(PhantomData<O>);

#[async_trait]
impl<O: Object> Resource for Managed<O> {
    type Client = Client;
    type Model = O;

    fn definition() -> Definition {
        O::definition()
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        Tags::warn_of_reserved(config, problems);
        O::validate(config, problems);
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        O::plan(draft);
        Ok(())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let api = client.during(call);
        match proposal.is_create() {
            true => check_zone(api, &proposal.planned["zone_id"], findings).await,
            false => O::foresee_update(api, proposal, findings).await,
        }
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let mut listing = Listing::default();
        for described in client.during(call).everything::<O>().await?.iter() {
            let (id, status) = (text(&described[O::LISTING.id]), text(&described["Status"]));
            let name = Some(text(&described[O::NAME])).filter(|it| !it.is_empty()).unwrap_or(id);
            match O::why_not_imported(described) {
                Some(reason) => listing.skip(name, reason),
                None if !is_at_rest::<O>(described) => {
                    listing.skip(name, format!("its status is {status}"))
                }
                None => listing.add(id, name),
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: O) -> Result<O> {
        let api = client.during(call);
        let turn = take_turn(api, &planned).await?;
        let id = planned.create(api).await?;
        if let Some(vpc) = planned.changes_vpc() {
            wait_for_rest::<Vpc>(api, vpc).await?;
        }
        drop(turn);
        let is_up = |it: &Json| O::AT_REST.first().is_none_or(|status| it["Status"] == *status);
        // One that has no status is ready at once, and a shared read would only wait for others.
        let ready = if O::AT_REST.is_empty() { api.find_alone::<O>(&id).await? } else { None };
        let mut described = match ready {
            Some(described) => described,
            None => api.wait_until::<O>(&id, &format!("{id} to be ready"), is_up).await?,
        };
        if planned.finish(api, &described).await? {
            described = wait_for_rest::<O>(api, &id).await?;
        }
        O::decode(api, described, Some(&planned)).await
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&O>) -> Result<Option<O>> {
        let api = client.during(call);
        match api.find::<O>(id).await? {
            Some(described) => O::decode(api, described, prior).await.map(Some),
            None => Ok(None),
        }
    }

    async fn update(client: &Client, call: &Call, id: &str, prior: O, planned: O) -> Result<O> {
        let api = client.during(call);
        if call.is_unfinished() {
            planned.finish(api, &wait_for_rest::<O>(api, id).await?).await?;
        }
        if let Some(project) = planned.project().filter(|&it| Some(it) != prior.project()) {
            move_to_project::<O>(api, id, project).await.map_err(|it| it.at("project_name"))?;
        }
        let turn = take_turn(api, &planned).await?;
        planned.modify(api, id, &prior).await?;
        drop(turn);
        planned.tags().replace(prior.tags(), api, O::LISTING.service, O::RESOURCE_TYPE, id).await?;
        O::decode(api, wait_for_rest::<O>(api, id).await?, Some(&planned)).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: O) -> Result<()> {
        let api = client.during(call);
        if delete_once_free(api, id, &prior).await? == Deletion::Started {
            let is_gone = || async { Ok(api.find_alone::<O>(id).await?.is_none().then_some(())) };
            api.poll(&format!("{id} to go"), is_gone).await?;
        }
        Ok(())
    }
}

async fn take_turn<O: Object>(api: Api<'_>, object: &O) -> Result<Option<Turn>> {
    match object.changes_vpc() {
        Some(vpc) => api.client.locks.take(api.call, vpc).await.map(Some),
        None => Ok(None),
    }
}

async fn move_to_project<O: Object>(api: Api<'_>, id: &str, project: &str) -> Result<()> {
    let found = api.read(IAM, "GetProject", Params::of("ProjectName", project)).await?;
    let account = found["AccountID"].as_u64();
    let account = account.ok_or_else(|| Error::new("GetProject named no account."))?;
    let (service, region) = (O::LISTING.service.name, api.region());
    let trn = format!("trn:{service}:{region}:{account}:{}/{id}", O::RESOURCE_TYPE);
    let params = Params::of("TargetProjectName", project).with_list("ResourceTrn", [trn]);
    api.write(IAM, "MoveProjectResource", params).await?;
    let what = format!("{id} to move to {project}");
    api.wait_until::<O>(id, &what, |it| it["ProjectName"] == project).await.map(drop)
}

/// What used the object may have been deleted a moment ago, and take a while to let go of it.
async fn delete_once_free<O: Object>(api: Api<'_>, id: &str, prior: &O) -> Result<Deletion> {
    let started = Instant::now();
    let attempt = || async {
        let turn = take_turn(api, prior).await?;
        let refusal = match prior.delete(api, id).await {
            Ok(deletion) => return Ok(deletion),
            Err(refusal) => refusal,
        };
        drop(turn);
        // No refusal is taken to mean "gone": only a read says that.
        if matches!(api.find::<O>(id).await, Ok(None)) {
            return Ok(Deletion::NothingToWaitFor);
        }
        let is_busy = |code: &str| [".InUse", ".Has", "Status"].iter().any(|it| code.contains(it));
        if !refusal.code().is_some_and(is_busy) {
            return Err(refusal.certain());
        }
        let refusal = refusal.next_step("Delete what still uses it, and run the command again.");
        Err(if started.elapsed() < FREED_WITHIN { refusal.throttled() } else { refusal.certain() })
    };
    api.call.retry(Effect::Repeatable, attempt).await
}
