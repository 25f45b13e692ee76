//! Turns core schemas into Pulumi packages, and serves the core to Pulumi.
//!
//! Pulumi's property trees are held as core [`ironbridge_core::Value`]s too. "Properties" always
//! means such a tree, with Pulumi's names and shapes; "value" means the core's.

mod check;
pub mod codec;
mod diff;
mod host;
pub mod ignore_changes;
mod inputs;
mod mapping;
pub mod names;
pub mod package;
mod report;
mod secrets;
mod server;
mod settings;
mod state;
pub mod wire;

/// Wire types of Pulumi's provider protocol, generated from `proto/`.
pub mod proto {
    tonic::include_proto!("pulumirpc");
}

pub use host::{Attachable, serve_engine};
pub use server::Server;
