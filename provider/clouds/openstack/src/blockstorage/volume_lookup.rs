use std::collections::BTreeMap;

use super::VOLUMES;
use super::volume::{Attachment, attachments};
use crate::client::{Api, Query};
use crate::collection::{Found, Lookup, Renamed};
use crate::prelude::*;

/// Finds one volume.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VolumeLookup {
    #[serde(flatten)]
    found: Found,
    #[serde(flatten)]
    region: Region,
    /// Name of the volume.
    #[schemars(transform = computed)]
    name: Option<String>,
    /// Its status, such as `available` or `in-use`.
    #[schemars(transform = computed)]
    status: Option<String>,
    /// Entries that its metadata must hold. The result has all of them.
    #[serde(default)]
    #[schemars(transform = computed)]
    metadata: BTreeMap<String, String>,
    /// `"true"` if a server can boot from it, else `"false"`.
    #[schemars(transform = computed)]
    bootable: Option<String>,
    /// Name of its volume type.
    #[schemars(transform = computed)]
    volume_type: Option<String>,
    /// Its back end, as `host@backend#pool`. Only an admin sees this.
    #[schemars(transform = computed)]
    host: Option<String>,
    /// Size in gigabytes.
    #[schemars(transform = output)]
    size: Option<u64>,
    /// The volume that it is a clone of.
    #[schemars(transform = output)]
    source_volume_id: Option<String>,
    /// Where it is attached.
    #[serde(default)]
    #[schemars(transform = set, transform = output)]
    attachment: Vec<Attachment>,
}

const HOST: &str = "os-vol-host-attr:host";

#[async_trait]
impl Lookup for VolumeLookup {
    const KIND: Kind = VOLUMES;
    const RENAMED: Renamed = &[("host", HOST), ("source_volume_id", "source_volid")];
    /// Cinder silently ignores other filters from a plain user.
    const FILTERS: &[&str] = &["name", "status"];

    fn definition() -> Definition {
        definition("volume", "blockstorage_volume_v3", "blockstorage/getVolumeV3")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let query = (query.having_each("bootable", &self.bootable))
            .having_each("volume_type", &self.volume_type)
            .having_each(HOST, &self.host);
        let mut volumes = api.all(&VOLUMES, &query).await?;
        volumes.retain(|it| self.metadata.iter().all(|(key, value)| it["metadata"][key] == *value));
        Ok(volumes)
    }

    fn adjust_reply(volume: &mut Json) {
        volume["attachment"] = attachments(volume);
    }
}
