//! Nova's resources and data sources.

pub mod flavor;
mod flavor_access;
mod flavor_lookup;
mod instance;
mod interface_attach;
mod keypair;
mod quota;
mod server;
mod server_group;
pub mod volume_attach;
mod zones_lookup;

use ironbridge_core::CloudBuilder;

pub use self::instance::boot_volumes;
use crate::client::Client;
use crate::collection::{Collection, One};
use crate::quota::Quotas;

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud
        .resource::<instance::Instance>()
        .resource::<keypair::KeyPair>()
        .resource::<Collection<server_group::ServerGroup>>()
        .resource::<volume_attach::VolumeAttach>()
        .resource::<interface_attach::InterfaceAttach>()
        .resource::<Collection<flavor::Flavor>>()
        .resource::<flavor_access::FlavorAccess>()
        .resource::<Quotas<quota::QuotaSet>>()
        .data_source::<instance::InstanceLookup>()
        .data_source::<keypair::KeyPairLookup>()
        .data_source::<One<flavor_lookup::FlavorLookup>>()
        .data_source::<zones_lookup::ZonesLookup>()
}
