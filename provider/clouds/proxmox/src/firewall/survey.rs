//! Finds what the cluster's firewalls hold. Proxmox has no list across them, so each one is asked.

use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;

use super::scope::Scope;
use crate::client::{Client, Entry};
use crate::guest::Kind;
use crate::inventory;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    Cluster,
    Node,
    Guest,
}

/// Reads `leaf` of each firewall of the `owners`. `add` lists what one of them holds, and is also
/// given what people call that firewall's owner.
pub async fn survey<T: DeserializeOwned + Send>(
    client: &Client,
    call: &Call,
    (owners, leaf): (&[Owner], &str),
    add: impl Fn(&mut Listing, &Scope, &str, T) -> Result<()>,
) -> Result<Listing> {
    let (mut listing, mut scopes) = (Listing::default(), Vec::new());
    let on = |node: &str| Scope { node_name: Some(node.to_owned()), ..Scope::default() };
    if owners.contains(&Owner::Cluster) {
        scopes.push((Scope::default(), "cluster".to_owned()));
    }
    if owners.contains(&Owner::Node) {
        // The guests' turn notes those that are offline.
        let nodes = inventory::online_nodes(client, call, &mut Listing::default()).await?;
        scopes.extend(nodes.into_iter().map(|node| (on(&node), node)));
    }
    if owners.contains(&Owner::Guest) {
        for guest in inventory::online_guests(client, call, &mut listing).await? {
            let scope = match guest.kind {
                Kind::Vm => Scope { vm_id: Some(guest.id), ..on(&guest.node) },
                Kind::Container => Scope { container_id: Some(guest.id), ..on(&guest.node) },
            };
            scopes.push((scope, guest.label()));
        }
    }
    let paths = scopes.iter().map(|(scope, _)| scope.path(leaf)).collect::<Result<_>>()?;
    for ((scope, owner), held) in scopes.iter().zip(inventory::get_each(client, call, paths).await)
    {
        match held {
            Err(error) if error.is_out_of_reach() => {
                listing.skip(format!("the firewall of {owner}"), "this login may not read it");
            }
            held => add(&mut listing, scope, owner, held?)?,
        }
    }
    Ok(listing)
}

/// Every firewall has options. Only those that someone has set are worth managing.
pub fn is_configured(options: &Entry) -> bool {
    options.keys().any(|key| key != "digest")
}
