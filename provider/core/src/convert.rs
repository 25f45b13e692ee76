//! Converts between values and structs. A plain serde round trip would corrupt them: it would
//! read `[]` as a block of defaults and SDKv2's `""` as something that the user wrote.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::schema::{Attribute, Kind, Object, Presence, Shape};
use crate::{Error, Path, Result, Step, Value};

impl Object {
    /// The struct that resource code sees. Unknown and unset attributes are left out.
    pub fn to_struct<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        serde_json::from_value(fields(self, value)).map_err(|error| {
            Error::new(format!("The attributes do not fit this type: {error}.")).next_step(
                "If the state was edited by hand, restore it or import the object again.",
            )
        })
    }

    /// The value of a struct, with every attribute present.
    pub fn from_struct<T: Serialize>(&self, model: &T) -> Result<Value> {
        let json = serde_json::to_value(model).map_err(Error::new)?;
        Ok(zero_filled(self, self.conform(json.into())?))
    }

    /// Fits stored or hand-written data to the schema: attributes that it lacks are dropped,
    /// missing ones are added, and a bare object becomes a list of one.
    pub fn conform(&self, value: Value) -> Result<Value> {
        conform_object(self, value, &Path::default())
    }
}

fn fields(object: &Object, value: &Value) -> Json {
    let present = object.attributes.iter().filter(|each| !is_left_out(each, each.of(value)));
    let field = |attribute: &Attribute| match (attribute.single, attribute.shape.nested()) {
        (true, Some(nested)) => fields(nested, &attribute.of(value)[0]),
        _ => plain(&attribute.shape, attribute.of(value)),
    };
    Json::Object(present.map(|attribute| (attribute.name.clone(), field(attribute))).collect())
}

fn is_left_out(attribute: &Attribute, value: &Value) -> bool {
    let stands_for_null = match attribute.presence {
        Presence::Required => false,
        _ if attribute.false_is_a_choice => false,
        Presence::Optional => attribute.default.is_none() && value.is_zero(),
        // Here `false` and `0` are choices that differ from leaving it to the cloud.
        Presence::OptionalComputed | Presence::Output => value.as_str() == Some(""),
    };
    !value.is_set()
        || (attribute.single && value.items().is_empty())
        || (attribute.is_legacy() && stands_for_null)
}

fn plain(shape: &Shape, value: &Value) -> Json {
    let is_kept = |element: &Shape, item: &Value| item.is_set() || element.nullable;
    match (&shape.kind, value) {
        (Kind::Object(object), Value::Map(_)) => fields(object, value),
        (Kind::List(element) | Kind::Set(element), Value::List(items)) => {
            let kept = items.iter().filter(|item| is_kept(element, item));
            kept.map(|item| plain(element, item)).collect()
        }
        (Kind::Map(element), Value::Map(entries)) => {
            let kept = entries.iter().filter(|(_, item)| is_kept(element, item));
            kept.map(|(key, item)| (key.clone(), plain(element, item))).collect()
        }
        _ => value.into(),
    }
}

/// Programs written against SDKv2 count on reading `""` or `[]`, never null.
fn zero_filled(object: &Object, value: Value) -> Value {
    object.build(|attribute| match (attribute.of(&value), attribute.shape.nested()) {
        (Value::Null, _) if attribute.is_legacy() && !attribute.is_state_only() => {
            attribute.shape.zero()
        }
        (Value::List(items), Some(nested)) => {
            items.iter().map(|item| zero_filled(nested, item.clone())).collect()
        }
        (other, _) => other.clone(),
    })
}

fn conform_object(object: &Object, value: Value, path: &Path) -> Result<Value> {
    let Value::Map(mut entries) = value else { return Err(misfit(path, "an object")) };
    let conform_attribute = |attribute: &Attribute| {
        let value = match entries.remove(&attribute.name).unwrap_or_default() {
            Value::Null => attribute.absent(),
            bare @ Value::Map(_) if attribute.single => Value::List(vec![bare]),
            other => other,
        };
        let value = conform(&attribute.shape, value, &path.attribute(&attribute.name))?;
        Ok((attribute.name.clone(), value))
    };
    object.attributes.iter().map(conform_attribute).collect()
}

fn conform(shape: &Shape, value: Value, path: &Path) -> Result<Value> {
    match (&shape.kind, value) {
        (_, value @ (Value::Null | Value::Unknown))
        | (Kind::Bool, value @ Value::Bool(_))
        | (Kind::Integer | Kind::Number, value @ (Value::Int(_) | Value::Float(_))) => Ok(value),
        (Kind::String, value @ (Value::Bool(_) | Value::Int(_) | Value::Float(_))) => {
            Ok(Json::from(&value).to_string().into())
        }
        (_, Value::String(text)) => shape.parse(&text).ok_or_else(|| misfit(path, shape.noun())),
        (Kind::List(element) | Kind::Set(element), Value::List(items)) => {
            let items = items.into_iter().enumerate();
            items.map(|(at, item)| conform(element, item, &path.then(Step::Index(at)))).collect()
        }
        (Kind::Map(element), Value::Map(entries)) => {
            let conform_entry = |(key, item): (String, Value)| {
                let item = conform(element, item, &path.then(Step::Key(key.clone())))?;
                Ok((key, item))
            };
            entries.into_iter().map(conform_entry).collect()
        }
        (Kind::Object(object), value) => conform_object(object, value, path),
        _ => Err(misfit(path, shape.noun())),
    }
}

fn misfit(path: &Path, expected: &str) -> Error {
    let place = if path.0.is_empty() { "The value".to_owned() } else { format!("`{path}`") };
    Error::new(format!("{place} must be {expected}.")).at(path.clone())
}
