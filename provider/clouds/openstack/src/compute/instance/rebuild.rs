//! Installs a server anew, and only once: each time wipes its root disk.

use super::Instance;
use super::attributes::sha1;
use crate::client::{Api, Query};
use crate::compute::server::{self, SERVERS};
use crate::prelude::*;

/// The note that holds a digest of the files that a rebuild has written, until the update ends.
/// No read shows them, so an update that is taken up again would otherwise write them again.
const REBUILT_WITH: &str = "rebuilt with";

/// Only for what the plan has warned of: a server that someone else has just rebuilt is not wiped.
pub async fn apply(
    api: Api<'_>,
    server: &Json,
    prior: &Instance,
    planned: &Instance,
) -> Result<()> {
    let digest = sha1(&planned.files().to_string());
    let are_written =
        api.call.recall(REBUILT_WITH).as_ref() == Some(&digest) && server["status"] != "ERROR";
    let has_new_files = !api.call.is_imported()
        && !are_written
        && (planned.personality.len() != prior.personality.len()
            || !planned.personality.iter().all(|file| prior.personality.contains(file)));
    let Some(current) = server["image"]["id"].as_str() else {
        return match has_new_files {
            true => Err(Error::new("Nova puts no files on a server that boots from a volume.")
                .at("personality")
                .next_step("Use `user_data` for them.")),
            false => Ok(()),
        };
    };
    let image_id = match planned.image_id == prior.image_id {
        true => current.to_owned(),
        false => planned.wanted_image(api).await?,
    };
    if image_id == current && !has_new_files {
        return Ok(());
    }
    let id = text(&server["id"]);
    let request = only_set([
        ("imageRef", json!(image_id)),
        ("personality", planned.files()),
        ("adminPass", json!(planned.admin_pass)),
    ]);
    match has_new_files {
        true => send_at_most_once(api, id, request).await?,
        // After a lost reply, the server's image shows whether it is done.
        false => server::act(api, id, "rebuild", request).await?,
    }
    api.call.remember(REBUILT_WITH, Some(digest));
    server::wait(api, id, "the rebuild", |it| it["status"] != "REBUILD").await.map(drop)
}

/// For when the update is complete, and state holds the files.
pub fn forget(call: &Call) {
    call.remember(REBUILT_WITH, None);
}

async fn send_at_most_once(api: Api<'_>, id: &str, request: Json) -> Result<()> {
    // A login that may not see the server's history can still rebuild it.
    let before = &rebuilds(api, id).await;
    let send = || server::act(api, id, "rebuild", request.clone());
    let look = |call: Call| async move {
        let before = before.as_ref().map_err(Error::clone)?;
        let mut nova: Api<'_> = api;
        nova.call = &call;
        Ok((!rebuilds(nova, id).await?.is_subset(before)).then_some(()))
    };
    api.call.at_most_once(send, look).await.map_err(|error| match error.is_uncertain() {
        true => error.certain().at("personality").next_step(format!(
            "The server may have been rebuilt; `openstack server event list {id}` shows it. \
             Applying again rebuilds it either way."
        )),
        false => error,
    })
}

/// The ids of the requests that have rebuilt the server. Nova records one before it answers.
async fn rebuilds(api: Api<'_>, id: &str) -> Result<BTreeSet<String>> {
    let path = format!("{}/os-instance-actions", SERVERS.at(id)?);
    let query = Query::default().having("action", "rebuild");
    let actions = api.list(&path, "instanceActions", &query).await?;
    Ok(actions.iter().map(|action| text(&action["request_id"]).to_owned()).collect())
}
