//! What a reference page is about: a provider, a resource or a data source.

use anyhow::{Context, Result};
use ironbridge_core::schema::Object;
use ironbridge_core::{Cloud, TypeInfo};

use crate::convert::{self, Program};
use crate::tools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Provider,
    Resource,
    DataSource,
}

impl Role {
    /// The folder of its examples, and of its pages.
    pub fn folder(self) -> &'static str {
        match self {
            Self::Provider => "providers",
            Self::Resource => "resources",
            Self::DataSource => "data-sources",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Subject {
    pub cloud: &'static Cloud,
    pub role: Role,
    /// `None` for the provider.
    pub info: Option<&'static TypeInfo>,
}

impl Subject {
    /// The provider and its types. A deprecated name shares the page and example of the current one.
    pub fn all(cloud: &'static Cloud) -> Vec<Self> {
        let resources = cloud.resources.iter().map(|each| (Role::Resource, &**each));
        let sources = cloud.data_sources.iter().map(|each| (Role::DataSource, &**each));
        let current = resources.chain(sources).filter(|(_, info)| info.name.renamed_to.is_none());
        let types = current.map(|(role, info)| Self { cloud, role, info: Some(info) });
        [Self { cloud, role: Role::Provider, info: None }].into_iter().chain(types).collect()
    }

    /// Its name in Terraform.
    pub fn name(self) -> &'static str {
        self.info.map_or(self.cloud.name, |info| &info.name.terraform)
    }

    pub fn token(self) -> String {
        match self.info {
            Some(info) => info.name.pulumi[0].clone(),
            None => format!("pulumi:providers:{}", self.cloud.upstream.pulumi_package),
        }
    }

    pub fn schema(self) -> &'static Object {
        self.info.map_or_else(|| self.cloud.settings(), TypeInfo::schema)
    }

    /// Unique among all subjects: `resources/proxmox_harule`.
    pub fn path(self) -> String {
        format!("{}/{}", self.role.folder(), self.name())
    }

    /// From the root of the repository.
    pub fn example_file(self) -> String {
        format!("examples/{}/main.tf", self.path())
    }

    pub fn example(self) -> Result<String> {
        tools::read(&self.example_file())
            .with_context(|| format!("{} needs an example", self.name()))
    }

    pub fn example_for_pulumi(self) -> Result<Program> {
        let program = convert::to_pulumi(self.cloud, &self.example()?);
        program.with_context(|| format!("cannot convert {}", self.example_file()))
    }
}
