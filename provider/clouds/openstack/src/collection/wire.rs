//! Converts between a struct and the API's JSON, led by the struct's own schema.

use std::marker::PhantomData;
use std::sync::Arc;

use ironbridge_core::prelude::*;
use ironbridge_core::schema::{Attribute, Mode, Object};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::client::{Api, Client};

/// Pairs of an attribute's name and the API's name for it.
pub type Renamed = &'static [(&'static str, &'static str)];

pub struct Wire<T> {
    schema: Object,
    model: PhantomData<fn() -> T>,
}

impl<T: JsonSchema> Default for Wire<T> {
    fn default() -> Self {
        Self { schema: Object::of::<T>(Mode::Legacy), model: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned + JsonSchema + 'static> Wire<T> {
    pub fn of(client: &Client) -> Arc<Self> {
        client.kept.of::<T, Self>()
    }

    /// The attributes that are set, as a create sends them.
    pub fn written(&self, model: &T) -> Json {
        let mut all = json!(model);
        let field = |attribute: &Attribute| {
            let value = without_nulls(all[&attribute.name].take());
            let is_empty = value.is_null() || value == json!([]) || value == json!({});
            (!is_empty).then(|| (attribute.name.clone(), value))
        };
        self.sent().filter_map(field).collect()
    }

    /// The attributes that an update changes. One that was removed is sent as its zero value.
    pub fn changed(&self, prior: &T, planned: &T) -> Json {
        let (prior, mut planned) = (json!(prior), json!(planned));
        let field = |attribute: &Attribute| {
            let value = match planned[&attribute.name].take() {
                same if same == prior[&attribute.name] => return None,
                Json::Null if attribute.is_computed() => return None,
                Json::Null => Json::from(&attribute.shape.zero()),
                value => without_nulls(value),
            };
            Some((attribute.name.clone(), value))
        };
        self.sent().filter(|attribute| !attribute.replaces).filter_map(field).collect()
    }

    /// The struct for an object whose fields have the attributes' names. Others are ignored.
    pub fn model(&self, api: Api, mut fields: Json, prior: Option<&T>) -> Result<T> {
        let prior = json!(prior);
        for attribute in self.schema.attributes.iter().filter(|each| each.is_state_only()) {
            // The reply to a create may be the only one that tells a computed value.
            if !(attribute.is_computed() && prior[&attribute.name].is_null()) {
                fields[&attribute.name] = prior[&attribute.name].clone();
            }
        }
        fields["region"] = json!(api.region);
        let value = self.schema.conform(fields.into());
        value.and_then(|value| self.schema.to_struct(&value)).map_err(|error| {
            Error::new(format!("The cloud's reply has an unexpected shape. {error}"))
        })
    }

    /// Whether the struct has [`super::Tags`], which are written by a request of their own.
    pub fn has_shared_tags(&self) -> bool {
        self.schema.attribute("all_tags").is_some()
    }

    fn sent(&self) -> impl Iterator<Item = &Attribute> {
        self.schema.attributes.iter().filter(|each| match each.name.as_str() {
            "region" | "value_specs" => false,
            "tags" => !self.has_shared_tags(),
            _ => each.is_settable() && !each.local,
        })
    }
}

/// Removes a field and gives its value.
pub fn take(object: &mut Json, name: &str) -> Option<Json> {
    object.as_object_mut()?.shift_remove(name)
}

pub fn rename(object: &mut Json, from: &str, to: &str) {
    if let Some(value) = take(object, from) {
        object[to] = value;
    }
}

/// To the APIs a null is a value, and often an invalid one.
fn without_nulls(value: Json) -> Json {
    match value {
        Json::Array(items) => items.into_iter().map(without_nulls).collect(),
        Json::Object(fields) => {
            let set = fields.into_iter().filter(|(_, value)| !value.is_null());
            set.map(|(name, value)| (name, without_nulls(value))).collect()
        }
        other => other,
    }
}
