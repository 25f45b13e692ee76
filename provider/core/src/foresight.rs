//! Asks the cloud, during a plan, about what would fail or hurt at apply. It never alters the plan.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use crate::lifecycle::detached;
use crate::schema::Object;
use crate::served::Job;
use crate::{
    Action, Diagnostics, Error, Instance, Plan, Private, Provider, ResourceType, Secret, Value,
};

/// A plan is worth more than its warnings, so it waits no longer than this for them.
const PATIENCE: Duration = Duration::from_secs(10);
/// A look that takes longer than this is the last to ask the cloud. It may have passed over
/// failures of its own, so its success does not say that the cloud answered.
const SLOW_ANSWER: Duration = Duration::from_secs(5);
/// The same for a look that fails. A refusal comes sooner than this; retries do not.
const SLOW_FAILURE: Duration = Duration::from_secs(1);

/// A create or an update in place, as planned. Any value in it may be unknown.
pub struct Proposal<'a> {
    /// Null on a create.
    pub prior: &'a Value,
    pub planned: &'a Value,
    /// Tells an attribute that is left to the cloud from one that is not known yet.
    pub config: &'a Value,
    schema: &'a Object,
    foresight: &'a Foresight,
}

impl Proposal<'_> {
    pub fn is_create(&self) -> bool {
        self.prior.is_null()
    }

    /// Whether the attribute gets a new value, as on a create any does that is not null.
    pub fn sets(&self, name: &str) -> bool {
        let attribute = self.schema.attribute(name);
        let attribute = attribute.unwrap_or_else(|| panic!("no attribute is called {name}"));
        !attribute.same(&self.planned[name], &self.prior[name])
    }

    /// Whether the engine has shown us an object with this id in its state. A replacement is
    /// planned as a plain create, and must not be warned of the object that it replaces.
    pub fn is_in_state(&self, id: &str) -> bool {
        self.foresight.ids_in_state().contains(id)
    }
}

/// What one provider's looks have in common.
#[derive(Default)]
pub(crate) struct Foresight {
    ids_in_state: Mutex<HashSet<String>>,
    /// Set once the cloud has kept one look waiting, so that it keeps no other.
    is_given_up: AtomicBool,
}

impl Foresight {
    pub fn saw_in_state(&self, id: &str) {
        self.ids_in_state().insert(id.to_owned());
    }

    fn ids_in_state(&self) -> std::sync::MutexGuard<'_, HashSet<String>> {
        self.ids_in_state.lock().expect("nothing panics under this lock")
    }
}

impl Provider {
    /// What the cloud would refuse of `plan`, or would do that the user may not expect.
    ///
    /// Terraform plans each change again while it applies. After the first write that is known
    /// to be so, and a warning would come too late.
    pub async fn foresee(
        &self,
        resource: &'static ResourceType,
        prior: Option<&Instance>,
        plan: &Plan,
    ) -> Diagnostics {
        let is_of_use = matches!(plan.action, Action::Create | Action::Update)
            && !self.has_written.load(Ordering::SeqCst);
        let Some(connection) =
            self.connection().filter(|it| is_of_use && (self.cloud.may_foresee)(&*it.client))
        else {
            return Diagnostics::default();
        };
        let is_given_up = self.foresight.is_given_up.load(Ordering::SeqCst);
        let private = prior.map_or_else(Private::default, |prior| prior.private.clone());
        // With no time at all, a look still finds what needs no request.
        let patience = if is_given_up { Duration::ZERO } else { PATIENCE };
        let call = self.call(patience, private).for_refresh(self.has_written.clone());
        let state = prior.map_or(&Value::Null, |prior| &prior.value);
        let schema = resource.schema();
        let look = {
            let values = [state, &plan.planned, &plan.config].map(Value::clone);
            let (client, foresight) = (connection.client, self.foresight.clone());
            async move {
                let [prior, planned, config] = &values;
                let proposal = Proposal { prior, planned, config, schema, foresight: &foresight };
                let job = Job { schema, client: &*client, call: &call };
                let mut findings = Diagnostics::default();
                let started = Instant::now();
                // The call's own limit does not end a login, which is sent as a write.
                let look = resource.operations.foresee(&job, &proposal, &mut findings);
                let outcome = timeout(patience, look).await;
                let outcome = outcome.unwrap_or_else(|elapsed| Err(Error::new(elapsed)));
                if let Err(error) = &outcome {
                    log::debug!("cannot check the {}: {error}", resource.definition.noun);
                }
                let bearable = if outcome.is_ok() { SLOW_ANSWER } else { SLOW_FAILURE };
                foresight.is_given_up.fetch_or(started.elapsed() > bearable, Ordering::SeqCst);
                Ok(findings)
            }
        };
        let mut findings = detached(look).await.unwrap_or_default();
        let secrets = [state, &plan.planned].into_iter().flat_map(|value| schema.secrets(value));
        findings.mask(secrets.chain(connection.secrets.iter().map(Secret::expose)));
        findings
    }
}
