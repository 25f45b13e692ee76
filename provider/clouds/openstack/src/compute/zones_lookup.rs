use crate::client::Client;
use crate::prelude::*;

/// Lists the availability zones for servers.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ZonesLookup {
    /// Region of the zones. The default is the provider's.
    #[schemars(transform = computed)]
    region: Option<String>,
    /// Which zones to list: `available` or `unavailable`.
    #[schemars(transform = default_to("available"))]
    #[schemars(transform = one_of(&["available", "unavailable"]))]
    state: Option<String>,
    /// Their names, sorted.
    #[serde(default)]
    #[schemars(transform = output)]
    names: Vec<String>,
}

#[async_trait]
impl DataSource for ZonesLookup {
    type Client = Client;

    fn definition() -> Definition {
        definition(
            "availability zones",
            "compute_availability_zones_v2",
            "compute/getAvailabilityZones",
        )
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let api = client.api(call, Service::Compute, self.region.as_deref());
        let reply = api.get("os-availability-zone").await?;
        let is_available = self.state.as_deref() != Some("unavailable");
        let zones = items(&reply["availabilityZoneInfo"]).iter();
        let zones = zones.filter(|zone| zone["zoneState"]["available"] == is_available);
        let names: BTreeSet<_> = zones.map(|zone| text(&zone["zoneName"]).to_owned()).collect();
        Ok(Self {
            region: api.region.map(str::to_owned),
            names: names.into_iter().collect(),
            state: self.state,
        })
    }

    /// Upstream's checksum of the names.
    fn id(&self) -> String {
        let joined: String = self.names.iter().map(|name| format!("{name}-")).collect();
        crc32fast::hash(joined.as_bytes()).to_string()
    }
}
