//! Has Google validate a planned create or update.

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde_json::Value as Json;

use super::Job;
use crate::client::{Client, Verdict, last_part};
use crate::kind::{Kind, Role};

pub async fn validate(
    kind: &Kind,
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
    findings: &mut Diagnostics,
) -> Result<()> {
    let schema = kind.schema();
    let planned: Json = schema.to_struct(proposal.planned)?;
    let prior: Json = schema.to_struct(proposal.prior)?;
    let is_parent_changing = note_change(kind, client, &planned);
    if is_parent_changing || !proposal.config.is_known() || call.is_unfinished() {
        return Ok(());
    }
    let name = &match proposal.prior["id"].as_str() {
        Some(id) => id.to_owned(),
        None => kind.name_of(&planned)?,
    };
    let (collection, _) = name.rsplit_once('/').unwrap_or_default();
    let (job, id_parameter) = (Job { kind, client, call, name }, kind.id_parameter());
    let (verb, request) = if proposal.is_create() {
        // While the object that it replaces exists, Google would only say so.
        if proposal.is_in_state(name) || !client.may_validate(&Method::POST, collection) {
            return Ok(());
        }
        ("create", Some(job.create_request(&id_parameter, &planned)))
    } else {
        let changed = job.changed(&prior, &planned);
        let is_sent = !changed.is_empty() || proposal.sets("effective_annotations");
        if !is_sent || !client.may_validate(&Method::PATCH, collection) {
            return Ok(());
        }
        let current = client.read(call, name).await?;
        ("update", current.and_then(|it| job.update_request(&prior, &planned, &it, &changed)))
    };
    let Some(request) = request else { return Ok(()) };
    let detail = match client.validate(call, collection, request).await? {
        Verdict::NoObjection => return Ok(()),
        Verdict::NameIsTaken => {
            format!("{name} exists already. Choose another name, or import it.")
        }
        Verdict::Refused(reason) => reason,
    };
    let summary = format!("Google would refuse to {verb} the {} '{}'", kind.noun, last_part(name));
    findings.warn(Default::default(), summary, detail);
    Ok(())
}

/// Notes that the plan touches this object, and says whether it touches the cluster above it too.
/// Google could then judge only against a cluster that is not there yet, or is about to change.
/// Engines plan an object before those that depend on it.
fn note_change(kind: &Kind, client: &Client, planned: &Json) -> bool {
    let key = |level, attribute: &str| {
        format!("{level} {}", last_part(planned[attribute].as_str().unwrap_or_default()))
    };
    let (own, parent) = match kind.role {
        Role::AdminCluster => (Some(key("admin", "name")), None),
        // A membership has its cluster's name.
        Role::UserCluster => {
            (Some(key("user", "name")), Some(key("admin", "admin_cluster_membership")))
        }
        Role::NodePool { cluster } => (None, Some(key("user", cluster))),
    };
    let mut changing = client.foresight.changing();
    changing.extend(own);
    parent.is_some_and(|parent| changing.contains(&parent))
}
