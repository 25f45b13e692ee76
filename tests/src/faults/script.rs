//! Which requests of one operation a fault strikes, and the record of what passed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use super::{Fault, Request};

#[derive(Clone)]
pub struct Attack {
    pub fault: Fault,
    pub aim: Aim,
    /// Presses Ctrl-C, and returns once that has been noticed.
    pub interrupt: Arc<dyn Fn() + Send + Sync>,
}

#[derive(Clone)]
pub enum Aim {
    /// Each of these places, once.
    Places(BTreeSet<String>),
    FirstWrite,
    /// Logins aside.
    FirstRead,
}

/// What has passed the proxy since the operation began.
#[derive(Default)]
pub struct Script {
    attack: Option<Attack>,
    last_write: String,
    /// Each request with its place: its shape, after the last write of another shape. A poll or a
    /// retry so has the place of the first try.
    pub requests: Vec<(String, Request)>,
    /// The places at which the fault was tried.
    pub tried: BTreeSet<String>,
    /// Those at which it took effect, in order.
    pub struck: Vec<String>,
    pub last_reply: Option<Instant>,
    under_way: usize,
}

impl Script {
    pub fn of(attack: Option<Attack>) -> Self {
        Self { attack, ..Self::default() }
    }

    pub fn places(&self) -> BTreeSet<String> {
        self.requests.iter().map(|(place, _)| place.clone()).collect()
    }

    pub fn writes(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().map(|(_, request)| request).filter(|request| request.is_write())
    }

    pub fn has_struck_a_write(&self) -> bool {
        self.requests.iter().any(|(place, it)| it.is_write() && self.struck.contains(place))
    }

    pub(super) fn note_reply(&mut self) {
        (self.last_reply, self.under_way) =
            (Some(Instant::now()), self.under_way.saturating_sub(1));
    }

    /// Records the request. If it is to suffer, gives its place and the attack.
    pub(super) fn admit(&mut self, request: &Request) -> Option<(String, Attack)> {
        let place = match request.is_write() {
            true => request.shape(),
            false if request.is_login() || self.last_write.is_empty() => request.shape(),
            false => format!("{} after {}", request.shape(), self.last_write),
        };
        if request.is_write() {
            self.last_write = request.shape();
        }
        self.requests.push((place.clone(), request.clone()));
        self.under_way += 1;

        let attack = self.attack.as_ref()?;
        // What follows a fault that ends the operation is clean-up, and waits for a run of its own.
        let has_ended = attack.fault.causes().is_some() && !self.struck.is_empty();
        // Requests that go side by side would else see several logins end within one moment.
        let tries = |place: &String| self.requests.iter().filter(|it| it.0 == *place).count();
        let is_too_soon = attack.fault == Fault::ExpiredLogin
            && (tries(&place) > 1
                || self.under_way > 1
                || self.struck.iter().any(|struck| tries(struck) == 1));
        let is_aimed_at = match &attack.aim {
            Aim::Places(places) => places.contains(&place) && !has_ended && !is_too_soon,
            Aim::FirstWrite => self.tried.is_empty() && request.is_write(),
            Aim::FirstRead => self.tried.is_empty() && !request.is_write() && !request.is_login(),
        };
        (is_aimed_at && self.tried.insert(place.clone())).then(|| (place, attack.clone()))
    }
}
