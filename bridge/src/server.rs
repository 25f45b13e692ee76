//! The protocol's calls: each decodes its properties, asks the core, and encodes the answer.

use std::sync::Arc;
use std::time::Duration;

use ironbridge_core::schema::Object;
use ironbridge_core::{Diagnostics, Error, Instance, Outcome, Plan, Provider, ResourceType, Value};
use tonic::{Request, Response, Status};

use crate::check::{self, Naming};
use crate::report::{EngineLog, Report, Urn, partial_failure};
use crate::secrets::{self, Marks};
use crate::{codec, diff, ignore_changes, inputs, package, proto, settings, state, wire};

type Reply<T> = Result<Response<T>, Status>;

/// One provider, as Pulumi's `ResourceProvider` service.
#[derive(Clone)]
pub struct Server {
    provider: Arc<Provider>,
    pub(crate) log: Arc<EngineLog>,
}

impl Server {
    pub fn new(provider: Arc<Provider>) -> Self {
        Self { provider, log: Arc::default() }
    }

    fn resource(&self, urn: &str) -> Result<&'static ResourceType, Status> {
        let token = Urn::parse(urn).map_or(urn, |urn| urn.token);
        let mut resources = self.provider.cloud.resources.iter();
        resources
            .find(|each| each.name.pulumi.iter().any(|ours| ours == token))
            .ok_or_else(|| not_served(token))
    }

    /// `received` are the call's properties, whose secrets must stay secret.
    fn report<'a>(&'a self, schema: &'a Object, urn: &'a str, received: &[&Value]) -> Report<'a> {
        Report { log: &self.log, schema, urn, marks: Marks::of(received) }
    }

    fn admit(&self, settings: &Value) -> Result<(), Status> {
        settings::admit(&self.provider.realm, self.provider.cloud.upstream.pulumi_package, settings)
            .map_err(refused)
    }

    fn open(&self, resource: &ResourceType, id: &str, outputs: &Value) -> Result<Instance, Status> {
        state::open(&self.provider, resource, id, outputs).map_err(refused)
    }

    async fn plan(
        &self,
        resource: &ResourceType,
        report: &Report<'_>,
        prior: Option<&Instance>,
        inputs: &Value,
    ) -> Result<Plan, Status> {
        match self.provider.plan(resource, prior, &codec::decode(resource.schema(), inputs)) {
            Ok(plan) => Ok(plan),
            Err(problems) => {
                Err(report.finish(problems).await.expect_err("a failed plan has an error"))
            }
        }
    }

    async fn preview(
        &self,
        resource: &'static ResourceType,
        prior: Option<&Instance>,
        plan: &Plan,
    ) -> Outcome {
        let state = prior.map_or(&Value::Null, |prior| &prior.value);
        let diagnostics = self.provider.foresee(resource, prior, plan).await;
        let value = resource.schema().as_stored(state, &plan.planned);
        Outcome { instance: Some(Instance { value, ..Instance::default() }), diagnostics }
    }

    fn outputs(
        &self,
        resource: &ResourceType,
        report: &Report,
        instance: &Instance,
    ) -> Option<prost_types::Struct> {
        wire::write(&report.marks.apply(state::outputs(&self.provider, resource, instance)))
    }

    /// The id and outputs after a create or update. If it failed but the object exists, the
    /// status carries them; with `inputs`, so that the stack knows what was asked for.
    async fn stored(
        &self,
        resource: &ResourceType,
        report: &Report<'_>,
        outcome: Outcome,
        inputs: &Value,
    ) -> Result<(String, Option<prost_types::Struct>), Status> {
        let stored = outcome
            .instance
            .map(|made| (made.id().to_owned(), self.outputs(resource, report, &made)));
        match (report.finish(outcome.diagnostics).await, stored) {
            (Ok(()), stored) => Ok(stored.unwrap_or_default()),
            (Err(failure), None) => Err(failure),
            (Err(failure), Some((id, properties))) => {
                let inputs = wire::write(inputs);
                Err(partial_failure(
                    &failure,
                    proto::ErrorResourceInitFailed { id, properties, inputs, reasons: Vec::new() },
                ))
            }
        }
    }
}

#[tonic::async_trait]
impl proto::resource_provider_server::ResourceProvider for Server {
    async fn attach(&self, request: Request<proto::AttachRequest>) -> Reply<proto::Empty> {
        self.log.attach(&request.get_ref().engine_address);
        Ok(Response::new(proto::Empty {}))
    }

    async fn get_plugin_info(&self, _: Request<proto::Empty>) -> Reply<proto::PluginInfo> {
        Ok(Response::new(proto::PluginInfo { version: package::version(self.provider.cloud) }))
    }

    async fn get_schema(&self, _: Request<proto::Empty>) -> Reply<proto::SchemaResponse> {
        Ok(Response::new(proto::SchemaResponse {
            schema: package::to_json(self.provider.cloud).to_string(),
        }))
    }

    async fn get_mapping(
        &self,
        request: Request<proto::MappingRequest>,
    ) -> Reply<proto::MappingResponse> {
        Ok(Response::new(crate::mapping::answer(self.provider.cloud, request.get_ref())))
    }

    async fn check_config(
        &self,
        request: Request<proto::CheckRequest>,
    ) -> Reply<proto::CheckResponse> {
        let request = request.into_inner();
        let (schema, mut news) = (self.provider.cloud.settings(), wire::read(request.news));
        let config = settings::decode(schema, &news);
        let mut problems = self.provider.validate_settings(&config);
        settings::warn_of_strangers(schema, &news, &mut problems);
        let failures = self.report(schema, &request.urn, &[&news]).failures(problems).await;
        check::mark_sensitive(schema, &config, &mut news);
        let mut news = secrets::repeat_inside_objects(&news, false);
        settings::mark_realm(&self.provider.realm, &mut news);
        Ok(Response::new(proto::CheckResponse { inputs: wire::write(&news), failures }))
    }

    /// Leaves the comparison to the engine. Asking to replace a provider would replace every
    /// one of its resources.
    async fn diff_config(
        &self,
        request: Request<proto::DiffRequest>,
    ) -> Reply<proto::DiffResponse> {
        self.admit(&wire::read(request.into_inner().olds))?;
        Ok(Response::new(proto::DiffResponse::default()))
    }

    async fn configure(
        &self,
        request: Request<proto::ConfigureRequest>,
    ) -> Reply<proto::ConfigureResponse> {
        let (schema, args) =
            (self.provider.cloud.settings(), wire::read(request.into_inner().args));
        self.admit(&args)?;
        self.report(schema, "", &[&args])
            .finish(self.provider.configure(&settings::decode(schema, &args)))
            .await?;
        Ok(Response::new(proto::ConfigureResponse {
            accept_secrets: true,
            supports_preview: true,
            supports_autonaming_configuration: true,
        }))
    }

    async fn check(&self, request: Request<proto::CheckRequest>) -> Reply<proto::CheckResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.urn)?;
        let (schema, olds, mut news) =
            (resource.schema(), wire::read(request.olds), wire::read(request.news));
        let mut problems = Diagnostics::default();
        codec::refuse_strangers(self.provider.cloud, resource, &news, &mut problems);
        let naming = Naming {
            logical_name: Urn::parse(&request.urn).map_or("", |urn| urn.name),
            random_seed: &request.random_seed,
            options: request.autonaming.as_ref(),
        };
        naming.fill(schema, &olds, &mut news, &mut problems);
        let config = codec::decode(schema, &news);
        problems.0.extend(resource.validate(&config).0);
        check::fill_defaults(schema, &olds, &mut news);
        check::mark_sensitive(schema, &config, &mut news);
        let failures = self.report(schema, &request.urn, &[&news]).failures(problems).await;
        Ok(Response::new(proto::CheckResponse { inputs: wire::write(&news), failures }))
    }

    async fn diff(&self, request: Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.urn)?;
        let (olds, news) = (wire::read(request.olds), wire::read(request.news));
        let report = self.report(resource.schema(), &request.urn, &[&olds, &news]);
        let prior = self.open(resource, &request.id, &olds)?;
        let inputs =
            ignore_changes::apply(&request.ignore_changes, &olds, &news).map_err(refused)?;
        let plan = self.plan(resource, &report, Some(&prior), &inputs).await?;
        let response = diff::response(resource, &plan, &inputs);
        report.finish(plan.warnings).await?;
        Ok(Response::new(response))
    }

    async fn create(&self, request: Request<proto::CreateRequest>) -> Reply<proto::CreateResponse> {
        let request = request.into_inner();
        let (resource, inputs) = (self.resource(&request.urn)?, wire::read(request.properties));
        let report = self.report(resource.schema(), &request.urn, &[&inputs]);
        let plan = self.plan(resource, &report, None, &inputs).await?;
        report.finish(plan.warnings.clone()).await?;
        let outcome = match request.preview {
            true => self.preview(resource, None, &plan).await,
            false => self.provider.create(resource, &plan.planned, limit(request.timeout)).await,
        };
        let (id, properties) = self.stored(resource, &report, outcome, &inputs).await?;
        Ok(Response::new(proto::CreateResponse { id, properties }))
    }

    async fn update(&self, request: Request<proto::UpdateRequest>) -> Reply<proto::UpdateResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.urn)?;
        let (olds, news) = (wire::read(request.olds), wire::read(request.news));
        let report = self.report(resource.schema(), &request.urn, &[&olds, &news]);
        let prior = self.open(resource, &request.id, &olds)?;
        let inputs =
            ignore_changes::apply(&request.ignore_changes, &olds, &news).map_err(refused)?;
        let plan = self.plan(resource, &report, Some(&prior), &inputs).await?;
        let outcome = match request.preview {
            true => self.preview(resource, Some(&prior), &plan).await,
            false => {
                self.provider.update(resource, &prior, &plan.planned, limit(request.timeout)).await
            }
        };
        let (_, properties) = self.stored(resource, &report, outcome, &news).await?;
        Ok(Response::new(proto::UpdateResponse { properties }))
    }

    async fn delete(&self, request: Request<proto::DeleteRequest>) -> Reply<proto::Empty> {
        let request = request.into_inner();
        let (resource, olds) = (self.resource(&request.urn)?, wire::read(request.properties));
        let prior = self.open(resource, &request.id, &olds)?;
        let outcome = self.provider.delete(resource, &prior, limit(request.timeout)).await;
        self.report(resource.schema(), &request.urn, &[&olds]).finish(outcome.diagnostics).await?;
        Ok(Response::new(proto::Empty {}))
    }

    async fn read(&self, request: Request<proto::ReadRequest>) -> Reply<proto::ReadResponse> {
        let request = request.into_inner();
        let resource = self.resource(&request.urn)?;
        let (olds, old_inputs) = (wire::read(request.properties), wire::read(request.inputs));
        let report = self.report(resource.schema(), &request.urn, &[&olds, &old_inputs]);
        let is_refresh = state::is_stored(&olds) || !(olds.is_zero() || old_inputs.is_zero());
        let prior = is_refresh.then(|| self.open(resource, &request.id, &olds)).transpose()?;
        let outcome = match &prior {
            Some(prior) => self.provider.refresh(resource, prior).await,
            None => self.provider.import(resource, &request.id).await,
        };
        report.finish(outcome.diagnostics).await?;
        // An empty id tells the engine that the object is gone.
        let Some(found) = outcome.instance else {
            return Ok(Response::new(proto::ReadResponse::default()));
        };
        let inputs = match &prior {
            Some(prior) => {
                inputs::for_refresh(resource.schema(), &old_inputs, &prior.value, &found.value)
            }
            None => inputs::for_import(&self.provider, resource, &found),
        };
        Ok(Response::new(proto::ReadResponse {
            id: found.id().to_owned(),
            properties: self.outputs(resource, &report, &found),
            inputs: wire::write(&report.marks.apply(inputs)),
        }))
    }

    async fn invoke(&self, request: Request<proto::InvokeRequest>) -> Reply<proto::InvokeResponse> {
        let proto::InvokeRequest { token, args } = request.into_inner();
        let mut sources = self.provider.cloud.data_sources.iter();
        let source = sources
            .find(|each| each.name.pulumi.contains(&token))
            .ok_or_else(|| not_served(&token))?;
        let (schema, args) = (source.schema(), wire::read(args));
        let (config, report) = (codec::decode(schema, &args), self.report(schema, "", &[&args]));
        let mut problems = source.validate(&config);
        codec::refuse_strangers(self.provider.cloud, source, &args, &mut problems);
        let failures = report.failures(problems).await;
        if !failures.is_empty() || !config.is_known() {
            return Ok(Response::new(proto::InvokeResponse { result: None, failures }));
        }
        let outcome = self.provider.look_up(source, &config).await;
        report.finish(outcome.diagnostics).await?;
        let result = codec::encode(schema, &outcome.instance.unwrap_or_default().value);
        Ok(Response::new(proto::InvokeResponse {
            result: wire::write(&report.marks.apply(result)),
            failures,
        }))
    }

    async fn cancel(&self, _: Request<proto::Empty>) -> Reply<proto::Empty> {
        self.provider.stop();
        Ok(Response::new(proto::Empty {}))
    }
}

/// A custom timeout in seconds, where 0 means none.
fn limit(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero())
}

fn refused(error: Error) -> Status {
    Status::invalid_argument(error.diagnostic("").detail)
}

fn not_served(token: &str) -> Status {
    Status::invalid_argument(format!("Ironbridge does not serve {token}."))
}
