//! The one implementation of all six resources.

mod annotations;
mod create;
mod delete;
mod foresee;
mod list;
mod plan;
mod server_defaults;
mod update;

use std::borrow::Cow;
use std::marker::PhantomData;

use ironbridge_core::prelude::*;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value as Json, json};

use crate::client::{Client, Operation};
use crate::kind::{Collection, Kind, Role};
use crate::wire;

/// The attributes that `C` describes. They stay JSON, since nothing here treats any one type's.
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct OnPrem<C> {
    attributes: Json,
    #[serde(skip)]
    collection: PhantomData<C>,
}

impl<C> From<Json> for OnPrem<C> {
    fn from(attributes: Json) -> Self {
        Self { attributes, collection: PhantomData }
    }
}

impl<C: Collection> JsonSchema for OnPrem<C> {
    fn schema_name() -> Cow<'static, str> {
        C::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = C::json_schema(generator);
        // The API may leave out any block that holds only zero values.
        let mut mark_blocks = RecursiveTransform(|part: &mut Schema| {
            if part.get("properties").is_some() {
                omitted_when_empty(part);
            }
        });
        mark_blocks.transform(&mut schema);
        schema
    }
}

#[async_trait]
impl<C: Collection> Resource for OnPrem<C> {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        C::KIND.definition()
    }

    fn plan(client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        plan::adjust(&C::KIND, client, draft)
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        foresee::validate(&C::KIND, client, call, proposal, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        list::all(&C::KIND, client, call).await
    }

    fn import_id(client: &Client, given: &str) -> Result<String> {
        C::KIND.import_id(given, default_project(client))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let name = &C::KIND.name_of(&planned.attributes)?;
        let job = Job { kind: &C::KIND, client, call, name };
        job.create(&planned.attributes).await.map(Self::from)
    }

    async fn read(
        client: &Client,
        call: &Call,
        name: &str,
        _prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let job = Job { kind: &C::KIND, client, call, name };
        Ok(client.read(call, name).await?.map(|object| job.state_of(&object).into()))
    }

    async fn update(
        client: &Client,
        call: &Call,
        name: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let job = Job { kind: &C::KIND, client, call, name };
        client.await_earlier_operation(call).await?;
        let (prior, planned) = (&prior.attributes, &planned.attributes);
        let updated = match call.is_unfinished() {
            true => job.resume_create(prior, planned).await,
            false => job.update(prior, planned).await,
        };
        updated.map(Self::from)
    }

    async fn delete(client: &Client, call: &Call, name: &str, prior: Self) -> Result<()> {
        Job { kind: &C::KIND, client, call, name }.delete(prior.attributes).await
    }
}

/// One step in the life of one object. Attributes are called `prior` or `planned`, and what the
/// API holds `current` or `object`.
struct Job<'a> {
    kind: &'a Kind,
    client: &'a Client,
    call: &'a Call,
    name: &'a str,
}

impl Job<'_> {
    fn state_of(&self, object: &Json) -> Json {
        let mut state = wire::from_api(self.kind.schema(), object);
        server_defaults::hide(self.call, self.kind.schema(), &mut state);
        for (attribute, id) in wire::entries(&self.kind.attributes_in(self.name)) {
            state[attribute] = id.clone();
        }
        // State keeps its own value of these two, so they only serve an import.
        state["annotations"] = json!({});
        if self.kind.role != Role::AdminCluster {
            state["deletion_policy"] = json!(self.client.deletion_policy);
        }
        state
    }

    /// Waits for a write, and returns the object as it then is.
    async fn outcome(&self, operation: Operation) -> Result<Json> {
        let reported = self.client.finish(self.call, operation).await?.outcome()?;
        let current = self.client.read(self.call, self.name).await?;
        current.or(reported.is_object().then_some(reported)).ok_or_else(gone)
    }
}

/// The query that turns off preflight checks.
fn skipped_validations(planned: &Json) -> Vec<(&'static str, String)> {
    let checks = wire::items(&planned["skip_validations"]).iter().filter_map(Json::as_str);
    checks.map(|check| ("skipValidations", check.to_owned())).collect()
}

fn default_project(client: &Client) -> Result<&str> {
    client.project.as_deref().ok_or_else(|| {
        Error::new("No project is given.")
            .at("project")
            .next_step("Set `project` on the resource or on the provider, or set GOOGLE_PROJECT.")
    })
}

fn gone() -> Error {
    Error::new("It no longer exists.").next_step("Refresh the state, then apply again.")
}
