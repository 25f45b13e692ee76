//! Asks Google what it would make of a write, without making it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::failure::{self, ALREADY_EXISTS, NOT_FOUND, PERMISSION_DENIED};
use super::{Client, Operation, Request};
use crate::wire::items;

pub(super) const PARAMETER: &str = "validateOnly";
/// Checks on the premises take minutes, and a plan gets only what Google knows sooner.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// The codes that are about the request itself, as a reply and as an operation gives them.
const REFUSALS: [(&str, u8); 3] =
    [("INVALID_ARGUMENT", 3), ("FAILED_PRECONDITION", 9), ("OUT_OF_RANGE", 11)];

pub enum Verdict {
    /// Google has not objected, or has not said.
    NoObjection,
    NameIsTaken,
    Refused(String),
}

/// What the validations of one plan have in common.
#[derive(Default)]
pub struct Foresight {
    /// The clusters that the plan creates or changes.
    changing: Mutex<HashSet<String>>,
    /// The methods and collections for which the login may not ask, or whose parent is missing.
    pointless: Mutex<HashSet<String>>,
    has_waited_in_vain: AtomicBool,
}

impl Foresight {
    pub fn changing(&self) -> MutexGuard<'_, HashSet<String>> {
        self.changing.lock().expect("nothing panics under this lock")
    }

    fn pointless(&self) -> MutexGuard<'_, HashSet<String>> {
        self.pointless.lock().expect("nothing panics under this lock")
    }
}

impl Client {
    /// Whether Google would answer a validation of this method in this collection.
    pub fn may_validate(&self, method: &reqwest::Method, collection: &str) -> bool {
        !self.foresight.pointless().contains(&format!("{method} {collection}"))
    }

    /// Sends a create or an update in `collection` as a mere validation, once.
    pub async fn validate(
        &self,
        call: &Call,
        collection: &str,
        mut request: Request<'_>,
    ) -> Result<Verdict> {
        request.query.push((PARAMETER, "true".to_owned()));
        let error = match self.send(call, &request).await {
            Ok(operation) => return self.verdict_of(call, Operation(operation)).await,
            Err(error) => error,
        };
        match error.code() {
            Some(ALREADY_EXISTS) => Ok(Verdict::NameIsTaken),
            Some(code) if REFUSALS.iter().any(|(name, _)| *name == code) => {
                Ok(Verdict::Refused(error.to_string()))
            }
            Some(PERMISSION_DENIED | NOT_FOUND) => {
                self.foresight.pointless().insert(format!("{} {collection}", request.method));
                Ok(Verdict::NoObjection)
            }
            _ => Err(error),
        }
    }

    async fn verdict_of(&self, call: &Call, mut operation: Operation) -> Result<Verdict> {
        let has_waited_in_vain = &self.foresight.has_waited_in_vain;
        if !operation.is_done() && !has_waited_in_vain.load(Ordering::Relaxed) {
            let (call, name) = (&call.with_timeout(LONGEST_WAIT), operation.name());
            // A list that a refresh has kept would show the same state each time.
            let look = || async {
                Ok(self.get(call, name).await?.map(Operation).filter(Operation::is_done))
            };
            match self.poll(call, "the validation", look).await {
                Ok(finished) => operation = finished,
                Err(_) => has_waited_in_vain.store(true, Ordering::Relaxed),
            }
        }
        let status = &operation.0["error"];
        let has_findings = |detail: &Json| detail["validationCheck"].is_object();
        let is_refusal = REFUSALS.iter().any(|(_, number)| status["code"] == *number)
            || items(&status["details"]).iter().any(has_findings);
        Ok(match is_refusal {
            true => Verdict::Refused(format!("Google answered: {}", failure::describe(status))),
            false => Verdict::NoObjection,
        })
    }
}
