//! Faults that a test injects.

use std::sync::Mutex;

use http::{
    HeaderMap, StatusCode,
    header::{LOCATION, RETRY_AFTER},
};
use tokio_util::sync::CancellationToken;

use super::{Call, Reply, lock};

/// Which requests go wrong, and how.
///
/// ```
/// use ironbridge_sandbox::{Answer, Effect, Fault};
///
/// let busy = Effect::AnswerBefore(Answer::status(429).retry_after(1));
/// let fault = Fault::new(busy).cloud("proxmox").method("POST").matching("/ha/rules").times(2);
/// ```
#[derive(Clone, Debug)]
pub struct Fault {
    cloud: Option<String>,
    method: Option<String>,
    substring: String,
    except: Option<String>,
    skip: usize,
    times: usize,
    effect: Effect,
}

/// What happens to a request. "Before" and "after" refer to the cloud acting on it.
#[derive(Clone, Debug)]
pub enum Effect {
    /// The connection closes and the cloud does nothing.
    DropRequest,
    /// The cloud acts, then the connection closes with no reply.
    LoseReply,
    /// The client gets this answer and the cloud does nothing.
    AnswerBefore(Answer),
    /// The cloud acts, but the client gets this answer.
    AnswerAfter(Answer),
    /// The cloud acts only once the gate is released, even if the client has left by then.
    StallBefore(Gate),
    /// The cloud acts, and its reply waits until the gate is released.
    StallAfter(Gate),
}

impl Fault {
    /// A fault for the next request of any kind; the other methods narrow or repeat it.
    pub fn new(effect: Effect) -> Fault {
        Fault {
            cloud: None,
            method: None,
            substring: String::new(),
            except: None,
            skip: 0,
            times: 1,
            effect,
        }
    }

    /// Only requests to this cloud, such as `proxmox`.
    pub fn cloud(self, cloud: &str) -> Fault {
        Fault { cloud: Some(cloud.to_owned()), ..self }
    }

    /// Only requests with this HTTP method.
    pub fn method(self, method: &str) -> Fault {
        Fault { method: Some(method.to_ascii_uppercase()), ..self }
    }

    /// Only requests whose decoded path, or whose query as sent, contains `substring`.
    pub fn matching(self, substring: &str) -> Fault {
        Fault { substring: substring.to_owned(), ..self }
    }

    /// Not the requests whose query contains this.
    pub fn except(self, substring: &str) -> Fault {
        Fault { except: Some(substring.to_owned()), ..self }
    }

    /// Lets this many of the picked requests pass first.
    pub fn skip(self, skip: usize) -> Fault {
        Fault { skip, ..self }
    }

    /// Strikes this many requests; `usize::MAX` for all.
    pub fn times(self, times: usize) -> Fault {
        Fault { times, ..self }
    }

    fn picks(&self, cloud: &str, call: &Call) -> bool {
        self.times > 0
            && self.cloud.as_ref().is_none_or(|only| only == cloud)
            && self.method.as_ref().is_none_or(|only| only == call.method.as_str())
            && (call.path.contains(&self.substring) || call.query.contains(&self.substring))
            && self.except.as_ref().is_none_or(|except| !call.query.contains(except))
    }
}

/// A reply in place of the cloud's.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    status: StatusCode,
    reason: Option<String>,
    headers: HeaderMap,
    body: String,
}

impl Answer {
    /// An answer with no body. Panics unless `status` has three digits.
    pub fn status(status: u16) -> Answer {
        let status = StatusCode::from_u16(status).expect("an HTTP status has three digits");
        Answer { status, ..Answer::default() }
    }

    /// Sets the reason phrase, where Proxmox puts the first line of an error.
    pub fn reason(self, reason: &str) -> Answer {
        Answer { reason: Some(reason.to_owned()), ..self }
    }

    /// Sets the `Retry-After` header.
    pub fn retry_after(mut self, seconds: u64) -> Answer {
        self.headers.insert(RETRY_AFTER, seconds.into());
        self
    }

    /// Sets the `Location` header. Panics unless `url` fits one.
    pub fn location(mut self, url: &str) -> Answer {
        self.headers.insert(LOCATION, url.parse().expect("a URL is plain text"));
        self
    }

    pub fn body(self, body: &str) -> Answer {
        Answer { body: body.to_owned(), ..self }
    }

    pub(super) fn to_reply(&self) -> Reply {
        Reply {
            status: self.status,
            reason: self.reason.clone(),
            headers: self.headers.clone(),
            body: self.body.clone().into(),
            waited_for_lock: false,
        }
    }
}

/// Holds stalled requests. Clones are the same gate.
#[derive(Clone, Debug, Default)]
pub struct Gate {
    reached: CancellationToken,
    released: CancellationToken,
}

impl Gate {
    pub fn new() -> Gate {
        Gate::default()
    }

    /// Waits until a request has arrived at the gate.
    pub async fn reached(&self) {
        self.reached.cancelled().await;
    }

    pub fn is_reached(&self) -> bool {
        self.reached.is_cancelled()
    }

    /// Lets the stalled requests go on, and all later ones pass.
    pub fn release(&self) {
        self.released.cancel();
    }

    pub(super) async fn wait(&self) {
        self.reached.cancel();
        self.released.cancelled().await;
    }
}

/// The injected faults, oldest first.
#[derive(Default)]
pub(crate) struct Faults(Mutex<Vec<Fault>>);

impl Faults {
    pub fn add(&self, fault: Fault) {
        lock(&self.0).push(fault);
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Counts `call` against the faults, and returns the effect that it suffers.
    pub(super) fn take(&self, cloud: &str, call: &Call) -> Option<Effect> {
        for fault in lock(&self.0).iter_mut().filter(|fault| fault.picks(cloud, call)) {
            if fault.skip == 0 {
                fault.times -= 1;
                return Some(fault.effect.clone());
            }
            fault.skip -= 1;
        }
        None
    }
}
