//! Clusters whose nodes are virtual machines in the user's vSphere.

mod admin_cluster;
mod blocks;
mod cluster;
mod load_balancer;
mod network;
mod node_pool;

pub use admin_cluster::AdminCluster;
pub use cluster::Cluster;
pub use node_pool::NodePool;
