//! What Google reports about clusters and node pools.

use ironbridge_core::prelude::*;

use super::Labels;

#[derive(JsonSchema)]
pub struct Record {
    /// Google's identifier, which differs for each object that ever had this name.
    #[schemars(transform = output)]
    uid: Option<String>,
    /// All of its annotations, including those that others have set.
    #[schemars(transform = output)]
    effective_annotations: Option<Labels>,
    /// `PROVISIONING`, `RUNNING`, `RECONCILING`, `STOPPING`, `ERROR` or `DEGRADED`.
    #[schemars(transform = output, transform = changes_on_update)]
    state: Option<String>,
    /// Its health in detail.
    #[schemars(transform = output, transform = changes_on_update)]
    status: Option<Status>,
    /// Whether a change is under way.
    #[schemars(transform = output, transform = changes_on_update)]
    reconciling: Option<bool>,
    /// Checksum that changes whenever it does.
    #[schemars(transform = output, transform = changes_on_update)]
    etag: Option<String>,
    /// When it was created, in RFC 3339.
    #[schemars(transform = output)]
    create_time: Option<String>,
    /// When it was last changed, in RFC 3339.
    #[schemars(transform = output, transform = changes_on_update)]
    update_time: Option<String>,
}

#[derive(JsonSchema)]
pub struct Deleted {
    /// When its deletion began, in RFC 3339; empty until then.
    #[schemars(transform = output)]
    delete_time: Option<String>,
}

#[derive(JsonSchema)]
pub struct Reached {
    /// Address of the cluster's Kubernetes API.
    #[schemars(transform = output)]
    endpoint: Option<String>,
    /// Name of the cluster's object in Kubernetes, which its logs go by.
    #[schemars(transform = output)]
    local_name: Option<String>,
    /// The cluster's place in its project's fleet.
    #[schemars(transform = output)]
    fleet: Option<Fleet>,
}

#[derive(JsonSchema)]
pub struct Checked {
    /// The latest preflight check.
    #[schemars(transform = output, transform = changes_on_update)]
    validation_check: Option<ValidationCheck>,
}

#[derive(JsonSchema)]
pub struct Status {
    /// What is wrong, if anything is.
    error_message: Option<String>,
    /// What the controllers on the premises have observed.
    conditions: Vec<Condition>,
}

#[derive(JsonSchema)]
struct Condition {
    /// What the condition is about, such as `Ready`.
    r#type: String,
    /// Whether it holds: `STATE_TRUE`, `STATE_FALSE` or `STATE_UNKNOWN`.
    state: String,
    /// Why it last changed, as a code.
    reason: String,
    /// Why it last changed, in words.
    message: String,
    /// When it last changed, in RFC 3339.
    last_transition_time: String,
}

#[derive(JsonSchema)]
struct Fleet {
    /// Full name of the membership. A user cluster names its admin cluster by this.
    membership: String,
}

#[derive(JsonSchema)]
struct ValidationCheck {
    /// Which checks were skipped.
    options: String,
    /// Whether it ran for a `CREATE` or an `UPDATE`.
    scenario: String,
    /// What it found.
    status: Findings,
}

#[derive(JsonSchema)]
struct Findings {
    /// One entry for each check that did not pass.
    result: Vec<Finding>,
}

#[derive(JsonSchema)]
struct Finding {
    /// The area that was checked.
    category: String,
    /// What was checked.
    description: String,
    /// Why it did not pass.
    reason: String,
    /// The check's own output.
    details: String,
    /// Always empty: the API has no such field.
    options: String,
}
