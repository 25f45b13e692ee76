//! What the end-to-end tests and the benchmark are built from.
//!
//! A test makes a [`World`], puts a [`Terraform`] or [`Pulumi`] project in it, and checks each
//! [`Run`] of the engine. Worlds share nothing, so tests run in parallel. For what must hold under
//! every engine, write the test against [`Engine`]; [`Direct`] drives the core without one.
//!
//! A new resource needs none of that: it gets a [`harness::Case`], which also feeds [`parity`] and
//! [`faults`].

pub mod config;
mod direct;
mod engine;
pub mod faults;
pub mod harness;
pub mod installed;
pub mod isolation;
pub mod lab;
pub mod live_proxmox;
pub mod openstack_stacks;
pub mod parity;
mod process;
pub mod programs;
pub mod proxmox_api;
mod pulumi;
mod runner;
pub mod sampling;
mod terraform;
mod tier;
mod trial;
mod wait;
mod world;

pub use direct::Direct;
pub use engine::{Declaration, Engine, EngineKind, Served, under_engines};
pub use process::{Run, Running};
pub use pulumi::{Deployment, Pulumi};
pub use runner::run_suite;
pub use terraform::{Cli, Plan, Terraform, items};
pub use tier::Tier;
pub use trial::{
    fallible_trial, trial, under_both_clis, with_only_loopback, with_peer, with_reference,
};
pub use wait::{block_on, wait_for};
pub use world::{World, copy_project, expect_current, read_file, write_file};
