//! An action's parameters: one flat map, in which lists count from 1 and nest by dots.

use std::collections::BTreeMap;
use std::fmt::Display;

/// It has no `Debug`, since it may hold a password.
#[derive(Clone, Default)]
pub struct Params(pub(super) BTreeMap<String, String>);

impl Params {
    pub fn of(name: &str, value: impl Display) -> Self {
        Self::default().with(name, value)
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.insert(name.to_owned(), value.to_string());
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl Display>) -> Self {
        value.into_iter().fold(self, |params, value| params.with(name, value))
    }

    /// The planned text if it differs from the prior one. A removal is sent as empty text.
    pub fn with_change(self, name: &str, prior: &Option<String>, planned: &Option<String>) -> Self {
        self.with_some(name, (prior != planned).then(|| planned.as_deref().unwrap_or_default()))
    }

    pub fn with_list(self, name: &str, items: impl IntoIterator<Item: Display>) -> Self {
        let numbered = items.into_iter().zip(1..);
        numbered.fold(self, |params, (item, at)| params.with(&format!("{name}.{at}"), item))
    }

    pub fn with_object(mut self, name: &str, fields: Self) -> Self {
        self.0.extend(fields.0.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
        self
    }

    pub fn with_objects(self, name: &str, items: impl IntoIterator<Item = Self>) -> Self {
        let numbered = items.into_iter().zip(1..);
        numbered.fold(self, |params, (item, at)| params.with_object(&format!("{name}.{at}"), item))
    }

    /// Adds a token by which the cloud recognises these parameters if they arrive again.
    pub fn with_token(self) -> Self {
        self.with("ClientToken", uuid::Uuid::new_v4())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
