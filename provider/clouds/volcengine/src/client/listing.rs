//! Reads objects through their `Describe` action: by filter, by id, or until they have changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ironbridge_core::{Batch, Error, Kept, Result};
use serde_json::Value as Json;

use super::{Api, ECS, Params, Service, items, text};

/// The most that a page holds, and the most ids that one request may name.
const PAGE: usize = 100;
/// Ends a list that would never end by itself.
const MOST_PAGES: usize = 2_000;
/// [`Batch`] reckons that this many listed objects cost as much as one read. Here a page does.
const BATCH_OBJECTS_PER_READ: usize = 250;
const SLOWEST_POLL: Duration = Duration::from_secs(1);
/// How long a new object may take to appear.
const APPEARS_WITHIN: Duration = Duration::from_mins(5);

/// A kind of object that the API lists.
pub trait Listed: 'static {
    const LISTING: Listing;
}

#[derive(Clone, Copy)]
pub struct Listing {
    pub service: Service,
    pub action: &'static str,
    /// The field of the result that holds the objects.
    pub field: &'static str,
    /// The field of an object that holds its id. With an `s` it is the filter by ids.
    pub id: &'static str,
}

#[derive(Default)]
struct Reads {
    batch: Batch<Json>,
    /// The ids that calls have asked for since the last shared request.
    wanted: Mutex<BTreeSet<String>>,
}

impl Reads {
    fn wanted(&self) -> std::sync::MutexGuard<'_, BTreeSet<String>> {
        self.wanted.lock().expect("nothing panics under this lock")
    }
}

impl Listing {
    pub fn by_ids(self, ids: impl IntoIterator<Item: std::fmt::Display>) -> Params {
        Params::default().with_list(&format!("{}s", self.id), ids)
    }

    /// Whether the refusal says that an object of this very kind does not exist.
    pub fn is_not_found(self, error: &Error) -> bool {
        let noun = self.id.trim_end_matches("Id");
        let subject = error.code().and_then(|code| code.strip_prefix("Invalid"));
        let subject = subject.and_then(|code| code.strip_suffix(".NotFound"));
        subject.is_some_and(|subject| subject == noun || subject == self.id)
    }
}

impl Api<'_> {
    /// Every object that the filter lets through.
    pub async fn list<T: Listed>(self, filter: Params) -> Result<Vec<Json>> {
        let action = T::LISTING.action;
        let endless = || Error::new(format!("{action} has more than {MOST_PAGES} pages."));
        self.pages(T::LISTING, filter, MOST_PAGES).await?.ok_or_else(endless)
    }

    /// Every object of the region, for the listings that need them.
    pub async fn everything<T: Listed>(self) -> Result<Arc<Vec<Json>>> {
        let kept = self.client.per_type.of::<T, Kept<Vec<Json>>>();
        kept.get(self.call, self.list::<T>(Params::default())).await
    }

    /// The object, or `None` if the cloud says that it does not exist.
    pub async fn find<T: Listed>(self, id: &str) -> Result<Option<Json>> {
        let (listing, reads) = (T::LISTING, self.client.per_type.of::<T, Reads>());
        // A refresh will soon ask for much else; a write or a wait shares only with its like.
        let all = |worth: usize| {
            let filter = match self.call.may_use_kept_list() {
                true => Params::default(),
                false => listing.by_ids(reads.wanted().iter().take(PAGE)),
            };
            async move {
                let found = self.pages(listing, filter, worth / BATCH_OBJECTS_PER_READ).await?;
                let by_id = |each: Json| (text(&each[listing.id]).to_owned(), each);
                Ok(found.map(|all| HashMap::from_iter(all.into_iter().map(by_id))))
            }
        };
        reads.wanted().insert(id.to_owned());
        let found = reads.batch.read(self.call, id, || self.find_alone::<T>(id), all).await;
        reads.wanted().remove(id);
        found
    }

    /// The same by a request of its own, which alone can say that the object is gone.
    pub async fn find_alone<T: Listed>(self, id: &str) -> Result<Option<Json>> {
        match self.list::<T>(T::LISTING.by_ids([id])).await {
            Ok(all) => Ok(all.into_iter().find(|each| each[T::LISTING.id] == id)),
            Err(error) if T::LISTING.is_not_found(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Reads the object until `is_so` holds for it. `what` completes "waiting for".
    pub async fn wait_until<T: Listed>(
        self,
        id: &str,
        what: &str,
        is_so: impl Fn(&Json) -> bool + Sync,
    ) -> Result<Json> {
        let started = Instant::now();
        let look = || async {
            match self.find::<T>(id).await? {
                Some(found) if text(&found["Status"]).eq_ignore_ascii_case("error") => {
                    Err(Error::new(format!("{id} has the status {}.", text(&found["Status"])))
                        .next_step("The console shows the cause.")
                        .beyond_repair())
                }
                None if started.elapsed() > APPEARS_WITHIN => {
                    Err(Error::new(format!("{id} does not exist.")))
                }
                found => Ok(found.filter(&is_so)),
            }
        };
        self.poll(what, look).await
    }

    pub async fn poll<T, F>(self, what: &str, look: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        self.call.poll(what, SLOWEST_POLL, look).await
    }

    /// `None` if there are more than `most` pages.
    async fn pages(
        self,
        listing: Listing,
        filter: Params,
        most: usize,
    ) -> Result<Option<Vec<Json>>> {
        let Listing { service, action, field, .. } = listing;
        let (mut all, mut tokens, mut token) = (Vec::new(), BTreeSet::new(), None);
        for number in 1..=most {
            let params = match service {
                ECS => filter.clone().with("MaxResults", PAGE).with_some("NextToken", token.take()),
                _ => filter.clone().with("PageSize", PAGE).with("PageNumber", number),
            };
            let result = self.read(service, action, params).await?;
            if !result.is_object() {
                return Err(Error::new(format!("{action} gave no result.")));
            }
            let (page, next) = (items(&result[field]), text(&result["NextToken"]));
            all.extend_from_slice(page);
            let total = result["TotalCount"].as_u64().and_then(|it| usize::try_from(it).ok());
            let is_last = match (service, total) {
                (ECS, _) => next.is_empty(),
                (_, Some(total)) => page.is_empty() || all.len() >= total,
                (_, None) => page.len() < PAGE,
            };
            if is_last {
                return Ok(Some(all));
            } else if total.is_some_and(|total| total.div_ceil(PAGE) > most) {
                break;
            } else if service == ECS && !tokens.insert(next.to_owned()) {
                return Err(Error::new(format!("The pages of {action} go round in a circle.")));
            }
            token = Some(next.to_owned());
        }
        Ok(None)
    }
}
