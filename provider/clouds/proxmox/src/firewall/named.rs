//! The life cycle of what a firewall holds by name: aliases, IP sets and security groups.

use std::collections::HashMap;
use std::marker::PhantomData;

use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::scope::{Scope, bad_import_id, last_segment};
use super::survey::{Owner, survey};
use crate::client::{Client, Entry, Form, Lock};
use crate::creation::{Creation, name_is_taken};
use crate::foresight::Needs;

/// The note that holds a new name while it is in doubt whether Proxmox has taken it.
const NEW_NAME: &str = "new_name";

/// A struct that a firewall lists in `FOLDER`. Its heading is what that list shows; its members,
/// if it has any, are at its own path.
#[async_trait]
pub trait Item: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const FOLDER: &str;
    /// The parameter that holds the name.
    const KEY: &str = "name";
    /// Whether guests have such things too, and not only the cluster.
    const IS_SCOPED: bool = true;

    fn definition() -> Definition;

    fn validate(config: &Value, problems: &mut Diagnostics) {
        Scope::refuse_node_alone(config, problems);
    }

    fn plan(_draft: &mut Draft) {}

    fn scope(&self) -> Scope;

    fn name(&self) -> &str;

    /// The heading's options, without the name.
    fn heading(&self) -> Form;

    /// The struct without members.
    fn from_heading(scope: Scope, entry: &Entry) -> Result<Self>;

    /// The write that gives this name and heading to the item called `old`: method, path below
    /// the folder, and parameters.
    fn retitling(&self, old: &str) -> (Method, Option<String>, Form) {
        (Method::POST, None, self.heading().with(Self::KEY, self.name()).with("rename", old))
    }

    async fn read_members(&mut self, _client: &Client, _call: &Call, _path: String) -> Result<()> {
        Ok(())
    }

    /// Whether an update from `prior` must leave the members alone.
    fn leaves_members(&self, _call: &Call, _prior: &Self) -> bool {
        false
    }

    /// Makes Proxmox hold the members, and fills in their outputs.
    async fn write_members(&mut self, _client: &Client, _call: &Call, _path: String) -> Result<()> {
        Ok(())
    }

    /// Readies the item for deletion, and returns the parameters of that.
    async fn before_deleting(_client: &Client, _call: &Call, _path: String) -> Result<Form> {
        Ok(Form::default())
    }
}

/// The [`Resource`] for an [`Item`]. State finds it by `name`, since Pulumi never changes an id.
pub struct Named<I>(PhantomData<I>);

#[async_trait]
impl<I: Item> Resource for Named<I> {
    type Client = Client;
    type Model = I;

    fn definition() -> Definition {
        I::definition()
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        I::validate(config, problems);
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if I::IS_SCOPED {
            Scope::plan(draft);
        }
        I::plan(draft);
        if draft.changes("name") {
            draft.set("id", draft.planned()["name"].clone());
        }
        Ok(())
    }

    fn import_id(_: &Client, given: &str) -> Result<String> {
        Ok(if I::IS_SCOPED { given.to_owned() } else { format!("cluster/{given}") })
    }

    fn id_after_import(import_id: &str) -> &str {
        last_segment(import_id)
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        match I::IS_SCOPED {
            true => Needs::NODES.check(client, call, proposal, findings).await,
            false => Ok(()),
        }
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let owners: &[_] =
            if I::IS_SCOPED { &[Owner::Cluster, Owner::Guest] } else { &[Owner::Cluster] };
        let add = |listing: &mut Listing, scope: &Scope, owner: &str, entries: Vec<Entry>| {
            for entry in entries {
                let name = entry.required(I::KEY)?;
                let id = Folder::<I>::new(client, scope.clone()).import_id(&name);
                listing.add(
                    id,
                    if scope.guest().is_some() { format!("{owner} {name}") } else { name },
                );
            }
            Ok(())
        };
        survey(client, call, (owners, I::FOLDER), add).await
    }

    async fn create(client: &Client, call: &Call, mut planned: I) -> Result<I> {
        let folder = Folder::<I>::new(client, planned.scope());
        let _turn = client.turn(call, &folder.lock_on(planned.name())?).await?;
        folder.check_free(call, planned.name()).await?;
        folder.add(call, &planned).await?;
        call.created(planned.name());
        let path = folder.path(Some(planned.name()))?;
        planned.write_members(client, call, path).await.map(|()| planned)
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&I>) -> Result<Option<I>> {
        let scope = prior.map(I::scope).or_else(|| Scope::of_import(id));
        let scope = scope.ok_or_else(|| bad_import_id(id, &I::definition()))?;
        let folder = Folder::<I>::new(client, scope);
        let name = prior.map_or(last_segment(id), I::name);
        let Some(mut found) = folder.locate(call, name).await? else { return Ok(None) };
        let path = folder.path(Some(found.name()))?;
        found.read_members(client, call, path).await.map(|()| Some(found))
    }

    async fn update(client: &Client, call: &Call, _: &str, prior: I, mut planned: I) -> Result<I> {
        let folder = Folder::<I>::new(client, planned.scope());
        let _turn = client.turn(call, &folder.lock_on(planned.name())?).await?;
        let held = folder.locate(call, prior.name()).await?;
        let name = planned.name().to_owned();
        let keeps_name = held.as_ref().is_some_and(|held| held.name().eq_ignore_ascii_case(&name));
        if !keeps_name {
            folder.check_free(call, &name).await?;
        }
        if held.is_none() {
            // A guest that was replaced earlier in this apply has taken its firewall along.
            call.remember(NEW_NAME, Some(name.clone()));
            folder.add(call, &planned).await?;
        }
        let old = held.as_ref().map_or(name.as_str(), I::name);
        if held.is_none() || !planned.leaves_members(call, &prior) {
            planned.write_members(client, call, folder.path(Some(old))?).await?;
        }
        // The name changes last, so that no later failure can leave state with the old one.
        if old != name || held.as_ref().is_some_and(|held| held.heading() != planned.heading()) {
            call.remember(NEW_NAME, (!keeps_name).then(|| name.clone()));
            folder.retitle(call, old, &planned).await?;
        }
        call.remember(NEW_NAME, None);
        if prior.name() != name {
            call.created(name);
        }
        Ok(planned)
    }

    async fn delete(client: &Client, call: &Call, _: &str, prior: I) -> Result<()> {
        let folder = Folder::<I>::new(client, prior.scope());
        let _turn = client.turn(call, &folder.lock_on(prior.name())?).await?;
        let Some(held) = folder.locate(call, prior.name()).await? else { return Ok(()) };
        let path = folder.path(Some(held.name()))?;
        let form = I::before_deleting(client, call, path.clone()).await?;
        match client.write(call, folder.scope.lock(), Method::DELETE, &path, &form).await {
            // It was sent twice, and the first has arrived.
            Err(_) if matches!(folder.find(call, held.name()).await, Ok(None)) => Ok(()),
            deleted => deleted,
        }
    }
}

/// The items of one kind in one firewall. Proxmox lists them all or refuses, so absence means gone.
struct Folder<'a, I> {
    client: &'a Client,
    scope: Scope,
    kind: PhantomData<I>,
}

impl<'a, I: Item> Folder<'a, I> {
    fn new(client: &'a Client, scope: Scope) -> Self {
        Self { client, scope, kind: PhantomData }
    }

    fn path(&self, name: Option<&str>) -> Result<String> {
        match name {
            Some(name) => self.scope.path(&format!("{}/{}", I::FOLDER, path_segment(name)?)),
            None => self.scope.path(I::FOLDER),
        }
    }

    fn lock_on(&self, name: &str) -> Result<Lock> {
        self.path(Some(&name.to_ascii_lowercase())).map(Lock::FirewallPart)
    }

    fn import_id(&self, name: &str) -> String {
        if I::IS_SCOPED { format!("{}/{name}", self.scope.import_prefix()) } else { name.into() }
    }

    /// The heading of the item called `name`, in any case.
    async fn find(&self, call: &Call, name: &str) -> Result<Option<I>> {
        let key = |name: &str| self.import_id(&name.to_ascii_lowercase());
        let all = || async {
            let (path, query) = (self.path(None)?, Form::default());
            let entries = self.client.get::<Vec<Entry>>(call, &path, &query).await;
            let entries = self.scope.ignore_missing_guest(self.client, call, entries).await?;
            let entries = entries.unwrap_or_default();
            let keyed = entries.into_iter().map(|entry| Ok((key(&entry.required(I::KEY)?), entry)));
            keyed.collect::<Result<HashMap<_, _>>>()
        };
        let (id, batch) = (key(name), self.client.kept.named::<I, Batch<Entry>>(&self.path(None)?));
        let one = || async { Ok(all().await?.remove(&id)) };
        let entry = batch.read(call, &id, one, |_| async { all().await.map(Some) }).await?;
        entry.map(|entry| I::from_heading(self.scope.clone(), &entry)).transpose()
    }

    /// Finds an item of ours, even if a renaming that seemed to fail has not.
    async fn locate(&self, call: &Call, name: &str) -> Result<Option<I>> {
        match (self.find(call, name).await?, call.recall(NEW_NAME)) {
            (None, Some(new_name)) => self.find(call, &new_name).await,
            (found, _) => Ok(found),
        }
    }

    async fn check_free(&self, call: &Call, name: &str) -> Result<()> {
        let refusal = || Error::new(format!("The name {name} is in use.")).at("name");
        match self.find(call, name).await? {
            Some(_) => Err(name_is_taken(refusal(), &self.import_id(name))),
            None => Ok(()),
        }
    }

    /// The caller has seen that the name is free.
    async fn add(&self, call: &Call, item: &I) -> Result<()> {
        let (path, form) = (&self.path(None)?, &item.heading().with(I::KEY, item.name()));
        let look = |call| async move {
            Ok(self.find(&call, item.name()).await?.map(|it| it.heading() == item.heading()))
        };
        let (id, method) = (&self.import_id(item.name()), Method::POST);
        let creation =
            Creation { id, lock: self.scope.lock(), method, path, form, was_taken: false };
        creation.send::<IgnoredAny, _>(self.client, call, look).await.map(drop)
    }

    async fn retitle(&self, call: &Call, old: &str, item: &I) -> Result<()> {
        let (method, below, form) = item.retitling(old);
        let (path, lock) = (self.path(below.as_deref())?, self.scope.lock());
        let attempt = || async {
            let sent = self.client.write_once(call, &lock, method.clone(), &path, &form);
            let Err::<IgnoredAny, _>(error) = sent.await else { return Ok(()) };
            let look = call.for_recovery();
            match (self.find(&look, old).await, self.find(&look, item.name()).await) {
                (Ok(None), Ok(Some(_))) => Ok(()),
                _ => Err(error),
            }
        };
        call.retry(Effect::Repeatable, attempt).await
    }
}
