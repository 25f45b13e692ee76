//! Holds a configuration to what its schema declares. Unknown values pass; they are checked
//! again once they are known.

use crate::schema::{Attribute, Kind, Object, Presence, Shape};
use crate::{Diagnostics, Path, Step, Value};

impl Object {
    pub fn validate(&self, config: &Value) -> Diagnostics {
        let mut problems = Diagnostics::default();
        check_object(self, config, &Path::default(), &mut problems);
        problems
    }
}

fn check_object(object: &Object, config: &Value, path: &Path, problems: &mut Diagnostics) {
    for attribute in &object.attributes {
        let (value, path) = (attribute.of(config), path.attribute(&attribute.name));
        if attribute.is_unset(value) {
            if attribute.presence == Presence::Required {
                problems.refuse(path, "must be set");
            }
        } else if !is_legacy_blank(attribute, value) {
            if let Some(advice) = attribute.deprecated.filter(|_| value.is_set()) {
                problems.warn(path.clone(), format!("Deprecated {path}"), advice);
            }
            check_shape(attribute, &attribute.shape, value, &path, problems);
        }
    }
    crate::relation::check(object, config, path, problems);
}

/// Modules for SDKv2 providers pass `""` to mean "not set".
fn is_legacy_blank(attribute: &Attribute, value: &Value) -> bool {
    attribute.is_legacy()
        && attribute.presence == Presence::Optional
        && attribute.default.is_none()
        && value.as_str() == Some("")
}

fn check_shape(
    attribute: &Attribute,
    shape: &Shape,
    value: &Value,
    path: &Path,
    problems: &mut Diagnostics,
) {
    match value {
        Value::Unknown => return,
        Value::Null if shape.nullable || (attribute.is_legacy() && shape.is_scalar()) => return,
        Value::Null => return problems.refuse(path.clone(), "must not hold null"),
        _ => {}
    }
    let verdict = check_type(shape, value)
        .and_then(|()| check_choice(shape, value))
        .and_then(|()| check_bounds(shape, value))
        .and_then(|()| shape.checks.iter().try_for_each(|check| check(value)));
    if let Err(reason) = verdict {
        return problems.refuse(path.clone(), reason);
    }
    if let Some(object) = shape.object() {
        check_object(object, value, path, problems);
    } else if let Some(element) = shape.element() {
        let step = if shape.is_set() { Step::Member } else { Step::Index };
        let items = value.items().iter().enumerate().map(|(at, item)| (step(at), item));
        let entries = value.entries().iter().map(|(key, item)| (Step::Key(key.clone()), item));
        for (step, item) in items.chain(entries) {
            check_shape(attribute, element, item, &path.then(step), problems);
        }
    }
}

fn check_type(shape: &Shape, value: &Value) -> Result<(), String> {
    match (&shape.kind, value) {
        (Kind::Bool, Value::Bool(_))
        | (Kind::Integer | Kind::Number, Value::Int(_))
        | (Kind::Number, Value::Float(_))
        | (Kind::String, Value::String(_))
        | (Kind::List(_) | Kind::Set(_), Value::List(_))
        | (Kind::Map(_) | Kind::Object(_), Value::Map(_)) => Ok(()),
        _ => Err(format!("must be {}", shape.noun())),
    }
}

fn check_choice(shape: &Shape, value: &Value) -> Result<(), String> {
    if shape.one_of.is_empty() || shape.one_of.contains(value) {
        return Ok(());
    }
    let quoted = |value: &Value| serde_json::Value::from(value).to_string();
    let choices: Vec<_> = shape.one_of.iter().map(quoted).collect();
    Err(format!("must be one of {}, not {}", choices.join(", "), quoted(value)))
}

fn check_bounds(shape: &Shape, value: &Value) -> Result<(), String> {
    let (measure, verb, unit) = match value {
        Value::String(text) => (text.chars().count() as f64, "have", " character(s)"),
        // Unknown members of a set may turn out equal, and so fewer.
        Value::List(_) if shape.is_set() && !value.is_known() => return Ok(()),
        Value::List(_) | Value::Map(_) => (value.children().count() as f64, "have", " element(s)"),
        number => (number.as_f64().unwrap_or_default(), "be", ""),
    };
    match (shape.min, shape.max) {
        (Some(min), _) if measure < min => Err(format!("must {verb} at least {min}{unit}")),
        (_, Some(max)) if measure > max => Err(format!("must {verb} at most {max}{unit}")),
        _ => Ok(()),
    }
}
