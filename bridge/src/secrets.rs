//! Pulumi's secrets. Any input may be one, and whatever comes of it must be one too.

use std::collections::BTreeSet;

use ironbridge_core::{Diagnostics, Value};

const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";

pub fn wrap(value: Value) -> Value {
    if content(&value).is_some() {
        return value;
    }
    Value::from_iter([
        (SIGNATURE_KEY.to_owned(), SECRET_SIGNATURE.into()),
        ("value".to_owned(), value),
    ])
}

/// What a secret holds, if `value` is one.
pub fn content(value: &Value) -> Option<&Value> {
    (value[SIGNATURE_KEY].as_str() == Some(SECRET_SIGNATURE)).then(|| &value["value"])
}

/// The properties without any secret marks.
pub fn reveal(value: &Value) -> Value {
    match (content(value), value) {
        (Some(inner), _) => reveal(inner),
        (None, Value::List(items)) => items.iter().map(reveal).collect(),
        (None, Value::Map(entries)) => {
            entries.iter().map(|(key, item)| (key.clone(), reveal(item))).collect()
        }
        (None, plain) => plain.clone(),
    }
}

/// Also marks each entry of a secret object. Among a provider's settings the engine drops the mark
/// of an object that it sent unmarked, and would store what is inside in clear.
pub fn repeat_inside_objects(value: &Value, is_in_secret: bool) -> Value {
    match (content(value), value) {
        (Some(inner), _) => wrap(repeat_inside_objects(inner, true)),
        (None, Value::Map(entries)) => {
            let mark = |item| repeat_inside_objects(item, is_in_secret);
            entries.iter().map(|(key, item)| (key.clone(), mark(item))).collect()
        }
        (None, plain) if is_in_secret && plain.is_set() => wrap(plain.clone()),
        (None, plain) => plain.clone(),
    }
}

/// What was secret in the properties that a call received.
#[derive(Default)]
pub struct Marks {
    /// Top-level properties with a secret anywhere inside. Positions inside them can shift, so
    /// the whole property stays secret.
    properties: BTreeSet<String>,
    texts: BTreeSet<String>,
}

impl Marks {
    pub fn of(trees: &[&Value]) -> Self {
        let mut marks = Self::default();
        for (name, property) in trees.iter().flat_map(|tree| tree.entries()) {
            if marks.collect(property) {
                marks.properties.insert(name.clone());
            }
        }
        marks
    }

    fn collect(&mut self, value: &Value) -> bool {
        let Some(secret) = content(value) else {
            return value.children().filter(|child| self.collect(child)).count() > 0;
        };
        let texts = reveal(secret);
        self.texts
            .extend(texts.strings().into_iter().filter(|text| !text.is_empty()).map(str::to_owned));
        true
    }

    /// Marks the properties of the same names, and those that repeat a secret's text, as
    /// `effectiveAnnotations` repeats `annotations`.
    pub fn apply(&self, properties: Value) -> Value {
        let Value::Map(entries) = properties else { return properties };
        let mark = |(name, value): (String, Value)| {
            let repeats = || value.strings().iter().any(|text| self.texts.contains(*text));
            let is_secret =
                self.properties.contains(&name) || (!self.texts.is_empty() && repeats());
            (name, if is_secret && !value.is_null() { wrap(value) } else { value })
        };
        entries.into_iter().map(mark).collect()
    }

    pub fn mask(&self, mut diagnostics: Diagnostics) -> Diagnostics {
        diagnostics.mask(&self.texts);
        diagnostics
    }
}
