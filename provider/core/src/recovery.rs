//! Takes a write up again after a failure that leaves its outcome in doubt.
//!
//! A client repeats only the requests that are safe to repeat. After any other, the life cycle does
//! at once what the user's next run would: it looks at the cloud, and goes on from what it finds.

use std::sync::Mutex;

use crate::error::Nature;
use crate::lifecycle::Operation;
use crate::reconcile::{refreshed, settled};
use crate::{Call, Effect, Error, Provider, ResourceType, Result, Value};

impl Provider {
    /// Runs a create, an update or a delete until it is done, or has failed for good.
    pub(crate) async fn persevere(
        &self,
        resource: &'static ResourceType,
        call: &Call,
        first: Operation,
    ) -> Result<Option<Value>> {
        let next = Mutex::new(first);
        let attempt = || async {
            let operation = next.lock().expect("nothing panics under this lock").clone();
            let error = match self.run(resource, call, operation.clone()).await {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let Some(rest) = self.what_is_left(resource, call, operation, &error).await else {
                return Err(error.certain());
            };
            *next.lock().expect("nothing panics under this lock") = rest;
            Err(error.transient())
        };
        call.retry(Effect::Once, attempt).await
    }

    /// `None` if there is no safe way on.
    async fn what_is_left(
        &self,
        resource: &'static ResourceType,
        call: &Call,
        failed: Operation,
        error: &Error,
    ) -> Option<Operation> {
        match (&failed, call.id()) {
            _ if call.is_over() => None,
            // The resource has looked for itself, and found that nothing was made.
            (Operation::Create { .. }, None) if error.nature() == Nature::Transient => Some(failed),
            _ if !error.is_uncertain() => None,
            // One that exists may be somebody else's, and is for the user to import.
            (Operation::Create { .. }, None) => {
                let look = Operation::Import { given: error.import_id()?.to_owned() };
                let found = self.run(resource, &call.for_recovery(), look).await;
                matches!(found, Ok(None)).then_some(failed)
            }
            (Operation::Create { planned }, Some(id)) => {
                let known = unfinished_state(resource, call, planned, &id);
                let prior = self.look_again(resource, call, &known).await?;
                let planned = settled(resource.schema(), planned, &prior);
                Some(Operation::Update { id, prior, planned })
            }
            (Operation::Update { id, prior, planned }, _) => {
                let prior = self.look_again(resource, call, prior).await?;
                Some(Operation::Update { id: id.clone(), prior, planned: planned.clone() })
            }
            (Operation::Delete { .. }, _) => Some(failed),
            (Operation::Read { .. } | Operation::Import { .. }, _) => None,
        }
    }

    /// What the cloud holds after a failed write, if it says. Not even a not-found means that the
    /// object is gone here: a new one may just not be visible yet.
    pub(crate) async fn look_again(
        &self,
        resource: &'static ResourceType,
        call: &Call,
        known: &Value,
    ) -> Option<Value> {
        let id = known["id"].as_str().unwrap_or_default().to_owned();
        let operation = Operation::Read { id, prior: Some(known.clone()) };
        let actual = self.run(resource, &call.for_recovery(), operation).await.ok()??;
        Some(refreshed(resource.schema(), known, &actual))
    }
}

/// Marks the object of a create as unfinished, and gives what is known of it.
pub(crate) fn unfinished_state(
    resource: &ResourceType,
    call: &Call,
    planned: &Value,
    id: &str,
) -> Value {
    call.set_unfinished(true);
    let mut known = settled(resource.schema(), planned, &call.learned());
    known.insert("id", id);
    known
}
