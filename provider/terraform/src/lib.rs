//! Serves the core to Terraform and OpenTofu over plugin protocol 6.

pub mod codec;
mod diagnostics;
mod host;
mod identity;
mod listing;
mod mutual_tls;
mod private;
pub mod schema;
mod server;

pub use host::{Attachable, is_started_by_engine, serve_engine};
pub use server::Server;
