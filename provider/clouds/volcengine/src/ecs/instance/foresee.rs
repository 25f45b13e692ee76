//! What the plan of an update warns of: the stop that `restart` makes, and the loss of the system.

use ironbridge_core::prelude::*;
use ironbridge_core::{Diagnostic, Severity};

use super::update::check_system_volume;
use super::{Instance, RUNNING};
use crate::client::{Api, text};

pub async fn update(
    api: Api<'_>,
    proposal: &Proposal<'_>,
    findings: &mut Diagnostics,
) -> Result<()> {
    let Proposal { prior, planned, .. } = proposal;
    let id = prior["id"].as_str().unwrap_or_default();
    if let [Some(has), Some(wanted)] = [prior, planned].map(|it| it["system_volume_size"].as_i64())
        && let Err(error) = check_system_volume(has, wanted)
    {
        // The engines also plan an update for an object that they have been told to replace.
        let refusal = error.diagnostic(format!("The apply will fail for instance {id}"));
        findings.0.push(Diagnostic { severity: Severity::Warning, ..refusal });
        return Ok(());
    }
    if proposal.sets("image_id") {
        // Data is at stake, so this one does not wait for the value to be known.
        let verb = if planned["image_id"].is_unknown() { "may erase" } else { "erases" };
        findings.warn(
            "image_id".into(),
            format!("This update {verb} the system volume of instance {id}"),
            "Another image is installed in its place, and the instance starts from that. Data \
             volumes stay as they are.",
        );
        return Ok(());
    }
    let changes = |name: &&str| planned[*name].is_known() && proposal.sets(name);
    let mut causes = Vec::from_iter(
        ["instance_type", "deployment_set_id", "password"].into_iter().filter(changes),
    );
    // Without a password in the configuration, the instance keeps the one that it has.
    causes.retain(|&name| name != "password" || !planned[name].is_zero());
    if causes.is_empty() {
        return Ok(());
    }
    let Some(described) = api.find::<Instance>(id).await? else { return Ok(()) };
    let set = planned["deployment_set_id"].as_str().unwrap_or_default();
    causes
        .retain(|&name| name != "deployment_set_id" || text(&described["DeploymentSetId"]) != set);
    if let Some(&first) = causes.first().filter(|_| described["Status"] == RUNNING) {
        let detail = format!("It must be stopped for a change of {}.", causes.join(" and "));
        findings.warn(first.into(), format!("This update restarts instance {id}"), detail);
    }
    Ok(())
}
