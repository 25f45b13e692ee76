//! What the plans of VMs and of containers have in common.

use std::collections::BTreeSet;
use std::sync::Mutex;

use ironbridge_core::prelude::*;
use ironbridge_core::schema::{Attribute, Object, Presence};
use ironbridge_core::{Diagnostic, Path, Severity};

use super::{Needs, gather};
use crate::client::Client;
use crate::guest::root_only::{self, RootOnlyRules};
use crate::inventory;

/// The ids of the guests that this run has planned to create.
type PlannedIds = Mutex<BTreeSet<i64>>;

/// Attributes that a guest takes as it runs, and that touch no disk.
const HARMLESS: [&str; 11] = [
    "name",
    "description",
    "tags",
    "pool_id",
    "on_boot",
    "start_on_boot",
    "started",
    "startup",
    "protection",
    "hook_script_file_id",
    "mac_addresses",
];

/// Runs the checks of every guest, beside `own`, those of its kind.
pub async fn foresee<G: RootOnlyRules>(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
    needs: &Needs,
    own: impl Future<Output = Result<Diagnostics>>,
    findings: &mut Diagnostics,
) -> Result<()> {
    let (needs, id, root_only, own) = tokio::join!(
        needs.check(client, call, proposal, findings),
        check_id(client, call, proposal),
        root_only::check_clone::<G>(client, call, proposal),
        own,
    );
    gather(findings, [id, root_only, own]).and(needs)
}

async fn check_id(client: &Client, call: &Call, proposal: &Proposal<'_>) -> Result<Diagnostics> {
    let mut findings = Diagnostics::default();
    let Some(id) = proposal.planned["vm_id"].as_i64().filter(|_| proposal.is_create()) else {
        return Ok(findings);
    };
    let (path, summary) = (Path::from("vm_id"), format!("Guest id {id} is in use"));
    let planned = client.kept.of::<Needs, PlannedIds>();
    if !planned.lock().expect("nothing panics here").insert(id) {
        findings.warn(path, summary, "Another new guest in this plan has the same `vm_id`.");
    } else if !proposal.is_in_state(&id.to_string())
        && let Some(guest) = inventory::guest(client, call, id).await?
    {
        let (noun, label, node) = (guest.kind.noun(), guest.label(), &guest.node);
        let detail = format!(
            "The {noun} {label} on {node} has it. Choose another id, or import that guest as \
             {node}/{id}."
        );
        findings.warn(path, summary, detail);
    }
    Ok(findings)
}

pub fn schema<R: Resource>() -> &'static Object {
    let served = crate::CLOUD.resource(&R::definition().names[0].terraform);
    served.expect("the type is served").schema()
}

/// The guest before and after an update, or `None` if nothing changes that could restart it or
/// touch its disks. A value that is not known yet counts as unchanged.
pub fn risky_update<R: Resource>(proposal: &Proposal<'_>) -> Result<Option<[R::Model; 2]>> {
    let (schema, prior) = (schema::<R>(), proposal.prior);
    let planned = as_far_as_known(schema, prior, proposal.planned);
    let is_risky = |it: &Attribute| {
        let is_sent = it.is_settable() && !it.local && !HARMLESS.contains(&it.name.as_str());
        is_sent && it.of(&planned) != it.of(prior) && proposal.sets(&it.name)
    };
    if proposal.is_create() || !schema.attributes.iter().any(is_risky) {
        return Ok(None);
    }
    Ok(Some([schema.to_struct(prior)?, schema.to_struct(&planned)?]))
}

/// A new guest, with defaults in place of what is not known yet.
pub fn new_guest<R: Resource>(proposal: &Proposal<'_>) -> Result<R::Model> {
    schema::<R>().to_struct(proposal.planned)
}

/// In a struct an unknown would become its default, and look like a change to that.
fn as_far_as_known(object: &Object, prior: &Value, planned: &Value) -> Value {
    object.build(|attribute| {
        let (old, new) = (attribute.of(prior), attribute.of(planned));
        let is_left_to_proxmox = attribute.presence == Presence::Output
            || (attribute.is_computed() && attribute.default.is_none());
        match (attribute.shape.nested(), new) {
            (Some(nested), Value::List(blocks))
                if !blocks.iter().any(|it| is_nameless(nested, it)) =>
            {
                let filled = blocks.iter().enumerate().map(|(at, block)| {
                    let earlier = match nested.identity().next() {
                        Some(key) => old.items().iter().find(|it| key.of(it) == key.of(block)),
                        None => old.items().get(at),
                    };
                    earlier.map_or_else(|| block.clone(), |it| as_far_as_known(nested, it, block))
                });
                filled.collect()
            }
            _ if new.is_known() || (new.is_unknown() && is_left_to_proxmox) => new.clone(),
            _ => old.clone(),
        }
    })
}

/// Whether nobody can tell yet which of the earlier blocks this one is.
fn is_nameless(object: &Object, block: &Value) -> bool {
    block.is_unknown() || object.identity().any(|key| key.of(block).is_unknown())
}

/// The error that an apply would end with. It stays a warning, since the engines also plan an
/// update for an object that they have been told to replace.
pub fn refusal(guest: &str, error: Error) -> Diagnostics {
    let diagnostic = error.diagnostic(format!("The apply will fail for {guest}"));
    Diagnostic { severity: Severity::Warning, ..diagnostic }.into()
}

pub fn warn_of_restart(findings: &mut Diagnostics, guest: &str, options: &[&str]) {
    if !options.is_empty() {
        let detail = format!("These options take effect only at a start: {}.", options.join(", "));
        findings.warn(Path::default(), format!("This update restarts {guest}"), detail);
    }
}

/// `place` is a VM's slot or a container's path.
pub fn warn_of_detaching(
    findings: &mut Diagnostics,
    attribute: &str,
    guest: &str,
    place: &str,
    volume: &str,
) {
    findings.warn(
        attribute.into(),
        format!("This update takes the disk at {place} from {guest}"),
        format!("The guest loses sight of its data. Proxmox keeps {volume} as an unused disk."),
    );
}
