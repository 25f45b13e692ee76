//! Says in words what a schema declares, for the site and the SDKs alike. The words are Markdown.

use ironbridge_core::schema::{Attribute, Kind, Relation, Shape};
use ironbridge_core::{TypeInfo, Value};

pub const REPLACES: &str = "A change replaces the resource.";

/// What a user must know of an attribute beyond its description, a sentence each.
pub fn about(attribute: &Attribute) -> Vec<String> {
    let mut notes = Vec::new();
    notes.extend(attribute.default.iter().map(|default| format!("Default: {}.", code(default))));
    if !attribute.env.is_empty() {
        notes.push(format!("Environment: {}.", listed(attribute.env, "or")));
    }
    if attribute.is_settable() {
        let element = attribute.shape.element();
        for shape in [&attribute.shape].into_iter().chain(element) {
            if !shape.one_of.is_empty() {
                let choices: Vec<_> = shape.one_of.iter().map(code).collect();
                notes.push(format!("Allowed: {}.", choices.join(", ")));
            }
        }
        notes.extend(bounds(&attribute.shape).filter(|_| !attribute.single).map(sentence));
        notes.extend(element.and_then(bounds).map(|bounds| format!("Each: {bounds}.")));
    }
    notes.extend(attribute.relations.iter().map(|relation| match relation {
        Relation::ConflictsWith(others) => format!("Not with {}.", listed(others, "or")),
        Relation::RequiredWith(others) => format!("Needs {}.", listed(others, "and")),
        Relation::ExactlyOneOf(group) => format!("Set exactly one of {}.", listed(group, "and")),
        Relation::AtLeastOneOf(group) => format!("Set at least one of {}.", listed(group, "and")),
    }));
    if attribute.not_read_back && attribute.is_settable() {
        notes.push("It is not read back, so a change made elsewhere goes unseen.".to_owned());
    }
    notes
}

/// What `import` takes, in a sentence.
pub fn import(info: &TypeInfo) -> String {
    let noun = info.definition.noun;
    match info.definition.import_forms {
        [] => format!("This {noun} cannot be imported."),
        ["{id}"] => format!("Import an existing {noun} by its `id`."),
        forms => format!("Import an existing {noun} by an id of the form {}.", listed(forms, "or")),
    }
}

/// The command that imports under Pulumi, if the type can be imported.
pub fn pulumi_import(info: &TypeInfo) -> Option<String> {
    let (token, form) = (&info.name.pulumi[0], info.definition.import_forms.first()?);
    Some(format!("pulumi import {token} example '{form}'"))
}

/// Leaves out the limits that only say how the number is stored.
fn bounds(shape: &Shape) -> Option<String> {
    let unit = match shape.kind {
        Kind::String => " character",
        Kind::List(_) | Kind::Set(_) | Kind::Map(_) => " element",
        _ => "",
    };
    let counted =
        |it: f64| format!("{it}{unit}{}", if it == 1.0 || unit.is_empty() { "" } else { "s" });
    match (shape.min, shape.max.filter(|max| *max < f64::from(u32::MAX))) {
        (Some(min), Some(max)) if min == max => Some(format!("exactly {}", counted(max))),
        (Some(min), Some(max)) => Some(format!("from {min} to {}", counted(max))),
        (Some(min), None) if min != 0.0 => Some(format!("at least {}", counted(min))),
        (None, Some(max)) => Some(format!("at most {}", counted(max))),
        _ => None,
    }
}

fn sentence(words: String) -> String {
    format!("{}.", capitalised(&words))
}

pub fn capitalised(words: &str) -> String {
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn code(value: &Value) -> String {
    format!("`{}`", serde_json::Value::from(value))
}

/// "`a`, `b` or `c`"
pub fn listed(names: &[&str], conjunction: &str) -> String {
    match names {
        [rest @ .., last] if !rest.is_empty() => {
            format!("`{}` {conjunction} `{last}`", rest.join("`, `"))
        }
        _ => format!("`{}`", names.concat()),
    }
}
