//! Finds a kind's objects in all locations of the provider's project.

use futures_util::{StreamExt, TryStreamExt, stream};
use ironbridge_core::prelude::*;

use super::default_project;
use crate::client::{Client, Listed, NOT_FOUND, last_part};
use crate::kind::{Kind, Role, collection_id};

const LISTS_AT_ONCE: usize = 32;

pub async fn all(kind: &Kind, client: &Client, call: &Call) -> Result<Listing> {
    let project = default_project(client)?;
    let everywhere = |of| format!("projects/{project}/locations/-/{}", collection_id(of));
    let mut listing = Listing::default();
    let lists = match kind.role {
        Role::NodePool { cluster } => {
            let clusters = client.list(call, &everywhere(cluster)).await?;
            let mut lists: Vec<Pending<Listed>> = Vec::new();
            for cluster in names(project, clusters, &mut listing) {
                let pools = format!("{cluster}/{}", collection_id(kind.name));
                lists.push(Box::pin(async move {
                    match client.list(call, &pools).await {
                        // The cluster has been deleted since it was listed.
                        Err(error) if error.code() == Some(NOT_FOUND) => Ok(Listed::default()),
                        listed => listed,
                    }
                }));
            }
            let all: Pending<_> =
                Box::pin(stream::iter(lists).buffered(LISTS_AT_ONCE).try_collect());
            all.await?
        }
        _ => vec![client.list(call, &everywhere(kind.name)).await?],
    };
    for listed in lists {
        for name in names(project, listed, &mut listing) {
            listing.add(&name, last_part(&name));
        }
    }
    Ok(listing)
}

/// The full names, with the project as the user calls it: Google may give its number. What Google
/// could not list is recorded as skipped.
fn names(project: &str, listed: Listed, listing: &mut Listing) -> Vec<String> {
    for location in listed.unreachable {
        listing.skip(format!("those in {}", last_part(&location)), "Google cannot reach it now");
    }
    let below_project =
        listed.objects.iter().filter_map(|it| it["name"].as_str()?.splitn(3, '/').nth(2));
    below_project.map(|rest| format!("projects/{project}/{rest}")).collect()
}
