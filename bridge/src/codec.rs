//! Translates between properties and the core's values: names, bare blocks, and secrets.

use std::collections::BTreeSet;

use ironbridge_core::schema::{Attribute, Kind, Object, Shape};
use ironbridge_core::{Cloud, Diagnostics, DroppedInput, Path, Step, TypeInfo, Value};

use crate::names::{is_flattened, is_property, property};
use crate::secrets;

/// Lists the keys of an object that were filled by default. Older stacks have it in maps too.
pub(crate) const DEFAULTS_KEY: &str = "__defaults";

/// The value that `properties` stand for. What has the wrong type passes through, for validation
/// to name; what the schema lacks is dropped.
pub fn decode(schema: &Object, properties: &Value) -> Value {
    decode_object(schema, &secrets::reveal(properties))
}

/// Refuses each property that the schema lacks or that only the cloud sets.
pub(crate) fn refuse_strangers(
    cloud: &Cloud,
    info: &TypeInfo,
    properties: &Value,
    problems: &mut Diagnostics,
) {
    let is_its = |input: &&DroppedInput| info.name.pulumi.iter().any(|it| it == input.token);
    let dropped: Vec<_> = cloud.dropped_inputs.iter().filter(is_its).collect();
    strangers(info.schema(), &dropped, &secrets::reveal(properties), &Path::default(), problems);
}

/// The properties for a value, with sensitive attributes as secrets and nulls left out.
pub fn encode(object: &Object, value: &Value) -> Value {
    if !value.is_set() {
        return value.clone();
    }
    let entries = object.attributes.iter().filter_map(|attribute| {
        let encoded = encode_attribute(attribute, attribute.of(value));
        (!encoded.is_null() && attribute.name != "timeouts")
            .then(|| (property(object, attribute), encoded))
    });
    entries.collect()
}

pub(crate) fn encode_attribute(attribute: &Attribute, value: &Value) -> Value {
    let encoded = match attribute.shape.nested() {
        Some(nested) if value.is_set() => {
            value.items().iter().map(|item| encode(nested, item)).collect()
        }
        _ => value.clone(),
    };
    let encoded = if is_flattened(attribute) { encoded[0].clone() } else { encoded };
    if attribute.sensitive && !encoded.is_null() { secrets::wrap(encoded) } else { encoded }
}

fn decode_object(object: &Object, properties: &Value) -> Value {
    if !matches!(properties, Value::Map(_)) {
        return properties.clone();
    }
    object.build(|attribute| match &properties[property(object, attribute).as_str()] {
        Value::Null => attribute.absent(),
        Value::Unknown => Value::Unknown,
        bare if is_flattened(attribute) => {
            decode_shape(&attribute.shape, &Value::List(vec![bare.clone()]))
        }
        other => decode_shape(&attribute.shape, other),
    })
}

fn decode_shape(shape: &Shape, properties: &Value) -> Value {
    match (&shape.kind, properties) {
        (Kind::Object(object), _) => decode_object(object, properties),
        (Kind::List(element), Value::List(items)) => {
            items.iter().map(|item| decode_shape(element, item)).collect()
        }
        (Kind::Set(element), Value::List(items)) => {
            // A program's array may repeat a member, which a set cannot.
            let mut seen = BTreeSet::new();
            let members = items.iter().map(|item| decode_shape(element, item));
            members.filter(|member| !member.is_known() || seen.insert(member.clone())).collect()
        }
        (Kind::Map(element), Value::Map(entries)) => {
            let entries = entries.iter().filter(|(key, _)| *key != DEFAULTS_KEY);
            entries.map(|(key, item)| (key.clone(), decode_shape(element, item))).collect()
        }
        // Untyped programs mix up 1 and "1", which Terraform and the Go bridge both forgive.
        (Kind::String, Value::Bool(_) | Value::Int(_) | Value::Float(_)) => {
            serde_json::Value::from(properties).to_string().into()
        }
        (_, Value::String(text)) => shape.parse(text).unwrap_or_else(|| properties.clone()),
        _ => properties.clone(),
    }
}

fn strangers(
    object: &Object,
    dropped: &[&DroppedInput],
    properties: &Value,
    path: &Path,
    problems: &mut Diagnostics,
) {
    let given = properties
        .entries()
        .iter()
        .filter(|(name, value)| !name.starts_with("__") && !value.is_null());
    for (name, value) in given {
        let is_input =
            |each: &&Attribute| each.is_settable() && (is_property(each) || !path.0.is_empty());
        let mut inputs = object.attributes.iter().filter(is_input);
        let Some(attribute) = inputs.find(|each| property(object, each) == *name) else {
            let place = path.then(Step::Key(name.clone()));
            match dropped.iter().find(|input| input.property == name) {
                // `false` and `[]` ask for nothing.
                Some(_) if value.is_zero() => {}
                Some(DroppedInput { instead, .. }) => {
                    problems.refuse(place, format!("is no longer an input. Use {instead}"));
                }
                None => problems.refuse(place, "is not an input of this type"),
            }
            continue;
        };
        let blocks =
            if is_flattened(attribute) { std::slice::from_ref(value) } else { value.items() };
        for (nested, (at, block)) in
            attribute.shape.nested().into_iter().cycle().zip(blocks.iter().enumerate())
        {
            strangers(
                nested,
                dropped,
                block,
                &path.attribute(&attribute.name).then(Step::Index(at)),
                problems,
            );
        }
    }
}
