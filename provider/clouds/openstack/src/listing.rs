//! What the types share in finding the objects that an import could take.

use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};

use crate::client::{Api, Query, Refusal};
use crate::prelude::*;

const LISTS_AT_ONCE: usize = 16;

/// The objects of the login's project. An admin's lists would hold other projects' too.
pub async fn owned(api: Api<'_>, kind: &Kind) -> Result<Arc<Vec<Json>>> {
    let project = project_id(api).await?;
    let query = match kind.service {
        Service::Network => Query::default().with("project_id", project),
        Service::Image => Query::default().with("owner", project),
        // The others list other projects' objects only when asked to.
        _ => Query::default(),
    };
    api.all_shared(kind, &query).await
}

pub async fn project_id(api: Api<'_>) -> Result<String> {
    let token = api.client.token(api.call).await?;
    let unscoped = || Error::new("The login is not to a project.").out_of_reach();
    token.project_id().map(str::to_owned).ok_or_else(unscoped)
}

/// For the types that anybody may read.
pub async fn require_admin(api: Api<'_>) -> Result<()> {
    match api.client.token(api.call).await?.has_role("admin") {
        true => Ok(()),
        false => Err(Error::new("Only an admin may manage them.").out_of_reach()),
    }
}

/// Lists objects by their ids and names, but for those that there is a reason to skip.
pub fn sort_out<'a>(
    objects: impl IntoIterator<Item = &'a Json>,
    reason_to_skip: impl Fn(&Json) -> Option<&'static str>,
) -> Listing {
    let mut listing = Listing::default();
    for object in objects {
        match reason_to_skip(object) {
            Some(reason) => listing.skip(label(object), reason),
            None => listing.add(text(&object["id"]), text(&object["name"])),
        }
    }
    listing
}

/// An object's name, or else its id.
pub fn label(object: &Json) -> &str {
    object["name"].as_str().filter(|name| !name.is_empty()).unwrap_or(text(&object["id"]))
}

/// The label of the object with this id, or else the id.
pub fn label_among<'a>(objects: &'a [Json], id: &'a Json) -> &'a str {
    objects.iter().find(|object| object["id"] == *id).map_or(text(id), label)
}

/// Each parent with what is listed under `plural` at `path` below it.
pub async fn children<'a>(
    api: Api<'_>,
    kind: &Kind,
    parents: impl IntoIterator<Item = &'a Json>,
    path: &str,
    plural: &str,
) -> Result<Vec<(&'a Json, Vec<Json>)>> {
    let mut lists: Vec<Pending<_>> = Vec::new();
    for parent in parents {
        let path = format!("{}/{path}", kind.at(text(&parent["id"]))?);
        lists.push(Box::pin(async move {
            // A parent may have been deleted since it was listed.
            let found = api.list(&path, plural, &Query::default()).await.unless_missing()?;
            Ok((parent, found.unwrap_or_default()))
        }));
    }
    let all: Pending<_> = Box::pin(stream::iter(lists).buffered(LISTS_AT_ONCE).try_collect());
    all.await
}

/// What generated code leaves out: where the object is, what the cloud has `chosen` for it, and
/// those of the `switches` that are on, as they are by default.
pub fn unwritten(
    state: &Value,
    chosen: &[&'static str],
    switches: &[&'static str],
) -> Vec<&'static str> {
    let on = switches.iter().filter(|name| state[**name].as_bool() == Some(true));
    ["region", "tenant_id"].iter().chain(chosen).chain(on).copied().collect()
}
