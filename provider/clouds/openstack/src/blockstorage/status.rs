//! Makes or acts on a volume, waits for it, and finds out why it failed.

use std::time::Instant;

use super::VOLUMES;
use crate::client::{Api, Query, id_of};
use crate::prelude::*;

/// Each create locks the project's quota in Cinder. More at once only make every one slower.
const CREATES_AT_ONCE: usize = 2;

/// Creates a volume in its turn, and gives its id once a look at it could be of use.
pub async fn create(api: Api<'_>, request: &Json, lookalikes: &Query) -> Result<String> {
    let quota = format!("the volume quota in {}", api.region.unwrap_or("the region"));
    let turn = api.client.locks.take_one_of(api.call, &quota, CREATES_AT_ONCE).await?;
    let sent = Instant::now();
    let volume = api.create(&VOLUMES, request, lookalikes).await?;
    drop(turn);
    api.leave_alone(sent.elapsed()).await?;
    id_of(&volume).map(str::to_owned)
}

pub async fn act(api: Api<'_>, id: &str, action: &str, arguments: Json) -> Result<Json> {
    api.post(&format!("{}/action", VOLUMES.at(id)?), &json!({ action: arguments })).await
}

/// Whether Cinder is in the middle of something, such as `creating` or `backing-up`.
pub fn is_busy(volume: &Json) -> bool {
    let status = text(&volume["status"]);
    !has_failed(volume)
        && (status.ends_with("ing") || status == "backing-up" || status == "restoring-backup")
}

pub fn has_failed(volume: &Json) -> bool {
    text(&volume["status"]).starts_with("error")
}

/// Waits until `is_done` accepts the volume. An error status ends the wait with Cinder's reason.
pub async fn wait(
    api: Api<'_>,
    id: &str,
    what: &str,
    is_done: impl Fn(&Json) -> bool,
) -> Result<Json> {
    let volume = api.wait_until(&VOLUMES, id, what, |it| Ok(has_failed(it) || is_done(it))).await?;
    if has_failed(&volume) {
        let summary = format!("The volume has gone into the status {}.", volume["status"]);
        return Err(explained(api, id, summary).await.beyond_repair());
    }
    Ok(volume)
}

/// An error with Cinder's newest message about the volume, which is the only place that says why.
pub async fn explained(api: Api<'_>, id: &str, summary: String) -> Error {
    let query = Query::default().with("resource_uuid", id);
    let messages = api.at("3.5").list("messages", "messages", &query).await.unwrap_or_default();
    match messages.iter().max_by_key(|message| text(&message["created_at"])) {
        Some(newest) => {
            Error::new(format!("{summary} Cinder says: {}", text(&newest["user_message"])))
        }
        None => Error::new(summary)
            .next_step("Cinder gives no reason; the cloud's operator can find it in the logs."),
    }
}

/// The volume's attachment to a server.
pub fn attachment_to<'a>(volume: &'a Json, server_id: &str) -> Option<&'a Json> {
    items(&volume["attachments"]).iter().find(|attachment| attachment["server_id"] == server_id)
}
