//! Exports a volume to a host outside Nova.

use std::collections::BTreeMap;

use super::VOLUMES;
use super::status::{act, is_busy, wait};
use crate::client::{Api, Client, Refusal};
use crate::fields::as_text;
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

/// Exports a volume to a host outside Nova, such as a backup server, and marks it as attached
/// there. It mounts nothing: `data` holds what the host needs to connect.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    #[serde(flatten)]
    region: Region,
    /// Volume to export.
    #[schemars(transform = replaces)]
    volume_id: String,
    /// Name of the host.
    #[schemars(transform = replaces, transform = not_read_back)]
    host_name: String,
    /// Path that the volume will have on the host, for Cinder's records.
    #[schemars(transform = replaces, transform = not_read_back)]
    device: Option<String>,
    /// `rw`, the default, or `ro`.
    #[schemars(transform = replaces, transform = not_read_back, transform = one_of(&["ro", "rw"]))]
    attach_mode: Option<String>,
    /// The host's iSCSI initiator name.
    #[schemars(transform = replaces, transform = not_read_back)]
    initiator: Option<String>,
    /// Address from which the host connects.
    #[schemars(transform = replaces, transform = not_read_back)]
    ip_address: Option<String>,
    /// Asks for every path to the volume.
    #[schemars(transform = replaces, transform = not_read_back)]
    multipath: Option<bool>,
    /// The host's operating system, such as `linux2`.
    #[schemars(transform = replaces, transform = not_read_back)]
    os_type: Option<String>,
    /// The host's architecture, such as `x86_64`.
    #[schemars(transform = replaces, transform = not_read_back)]
    platform: Option<String>,
    /// The host's Fibre Channel port names.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    wwpn: Vec<String>,
    /// The host's Fibre Channel node name.
    #[schemars(transform = replaces, transform = not_read_back)]
    wwnn: Option<String>,
    /// How to connect, such as `target_iqn`, `target_lun` and the CHAP password. A value that is
    /// not a string is given as JSON. Cinder tells this once, so it is empty after an import.
    #[serde(default)]
    #[schemars(transform = output, transform = sensitive)]
    data: BTreeMap<String, String>,
    /// The protocol, such as `iscsi` or `rbd`.
    #[schemars(transform = output)]
    driver_volume_type: Option<String>,
    /// Where the host should mount a file-based volume, if the driver says.
    #[schemars(transform = output)]
    mount_point_base: Option<String>,
}

#[async_trait]
impl Resource for Export {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        export_definition("blockstorage_volume_attach_v3", "blockstorage/VolumeAttach")
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let volumes = listing::owned(client.api(call, Service::Volume, None), &VOLUMES).await?;
        let mut listing = Listing::default();
        for volume in volumes.iter() {
            let name = listing::label(volume);
            for export in
                items(&volume["attachments"]).iter().filter(|it| it["server_id"].is_null())
            {
                let id = format!("{}/{}", text(&volume["id"]), text(&export["attachment_id"]));
                match export["host_name"].as_str() {
                    Some(host) => listing.add(id, format!("{name} {host}")),
                    None => listing.skip(id, "Cinder tells its host only to an admin"),
                }
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, mut export: Self) -> Result<Self> {
        let (region, id) = (export.region.clone(), export.volume_id.clone());
        let api = region.api(client, call, Service::Volume);
        let _turn = client.locks.take(call, &format!("volume {id}")).await?;
        let before = api.existing(&VOLUMES, &id).await.map_err(|error| error.at("volume_id"))?;
        // Unlike attaching, reserving refuses a volume that is taken.
        let reserve = || async { act(api, &id, "os-reserve", json!({})).await.map(drop) };
        let is_reserved = |call: Call| async {
            let volume = export.volume(client, call).await?;
            Ok((volume["status"] == "attaching" && before["status"] != "attaching").then_some(()))
        };
        call.at_most_once(reserve, is_reserved).await.map_err(|error| {
            match error.is_uncertain() {
                true => error.next_step(IF_RESERVED),
                false => error.at("volume_id"),
            }
        })?;
        let attached = export.connect_and_attach(api, &before).await;
        // Whatever happened, and even after Ctrl-C, the outcome must be found out.
        if let Err(error) = attached.as_ref().map_err(Error::clone)
            && !error.is_uncertain()
        {
            return Err(export
                .undo(region.api(client, &call.for_recovery(), Service::Volume), error)
                .await);
        }
        let mut after = export.volume(client, call.for_recovery()).await;
        if after.is_err() {
            after = export.volume(client, call.for_recovery()).await;
        }
        let volume = after.map_err(|error| error.next_step(IN_DOUBT))?;
        match (export.new_attachment(&before, &volume), attached) {
            // Only the reservation of a single-attach volume proves whose the attachment is.
            (Some(attachment_id), Err(error)) if volume["multiattach"] == true => {
                return Err(may_exist_as(error, &format!("{id}/{attachment_id}")));
            }
            (Some(attachment_id), _) => call.created(format!("{id}/{attachment_id}")),
            (None, Err(error)) => return Err(error.next_step(IN_DOUBT)),
            (None, Ok(())) => {
                let error = Error::new("Cinder shows no single new attachment of the volume.");
                return Err(error.next_step(IN_DOUBT));
            }
        }
        if volume["status"] != "in-use" {
            wait(api, &id, "the volume to be in use", |it| it["status"] == "in-use").await?;
        }
        Ok(Self { region: api.into(), ..export })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let (volume_id, attachment_id) = split_id(id, "VOLUME/ATTACHMENT")?;
        let api =
            client.api(call, Service::Volume, prior.and_then(|it| it.region.region.as_deref()));
        let mut volume = api.read(&VOLUMES, volume_id).await?;
        if volume.as_ref().is_some_and(|volume| attachment(volume, attachment_id).is_none()) {
            volume = api.read_alone(&VOLUMES, volume_id).await?;
        }
        let found = volume.as_ref().and_then(|volume| attachment(volume, attachment_id));
        let imported = |found: &Json| Self {
            volume_id: volume_id.to_owned(),
            host_name: text(&found["host_name"]).to_owned(),
            device: found["device"].as_str().filter(|it| *it != NO_DEVICE).map(str::to_owned),
            ..Self::default()
        };
        let model = found.map(|found| prior.cloned().unwrap_or_else(|| imported(found)));
        Ok(model.map(|model| Self { region: api.into(), ..model }))
    }

    /// Every argument replaces the export, so this only finishes a create.
    async fn update(
        client: &Client,
        call: &Call,
        _id: &str,
        _: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Volume);
        wait(api, &planned.volume_id, "the volume to be in use", |it| it["status"] == "in-use")
            .await?;
        Ok(planned)
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let (volume_id, attachment_id) = split_id(id, "VOLUME/ATTACHMENT")?;
        let api = prior.region.api(client, call, Service::Volume);
        let _turn = client.locks.take(call, &format!("volume {volume_id}")).await?;
        let volume = api.read_alone(&VOLUMES, volume_id).await?;
        if volume.is_none_or(|volume| attachment(&volume, attachment_id).is_none()) {
            return Ok(());
        }
        prior.disconnect(api).await?;
        let detachment = json!({ "attachment_id": attachment_id });
        act(api, volume_id, "os-detach", detachment).await.unless_missing()?;
        let is_free = |it: &Json| Ok(attachment(it, attachment_id).is_none() && !is_busy(it));
        api.wait_until_gone(&VOLUMES, volume_id, is_free).await
    }
}

/// Cinder requires a mount point, and writes this where it knows none.
const NO_DEVICE: &str = "na";
const IN_DOUBT: &str = "The volume may be attached all the same. If `openstack volume show` \
    lists a new attachment, import it as VOLUME/ATTACHMENT. If the volume stays `attaching`, \
    Cinder's `os-unreserve` action frees it.";
const IF_RESERVED: &str =
    "If the volume stays `attaching`, Cinder's `os-unreserve` action frees it.";

impl Export {
    fn connector(&self) -> Json {
        let fields = [
            ("host", json!(self.host_name)),
            ("ip", json!(self.ip_address)),
            ("initiator", json!(self.initiator)),
            ("multipath", json!(self.multipath)),
            ("os_type", json!(self.os_type)),
            ("platform", json!(self.platform)),
            ("wwpns", json!(Some(&self.wwpn).filter(|names| !names.is_empty()))),
            // Drivers expect a list here too.
            ("wwnns", json!(self.wwnn.as_ref().map(|name| [name]))),
        ];
        let connector: Json = fields.into_iter().filter(|(_, value)| !value.is_null()).collect();
        json!({ "connector": connector })
    }

    /// An uncertain error means that the volume may be attached.
    async fn connect_and_attach(&mut self, api: Api<'_>, before: &Json) -> Result<()> {
        let reply = self.tell_back_end(api, "os-initialize_connection").await;
        let connection = &reply.map_err(Error::certain)?["connection_info"];
        let entries = connection["data"].as_object().into_iter().flatten();
        let entries = entries.filter(|(_, value)| !value.is_null());
        self.data = entries.map(|(key, value)| (key.clone(), as_text(value))).collect();
        self.driver_volume_type = connection["driver_volume_type"].as_str().map(str::to_owned);
        self.mount_point_base = connection["mount_point_base"].as_str().map(str::to_owned);
        for name in ["data", "driver_volume_type", "mount_point_base"] {
            api.call.learn(name, json!(self)[name].take());
        }
        let attachment = json!({
            "host_name": self.host_name,
            "mountpoint": self.device.as_deref().unwrap_or(NO_DEVICE),
            "mode": self.attach_mode.as_deref().unwrap_or("rw"),
        });
        let this = &*self;
        let attach = || async {
            let Err(error) = act(api, &this.volume_id, "os-attach", attachment.clone()).await
            else {
                return Ok(());
            };
            let is_in_vain = error.is_uncertain()
                && (this.volume(api.client, api.call.for_recovery()).await)
                    .is_ok_and(|now| now["attachments"] == before["attachments"]);
            Err(if is_in_vain { error.transient() } else { error })
        };
        api.call.retry(Effect::Once, attach).await
    }

    async fn volume(&self, client: &Client, call: Call) -> Result<Json> {
        self.region.api(client, &call, Service::Volume).existing(&VOLUMES, &self.volume_id).await
    }

    /// Back ends take the same connector twice without harm.
    async fn tell_back_end(&self, api: Api<'_>, action: &str) -> Result<Json> {
        let send = || act(api, &self.volume_id, action, self.connector());
        api.call.retry(Effect::Repeatable, send).await
    }

    async fn disconnect(&self, api: Api<'_>) -> Result<()> {
        self.tell_back_end(api, "os-terminate_connection").await.map(drop)
    }

    /// Frees the volume after `error`, and says so in it if that fails too.
    async fn undo(&self, api: Api<'_>, error: Error) -> Error {
        let disconnected = self.disconnect(api).await;
        match act(api, &self.volume_id, "os-unreserve", json!({})).await.and(disconnected) {
            Ok(()) => error,
            Err(second) => {
                error.next_step(format!("Undoing the export failed too: {second} {IF_RESERVED}"))
            }
        }
    }

    /// The host's name cannot tell: Cinder hides it from all but admins, and respells it.
    fn new_attachment<'a>(&self, before: &Json, after: &'a Json) -> Option<&'a str> {
        let device = self.device.as_deref().unwrap_or(NO_DEVICE);
        let candidates = items(&after["attachments"]).iter();
        let candidates =
            candidates.filter(|it| it["server_id"].is_null() && it["device"] == device);
        let ids = candidates.map(|attachment| text(&attachment["attachment_id"]));
        match ids.filter(|id| attachment(before, id).is_none()).collect::<Vec<_>>()[..] {
            [only] => Some(only),
            _ => None,
        }
    }
}

fn attachment<'a>(volume: &'a Json, id: &str) -> Option<&'a Json> {
    items(&volume["attachments"]).iter().find(|attachment| attachment["attachment_id"] == id)
}

fn export_definition(terraform: &str, pulumi: &str) -> Definition {
    definition("volume export", terraform, pulumi)
        .timeouts(create_and_delete(10))
        .imported_as(&["{volume_id}/{attachment_id}"])
        .deletes_first()
}

/// The older form of `openstack_blockstorage_volume_attach_v3`. Cinder's API v2 is gone, so it is
/// served through v3.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ExportV2 {
    #[serde(flatten)]
    export: Export,
    /// Refused, since an export cannot attach to a server. Use
    /// `openstack_compute_volume_attach_v2`.
    #[schemars(transform = local, transform = check(is_never_fit))]
    instance_id: Option<String>,
}

fn is_never_fit(_: &str) -> Result<(), String> {
    Err("has no effect on an export. Remove it, or attach the volume to a server with \
         openstack_compute_volume_attach_v2 (compute.VolumeAttach in Pulumi)"
        .to_owned())
}

impl From<Export> for ExportV2 {
    fn from(export: Export) -> Self {
        Self { export, instance_id: None }
    }
}

#[async_trait]
impl Resource for ExportV2 {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        export_definition("blockstorage_volume_attach_v2", "blockstorage/VolumeAttachV2")
    }

    async fn list(_client: &Client, _call: &Call) -> Result<Listing> {
        Ok(Listing::skipping("exports", "openstack_blockstorage_volume_attach_v3 takes them"))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        Export::create(client, call, planned.export).await.map(Self::from)
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        Ok(Export::read(client, call, id, prior.map(|it| &it.export)).await?.map(Self::from))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        Export::update(client, call, id, prior.export, planned.export).await.map(Self::from)
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        Export::delete(client, call, id, prior.export).await
    }
}
