//! High availability: which guests the cluster keeps running, and where.

mod affinity;
pub mod comment;
mod feasibility;
mod foresee;
mod group;
mod lookups;
mod manager;
pub mod nodes;
mod resource;
mod rule;

pub use group::HaGroup;
pub use lookups::{HaResourceList, HaResourceLookup};
pub use resource::HaResource;
pub use rule::HaRule;
