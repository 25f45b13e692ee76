//! What the attributes' flags cannot say about a plan.

use ironbridge_core::prelude::*;
use ironbridge_core::schema::{Attribute, Relation};

use super::{annotations, default_project};
use crate::client::Client;
use crate::kind::{Kind, Role};

pub fn adjust(kind: &Kind, client: Option<&Client>, draft: &mut Draft) -> Result<()> {
    let is_new = draft.prior.is_null();
    if let Some(client) = client {
        if is_new && draft.config["project"].is_zero() {
            draft.set("project", default_project(client)?);
        }
        // State from before there was a policy has none, and a delete then takes the provider's.
        let stores_policy = is_new || !draft.prior["deletion_policy"].is_zero();
        let has_policy = kind.role != Role::AdminCluster && stores_policy;
        if has_policy && draft.config["deletion_policy"].is_zero() {
            draft.set("deletion_policy", client.deletion_policy.as_str());
        }
    }
    if !is_new {
        plan_annotations(draft);
        for block in kind.schema().attributes.iter().filter(|each| each.single) {
            drop_displaced(block, draft);
            // Google may keep or fill in a block that is left out, so nothing in it is known to
            // change when it comes or goes. That must not cost the cluster.
            if block.of(draft.prior).is_zero() || block.of(draft.planned()).is_zero() {
                draft.replace_on_change(&block.name, false);
            }
        }
    }
    Ok(())
}

fn plan_annotations(draft: &mut Draft) {
    let (prior, wanted) = (draft.prior, &draft.planned()["annotations"]);
    let effective = match wanted.is_known() {
        true => annotations::merged(&prior["effective_annotations"], &prior["annotations"], wanted),
        false => Value::Unknown,
    };
    draft.set("effective_annotations", effective);
}

/// A computed block stays when it is left out, but not if its alternative has just been chosen:
/// going from DHCP to static addresses must not ask for both.
fn drop_displaced(parent: &Attribute, draft: &mut Draft) {
    let Some(nested) = parent.shape.nested() else { return };
    let (prior, config) = (&parent.of(draft.prior)[0], &parent.of(draft.config)[0]);
    let is_new_choice = |name: &&str| prior[*name].is_zero() && !config[*name].is_zero();
    for block in nested.attributes.iter().filter(|it| it.is_computed() && it.of(config).is_zero()) {
        if let [Relation::ExactlyOneOf(group)] = block.relations[..]
            && group.iter().any(is_new_choice)
            && let Value::Map(mut planned) = parent.of(draft.planned())[0].clone()
        {
            planned.insert(block.name.clone(), block.absent());
            draft.set(&parent.name, Value::List(vec![Value::Map(planned)]));
        }
    }
}
