//! The disks and volumes that a server starts with.

use crate::blockstorage::VOLUMES;
use crate::blockstorage::status::attachment_to;
use crate::client::Api;
use crate::compute::server;
use crate::listing;
use crate::prelude::*;

const ATTACHED: &str = "os-extended-volumes:volumes_attached";

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct BlockDevice {
    /// What fills it: `image`, `volume`, `snapshot` or `blank`.
    #[schemars(transform = replaces, transform = one_of(&["image", "volume", "snapshot", "blank"]))]
    source_type: String,
    /// Id of that image, volume or snapshot.
    #[schemars(transform = replaces)]
    uuid: Option<String>,
    /// Size in gigabytes, or for swap in megabytes.
    #[schemars(transform = replaces)]
    volume_size: Option<u64>,
    /// Where it lives: `volume` for Cinder, or `local` for the hypervisor's disk.
    #[schemars(transform = replaces, transform = one_of(&["volume", "local"]))]
    destination_type: Option<String>,
    /// Place in the boot order. The default is 0, the boot disk; -1 is for a disk that never boots.
    #[schemars(transform = replaces)]
    boot_index: Option<i32>,
    /// Deletes the volume with the server.
    #[schemars(transform = replaces, transform = default_to(false))]
    delete_on_termination: Option<bool>,
    /// File system for a blank local disk, or `swap`.
    #[schemars(transform = replaces)]
    guest_format: Option<String>,
    /// Type of the volume that Nova makes.
    #[schemars(transform = replaces)]
    volume_type: Option<String>,
    /// What the guest sees, such as `disk` or `cdrom`.
    #[schemars(transform = replaces)]
    device_type: Option<String>,
    /// Bus to put it on, such as `virtio` or `scsi`.
    #[schemars(transform = replaces)]
    disk_bus: Option<String>,
    /// Must be true for a volume that several servers share.
    #[schemars(transform = replaces, transform = default_to(false))]
    multiattach: Option<bool>,
}

impl BlockDevice {
    pub fn request(&self) -> Json {
        let mut fields = json!(self);
        fields["boot_index"] = json!(self.boot_index.unwrap_or(0));
        let fields = fields.as_object().into_iter().flatten();
        let sent = fields.filter(|(name, value)| *name != "multiattach" && !value.is_null());
        sent.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// The lowest microversion that takes it, if above the first.
    pub fn microversion(&self) -> Option<&'static str> {
        let for_sharing = (self.multiattach == Some(true)).then_some("2.60");
        self.volume_type.as_ref().map(|_| "2.67").or(for_sharing)
    }

    fn lives_in(&self, destination: &str) -> bool {
        self.destination_type.as_deref() == Some(destination)
    }
}

/// The image that a local disk is filled from. Nova wants it named as the server's image too.
pub fn local_image(devices: &[BlockDevice]) -> Option<&str> {
    devices.iter().find(|it| it.source_type == "image" && it.lives_in("local"))?.uuid.as_deref()
}

pub fn boots_from_volume(devices: &[BlockDevice]) -> bool {
    let is_root = |it: &BlockDevice| it.lives_in("volume") && it.boot_index.unwrap_or(0) == 0;
    local_image(devices).is_none() && devices.iter().any(is_root)
}

/// For an import: the block that describes the volume that a server boots from.
pub async fn root_volume(api: Api<'_>, server: &Json) -> Result<Vec<BlockDevice>> {
    let mut volumes = Vec::new();
    for attached in items(&server[ATTACHED]) {
        volumes.extend(api.of(Service::Volume).read(&VOLUMES, text(&attached["id"])).await?);
    }
    let block = root_among(&volumes, server).map(|(volume, attached)| {
        let image_id = volume["volume_image_metadata"]["image_id"].as_str();
        BlockDevice {
            source_type: if image_id.is_some() { "image" } else { "volume" }.to_owned(),
            uuid: image_id.or(volume["id"].as_str()).map(str::to_owned),
            volume_size: image_id.and(volume["size"].as_u64()),
            destination_type: Some("volume".to_owned()),
            delete_on_termination: attached["delete_on_termination"].as_bool(),
            ..BlockDevice::default()
        }
    });
    Ok(block.into_iter().collect())
}

/// The ids of each server of the project that boots from a volume, and of that volume.
pub async fn boot_volumes(api: Api<'_>) -> Result<BTreeSet<(String, String)>> {
    let volumes = listing::owned(api.of(Service::Volume), &VOLUMES);
    let (servers, volumes) = match tokio::try_join!(server::owned(api), volumes) {
        // A cloud may have Cinder without Nova.
        Err(error) if error.is_out_of_reach() => return Ok(BTreeSet::new()),
        lists => lists?,
    };
    let ids = |server: &Json| {
        let (volume, _) = root_among(&volumes, server)?;
        Some((text(&server["id"]).to_owned(), text(&volume["id"]).to_owned()))
    };
    Ok(servers.iter().filter(|it| it["image"]["id"].is_null()).filter_map(ids).collect())
}

/// The server's first bootable volume, with the server's own entry for it.
fn root_among<'a>(volumes: &'a [Json], server: &'a Json) -> Option<(&'a Json, &'a Json)> {
    let bootable = items(&server[ATTACHED]).iter().filter_map(|attached| {
        let volume = volumes.iter().find(|volume| volume["id"] == attached["id"])?;
        (volume["bootable"] == "true").then_some((volume, attached))
    });
    bootable.min_by_key(|(volume, _)| {
        attachment_to(volume, text(&server["id"])).map(|it| text(&it["device"]))
    })
}

pub fn validate(config: &Value, problems: &mut Diagnostics) {
    for (at, device) in config["block_device"].items().iter().enumerate() {
        let mut require = |name: &str, when: &str| {
            if device[name].is_zero() {
                problems
                    .refuse(&*format!("block_device.{at}.{name}"), format!("must be set{when}"));
            }
        };
        require("destination_type", ", to \"volume\" or \"local\"");
        let source = device["source_type"].as_str();
        if source.is_some_and(|source| source != "blank") {
            require("uuid", ", unless the device is blank");
        }
        match (source, device["destination_type"].as_str()) {
            (Some("image"), Some("volume")) => {
                require("volume_size", " for a volume from an image")
            }
            (Some("blank"), _) => require("volume_size", " for a blank device"),
            _ => {}
        }
    }
}
