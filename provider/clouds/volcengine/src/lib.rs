//! Volcengine's HPC clusters and what runs in them, as a drop-in for `volcengine/volcengine`.

mod client;
mod ecs;
mod lookup;
mod object;
mod planning;
mod settings;
mod tags;
mod vpc;

use std::sync::LazyLock;

use ironbridge_core::{Cloud, Upstream};

use crate::client::Client;
pub use crate::client::signing;
use crate::object::Managed;

pub const NAME: &str = "volcengine";
pub const UPSTREAM: Upstream = Upstream {
    source: "volcengine/volcengine",
    pulumi_package: "volcengine",
    pulumi_version: "0.0.47",
};

pub static CLOUD: LazyLock<Cloud> = LazyLock::new(|| {
    Cloud::builder(NAME, UPSTREAM, Client::new)
        .resource::<Managed<ecs::HpcCluster>>()
        .resource::<Managed<ecs::Instance>>()
        .resource::<Managed<ecs::KeyPair>>()
        .resource::<Managed<vpc::SecurityGroup>>()
        .resource::<vpc::Rule>()
        .resource::<Managed<vpc::Subnet>>()
        .resource::<Managed<vpc::Vpc>>()
        .data_source::<ecs::HpcClusters>()
        .data_source::<ecs::Images>()
        .data_source::<ecs::InstanceTypes>()
        .data_source::<ecs::Zones>()
        .build()
});
