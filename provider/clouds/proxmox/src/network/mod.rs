//! A node's network interfaces. Proxmox stages each edit, and a reload applies all that are staged.

mod bridge;
mod common;
mod vlan;

use std::collections::HashMap;
use std::marker::PhantomData;
use std::time::Duration;

pub use bridge::Bridge;
use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::{DeserializeOwned, IgnoredAny};
pub use vlan::Vlan;

use self::common::Common;
use crate::client::{ApiError, Client, Entry, Form, Lock, error_text, node_path};
use crate::creation::Creation;
use crate::foresight::{Needs, expect_bridge};
use crate::inventory;

/// The note on an interface with an edit that is staged and not applied. Proxmox reports such an
/// edit as if it were in force.
const STAGED: &str = "staged";

/// A kind of interface.
pub trait Kind: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// Proxmox's word for it.
    const TYPE: &str;

    fn definition() -> Definition;

    fn validate(config: &Value, problems: &mut Diagnostics);

    fn plan(_draft: &mut Draft) {}

    fn common(&self) -> &Common;

    /// The options of this kind alone.
    fn own_options(&self, form: Form) -> Form;

    fn from_entry(common: Common, entry: &Entry) -> Result<Self>;
}

/// The [`Resource`] for a [`Kind`].
pub struct Interface<K>(PhantomData<K>);

#[async_trait]
impl<K: Kind> Resource for Interface<K> {
    type Client = Client;
    type Model = K;

    fn definition() -> Definition {
        // Two interfaces cannot share a port, a gateway or a VLAN tag.
        K::definition().deletes_first().imported_as(&["{node_name}:{name}"])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        K::validate(config, problems);
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        K::plan(draft);
        // No attribute shows that the reload is still to be done, and an update needs a change.
        if draft.recall(STAGED).is_some() {
            draft.set("id", Value::Unknown);
        }
        Ok(())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let [node, name] = ["node_name", "name"].map(|it| proposal.planned[it].as_str());
        if let Some((node, name)) = node.zip(name).filter(|_| K::TYPE == Bridge::TYPE) {
            expect_bridge(client, node, name);
        }
        Needs::NODES.check(client, call, proposal, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let mut listing = Listing::default();
        let nodes = inventory::online_nodes(client, call, &mut listing).await?;
        let paths = nodes.iter().map(|node| node_path(node, "network")).collect::<Result<_>>()?;
        for (node, entries) in
            nodes.iter().zip(inventory::get_each::<Vec<Entry>>(client, call, paths).await)
        {
            let own = entries?.into_iter().filter(|it| it.text("type").as_deref() == Some(K::TYPE));
            for name in own.filter_map(|it| it.text("iface")) {
                listing.add(format!("{node}:{name}"), format!("{node} {name}"));
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: K) -> Result<K> {
        let id = planned.common().id();
        let place = Place::of(client, &id)?;
        let _turn = client.turn(call, &place.lock()).await?;
        let was_taken = place.list(call).await?.contains_key(&id);
        place.add(call, &planned, was_taken).await?;
        call.created(&id);
        place.reload(call, planned.common()).await?;
        place.read_back(call).await
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&K>) -> Result<Option<K>> {
        let place = Place::of(client, id)?;
        let all = |_| async { place.list(call).await.map(Some) };
        let batch = client.kept.named::<Common, Batch<Entry>>(place.node);
        match (batch.read(call, id, || place.find(call), all).await?, prior) {
            (Some(entry), _) => place.decode(&entry).map(Some),
            // Its deletion is only staged, so the node still has it.
            (None, Some(prior)) if call.recall(STAGED).is_some() => {
                serde_json::to_value(prior).and_then(serde_json::from_value).map_err(Error::new)
            }
            (None, _) => Ok(None),
        }
    }

    async fn update(client: &Client, call: &Call, id: &str, prior: K, planned: K) -> Result<K> {
        let place = Place::of(client, id)?;
        let _turn = client.turn(call, &place.lock()).await?;
        if !place.stage(call, Method::PUT, &form(&planned).replacing(&form(&prior))).await? {
            place.add(call, &planned, false).await?;
        }
        place.reload(call, planned.common()).await?;
        place.read_back(call).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: K) -> Result<()> {
        let place = Place::of(client, id)?;
        let _turn = client.turn(call, &place.lock()).await?;
        // If Proxmox no longer lists it, that may still be a staged deletion of ours.
        place.stage(call, Method::DELETE, &Form::default()).await?;
        place.reload(call, prior.common()).await
    }
}

fn form<K: Kind>(interface: &K) -> Form {
    interface.own_options(interface.common().to_form()).with("type", K::TYPE)
}

/// A read, update or delete rejects `iface` only if the node has no interface of that name.
fn is_missing(error: &Error) -> bool {
    error.has_invalid_parameter("iface")
}

/// An interface's name on its node.
struct Place<'a> {
    client: &'a Client,
    id: &'a str,
    node: &'a str,
    name: &'a str,
}

impl<'a> Place<'a> {
    fn of(client: &'a Client, id: &'a str) -> Result<Self> {
        let (node, name) = id.split_once(':').ok_or_else(|| {
            Error::new(format!("An interface's id is node:name, such as pve1:vmbr1, not {id:?}."))
        })?;
        Ok(Self { client, id, node, name })
    }

    fn lock(&self) -> Lock {
        Lock::Network(self.node.to_owned())
    }

    fn path(&self) -> Result<String> {
        node_path(self.node, &format!("network/{}", path_segment(self.name)?))
    }

    /// The node's interfaces by id, without the bridges that the user may not use.
    async fn list(&self, call: &Call) -> Result<HashMap<String, Entry>> {
        let path = node_path(self.node, "network")?;
        let entries: Vec<Entry> = self.client.get(call, &path, &Form::default()).await?;
        let id = |entry: &Entry| entry.required("iface").map(|it| format!("{}:{it}", self.node));
        entries.into_iter().map(|entry| Ok((id(&entry)?, entry))).collect()
    }

    /// The list comes first because it needs no privilege on the node.
    async fn find(&self, call: &Call) -> Result<Option<Entry>> {
        if let Some(listed) = self.list(call).await?.remove(self.id) {
            return Ok(Some(listed));
        }
        match self.client.get(call, &self.path()?, &Form::default()).await {
            Err(error) if is_missing(&error) => Ok(None),
            found => found.map(Some),
        }
    }

    fn decode<K: Kind>(&self, entry: &Entry) -> Result<K> {
        match entry.required("type")? {
            kind if kind == K::TYPE => {
                K::from_entry(Common::from_entry(self.node, self.name, entry)?, entry)
            }
            other => Err(Error::new(format!("Its type is {other}, not {}.", K::TYPE))),
        }
    }

    async fn read_back<K: Kind>(&self, call: &Call) -> Result<K> {
        let entry = self.find(call).await?;
        self.decode(&entry.ok_or_else(|| Error::new("It was removed while it was being applied."))?)
    }

    async fn add<K: Kind>(&self, call: &Call, interface: &K, was_taken: bool) -> Result<()> {
        let (path, sent) = (&node_path(self.node, "network")?, form(interface));
        // Proxmox derives some options, so only those that were sent are compared.
        let is_as_sent =
            |entry: Entry| self.decode::<K>(&entry).is_ok_and(|it| form(&it).holds(&sent));
        let look = |call| async move { Ok(self.find(&call).await?.map(is_as_sent)) };
        let (form, method) = (&sent.clone().with("iface", self.name), Method::POST);
        let creation = Creation { id: self.id, lock: Lock::None, method, path, form, was_taken };
        creation.send::<IgnoredAny, _>(self.client, call, look).await.map(drop)
    }

    /// Stages an edit of the interface. Returns whether there is one to edit.
    async fn stage(&self, call: &Call, method: Method, form: &Form) -> Result<bool> {
        match self.client.write(call, Lock::None, method, &self.path()?, form).await {
            Ok(()) => Ok(true),
            Err(error) if is_missing(&error) => Ok(false),
            Err(error) => {
                if error.is_uncertain() {
                    call.remember(STAGED, Some(String::new()));
                }
                Err(error)
            }
        }
    }

    async fn reload(&self, call: &Call, interface: &Common) -> Result<()> {
        call.remember(STAGED, Some(String::new()));
        let call = &call.with_timeout(Duration::from_secs(interface.timeout_reload.into()));
        let (path, nothing) = (node_path(self.node, "network")?, Form::default());
        let attempt = || async {
            let reloaded = self.client.run(call, Lock::None, Method::PUT, &path, &nothing).await;
            reloaded.map_err(|error| match error {
                _ if error_text::is_reload_busy(&error) => error.throttled(),
                _ if error.is_uncertain() => error,
                _ => error.certain(),
            })
        };
        call.retry(Effect::Repeatable, attempt).await?;
        call.remember(STAGED, None);
        Ok(())
    }
}
