//! OpenStack, as a drop-in for `terraform-provider-openstack` and Pulumi's `openstack`.

mod blockstorage;
pub mod client;
pub mod collection;
mod compute;
mod database;
mod dropped_inputs;
mod extra_specs;
mod fields;
mod foresight;
mod hints;
mod identity;
mod ids;
mod images;
mod listing;
mod login;
mod names;
mod networking;
mod quota;
mod settings;

use std::sync::LazyLock;

use ironbridge_core::{Cloud, Upstream};

use crate::client::Client;

pub const NAME: &str = "openstack";
pub const UPSTREAM: Upstream = Upstream {
    source: "terraform-provider-openstack/openstack",
    pulumi_package: "openstack",
    pulumi_version: "5.5.3",
};

pub static CLOUD: LazyLock<Cloud> = LazyLock::new(|| {
    let cloud = Cloud::builder(NAME, UPSTREAM, Client::new);
    let cloud = blockstorage::register(cloud);
    let cloud = compute::register(cloud);
    let cloud = database::register(cloud);
    let cloud = identity::register(cloud);
    let cloud = images::register(cloud);
    let cloud = networking::register(cloud);
    cloud.dropped_inputs(dropped_inputs::ALL).build()
});

/// What nearly every resource file needs.
mod prelude {
    pub use std::collections::BTreeSet;

    pub use ironbridge_core::prelude::*;
    pub use serde_json::{Value as Json, json};

    pub use crate::client::{Kind, Lookalikes, Service};
    pub use crate::collection::{Member, Region, Tags, ValueSpecs};
    pub use crate::fields::{items, only_set, same_but_for_keys, text};
    pub use crate::ids::{id_by_name, may_exist_as, split_id};
    pub use crate::names::definition;
}
