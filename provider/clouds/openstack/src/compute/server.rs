//! Acts on a server, waits for it, and says why it failed.

use std::sync::Arc;

use crate::client::{Api, Query, SLOWEST_POLL};
use crate::listing;
use crate::prelude::*;

pub const SERVERS: Kind =
    Kind::new(Service::Compute, "server", "servers").listed_at("servers/detail");

/// The first microversion that shows tags. From 2.47 on, the flavor's id is missing.
const READ_AT: &str = "2.26";

pub async fn read(api: Api<'_>, id: &str) -> Result<Option<Json>> {
    Ok(api.at(READ_AT).read(&SERVERS, id).await?.filter(|server| !is_deleted(server)))
}

pub async fn owned(api: Api<'_>) -> Result<Arc<Vec<Json>>> {
    listing::owned(api.of(Service::Compute).at(READ_AT), &SERVERS).await
}

pub async fn act(api: Api<'_>, id: &str, action: &str, arguments: Json) -> Result<()> {
    api.post(&format!("{}/action", SERVERS.at(id)?), &json!({ action: arguments })).await.map(drop)
}

/// Nova records a task before it answers the request that starts it.
pub fn is_busy(server: &Json) -> bool {
    server["status"] == "BUILD" || !server["OS-EXT-STS:task_state"].is_null()
}

/// Waits until the server is at rest and `is_done` accepts it, or else has failed.
pub async fn wait(
    api: Api<'_>,
    id: &str,
    what: &str,
    is_done: impl Fn(&Json) -> bool,
) -> Result<Json> {
    let has_ended = |server: &Json| match server["status"] == "ERROR" {
        true => Err(failure(server, "The server has gone into the status ERROR.").beyond_repair()),
        false => Ok(!is_busy(server) && is_done(server)),
    };
    api.at(READ_AT).wait_until(&SERVERS, id, what, has_ended).await
}

/// Waits while the server is being built. To show a whole server Nova asks Neutron, and many such
/// looks slow the build down, so these are at a list of mere ids. It decides nothing.
pub async fn wait_while_built(api: Api<'_>, id: &str) -> Result<()> {
    let query = Query::default().with("status", "BUILD");
    let look = || async {
        let unbuilt = api.list(SERVERS.path, SERVERS.plural, &query).await.unwrap_or_default();
        Ok((!unbuilt.iter().any(|server| server["id"] == id)).then_some(()))
    };
    api.call.poll("the server to start", SLOWEST_POLL, look).await
}

/// Waits until the server is at rest, in whatever status.
pub async fn at_rest(api: Api<'_>, id: &str) -> Result<Json> {
    let what = "the server's current task";
    api.at(READ_AT).wait_until(&SERVERS, id, what, |server| Ok(!is_busy(server))).await
}

pub async fn wait_until_gone(api: Api<'_>, id: &str) -> Result<()> {
    let is_gone = |server: &Json| match server["status"] == "ERROR" && !is_busy(server) {
        // A build that the deletion aborts looks like this for a moment, so it gets another try.
        true => Err(failure(server, "Nova could not delete the server.").uncertain()),
        false => Ok(is_deleted(server)),
    };
    api.at(READ_AT).wait_until_gone(&SERVERS, id, is_gone).await
}

pub fn is_deleted(server: &Json) -> bool {
    server["status"] == "DELETED" || server["status"] == "SOFT_DELETED"
}

pub fn failure(server: &Json, summary: &str) -> Error {
    match server["fault"]["message"].as_str() {
        Some(reason) => Error::new(format!("{summary} Nova says: {reason}")),
        None => Error::new(summary).next_step(format!(
            "`openstack server event list {}` may say why.",
            text(&server["id"])
        )),
    }
}

/// Waits until a part of a server, such as an attachment, is not found.
pub async fn wait_until_missing(api: Api<'_>, path: &str, what: &str) -> Result<()> {
    let look = || async { Ok(api.find(path).await?.is_none().then_some(())) };
    api.call.poll(what, SLOWEST_POLL, look).await
}
