use std::collections::BTreeMap;

use regex::Regex;

use super::{Facts, IMAGES, VISIBILITIES, as_attributes, properties};
use crate::client::{Api, Query};
use crate::collection::{Found, Lookup};
use crate::prelude::*;

/// Finds one active image.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ImageLookup {
    #[serde(flatten)]
    found: Found,
    #[serde(flatten)]
    region: Region,
    /// Exact name of the image.
    #[schemars(transform = conflicts_with(&["name_regex"]))]
    name: Option<String>,
    /// A regular expression that its name must match somewhere.
    #[schemars(transform = check(is_regex))]
    name_regex: Option<String>,
    /// Takes the newest if several match.
    #[schemars(transform = default_to(false))]
    most_recent: Option<bool>,
    /// Who may see it. Community images are found only by asking for them.
    #[schemars(transform = one_of(VISIBILITIES))]
    visibility: Option<String>,
    /// For a shared image: whether this project has `accepted` or `rejected` it, `pending`, or
    /// `all`.
    #[schemars(transform = one_of(&["accepted", "pending", "rejected", "all"]))]
    member_status: Option<String>,
    /// Project that owns it.
    owner: Option<String>,
    /// Least size in bytes.
    size_min: Option<u64>,
    /// Largest size in bytes.
    size_max: Option<u64>,
    /// Glance's order, as in `name:asc,created_at:desc`. It decides between equally new images.
    #[schemars(transform = default_to("name:asc"))]
    sort: Option<String>,
    /// A tag that it must have.
    tag: Option<String>,
    /// Tags that it must all have. The result has all of its tags.
    #[serde(default)]
    #[schemars(transform = computed)]
    tags: BTreeSet<String>,
    /// Properties that it must have. The result has all of its properties.
    #[serde(default)]
    properties: BTreeMap<String, String>,
    /// Searches the hidden images instead of the others.
    #[schemars(transform = default_to(false))]
    hidden: Option<bool>,
    /// What wraps its disk, such as `bare`.
    container_format: Option<String>,
    /// Format of its disk, such as `qcow2`.
    disk_format: Option<String>,
    /// Smallest root disk that it boots on, in gigabytes.
    #[schemars(transform = output)]
    min_disk_gb: Option<u32>,
    /// Least memory that it boots with, in megabytes.
    #[schemars(transform = output)]
    min_ram_mb: Option<u32>,
    /// Whether Glance refuses to delete it.
    #[schemars(transform = output)]
    protected: Option<bool>,
    #[serde(flatten)]
    facts: Facts,
}

#[async_trait]
impl Lookup for ImageLookup {
    const KIND: Kind = IMAGES;
    const FILTERS: &[&str] = &[
        "name",
        "visibility",
        "member_status",
        "owner",
        "size_min",
        "size_max",
        "sort",
        "tag",
        "container_format",
        "disk_format",
    ];

    fn definition() -> Definition {
        definition("image", "images_image_v2", "images/getImage")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let query = (query.with("status", "active"))
            .with_each("tag", &self.tags)
            .with_each("os_hidden", self.hidden.filter(|hidden| *hidden));
        let pattern = self.name_regex.as_deref().map(Regex::new).transpose().map_err(Error::new)?;
        let mut images = api.all(&IMAGES, &query).await?;
        images.retain(|image| {
            let has = properties(image);
            self.properties.iter().all(|(name, value)| has.get(name) == Some(value))
                && pattern.as_ref().is_none_or(|pattern| pattern.is_match(text(&image["name"])))
        });
        if self.most_recent == Some(true) {
            let newest = images.into_iter().max_by_key(|it| text(&it["created_at"]).to_owned());
            return Ok(Vec::from_iter(newest));
        }
        Ok(images)
    }

    fn adjust_reply(image: &mut Json) {
        *image = as_attributes(image);
        image["id"] = image["image_id"].clone();
    }
}

fn is_regex(pattern: &str) -> Result<(), String> {
    Regex::new(pattern).map(drop).map_err(|error| format!("must be a regular expression: {error}"))
}
