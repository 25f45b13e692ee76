//! The dynamic value that travels between the adapters and the planner.

use std::collections::BTreeMap;
use std::ops::Index;

use ordered_float::OrderedFloat;

use crate::{Path, Step};

/// A configuration, plan or state, or any part of one, in Terraform's shape: sets are lists,
/// objects are maps, and a block that appears at most once is still a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    #[default]
    Null,
    /// Not known until apply.
    Unknown,
    Bool(bool),
    Int(i64),
    /// Never a whole number that fits [`Value::Int`]; build it with [`Value::number`].
    Float(OrderedFloat<f64>),
    String(String),
    List(Vec<Value>),
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// Narrows whole numbers, so that Pulumi's `2.0` equals Terraform's `2`.
    pub fn number(number: f64) -> Self {
        let fits = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        if fits { Self::Int(number as i64) } else { Self::Float(OrderedFloat(number)) }
    }

    /// Reads a number that was sent as text.
    pub fn parse_number(text: &str) -> Option<Self> {
        let float = || text.parse().ok().filter(|number: &f64| number.is_finite());
        text.parse().ok().map(Self::Int).or_else(|| float().map(Self::number))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }

    /// Whether the value is known at every depth.
    pub fn is_known(&self) -> bool {
        !self.is_unknown() && self.children().all(Self::is_known)
    }

    /// Whether the value is null or what SDKv2 stores in place of null.
    pub fn is_zero(&self) -> bool {
        match self {
            Self::Null | Self::Bool(false) | Self::Int(0) => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Whether the user certainly wrote something here. An unknown may yet turn out to be null.
    pub fn is_set(&self) -> bool {
        !self.is_null() && !self.is_unknown()
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        if let Self::Int(number) = self { Some(*number) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Int(number) => Some(*number as f64),
            Self::Float(number) => Some(number.0),
            _ => None,
        }
    }

    /// The elements of a list or set; none for anything else.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The entries of a map or object; none for anything else.
    pub fn entries(&self) -> &BTreeMap<String, Value> {
        static NONE: BTreeMap<String, Value> = BTreeMap::new();
        if let Self::Map(entries) = self { entries } else { &NONE }
    }

    pub fn children(&self) -> impl Iterator<Item = &Value> {
        self.items().iter().chain(self.entries().values())
    }

    /// Every string inside the value, at any depth.
    pub fn strings(&self) -> Vec<&str> {
        self.as_str().into_iter().chain(self.children().flat_map(Self::strings)).collect()
    }

    /// The part that `path` leads to; null if there is none.
    pub fn at(&self, path: &Path) -> &Value {
        path.0.iter().fold(self, |value, step| match step {
            Step::Attribute(name) | Step::Key(name) => &value[name.as_str()],
            Step::Index(at) | Step::Member(at) => &value[*at],
        })
    }

    /// Sets an entry, turning anything that is not a map into one.
    pub fn insert(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        match self {
            Self::Map(entries) => drop(entries.insert(key.into(), value.into())),
            _ => *self = Self::Map(BTreeMap::from([(key.into(), value.into())])),
        }
    }

    /// The value with null in place of each unknown, as state requires.
    pub fn without_unknowns(self) -> Self {
        match self {
            Self::Unknown => Self::Null,
            Self::List(items) => items.into_iter().map(Self::without_unknowns).collect(),
            Self::Map(entries) => {
                entries.into_iter().map(|(key, value)| (key, value.without_unknowns())).collect()
            }
            known => known,
        }
    }

    /// What indexing yields where there is nothing: a part of an unknown is unknown.
    fn missing(&self) -> &'static Value {
        if self.is_unknown() { &Self::Unknown } else { &Self::Null }
    }
}

impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.entries().get(key).unwrap_or(self.missing())
    }
}

impl Index<usize> for Value {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.items().get(index).unwrap_or(self.missing())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Int(number)
    }
}

impl FromIterator<Value> for Value {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

impl FromIterator<(String, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(entries: I) -> Self {
        // `collect` would compile a sort of its own for each caller's iterator.
        let mut map = BTreeMap::new();
        map.extend(entries);
        Self::Map(map)
    }
}

impl From<serde_json::Value> for Value {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => Self::Int(whole),
                None => number.as_f64().map_or(Self::Null, Self::number),
            },
            Json::String(text) => Self::String(text),
            Json::Array(items) => items.into_iter().map(Self::from).collect(),
            Json::Object(entries) => {
                entries.into_iter().map(|(key, value)| (key, value.into())).collect()
            }
        }
    }
}

/// JSON has no unknowns: they become null.
impl From<&Value> for serde_json::Value {
    fn from(value: &Value) -> Self {
        match value {
            Value::Null | Value::Unknown => Self::Null,
            Value::Bool(flag) => (*flag).into(),
            Value::Int(number) => (*number).into(),
            Value::Float(number) => number.0.into(),
            Value::String(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(Self::from).collect(),
            Value::Map(entries) => {
                entries.iter().map(|(key, value)| (key.clone(), Self::from(value))).collect()
            }
        }
    }
}
