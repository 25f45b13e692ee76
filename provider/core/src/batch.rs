//! Serves many reads of one kind from one list call.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::headcount::Headcount;
use crate::{Call, Result};

/// Up to this many objects are cheaper to read one by one.
const FEW: usize = 3;
/// A list pays while it holds no more than this many objects for each one that was asked for.
const LISTED_PER_READ: usize = 250;
pub(crate) const KEPT_FOR: Duration = Duration::from_secs(5);

/// The reads of one kind of object through one client.
pub struct Batch<T> {
    refreshes: AtomicUsize,
    in_flight: Headcount,
    shelf: Mutex<Shelf<T>>,
}

struct Shelf<T> {
    list: Option<List<T>>,
    /// After a list that failed or was too large, the demand at which to try again.
    worth_trying_at: usize,
}

struct List<T> {
    sent: Instant,
    received: Instant,
    objects: HashMap<String, T>,
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        let shelf = Mutex::new(Shelf { list: None, worth_trying_at: 0 });
        Self { refreshes: AtomicUsize::new(0), in_flight: Headcount::default(), shelf }
    }
}

impl<T: Clone> Batch<T> {
    /// Reads one object, by `one` or from a list shared with other readers.
    ///
    /// `all` gives every object by id. It is told how many are worth fetching, and may stop and
    /// answer `None` on finding more. Lists can be filtered or refused, so only `one` ever says
    /// that an object is gone or that a read has failed.
    pub async fn read<One, All>(
        &self,
        call: &Call,
        id: &str,
        one: impl FnOnce() -> One,
        all: impl FnOnce(usize) -> All,
    ) -> Result<Option<T>>
    where
        One: Future<Output = Result<Option<T>>>,
        All: Future<Output = Result<Option<HashMap<String, T>>>>,
    {
        let asked = Instant::now();
        let _reader = self.in_flight.join();
        // Refreshes share a list over time; other reads only with those that are waiting now.
        let demand = match call.may_use_kept_list() {
            true => self.refreshes.fetch_add(1, Ordering::SeqCst) + 1,
            false => self.in_flight.now(),
        };
        if demand > FEW {
            let mut shelf = call.waiting_for("a shared list", self.shelf.lock()).await?;
            let serves = |list: &List<T>| {
                list.sent > asked
                    || (call.may_use_kept_list() && list.received.elapsed() < KEPT_FOR)
            };
            if !shelf.list.as_ref().is_some_and(serves) {
                shelf.list = None;
                if demand >= shelf.worth_trying_at {
                    let sent = Instant::now();
                    match all(demand * LISTED_PER_READ).await {
                        Ok(Some(objects)) => {
                            shelf.list = Some(List { sent, received: Instant::now(), objects });
                        }
                        Ok(None) | Err(_) => shelf.worth_trying_at = demand * 4,
                    }
                }
            }
            if let Some(object) = shelf.list.as_ref().and_then(|list| list.objects.get(id)) {
                return Ok(Some(object.clone()));
            }
        }
        one().await
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use tokio::task::JoinSet;
    use tokio::time::sleep;

    use super::*;
    use crate::call::tests::call;

    /// A cloud of `size` objects, each of which holds the cloud's `revision`.
    #[derive(Default)]
    struct Cloud {
        size: usize,
        revision: AtomicUsize,
        gets: AtomicUsize,
        lists: AtomicUsize,
        written: Arc<AtomicBool>,
        batch: Batch<usize>,
    }

    impl Cloud {
        async fn serve(&self, counter: &AtomicUsize) -> usize {
            counter.fetch_add(1, Ordering::SeqCst);
            let revision = self.revision.load(Ordering::SeqCst);
            sleep(Duration::from_millis(20)).await;
            revision
        }

        /// Object 0 exists but is hidden from lists.
        async fn read(&self, call: &Call, id: usize) -> Option<usize> {
            let one = || async { Ok((id < self.size).then_some(self.serve(&self.gets).await)) };
            let all = |worth| async move {
                let revision = self.serve(&self.lists).await;
                let objects = (1..self.size).map(|id| (id.to_string(), revision));
                Ok((self.size <= worth).then(|| objects.collect()))
            };
            self.batch.read(call, &id.to_string(), one, all).await.unwrap()
        }

        async fn refresh(&self, id: usize) -> Option<usize> {
            self.read(&call().for_refresh(self.written.clone()), id).await
        }

        async fn after_refreshing(size: usize, count: usize) -> Self {
            let cloud = Self { size, ..Self::default() };
            for id in 1..=count {
                assert_eq!(cloud.refresh(id).await, Some(0));
            }
            cloud
        }

        fn requests(&self) -> (usize, usize) {
            (self.gets.load(Ordering::SeqCst), self.lists.load(Ordering::SeqCst))
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_few_are_read_singly_and_many_from_one_list() {
        assert_eq!(Cloud::after_refreshing(300, 3).await.requests(), (3, 0));
        assert_eq!(Cloud::after_refreshing(300, 200).await.requests(), (3, 1));
    }

    #[tokio::test(start_paused = true)]
    async fn a_list_too_large_to_pay_waits_for_more_demand() {
        assert_eq!(Cloud::after_refreshing(10_000, 15).await.requests(), (15, 1));
        assert_eq!(Cloud::after_refreshing(10_000, 200).await.requests(), (63, 3));
    }

    #[tokio::test(start_paused = true)]
    async fn absence_from_a_list_is_checked_directly() {
        let cloud = Cloud::after_refreshing(10, 5).await;
        assert_eq!(cloud.refresh(0).await, Some(0));
        assert_eq!(cloud.refresh(99).await, None);
    }

    #[tokio::test(start_paused = true)]
    async fn a_kept_list_serves_only_early_refreshes() {
        let cloud = Cloud::after_refreshing(10, 5).await;
        cloud.revision.store(1, Ordering::SeqCst);
        assert_eq!(cloud.refresh(1).await, Some(0));
        assert_eq!(cloud.read(&call(), 1).await, Some(1));
        sleep(KEPT_FOR).await;
        assert_eq!(cloud.refresh(1).await, Some(1));
        cloud.revision.store(2, Ordering::SeqCst);
        cloud.written.store(true, Ordering::SeqCst);
        assert_eq!(cloud.refresh(1).await, Some(2));
    }

    #[tokio::test(start_paused = true)]
    async fn waiters_share_lists_that_were_sent_after_they_asked() {
        let cloud = Arc::new(Cloud { size: 50, ..Cloud::default() });
        let mut readers = JoinSet::new();
        for id in 1..=15 {
            cloud.revision.store(id, Ordering::SeqCst);
            let cloud = cloud.clone();
            readers.spawn(async move { assert!(cloud.read(&call(), id).await >= Some(id)) });
            sleep(Duration::from_millis(1)).await;
        }
        readers.join_all().await;
        assert_eq!(cloud.requests(), (3, 2));
    }
}
