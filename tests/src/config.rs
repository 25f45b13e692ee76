//! Edits and compares configurations as cases write them: with references, and without nulls.
//!
//! A path here is attribute names joined by dots. It has no positions, and so means the first block.

use std::collections::{BTreeMap, BTreeSet};

use ironbridge_core::Value;
use ironbridge_core::schema::{Attribute, Object};

/// The attributes inside a block or an object.
pub fn inside(attribute: &Attribute) -> Option<&Object> {
    attribute.shape.nested().or(attribute.shape.object())
}

/// The blocks in an attribute's value, be it a list of them or a bare one.
pub fn blocks(value: &Value) -> &[Value] {
    if let Value::Map(_) = value { std::slice::from_ref(value) } else { value.items() }
}

pub fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

/// `config` with the values of `patch`. Bare blocks become lists, as Terraform has them.
pub fn patched(object: &Object, config: &Value, patch: &Value) -> Value {
    let mut entries = config.entries().clone();
    for (name, new) in patch.entries() {
        let attribute = object.attribute(name).filter(|attribute| attribute.is_settable());
        let attribute = attribute.unwrap_or_else(|| panic!("no attribute {name} can be set"));
        let old = attribute.of(config);
        let value = match (inside(attribute), new) {
            (Some(inner), Value::Map(_)) if attribute.shape.nested().is_some() => {
                let others = old.items().iter().skip(1).cloned();
                [patched(inner, &old[0], new)].into_iter().chain(others).collect()
            }
            (Some(inner), Value::Map(_)) => patched(inner, old, new),
            (Some(inner), Value::List(all)) => {
                all.iter().map(|block| patched(inner, &Value::Null, block)).collect()
            }
            _ => new.clone(),
        };
        entries.insert(name.clone(), value);
    }
    entries.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// The patch that sets one path.
pub fn patch_at(path: &str, value: Value) -> Value {
    path.rsplit('.').fold(value, |inner, name| Value::Map([(name.to_owned(), inner)].into()))
}

/// One patch for each attribute that `patch` sets.
pub fn split(object: &Object, patch: &Value) -> Vec<Value> {
    let split_entry = |(name, value): (&String, &Value)| {
        let parts = match (object.attribute(name).and_then(inside), value) {
            (Some(inner), Value::Map(entries)) if !entries.is_empty() => split(inner, value),
            _ => vec![value.clone()],
        };
        parts.into_iter().map(|part| patch_at(name, part)).collect::<Vec<_>>()
    };
    patch.entries().iter().flat_map(split_entry).collect()
}

/// Every attribute that a user may set, at any depth, by its path.
pub fn settable(object: &Object) -> BTreeMap<String, &Attribute> {
    let mut all = BTreeMap::new();
    for attribute in object.attributes.iter().filter(|attribute| attribute.is_settable()) {
        let within = inside(attribute).map(settable).unwrap_or_default();
        all.extend(within.into_iter().map(|(path, each)| (join(&attribute.name, &path), each)));
        all.insert(attribute.name.clone(), attribute);
    }
    all
}

/// The value at a path, or at one with positions, such as `disk.1.size`.
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, step| match (value, step.parse::<usize>()) {
        (Value::List(_), Ok(position)) => &value[position],
        (Value::List(_), Err(_)) => &value[0][step],
        _ => &value[step],
    })
}

/// The paths at which two configurations differ. Where blocks come or go, that is the block's own.
pub fn touched(object: &Object, from: &Value, to: &Value) -> BTreeSet<String> {
    let mut paths = BTreeSet::new();
    for attribute in object.attributes.iter().filter(|each| each.of(from) != each.of(to)) {
        let (from, to) = (blocks(attribute.of(from)), blocks(attribute.of(to)));
        match inside(attribute).filter(|_| from.len() == to.len()) {
            Some(inner) => {
                let within = from.iter().zip(to).flat_map(|(from, to)| touched(inner, from, to));
                paths.extend(within.map(|path| join(&attribute.name, &path)));
            }
            None => drop(paths.insert(attribute.name.clone())),
        }
    }
    paths
}

/// Replaces each `${name.path}` by what `resolve` gives for the name and the path. A reference that
/// is a whole string keeps its type.
pub fn substitute(value: &Value, resolve: &impl Fn(&str, &str) -> Value) -> Value {
    let Some(text) = value.as_str() else {
        return map_children(value, |child| substitute(child, resolve));
    };
    let Some((before, rest)) = text.split_once("${") else { return value.clone() };
    let (reference, after) = rest.split_once('}').expect("a reference ends with a brace");
    let (name, path) = reference.split_once('.').expect("a reference has a name and a path");
    let resolved = resolve(name, path);
    if before.is_empty() && after.is_empty() {
        return resolved;
    }
    format!("{before}{}{}", as_text(&resolved), as_text(&substitute(&after.into(), resolve))).into()
}

/// Replaces references by attributes of the objects in `values`.
pub fn resolved(value: &Value, values: &BTreeMap<String, Value>) -> Value {
    substitute(value, &|name, path| {
        let found = values.get(name).map(|object| at(object, path)).filter(|found| found.is_set());
        found.unwrap_or_else(|| panic!("{name}.{path} has no value")).clone()
    })
}

/// Converts each element of a list or map; any other value stays as it is.
pub fn map_children(value: &Value, convert: impl Fn(&Value) -> Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(convert).collect(),
        Value::Map(entries) => {
            entries.iter().map(|(key, item)| (key.clone(), convert(item))).collect()
        }
        other => other.clone(),
    }
}

/// A string as it is, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| serde_json::Value::from(value).to_string(), str::to_owned)
}
