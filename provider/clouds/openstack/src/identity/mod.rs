//! Keystone's resources and data sources.

mod application_credential;
mod auth_scope;
mod group;
mod link;
mod membership;
mod project;
mod project_lookup;
mod role;
mod role_assignment;
mod user;

use std::sync::Arc;

use ironbridge_core::CloudBuilder;

use self::link::Links;
use crate::client::{Api, Client, Query};
use crate::collection::{Collection, One};
use crate::prelude::*;

/// What installers call the project of the accounts that the services themselves log in with.
const SERVICE_PROJECTS: [&str; 2] = ["service", "services"];
const CLOUDS_OWN: &str = "the cloud's own services depend on it";

pub fn register(cloud: CloudBuilder<Client>) -> CloudBuilder<Client> {
    cloud
        .resource::<application_credential::ApplicationCredential>()
        .resource::<Collection<group::Group>>()
        .resource::<Collection<project::Project>>()
        .resource::<Collection<role::Role>>()
        .resource::<Links<role_assignment::RoleAssignment>>()
        .resource::<Collection<user::User>>()
        .resource::<Links<membership::Membership>>()
        .data_source::<auth_scope::AuthScope>()
        .data_source::<One<project_lookup::ProjectLookup>>()
}

/// For the types whose schema calls the name optional, though Keystone demands one.
fn require_name(config: &Value, problems: &mut Diagnostics) {
    if config["name"].is_zero() {
        problems.refuse("name", "must be set");
    }
}

/// Every role assignment, with the names of its parts.
async fn assignments(api: Api<'_>) -> Result<Arc<Vec<Json>>> {
    const KIND: Kind = Kind::new(Service::Identity, "role_assignment", "role_assignments");
    api.all_shared(&KIND, &Query::default().with("include_names", true)).await
}

fn is_service_project(project: &Json) -> bool {
    SERVICE_PROJECTS.contains(&text(&project["name"]))
}
