//! Talks to Volcengine's API.
//!
//! Writes are GETs too, so the method says nothing about what may be sent twice. Every write here
//! either carries a client token or sets absolute values, and only that makes it safe to repeat.

mod credentials;
mod endpoints;
mod listing;
mod params;
mod reply;
pub mod signing;
mod wire;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use credentials::Credentials;
pub use endpoints::{BILLING, EBS, ECS, IAM, STS, Service, VPC};
use ironbridge_core::{Call, Effect, Error, Locks, Pending, PerType, RateLimit, Realm, Result};
pub use listing::{Listed, Listing};
pub use params::Params;
pub use reply::{items, parse, text};
use serde_json::Value as Json;
use wire::Wire;
pub use wire::{Action, Encoding};

use crate::settings::Settings;

/// The actions whose quota is tight: requests a second, and how many may come at once.
const RATE_LIMITS: [(&str, u32, usize); 8] = [
    ("RunInstances", 4, 10),
    ("DescribeInstances", 4, 10),
    ("DeleteInstance", 4, 10),
    ("DescribeNetworkInterfaces", 4, 10),
    ("DescribeSubnets", 4, 10),
    ("DescribeSecurityGroups", 4, 10),
    ("DescribeVolumes", 10, 30),
    ("UnsubscribeInstance", 10, 10),
];

pub struct Client {
    wire: Wire,
    credentials: Credentials,
    rate_limits: HashMap<&'static str, RateLimit>,
    /// By the id of a VPC or security group, which takes one change at a time.
    pub locks: Locks,
    pub per_type: PerType,
}

impl Client {
    pub fn new(settings: Settings, realm: &Realm) -> Result<Self> {
        // The simulation has no quota to spare.
        let limited = RATE_LIMITS.into_iter().filter(|_| !realm.is_sandbox());
        Ok(Self {
            wire: Wire::new(&settings, realm)?,
            credentials: Credentials::new(settings, realm)?,
            rate_limits: limited
                .map(|(action, rate, burst)| (action, RateLimit::per_second(rate, burst)))
                .collect(),
            locks: Locks::default(),
            per_type: PerType::default(),
        })
    }

    pub fn during<'a>(&'a self, call: &'a Call) -> Api<'a> {
        Api { client: self, call }
    }
}

/// The client, within the time and the fate of one operation.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub client: &'a Client,
    pub call: &'a Call,
}

impl Api<'_> {
    pub fn region(&self) -> &str {
        &self.client.wire.endpoints.region
    }

    pub async fn read(self, service: Service, action: &str, params: Params) -> Result<Json> {
        self.send(Effect::Read, &Action::new(service, action, params)).await
    }

    /// For a write that sets absolute values, or whose parameters hold a token.
    pub async fn write(self, service: Service, action: &str, params: Params) -> Result<Json> {
        self.send(Effect::Repeatable, &Action::new(service, action, params)).await
    }

    pub fn send<'r>(self, effect: Effect, action: &'r Action) -> Pending<'r, Json>
    where
        Self: 'r,
    {
        Box::pin(async move { self.call.retry(effect, || self.attempt(effect, action)).await })
    }

    /// Sends a create under one token until the cloud says what came of it.
    pub async fn create(self, service: Service, action: &str, params: Params) -> Result<Json> {
        let action = Action::new(service, action, params.with_token());
        let in_doubt = AtomicBool::new(false);
        let note_doubt = |error: &Error| {
            in_doubt.fetch_or(error.is_uncertain(), Ordering::SeqCst);
        };
        // After Ctrl-C or a timeout, asking once more is the only way to learn a lost id.
        let mut result = self.create_noting(&action, &note_doubt).await;
        if result.as_ref().is_err_and(Error::is_uncertain) && self.call.is_over() {
            let call = self.call.for_recovery();
            result = self.client.during(&call).create_noting(&action, &note_doubt).await;
        }
        // A later refusal, say of a key that has expired since, does not undo an earlier try.
        result.map_err(|error| match in_doubt.load(Ordering::SeqCst) {
            true => error.uncertain().next_step(
                "A reply was lost, so the object may exist. Look for it in the console, and \
                 import or delete it before you apply again.",
            ),
            false => error,
        })
    }

    async fn create_noting(self, action: &Action, note: &(impl Fn(&Error) + Sync)) -> Result<Json> {
        let attempt = || async { self.attempt(Effect::Repeatable, action).await.inspect_err(note) };
        self.call.retry(Effect::Repeatable, attempt).await
    }

    async fn attempt(self, effect: Effect, action: &Action) -> Result<Json> {
        let (Client { wire, credentials, rate_limits, .. }, call) = (self.client, self.call);
        if let Some(limit) = rate_limits.get(action.name.as_str()) {
            limit.take_turn(call).await?;
        }
        let key = credentials.key(wire, call, None).await?;
        match wire.send(call, effect, action, &key).await {
            Err(error) if credentials.has_lapsed(&error) => {
                let renewed = credentials.key(wire, call, Some(&key)).await?;
                wire.send(call, effect, action, &renewed).await
            }
            result => result,
        }
    }
}
