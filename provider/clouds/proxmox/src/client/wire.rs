//! Parameters as Proxmox takes them, and objects as it returns them.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use crate::properties::Properties;

/// The parameters of one request.
#[derive(Clone, Default, PartialEq)]
pub struct Form(BTreeMap<String, Vec<String>>);

impl Serialize for Form {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pairs = self.0.iter().flat_map(|(key, all)| all.iter().map(move |each| (key, each)));
        serializer.collect_seq(pairs)
    }
}

impl Form {
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.set(key, value);
        self
    }

    pub fn set(&mut self, key: &str, value: impl ToString) {
        self.0.insert(key.to_owned(), vec![value.to_string()]);
    }

    /// Adds `key` to the options that the request deletes.
    pub fn delete(&mut self, key: &str) {
        let keys = &mut self.0.entry("delete".to_owned()).or_insert(vec![String::new()])[0];
        keys.extend([if keys.is_empty() { "" } else { "," }, key]);
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.first().map(String::as_str)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn with_some(self, key: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |form, value| form.with(key, value))
    }

    /// A comma-separated list, which may be empty.
    pub fn with_list<'a>(self, key: &str, items: impl IntoIterator<Item = &'a String>) -> Self {
        self.with(key, Vec::from_iter(items.into_iter().map(String::as_str)).join(","))
    }

    /// An array whose order means nothing. Each item is sent as a parameter of its own.
    pub fn with_each(mut self, key: &str, items: impl IntoIterator<Item = String>) -> Self {
        let mut items = Vec::from_iter(items);
        items.sort();
        self.0.insert(key.to_owned(), items);
        self
    }

    /// Whether it has every parameter of `part`, with the same value.
    pub fn holds(&self, part: &Self) -> bool {
        part.0.iter().all(|(key, value)| self.0.get(key) == Some(value))
    }

    /// An option that is on by being there. Proxmox ignores some of them when sent as `0`.
    pub fn with_switch(self, key: &str, on: bool) -> Self {
        self.with_some(key, on.then_some(1))
    }

    /// Adds a `delete` of what only `before` has, since leaving a key out changes nothing.
    pub fn replacing(self, before: &Self) -> Self {
        let dropped: Vec<_> =
            before.0.keys().filter(|key| !self.0.contains_key(*key)).cloned().collect();
        self.with_some("delete", Some(dropped.join(",")).filter(|keys| !keys.is_empty()))
    }
}

/// One object in a reply. Proxmox is written in Perl: any scalar may come as text or as a number.
#[derive(Clone, Default, Deserialize)]
pub struct Entry(serde_json::Map<String, Json>);

impl Entry {
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.get(key)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        match self.get(key)? {
            Json::String(text) => Some(text.clone()),
            Json::Null => None,
            other => Some(other.to_string()),
        }
    }

    pub fn required(&self, key: &str) -> Result<String> {
        self.text(key).ok_or_else(|| Error::new(format!("Proxmox's reply has no `{key}`.")))
    }

    pub fn number(&self, key: &str) -> Result<Option<u32>> {
        self.text(key).map(|text| parse_number(key, &text)).transpose()
    }

    /// A figure that is only reported on, such as a size or a load. `None` if absent or unreadable.
    pub fn parsed<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.text(key)?.parse().ok()
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).map(|text| !matches!(text.as_str(), "" | "0" | "false"))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// An option that is a property string, whose key `default_key` may be left out.
    pub fn properties(&self, key: &str, default_key: &'static str) -> Option<Properties> {
        self.text(key).map(|text| Properties::parse(default_key, &text))
    }

    /// Adds `key` unless the reply has it. A direct read often leaves out the name it was given.
    pub fn or_with(mut self, key: &str, text: &str) -> Self {
        self.0.entry(key).or_insert_with(|| text.into());
        self
    }

    /// The objects in an array.
    pub fn entries(&self, key: &str) -> Vec<Self> {
        let items = self.get(key).and_then(Json::as_array).into_iter().flatten();
        items.filter_map(Json::as_object).cloned().map(Self).collect()
    }

    /// The items of a comma-separated list, or of an array of text.
    pub fn list(&self, key: &str) -> Vec<String> {
        if let Some(Json::Array(items)) = self.get(key) {
            return items.iter().filter_map(Json::as_str).map(str::to_owned).collect();
        }
        let text = self.text(key).unwrap_or_default();
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// The items of a list of `name` or `name:number`.
    pub fn numbered_list(&self, key: &str) -> Result<BTreeMap<String, Option<u32>>> {
        let split = |item: String| match item.split_once(':') {
            Some((name, number)) => Ok((name.to_owned(), Some(parse_number(key, number)?))),
            None => Ok((item, None)),
        };
        self.list(key).into_iter().map(split).collect()
    }
}

fn parse_number(key: &str, text: &str) -> Result<u32> {
    text.parse()
        .map_err(|_| Error::new(format!("Proxmox reports {text:?} as a number in `{key}`.")))
}
