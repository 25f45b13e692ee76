//! Finds a guest by its id, since HA and people move guests from node to node.

use std::collections::HashMap;

use ironbridge_core::Batch;
use ironbridge_core::prelude::*;
use reqwest::Method;

use super::{Guest, IdStatus, get_id_status};
use crate::client::{ApiError, Entry, Form, SLOWEST_POLL};
use crate::inventory::KnownGuest;

pub struct Found<'a> {
    /// On the node that has it.
    pub guest: Guest<'a>,
    pub config: Entry,
    pub runs: bool,
    /// Empty for none, if it was not asked for, or if the login may not see it.
    pub(super) listed_pool: String,
}

impl<'a> Guest<'a> {
    /// What the cluster's list says of this guest, wherever it is.
    pub async fn listed(&self, call: &Call) -> Result<Option<KnownGuest>> {
        let id = self.id.to_string();
        let all = || async {
            let guests = KnownGuest::all_now(self.client, call).await?.into_iter();
            Ok(HashMap::from_iter(guests.map(|guest| (guest.id.to_string(), guest))))
        };
        let one = || async { all().await.map(|mut guests: HashMap<_, _>| guests.remove(&id)) };
        let batch = self.client.kept.of::<KnownGuest, Batch<KnownGuest>>();
        let listed = batch.read(call, &id, one, |_| async { all().await.map(Some) }).await?;
        Ok(listed.filter(|listed| listed.kind == self.kind))
    }

    /// The configuration with pending changes shown as if applied; `None` if not on this node.
    pub async fn config(&self, call: &Call) -> Result<Option<Entry>> {
        match self.get(call, "config").await {
            Err(error) if error.is_rejection() || error.is_forbidden() => {
                match self.locate(call, &error).await? {
                    Some(node) if node == self.node => self.retry_config(call, error).await,
                    _ => Ok(None),
                }
            }
            result => result.map(Some),
        }
    }

    /// The configuration, from whichever node has the guest now; `self.node` becomes that node.
    /// `None` means that the cluster has no such guest.
    pub async fn find(&mut self, call: &Call) -> Result<Option<Entry>> {
        loop {
            let error = match self.get(call, "config").await {
                Ok(config) => return Ok(Some(config)),
                Err(error) => error,
            };
            // A node that is down cannot answer, and that is just when HA moves its guests.
            match self.locate(call, &error).await? {
                Some(node) if node == self.node => return self.retry_config(call, error).await,
                Some(node) => self.node = node,
                None => return Ok(None),
            }
        }
    }

    /// The guest's node, after reading its configuration failed with `error`. `None` means that
    /// the cluster has no such guest; if that cannot be proven, `error` is returned.
    async fn locate(&self, call: &Call, error: &Error) -> Result<Option<String>> {
        let guests = match KnownGuest::all_now(self.client, call).await {
            Err(_) if !error.is_rejection() => return Err(error.clone()),
            guests => guests?,
        };
        match guests.into_iter().find(|guest| guest.id == self.id) {
            Some(listed) => Ok((listed.kind == self.kind).then_some(listed.node)),
            // The read passed its check for VM.Audit, by which the list is filtered.
            None if error.is_rejection() => Ok(None),
            // A guest that does not exist is in no pool, so a privilege on a pool does not cover it.
            None if error.is_forbidden() => {
                match get_id_status(self.client, call, self.id).await? {
                    IdStatus::Free | IdStatus::Forbidden => Ok(None),
                    IdStatus::InUse => Err(error.clone().next_step(format!(
                        "A guest with id {0} exists, but this login may not read it. If it is this \
                     resource's, grant VM.Audit on /vms/{0} or put it back in its pool.",
                        self.id
                    ))),
                }
            }
            None => Err(error.clone()),
        }
    }

    /// For a guest that is listed on this node: it may have arrived since the read that failed.
    async fn retry_config(&self, call: &Call, error: Error) -> Result<Option<Entry>> {
        if !error.is_rejection() && !error.is_forbidden() {
            return Err(error);
        }
        self.get(call, "config").await.map(Some)
    }

    /// Finds the guest that is to be cloned. The right to clone it does not include that to read
    /// it, so a configuration that cannot be read counts as empty.
    pub async fn find_for_cloning(&mut self, call: &Call) -> Result<Entry> {
        self.find(call).await.unwrap_or(Some(Entry::default())).ok_or_else(|| {
            Error::new(format!("There is no {} {} to clone.", self.kind.noun(), self.id))
                .at("clone")
        })
    }

    /// For a read: finds the guest and what it is doing. Only `with_pool` does it ask the cluster's
    /// list first, which alone knows a guest's pool. Without a node it must.
    pub async fn look_up(mut self, call: &Call, with_pool: bool) -> Result<Option<Found<'a>>> {
        let listed = if with_pool { self.listed(call).await? } else { None };
        match &listed {
            Some(listed) => self.node = listed.node.clone(),
            None if self.node.is_empty() => return Ok(None),
            None => {}
        }
        let expected = self.clone();
        let (config, runs) = tokio::join!(self.find(call), expected.is_running(call));
        let Some(config) = config? else { return Ok(None) };
        let runs = if self.node == expected.node { runs? } else { self.is_running(call).await? };
        let listed_pool = listed.map(|listed| listed.pool).unwrap_or_default();
        Ok(Some(Found { guest: self, config, runs, listed_pool }))
    }

    /// Like [`Guest::find`], once Proxmox takes changes to the guest.
    pub async fn find_unlocked(&mut self, call: &Call) -> Result<Option<Entry>> {
        match self.find(call).await? {
            Some(config) if config.get("lock").is_some() => {
                self.wait_until_unlocked(call).await?;
                self.find(call).await
            }
            found => Ok(found),
        }
    }

    /// Refuses a protected guest. Proxmox would too, but only once the guest had been stopped.
    pub async fn find_for_destroying(&mut self, call: &Call) -> Result<Option<Entry>> {
        match self.find_unlocked(call).await? {
            Some(config) if config.flag("protection") == Some(true) => {
                Err(Error::new("It is protected.")
                    .at("protection")
                    .next_step("Apply `protection = false` first."))
            }
            found => Ok(found),
        }
    }

    /// Waits for the end of a clone, backup or migration, during which Proxmox refuses changes.
    pub async fn wait_until_unlocked(&self, call: &Call) -> Result<()> {
        let look = || async {
            let lock = self.config(call).await?.and_then(|config| config.text("lock"));
            // A hibernated guest stays locked until it is started.
            Ok(lock.is_none_or(|lock| lock == "suspended").then_some(()))
        };
        call.poll(&format!("the lock on guest {}", self.id), SLOWEST_POLL, look).await
    }

    /// Moves the guest to `target`. `options` are those of its kind, such as `online`.
    pub async fn migrate(&mut self, call: &Call, target: &str, options: Form) -> Result<()> {
        let moved = Guest { node: target.to_owned(), ..self.clone() };
        let has_arrived = || async { Ok(moved.config(call).await?.is_some()) };
        self.run(call, Method::POST, "migrate", &options.with("target", target), has_arrived)
            .await?;
        // For a guest under HA the task only files a request, which the HA manager carries out.
        let look = || async {
            Ok(moved.config(call).await?.filter(|config| config.get("lock").is_none()).map(drop))
        };
        call.poll(&format!("guest {} to reach {target}", self.id), SLOWEST_POLL, look).await?;
        *self = moved;
        Ok(())
    }
}

/// The node and id in `pve1/100`.
pub fn split_import_id(given: &str) -> Result<(&str, u32)> {
    let split = given.split_once('/').filter(|(node, _)| !node.is_empty());
    split.and_then(|(node, id)| Some((node, id.parse().ok()?))).ok_or_else(|| {
        Error::new(format!("A guest's import id is node/id, such as pve1/100, not {given:?}."))
    })
}
