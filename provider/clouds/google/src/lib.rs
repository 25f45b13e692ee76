//! GKE On-Prem, as a drop-in for that part of `hashicorp/google` and Pulumi's `gcp`.
//!
//! `types` only describes the six resources. `life_cycle` is the one implementation that they
//! share, and `wire` converts any of them to and from the API's JSON.

mod client;
mod kind;
mod life_cycle;
mod other_products;
mod settings;
mod types;
mod wire;

use std::sync::LazyLock;

use ironbridge_core::{Cloud, Upstream};

use crate::client::Client;
use crate::life_cycle::OnPrem;
use crate::types::{bare_metal, vmware};

pub const NAME: &str = "google";
pub const UPSTREAM: Upstream =
    Upstream { source: "hashicorp/google", pulumi_package: "gcp", pulumi_version: "9.35.0" };

pub static CLOUD: LazyLock<Cloud> = LazyLock::new(|| {
    Cloud::builder(NAME, UPSTREAM, Client::new)
        .module_meta::<settings::ModuleMeta>()
        .resource::<OnPrem<bare_metal::AdminCluster>>()
        .resource::<OnPrem<bare_metal::Cluster>>()
        .resource::<OnPrem<bare_metal::NodePool>>()
        .resource::<OnPrem<vmware::AdminCluster>>()
        .resource::<OnPrem<vmware::Cluster>>()
        .resource::<OnPrem<vmware::NodePool>>()
        .build()
});
