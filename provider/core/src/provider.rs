//! One configured provider: what an engine's connection talks to.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, RwLock};

use tokio_util::sync::CancellationToken;

use crate::foresight::Foresight;
use crate::headcount::Headcount;
use crate::served::AnyClient;
use crate::{
    Action, Cloud, Diagnostics, Error, Instance, Plan, PlannedChange, Realm, ResourceType, Result,
    Secret, Value, plan,
};

/// Settings, kept lists and cancellation belong to a provider, never to the process: under the
/// sandbox one process serves many.
pub struct Provider {
    pub cloud: &'static Cloud,
    pub realm: Realm,
    pub(crate) waiters: Arc<Headcount>,
    connection: RwLock<Option<Connection>>,
    pub(crate) stop: CancellationToken,
    /// Set at the first write of any kind, after which no kept list is trusted.
    pub(crate) has_written: Arc<AtomicBool>,
    pub(crate) foresight: Arc<Foresight>,
}

#[derive(Clone)]
pub(crate) struct Connection {
    pub client: Arc<AnyClient>,
    pub secrets: Arc<[Secret]>,
}

impl Provider {
    pub fn new(cloud: &'static Cloud, realm: Realm) -> Self {
        Self {
            cloud,
            realm,
            waiters: Arc::default(),
            connection: RwLock::default(),
            stop: CancellationToken::new(),
            has_written: Arc::default(),
            foresight: Arc::default(),
        }
    }

    /// Checks the provider block as written. A blank setting counts as unset.
    pub fn validate_settings(&self, config: &Value) -> Diagnostics {
        let schema = self.cloud.settings();
        let written = schema.build(|setting| match setting.of(config) {
            blank if blank.as_str() == Some("") => Value::Null,
            other => other.clone(),
        });
        let mut problems = schema.validate(&written);
        problems.mask(schema.secrets(config));
        problems
    }

    /// Takes the provider block. With unknown settings it succeeds, but only planning works.
    pub fn configure(&self, config: &Value) -> Diagnostics {
        let schema = self.cloud.settings();
        let failed = |error: Error| {
            error.diagnostic(format!("Cannot configure the {} provider", self.cloud.name))
        };
        let settings = match self.realm.resolve(schema, config) {
            Ok(settings) => settings,
            Err(error) => return failed(error).into(),
        };
        let secrets = schema.secrets(&settings);
        // Values from the environment have not been checked yet; warnings have been given.
        let mut problems = schema.validate(&settings);
        problems.0.retain(|problem| problem.severity == crate::Severity::Error);
        let mut connection = None;
        if problems.0.is_empty() && settings.is_known() {
            match (self.cloud.connect)(schema, &settings, &self.realm) {
                Ok(client) => {
                    let secrets = secrets.iter().map(|&secret| secret.into()).collect();
                    connection = Some(Connection { client, secrets });
                }
                Err(error) => problems.0.push(failed(error)),
            }
        }
        *self.connection.write().expect("nothing panics under this lock") = connection;
        problems.mask(secrets);
        problems
    }

    /// Ends all waiting. Writes that were sent still return, and their results are reported.
    pub fn stop(&self) {
        self.stop.cancel();
    }

    /// Reads state as it was stored, under `stored_version`, into today's schema.
    pub fn open_state(
        &self,
        resource: &ResourceType,
        stored_version: i64,
        mut state: Value,
    ) -> Result<Value> {
        let (stored, ours) = (self.realm.own_version(stored_version)?, resource.definition.version);
        if stored > ours {
            let reason =
                format!("The state has schema version {stored}; the newest known is {ours}.");
            return Err(Error::new(reason).next_step("Upgrade Ironbridge."));
        }
        if stored < ours {
            resource.operations.upgrade(stored, &mut state);
        }
        self.foresight.saw_in_state(state["id"].as_str().unwrap_or_default());
        resource.schema().conform(state)
    }

    /// Decides what it takes to get from `prior` to `config`. It sends no request.
    pub fn plan(
        &self,
        resource: &ResourceType,
        prior: Option<&Instance>,
        config: &Value,
    ) -> Result<Plan, Diagnostics> {
        let mut plan = self.plan_without_validation(resource, prior, config)?;
        let connection = self.connection().filter(|_| plan.action != Action::NoChange);
        let Some(connection) = connection else { return Ok(plan) };
        let is_replacement = plan.action == Action::Replace;
        let create = is_replacement.then(|| self.plan_without_validation(resource, None, config));
        let create = create.and_then(Result::ok);
        let change = PlannedChange {
            prior: prior.filter(|_| !is_replacement).map_or(&Value::Null, |prior| &prior.value),
            planned: &create.as_ref().unwrap_or(&plan).planned,
            is_replacement,
        };
        let mut diagnostics = resource.operations.validate_plan(&*connection.client, &change);
        diagnostics.mask(resource.schema().secrets(config));
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
        plan.warnings.0.extend(diagnostics.0);
        Ok(plan)
    }

    /// [`Provider::plan`] without [`crate::Resource::validate_plan`].
    pub(crate) fn plan_without_validation(
        &self,
        resource: &ResourceType,
        prior: Option<&Instance>,
        config: &Value,
    ) -> Result<Plan, Diagnostics> {
        let client = self.connection().map(|connection| connection.client);
        let adjust = |draft: &mut crate::Draft| resource.operations.plan(client.as_deref(), draft);
        plan::plan(resource.schema(), prior, config, adjust).map_err(|error| {
            let summary = format!("Cannot plan the {}", resource.definition.noun);
            let mut problems = Diagnostics::from(error.diagnostic(summary));
            problems.mask(resource.schema().secrets(config));
            problems
        })
    }

    pub(crate) fn connection(&self) -> Option<Connection> {
        self.connection.read().expect("nothing panics under this lock").clone()
    }
}
