//! Creates an object so that, whatever goes wrong, it ends in state and exists only once.
//!
//! The API has no request id. The name is the only handle on a create whose reply was lost.

use std::sync::atomic::{AtomicBool, Ordering};

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde_json::Value as Json;

use super::{Job, server_defaults, skipped_validations};
use crate::client::{ALREADY_EXISTS, Operation, Request};
use crate::wire;

impl Job<'_> {
    pub(super) async fn create(&self, planned: &Json) -> Result<Json> {
        // Only if the name is free now can an object that turns up later be ours.
        let Some(current) = self.client.get(self.call, self.name).await? else {
            return self.create_anew(planned).await;
        };
        let prior = self.reclaim(&current).ok_or_else(|| self.name_is_taken())?;
        self.call.created(self.name);
        self.call.warn(
            format!("Took over the {} {}", self.kind.noun, self.name),
            "Google cannot delete an admin cluster, so it is brought in line with the \
             configuration instead of being replaced.",
        );
        self.resume_create(&prior, planned).await
    }

    /// Carries on where a create failed, timed out or was interrupted.
    pub(super) async fn resume_create(&self, prior: &Json, planned: &Json) -> Result<Json> {
        match self.once_provisioned().await? {
            None => self.create_anew(planned).await,
            Some(_) => self.healthy_state(planned, &self.repair(prior, planned).await?),
        }
    }

    async fn create_anew(&self, planned: &Json) -> Result<Json> {
        let Some(operation) = self.post(planned).await? else {
            let Some(object) = self.once_provisioned().await? else {
                self.call.nothing_was_created();
                return Err(Error::new("Google began to create it, then removed it again.")
                    .next_step("The operations of its location, in Google's console, show why."));
            };
            return self.healthy_state(planned, &object);
        };
        let finished = self.client.finish(self.call, operation).await?;
        match self.outcome(finished).await {
            Ok(object) => self.healthy_state(planned, &object),
            Err(error) => match self.client.get(&self.call.for_recovery(), self.name).await {
                Ok(None) => {
                    self.call.nothing_was_created();
                    Err(error)
                }
                _ => Err(error.next_step("It is kept in state. Fix the cause, then apply again.")),
            },
        }
    }

    /// Has Google begin, and records the id. There is no operation if its reply was lost.
    async fn post(&self, planned: &Json) -> Result<Option<Operation>> {
        let id_parameter = self.kind.id_parameter();
        let request = self.create_request(&id_parameter, planned);

        // A name exists only once, so sending again cannot make a second object.
        let in_doubt = AtomicBool::new(false);
        let attempt = || async {
            let started = self.client.start(self.call, &request).await;
            in_doubt.fetch_or(started.as_ref().is_err_and(Error::is_uncertain), Ordering::Relaxed);
            started
        };
        let error = match self.call.retry(Effect::Repeatable, attempt).await {
            Ok(operation) => {
                self.call.created(self.name);
                return Ok(Some(operation));
            }
            Err(error) if in_doubt.load(Ordering::Relaxed) => error,
            Err(error) if error.code() == Some(ALREADY_EXISTS) => return Err(self.name_is_taken()),
            Err(error) => return Err(error),
        };
        match self.client.get(&self.call.for_recovery(), self.name).await {
            Ok(Some(current)) if !self.holds(&current, planned) => Err(self.name_is_taken()),
            Ok(Some(_)) => {
                self.call.created(self.name);
                Ok(None)
            }
            Ok(None) if !error.is_uncertain() && error.code() != Some(ALREADY_EXISTS) => Err(error),
            // It may exist, or may yet. If it never does, the next apply creates it.
            _ => {
                self.call.created(self.name);
                Err(error.next_step("It may exist, so it is kept in state. Apply again."))
            }
        }
    }

    pub(super) fn create_request<'r>(
        &'r self,
        id_parameter: &'r str,
        planned: &Json,
    ) -> Request<'r> {
        let (collection, id) = self.name.rsplit_once('/').unwrap_or_default();
        let mut body = wire::to_api(self.kind.schema(), planned);
        if let Some(annotations) = planned.get("annotations") {
            body["annotations"] = annotations.clone();
        }
        let mut query = skipped_validations(planned);
        query.push((id_parameter, id.to_owned()));
        Request { method: Method::POST, name: collection, query, body: Some(body) }
    }

    /// Whether the object has all that we sent, and so is not someone else's of the same moment.
    fn holds(&self, current: &Json, planned: &Json) -> bool {
        let schema = self.kind.schema();
        let gaps = server_defaults::gaps(schema, planned, &wire::from_api(schema, current));
        let is_there = |(key, value): (&String, &Json)| current["annotations"][key] == *value;
        gaps.iter().all(|gap| gap.is_addition)
            && wire::entries(&planned["annotations"]).all(is_there)
    }

    /// The last state of this very object, if this process has just dropped it. That is how
    /// Terraform replaces a tainted object, and nothing else passes from the delete to the create.
    fn reclaim(&self, current: &Json) -> Option<Json> {
        let mut left = self.client.left_running.lock().expect("nothing panics under this lock");
        // A create that was cut short may have stored the name before any uid.
        left.remove(self.name).filter(|it| it["uid"].is_null() || it["uid"] == current["uid"])
    }

    async fn once_provisioned(&self) -> Result<Option<Json>> {
        let look = || async {
            let current = self.client.read(self.call, self.name).await?;
            Ok(current.as_ref().is_none_or(|it| it["state"] != "PROVISIONING").then_some(current))
        };
        self.client.poll(self.call, "its creation to end", look).await
    }

    fn healthy_state(&self, planned: &Json, object: &Json) -> Result<Json> {
        if object["state"] == "ERROR" {
            let reason = object["status"]["errorMessage"].as_str().unwrap_or("no reason was given");
            return Err(Error::new(format!("Google reports it in the state ERROR: {reason}"))
                .next_step("It is kept in state. Fix the cause, then apply again."));
        }
        let all: Vec<_> = self.kind.schema().attributes.iter().collect();
        Ok(self.state_after_writing(&all, planned, object))
    }

    fn name_is_taken(&self) -> Error {
        Error::new(format!("{} exists already.", self.name)).importable_as(self.name).next_step(
            "If Terraform holds it as tainted, run `terraform untaint ADDRESS` and apply again. \
             Otherwise choose another name, or import it:",
        )
    }
}
