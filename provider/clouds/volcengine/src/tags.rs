//! Tags, which every object holds as a set of key and value blocks.

use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use crate::client::{Api, ECS, Params, Service};

const MOST_PER_REQUEST: usize = 20;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Tag {
    /// Name of the tag.
    key: String,
    /// Its value, which may be empty.
    #[serde(default)]
    #[schemars(!default)]
    value: String,
}

// Upstream shows the platform's tags on most types, so old state, and configurations written to
// quiet it, may hold them. They count for nothing.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(from = "BTreeSet<Tag>")]
#[schemars(transform = same_if(same_apart_from_the_platforms), transform = check_value(check_keys_differ))]
pub struct Tags(BTreeSet<Tag>);

impl From<BTreeSet<Tag>> for Tags {
    fn from(mut all: BTreeSet<Tag>) -> Self {
        all.retain(|tag| !is_the_platforms(&tag.key));
        Self(all)
    }
}

impl Params {
    pub fn with_tags(self, tags: &Tags) -> Self {
        self.with_objects("Tags", tags.0.iter().map(Tag::params))
    }

    pub fn with_tag_filters(self, tags: &BTreeSet<Tag>) -> Self {
        let filter = |tag: &Tag| Params::of("Key", &tag.key).with_list("Values", [&tag.value]);
        self.with_objects("TagFilters", tags.iter().map(filter))
    }
}

impl Tag {
    fn params(&self) -> Params {
        Params::of("Key", &self.key).with("Value", &self.value)
    }
}

impl Tags {
    /// Brings the tags of an object from `prior` to these.
    pub async fn replace(
        &self,
        prior: &Self,
        api: Api<'_>,
        service: Service,
        resource_type: &str,
        id: &str,
    ) -> Result<()> {
        let (remove, add) = match service {
            ECS => ("DeleteTags", "CreateTags"),
            _ => ("UntagResources", "TagResources"),
        };
        let target = || Params::of("ResourceType", resource_type).with_list("ResourceIds", [id]);
        for tags in Vec::from_iter(prior.0.difference(&self.0)).chunks(MOST_PER_REQUEST) {
            let params = target().with_list("TagKeys", tags.iter().map(|tag| &tag.key));
            api.write(service, remove, params).await?;
        }
        for tags in Vec::from_iter(self.0.difference(&prior.0)).chunks(MOST_PER_REQUEST) {
            let params = target().with_objects("Tags", tags.iter().map(|tag| tag.params()));
            api.write(service, add, params).await?;
        }
        Ok(())
    }

    /// Says so if the configuration sets a tag that only the platform may.
    pub fn warn_of_reserved(config: &Value, problems: &mut Diagnostics) {
        for key in keys(&config["tags"]).filter(|key| is_the_platforms(key)) {
            let advice = "Only Volcengine sets tags that start with sys: or volc:. Remove it.";
            problems.warn("tags".into(), format!("The tag {key} is ignored"), advice);
        }
    }
}

fn is_the_platforms(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    key.starts_with("sys:") || key.starts_with("volc:")
}

fn keys(tags: &Value) -> impl Iterator<Item = &str> {
    tags.children().filter_map(|tag| tag["key"].as_str())
}

fn same_apart_from_the_platforms(ours: &Value, theirs: &Value) -> bool {
    let is_users = |tag: &&Value| !tag["key"].as_str().is_some_and(is_the_platforms);
    let [ours, theirs] =
        [ours, theirs].map(|tags| BTreeSet::from_iter(tags.children().filter(is_users)));
    ours == theirs
}

fn check_keys_differ(tags: &Value) -> Result<(), String> {
    let mut seen = BTreeSet::new();
    let known = BTreeSet::from_iter(tags.children().filter(|tag| tag.is_known()));
    match known.into_iter().filter_map(|tag| tag["key"].as_str()).find(|key| !seen.insert(*key)) {
        Some(key) => Err(format!("must give the key {key:?} only one value")),
        None => Ok(()),
    }
}
