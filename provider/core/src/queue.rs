//! Orders writes the way the server would, so that they never meet there.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::Instant;

use crate::{Call, Error, Result};

/// Queues that mirror the server's locks, by name. A server makes the loser of a race sleep or
/// fail; here it just goes next.
#[derive(Default)]
pub struct Locks(Mutex<HashMap<String, Arc<Semaphore>>>);

/// Lasts until it is dropped.
pub type Turn = OwnedSemaphorePermit;

impl Locks {
    /// Waits for this call's turn.
    pub async fn take(&self, call: &Call, name: &str) -> Result<Turn> {
        self.take_one_of(call, name, 1).await
    }

    /// The same where the server holds its lock for only a part of each write, so that a few may
    /// be under way together. A name must always come with the same number of `places`.
    pub async fn take_one_of(&self, call: &Call, name: &str, places: usize) -> Result<Turn> {
        let queue = {
            let mut queues = self.0.lock().expect("nothing panics here");
            queues.entry(name.to_owned()).or_insert_with(|| Semaphore::new(places).into()).clone()
        };
        let what = format!("other writes to {name}");
        Ok(call.waiting_for(&what, queue.acquire_owned()).await?.expect("a queue is never closed"))
    }
}

const LONGEST_GATHERING: Duration = Duration::from_millis(200);

/// Merges writes that queue behind one another into an API's bulk call.
pub struct Merger<Item, Reply> {
    waiting: Mutex<Vec<Waiter<Item, Reply>>>,
    arrival: Notify,
    /// Holds how many writes the next bulk call waits for, and until when.
    turn: tokio::sync::Mutex<Option<(usize, Instant)>>,
}

struct Waiter<Item, Reply> {
    item: Item,
    /// Gets `None` if the write was refused along with others, and must be sent alone.
    answer: oneshot::Sender<Option<Result<Reply>>>,
}

impl<Item, Reply> Default for Merger<Item, Reply> {
    fn default() -> Self {
        Self {
            waiting: Mutex::default(),
            arrival: Notify::new(),
            turn: tokio::sync::Mutex::default(),
        }
    }
}

impl<Item: Clone, Reply> Merger<Item, Reply> {
    /// Writes `item`, together with whichever others are waiting. `send` must be all or nothing,
    /// and give one reply for each item, in order.
    pub async fn write<F>(&self, item: Item, send: impl Fn(Vec<Item>) -> F) -> Result<Reply>
    where
        F: Future<Output = Result<Vec<Reply>>>,
    {
        let (answer, mut answered) = oneshot::channel();
        self.waiting().push(Waiter { item: item.clone(), answer });
        self.arrival.notify_one();
        // This wait ignores Ctrl-C, since another call may be sending our item right now.
        let mut turn = self.turn.lock().await;
        let mut outcome = answered.try_recv();
        if matches!(outcome, Err(oneshot::error::TryRecvError::Empty)) {
            // The engine follows each write that has just returned with another. Without this
            // pause the first of those would go alone, and every other call would be wasted.
            if let Some((expected, latest)) = *turn {
                let gathered = async {
                    while self.waiting().len() < expected {
                        self.arrival.notified().await;
                    }
                };
                tokio::time::timeout_at(latest, gathered).await.ok();
            }
            let started = Instant::now();
            let waiters = std::mem::take(&mut *self.waiting());
            let replies = send(waiters.iter().map(|waiter| waiter.item.clone()).collect()).await;
            let latest = Instant::now() + (started.elapsed() / 2).min(LONGEST_GATHERING);
            *turn = Some((waiters.len() + self.waiting().len(), latest));
            distribute(waiters, replies);
            outcome = answered.try_recv();
        }
        let lost = || Error::new("A merged write got no reply of its own.").uncertain();
        match outcome.map_err(|_| lost())? {
            Some(result) => result,
            None => send(vec![item]).await?.pop().ok_or_else(lost),
        }
    }

    fn waiting(&self) -> MutexGuard<'_, Vec<Waiter<Item, Reply>>> {
        self.waiting.lock().expect("nothing panics here")
    }
}

fn distribute<Item, Reply>(waiters: Vec<Waiter<Item, Reply>>, replies: Result<Vec<Reply>>) {
    let answers: Vec<_> = match replies {
        Ok(replies) => replies.into_iter().map(|reply| Some(Ok(reply))).collect(),
        // Sent singly, each refusal finds the resource that caused it.
        Err(error) if waiters.len() > 1 && !error.is_uncertain() => {
            waiters.iter().map(|_| None).collect()
        }
        Err(error) => waiters.iter().map(|_| Some(Err(error.clone()))).collect(),
    };
    for (waiter, answer) in waiters.into_iter().zip(answers) {
        let _ = waiter.answer.send(answer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes 1 to 4 at once to an API that doubles numbers and fails any request that holds 3.
    async fn write_four(on_three: Option<Error>) -> (Vec<Option<u32>>, Vec<Vec<u32>>) {
        let (merger, requests) = (Merger::default(), Mutex::new(Vec::new()));
        let send = |items: Vec<u32>| async {
            requests.lock().unwrap().push(items.clone());
            tokio::time::sleep(Duration::from_millis(20)).await;
            match on_three.clone().filter(|_| items.contains(&3)) {
                Some(error) => Err(error),
                None => Ok(items.into_iter().map(|item| item * 2).collect()),
            }
        };
        let write = async |item| merger.write(item, &send).await.ok();
        let replies = tokio::join!(biased; write(1), write(2), write(3), write(4));
        (Vec::from(<[_; 4]>::from(replies)), requests.lock().unwrap().clone())
    }

    #[tokio::test(start_paused = true)]
    async fn waiting_writes_go_together() {
        let (replies, requests) = write_four(None).await;
        assert_eq!(replies, [Some(2), Some(4), Some(6), Some(8)]);
        assert_eq!(requests, [vec![1], vec![2, 3, 4]]);
    }

    #[tokio::test(start_paused = true)]
    async fn writers_that_return_at_once_stay_together() {
        let (merger, sizes) = (Merger::default(), Mutex::new(Vec::new()));
        let send = |items: Vec<u64>| async {
            sizes.lock().unwrap().push(items.len());
            tokio::time::sleep(Duration::from_millis(200)).await;
            Ok(items)
        };
        let writer = async |delay| {
            for _ in 0..3 {
                tokio::time::sleep(Duration::from_millis(delay)).await;
                merger.write(delay, &send).await.unwrap();
            }
        };
        tokio::join!(writer(1), writer(2), writer(3));
        assert_eq!(*sizes.lock().unwrap(), [1, 3, 3, 2]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_refusal_fails_only_the_write_that_caused_it() {
        let (replies, _) = write_four(Some(Error::new("refused"))).await;
        assert_eq!(replies, [Some(2), Some(4), None, Some(8)]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lost_reply_is_not_sent_again() {
        let (replies, requests) = write_four(Some(Error::new("lost").uncertain())).await;
        assert_eq!(replies, [Some(2), None, None, None]);
        assert_eq!(requests.len(), 2);
    }
}
