//! An object as a stack stores it: its outputs, with our bookkeeping in `__meta`.

use ironbridge_core::{Instance, Private, Provider, ResourceType, Result, Value};
use serde_json::{Value as Json, json};

use crate::{codec, secrets};

const META_KEY: &str = "__meta";

/// Whether these are outputs from a stack, and not the properties given to `get`.
pub fn is_stored(properties: &Value) -> bool {
    !properties["id"].is_null() || !properties[META_KEY].is_null()
}

/// Reads stored outputs, ours or the Go bridge's.
pub fn open(
    provider: &Provider,
    resource: &ResourceType,
    id: &str,
    outputs: &Value,
) -> Result<Instance> {
    let meta = secrets::reveal(&outputs[META_KEY]);
    let meta: Json =
        meta.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    // The Go bridge writes the version as text.
    let version = &meta["schema_version"];
    let version = version.as_i64().or_else(|| version.as_str()?.parse().ok()).unwrap_or_default();
    let mut value =
        provider.open_state(resource, version, codec::decode(resource.schema(), outputs))?;
    value.insert("id", id);
    Ok(Instance {
        value,
        private: serde_json::from_value(meta["ironbridge"].clone()).unwrap_or_default(),
    })
}

/// The outputs to store. The Go bridge can read them too.
pub fn outputs(provider: &Provider, resource: &ResourceType, instance: &Instance) -> Value {
    let mut outputs = codec::encode(resource.schema(), &instance.value);
    let version = provider.realm.stored_version(resource.definition.version);
    let mut meta = serde_json::Map::new();
    if version != 0 {
        meta.insert("schema_version".to_owned(), version.to_string().into());
    }
    if instance.private != Private::default() {
        meta.insert("ironbridge".to_owned(), json!(instance.private));
    }
    if !meta.is_empty() {
        outputs.insert(META_KEY, Json::Object(meta).to_string());
    }
    outputs
}
