//! Cinder's resources and data sources.

mod export;
mod quota;
pub mod status;
mod volume;
mod volume_lookup;
pub mod volume_type;

use ironbridge_core::CloudBuilder;

use crate::client::{Client, Kind, Service};
use crate::collection::{Collection, One};
use crate::quota::Quotas;

pub const VOLUMES: Kind =
    Kind::new(Service::Volume, "volume", "volumes").listed_at("volumes/detail");

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud
        .resource::<volume::Volume>()
        .resource::<export::Export>()
        .resource::<export::ExportV2>()
        .resource::<Collection<volume_type::VolumeType>>()
        .resource::<Quotas<quota::QuotaSet>>()
        .data_source::<One<volume_lookup::VolumeLookup>>()
}
