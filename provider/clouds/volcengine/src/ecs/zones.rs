use std::collections::BTreeSet;

use ironbridge_core::Kept;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use crate::client::{Api, Client, ECS, Params, items, text};
use crate::lookup::{self, Summary};

/// Lists the zones of the provider's region.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Zones {
    /// Only the zones with these ids.
    #[serde(default)]
    ids: BTreeSet<String>,
    /// The zones found.
    #[serde(default)]
    #[schemars(transform = output)]
    zones: Vec<Zone>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Zone {
    /// Id of the zone, such as `cn-beijing-a`.
    id: String,
    /// The same as `id`.
    zone_id: String,
}

#[async_trait]
impl DataSource for Zones {
    type Client = Client;

    fn definition() -> Definition {
        lookup::definition("zones", "zones", "Zones")
    }

    async fn read(mut self, client: &Client, call: &Call) -> Result<Self> {
        let filter = Params::default().with_list("ZoneIds", &self.ids);
        let result = client.during(call).read(ECS, "DescribeZones", filter).await?;
        self.zones = self.summary.of(items(&result["Zones"]).to_vec(), "ZoneId")?;
        Ok(self)
    }

    fn id(&self) -> String {
        self.summary.id.clone()
    }
}

/// Warns if the region lacks the zone that a new object names.
pub async fn check_zone(api: Api<'_>, zone: &Value, findings: &mut Diagnostics) -> Result<()> {
    let Some(zone) = zone.as_str().filter(|zone| !zone.is_empty()) else { return Ok(()) };
    let kept = api.client.per_type.of::<Zones, Kept<Json>>();
    let result = kept.get(api.call, api.read(ECS, "DescribeZones", Params::default())).await?;
    let zones = Vec::from_iter(items(&result["Zones"]).iter().map(|it| text(&it["ZoneId"])));
    if !zones.is_empty() && !zones.contains(&zone) {
        findings.warn(
            "zone_id".into(),
            format!("Region {} has no zone {zone:?}", api.region()),
            format!("Its zones are: {}.", zones.join(", ")),
        );
    }
    Ok(())
}
