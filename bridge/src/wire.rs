//! Properties in protobuf's `Struct`.

use ironbridge_core::Value;
use prost_types::value::Kind;
use prost_types::{ListValue, Struct};

/// Stands for an unknown of any type.
const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// Stand for an unknown bool, number, array and object.
const TYPED_UNKNOWNS: [&str; 4] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
];

/// An absent message is an empty map.
pub fn read(message: Option<Struct>) -> Value {
    let fields = message.unwrap_or_default().fields;
    fields.into_iter().map(|(key, field)| (key, read_field(field))).collect()
}

pub fn write(properties: &Value) -> Option<Struct> {
    let fields = properties.entries().iter().map(|(key, value)| (key.clone(), write_field(value)));
    Some(Struct { fields: fields.collect() })
}

fn read_field(field: prost_types::Value) -> Value {
    match field.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::NumberValue(number)) => Value::number(number),
        Some(Kind::StringValue(text)) if text == UNKNOWN || TYPED_UNKNOWNS.contains(&&*text) => {
            Value::Unknown
        }
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(read_field).collect(),
        Some(Kind::StructValue(fields)) => read(Some(fields)),
    }
}

fn write_field(value: &Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Some(Kind::NullValue(0)),
        Value::Unknown => Some(Kind::StringValue(UNKNOWN.to_owned())),
        Value::Bool(flag) => Some(Kind::BoolValue(*flag)),
        Value::Int(_) | Value::Float(_) => value.as_f64().map(Kind::NumberValue),
        Value::String(text) => Some(Kind::StringValue(text.clone())),
        Value::List(items) => {
            Some(Kind::ListValue(ListValue { values: items.iter().map(write_field).collect() }))
        }
        Value::Map(_) => write(value).map(Kind::StructValue),
    };
    prost_types::Value { kind }
}
