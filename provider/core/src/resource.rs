//! What the author of a resource or data source writes.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::schema::Mode;
use crate::{
    Call, Diagnostics, Draft, Error, Listing, PlannedChange, Proposal, Reference, Result, Value,
};

/// What is particular to one kind of object in a cloud.
#[async_trait]
pub trait Resource: Send + 'static {
    type Client: Send + Sync + 'static;

    /// The struct of attributes. It is `Self`, unless one implementation serves several structs.
    type Model: Serialize + DeserializeOwned + JsonSchema + Send + Sync;

    fn definition() -> Definition;

    /// Checks across attributes, any of which may be unknown.
    fn validate(_config: &Value, _problems: &mut Diagnostics) {}

    /// Adjusts a plan. It must give the same answer every time, so it may not call the cloud.
    /// There is no client while the provider's settings are unknown.
    fn plan(_client: Option<&Self::Client>, _draft: &mut Draft) -> Result<()> {
        Ok(())
    }

    /// Adds an error for each planned change that the provider's settings rule out, such as one
    /// that its login may never make. It sends no request, and so is never skipped. A replacement
    /// is checked as its create, before anything is deleted.
    fn validate_plan(
        _client: &Self::Client,
        _change: &PlannedChange<'_>,
        _diagnostics: &mut Diagnostics,
    ) {
    }

    /// Looks, during the plan of a create or an update in place, for what the cloud would refuse
    /// and for effects that the user may not expect. It only reads, and only about what is known
    /// and changes. Its own error is dropped: the credentials may not be allowed to look.
    async fn foresee(
        _client: &Self::Client,
        _call: &Call,
        _proposal: &Proposal<'_>,
        _findings: &mut Diagnostics,
    ) -> Result<()> {
        Ok(())
    }

    /// Finds every object that could be imported. A type that can be imported must have this.
    async fn list(_client: &Self::Client, _call: &Call) -> Result<Listing> {
        Err(Error::new("This type cannot be listed."))
    }

    /// Rewrites state that was stored under an older schema version.
    fn upgrade(_from_version: i64, _state: &mut Value) {}

    /// Turns what the user gave to `import` into the object's id.
    fn import_id(_client: &Self::Client, given: &str) -> Result<String> {
        Ok(given.to_owned())
    }

    /// The part of an import's id that state keeps, where the rest only says where to look.
    fn id_after_import(import_id: &str) -> &str {
        import_id
    }

    /// Makes the object and returns it as the cloud now holds it. Call [`Call::created`] as soon
    /// as it exists: from then on it reaches state whatever else fails. Before that, a transient
    /// error has it called again, as does an uncertain one whose import id names nothing.
    async fn create(
        client: &Self::Client,
        call: &Call,
        planned: Self::Model,
    ) -> Result<Self::Model>;

    /// Returns `None` only for the cloud's own not-found for this very object. There is no
    /// `prior` on an import.
    async fn read(
        client: &Self::Client,
        call: &Call,
        id: &str,
        prior: Option<&Self::Model>,
    ) -> Result<Option<Self::Model>>;

    /// Changes the object and returns it as the cloud now holds it. It is also called to finish a
    /// create that failed (see [`Call::is_unfinished`]), and after an uncertain error it is called
    /// again, with a fresh read as `prior`.
    async fn update(
        client: &Self::Client,
        call: &Call,
        id: &str,
        prior: Self::Model,
        planned: Self::Model,
    ) -> Result<Self::Model>;

    /// Removes the object. One that is gone already is no error. After an uncertain error it is
    /// called again.
    async fn delete(client: &Self::Client, call: &Call, id: &str, prior: Self::Model)
    -> Result<()>;
}

/// A look-up: a data source in Terraform, a function in Pulumi.
#[async_trait]
pub trait DataSource: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    type Client: Send + Sync + 'static;

    fn definition() -> Definition;

    /// Checks across arguments, any of which may be unknown.
    fn validate(_config: &Value, _problems: &mut Diagnostics) {}

    /// Fills in the outputs.
    async fn read(self, client: &Self::Client, call: &Call) -> Result<Self>;

    /// The `id` of a result.
    fn id(&self) -> String;
}

/// A type's names in the two engines.
#[derive(Clone, Debug)]
pub struct Name {
    pub terraform: String,
    /// The first token is the one to use; upstream publishes some functions under two.
    pub pulumi: Vec<String>,
    /// The current Terraform name, if this one is deprecated.
    pub renamed_to: Option<String>,
}

/// How long each operation may take. Those that are given appear in a `timeouts` block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timeouts {
    pub create: Option<Duration>,
    pub read: Option<Duration>,
    pub update: Option<Duration>,
    pub delete: Option<Duration>,
}

impl Timeouts {
    pub const fn minutes(create: u64, update: u64, delete: u64) -> Self {
        Self {
            create: Some(Duration::from_mins(create)),
            read: None,
            update: Some(Duration::from_mins(update)),
            delete: Some(Duration::from_mins(delete)),
        }
    }

    pub fn by_operation(self) -> impl Iterator<Item = (&'static str, Duration)> {
        let Self { create, read, update, delete } = self;
        let all = [("create", create), ("read", read), ("update", update), ("delete", delete)];
        all.into_iter().filter_map(|(operation, limit)| Some((operation, limit?)))
    }
}

/// The facts about a type that are not about one attribute.
#[derive(Clone, Debug)]
pub struct Definition {
    /// What messages call one such object: "HA rule".
    pub noun: &'static str,
    pub names: Vec<Name>,
    pub mode: Mode,
    /// Upstream's schema version.
    pub version: i64,
    pub timeouts: Timeouts,
    /// Upstream's version of Terraform's resource identity, if it stores one. Any other type is
    /// identified by its import id.
    pub identity_version: Option<i64>,
    pub deletes_first: bool,
    /// The forms that `import` takes, for the docs.
    pub import_forms: &'static [&'static str],
    pub references: &'static [Reference],
    pub unwritten: fn(&Value) -> Vec<&'static str>,
    pub spelled_out: &'static [&'static str],
}

impl Definition {
    pub fn new(
        noun: &'static str,
        terraform: impl Into<String>,
        pulumi: impl Into<String>,
    ) -> Self {
        let name =
            Name { terraform: terraform.into(), pulumi: vec![pulumi.into()], renamed_to: None };
        Self {
            noun,
            names: vec![name],
            mode: Mode::Strict,
            version: 0,
            timeouts: Timeouts::default(),
            identity_version: None,
            deletes_first: false,
            import_forms: &["{id}"],
            references: &[],
            unwritten: |_| Vec::new(),
            spelled_out: &[],
        }
    }

    /// Plans the type as SDKv2 does.
    pub fn legacy(self) -> Self {
        Self { mode: Mode::Legacy, ..self }
    }

    /// Also serves the type under a deprecated name; state moves between the two.
    pub fn formerly(mut self, terraform: impl Into<String>, pulumi: impl Into<String>) -> Self {
        self.names.push(Name {
            terraform: terraform.into(),
            pulumi: vec![pulumi.into()],
            renamed_to: Some(self.names[0].terraform.clone()),
        });
        self
    }

    /// A second Pulumi token for the same function.
    pub fn also_token(mut self, pulumi: impl Into<String>) -> Self {
        self.names[0].pulumi.push(pulumi.into());
        self
    }

    pub fn version(self, version: i64) -> Self {
        Self { version, ..self }
    }

    pub fn timeouts(self, timeouts: Timeouts) -> Self {
        Self { timeouts, ..self }
    }

    /// Publishes the `identity` attributes as Terraform's resource identity. Joined by `/` in the
    /// order of the struct, they must make an import id.
    pub fn identity_version(self, version: i64) -> Self {
        Self { identity_version: Some(version), ..self }
    }

    /// Tells the docs what `import` takes, the fullest form first: `"{node_name}/{vm_id}"`. Without
    /// this they say that it takes the `id`; with no forms, that the type cannot be imported.
    pub fn imported_as(self, import_forms: &'static [&'static str]) -> Self {
        Self { import_forms, ..self }
    }

    /// Has generated code refer to an object of this type, in place of a literal that names it.
    pub fn referred_to(self, references: &'static [Reference]) -> Self {
        Self { references, ..self }
    }

    /// Given an object's state, names the inputs that repeat another or that the cloud chose, as
    /// [`Reference::held_by`] does. Generated code leaves them out if the plan stays the same,
    /// unless they can refer to another imported object.
    pub fn unwritten(self, unwritten: fn(&Value) -> Vec<&'static str>) -> Self {
        Self { unwritten, ..self }
    }

    /// Has generated code write these inputs even when they are `false` or `0`, because the cloud
    /// would choose otherwise for a new object.
    pub fn spelled_out(self, spelled_out: &'static [&'static str]) -> Self {
        Self { spelled_out, ..self }
    }

    /// Has Pulumi delete before it replaces, because the two objects could not exist together.
    /// Without this it does so only when the identity stays the same.
    pub fn deletes_first(self) -> Self {
        Self { deletes_first: true, ..self }
    }
}
