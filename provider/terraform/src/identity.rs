//! Terraform's resource identity.
//!
//! Where upstream has one, it is upstream's and every object stores it. Any other type is
//! identified by its import id, and only an object that was imported by that identity stores it:
//! Terraform 1.12 and 1.13 cannot read one under a provider that has none, and users must be able
//! to go back.

use ironbridge_core::schema::{Attribute, Object, Presence};
use ironbridge_core::{ResourceType, Result, Value};
use tfplugin_proto::Identity;

use crate::codec;

pub fn is_upstreams(resource: &ResourceType) -> bool {
    resource.definition.identity_version.is_some()
}

pub fn schema(resource: &ResourceType) -> Object {
    let attributes = match is_upstreams(resource) {
        true => resource.schema().identity().cloned().collect(),
        false => vec![Attribute {
            name: "id".to_owned(),
            description: "The import id.".to_owned(),
            presence: Presence::Required,
            ..Attribute::default()
        }],
    };
    Object { attributes, ..Object::default() }
}

/// The identity of an object whose type has none upstream.
pub fn from_import_id(import_id: &str) -> Identity {
    Identity { data: codec::encode(&Value::from_iter([("id".to_owned(), import_id.into())])) }
}

/// The identity to report with `state`. It may never change, so one that is stored stands.
pub fn of(resource: &ResourceType, state: &Value, stored: Option<Identity>) -> Option<Identity> {
    if !state.is_set() || (stored.is_none() && !is_upstreams(resource)) {
        return None;
    }
    let schema = schema(resource);
    let is_complete = |stored: &Identity| {
        let value = codec::decode(&schema, stored.data.as_ref()).unwrap_or_default();
        value.is_set() && value.children().all(Value::is_set)
    };
    let derived = || {
        let value = schema.build(|attribute| attribute.of(state).clone());
        (is_upstreams(resource) && value.is_known())
            .then(|| Identity { data: codec::encode(&value) })
    };
    stored.filter(is_complete).or_else(derived)
}

pub fn to_import_id(resource: &ResourceType, identity: &Identity) -> Result<String> {
    let schema = schema(resource);
    let value = codec::decode(&schema, identity.data.as_ref())?;
    let text =
        |part: &Value| part.as_str().map(str::to_owned).or(part.as_i64().map(|n| n.to_string()));
    let parts: Vec<_> = schema.attributes.iter().filter_map(|each| text(each.of(&value))).collect();
    Ok(parts.join("/"))
}
