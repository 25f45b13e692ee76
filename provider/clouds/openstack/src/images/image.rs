use std::collections::BTreeMap;

use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::content::Source;
use super::{Facts, IMAGES, OWN_FIELDS, RENAMED, VISIBILITIES, as_attributes, properties};
use crate::client::{Api, Client, Query, id_of};
use crate::collection::{Wire, rename, take};
use crate::hints::is_uuid;
use crate::prelude::*;
use crate::{foresight, listing};

const CONTAINER_FORMATS: &[&str] =
    &["bare", "ovf", "aki", "ari", "ami", "ova", "docker", "compressed"];
const DISK_FORMATS: &[&str] =
    &["raw", "vhd", "vhdx", "vmdk", "vdi", "iso", "ploop", "qcow2", "aki", "ari", "ami"];

/// A disk image, filled from a file or a URL. Its data is streamed, never held in memory.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Image {
    #[serde(flatten)]
    region: Region,
    /// Name of the image. It need not be unique.
    name: String,
    /// Id to give it. Glance never takes the same one twice, even after a delete.
    #[schemars(transform = computed, transform = replaces, transform = check(is_uuid))]
    image_id: Option<String>,
    /// What wraps the disk. Nearly always `bare`.
    #[schemars(transform = replaces, transform = one_of(CONTAINER_FORMATS))]
    container_format: String,
    /// Format of the disk, such as `qcow2` or `raw`.
    #[schemars(transform = replaces, transform = one_of(DISK_FORMATS))]
    disk_format: String,
    #[serde(flatten)]
    source: Source,
    /// Smallest root disk that it boots on, in gigabytes.
    #[schemars(transform = default_to(0))]
    min_disk_gb: Option<u32>,
    /// Least memory that it boots with, in megabytes.
    #[schemars(transform = default_to(0))]
    min_ram_mb: Option<u32>,
    /// Has Glance refuse to delete it.
    #[schemars(transform = default_to(false))]
    protected: Option<bool>,
    /// Leaves it out of lists. It still boots by its id.
    #[schemars(transform = default_to(false))]
    hidden: Option<bool>,
    /// Who may see it. Usually only an admin may make it `public`.
    #[schemars(transform = default_to("private"), transform = one_of(VISIBILITIES))]
    visibility: Option<String>,
    /// Tags on the image.
    #[serde(default)]
    tags: BTreeSet<String>,
    /// Keys and values, such as `hw_disk_bus`. Those that Glance adds, and any that starts with
    /// `os_`, stay when they are left out here.
    #[schemars(transform = computed, transform = check_keys(is_property_name))]
    #[schemars(transform = same_if(|ours, theirs| same_but_for_keys(ours, theirs, is_glances)))]
    properties: Option<BTreeMap<String, String>>,
    /// Project that owns it.
    #[schemars(transform = output)]
    owner: Option<String>,
    /// Glance's status, such as `active`.
    #[schemars(transform = output)]
    status: Option<String>,
    #[serde(flatten)]
    facts: Facts,
}

#[async_trait]
impl Resource for Image {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let create = Some(std::time::Duration::from_mins(30));
        definition("image", "images_image_v2", "images/Image")
            .unwritten(|state| listing::unwritten(state, &["image_id"], &[]))
            .referred_to(&[
                Reference { attribute: "id", held_by: &["image_id", "block_device.uuid"] },
                Reference { attribute: "name", held_by: &["image_name"] },
            ])
            .timeouts(Timeouts { create, ..Timeouts::default() })
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        Source::plan(draft);
        Ok(())
    }

    async fn foresee(
        client: &Client,
        _call: &Call,
        proposal: &Proposal<'_>,
        _findings: &mut Diagnostics,
    ) -> Result<()> {
        foresight::announce(client, &IMAGES, proposal, &["name", "image_id"]);
        Ok(())
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Image, None);
        let hidden = Query::default().with("owner", listing::project_id(api).await?);
        let hidden = hidden.with("os_hidden", true).having("os_hidden", true);
        let (shown, hidden) =
            tokio::try_join!(listing::owned(api, &IMAGES), api.all(&IMAGES, &hidden))?;
        let mut listing = listing::sort_out(shown.iter().chain(&hidden), |image| {
            let is_shelf =
                image["instance_uuid"].is_string() && text(&image["name"]).ends_with("-shelved");
            is_shelf.then_some("it is the disk of a shelved server")
        });
        // A public cloud has thousands, so they are not fetched to be named.
        listing.skip("other public and shared images", "other projects own them");
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Image);
        // A wrong path or URL then leaves no empty image behind.
        let content = planned.source.prepare(api).await?;
        let mut fields = planned.fields(Wire::of(client).written(&planned));
        for (name, value) in planned.properties.iter().flatten() {
            fields[name] = json!(value);
        }
        let lookalikes = Query::default().with("name", &planned.name).with("status", "queued");
        // A list leaves out hidden and community images unless it is asked for them.
        let lookalikes = lookalikes.with_value("visibility", &fields["visibility"]);
        let made = api
            .create(&IMAGES, &fields, &lookalikes.with_each("os_hidden", planned.hidden))
            .await?;
        Self::from_cloud(api, &content.send(api, id_of(&made)?).await?, Some(&planned))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Image, prior.and_then(|it| it.region.region.as_deref()));
        api.read(&IMAGES, id).await?.map(|image| Self::from_cloud(api, &image, prior)).transpose()
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Image);
        let mut image = api.existing(&IMAGES, id).await?;
        if call.is_unfinished() {
            image = planned.source.prepare(api).await?.finish(api, &image).await?;
        }
        let changes = planned.fields(Wire::of(client).changed(&prior, &planned));
        let patch = planned.patch(&changes, &properties(&image));
        if !patch.is_empty() {
            let body = json!(patch).to_string();
            let complete = |request: reqwest::RequestBuilder| {
                request
                    .header(CONTENT_TYPE, "application/openstack-images-v2.1-json-patch")
                    .body(body.clone())
            };
            image = api.send(Effect::Once, Method::PATCH, &IMAGES.at(id)?, complete).await?;
        }
        Self::from_cloud(api, &image, Some(&planned))
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Image);
        api.delete(&IMAGES.at(id)?).await.map_err(|error| match prior.protected {
            Some(true) => error.at("protected").next_step("Apply `protected = false` first."),
            _ => error,
        })
    }
}

impl Image {
    /// Of some attributes, those that are Glance's own fields, under its names.
    fn fields(&self, mut attributes: Json) -> Json {
        RENAMED.iter().for_each(|(ours, theirs)| rename(&mut attributes, ours, theirs));
        OWN_FIELDS
            .into_iter()
            .filter_map(|name| Some((name, take(&mut attributes, name)?)))
            .collect()
    }

    fn patch(&self, changes: &Json, current: &BTreeMap<String, String>) -> Vec<Json> {
        let pointer = |name: &str| format!("/{}", name.replace('~', "~0").replace('/', "~1"));
        let set = |op, name: &str, value: Json| {
            json!({
                "op": op, "path": pointer(name), "value": value,
            })
        };
        let fields = changes.as_object().into_iter().flatten();
        let mut patch: Vec<_> =
            fields.map(|(name, value)| set("replace", name, value.clone())).collect();
        if let Some(wanted) = &self.properties {
            let changed = wanted.iter().filter(|(name, value)| current.get(*name) != Some(value));
            patch.extend(changed.map(|(name, value)| set("add", name, json!(value))));
            let removed =
                current.keys().filter(|name| !wanted.contains_key(*name) && !is_glances(name));
            patch.extend(removed.map(|name| json!({ "op": "remove", "path": pointer(name) })));
        }
        patch
    }

    fn from_cloud(api: Api, image: &Json, known: Option<&Self>) -> Result<Self> {
        Wire::of(api.client).model(api, as_attributes(image), known)
    }
}

fn is_glances(property: &str) -> bool {
    property.starts_with("os_") || ["stores", "direct_url"].contains(&property)
}

fn is_property_name(name: &str) -> Result<(), String> {
    match OWN_FIELDS.contains(&name) {
        true => {
            Err(format!("must not have the key {name:?}, which is a field of the image itself"))
        }
        false => Ok(()),
    }
}
