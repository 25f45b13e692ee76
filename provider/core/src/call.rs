//! One operation on one object: its deadline, its waits and retries, and what it has learned.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::error::Nature;
use crate::headcount::Headcount;
use crate::{Diagnostics, Error, Path, Private, Result, Value};

const FIRST_POLL: Duration = Duration::from_millis(50);
/// Many waiters together look no more often than this, or they would swamp a small cloud.
const POLL_SPACING: Duration = Duration::from_millis(20);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);
/// With the delays doubling, this many tries span about twelve seconds.
const TRIES: u32 = 8;
const RECOVERY: Duration = Duration::from_secs(30);
/// After Ctrl-C, recovery goes on while replies come this promptly, but no longer than the second.
const GRACE: Duration = Duration::from_millis(1_500);
const LONGEST_GRACE: Duration = Duration::from_secs(4);

/// What sending a request twice would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it only reads, and so may also be abandoned.
    Read,
    /// No more than sending it once, as with a PUT or a create that carries a client token.
    Repeatable,
    /// Harm. After an uncertain failure the caller must look before it sends again.
    Once,
}

#[derive(Clone)]
pub struct Call {
    stop: CancellationToken,
    timeout: Duration,
    deadline: Instant,
    /// Whether this is recovery after Ctrl-C.
    is_in_grace: bool,
    /// Present on a refresh: says whether the provider has written anything yet.
    has_written: Option<Arc<AtomicBool>>,
    /// The calls of this provider that are polling.
    waiters: Arc<Headcount>,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Default)]
struct Progress {
    id: Option<String>,
    learned: Value,
    private: Private,
    warnings: Diagnostics,
    /// The last reply, or the start of the grace if that is later. All recoveries share it.
    last_heard: Option<Instant>,
}

impl Call {
    pub fn new(stop: CancellationToken, timeout: Duration, private: Private) -> Self {
        // Keeps an absurd timeout from overflowing the clock.
        let timeout = timeout.min(Duration::from_hours(24 * 365));
        let progress = Arc::new(Mutex::new(Progress { private, ..Progress::default() }));
        let deadline = Instant::now() + timeout;
        let waiters = Arc::default();
        Self { stop, timeout, deadline, is_in_grace: false, has_written: None, waiters, progress }
    }

    pub(crate) fn among(self, waiters: Arc<Headcount>) -> Self {
        Self { waiters, ..self }
    }

    pub(crate) fn for_refresh(self, has_written: Arc<AtomicBool>) -> Self {
        Self { has_written: Some(has_written), ..self }
    }

    /// A brief extension, to find out what a failed or interrupted write left behind.
    pub fn for_recovery(&self) -> Self {
        let is_in_grace = self.stop.is_cancelled() || self.is_in_grace;
        let timeout = if is_in_grace { LONGEST_GRACE } else { RECOVERY };
        if is_in_grace {
            self.progress().last_heard.get_or_insert_with(Instant::now);
        }
        Self {
            stop: if is_in_grace { CancellationToken::new() } else { self.stop.clone() },
            timeout,
            deadline: Instant::now() + timeout,
            is_in_grace,
            has_written: None,
            ..self.clone()
        }
    }

    /// The same operation with `timeout` from now, for a type whose limits are attributes.
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let timeout = timeout.min(Duration::from_hours(24 * 365));
        Self { timeout, deadline: Instant::now() + timeout, ..self.clone() }
    }

    /// Records that the object exists. It now reaches state, even if the create then fails.
    /// An update that has renamed the object gives its new id here; Pulumi keeps the old one.
    pub fn created(&self, id: impl Into<String>) {
        self.progress().id = Some(id.into());
    }

    /// Takes back [`Call::created`], once the cloud has said that a failed create left nothing.
    pub fn nothing_was_created(&self) {
        self.progress().id = None;
    }

    /// Records an output that no later read can give, in case the create fails from here on.
    pub fn learn(&self, attribute: &str, value: impl Into<Value>) {
        self.progress().learned.insert(attribute, value);
    }

    /// Keeps a note in the object's private state, or with `None` drops it.
    pub fn remember(&self, key: &str, note: Option<String>) {
        let notes = &mut self.progress().private.notes;
        match note {
            Some(note) => notes.insert(key.to_owned(), note),
            None => notes.remove(key),
        };
    }

    pub fn recall(&self, key: &str) -> Option<String> {
        self.progress().private.notes.get(key).cloned()
    }

    /// Whether the object's create failed halfway, so that an update must finish it or fail.
    pub fn is_unfinished(&self) -> bool {
        self.progress().private.unfinished
    }

    /// Whether the object was imported and not updated since; see [`crate::Draft::is_imported`].
    pub fn is_imported(&self) -> bool {
        self.progress().private.imported
    }

    pub fn warn(&self, summary: impl Into<String>, detail: impl Display) {
        self.warn_at(Path::default(), summary, detail);
    }

    pub fn warn_at(&self, path: Path, summary: impl Into<String>, detail: impl Display) {
        self.progress().warnings.warn(path, summary, detail);
    }

    /// Runs `work` unless the user interrupts or time runs out first. Never wrap a write in it.
    pub async fn waiting_for<T>(&self, what: &str, work: impl Future<Output = T>) -> Result<T> {
        let interrupted = || {
            Error::new(format!("Interrupted while waiting for {what}."))
                .next_step("Run the command again to continue.")
        };
        // In the grace, each reply moves the deadline.
        let expiry = async {
            while Instant::now() < self.deadline() {
                sleep_until(self.deadline()).await;
            }
        };
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(interrupted()),
            () = expiry => {
                if self.is_in_grace {
                    return Err(interrupted());
                }
                let limit = humantime::format_duration(self.timeout);
                Err(Error::new(format!("Timed out after {limit} while waiting for {what}."))
                    .next_step("Run the command again, with a longer timeout if need be."))
            }
            result = work => Ok(result),
        }
    }

    /// Polls until `look` gives a value: at once, then every tenth of the time waited so far, and
    /// at each multiple of `slowest`. That should be upstream's interval, so as never to lag it.
    pub async fn poll<T, F>(
        &self,
        what: &str,
        slowest: Duration,
        mut look: impl FnMut() -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let (started, _waiter) = (Instant::now(), self.waiters.join());
        loop {
            let asked = Instant::now();
            if let Some(found) = self.waiting_for(what, look()).await?? {
                return Ok(found);
            }
            let waited = started.elapsed();
            let past_beat = waited.as_nanos().checked_rem(slowest.as_nanos()).unwrap_or_default();
            let until_beat = slowest - Duration::from_nanos(past_beat as u64);
            let shortest = FIRST_POLL.max(POLL_SPACING * self.waiters.now() as u32);
            // A cloud that is slow to answer is busy, and looks would only take time from the work.
            let pause = (waited / 10).max(shortest).max(asked.elapsed() * 2).min(until_beat);
            self.waiting_for(what, sleep(pause)).await?;
        }
    }

    /// Repeats `attempt` while it fails in a way that may pass and that makes repeating it safe.
    pub async fn retry<T, F>(&self, effect: Effect, mut attempt: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut in_doubt = false;
        let mut tries = 0;
        let last = loop {
            let error = match attempt().await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            tries += 1;
            in_doubt |= error.is_uncertain() && effect != Effect::Read;
            let may_repeat = match error.nature() {
                // A refusal settles the matter, whatever went before.
                Nature::Final if !self.is_over() => return Err(error),
                Nature::Final => false,
                Nature::Throttled => true,
                Nature::Transient => tries < TRIES,
                Nature::Uncertain => tries < TRIES && effect != Effect::Once,
            };
            // Jitter keeps calls that failed together from returning together.
            let backoff = FIRST_RETRY.saturating_mul(1 << (tries - 1).min(16)).min(SLOWEST_RETRY);
            let jittered = backoff.mul_f64(0.75 + fastrand::f64() / 2.0);
            let pause = error.asked_delay().map_or(jittered, |asked| asked.max(jittered));
            let has_time = pause < self.deadline().saturating_duration_since(Instant::now());
            if !may_repeat || !has_time || self.waiting_for("a retry", sleep(pause)).await.is_err()
            {
                break error;
            }
        };
        Err(match last.nature() {
            _ if in_doubt => last.uncertain(),
            // It has had its tries, and a retry around this one must not multiply them.
            Nature::Transient => last.certain(),
            _ => last,
        })
    }

    /// Sends a write that must not be done twice. After a lost reply `look` finds out what came of
    /// it, and only its `None`, for nothing, has the write sent again.
    pub async fn at_most_once<T, Sent, Seen>(
        &self,
        send: impl Fn() -> Sent,
        look: impl Fn(Self) -> Seen,
    ) -> Result<T>
    where
        Sent: Future<Output = Result<T>>,
        Seen: Future<Output = Result<Option<T>>>,
    {
        let attempt = || async {
            match send().await {
                Err(lost) if lost.is_uncertain() => match look(self.for_recovery()).await {
                    Ok(seen) => seen.ok_or_else(|| lost.transient()),
                    Err(_) => Err(lost),
                },
                answered => answered,
            }
        };
        self.retry(Effect::Once, attempt).await
    }

    /// Whether the user has interrupted, or time has run out.
    pub fn is_over(&self) -> bool {
        self.stop.is_cancelled() || Instant::now() >= self.deadline()
    }

    fn deadline(&self) -> Instant {
        let last_heard = self.progress().last_heard.filter(|_| self.is_in_grace);
        last_heard.map_or(self.deadline, |heard| self.deadline.min(heard + GRACE))
    }

    pub(crate) fn heard_from_cloud(&self) {
        self.progress().last_heard.iter_mut().for_each(|heard| *heard = Instant::now());
    }

    /// Whether this is a refresh before any write, so that a whole list would serve many more.
    pub fn may_use_kept_list(&self) -> bool {
        self.has_written.as_ref().is_some_and(|written| !written.load(Ordering::SeqCst))
    }

    pub(crate) fn id(&self) -> Option<String> {
        self.progress().id.clone()
    }

    pub(crate) fn learned(&self) -> Value {
        self.progress().learned.clone()
    }

    pub(crate) fn set_unfinished(&self, unfinished: bool) {
        self.progress().private.unfinished = unfinished;
    }

    pub(crate) fn set_imported(&self, imported: bool) {
        self.progress().private.imported = imported;
    }

    pub(crate) fn finish(&self) -> (Private, Diagnostics) {
        let progress = self.progress();
        (progress.private.clone(), progress.warnings.clone())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use std::cell::Cell;

    use super::*;

    pub fn call() -> Call {
        Call::new(CancellationToken::new(), Duration::from_mins(20), Private::default())
    }

    /// How often a request is sent if it always fails with `error`.
    async fn tries(effect: Effect, error: Error) -> u32 {
        let sent = Cell::new(0);
        let attempt = || async {
            sent.set(sent.get() + 1);
            Err::<(), _>(error.clone())
        };
        call().retry(effect, attempt).await.unwrap_err();
        sent.get()
    }

    #[tokio::test(start_paused = true)]
    async fn only_what_is_safe_is_sent_again() {
        let error = || Error::new("trouble");
        assert_eq!(tries(Effect::Read, error()).await, 1);
        assert_eq!(tries(Effect::Once, error().uncertain()).await, 1);
        assert_eq!(tries(Effect::Once, error().transient()).await, TRIES);
        assert_eq!(tries(Effect::Repeatable, error().uncertain()).await, TRIES);
        assert!(tries(Effect::Once, error().throttled()).await > TRIES);
    }

    #[tokio::test(start_paused = true)]
    async fn retry_after_is_honoured_within_the_deadline() {
        let busy = |minutes| {
            Error::new("busy").throttled().retry_after(Some(Duration::from_mins(minutes)))
        };
        assert_eq!(tries(Effect::Read, busy(8)).await, 3);
        assert_eq!(tries(Effect::Read, busy(30)).await, 1);
    }

    #[tokio::test(start_paused = true)]
    async fn a_lost_reply_stays_in_doubt_when_later_tries_never_arrive() {
        let first = Cell::new(true);
        let attempt = || async {
            let error = Error::new("trouble");
            Err::<(), _>(if first.replace(false) { error.uncertain() } else { error.transient() })
        };
        assert!(call().retry(Effect::Repeatable, attempt).await.unwrap_err().is_uncertain());
    }

    #[tokio::test(start_paused = true)]
    async fn polling_overshoots_by_a_tenth_and_never_by_more_than_upstream() {
        for (ready, slowest, latest) in
            [(2_000, 10_000, 2_200), (600_000, 1_000, 600_001), (59_000, 10_000, 60_001)]
        {
            let started = Instant::now();
            let look = || async { Ok((started.elapsed().as_millis() >= ready).then_some(())) };
            call().poll("it", Duration::from_millis(slowest), look).await.unwrap();
            assert!(started.elapsed().as_millis() <= latest);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn many_waiters_look_less_often_than_one() {
        let looks_of_each = async |count: u32| {
            let (started, looks, call) = (Instant::now(), Cell::new(0), call());
            let look = || async {
                looks.set(looks.get() + 1);
                Ok((started.elapsed().as_secs() >= 2).then_some(()))
            };
            let waits = (0..count).map(|_| call.poll("it", Duration::from_secs(1), look));
            futures_util::future::try_join_all(waits).await.unwrap();
            looks.get() / count
        };
        assert!(looks_of_each(10).await * 2 <= looks_of_each(1).await);
    }

    #[tokio::test(start_paused = true)]
    async fn after_ctrl_c_all_recoveries_end_soon_after_the_last_reply() {
        let call = call();
        call.stop.cancel();
        call.for_recovery().waiting_for("a reply", sleep(Duration::from_secs(1))).await.unwrap();
        call.heard_from_cloud();
        let last_reply = Instant::now();
        for _ in 0..3 {
            let silence = std::future::pending::<()>();
            let error = call.for_recovery().waiting_for("a reply", silence).await.unwrap_err();
            assert_eq!(error.to_string(), "Interrupted while waiting for a reply.");
        }
        assert_eq!(last_reply.elapsed(), GRACE);
    }

    #[tokio::test(start_paused = true)]
    async fn a_wait_ends_at_the_deadline_or_on_stop() {
        let wait = |call: Call| async move {
            let never = || async { Ok(None::<()>) };
            call.poll("the disk", Duration::from_secs(1), never).await.unwrap_err().to_string()
        };
        assert_eq!(wait(call()).await, "Timed out after 20m while waiting for the disk.");
        let longer = call().with_timeout(Duration::from_hours(1));
        assert_eq!(wait(longer).await, "Timed out after 1h while waiting for the disk.");
        let stopped = call();
        stopped.stop.cancel();
        assert_eq!(wait(stopped).await, "Interrupted while waiting for the disk.");
    }
}
