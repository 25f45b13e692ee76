//! Values in Terraform's MessagePack encoding, which needs no schema to read or write.

use ironbridge_core::schema::{Kind, Object, Shape};
use ironbridge_core::{Error, Result, Value};
use rmpv::Value as Pack;
use tfplugin_proto::DynamicValue;

/// The reader counts each level twice. Its own limit would come after the end of the stack.
const DEEPEST: usize = 128;

/// An absent message is null. The schema only tells which strings are numbers too big for a double.
pub fn decode(schema: &Object, message: Option<&DynamicValue>) -> Result<Value> {
    let Some(mut bytes) =
        message.map(|message| &message.msgpack[..]).filter(|bytes| !bytes.is_empty())
    else {
        return Ok(Value::Null);
    };
    let pack = rmpv::decode::read_value_with_max_depth(&mut bytes, DEEPEST);
    unpack_object(schema, pack.map_err(|error| malformed(&error.to_string()))?)
}

pub fn encode(value: &Value) -> Option<DynamicValue> {
    let mut msgpack = Vec::new();
    rmpv::encode::write_value(&mut msgpack, &pack(value)).expect("writing to memory cannot fail");
    Some(DynamicValue { msgpack })
}

fn unpack_object(object: &Object, pack: Pack) -> Result<Value> {
    match pack {
        Pack::Map(entries) => {
            unpack_entries(entries, |name| object.attribute(name).map(|each| &each.shape))
        }
        Pack::Nil => Ok(Value::Null),
        Pack::Ext(..) => Ok(Value::Unknown),
        _ => Err(malformed("an object was expected")),
    }
}

fn unpack_entries<'a>(
    entries: Vec<(Pack, Pack)>,
    shape_of: impl Fn(&str) -> Option<&'a Shape>,
) -> Result<Value> {
    let unpack_entry = |(key, item): (Pack, Pack)| {
        let key = String::try_from(key).map_err(|_| malformed("a key is not text"))?;
        let shape =
            shape_of(&key).ok_or_else(|| malformed(&format!("{key} is not in the schema")))?;
        Ok((key, unpack(shape, item)?))
    };
    entries.into_iter().map(unpack_entry).collect()
}

fn unpack(shape: &Shape, pack: Pack) -> Result<Value> {
    let misfit = || malformed(&format!("{} was expected", shape.noun()));
    match (&shape.kind, pack) {
        (_, Pack::Nil) => Ok(Value::Null),
        // Extension 0 is an unknown; others are unknowns of which something is known already.
        (_, Pack::Ext(..)) => Ok(Value::Unknown),
        (Kind::Bool, Pack::Boolean(flag)) => Ok(flag.into()),
        (Kind::String, Pack::String(text)) => text.into_str().map(Value::from).ok_or_else(misfit),
        (Kind::Integer | Kind::Number, number) => {
            let whole = number.as_i64().map(Value::Int);
            let spelled = || Value::parse_number(number.as_str()?);
            whole.or(number.as_f64().map(Value::number)).or_else(spelled).ok_or_else(misfit)
        }
        (Kind::List(element) | Kind::Set(element), Pack::Array(items)) => {
            items.into_iter().map(|item| unpack(element, item)).collect()
        }
        (Kind::Map(element), Pack::Map(entries)) => unpack_entries(entries, |_| Some(element)),
        (Kind::Object(object), pack) => unpack_object(object, pack),
        _ => Err(misfit()),
    }
}

fn pack(value: &Value) -> Pack {
    match value {
        Value::Null => Pack::Nil,
        Value::Unknown => Pack::Ext(0, vec![0]),
        Value::Bool(flag) => Pack::from(*flag),
        Value::Int(number) => Pack::from(*number),
        // The engine holds 0.1 as a decimal, which the nearest double would not equal.
        Value::Float(number) => Pack::from(number.to_string()),
        Value::String(text) => Pack::from(text.as_str()),
        Value::List(items) => Pack::Array(items.iter().map(pack).collect()),
        Value::Map(entries) => {
            Pack::Map(entries.iter().map(|(key, item)| (key.as_str().into(), pack(item))).collect())
        }
    }
}

fn malformed(why: &str) -> Error {
    Error::new(format!("The engine sent a value that cannot be read: {why}."))
}
