//! A program's parts, in a form that suits either engine.

use ironbridge_core::{Cloud, DataSourceType, ResourceType, TypeInfo, Value};

use crate::config::{at, patched, settable};

/// A type under one of its names.
#[derive(Clone, Copy)]
pub enum Served {
    Resource(&'static ResourceType),
    DataSource(&'static DataSourceType),
}

impl Served {
    pub fn all(cloud: &'static Cloud) -> impl Iterator<Item = Self> {
        let sources = cloud.data_sources.iter().map(Self::DataSource);
        cloud.resources.iter().map(Self::Resource).chain(sources)
    }

    pub fn resource(cloud: &'static Cloud, name: &str) -> Self {
        Self::Resource(cloud.resource(name).unwrap_or_else(|| panic!("{name} is not served")))
    }

    pub fn info(self) -> &'static TypeInfo {
        match self {
            Self::Resource(resource) => resource,
            Self::DataSource(source) => source,
        }
    }

    pub fn is_resource(self) -> bool {
        matches!(self, Self::Resource(_))
    }

    /// As an address starts in Terraform: `proxmox_harule`, `data.proxmox_version`.
    pub fn address(self) -> String {
        self.addressed(&self.info().name.terraform)
    }

    /// The same under the name that is not deprecated.
    pub fn current_address(self) -> String {
        let name = &self.info().name;
        self.addressed(name.renamed_to.as_ref().unwrap_or(&name.terraform))
    }

    fn addressed(self, name: &str) -> String {
        if self.is_resource() { name.to_owned() } else { format!("data.{name}") }
    }
}

/// One resource or data source in a program. `${name.path}` refers to another.
#[derive(Clone)]
pub struct Declaration {
    pub name: String,
    pub served: Served,
    pub config: Value,
    pub depends_on: Vec<String>,
    /// Set if the engine is to import the object instead of creating it.
    pub import_id: Option<String>,
    /// Attributes that hold only the user's share of a collection, which an import cannot know.
    pub shared: Vec<&'static str>,
}

impl Declaration {
    /// `config` has Terraform's attribute names.
    pub fn new(name: impl Into<String>, served: Served, config: &Value) -> Self {
        let config = patched(served.info().schema(), &Value::Null, config);
        let (depends_on, shared) = (Vec::new(), Vec::new());
        Self { name: name.into(), served, config, depends_on, import_id: None, shared }
    }

    /// The same with other values; null removes one.
    pub fn with(&self, values: impl Into<Value>) -> Self {
        let config = patched(self.served.info().schema(), &self.config, &values.into());
        Self { config, ..self.clone() }
    }

    /// Its address in Terraform.
    pub fn address(&self) -> String {
        format!("{}.{}", self.served.address(), self.name)
    }

    /// Whether its import may come with an update, to record what no read can learn.
    pub(super) fn may_update_on_import(&self) -> bool {
        let mut attributes = settable(self.served.info().schema()).into_iter();
        self.import_id.is_some()
            && attributes.any(|(path, it)| {
                let is_unknowable = it.is_state_only() || self.shared.contains(&it.name.as_str());
                is_unknowable && at(&self.config, &path).is_set()
            })
    }

    pub fn resource(&self) -> &'static ResourceType {
        match self.served {
            Served::Resource(resource) => resource,
            Served::DataSource(_) => panic!("{} is a data source", self.name),
        }
    }
}

/// The declaration that a reference names.
pub fn declared<'a>(program: &'a [Declaration], name: &str) -> &'a Declaration {
    let found = program.iter().find(|each| each.name == name);
    found.unwrap_or_else(|| panic!("a reference names {name}, which is not declared"))
}
