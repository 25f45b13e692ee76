//! The Elastic Compute Service: HPC clusters, instances, and the catalogue to choose them from.

mod hpc_cluster;
mod images;
mod instance;
mod instance_types;
mod key_file;
mod key_pair;
mod zones;

pub use hpc_cluster::{HpcCluster, HpcClusters};
pub use images::Images;
pub use instance::Instance;
pub use instance_types::InstanceTypes;
pub use key_pair::KeyPair;
pub use zones::{Zones, check_zone};
