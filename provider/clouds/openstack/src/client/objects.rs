//! Reading, making, awaiting and removing the objects of any collection.

use std::time::Duration;

use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;
use serde_json::{Value as Json, json};
use tokio::time::sleep;

use super::{Api, CONFLICT, Query, Service};

/// Upstream never looks more often than this.
pub const SLOWEST_POLL: Duration = Duration::from_secs(3);
const LONGEST_FIRST_PAUSE: Duration = Duration::from_secs(1);

/// A collection of objects that have an `id` and are wrapped in their kind's name.
#[derive(Clone, Copy)]
pub struct Kind {
    pub service: Service,
    pub path: &'static str,
    /// The wrapper of one object. Glance has none, so there it is empty.
    pub singular: &'static str,
    pub plural: &'static str,
    /// Where whole objects are listed.
    pub list_path: &'static str,
    /// Whether that list leaves out private objects unless asked for them.
    hides_private: bool,
}

impl Kind {
    pub const fn new(service: Service, singular: &'static str, plural: &'static str) -> Self {
        Self { service, path: plural, singular, plural, list_path: plural, hides_private: false }
    }

    pub const fn under(self, path: &'static str) -> Self {
        Self { path, list_path: path, ..self }
    }

    pub const fn listed_at(self, list_path: &'static str) -> Self {
        Self { list_path, ..self }
    }

    pub const fn hiding_private(self) -> Self {
        Self { hides_private: true, ..self }
    }

    /// The path of one object.
    pub fn at(&self, id: &str) -> Result<String> {
        Ok(format!("{}/{}", self.path, path_segment(id)?))
    }

    pub fn wrap(&self, object: Json) -> Json {
        if self.singular.is_empty() { object } else { json!({ self.singular: object }) }
    }

    pub fn unwrap(&self, mut reply: Json) -> Result<Json> {
        let object =
            if self.singular.is_empty() { Some(&mut reply) } else { reply.get_mut(self.singular) };
        object.map(Json::take).filter(Json::is_object).ok_or_else(|| {
            Error::new(format!("The reply holds none of the {}.", self.plural)).uncertain()
        })
    }
}

#[derive(Debug)]
pub struct List {
    pub path: String,
    pub plural: &'static str,
    pub query: Query,
}

pub fn id_of(object: &Json) -> Result<&str> {
    let id = object["id"].as_str().filter(|id| !id.is_empty());
    id.ok_or_else(|| Error::new("The reply holds an object without an id.").uncertain())
}

impl Api<'_> {
    /// One object, unwrapped. Many readers share a list.
    pub fn read<'r>(self, kind: &'r Kind, id: &'r str) -> Pending<'r, Option<Json>>
    where
        Self: 'r,
    {
        Box::pin(async move {
            let query = if kind.hides_private { Query::private_too() } else { Query::default() };
            let list = List { path: kind.list_path.into(), plural: kind.plural, query };
            let id_in_list = |object: &Json| id_of(object).ok().map(str::to_owned);
            self.read_among(id, self.read_alone(kind, id), &list, id_in_list).await
        })
    }

    /// What `alone` gives, or the entry for `id` in a list that is shared with other readers.
    pub async fn read_among(
        self,
        id: &str,
        alone: impl Future<Output = Result<Option<Json>>>,
        list: &List,
        id_in_list: impl Fn(&Json) -> Option<String>,
    ) -> Result<Option<Json>> {
        let key =
            format!("{:?}", (self.service, self.region, self.microversion, self.parent, list));
        let batch = self.client.kept.named::<Kind, Batch<Json>>(&key);
        let all = |worth: usize| async move {
            let query = list.query.clone().with("limit", worth + 1);
            let objects = self.list_up_to(&list.path, list.plural, &query, worth).await?;
            let keyed = |object: Json| Some((id_in_list(&object)?, object));
            Ok(objects.map(|objects| objects.into_iter().filter_map(keyed).collect()))
        };
        batch.read(self.call, id, || alone, all).await
    }

    /// The same by a request of its own, for what a list leaves out.
    pub async fn read_alone(self, kind: &Kind, id: &str) -> Result<Option<Json>> {
        self.find(&kind.at(id)?).await?.map(|reply| kind.unwrap(reply)).transpose()
    }

    /// An object that must exist.
    pub async fn existing(self, kind: &Kind, id: &str) -> Result<Json> {
        kind.unwrap(self.get(&kind.at(id)?).await?)
    }

    pub async fn all(self, kind: &Kind, query: &Query) -> Result<Vec<Json>> {
        self.list(kind.list_path, kind.plural, query).await
    }

    /// Sends `changes`, unwrapped, and gives the object as it now is.
    pub async fn update(self, kind: &Kind, id: &str, changes: Json) -> Result<Json> {
        let method = if self.service == Service::Identity { Method::PATCH } else { Method::PUT };
        let body = kind.wrap(changes);
        kind.unwrap(
            self.send(Effect::Repeatable, method, &kind.at(id)?, |it| it.json(&body)).await?,
        )
    }

    /// Pauses before the first look at a new object. A service takes longer to make one than it
    /// took to accept it, and each look holds the work up.
    pub async fn leave_alone(self, pause: Duration) -> Result<()> {
        self.call.waiting_for("the new object", sleep(pause.min(LONGEST_FIRST_PAUSE))).await
    }

    /// Polls until `is_done` accepts the object, or fails for it.
    pub async fn wait_until(
        self,
        kind: &Kind,
        id: &str,
        what: &str,
        is_done: impl Fn(&Json) -> Result<bool>,
    ) -> Result<Json> {
        let look = || async {
            let gone = || Error::new(format!("It disappeared while waiting for {what}."));
            let object = self.read(kind, id).await?.ok_or_else(gone)?;
            Ok(is_done(&object)?.then_some(object))
        };
        self.call.poll(what, SLOWEST_POLL, look).await
    }

    /// Polls until the object is not found, or `is_as_good_as_gone` accepts it or fails for it.
    pub async fn wait_until_gone(
        self,
        kind: &Kind,
        id: &str,
        is_as_good_as_gone: impl Fn(&Json) -> Result<bool>,
    ) -> Result<()> {
        let look = || async {
            let object = self.read(kind, id).await?;
            Ok(object.as_ref().map_or(Ok(true), &is_as_good_as_gone)?.then_some(()))
        };
        self.call.poll("the deletion", SLOWEST_POLL, look).await
    }

    /// Repeats a removal while the service says that the object is in use. What uses it has often
    /// just been deleted, and lets go a moment later.
    pub async fn when_free<F>(self, remove: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<()>>,
    {
        let attempt = || async {
            remove().await.map_err(|error| match error.code() {
                Some(CONFLICT) => error.throttled().next_step("Remove what still uses it."),
                _ => error,
            })
        };
        self.call.retry(Effect::Once, attempt).await
    }
}
