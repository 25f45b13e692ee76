//! Changes a server in place.

use ironbridge_core::http::path_segment;

use super::{Instance, power, rebuild, resize, security_groups};
use crate::client::Api;
use crate::collection::tags_of;
use crate::compute::server::{self, SERVERS};
use crate::prelude::*;

/// Gives the server as it is afterwards.
pub async fn apply(api: Api<'_>, id: &str, prior: &Instance, planned: &Instance) -> Result<Json> {
    let mut server = match api.call.is_unfinished() {
        true => server::wait(api, id, "the server to start", |_| true).await?,
        false => server::at_rest(api, id).await?,
    };
    server = resize::finish(api, server, planned).await?;
    // Nova takes most changes only from a running server: it is woken first, or put to rest last.
    let wanted = planned.power_state.as_deref();
    let changes_power = planned.power_state != prior.power_state || api.call.is_unfinished();
    if changes_power && wanted.is_none_or(|state| state.eq_ignore_ascii_case("active")) {
        server = power::bring(api, server, wanted).await?;
    }
    if planned.name != prior.name {
        api.update(&SERVERS, id, json!({ "name": planned.name })).await?;
    }
    change_metadata(api, id, prior, planned).await?;
    let current = tags_of(&server);
    let tags = prior.tags.after_change(&planned.tags, &current);
    if tags != current {
        api.at("2.26").put(&format!("{}/tags", SERVERS.at(id)?), &json!({ "tags": tags })).await?;
    }
    if let Some(groups) = &planned.security_groups {
        let before = prior.security_groups.clone().unwrap_or_default();
        security_groups::change(api, id, &before, groups)
            .await
            .map_err(|it| it.at("security_groups"))?;
    }
    if let Some(password) =
        planned.admin_pass.as_ref().filter(|_| planned.admin_pass != prior.admin_pass)
    {
        let change = server::act(api, id, "changePassword", json!({ "adminPass": password }));
        change.await.map_err(|error| error.at("admin_pass"))?;
    }
    resize::apply(api, &server, planned).await?;
    rebuild::apply(api, &server, prior, planned).await?;
    server = server::at_rest(api, id).await?;
    if changes_power {
        server = power::bring(api, server, wanted).await?;
    }
    rebuild::forget(api.call);
    Ok(server)
}

async fn change_metadata(
    api: Api<'_>,
    id: &str,
    prior: &Instance,
    planned: &Instance,
) -> Result<()> {
    let path = format!("{}/metadata", SERVERS.at(id)?);
    for key in prior.metadata.keys().filter(|key| !planned.metadata.contains_key(*key)) {
        api.delete(&format!("{path}/{}", path_segment(key)?)).await?;
    }
    if planned.metadata.iter().any(|(key, value)| prior.metadata.get(key) != Some(value)) {
        let body = json!({ "metadata": planned.metadata });
        api.send(Effect::Repeatable, reqwest::Method::POST, &path, |it| it.json(&body)).await?;
    }
    Ok(())
}
