//! The attributes of the six resources, and what they have in common.

#![expect(dead_code, reason = "the structs are schemas; `wire` converts their values")]

pub mod bare_metal;
mod outputs;
pub mod vmware;

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;
use schemars::Schema;
use serde_json::Value as Json;

use crate::client::last_part;
use crate::kind::{check_id, may_be_same_project};

pub const DELETION_POLICIES: &[&str] = &["DELETE", "PREVENT", "ABANDON"];

type Labels = BTreeMap<String, String>;

// It comes first in each resource, since the identity's order is that of an import id.
#[derive(JsonSchema)]
struct Place {
    /// Project that holds it. The default is the provider's.
    #[schemars(transform = identity, transform = computed)]
    project: Option<String>,
    /// Google Cloud region that keeps its record, such as `us-west1`.
    #[schemars(transform = identity, transform = check(check_id))]
    location: String,
}

#[derive(JsonSchema)]
struct Named {
    /// Its name, of lower-case letters, digits and hyphens.
    #[schemars(transform = identity, transform = check(check_id))]
    name: String,
    /// Annotations that this configuration manages. Keys that others have set are left alone.
    #[schemars(transform = local)]
    annotations: Option<Labels>,
    #[serde(flatten)]
    record: outputs::Record,
}

#[derive(JsonSchema)]
struct Deletable {
    /// What a destroy does: `DELETE` deletes it, `PREVENT` fails, and `ABANDON` leaves it running.
    /// The default is the provider's.
    #[schemars(transform = local, transform = computed, transform = one_of(DELETION_POLICIES))]
    deletion_policy: Option<String>,
    #[serde(flatten)]
    deleted: outputs::Deleted,
}

#[derive(JsonSchema)]
struct AnyAdminCluster {
    /// What a destroy does, since Google cannot delete an admin cluster. `UNENROLL` removes
    /// Google's record and leaves the machines running, `PREVENT` fails, and `ABANDON` leaves the
    /// cluster as it is. Unset, it is left too, with a warning.
    #[schemars(transform = local, transform = one_of(&["UNENROLL", "PREVENT", "ABANDON"]))]
    deletion_policy: Option<String>,
    #[serde(flatten)]
    cluster: AnyCluster,
}

#[derive(JsonSchema)]
struct AnyUserCluster {
    /// Fleet membership of the admin cluster that runs this one, as its `fleet` reports it. The
    /// project in it may be an id or a number.
    #[schemars(transform = replaces, transform = same_if(is_same_membership))]
    admin_cluster_membership: String,
    #[serde(flatten)]
    cluster: AnyCluster,
    #[serde(flatten)]
    deletable: Deletable,
    #[serde(flatten)]
    checked: outputs::Checked,
}

#[derive(JsonSchema)]
struct AnyCluster {
    #[serde(flatten)]
    named: Named,
    /// A note for people.
    description: Option<String>,
    #[serde(flatten)]
    reached: outputs::Reached,
}

#[derive(JsonSchema)]
struct AnyNodePool {
    #[serde(flatten)]
    named: Named,
    /// The name that Google's console shows.
    display_name: Option<String>,
    #[serde(flatten)]
    deletable: Deletable,
}

#[derive(JsonSchema)]
struct Switch {
    /// Turns it on.
    enabled: bool,
}

#[derive(JsonSchema)]
struct OptionalSwitch {
    /// Turns it on.
    enabled: Option<bool>,
}

#[derive(JsonSchema)]
struct Administrators {
    /// Users who get the role `cluster-admin`.
    admin_users: Vec<User>,
}

#[derive(JsonSchema)]
struct User {
    /// The user's Google account, such as `alex@example.com`.
    username: String,
}

#[derive(JsonSchema)]
struct Taint {
    /// Key that a pod must tolerate.
    key: Option<String>,
    /// Value that goes with the key.
    value: Option<String>,
    /// What happens to pods that do not tolerate it.
    #[schemars(transform = one_of(&[
        "EFFECT_UNSPECIFIED", "NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE",
    ]))]
    #[schemars(transform = same_if(are_both_unspecified))]
    effect: Option<String>,
}

#[derive(JsonSchema)]
struct AddressPool {
    /// Name of the pool.
    pool: String,
    /// Its addresses, each a CIDR block or a range such as `10.0.0.1-10.0.0.9`.
    addresses: Vec<String>,
    /// Skips addresses that end in `.0` or `.255`, which some devices drop.
    avoid_buggy_ips: Option<bool>,
    /// Gives its addresses only to services that ask for them.
    manual_assign: Option<bool>,
}

#[derive(JsonSchema)]
struct ClusterRanges {
    /// CIDR blocks that pods take their addresses from. Google fixes them at creation.
    pod_address_cidr_blocks: Vec<String>,
    /// CIDR blocks that services take their addresses from. Google fixes them at creation.
    service_address_cidr_blocks: Vec<String>,
}

/// Flags attributes inside a shared struct, for the one place where upstream treats them
/// differently. A path is attribute names joined by dots.
fn within(
    paths: &'static [&'static str],
    mut flag: impl FnMut(&mut Schema),
) -> impl FnMut(&mut Schema) {
    move |schema| {
        for path in paths {
            flag(path.split('.').fold(&mut *schema, |schema, name| {
                let attribute = block(schema).pointer_mut(&format!("/properties/{name}"));
                let attribute = attribute.and_then(|json| json.try_into().ok());
                attribute.unwrap_or_else(|| panic!("{path} is no attribute"))
            }));
        }
    }
}

/// Makes exactly these attributes of a shared struct required.
fn requiring(names: &'static [&'static str]) -> impl FnMut(&mut Schema) {
    move |schema| drop(block(schema).insert("required".to_owned(), Json::from(names)))
}

/// The schema of one block, where `schema` may be that of a list of them.
fn block(schema: &mut Schema) -> &mut Schema {
    match schema.get("items").is_some() {
        true => {
            schema.get_mut("items").and_then(|json| json.try_into().ok()).expect("it is a list")
        }
        false => schema,
    }
}

/// The API reports an enum's `..._UNSPECIFIED` as nothing.
fn are_both_unspecified(ours: &Value, theirs: &Value) -> bool {
    let is_unspecified = |text: &str| text.ends_with("_UNSPECIFIED");
    [ours, theirs].iter().all(|it| it.is_zero() || it.as_str().is_some_and(is_unspecified))
}

/// A cluster may go by its short or its full name.
fn is_same_cluster(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().map(last_part) == theirs.as_str().map(last_part)
}

fn is_same_membership(ours: &Value, theirs: &Value) -> bool {
    fn split(name: &Value) -> Option<(&str, &str)> {
        name.as_str()?.strip_prefix("projects/")?.split_once('/')
    }
    split(ours)
        .zip(split(theirs))
        .is_some_and(|(ours, theirs)| may_be_same_project(ours.0, theirs.0) && ours.1 == theirs.1)
}
