//! Starts, stops, pauses and shelves a server.

use crate::client::Api;
use crate::compute::server;
use crate::prelude::*;

/// Each state in which a server rests, with the actions that lead there from `active` and back.
const RESTING: [(&str, &str, &str); 5] = [
    ("shutoff", "os-stop", "os-start"),
    ("paused", "pause", "unpause"),
    ("suspended", "suspend", "resume"),
    ("shelved", "shelve", "unshelve"),
    ("shelved_offloaded", "shelve", "unshelve"),
];

pub fn is_choice(state: &str) -> Result<(), String> {
    match ["active", "shutoff", "paused", "shelved_offloaded"].contains(&&*state.to_lowercase()) {
        true => Ok(()),
        false => Err(r#"must be "active", "shutoff", "paused" or "shelved_offloaded""#.to_owned()),
    }
}

pub fn same_state(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().zip(theirs.as_str()).is_some_and(|(ours, theirs)| is_same(ours, theirs))
}

/// When a shelved server is offloaded is for the cloud to say.
fn is_same(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|state| state.to_lowercase().replace("_offloaded", ""));
    one == other
}

/// Whether the state is one that a power action leads out of. `error`, `rescue`, `reboot` and the
/// like are someone else's to end.
pub fn is_ours_to_change(state: &str) -> bool {
    ["active", "build"]
        .into_iter()
        .chain(RESTING.map(|(name, ..)| name))
        .any(|it| is_same(it, state))
}

/// Brings a server that is at rest into the state `wanted`, by way of `active` if need be.
pub async fn bring(api: Api<'_>, mut server: Json, wanted: Option<&str>) -> Result<Json> {
    let (current, wanted) = (text(&server["status"]).to_owned(), wanted.unwrap_or("active"));
    if is_same(&current, wanted) || !is_ours_to_change(wanted) {
        return Ok(server);
    }
    let actions = |state: &str| RESTING.into_iter().find(|(name, ..)| is_same(name, state));
    let is_shelving = is_same(wanted, "shelved");
    if let Some((_, _, wake)) = actions(&current).filter(|_| !is_shelving) {
        server = take_action(api, &server, wake, "active").await?;
    }
    if let Some((_, rest, _)) = actions(wanted) {
        server = take_action(api, &server, rest, wanted).await?;
    }
    Ok(server)
}

async fn take_action(api: Api<'_>, server: &Json, action: &str, outcome: &str) -> Result<Json> {
    let id = text(&server["id"]);
    server::act(api, id, action, Json::Null).await.map_err(|error| error.at("power_state"))?;
    let server = server::wait(api, id, &format!("the server to be {outcome}"), |_| true).await?;
    if !is_same(text(&server["status"]), outcome) {
        let summary = format!("The server is {}, not {outcome}.", text(&server["status"]));
        return Err(server::failure(&server, &summary).at("power_state"));
    }
    Ok(server)
}
