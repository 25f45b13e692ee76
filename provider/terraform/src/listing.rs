//! List resources, which `terraform query` reads, and the configuration generated from them.

use futures_util::{StreamExt, stream};
use ironbridge_core::schema::{Attribute, Object};
use ironbridge_core::{
    Diagnostics, Found, Instance, NameFilter, Path, Private, Provider, READS_AT_ONCE, ResourceType,
    Result, Skipped, Value,
};
use tfplugin_proto::{GenerateResponse, ListEvent};

use crate::{codec, diagnostics, identity};

/// The `config` block of every list resource.
pub fn schema() -> Object {
    let name = Attribute {
        name: "name".to_owned(),
        description: "Pattern for the name or import id, with `*` and `?`.".to_owned(),
        ..Attribute::default()
    };
    Object { attributes: vec![name], ..Object::default() }
}

pub struct Query<'a> {
    pub provider: &'a Provider,
    pub resource: &'static ResourceType,
    pub include_resource: bool,
    pub limit: usize,
}

impl Query<'_> {
    /// An event for each object. Diagnostics come first, since the engine stops at its limit.
    pub async fn events(&self, config: &Value) -> Vec<ListEvent> {
        let name = &self.resource.name.terraform;
        let mut notes = Diagnostics::default();
        let mut skipped = Vec::new();
        let filter = NameFilter::new(config["name"].as_str());
        let results = self.results(&filter, &mut skipped).await.unwrap_or_else(|error| {
            notes.0.push(error.diagnostic(format!("Cannot list {name}")));
            Vec::new()
        });
        if !skipped.is_empty() {
            let line = |Skipped { name, reason }: &Skipped| format!("\"{name}\": {reason}");
            let lines = Vec::from_iter(skipped.iter().map(line)).join("\n");
            notes.warn(Path::default(), format!("Skipped {} of {name}", skipped.len()), lines);
        }
        let notes = (!notes.0.is_empty())
            .then(|| ListEvent { diagnostics: diagnostics::encode(notes), ..ListEvent::default() });
        notes.into_iter().chain(results).collect()
    }

    async fn results(
        &self,
        filter: &NameFilter,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Vec<ListEvent>> {
        let listing = self.provider.list(self.resource, filter).await?;
        skipped.extend(listing.skipped);
        let at_once = READS_AT_ONCE.min(self.limit).max(1);
        let mut events =
            stream::iter(listing.found).map(|found| self.result(found)).buffered(at_once);
        let mut results = Vec::new();
        while results.len() < self.limit
            && let Some(event) = events.next().await
        {
            match event? {
                Ok(result) => results.push(result),
                Err(left_out) => skipped.push(left_out),
            }
        }
        Ok(results)
    }

    async fn result(&self, found: Found) -> Result<Result<ListEvent, Skipped>> {
        let Self { provider, resource, .. } = *self;
        let mut event = ListEvent {
            identity: (!identity::is_upstreams(resource))
                .then(|| identity::from_import_id(&found.import_id)),
            display_name: found.title().to_owned(),
            ..ListEvent::default()
        };
        if !self.include_resource && event.identity.is_some() {
            return Ok(Ok(event));
        }
        Ok(provider.read_found(resource, &found).await?.and_then(|instance| {
            event.identity = identity::of(resource, &instance.value, event.identity.take());
            if self.include_resource {
                // The engine generates code for whatever it is given.
                if let Some(obstacle) = provider.describe(resource, &instance).obstacle {
                    return Err(found.skipped(obstacle));
                }
                event.resource = codec::encode(&instance.value);
            }
            Ok(event)
        }))
    }
}

/// Also serves `terraform plan -generate-config-out`, where the user has chosen the object.
pub fn generate_config(
    provider: &Provider,
    resource: &ResourceType,
    state: Value,
) -> GenerateResponse {
    let instance = Instance { value: state, private: Private::of_import(resource.schema()) };
    let description = provider.describe(resource, &instance);
    let mut notes = Diagnostics::default();
    if let Some(obstacle) = description.obstacle {
        let noun = resource.definition.noun;
        let summary = format!("Check the configuration of {noun} '{}'", instance.id());
        notes.warn(
            Path::default(),
            summary,
            format!("It is the closest to the {noun}, but {obstacle}."),
        );
    }
    GenerateResponse {
        config: codec::encode(&description.config),
        diagnostics: diagnostics::encode(notes),
    }
}
