//! Types as the adapters see them: a schema, and operations on dynamic values.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;

use crate::schema::{Attribute, Kind, Mode, Object, Presence, Shape};
use crate::{
    Call, DataSource, Definition, Diagnostics, Draft, Error, Listing, Name, PlannedChange,
    Proposal, Resource, Result, Value,
};

pub(crate) type AnyClient = dyn Any + Send + Sync;

/// What resources and data sources have in common.
pub struct TypeInfo {
    pub name: Name,
    pub definition: Definition,
    /// Built at first use: most provider processes need only a few of a cloud's schemas.
    schema: OnceLock<Object>,
    derive_schema: fn(Mode) -> Object,
    check_across: fn(&Value, &mut Diagnostics),
}

impl TypeInfo {
    /// The struct's attributes, with `id` and `timeouts`.
    pub fn schema(&self) -> &Object {
        self.schema.get_or_init(|| {
            let mut schema = (self.derive_schema)(self.definition.mode);
            if schema.attribute("id").is_none() {
                schema.attributes.insert(0, id_attribute(&self.definition));
            }
            schema.attributes.extend(timeouts_block(&self.definition));
            schema
        })
    }

    pub fn is_legacy(&self) -> bool {
        self.definition.mode == Mode::Legacy
    }

    pub fn validate(&self, config: &Value) -> Diagnostics {
        let mut problems = self.schema().validate(config);
        if !problems.has_errors() {
            (self.check_across)(config, &mut problems);
        }
        problems.mask(self.schema().secrets(config));
        problems
    }

    /// The limit for an operation: the `timeouts` block's, else the type's, else SDKv2's default.
    pub(crate) fn timeout(&self, operation: &str, value: &Value) -> Duration {
        let written = value["timeouts"][operation].as_str().map(humantime::parse_duration);
        let mut declared = self.definition.timeouts.by_operation();
        let declared = declared.find_map(|(name, limit)| (name == operation).then_some(limit));
        written.and_then(Result::ok).or(declared).unwrap_or(Duration::from_mins(20))
    }
}

fn id_attribute(definition: &Definition) -> Attribute {
    Attribute {
        name: "id".to_owned(),
        description: format!("Identifier of the {}.", definition.noun),
        mode: definition.mode,
        presence: match definition.mode {
            Mode::Strict => Presence::Output,
            Mode::Legacy => Presence::OptionalComputed,
        },
        ..Attribute::default()
    }
}

fn timeouts_block(definition: &Definition) -> Option<Attribute> {
    let is_duration = |value: &Value| {
        let parsed = humantime::parse_duration(value.as_str().unwrap_or_default());
        parsed.map(drop).map_err(|_| "must be a duration, such as \"90s\" or \"1h30m\"".to_owned())
    };
    let limit = |(operation, default): (&str, Duration)| Attribute {
        name: operation.to_owned(),
        description: format!(
            "How long a {operation} may take. The default is {}.",
            humantime::format_duration(default)
        ),
        shape: Shape { checks: vec![std::sync::Arc::new(is_duration)], ..Shape::default() },
        ..Attribute::default()
    };
    let attributes: Vec<_> = definition.timeouts.by_operation().map(limit).collect();
    (!attributes.is_empty()).then(|| Attribute {
        name: "timeouts".to_owned(),
        description: "Time limits for the operations on this object.".to_owned(),
        shape: Shape {
            kind: Kind::Object(Object { attributes, ..Object::default() }),
            // An import by SDKv2 stores a block of nulls, which means no block.
            same_if: Some(|ours, theirs| {
                ours.children().chain(theirs.children()).all(Value::is_null)
            }),
            ..Shape::default()
        },
        mode: definition.mode,
        block: true,
        local: true,
        ..Attribute::default()
    })
}

/// A resource under one of its names.
pub struct ResourceType {
    info: TypeInfo,
    implementation: TypeId,
    pub(crate) operations: Box<dyn Operations>,
}

impl ResourceType {
    pub(crate) fn new<R: Resource>(name: Name) -> Self {
        Self {
            info: TypeInfo {
                name,
                definition: R::definition(),
                schema: OnceLock::new(),
                derive_schema: Object::of::<R::Model>,
                check_across: R::validate,
            },
            implementation: TypeId::of::<R>(),
            operations: Box::new(Typed::<R>(PhantomData)),
        }
    }

    pub fn is_importable(&self) -> bool {
        !self.definition.import_forms.is_empty()
    }

    /// Whether the two are one resource, perhaps under different names.
    pub fn is_same_resource(&self, other: &Self) -> bool {
        self.implementation == other.implementation
    }
}

impl Deref for ResourceType {
    type Target = TypeInfo;

    fn deref(&self) -> &TypeInfo {
        &self.info
    }
}

/// A data source under one of its names.
pub struct DataSourceType {
    info: TypeInfo,
    pub(crate) lookup: Box<dyn Lookup>,
}

impl DataSourceType {
    pub(crate) fn new<D: DataSource>(name: Name) -> Self {
        Self {
            info: TypeInfo {
                name,
                definition: D::definition(),
                schema: OnceLock::new(),
                derive_schema: Object::of::<D>,
                check_across: D::validate,
            },
            lookup: Box::new(Typed::<D>(PhantomData)),
        }
    }
}

impl Deref for DataSourceType {
    type Target = TypeInfo;

    fn deref(&self) -> &TypeInfo {
        &self.info
    }
}

/// What every operation needs besides its values.
pub(crate) struct Job<'a> {
    pub schema: &'a Object,
    pub client: &'a AnyClient,
    pub call: &'a Call,
}

/// [`Resource`] on dynamic values.
#[async_trait]
pub(crate) trait Operations: Send + Sync {
    fn plan(&self, client: Option<&AnyClient>, draft: &mut Draft) -> Result<()>;
    fn validate_plan(&self, client: &AnyClient, change: &PlannedChange<'_>) -> Diagnostics;
    fn upgrade(&self, from_version: i64, state: &mut Value);
    fn import_id(&self, client: &AnyClient, given: &str) -> Result<String>;
    async fn foresee(
        &self,
        job: &Job,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()>;
    async fn list(&self, job: &Job) -> Result<Listing>;
    async fn create(&self, job: &Job, planned: &Value) -> Result<Value>;
    async fn read(&self, job: &Job, id: &str, prior: Option<&Value>) -> Result<Option<Value>>;
    async fn update(&self, job: &Job, id: &str, prior: &Value, planned: &Value) -> Result<Value>;
    async fn delete(&self, job: &Job, id: &str, prior: &Value) -> Result<()>;
}

/// [`DataSource`] on dynamic values.
#[async_trait]
pub(crate) trait Lookup: Send + Sync {
    async fn read(&self, job: &Job, arguments: &Value) -> Result<Value>;
}

struct Typed<T>(PhantomData<fn() -> T>);

fn typed<C: 'static>(client: &AnyClient) -> &C {
    client.downcast_ref().expect("a cloud's builder accepts only types that use its client")
}

fn with_id(mut value: Value, id: &str) -> Value {
    value.insert("id", id);
    value
}

#[async_trait]
impl<R: Resource> Operations for Typed<R> {
    fn plan(&self, client: Option<&AnyClient>, draft: &mut Draft) -> Result<()> {
        R::plan(client.map(typed), draft)
    }

    fn validate_plan(&self, client: &AnyClient, change: &PlannedChange<'_>) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        R::validate_plan(typed(client), change, &mut diagnostics);
        diagnostics
    }

    fn upgrade(&self, from_version: i64, state: &mut Value) {
        R::upgrade(from_version, state);
    }

    fn import_id(&self, client: &AnyClient, given: &str) -> Result<String> {
        R::import_id(typed(client), given)
    }

    async fn foresee(
        &self,
        job: &Job,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        R::foresee(typed(job.client), job.call, proposal, findings).await
    }

    async fn list(&self, job: &Job) -> Result<Listing> {
        R::list(typed(job.client), job.call).await
    }

    async fn create(&self, job: &Job, planned: &Value) -> Result<Value> {
        let made = R::create(typed(job.client), job.call, job.schema.to_struct(planned)?).await?;
        let id = job.call.id().ok_or_else(|| Error::new("The resource reported no id."))?;
        Ok(with_id(job.schema.from_struct(&made)?, &id))
    }

    async fn read(&self, job: &Job, id: &str, prior: Option<&Value>) -> Result<Option<Value>> {
        let prior = prior.map(|prior| job.schema.to_struct(prior)).transpose()?;
        let found = R::read(typed(job.client), job.call, id, prior.as_ref()).await?;
        let id = if prior.is_none() { R::id_after_import(id) } else { id };
        found.map(|model| Ok(with_id(job.schema.from_struct(&model)?, id))).transpose()
    }

    async fn update(&self, job: &Job, id: &str, prior: &Value, planned: &Value) -> Result<Value> {
        let (prior, planned) = (job.schema.to_struct(prior)?, job.schema.to_struct(planned)?);
        let updated = R::update(typed(job.client), job.call, id, prior, planned).await?;
        Ok(with_id(job.schema.from_struct(&updated)?, job.call.id().as_deref().unwrap_or(id)))
    }

    async fn delete(&self, job: &Job, id: &str, prior: &Value) -> Result<()> {
        R::delete(typed(job.client), job.call, id, job.schema.to_struct(prior)?).await
    }
}

#[async_trait]
impl<D: DataSource> Lookup for Typed<D> {
    async fn read(&self, job: &Job, arguments: &Value) -> Result<Value> {
        let found = job.schema.to_struct::<D>(arguments)?.read(typed(job.client), job.call).await?;
        Ok(with_id(job.schema.from_struct(&found)?, &found.id()))
    }
}
