//! Carries out plans and reads, and sees to it that whatever exists reaches state.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::reconcile::{disagreements, looked_up, refreshed, settled};
use crate::recovery::unfinished_state;
use crate::schema::Object;
use crate::served::{AnyClient, Job};
use crate::{
    Call, DataSourceType, Diagnostics, Error, Path, Provider, ResourceType, Result, TypeInfo,
    Value, plan,
};

/// An object as an engine stores it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub value: Value,
    pub private: Private,
}

impl Instance {
    pub fn id(&self) -> &str {
        self.value["id"].as_str().unwrap_or_default()
    }
}

/// What we keep with an object besides its attributes. Users' state holds it: only add to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    /// Imported and not updated since, so what the cloud never reports is still unknown.
    pub imported: bool,
    /// Its create failed after the object came to exist.
    pub unfinished: bool,
    /// Unfinished, and no update can finish it.
    pub beyond_repair: bool,
    /// See [`Call::remember`].
    pub notes: BTreeMap<String, String>,
}

impl Private {
    /// What an object of this schema starts with when it is imported.
    pub fn of_import(schema: &Object) -> Self {
        Self { imported: has_unread_input(schema), ..Self::default() }
    }
}

/// The result of an operation. An error does not mean that there is nothing to store.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What state must hold now; `None` if the object does not exist.
    pub instance: Option<Instance>,
    pub diagnostics: Diagnostics,
}

#[derive(Clone)]
pub(crate) enum Operation {
    Create { planned: Value },
    Read { id: String, prior: Option<Value> },
    Import { given: String },
    Update { id: String, prior: Value, planned: Value },
    Delete { id: String, prior: Value },
}

impl Provider {
    /// `timeout` overrides the type's own and the one in a `timeouts` block.
    pub async fn create(
        &self,
        resource: &'static ResourceType,
        planned: &Value,
        timeout: Option<Duration>,
    ) -> Outcome {
        let schema = resource.schema();
        let call = self.write_call(resource, "create", planned, timeout, Private::default());
        let operation = Operation::Create { planned: planned.clone() };
        let result = self.persevere(resource, &call, operation).await;
        let value = match (&result, call.id()) {
            (Ok(Some(actual)), _) => {
                call.set_unfinished(false);
                Some(accept(resource, &call, planned, actual))
            }
            (_, Some(id)) => {
                let known = unfinished_state(resource, &call, planned, &id);
                Some(self.look_again(resource, &call, &known).await.unwrap_or(known))
            }
            (_, None) => None,
        };
        let value = value.map(|value| schema.as_stored(&Value::Null, &value));
        let subject = value.as_ref().unwrap_or(planned).clone();
        self.outcome(resource, "create", &call, &[&subject], value, result.err())
    }

    pub async fn update(
        &self,
        resource: &'static ResourceType,
        prior: &Instance,
        planned: &Value,
        timeout: Option<Duration>,
    ) -> Outcome {
        let private = Private { imported: false, ..prior.private.clone() };
        if !private.unfinished && !plan::reaches_cloud(resource.schema(), &prior.value, planned) {
            let value = resource.schema().as_stored(&prior.value, planned);
            let instance = Some(Instance { value, private });
            return Outcome { instance, diagnostics: Diagnostics::default() };
        }
        let call = self.write_call(resource, "update", planned, timeout, prior.private.clone());
        let operation = Operation::Update {
            id: prior.id().to_owned(),
            prior: prior.value.clone(),
            planned: planned.clone(),
        };
        let result = self.persevere(resource, &call, operation).await;
        let value = match &result {
            Ok(Some(actual)) => {
                call.set_unfinished(false);
                call.set_imported(false);
                resource.schema().as_stored(&prior.value, &accept(resource, &call, planned, actual))
            }
            _ => (self.look_again(resource, &call, &prior.value).await)
                .unwrap_or_else(|| prior.value.clone()),
        };
        self.outcome(resource, "update", &call, &[&prior.value, planned], Some(value), result.err())
    }

    pub async fn delete(
        &self,
        resource: &'static ResourceType,
        prior: &Instance,
        timeout: Option<Duration>,
    ) -> Outcome {
        let call =
            self.write_call(resource, "delete", &prior.value, timeout, prior.private.clone());
        let operation = Operation::Delete { id: prior.id().to_owned(), prior: prior.value.clone() };
        let error = self.persevere(resource, &call, operation).await.err();
        let value = error.is_some().then(|| prior.value.clone());
        self.outcome(resource, "delete", &call, &[&prior.value], value, error)
    }

    /// Reads an object that is in state. This is the one read that a kept list may serve.
    pub async fn refresh(&self, resource: &'static ResourceType, prior: &Instance) -> Outcome {
        let call = self
            .call(resource.timeout("read", &prior.value), prior.private.clone())
            .for_refresh(self.has_written.clone());
        if self.connection().is_none() {
            call.warn(
                format!("Did not refresh {}", subject(resource, &prior.value)),
                "The provider's settings are not known until apply, so the plan rests on the state.",
            );
            return self.outcome(resource, "read", &call, &[], Some(prior.value.clone()), None);
        }
        let operation =
            Operation::Read { id: prior.id().to_owned(), prior: Some(prior.value.clone()) };
        let (value, error) = match self.run(resource, &call, operation).await {
            Ok(found) => {
                (found.map(|actual| refreshed(resource.schema(), &prior.value, &actual)), None)
            }
            Err(error) => (Some(prior.value.clone()), Some(error)),
        };
        self.outcome(resource, "read", &call, &[&prior.value], value, error)
    }

    /// Reads an object by what the user gave to `import`. A missing one is an error.
    pub async fn import(&self, resource: &'static ResourceType, given: &str) -> Outcome {
        let schema = resource.schema();
        let call = self.call(resource.timeout("read", &Value::Null), Private::of_import(schema));
        let found = self.run(resource, &call, Operation::Import { given: given.to_owned() }).await;
        let missing = || {
            Error::new("It does not exist.").next_step("Check the id and the provider's settings.")
        };
        let (value, error) = match found.and_then(|found| found.ok_or_else(missing)) {
            Ok(actual) => (Some(refreshed(schema, &Value::Null, &actual)), None),
            Err(error) => (None, Some(error)),
        };
        let named = Value::from_iter([("id".to_owned(), given.into())]);
        self.outcome(resource, "import", &call, &[&named], value, error)
    }

    /// Reads a data source.
    pub async fn look_up(&self, source: &'static DataSourceType, config: &Value) -> Outcome {
        let schema = source.schema();
        let call = self.call(source.timeout("read", config), Private::default());
        let lookup = async {
            let planned = plan::plan(schema, None, config, |_| Ok(()))?.planned;
            let (client, call) = (self.client()?, call.clone());
            detached(async move {
                let job = Job { schema, client: &*client, call: &call };
                Ok(looked_up(schema, &planned, &source.lookup.read(&job, &planned).await?))
            })
            .await
        };
        let result = lookup.await;
        self.outcome(
            source,
            "look up",
            &call,
            &[config],
            result.as_ref().ok().cloned(),
            result.err(),
        )
    }

    pub(crate) fn call(&self, timeout: Duration, private: Private) -> Call {
        Call::new(self.stop.clone(), timeout, private).among(self.waiters.clone())
    }

    fn write_call(
        &self,
        resource: &ResourceType,
        operation: &str,
        value: &Value,
        timeout: Option<Duration>,
        private: Private,
    ) -> Call {
        self.has_written.store(true, Ordering::SeqCst);
        self.call(timeout.unwrap_or_else(|| resource.timeout(operation, value)), private)
    }

    pub(crate) fn client(&self) -> Result<std::sync::Arc<AnyClient>> {
        self.connection().map(|connection| connection.client).ok_or_else(|| {
            Error::new("The provider's settings are not known yet.")
                .next_step("First apply what the settings depend on.")
        })
    }

    pub(crate) async fn run(
        &self,
        resource: &'static ResourceType,
        call: &Call,
        operation: Operation,
    ) -> Result<Option<Value>> {
        let (client, call) = (self.client()?, call.clone());
        detached(async move {
            let (job, code) = (
                Job { schema: resource.schema(), client: &*client, call: &call },
                &resource.operations,
            );
            match operation {
                Operation::Create { planned } => code.create(&job, &planned).await.map(Some),
                Operation::Read { id, prior } => code.read(&job, &id, prior.as_ref()).await,
                Operation::Import { given } => {
                    code.read(&job, &code.import_id(job.client, &given)?, None).await
                }
                Operation::Update { id, prior, planned } => {
                    code.update(&job, &id, &prior, &planned).await.map(Some)
                }
                Operation::Delete { id, prior } => {
                    code.delete(&job, &id, &prior).await.map(|()| None)
                }
            }
        })
        .await
    }

    /// `involved` are the values whose secrets an error might quote; the first names the object.
    fn outcome(
        &self,
        info: &TypeInfo,
        verb: &str,
        call: &Call,
        involved: &[&Value],
        value: Option<Value>,
        error: Option<Error>,
    ) -> Outcome {
        let (mut private, mut diagnostics) = call.finish();
        if let Some(error) = error {
            private.beyond_repair |= private.unfinished && error.is_beyond_repair();
            let subject = subject(info, involved.first().unwrap_or(&&Value::Null));
            diagnostics.0.push(error.diagnostic(format!("Cannot {verb} {subject}")));
        }
        let credentials =
            self.connection().map(|connection| connection.secrets).unwrap_or_default();
        let secrets = involved.iter().flat_map(|value| info.schema().secrets(value));
        diagnostics.mask(secrets.chain(credentials.iter().map(crate::Secret::expose)));
        Outcome { instance: value.map(|value| Instance { value, private }), diagnostics }
    }
}

/// Runs resource code as a task of its own: an engine that hangs up then cannot abandon a write
/// halfway, and a panic fails one call instead of all.
pub(crate) async fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    tokio::spawn(work).await.unwrap_or_else(|panic| {
        Err(Error::new(format!("Ironbridge failed: {panic}."))
            .next_step("This is a bug; please report it."))
    })
}

fn has_unread_input(object: &Object) -> bool {
    let mut attributes = object.attributes.iter();
    attributes.any(|each| each.not_read_back || each.shape.nested().is_some_and(has_unread_input))
}

/// The state after a successful write.
fn accept(resource: &ResourceType, call: &Call, planned: &Value, actual: &Value) -> Value {
    for attribute in disagreements(resource.schema(), planned, actual) {
        call.warn_at(
            Path::default().attribute(&attribute.name),
            format!("The cloud changed {} of {}", attribute.name, subject(resource, actual)),
            "It accepted the value but reports another. The next refresh shows the difference.",
        );
    }
    let mut state = settled(resource.schema(), planned, actual);
    state.insert("id", actual["id"].clone());
    state
}

/// How messages name an object: "HA rule 'web'".
fn subject(info: &TypeInfo, value: &Value) -> String {
    let identity = info.schema().identity().map(|attribute| attribute.of(value));
    let candidates = [&value["id"], &value["name"]].into_iter().chain(identity);
    let noun = info.definition.noun;
    match candidates.filter_map(Value::as_str).find(|label| !label.is_empty()) {
        Some(label) => format!("{noun} '{label}'"),
        None => format!("the {noun}"),
    }
}
