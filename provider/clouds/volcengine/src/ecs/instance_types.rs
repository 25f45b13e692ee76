use std::collections::{BTreeSet, HashMap};

use ironbridge_core::prelude::*;
use serde_json::Value as Json;
use tokio::sync::Mutex;

use crate::client::{Api, Client, ECS, Listed, Listing};
use crate::lookup::{self, Summary};

/// Lists the instance types on offer. Those for an HPC cluster have both `gpu` and `rdma`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct InstanceTypes {
    /// Only the types with these ids.
    #[serde(default)]
    ids: BTreeSet<String>,
    /// Only types that can boot this image.
    image_id: Option<String>,
    /// The types found.
    #[serde(default)]
    #[schemars(transform = output)]
    instance_types: Vec<InstanceType>,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct InstanceType {
    /// What to give an instance as its `instance_type`.
    instance_type_id: String,
    /// Family of types that differ only in size.
    instance_type_family: Option<String>,
    /// For a burstable type: the CPU credit that it earns steadily.
    baseline_credit: Option<i64>,
    /// For a burstable type: the CPU credit that it starts with.
    initial_credit: Option<i64>,
    /// Its processor.
    processor: Option<Processor>,
    /// Its main memory.
    memory: Option<Memory>,
    /// Its accelerators, if it has any.
    gpu: Option<Gpu>,
    /// Its link to an HPC cluster's network, if it has one.
    rdma: Option<Rdma>,
    /// Limits of its link to the VPC.
    network: Option<Network>,
    /// Limits on its cloud disks.
    volume: Option<Volume>,
    /// Disks in the host itself.
    local_volumes: Option<Vec<LocalVolume>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Processor {
    /// Number of virtual CPUs.
    cpus: Option<i64>,
    /// Make and model.
    model: Option<String>,
    /// Usual clock, in GHz.
    base_frequency: Option<f64>,
    /// Highest clock, in GHz.
    turbo_frequency: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Memory {
    /// In MiB.
    size: Option<i64>,
    /// The part that is encrypted, in MiB.
    encrypted_size: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Gpu {
    /// One entry for each model of card.
    gpu_devices: Option<Vec<GpuDevice>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct GpuDevice {
    /// Model of the card.
    product_name: Option<String>,
    /// Number of such cards.
    count: Option<i64>,
    /// Memory of each card.
    memory: Option<Memory>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Rdma {
    /// Number of RDMA interfaces.
    rdma_network_interfaces: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Network {
    /// Bandwidth that it can sustain.
    baseline_bandwidth_mbps: Option<i64>,
    /// Bandwidth that it can reach in a burst.
    maximum_bandwidth_mbps: Option<i64>,
    /// Most interfaces, the primary one included.
    maximum_network_interfaces: Option<i64>,
    /// Most IPv4 addresses on one interface.
    maximum_private_ipv4_addresses_per_network_interface: Option<i64>,
    /// Most queues on one interface.
    maximum_queues_per_network_interface: Option<i64>,
    /// Most packets a second, in thousands.
    maximum_throughput_kpps: Option<i64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Volume {
    /// Most volumes, the system volume included.
    maximum_count: Option<i64>,
    /// Types of volume that it can attach.
    supported_volume_types: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct LocalVolume {
    /// Kind of disk.
    volume_type: Option<String>,
    /// Number of such disks.
    count: Option<i64>,
    /// Size of each, in GiB.
    size: Option<i64>,
}

impl Listed for InstanceType {
    const LISTING: Listing = Listing {
        service: ECS,
        action: "DescribeInstanceTypes",
        field: "InstanceTypes",
        id: "InstanceTypeId",
    };
}

#[async_trait]
impl DataSource for InstanceTypes {
    type Client = Client;

    fn definition() -> Definition {
        lookup::definition("instance types", "ecs_instance_types", "InstanceTypes")
    }

    async fn read(mut self, client: &Client, call: &Call) -> Result<Self> {
        let filter =
            InstanceType::LISTING.by_ids(&self.ids).with_some("ImageId", self.image_id.as_ref());
        let found = client.during(call).list::<InstanceType>(filter).await?;
        self.instance_types = self.summary.of(found, InstanceType::LISTING.id)?;
        Ok(self)
    }

    fn id(&self) -> String {
        self.summary.id.clone()
    }
}

/// The API's description of a type; null if it is no longer on offer. A type never changes, so
/// it is read once.
pub async fn describe(api: Api<'_>, id: &str) -> Result<Json> {
    let known = api.client.per_type.of::<InstanceType, Mutex<HashMap<String, Json>>>();
    let mut known = api.call.waiting_for("an instance type", known.lock()).await?;
    if !known.contains_key(id) {
        known.insert(id.to_owned(), api.find::<InstanceType>(id).await?.unwrap_or_default());
    }
    Ok(known[id].clone())
}
