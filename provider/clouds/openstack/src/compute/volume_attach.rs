use ironbridge_core::http::path_segment;

use super::boot_volumes;
use super::server::{self, SERVERS};
use crate::blockstorage::VOLUMES;
use crate::blockstorage::status::{self, attachment_to};
use crate::client::{Api, Client};
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// Attaches a volume to a server.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct VolumeAttach {
    #[serde(flatten)]
    region: Region,
    /// Server to attach it to.
    #[schemars(transform = replaces)]
    instance_id: String,
    /// Volume to attach.
    #[schemars(transform = replaces)]
    volume_id: String,
    /// Device path, such as `/dev/vdb`. It is a wish at the time of attaching, which libvirt
    /// ignores; state holds the path that Nova gave.
    #[schemars(transform = computed)]
    device: Option<String>,
    /// Must be true for a volume that several servers share.
    #[schemars(transform = replaces, transform = not_read_back)]
    multiattach: Option<bool>,
    /// Label under which the guest finds the device in its metadata.
    #[schemars(transform = replaces, transform = not_read_back)]
    tag: Option<String>,
    /// Ways round the habits of particular clouds.
    #[serde(default)]
    #[schemars(transform = set, transform = local, length(max = 1))]
    vendor_options: Vec<VendorOptions>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct VendorOptions {
    /// Takes Nova's word for the attachment, and never asks Cinder.
    #[schemars(transform = default_to(false))]
    ignore_volume_confirmation: Option<bool>,
}

#[async_trait]
impl Resource for VolumeAttach {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("volume attachment", "compute_volume_attach_v2", "compute/VolumeAttach")
            .unwritten(|state| listing::unwritten(state, &["device"], &[]))
            .timeouts(create_and_delete(10))
            .imported_as(&["{instance_id}/{volume_id}"])
            .deletes_first()
    }

    /// Attaching anew would pull the disk from under the guest, and most likely give the same path.
    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if draft.changes("device") {
            draft.set("device", draft.prior["device"].clone());
        }
        Ok(())
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Volume, None);
        let (servers, volumes, roots) =
            tokio::try_join!(server::owned(api), listing::owned(api, &VOLUMES), boot_volumes(api))?;
        let mut listing = Listing::default();
        for server in servers.iter() {
            for attached in items(&server["os-extended-volumes:volumes_attached"]) {
                let ids = (text(&server["id"]).to_owned(), text(&attached["id"]).to_owned());
                let volume = listing::label_among(&volumes, &attached["id"]);
                let name = format!("{} {volume}", listing::label(server));
                match roots.contains(&ids) {
                    true => listing.skip(name, "its server's `block_device` stands for it"),
                    false => listing.add(format!("{}/{}", ids.0, ids.1), name),
                }
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Compute);
        let id = format!("{}/{}", planned.instance_id, planned.volume_id);
        // Cinder refuses a shared volume while another attachment is being made.
        let _turn = client.locks.take(call, &format!("volume {}", planned.volume_id)).await?;
        let attacher = match (planned.multiattach, &planned.tag) {
            (Some(true), _) => api.at("2.60"),
            (_, Some(_)) => api.at("2.49"),
            _ => api,
        };
        let fields = only_set([
            ("volumeId", json!(planned.volume_id)),
            ("device", json!(planned.device)),
            ("tag", json!(planned.tag)),
        ]);
        let path = format!("{}/os-volume_attachments", SERVERS.at(&planned.instance_id)?);
        let reply = attacher.post(&path, &json!({ "volumeAttachment": fields })).await;
        let reply = reply.map_err(|error| may_exist_as(error, &id))?;
        call.created(id);
        planned.confirm(api).await?;
        let device = reply["volumeAttachment"]["device"].as_str().map(str::to_owned);
        Ok(Self { region: api.into(), device, ..planned.clone() })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let (server_id, volume_id) = split_id(id, "SERVER/VOLUME")?;
        let known = prior.cloned().unwrap_or_default();
        let api = known.region.api(client, call, Service::Compute);
        // Volumes can be listed all at once, and attachments cannot.
        if prior.is_some_and(Self::asks_cinder)
            && let Ok(Some(volume)) = api.of(Service::Volume).read(&VOLUMES, volume_id).await
            && attachment_to(&volume, server_id)
                .is_some_and(|it| it["device"] == json!(known.device))
        {
            return Ok(prior.cloned());
        }
        Ok(api.find(&path(server_id, volume_id)?).await?.map(|reply| Self {
            region: api.into(),
            instance_id: server_id.to_owned(),
            volume_id: volume_id.to_owned(),
            device: reply["volumeAttachment"]["device"].as_str().map(str::to_owned),
            ..known.clone()
        }))
    }

    /// Only finishes a create.
    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _: Self,
        planned: Self,
    ) -> Result<Self> {
        planned.confirm(planned.region.api(client, call, Service::Compute)).await?;
        let found = Self::read(client, call, id, Some(&planned)).await?;
        found.ok_or_else(|| Error::new("The volume is not attached."))
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Compute);
        detach(api, &prior.instance_id, &prior.volume_id, prior.asks_cinder()).await
    }
}

impl VolumeAttach {
    fn asks_cinder(&self) -> bool {
        self.vendor_options.iter().all(|options| options.ignore_volume_confirmation != Some(true))
    }

    /// Nova answers before it attaches. If that fails, the volume merely returns to where it was.
    async fn confirm(&self, api: Api<'_>) -> Result<()> {
        if !self.asks_cinder() {
            return api.get(&path(&self.instance_id, &self.volume_id)?).await.map(drop);
        }
        let has_ended = |volume: &Json| !status::is_busy(volume) && volume["status"] != "reserved";
        let cinder = api.of(Service::Volume);
        let volume = status::wait(cinder, &self.volume_id, "the attachment", has_ended).await?;
        if attachment_to(&volume, &self.instance_id).is_none() {
            let server_id = &self.instance_id;
            return Err(Error::new("Nova accepted the request, but has not attached the volume.")
                .next_step(format!("`openstack server event list {server_id}` may say why.")));
        }
        Ok(())
    }
}

fn path(server_id: &str, volume_id: &str) -> Result<String> {
    Ok(format!("{}/os-volume_attachments/{}", SERVERS.at(server_id)?, path_segment(volume_id)?))
}

/// Detaches a volume, if it is attached, and waits until it is free.
pub async fn detach(
    api: Api<'_>,
    server_id: &str,
    volume_id: &str,
    asks_cinder: bool,
) -> Result<()> {
    let (nova, cinder) = (api.of(Service::Compute), api.of(Service::Volume));
    let _turn = api.client.locks.take(api.call, &format!("volume {volume_id}")).await?;
    let path = path(server_id, volume_id)?;
    let is_settled = |volume: &Json| Ok(!status::is_busy(volume));
    if asks_cinder {
        // Nova refuses while an interrupted attach or detach is still under way.
        cinder.wait_until_gone(&VOLUMES, volume_id, is_settled).await?;
    }
    nova.when_free(|| nova.delete_as(Effect::Once, &path)).await?;
    if asks_cinder {
        let is_free = |volume: &Json| match (is_settled(volume)?, attachment_to(volume, server_id))
        {
            (true, Some(_)) if volume["multiattach"] != true => {
                Err(Error::new(format!("Server {server_id} has not let go of the volume."))
                    .next_step("Unmount it in the guest, and run the command again."))
            }
            (is_settled, attachment) => Ok(is_settled && attachment.is_none()),
        };
        cinder.wait_until_gone(&VOLUMES, volume_id, is_free).await?;
    }
    server::wait_until_missing(nova, &path, "the volume to be detached").await
}
