use futures_util::{StreamExt, TryStreamExt, stream};
use ironbridge_core::Batch;
use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::IgnoredAny;

use super::pool::{Member, Pool};
use super::text::{check_name, check_pool_id};
use crate::client::{Client, Form, Lock};
use crate::creation::Creation;
use crate::foresight::Needs;
use crate::inventory::{AT_ONCE, KnownGuest};
use crate::names::short_and_long_in;
use crate::section::{ConfigSection, Section};

/// Puts a guest or a storage into a pool. A guest leaves the pool that it was in.
///
/// For a guest whose own resource sets `pool_id`, use that alone.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PoolMembership {
    /// The pool to join.
    #[schemars(transform = identity, transform = check(check_pool_id))]
    pool_id: String,
    /// The VM or container that joins.
    #[schemars(transform = identity, transform = exactly_one_of(&["vm_id", "storage_id"]))]
    vm_id: Option<u32>,
    /// The storage that joins. It may be in several pools.
    #[schemars(transform = identity, transform = check(check_name))]
    storage_id: Option<String>,
    /// `vm` for a VM or container, or `storage`.
    #[schemars(transform = output)]
    r#type: Option<String>,
}

#[async_trait]
impl Resource for PoolMembership {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        short_and_long_in("pool", "pool membership", "pool_membership", "Membership")
            .imported_as(&["{pool_id}/vm/{vm_id}", "{pool_id}/storage/{storage_id}"])
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let needs = Needs { storages: &["storage_id"], ..Needs::NODES };
        needs.check(client, call, proposal, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let pools = Section::<Pool>::list(client, call).await?.found;
        let reads = pools.iter().map(|it| Section::<Pool>::read(client, call, &it.import_id, None));
        let read = stream::iter(Vec::from_iter(reads)).buffered(AT_ONCE);
        let pools: Vec<_> = read.try_collect().await?;
        let mut listing = Listing::default();
        for pool in pools.iter().flatten() {
            let name = pool.name();
            for member in &pool.members {
                match (member.vm_id, &member.datastore_id) {
                    (_, Some(storage)) => listing
                        .add(format!("{name}/storage/{storage}"), format!("{name} {storage}")),
                    (Some(id), _) => {
                        listing.skip(format!("{name}/vm/{id}"), "the guest's `pool_id` says it")
                    }
                    _ => {}
                }
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let (kind, member) = planned.member();
        let id = &format!("{}/{kind}/{member}", planned.pool_id);
        let (form, planned) = (&planned.form().with("allow-move", 1), &planned);
        let was_taken = planned.exists(client, call).await?;
        let (lock, method, path) = (Pool::LOCK, Method::PUT, Pool::PATH);
        let look = |call| async move { Ok(planned.exists(client, &call).await?.then_some(true)) };
        let creation = Creation { id, lock, method, path, form, was_taken };
        creation.send::<IgnoredAny, _>(client, call, look).await?;
        call.created(id);
        // Proxmox takes any name for a member, and then hides those that it does not know.
        if matches!(planned.exists(client, call).await, Ok(false)) {
            planned.leave(client, call).await?;
            call.nothing_was_created();
            let error = Error::new(format!("The cluster has no {kind} {member}."));
            return Err(error.at(format!("{kind}_id").as_str()));
        }
        Self::from_id(id)
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        _: Option<&Self>,
    ) -> Result<Option<Self>> {
        let membership = Self::from_id(id)?;
        let one = || async { Ok(membership.exists(client, call).await?.then_some(())) };
        // The list of pools has no members, but that of guests has each one's pool.
        let all = |_| async {
            let guests = KnownGuest::all_now(client, call).await?.into_iter();
            Ok(Some(guests.map(|it| (format!("{}/vm/{}", it.pool, it.id), ())).collect()))
        };
        let found = client.kept.of::<Self, Batch<()>>().read(call, id, one, all).await?;
        Ok(found.map(|()| membership))
    }

    /// Any change replaces it, so this only ever finishes a create.
    async fn update(_: &Client, _: &Call, id: &str, _: Self, _: Self) -> Result<Self> {
        Self::from_id(id)
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        prior.leave(client, call).await
    }
}

impl PoolMembership {
    fn from_id(id: &str) -> Result<Self> {
        let split = || {
            let (rest, member) = id.rsplit_once('/')?;
            let (pool, kind) = rest.rsplit_once('/')?;
            let (vm_id, storage_id) = match kind {
                "vm" => (Some(member.parse().ok()?), None),
                "storage" => (None, Some(member.to_owned())),
                _ => return None,
            };
            Some(Self { pool_id: pool.to_owned(), vm_id, storage_id, r#type: Some(kind.into()) })
        };
        split().ok_or_else(|| Error::new("The id must be like lab/vm/100 or lab/storage/local."))
    }

    /// The member's kind and name.
    fn member(&self) -> (&'static str, String) {
        match self.vm_id {
            Some(id) => ("vm", id.to_string()),
            None => ("storage", self.storage_id.clone().unwrap_or_default()),
        }
    }

    fn form(&self) -> Form {
        let form = Form::default().with(Pool::KEY, &self.pool_id);
        form.with_some("vms", self.vm_id).with_some("storage", self.storage_id.as_ref())
    }

    async fn exists(&self, client: &Client, call: &Call) -> Result<bool> {
        let pool = Section::<Pool>::read(client, call, &self.pool_id, None).await?;
        let is_this = |it: &Member| (it.vm_id, &it.datastore_id) == (self.vm_id, &self.storage_id);
        Ok(pool.is_some_and(|pool| pool.members.iter().any(is_this)))
    }

    async fn leave(&self, client: &Client, call: &Call) -> Result<()> {
        let form = self.form().with("delete", 1);
        match client.write(call, Lock::Access, Method::PUT, Pool::PATH, &form).await {
            Err(error) if error.code().is_none() || self.exists(client, call).await? => Err(error),
            _ => Ok(()),
        }
    }
}
