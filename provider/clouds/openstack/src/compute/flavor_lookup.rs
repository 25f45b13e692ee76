use std::collections::BTreeMap;

use super::flavor::Flavor;
use crate::client::{Api, Query};
use crate::collection::{Found, Lookup, Renamed};
use crate::prelude::*;

/// Finds one flavor.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FlavorLookup {
    #[serde(flatten)]
    found: Found,
    #[serde(flatten)]
    region: Region,
    /// Id of the flavor.
    #[schemars(transform = conflicts_with(&["name", "min_ram", "min_disk"]))]
    flavor_id: Option<String>,
    /// Its name.
    name: Option<String>,
    /// Its description.
    description: Option<String>,
    /// Exact memory in megabytes.
    ram: Option<u32>,
    /// Least memory in megabytes.
    min_ram: Option<u32>,
    /// Exact number of virtual CPUs.
    vcpus: Option<u32>,
    /// Exact root disk in gigabytes.
    disk: Option<u32>,
    /// Least root disk in gigabytes.
    min_disk: Option<u32>,
    /// Exact swap disk in megabytes.
    swap: Option<u32>,
    /// Its share of network bandwidth.
    rx_tx_factor: Option<f64>,
    /// Whether every project may use it. Without this, both kinds are searched.
    #[schemars(transform = false_is_a_choice)]
    is_public: Option<bool>,
    /// What the scheduler and the hypervisor read, such as `hw:cpu_policy`.
    #[serde(default)]
    #[schemars(transform = output)]
    extra_specs: BTreeMap<String, String>,
}

#[async_trait]
impl Lookup for FlavorLookup {
    const KIND: Kind = Flavor::KIND;
    const RENAMED: Renamed = Flavor::RENAMED;
    const FILTERS: &[&str] = &[];

    fn definition() -> Definition {
        definition("flavor", "compute_flavor_v2", "compute/getFlavor")
    }

    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        let api = Flavor::MICROVERSION.map_or(api, |version| api.at(version));
        // Without `None`, Nova shows an admin only the public ones.
        let query = (query.with("is_public", "None"))
            .with_each("minRam", self.min_ram)
            .with_each("minDisk", self.min_disk)
            .having_each("name", &self.name)
            .having_each("description", &self.description)
            .having_each("ram", self.ram)
            .having_each("vcpus", self.vcpus)
            .having_each("disk", self.disk)
            .having_each("swap", self.swap)
            .having_each("rxtx_factor", self.rx_tx_factor)
            .having_each("os-flavor-access:is_public", self.is_public);
        match &self.flavor_id {
            Some(id) => {
                Ok(Vec::from_iter(api.read(&Flavor::KIND, id).await?.filter(|it| query.admits(it))))
            }
            None => api.all(&Flavor::KIND, &query).await,
        }
    }

    fn adjust_reply(flavor: &mut Json) {
        <Flavor as Member>::adjust_reply(flavor, None);
    }
}
