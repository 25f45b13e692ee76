//! What the cluster consists of, for listings and for plan-time checks. They share each read.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use ironbridge_core::Kept;
use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;

use crate::client::{Client, Entry, Form};
use crate::guest::Kind;

/// How many requests one listing has under way.
pub const AT_ONCE: usize = 16;
const RESOURCES: &str = "cluster/resources";

impl Client {
    /// A [`Client::get`] whose answer serves whoever asks the same during this plan or listing.
    pub async fn get_shared<T>(&self, call: &Call, path: &str, query: Form) -> Result<Arc<T>>
    where
        T: DeserializeOwned + Send + Sync + 'static,
    {
        let question = format!("{path} {}", serde_json::to_string(&query).map_err(Error::new)?);
        self.kept.named::<Self, Kept<T>>(&question).get(call, self.get(call, path, &query)).await
    }
}

/// `None` if the login has none of `any_of` on the ACL `path`, and else whether one propagates.
/// Proxmox omits from a list what the login has no privilege on, so absence alone proves nothing.
pub async fn get_privilege(
    client: &Client,
    call: &Call,
    path: &str,
    any_of: &[&str],
) -> Result<Option<bool>> {
    let query = Form::default().with("path", path);
    let granted =
        client.get_shared::<HashMap<String, Entry>>(call, "access/permissions", query).await?;
    Ok(granted.values().flat_map(|held| any_of.iter().filter_map(|name| held.flag(name))).max())
}

pub struct Node {
    pub name: String,
    pub is_online: bool,
}

/// Every node, by name. Proxmox hides none from any login.
pub async fn nodes(client: &Client, call: &Call) -> Result<Vec<Node>> {
    let entries = client.get_shared::<Vec<Entry>>(call, "nodes", Form::default()).await?;
    let node = |entry: &Entry| {
        let is_online = entry.text("status").as_deref() == Some("online");
        Ok(Node { name: entry.required("node")?, is_online })
    };
    let mut nodes: Vec<_> = entries.iter().map(node).collect::<Result<_>>()?;
    nodes.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(nodes)
}

/// The nodes that can be asked. The others are noted in `listing`.
pub async fn online_nodes(
    client: &Client,
    call: &Call,
    listing: &mut Listing,
) -> Result<Vec<String>> {
    let (online, others): (Vec<_>, Vec<_>) =
        nodes(client, call).await?.into_iter().partition(|node| node.is_online);
    for node in others {
        listing.skip(format!("what is on {}", node.name), "that node is offline");
    }
    Ok(online.into_iter().map(|node| node.name).collect())
}

/// A guest in the cluster's list. Its name, tags and status there lag by up to ten seconds.
#[derive(Clone)]
pub struct KnownGuest {
    pub id: u32,
    pub kind: Kind,
    pub node: String,
    /// Empty for none.
    pub name: String,
    /// Empty for none.
    pub pool: String,
    lock: Option<String>,
}

impl KnownGuest {
    /// Every guest that the login may see, from a request of its own.
    pub async fn all_now(client: &Client, call: &Call) -> Result<Vec<Self>> {
        let entries: Vec<Entry> = client.get(call, RESOURCES, &only_guests()).await?;
        entries.iter().map(Self::from_entry).collect()
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        let is_vm = entry.required("type")? == Kind::Vm.api_name();
        let id = entry.number("vmid")?.unwrap_or_default();
        // Proxmox makes these up for a guest that has no name.
        let is_given = |name: &String| ![format!("VM {id}"), format!("CT{id}")].contains(name);
        Ok(Self {
            id,
            kind: if is_vm { Kind::Vm } else { Kind::Container },
            node: entry.required("node")?,
            name: entry.text("name").filter(is_given).unwrap_or_default(),
            pool: entry.text("pool").unwrap_or_default(),
            lock: entry.text("lock"),
        })
    }

    /// Its name, or else such as `vm-100`.
    pub fn label(&self) -> String {
        match (self.name.as_str(), self.kind) {
            ("", Kind::Vm) => format!("vm-{}", self.id),
            ("", Kind::Container) => format!("ct-{}", self.id),
            (name, _) => name.to_owned(),
        }
    }
}

fn only_guests() -> Form {
    Form::default().with("type", "vm")
}

async fn guest_entries(client: &Client, call: &Call) -> Result<Arc<Vec<Entry>>> {
    client.get_shared(call, RESOURCES, only_guests()).await
}

/// The guest of this id. `None` may also mean that the login may not see it.
pub async fn guest(client: &Client, call: &Call, id: i64) -> Result<Option<KnownGuest>> {
    let entries = guest_entries(client, call).await?;
    let found = entries.iter().find(|entry| entry.parsed("vmid") == Some(id));
    found.map(KnownGuest::from_entry).transpose()
}

/// The guests that can be asked, by id. Offline nodes are noted in `listing`.
pub async fn online_guests(
    client: &Client,
    call: &Call,
    listing: &mut Listing,
) -> Result<Vec<KnownGuest>> {
    let (nodes, entries) =
        tokio::try_join!(online_nodes(client, call, listing), guest_entries(client, call))?;
    let mut guests: Vec<_> = entries.iter().map(KnownGuest::from_entry).collect::<Result<_>>()?;
    guests.retain(|guest| nodes.contains(&guest.node));
    guests.sort_by_key(|guest| guest.id);
    Ok(guests)
}

/// The listing of VMs or of containers.
pub async fn list_guests(client: &Client, call: &Call, kind: Kind) -> Result<Listing> {
    let mut listing = Listing::default();
    let guests = online_guests(client, call, &mut listing).await?;
    for guest in guests.iter().filter(|guest| guest.kind == kind) {
        match guest.lock.as_deref() {
            // Until then its configuration is a stub, or that of its source.
            Some("create" | "clone" | "destroyed") => {
                listing.skip(guest.label(), "it is still being created or destroyed");
            }
            _ => listing.add(format!("{}/{}", guest.node, guest.id), guest.label()),
        }
    }
    Ok(listing)
}

/// Reads many paths, a few at a time, and gives the answers in the same order.
pub async fn get_each<T>(client: &Client, call: &Call, paths: Vec<String>) -> Vec<Result<T>>
where
    T: DeserializeOwned + Send,
{
    let get = |path: String| async move { client.get(call, &path, &Form::default()).await };
    stream::iter(paths).map(get).buffered(AT_ONCE).collect().await
}
