//! Everything that one provider serves.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::schema::{Mode, Object, Presence};
use crate::served::AnyClient;
use crate::{DataSource, DataSourceType, Realm, Resource, ResourceType, Result, Value};

/// The Go providers that a cloud stands in for.
#[derive(Clone, Copy, Debug)]
pub struct Upstream {
    /// Namespace and type in Terraform's registry: `bpg/proxmox`.
    pub source: &'static str,
    pub pulumi_package: &'static str,
    /// The newest SDK that we stand in for. Pulumi warns of a plugin that is older than the SDK.
    pub pulumi_version: &'static str,
}

/// An input that only older Pulumi SDKs have. A program that uses it is told what to use instead.
#[derive(Clone, Copy, Debug)]
pub struct DroppedInput {
    /// The resource's or function's token.
    pub token: &'static str,
    /// The property's own name, also if it is inside a block.
    pub property: &'static str,
    /// Completes the sentence "Use ...".
    pub instead: &'static str,
}

type Connect = Box<dyn Fn(&Object, &Value, &Realm) -> Result<Arc<AnyClient>> + Send + Sync>;

pub struct Cloud {
    /// The provider's name in Terraform and on our command line.
    pub name: &'static str,
    pub upstream: Upstream,
    pub resources: Vec<ResourceType>,
    pub data_sources: Vec<DataSourceType>,
    /// The schema of a module's `provider_meta` block, if upstream has one.
    pub module_meta: Option<fn() -> Object>,
    pub dropped_inputs: &'static [DroppedInput],
    settings: OnceLock<Object>,
    derive_settings: fn(Mode) -> Object,
    pub(crate) connect: Connect,
    pub(crate) may_foresee: Box<dyn Fn(&AnyClient) -> bool + Send + Sync>,
}

impl Cloud {
    /// Starts a cloud whose provider block is the struct `S`. `connect` checks the settings and
    /// makes the client; it sends nothing, since most provider processes never need the cloud.
    pub fn builder<S, C>(
        name: &'static str,
        upstream: Upstream,
        connect: fn(S, &Realm) -> Result<C>,
    ) -> CloudBuilder<C>
    where
        S: DeserializeOwned + JsonSchema + 'static,
        C: Send + Sync + 'static,
    {
        let cloud = Self {
            name,
            upstream,
            resources: Vec::new(),
            data_sources: Vec::new(),
            module_meta: None,
            dropped_inputs: &[],
            settings: OnceLock::new(),
            derive_settings: Object::of::<S>,
            connect: Box::new(move |schema, settings, realm| {
                Ok(Arc::new(connect(schema.to_struct(settings)?, realm)?))
            }),
            may_foresee: Box::new(|_| true),
        };
        CloudBuilder { cloud, client: PhantomData }
    }

    /// The schema of the provider block.
    pub fn settings(&self) -> &Object {
        self.settings.get_or_init(|| {
            let mut settings = (self.derive_settings)(Mode::Strict);
            // Settings are never planned, so a default does not make one computed.
            for setting in settings.attributes.iter_mut().filter(|each| each.is_computed()) {
                setting.presence = Presence::Optional;
            }
            settings
        })
    }

    pub fn resource(&self, terraform_name: &str) -> Option<&ResourceType> {
        self.resources.iter().find(|each| each.name.terraform == terraform_name)
    }

    pub fn data_source(&self, terraform_name: &str) -> Option<&DataSourceType> {
        self.data_sources.iter().find(|each| each.name.terraform == terraform_name)
    }
}

pub struct CloudBuilder<C> {
    cloud: Cloud,
    client: PhantomData<C>,
}

impl<C: 'static> CloudBuilder<C> {
    pub fn resource<R: Resource<Client = C>>(mut self) -> Self {
        self.cloud.resources.extend(R::definition().names.into_iter().map(ResourceType::new::<R>));
        self
    }

    pub fn data_source<D: DataSource<Client = C>>(mut self) -> Self {
        let types = D::definition().names.into_iter().map(DataSourceType::new::<D>);
        self.cloud.data_sources.extend(types);
        self
    }

    /// Accepts a `provider_meta` block like the struct `M`. A module with one fails otherwise.
    pub fn module_meta<M: JsonSchema>(mut self) -> Self {
        self.cloud.module_meta = Some(|| Object::of::<M>(Mode::Strict));
        self
    }

    /// No plan looks for warnings with a client for which `is_spent_by_use` holds.
    pub fn no_foresight_if(mut self, is_spent_by_use: fn(&C) -> bool) -> Self {
        self.cloud.may_foresee =
            Box::new(move |client| !client.downcast_ref().is_some_and(is_spent_by_use));
        self
    }

    pub fn dropped_inputs(mut self, inputs: &'static [DroppedInput]) -> Self {
        self.cloud.dropped_inputs = inputs;
        self
    }

    pub fn build(self) -> Cloud {
        self.cloud
    }
}
