//! Reads request bodies as Google's JSON mapping of protocol buffers does.

use std::{collections::HashMap, sync::LazyLock};

use serde_json::{Map, Value, json};

use super::error::{Error, Result};

/// What only the server writes, by the message that has it. A client may send it back, to no effect.
#[rustfmt::skip]
const REPORTED: [(&str, &[&str]); 6] = [
    ("", &[
        "name", "uid", "etag", "state", "status", "reconciling", "createTime", "updateTime",
        "deleteTime", "endpoint", "fleet", "localName", "localNamespace", "adminClusterName",
        "maintenanceStatus", "preparedSecrets", "validationCheck",
    ]),
    ("Vcenter", &["address"]),
    ("Platform", &["platformVersion", "bundles", "status"]),
    ("PoolOrder", &["pause"]),
    ("VmLoadBalancer", &["seesawConfig"]),
    ("VmAdminLoadBalancer", &["seesawConfig"]),
];

struct Field {
    name: &'static str,
    /// A scalar's type, the choices of an enum, or a message.
    kind: &'static str,
    is_list: bool,
    is_required: bool,
}

static MESSAGES: LazyLock<HashMap<&str, Vec<Field>>> = LazyLock::new(|| {
    let (mut messages, mut current) = (HashMap::<_, Vec<_>>::new(), "");
    for line in include_str!("messages.txt").lines().filter(|line| !line.starts_with('#')) {
        let mut words = line.split_whitespace();
        if !line.starts_with(' ') {
            current = words.next().unwrap_or_default();
        }
        messages.entry(current).or_default().extend(words.map(|word| {
            let bare = word.trim_end_matches(['!', '[', ']']);
            let (name, kind) = bare.split_once(':').unwrap_or((bare, "text"));
            Field { name, kind, is_list: word.contains("[]"), is_required: word.ends_with('!') }
        }));
    }
    messages
});

pub fn has_field(message: &str, name: &str) -> bool {
    MESSAGES[message].iter().any(|field| field.name == name)
}

/// The fields that a client may write, with 64-bit integers as text.
pub fn parse(message: &str, body: &Value) -> Result<Value> {
    parse_at(message, body, "")
}

fn parse_at(message: &str, body: &Value, path: &str) -> Result<Value> {
    let fields = body.as_object().ok_or_else(|| invalid(path, "an object"))?;
    let owner = if path.is_empty() { "" } else { message };
    let is_reported = |name| REPORTED.iter().any(|(of, all)| *of == owner && all.contains(&name));
    let mut parsed = Map::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
        let path = join(path, name);
        let value = match (MESSAGES[message].iter().find(|field| field.name == name), value) {
            (None, _) if is_reported(name) => continue,
            (None, _) => {
                return Err(Error::invalid(format!(
                    "Invalid JSON payload received. Unknown name \"{path}\": Cannot find field."
                )));
            }
            (Some(field), Value::Array(items)) if field.is_list => items
                .iter()
                .map(|item| parse_value(field.kind, item, &path))
                .collect::<Result<_>>()?,
            (Some(field), _) if field.is_list => return Err(invalid(&path, "a list")),
            (Some(field), _) => parse_value(field.kind, value, &path)?,
        };
        parsed.insert(name.clone(), value);
    }
    Ok(parsed.into())
}

fn parse_value(kind: &str, value: &Value, path: &str) -> Result<Value> {
    if MESSAGES.contains_key(kind) {
        return parse_at(kind, value, path);
    }
    let integer = || value.as_i64().or_else(|| value.as_str()?.parse().ok());
    let parsed = match kind {
        "text" => value.is_string().then(|| value.clone()),
        "bool" => value.is_boolean().then(|| value.clone()),
        "int32" => integer().and_then(|number| i32::try_from(number).ok()).map(Value::from),
        "int64" => integer().map(|number| json!(number.to_string())),
        "map" => {
            value.as_object().filter(|map| map.values().all(Value::is_string)).map(|it| json!(it))
        }
        choices => choices.split('|').any(|choice| value == choice).then(|| value.clone()),
    };
    parsed.ok_or_else(|| invalid(path, kind))
}

/// Refuses a parsed message that lacks a required field.
pub fn check_required(message: &str, parsed: &Value, path: &str) -> Result<()> {
    for field in &MESSAGES[message] {
        let (value, path) = (&parsed[field.name], join(path, field.name));
        if field.is_required && is_default(field, value) {
            return Err(Error::invalid(format!("The field \"{path}\" is required.")));
        }
        if MESSAGES.contains_key(field.kind) {
            let blocks = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            for block in blocks.iter().filter(|block| block.is_object()) {
                check_required(field.kind, block, &path)?;
            }
        }
    }
    Ok(())
}

/// Drops zero values, and then the blocks that are left empty, as replies do.
pub fn drop_defaults(message: &str, parsed: &mut Value) {
    for field in &MESSAGES[message] {
        let Some(value) = parsed.get_mut(field.name) else { continue };
        match &mut *value {
            _ if !MESSAGES.contains_key(field.kind) => {}
            Value::Array(blocks) => blocks.iter_mut().for_each(|it| drop_defaults(field.kind, it)),
            block => drop_defaults(field.kind, block),
        }
        if (is_default(field, value) || *value == json!({}))
            && let Some(fields) = parsed.as_object_mut()
        {
            fields.shift_remove(field.name);
        }
    }
}

fn is_default(field: &Field, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) if field.kind == "int64" => text == "0",
        Value::String(text) if field.kind.contains('|') => text.ends_with("_UNSPECIFIED"),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        other => *other == 0,
    }
}

fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

fn invalid(path: &str, expected: &str) -> Error {
    Error::invalid(format!("Invalid value at \"{path}\": expected {expected}."))
}
