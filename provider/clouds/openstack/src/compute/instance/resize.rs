//! Gives a server another flavor. Nova then waits for a confirmation, which a failed or interrupted
//! run leaves to the next.

use super::Instance;
use crate::client::Api;
use crate::compute::server;
use crate::prelude::*;

/// The note that holds the old flavor's id until our resize is confirmed.
const RESIZING_FROM: &str = "resizing from";
/// Nova's words once an earlier confirmation, or its own, has got there first.
const CONFIRMED: [&str; 3] = ["has not been resized", "vm_state active", "vm_state stopped"];

pub async fn apply(api: Api<'_>, server: &Json, planned: &Instance) -> Result<()> {
    let (id, flavor_id) = (text(&server["id"]), planned.wanted_flavor(api).await?);
    if server["flavor"]["id"] == flavor_id {
        return Ok(());
    }
    api.call.remember(RESIZING_FROM, Some(text(&server["flavor"]["id"]).to_owned()));
    server::act(api, id, "resize", json!({ "flavorRef": flavor_id })).await?;
    let server = server::wait(api, id, "the resize", |it| it["status"] != "RESIZE").await?;
    let server = finish(api, server, planned).await?;
    // A resize for which there is no host just leaves the old flavor.
    if server["flavor"]["id"] != flavor_id {
        return Err(server::failure(&server, "Nova has left the server with its old flavor."));
    }
    Ok(())
}

/// Confirms a resize of ours, if one awaits that, and gives the server as it is afterwards.
pub async fn finish(api: Api<'_>, mut server: Json, planned: &Instance) -> Result<Json> {
    if server["status"] == "VERIFY_RESIZE" && api.call.recall(RESIZING_FROM).is_some() {
        let id = text(&server["id"]).to_owned();
        if planned.vendor_options.iter().all(|it| it.ignore_resize_confirmation != Some(true)) {
            match server::act(api, &id, "confirmResize", Json::Null).await {
                Err(error) if CONFIRMED.iter().any(|words| error.to_string().contains(words)) => {}
                confirmed => confirmed?,
            }
        }
        let what = "the resize to be confirmed";
        server = server::wait(api, &id, what, |it| it["status"] != "VERIFY_RESIZE").await?;
    }
    api.call.remember(RESIZING_FROM, None);
    Ok(server)
}

/// The id of the old flavor, while our resize is unconfirmed. Until then the server counts as
/// unchanged, so that the next plan still has the change.
pub fn is_pending_from(call: &Call, server: &Json) -> Option<String> {
    call.recall(RESIZING_FROM).filter(|_| text(&server["status"]).ends_with("RESIZE"))
}
