//! The inputs that would describe an object as it is, for imports and refreshes.

use ironbridge_core::schema::{Attribute, Object, Presence};
use ironbridge_core::{Instance, Provider, ResourceType, Value};

use crate::check::auto_named;
use crate::codec;
use crate::names::{is_property, property};

/// The inputs from which Pulumi generates a program that changes nothing.
pub fn for_import(provider: &Provider, resource: &ResourceType, found: &Instance) -> Value {
    let schema = resource.schema();
    let mut config = provider.describe(resource, found).config;
    // `Check` would make up a name where the program gives none.
    if auto_named(schema).is_some() && config["name"].is_null() {
        config.insert("name", found.value["name"].clone());
    }
    codec::encode(schema, &config)
}

/// The old inputs, with those that have drifted as they are now.
pub fn for_refresh(schema: &Object, old_inputs: &Value, before: &Value, now: &Value) -> Value {
    let (before, now) = (settable(schema, before), settable(schema, now));
    let mut inputs = old_inputs.entries().clone();
    for attribute in schema
        .attributes
        .iter()
        .filter(|each| is_property(each) && each.of(&before) != each.of(&now))
    {
        let name = property(schema, attribute);
        let input = codec::encode_attribute(attribute, attribute.of(&now));
        if inputs.remove(&name).is_some() && !input.is_null() {
            inputs.insert(name, input);
        }
    }
    Value::Map(inputs)
}

fn settable(object: &Object, state: &Value) -> Value {
    object.build(|attribute| match (attribute.of(state), attribute.shape.nested()) {
        (value, _) if says_nothing(attribute, value) => Value::Null,
        (Value::List(blocks), Some(nested)) => {
            blocks.iter().map(|block| settable(nested, block)).collect()
        }
        (value, _) => value.clone(),
    })
}

fn says_nothing(attribute: &Attribute, value: &Value) -> bool {
    match (attribute.presence, &attribute.default) {
        (Presence::Required, _) => false,
        (Presence::Output, _) => true,
        (_, Some(default)) => default == value,
        (_, None) => attribute.is_unset(value) || (attribute.is_legacy() && value.is_zero()),
    }
}
