//! What both engines share: values, schemas, the planner and the life cycle.
//!
//! A cloud crate describes its types with [`Resource`] and [`DataSource`] and gathers them in a
//! [`Cloud`]. An adapter decodes an engine's call into [`Value`]s and hands it to a [`Provider`].

mod batch;
mod call;
mod cloud;
mod convert;
mod description;
mod error;
pub mod flags;
mod foresight;
mod headcount;
pub mod http;
mod kept;
mod lifecycle;
mod listing;
mod meaning;
mod path;
mod per_type;
mod plan;
pub mod platform;
mod provider;
mod proxy;
mod queue;
mod rate_limit;
mod reconcile;
mod recovery;
mod relation;
mod resource;
pub mod schema;
mod secret;
mod served;
mod settings;
mod stored_form;
pub mod stream;
mod validate;
mod value;

pub use batch::Batch;
pub use call::{Call, Effect};
pub use cloud::{Cloud, CloudBuilder, DroppedInput, Upstream};
pub use description::{Description, SecretUse};
pub use error::{Diagnostic, Diagnostics, Error, Pending, Result, Severity};
pub use foresight::Proposal;
pub use kept::Kept;
pub use lifecycle::{Instance, Outcome, Private};
pub use listing::{Found, Listing, NameFilter, READS_AT_ONCE, Reference, Skipped};
pub use path::{Path, Step};
pub use per_type::PerType;
pub use plan::{Action, Change, ChangeKind, Draft, Plan, PlannedChange};
pub use provider::Provider;
pub use queue::{Locks, Merger, Turn};
pub use rate_limit::RateLimit;
pub use resource::{DataSource, Definition, Name, Resource, Timeouts};
pub use secret::Secret;
pub use served::{DataSourceType, ResourceType, TypeInfo};
pub use settings::Realm;
pub use value::Value;

/// What nearly every resource file needs.
pub mod prelude {
    pub use async_trait::async_trait;
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use crate::flags::*;
    pub use crate::{
        Call, DataSource, Definition, Diagnostics, Draft, Effect, Error, Listing, Pending,
        PlannedChange, Proposal, Reference, Resource, Result, Secret, Timeouts, Value,
    };
}
