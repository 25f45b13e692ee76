//! A server's security groups. Nova takes names or ids, and reports names.

use crate::client::{Api, Refusal};
use crate::compute::server;
use crate::hints::is_uuid;
use crate::prelude::*;

const GROUPS: Kind =
    Kind::new(Service::Network, "security_group", "security_groups").under("security-groups");

/// The server's groups, each by its id if `known` has that.
pub async fn read(
    api: Api<'_>,
    server: &Json,
    known: Option<&BTreeSet<String>>,
) -> Result<Option<BTreeSet<String>>> {
    // A server without ports has nowhere to keep groups.
    let has_ports = server["addresses"].as_object().is_some_and(|addresses| !addresses.is_empty());
    let groups = items(&server["security_groups"]);
    if known.is_some() && !has_ports {
        return Ok(known.cloned());
    }
    let names: BTreeSet<_> = groups.iter().map(|group| text(&group["name"]).to_owned()).collect();
    let mut spelled = names.clone();
    for given in known.into_iter().flatten().filter(|given| !names.contains(*given)) {
        let name = name_of(api, given).await?;
        if names.contains(&name) {
            spelled.retain(|other| *other != name || known.is_some_and(|it| it.contains(other)));
            spelled.insert(given.clone());
        }
    }
    Ok(Some(spelled))
}

/// Adds before it removes, so that traffic which both sets allow is never cut.
pub async fn change(
    api: Api<'_>,
    id: &str,
    prior: &BTreeSet<String>,
    planned: &BTreeSet<String>,
) -> Result<()> {
    let mut removed = prior - planned;
    for group in planned - prior {
        // Writing a group's id in place of its name, or the reverse, changes nothing.
        let mut other_spelling = removed.take(&name_of(api, &group).await?);
        for old in removed.clone() {
            if name_of(api, &old).await? == group {
                other_spelling = removed.take(&old);
            }
        }
        if other_spelling.is_none() {
            server::act(api, id, "addSecurityGroup", json!({ "name": group })).await?;
        }
    }
    for group in removed {
        let removal = server::act(api, id, "removeSecurityGroup", json!({ "name": group }));
        removal.await.unless_missing()?;
    }
    Ok(())
}

async fn name_of(api: Api<'_>, given: &str) -> Result<String> {
    if is_uuid(given).is_err() {
        return Ok(given.to_owned());
    }
    let group = api.of(Service::Network).read(&GROUPS, given).await?;
    Ok(group.as_ref().map_or(given, |group| text(&group["name"])).to_owned())
}
