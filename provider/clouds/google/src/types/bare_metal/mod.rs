//! Clusters that run straight on the user's Linux machines.

mod admin_cluster;
mod blocks;
mod cluster;
mod load_balancer;
mod node_pool;

pub use admin_cluster::AdminCluster;
pub use cluster::Cluster;
pub use node_pool::NodePool;
