use std::collections::BTreeMap;

use super::VOLUMES;
use super::status::{self, act, explained, has_failed, is_busy, wait};
use crate::client::{Api, CONFLICT, Client, Query};
use crate::collection::{Wire, rename, take};
use crate::compute::{boot_volumes, volume_attach};
use crate::foresight::{self, Wanted};
use crate::hints::{Hints, is_query, is_uuid};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

const RENAMED: [(&str, &str); 3] = [
    ("source_vol_id", "source_volid"),
    ("image_id", "imageRef"),
    ("consistency_group_id", "consistencygroup_id"),
];
/// Entries that Cinder itself puts among a volume's metadata.
const CINDERS_KEYS: [&str; 3] = ["readonly", "attached_mode", "src_backup_id"];

/// A block-storage volume.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Volume {
    #[serde(flatten)]
    region: Region,
    /// Size in gigabytes. It can only grow.
    size: u64,
    /// Lets `size` grow while the volume is attached.
    #[schemars(transform = local)]
    enable_online_resize: Option<bool>,
    /// Name of the volume. It need not be unique.
    name: Option<String>,
    /// What the volume is for.
    description: Option<String>,
    /// Availability zone to create it in.
    #[schemars(transform = computed, transform = replaces)]
    availability_zone: Option<String>,
    /// Keys and values of your own. The entries that Cinder adds on attaching are left alone.
    #[schemars(transform = computed, transform = same_if(same_metadata))]
    metadata: Option<BTreeMap<String, String>>,
    /// Snapshot to fill it from.
    #[schemars(transform = replaces)]
    #[schemars(transform = conflicts_with(&["source_vol_id", "image_id", "backup_id"]))]
    snapshot_id: Option<String>,
    /// Volume to clone.
    #[schemars(transform = replaces, transform = conflicts_with(&["image_id", "backup_id"]))]
    source_vol_id: Option<String>,
    /// Image to fill it from, which makes it bootable.
    #[schemars(transform = replaces, transform = not_read_back)]
    #[schemars(transform = conflicts_with(&["backup_id"]))]
    image_id: Option<String>,
    /// Backup to restore into it.
    #[schemars(transform = replaces, transform = not_read_back)]
    backup_id: Option<String>,
    /// Name or id of its volume type. A change retypes the volume in place.
    #[schemars(transform = computed)]
    volume_type: Option<String>,
    /// Whether a change of type may move the data to another back end: `never` or `on-demand`.
    #[schemars(transform = local, transform = default_to("never"))]
    #[schemars(transform = one_of(&["never", "on-demand"]))]
    volume_retype_policy: Option<String>,
    /// Consistency group to put it in.
    #[schemars(transform = replaces, transform = not_read_back)]
    consistency_group_id: Option<String>,
    /// Refused for a new volume, since Cinder no longer reads it. Use `source_vol_id`.
    #[schemars(transform = replaces, transform = not_read_back)]
    source_replica: Option<String>,
    /// Where the scheduler may place it. The hints of all blocks apply together.
    #[serde(default)]
    #[schemars(transform = set, transform = not_read_back)]
    scheduler_hints: Vec<SchedulerHint>,
    /// Where it is attached.
    #[serde(default)]
    #[schemars(transform = set, transform = output)]
    attachment: Vec<Attachment>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct SchedulerHint {
    /// Ids of volumes whose back ends it must avoid.
    #[serde(default)]
    #[schemars(transform = replaces, transform = each(check(is_uuid)))]
    different_host: Vec<String>,
    /// Ids of volumes whose back end it must share.
    #[serde(default)]
    #[schemars(transform = replaces, transform = each(check(is_uuid)))]
    same_host: Vec<String>,
    /// A JsonFilter query that the back end must pass, such as `[">=","$free_capacity_gb",5000]`.
    #[schemars(transform = replaces, transform = check(is_query))]
    query: Option<String>,
    /// Id of a server whose host it must share.
    #[schemars(transform = replaces, transform = check(is_uuid))]
    local_to_instance: Option<String>,
    /// Hints for other filters, sent as they are.
    #[serde(default)]
    #[schemars(transform = replaces)]
    additional_properties: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    /// Id of the volume.
    id: Option<String>,
    /// Id of the server. It is empty for an export to a host outside Nova.
    instance_id: Option<String>,
    /// Path of the device there.
    device: Option<String>,
}

#[async_trait]
impl Resource for Volume {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("volume", "blockstorage_volume_v3", "blockstorage/Volume")
            .unwritten(|state| {
                let is_cinders = |key: &String| CINDERS_KEYS.contains(&key.as_str());
                let has_none_of_ours = state["metadata"].entries().keys().all(is_cinders);
                listing::unwritten(state, has_none_of_ours.then_some("metadata").as_slice(), &[])
            })
            .referred_to(&[Reference {
                attribute: "id",
                held_by: &["volume_id", "source_vol_id", "block_device.uuid"],
            }])
            .timeouts(create_and_delete(10))
    }

    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        let replica = draft.config["source_replica"].as_str();
        if draft.prior.is_null() && replica.is_some_and(|id| !id.is_empty()) {
            return Err(Error::new(
                "Cinder ignores `source_replica`, so the volume would be empty.",
            )
            .at("source_replica")
            .next_step("Clone the volume with `source_vol_id`."));
        }
        Ok(())
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        warn_of_size(proposal, findings);
        let mut wanted = Vec::new();
        if proposal.sets("volume_type") {
            wanted.extend(Wanted::VolumeType.named_at(proposal, "volume_type"));
        }
        if proposal.is_create() {
            wanted.extend(Wanted::ImageIdOrName.named_at(proposal, "image_id"));
        }
        foresight::look_for(client, call, proposal, wanted, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Volume, None);
        let (volumes, roots) = tokio::try_join!(listing::owned(api, &VOLUMES), boot_volumes(api))?;
        Ok(listing::sort_out(volumes.iter(), |volume| {
            let is_root = roots.iter().any(|(_, root)| volume["id"] == **root);
            match (is_root, &volume["volume_image_metadata"]["image_id"]) {
                (true, Json::String(_)) => Some("the server that boots from it owns it"),
                _ => (volume["status"] == "deleting").then_some("it is being deleted"),
            }
        }))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Volume);
        // Cinder trims a name.
        let name = planned.name.as_deref().map(str::trim);
        let lookalikes = Query::default().with_each("name", name).having("size", planned.size);
        let creator = if planned.backup_id.is_some() { api.at("3.47") } else { api };
        let id = status::create(creator, &planned.request(client)?, &lookalikes).await?;
        let volume = wait(api, &id, "the volume to be ready", |it| !is_busy(it)).await?;
        Self::from_cloud(api, volume, Some(&planned)).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Volume, prior.and_then(|it| it.region.region.as_deref()));
        let Some(volume) = api.read(&VOLUMES, id).await? else { return Ok(None) };
        Self::from_cloud(api, volume, prior).await.map(Some)
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Volume);
        let mut volume = wait(api, id, "the volume to be ready", |it| !is_busy(it)).await?;
        if volume["size"] != planned.size {
            volume = planned.extend(api, id, &volume).await?;
        }
        if let Some(wanted) =
            planned.volume_type.as_ref().filter(|_| planned.volume_type != prior.volume_type)
            && !is_of_type(api, &volume, wanted).await?
        {
            volume = planned.retype(api, id, wanted).await?;
        }
        let mut changes = Wire::of(client).changed(&prior, &planned);
        let fields = ["name", "description", "metadata"].into_iter();
        let changes: Json =
            fields.filter_map(|name| Some((name, take(&mut changes, name)?))).collect();
        if changes != json!({}) {
            volume = api.update(&VOLUMES, id, changes).await?;
        }
        Self::from_cloud(api, volume, Some(&planned)).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Volume);
        let Some(mut volume) = api.read(&VOLUMES, id).await? else { return Ok(()) };
        if volume["status"] != "deleting" {
            // Cinder refuses to delete what an interrupted run left half made.
            if is_busy(&volume) {
                let what = "the volume's current operation";
                volume = api.wait_until(&VOLUMES, id, what, |it| Ok(!is_busy(it))).await?;
            }
            detach_everywhere(api, id, &volume).await?;
            api.delete_as(Effect::Once, &VOLUMES.at(id)?).await?;
        }
        let has_given_up = |volume: &Json| match volume["status"] == "error_deleting" {
            true => Err(Error::new("").with_code(CONFLICT)),
            false => Ok(false),
        };
        match api.wait_until_gone(&VOLUMES, id, has_given_up).await {
            Err(error) if error.code() == Some(CONFLICT) => {
                Err(explained(api, id, "Cinder could not delete the volume.".to_owned()).await)
            }
            other => other,
        }
    }
}

impl Volume {
    fn request(&self, client: &Client) -> Result<Json> {
        let mut fields = Wire::of(client).written(self);
        take(&mut fields, "scheduler_hints");
        RENAMED.iter().for_each(|(ours, theirs)| rename(&mut fields, ours, theirs));
        let (mut request, mut hints) = (VOLUMES.wrap(fields), Hints::default());
        for block in &self.scheduler_hints {
            hints.extend("different_host", &block.different_host);
            hints.extend("same_host", &block.same_host);
            hints.require(block.query.clone());
            hints.set("local_to_instance", block.local_to_instance.as_deref())?;
        }
        let additional = self.scheduler_hints.iter().map(|block| &block.additional_properties);
        hints.add_to(&mut request, "OS-SCH-HNT:scheduler_hints", additional);
        Ok(request)
    }

    async fn from_cloud(api: Api<'_>, mut volume: Json, known: Option<&Self>) -> Result<Self> {
        if let Some(given) = known.and_then(|known| known.volume_type.as_ref())
            && is_of_type(api, &volume, given).await?
        {
            volume["volume_type"] = json!(given);
        }
        rename(&mut volume, "source_volid", "source_vol_id");
        volume["attachment"] = attachments(&volume);
        let image_id = volume["volume_image_metadata"]["image_id"].as_str().map(str::to_owned);
        let mut model = Wire::<Self>::of(api.client).model(api, volume, known)?;
        // A copy inherits the image of its source.
        if known.is_none() && model.snapshot_id.is_none() && model.source_vol_id.is_none() {
            model.image_id = image_id;
        }
        Ok(model)
    }

    async fn extend(&self, api: Api<'_>, id: &str, volume: &Json) -> Result<Json> {
        if volume["size"].as_u64() > Some(self.size) {
            return Err(Error::new(format!("It has {} GB and cannot shrink.", volume["size"]))
                .at("size")
                .next_step("Restore the size, or replace the volume and lose its data."));
        }
        let is_attached = volume["status"] == "in-use";
        if is_attached && self.enable_online_resize != Some(true) {
            return Err(Error::new("It is attached, and growing it now is not allowed.")
                .at("size")
                .next_step("Set `enable_online_resize`, or detach the volume first."));
        }
        let extender = if is_attached { api.at("3.42") } else { api };
        act(extender, id, "os-extend", json!({ "new_size": self.size })).await?;
        let volume = wait(api, id, "the volume to grow", |it| !is_busy(it)).await?;
        if volume["size"] != self.size {
            return Err(explained(api, id, "The volume has not grown.".to_owned())
                .await
                .at("size"));
        }
        Ok(volume)
    }

    /// A retype that fails leaves no error status, only the old type.
    async fn retype(&self, api: Api<'_>, id: &str, wanted: &str) -> Result<Json> {
        let policy = &self.volume_retype_policy;
        act(api, id, "os-retype", json!({ "new_type": wanted, "migration_policy": policy }))
            .await?;
        let volume = wait(api, id, "the change of type", |it| !is_busy(it)).await?;
        if is_of_type(api, &volume, wanted).await? {
            return Ok(volume);
        }
        let summary = format!("Cinder has left the volume of type {}.", volume["volume_type"]);
        let error = explained(api, id, summary).await.at("volume_type");
        Err(match policy.as_deref() {
            Some("never") => error.next_step(
                "If the new type is on another back end, set `volume_retype_policy` to \"on-demand\".",
            ),
            _ => error,
        })
    }
}

/// These are not errors: Terraform plans an update first even where it is told to replace.
fn warn_of_size(proposal: &Proposal, findings: &mut Diagnostics) {
    let Proposal { prior, planned, .. } = proposal;
    let Some((now, then)) = prior["size"].as_i64().zip(planned["size"].as_i64()) else { return };
    let name = prior["name"].as_str().filter(|it| !it.is_empty()).or(prior["id"].as_str());
    let name = name.unwrap_or_default();
    if then < now {
        findings.warn(
            "size".into(),
            format!("Volume '{name}' cannot shrink"),
            format!(
                "It has {now} GB, so Cinder would refuse {then} GB. Restore the size, or replace \
                 the volume and lose its data."
            ),
        );
    } else if then > now
        && !prior["attachment"].is_zero()
        && planned["enable_online_resize"].is_zero()
    {
        findings.warn(
            "size".into(),
            format!("Volume '{name}' cannot grow while it is attached"),
            "Set `enable_online_resize`, or detach the volume first.",
        );
    }
}

/// Cinder takes a type's name or id, and reports the name.
async fn is_of_type(api: Api<'_>, volume: &Json, given: &str) -> Result<bool> {
    if volume["volume_type"] == given || is_uuid(given).is_err() {
        return Ok(volume["volume_type"] == given);
    }
    let found = api.read(&super::volume_type::VolumeType::KIND, given).await?;
    Ok(found.is_some_and(|found| found["name"] == volume["volume_type"]))
}

async fn detach_everywhere(api: Api<'_>, id: &str, volume: &Json) -> Result<()> {
    let attachments = items(&volume["attachments"]);
    if let Some(export) = attachments.iter().find(|each| !each["server_id"].is_string()) {
        // Only the one who exported it knows the connector, and whether the host has let go.
        return Err(Error::new("It is exported to a host outside Nova.").next_step(format!(
            "Destroy that export first. If no state holds it, import \"{id}/{}\" as an \
             openstack_blockstorage_volume_attach_v3.",
            text(&export["attachment_id"])
        )));
    }
    for attachment in attachments.iter().filter(|_| !has_failed(volume)) {
        volume_attach::detach(api, text(&attachment["server_id"]), id, true).await?;
    }
    Ok(())
}

pub fn attachments(volume: &Json) -> Json {
    let view = |it: &Json| {
        json!({
            "id": it["id"], "instance_id": it["server_id"], "device": it["device"],
        })
    };
    items(&volume["attachments"]).iter().map(view).collect()
}

fn same_metadata(ours: &Value, theirs: &Value) -> bool {
    same_but_for_keys(ours, theirs, |key| CINDERS_KEYS.contains(&key))
}
