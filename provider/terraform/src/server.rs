//! The protocol's calls: each decodes its values, asks the core, and encodes the answer.

use std::sync::Arc;

use futures_util::stream;
use ironbridge_core::schema::Object;
use ironbridge_core::{
    Change, DataSourceType, Diagnostics, Error, Instance, Outcome, Path, Provider, ResourceType,
    TypeInfo, Value,
};
use tfplugin_proto as proto;
use tonic::{Request, Response, Status};

use crate::{codec, diagnostics, identity, listing, private, schema};

type Reply<T> = Result<Response<T>, Status>;

/// One provider, as the protocol's `Provider` service.
#[derive(Clone)]
pub struct Server {
    provider: Arc<Provider>,
}

impl Server {
    pub fn new(provider: Arc<Provider>) -> Self {
        Self { provider }
    }

    fn resource(&self, name: &str) -> Result<&'static ResourceType, Status> {
        self.provider.cloud.resource(name).ok_or_else(|| not_served(name))
    }

    fn data_source(&self, name: &str) -> Result<&'static DataSourceType, Status> {
        self.provider.cloud.data_source(name).ok_or_else(|| not_served(name))
    }

    fn open_state(
        &self,
        resource: &ResourceType,
        version: i64,
        stored: Option<&proto::RawState>,
    ) -> Result<Value, Error> {
        self.provider.open_state(resource, version, parse_stored(stored)?)
    }
}

#[tonic::async_trait]
impl proto::provider_server::Provider for Server {
    async fn get_provider_schema(&self, _: Request<proto::Empty>) -> Reply<proto::ProviderSchema> {
        Ok(Response::new(schema::provider(self.provider.cloud, &self.provider.realm)))
    }

    async fn get_resource_identity_schemas(
        &self,
        _: Request<proto::Empty>,
    ) -> Reply<proto::IdentitySchemas> {
        Ok(Response::new(schema::identities(self.provider.cloud)))
    }

    async fn get_functions(&self, _: Request<proto::Empty>) -> Reply<proto::Empty> {
        Ok(Response::new(proto::Empty {}))
    }

    async fn validate_provider_config(
        &self,
        request: Request<proto::ValidateProviderRequest>,
    ) -> Reply<proto::ValidateProviderResponse> {
        let config = decode(self.provider.cloud.settings(), &request.get_ref().config)?;
        let diagnostics = diagnostics::encode(self.provider.validate_settings(&config));
        Ok(Response::new(proto::ValidateProviderResponse { diagnostics }))
    }

    async fn validate_resource_config(
        &self,
        request: Request<proto::TypedConfig>,
    ) -> Reply<proto::Verdict> {
        validate(self.resource(&request.get_ref().type_name)?, request.get_ref())
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<proto::TypedConfig>,
    ) -> Reply<proto::Verdict> {
        validate(self.data_source(&request.get_ref().type_name)?, request.get_ref())
    }

    async fn configure_provider(
        &self,
        request: Request<proto::ConfigureRequest>,
    ) -> Reply<proto::Verdict> {
        let config = decode(self.provider.cloud.settings(), &request.get_ref().config)?;
        Ok(Response::new(proto::Verdict {
            diagnostics: diagnostics::encode(self.provider.configure(&config)),
        }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<proto::UpgradeRequest>,
    ) -> Reply<proto::StateResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.type_name)?;
        Ok(Response::new(
            match self.open_state(resource, request.version, request.stored.as_ref()) {
                Ok(state) => {
                    proto::StateResponse { state: codec::encode(&state), diagnostics: Vec::new() }
                }
                Err(error) => {
                    proto::StateResponse { state: None, diagnostics: unreadable(resource, error) }
                }
            },
        ))
    }

    async fn upgrade_resource_identity(
        &self,
        request: Request<proto::UpgradeRequest>,
    ) -> Reply<proto::UpgradeIdentityResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.type_name)?;
        // State from OpenTofu or an older provider has no identity. The next read gives it one.
        let stored = request.stored.filter(|stored| !stored.json.is_empty());
        let upgrade = |stored| identity::schema(resource).conform(parse_stored(Some(&stored))?);
        Ok(Response::new(match stored.map_or(Ok(Value::Null), upgrade) {
            Ok(value) => proto::UpgradeIdentityResponse {
                identity: Some(proto::Identity { data: codec::encode(&value) }),
                diagnostics: Vec::new(),
            },
            Err(error) => proto::UpgradeIdentityResponse {
                identity: None,
                diagnostics: unreadable(resource, error),
            },
        }))
    }

    async fn move_resource_state(
        &self,
        request: Request<proto::MoveRequest>,
    ) -> Reply<proto::MoveResponse> {
        let request = request.into_inner();
        let target = self.resource(&request.target_type_name)?;
        let state = match self.provider.cloud.resource(&request.source_type_name) {
            Some(source) if source.is_same_resource(target) => {
                self.open_state(target, request.source_version, request.source_state.as_ref())
            }
            _ => Err(Error::new(format!(
                "It belongs to a {}, another kind of object.",
                request.source_type_name
            ))),
        };
        Ok(Response::new(match state {
            Ok(state) => proto::MoveResponse {
                state: codec::encode(&state),
                diagnostics: Vec::new(),
                private: request.source_private,
                identity: identity::of(target, &state, None),
            },
            Err(error) => {
                proto::MoveResponse { diagnostics: unreadable(target, error), ..Default::default() }
            }
        }))
    }

    async fn read_resource(
        &self,
        request: Request<proto::ReadRequest>,
    ) -> Reply<proto::ReadResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.type_name)?;
        let outcome = match instance(resource, &request.state, &request.private)? {
            Some(prior) => self.provider.refresh(resource, &prior).await,
            None => Outcome::default(),
        };
        let Encoded { state, private, identity, diagnostics } =
            Encoded::new(resource, outcome, request.identity);
        Ok(Response::new(proto::ReadResponse { state, diagnostics, private, identity }))
    }

    async fn plan_resource_change(
        &self,
        request: Request<proto::PlanRequest>,
    ) -> Reply<proto::PlanResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.type_name)?;
        let prior = instance(resource, &request.prior, &request.private)?;
        let config = decode(resource.schema(), &request.config)?;
        let mut response = proto::PlanResponse {
            planned: codec::encode(&Value::Null),
            legacy_type_system: resource.is_legacy(),
            ..Default::default()
        };
        // The second plan of a replacement has no prior state, yet gets the old object's data.
        let (private, stored_identity) = match prior {
            Some(_) => (request.private, request.identity),
            None => Default::default(),
        };
        response.private = private;
        if config.is_null() {
            return Ok(Response::new(response));
        }
        match self.provider.plan(resource, prior.as_ref(), &config) {
            Ok(mut plan) => {
                let findings = self.provider.foresee(resource, prior.as_ref(), &plan).await;
                plan.warnings.0.extend(findings.0);
                let replacing = plan.changes.iter().filter(|change| change.replaces);
                response.requires_replace =
                    replacing.map(|change| replace_path(resource, change)).collect();
                response.identity = identity::of(resource, &plan.planned, stored_identity);
                let shown = resource.schema().as_stored(state_of(&prior), &plan.planned);
                response.planned = codec::encode(&shown);
                response.diagnostics = diagnostics::encode(plan.warnings);
            }
            Err(problems) => response.diagnostics = diagnostics::encode(problems),
        }
        Ok(Response::new(response))
    }

    async fn apply_resource_change(
        &self,
        request: Request<proto::ApplyRequest>,
    ) -> Reply<proto::ApplyResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.type_name)?;
        let prior = instance(resource, &request.prior, &request.private)?;
        let shown = decode(resource.schema(), &request.planned)?;
        let config = decode(resource.schema(), &request.config)?;
        let planned = resource.schema().as_written(state_of(&prior), &shown, &config);
        let outcome = match (&prior, planned.is_null()) {
            (None, true) => Outcome::default(),
            (None, false) => self.provider.create(resource, &planned, None).await,
            (Some(prior), false) => self.provider.update(resource, prior, &planned, None).await,
            (Some(prior), true) => self.provider.delete(resource, prior, None).await,
        };
        let Encoded { state, private, identity, diagnostics } =
            Encoded::new(resource, outcome, request.identity);
        let legacy_type_system = resource.is_legacy();
        Ok(Response::new(proto::ApplyResponse {
            state,
            private,
            diagnostics,
            legacy_type_system,
            identity,
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<proto::ImportRequest>,
    ) -> Reply<proto::ImportResponse> {
        let proto::ImportRequest { type_name, id, identity } = request.into_inner();
        let resource = self.resource(&type_name)?;
        let given = identity.filter(|_| id.is_empty());
        let id = match &given {
            Some(identity) => identity::to_import_id(resource, identity).map_err(invalid)?,
            None => id,
        };
        let outcome = self.provider.import(resource, &id).await;
        let was_found = outcome.instance.is_some();
        let Encoded { state, private, identity, diagnostics } =
            Encoded::new(resource, outcome, given.filter(|_| !identity::is_upstreams(resource)));
        let imported = proto::import_response::Imported { type_name, state, private, identity };
        let imported = Vec::from_iter(was_found.then_some(imported));
        Ok(Response::new(proto::ImportResponse { imported, diagnostics }))
    }

    async fn read_data_source(
        &self,
        request: Request<proto::TypedConfig>,
    ) -> Reply<proto::StateResponse> {
        let source = self.data_source(&request.get_ref().type_name)?;
        let config = decode(source.schema(), &request.get_ref().config)?;
        let outcome = self.provider.look_up(source, &config).await;
        Ok(Response::new(proto::StateResponse {
            state: codec::encode(&outcome.instance.unwrap_or_default().value),
            diagnostics: diagnostics::encode(outcome.diagnostics),
        }))
    }

    /// Any name is a fit pattern, so there is only the type to check.
    async fn validate_list_resource_config(
        &self,
        request: Request<proto::TypedConfig>,
    ) -> Reply<proto::Verdict> {
        self.resource(&request.get_ref().type_name)?;
        Ok(Response::new(proto::Verdict::default()))
    }

    type ListResourceStream = stream::Iter<std::vec::IntoIter<Result<proto::ListEvent, Status>>>;

    async fn list_resource(
        &self,
        request: Request<proto::ListRequest>,
    ) -> Reply<Self::ListResourceStream> {
        let request = request.into_inner();
        let query = listing::Query {
            provider: &self.provider,
            resource: self.resource(&request.type_name)?,
            include_resource: request.include_resource,
            limit: request.limit.try_into().unwrap_or_default(),
        };
        let events = query.events(&decode(&listing::schema(), &request.config)?).await;
        Ok(Response::new(stream::iter(Vec::from_iter(events.into_iter().map(Ok)))))
    }

    async fn generate_resource_config(
        &self,
        request: Request<proto::GenerateRequest>,
    ) -> Reply<proto::GenerateResponse> {
        let resource = self.resource(&request.get_ref().type_name)?;
        let state = decode(resource.schema(), &request.get_ref().state)?;
        Ok(Response::new(listing::generate_config(&self.provider, resource, state)))
    }

    async fn stop_provider(&self, _: Request<proto::Empty>) -> Reply<proto::Empty> {
        self.provider.stop();
        Ok(Response::new(proto::Empty {}))
    }
}

/// An outcome, in the parts that the replies to read, apply and import share.
struct Encoded {
    state: Option<proto::DynamicValue>,
    private: Vec<u8>,
    identity: Option<proto::Identity>,
    diagnostics: Vec<proto::Diagnostic>,
}

impl Encoded {
    fn new(
        resource: &ResourceType,
        outcome: Outcome,
        stored_identity: Option<proto::Identity>,
    ) -> Self {
        let instance = outcome.instance.unwrap_or_default();
        Self {
            state: codec::encode(&instance.value),
            private: private::encode(&instance.private),
            identity: identity::of(resource, &instance.value, stored_identity),
            diagnostics: diagnostics::encode(outcome.diagnostics),
        }
    }
}

fn validate(info: &TypeInfo, request: &proto::TypedConfig) -> Reply<proto::Verdict> {
    let mut problems = info.validate(&decode(info.schema(), &request.config)?);
    if let Some(current) = &info.name.renamed_to {
        let advice = format!(
            "Use {current}, which is the same. A `moved` block takes a resource's state along."
        );
        problems.warn(Path::default(), format!("Deprecated name {}", info.name.terraform), advice);
    }
    Ok(Response::new(proto::Verdict { diagnostics: diagnostics::encode(problems) }))
}

/// The engine ignores a path at which it sees no difference, and it compares lists by position.
/// So for blocks that we pair by key, the path names the whole list.
fn replace_path(resource: &ResourceType, change: &Change) -> proto::AttributePath {
    use ironbridge_core::Step;
    let mut object = Some(resource.schema());
    let is_by_position = |step: &&Step| match step {
        Step::Attribute(name) => {
            object = object.and_then(|object| object.attribute(name)?.shape.nested());
            true
        }
        _ => object.is_none_or(|nested| nested.identity().next().is_none()),
    };
    diagnostics::encode_path(&Path(
        change.path.0.iter().take_while(is_by_position).cloned().collect(),
    ))
}

fn state_of(prior: &Option<Instance>) -> &Value {
    prior.as_ref().map_or(&Value::Null, |prior| &prior.value)
}

fn instance(
    resource: &ResourceType,
    state: &Option<proto::DynamicValue>,
    private: &[u8],
) -> Result<Option<Instance>, Status> {
    let value = decode(resource.schema(), state)?;
    Ok(value.is_set().then(|| Instance { value, private: private::decode(private) }))
}

fn decode(schema: &Object, message: &Option<proto::DynamicValue>) -> Result<Value, Status> {
    codec::decode(schema, message.as_ref()).map_err(invalid)
}

fn parse_stored(stored: Option<&proto::RawState>) -> Result<Value, Error> {
    let json = serde_json::from_slice::<serde_json::Value>(stored.map_or(&[], |raw| &raw.json));
    json.map(Value::from).map_err(|_| {
        Error::new("It is not in JSON, so it may date from Terraform 0.11.")
            .next_step("Refresh it once with the upstream provider.")
    })
}

fn unreadable(resource: &ResourceType, error: Error) -> Vec<proto::Diagnostic> {
    let summary = format!("Cannot use this state for a {}", resource.name.terraform);
    diagnostics::encode(Diagnostics::from(error.diagnostic(summary)))
}

fn not_served(name: &str) -> Status {
    Status::invalid_argument(format!("Ironbridge does not serve {name}."))
}

fn invalid(error: Error) -> Status {
    Status::invalid_argument(error.to_string())
}
