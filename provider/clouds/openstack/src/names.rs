//! The names of a type in the two engines.

use std::time::Duration;

use ironbridge_core::{Definition, Timeouts};

use crate::listing;

/// `terraform` is the name without its prefix. `pulumi` is the module and the type or function,
/// as in `networking/Network`.
pub fn definition(noun: &'static str, terraform: &str, pulumi: &str) -> Definition {
    let (module, name) = pulumi.split_once('/').expect("a Pulumi name starts with its module");
    let file = name[..1].to_lowercase() + &name[1..];
    let token = format!("openstack:{module}/{file}:{name}");
    Definition::new(noun, format!("openstack_{terraform}"), token)
        .legacy()
        .unwritten(|state| listing::unwritten(state, &[], &[]))
}

/// A `timeouts` block that has no `update`.
pub const fn create_and_delete(minutes: u64) -> Timeouts {
    let limit = Some(Duration::from_mins(minutes));
    Timeouts { create: limit, read: None, update: None, delete: limit }
}
