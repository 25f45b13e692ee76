//! Makes an object once, though a reply may be lost.
//!
//! No OpenStack API takes a client token, and names are not unique. So after a lost reply nothing
//! proves an object to be ours. If one like it exists we adopt none, and name it to the user; only
//! if none does is the request sent again.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::{Api, Kind, Query, id_of};

/// How long a service gets to show what it made for a request whose connection has ended.
const APPEARS_WITHIN: Duration = Duration::from_millis(500);
/// What is this much older than our login is not from this run, even if clocks differ a little.
const LONG_BEFORE: Duration = Duration::from_mins(15);
const MOST_NAMED: usize = 20;

/// The ids that this provider's creates have been given. None of them is a lost one.
#[derive(Default)]
pub(super) struct Made(Mutex<HashSet<String>>);

impl Made {
    fn ids(&self) -> MutexGuard<'_, HashSet<String>> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

/// The objects that a create could have made.
#[derive(Clone, Copy)]
pub struct Lookalikes<'a> {
    pub kind: &'a Kind,
    pub query: &'a Query,
    /// What an import id has before the object's own.
    pub import_prefix: &'a str,
}

impl<'a> Lookalikes<'a> {
    pub fn among(kind: &'a Kind, query: &'a Query) -> Self {
        Self { kind, query, import_prefix: "" }
    }
}

impl Api<'_> {
    /// Posts `request`, which is already wrapped, records the new id and gives the object.
    /// `lookalikes` filters the list down to what the request would have made.
    pub async fn create(self, kind: &Kind, request: &Json, lookalikes: &Query) -> Result<Json> {
        let post = || -> Pending<Json> {
            Box::pin(async { kind.unwrap(self.post(kind.path, request).await?) })
        };
        self.create_by(&post, Lookalikes::among(kind, lookalikes)).await
    }

    /// The same for any request that gives the new object, or at least its `id`.
    pub fn create_by<'r, 'p: 'r>(
        self,
        send: &'r (dyn Fn() -> Pending<'p, Json> + Sync),
        lookalikes: Lookalikes<'r>,
    ) -> Pending<'r, Json>
    where
        Self: 'r,
    {
        Box::pin(async move {
            let is_resent = AtomicBool::new(false);
            let attempt = || async {
                match send().await.and_then(|made| Ok((id_of(&made)?.to_owned(), made))) {
                    Err(error) if error.is_uncertain() => {
                        is_resent.store(true, Ordering::Relaxed);
                        Err(self.after_lost_reply(error, lookalikes).await)
                    }
                    answered => answered,
                }
            };
            let (id, object) = self.call.retry(Effect::Once, attempt).await?;
            self.call.created(format!("{}{id}", lookalikes.import_prefix));
            self.client.made.ids().insert(id);
            // A slow service may have carried out the first request only now.
            if is_resent.load(Ordering::Relaxed) {
                let twins = self.strangers(lookalikes).await.unwrap_or_default();
                if !twins.is_empty() {
                    let reason = "An earlier request, whose reply was lost, may have made it too.";
                    return Err(Error::new(reason).next_step(format!(
                        "Delete whichever of these is from this run and not in the state: {}.",
                        labels(&twins)
                    )));
                }
            }
            Ok(object)
        })
    }

    /// Transient if nothing was made.
    async fn after_lost_reply(self, error: Error, lookalikes: Lookalikes<'_>) -> Error {
        let mut found = self.strangers(lookalikes).await;
        if found.as_ref().is_ok_and(Vec::is_empty) {
            self.call.waiting_for("the object", tokio::time::sleep(APPEARS_WITHIN)).await.ok();
            found = self.strangers(lookalikes).await;
        }
        match found.as_deref() {
            Ok([]) => error.transient().next_step(
                "None like it exists now. If the cloud is only slow, one may still appear; \
                 otherwise run the command again.",
            ),
            Ok(all @ [newest, older @ ..]) => {
                let stands_out = older.first().is_none_or(|next| created(next) < created(newest));
                let id = id_of(newest).ok().filter(|_| stands_out).unwrap_or("ID");
                let advice = format!(
                    "It may have been created all the same. Like it: {}. If one is from this run \
                     and not in the state, delete or import it before running again.",
                    labels(all)
                );
                let import_id = format!("{}{id}", lookalikes.import_prefix);
                error.certain().next_step(advice).importable_as(import_id)
            }
            Err(_) => error.certain().next_step(format!(
                "It may have been created all the same. Look among the {} before running again.",
                lookalikes.kind.plural
            )),
        }
    }

    /// The recent lookalikes that no create of ours has been given, the newest first.
    async fn strangers(self, Lookalikes { kind, query, .. }: Lookalikes<'_>) -> Result<Vec<Json>> {
        let recovery = self.call.for_recovery();
        let api = Api { call: &recovery, ..self };
        let api = if kind.service == self.service { api } else { api.of(kind.service) };
        let mut found = api.all(kind, query).await?;
        found.retain(|object| id_of(object).is_ok_and(|id| !self.client.made.ids().contains(id)));
        let token = self.client.token(&recovery).await?;
        let time = |text: &str| humantime::parse_rfc3339_weak(text).ok();
        let logged_in = token.details["issued_at"].as_str().and_then(time);
        found.retain(|object| {
            let times = created(object).and_then(time).zip(logged_in);
            times.is_none_or(|(created, logged_in)| created + LONG_BEFORE > logged_in)
        });
        found.sort_by(|one, other| created(other).cmp(&created(one)));
        Ok(found)
    }
}

fn created(object: &Json) -> Option<&str> {
    ["created_at", "created"].into_iter().find_map(|key| object[key].as_str())
}

fn labels(objects: &[Json]) -> String {
    let label = |object: &Json| {
        let time = created(object).map(|time| format!(" (created {time})")).unwrap_or_default();
        format!("{}{time}", id_of(object).unwrap_or_default())
    };
    objects.iter().take(MOST_NAMED).map(label).collect::<Vec<_>>().join(", ")
}
