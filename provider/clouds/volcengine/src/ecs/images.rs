use std::collections::BTreeSet;

use ironbridge_core::prelude::*;

use crate::client::{Client, ECS, Listed, Listing};
use crate::lookup::{self, Summary, check_regex};
use crate::tags::{Tag, Tags};

/// Finds the images, public or the account's own, that meet all the given conditions.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Images {
    /// Only the images with these ids.
    #[serde(default)]
    ids: BTreeSet<String>,
    /// Only images of this name.
    image_name: Option<String>,
    /// Only images in whose name this regular expression is found.
    #[schemars(transform = check(check_regex))]
    name_regex: Option<String>,
    /// Only images that this instance type can boot.
    instance_type_id: Option<String>,
    /// Only images of this kind of system: `Linux` or `Windows`.
    os_type: Option<String>,
    /// Only images of this distribution, such as `Ubuntu`.
    platform: Option<String>,
    /// Only `public`, `private` or `shared` images.
    visibility: Option<String>,
    /// Only images in one of these states: `available`, `creating` or `error`.
    #[serde(default)]
    status: BTreeSet<String>,
    /// If true, only images that run cloud-init.
    is_support_cloud_init: Option<bool>,
    /// If true, only images with long-term support (LTS).
    is_tls: Option<bool>,
    /// Only images with all these tags.
    #[serde(default)]
    tags: BTreeSet<Tag>,
    /// The images found.
    #[serde(default)]
    #[schemars(transform = output)]
    images: Vec<Image>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Image {
    /// What to give an instance as its `image_id`.
    image_id: String,
    /// Name of the image.
    image_name: Option<String>,
    /// Its note for people.
    description: Option<String>,
    /// Processor that it is built for, such as `amd64`.
    architecture: Option<String>,
    /// `BIOS` or `UEFI`.
    boot_mode: Option<String>,
    /// Full name of its system.
    os_name: Option<String>,
    /// `Linux` or `Windows`.
    os_type: Option<String>,
    /// Its distribution.
    platform: Option<String>,
    /// Version of that distribution.
    platform_version: Option<String>,
    /// Whether it runs cloud-init, and so reads `user_data`.
    is_support_cloud_init: Option<bool>,
    /// The smallest system volume that holds it, in GiB.
    size: Option<i64>,
    /// `available` once instances can boot from it.
    status: Option<String>,
    /// `public`, `private` or `shared`.
    visibility: Option<String>,
    /// Whether it is shared with or by another account.
    share_status: Option<String>,
    /// Its tags, without those that the platform adds.
    #[serde(default)]
    tags: Tags,
    /// When it was created.
    created_at: Option<String>,
    /// When it last changed.
    updated_at: Option<String>,
}

impl Listed for Image {
    const LISTING: Listing =
        Listing { service: ECS, action: "DescribeImages", field: "Images", id: "ImageId" };
}

#[async_trait]
impl DataSource for Images {
    type Client = Client;

    fn definition() -> Definition {
        lookup::definition("images", "images", "Images")
    }

    async fn read(mut self, client: &Client, call: &Call) -> Result<Self> {
        let filter = Image::LISTING
            .by_ids(&self.ids)
            .with_some("ImageName", self.image_name.as_ref())
            .with_some("InstanceTypeId", self.instance_type_id.as_ref())
            .with_some("OsType", self.os_type.as_ref())
            .with_some("Platform", self.platform.as_ref())
            .with_some("Visibility", self.visibility.as_ref())
            .with_list("Status", &self.status)
            .with_some("IsSupportCloudInit", self.is_support_cloud_init)
            .with_some("IsLTS", self.is_tls)
            .with_tag_filters(&self.tags);
        let all = client.during(call).list::<Image>(filter).await?;
        let found = lookup::matching(all, "ImageName", self.name_regex.as_deref())?;
        self.images = self.summary.of(found, Image::LISTING.id)?;
        Ok(self)
    }

    fn id(&self) -> String {
        self.summary.id.clone()
    }
}
