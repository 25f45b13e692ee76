//! Glance's resources and data sources.

mod content;
mod image;
mod lookup;

use std::collections::BTreeMap;

use ironbridge_core::CloudBuilder;

use crate::client::Client;
use crate::collection::{One, Renamed, rename};
use crate::prelude::*;

pub const IMAGES: Kind = Kind::new(Service::Image, "", "images");

const RENAMED: Renamed = &[
    ("image_id", "id"),
    ("min_disk_gb", "min_disk"),
    ("min_ram_mb", "min_ram"),
    ("hidden", "os_hidden"),
    ("size_bytes", "size"),
];

/// Every other field of an image is one of its properties.
const OWN_FIELDS: [&str; 22] = [
    "id",
    "name",
    "status",
    "visibility",
    "protected",
    "os_hidden",
    "checksum",
    "owner",
    "size",
    "virtual_size",
    "container_format",
    "disk_format",
    "min_disk",
    "min_ram",
    "tags",
    "created_at",
    "updated_at",
    "self",
    "file",
    "schema",
    "locations",
    "metadata",
];

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud.resource::<image::Image>().data_source::<One<lookup::ImageLookup>>()
}

fn properties(image: &Json) -> BTreeMap<String, String> {
    let fields = image.as_object().into_iter().flatten();
    let others = fields.filter(|(name, _)| !OWN_FIELDS.contains(&name.as_str()));
    others.filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned()))).collect()
}

/// An image under the attributes' names. A property is kept from posing as an attribute.
fn as_attributes(image: &Json) -> Json {
    let mut fields: Json = OWN_FIELDS.into_iter().map(|name| (name, image[name].clone())).collect();
    RENAMED.iter().for_each(|(ours, theirs)| rename(&mut fields, theirs, ours));
    fields["metadata"] = json!(image["metadata"].as_object());
    fields["properties"] = json!(properties(image));
    fields
}

/// What Glance says about an image's data.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
struct Facts {
    /// MD5 of the data.
    #[schemars(transform = output)]
    checksum: Option<String>,
    /// Size of the data.
    #[schemars(transform = output)]
    size_bytes: Option<u64>,
    /// Path of the data in Glance's API.
    #[schemars(transform = output)]
    file: Option<String>,
    /// Path of the image's JSON schema in Glance's API.
    #[schemars(transform = output)]
    schema: Option<String>,
    /// Empty on nearly all clouds. Keys and values of your own are in `properties`.
    #[serde(default)]
    #[schemars(transform = output)]
    metadata: BTreeMap<String, String>,
    /// When it was created, in RFC 3339 form.
    #[schemars(transform = output)]
    created_at: Option<String>,
    /// When it last changed, in RFC 3339 form.
    #[schemars(transform = output, transform = changes_on_update)]
    updated_at: Option<String>,
}

const VISIBILITIES: &[&str] = &["public", "private", "shared", "community"];
