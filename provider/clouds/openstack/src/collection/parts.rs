//! Attributes that many resources share. A struct takes them in with `#[serde(flatten)]`.

use std::collections::{BTreeMap, BTreeSet};

use ironbridge_core::prelude::*;

use crate::client::{Api, Client, Service};

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Region {
    /// Region of the object. The default is the provider's.
    #[schemars(transform = computed, transform = replaces)]
    pub region: Option<String>,
}

impl Region {
    pub fn api<'a>(&'a self, client: &'a Client, call: &'a Call, service: Service) -> Api<'a> {
        client.api(call, service, self.region.as_deref())
    }
}

/// What state records of the region that a request went to.
impl From<Api<'_>> for Region {
    fn from(api: Api) -> Self {
        Self { region: api.region.map(str::to_owned) }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tags {
    /// Tags to put on the object. Those that others have put there stay.
    #[serde(default)]
    pub tags: BTreeSet<String>,
    /// Every tag on the object, whoever put it there.
    #[serde(default)]
    #[schemars(transform = output)]
    pub all_tags: BTreeSet<String>,
}

impl Tags {
    /// Tags as a read finds them: `tags` holds those of ours that are still there.
    pub fn seen(&self, all_tags: BTreeSet<String>) -> Self {
        Self { tags: &self.tags & &all_tags, all_tags }
    }

    /// All the tags that an object which has `current` should have once ours are `planned`.
    pub fn after_change(&self, planned: &Self, current: &BTreeSet<String>) -> BTreeSet<String> {
        &(current - &self.tags) | &planned.tags
    }

    pub fn plan(draft: &mut Draft) {
        if draft.changes("tags") {
            draft.set("all_tags", Value::Unknown);
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ValueSpecs {
    /// Further fields of the request that creates the object, for a cloud's own extensions.
    /// `"true"` and `"false"` are sent as booleans.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    pub value_specs: BTreeMap<String, String>,
}

impl ValueSpecs {
    pub fn add_to(&self, body: &mut serde_json::Value) {
        for (name, text) in &self.value_specs {
            body[name] = text.parse::<bool>().map_or_else(|_| text.as_str().into(), Into::into);
        }
    }
}
