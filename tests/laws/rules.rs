//! Terraform's rules for a provider's answers, written apart from the planner that must obey them.

use ironbridge_core::Value;
use ironbridge_core::schema::{Attribute, Object, Presence};

/// The strict rules for a plan. `prior` is null where the object or block is new.
pub fn check_plan(
    object: &Object,
    prior: &Value,
    config: &Value,
    planned: &Value,
) -> Result<(), String> {
    object.attributes.iter().try_for_each(|each| {
        check_attribute(each, each.of(prior), each.of(config), each.of(planned))
            .map_err(|why| format!("{}: {why}", each.name))
    })
}

fn check_attribute(
    attribute: &Attribute,
    prior: &Value,
    config: &Value,
    planned: &Value,
) -> Result<(), String> {
    let is_legal = match attribute.shape.nested().filter(|_| attribute.block && config.is_set()) {
        Some(_) if attribute.shape.is_set() => {
            planned.is_set() && planned.items().len() == config.items().len()
        }
        Some(nested) => {
            let blocks = 0..config.items().len();
            blocks
                .clone()
                .try_for_each(|at| check_plan(nested, &prior[at], &config[at], &planned[at]))?;
            planned.is_set() && planned.items().len() == blocks.len()
        }
        None if config.is_null() => attribute.presence != Presence::Optional || planned.is_null(),
        None => planned == config || (planned == prior && !prior.is_null() && config.is_known()),
    };
    is_legal
        .then_some(())
        .ok_or_else(|| format!("planned {planned:?} for {config:?} after {prior:?}"))
}

/// Whether `result` is `planned` with nothing changed but its unknowns, of which none is left.
pub fn fulfils(planned: &Value, result: &Value) -> bool {
    match (planned, result) {
        (Value::Unknown, _) => result.is_known(),
        (Value::List(_), Value::List(_)) | (Value::Map(_), Value::Map(_)) => {
            planned.items().len() == result.items().len()
                && planned.entries().keys().eq(result.entries().keys())
                && planned
                    .children()
                    .zip(result.children())
                    .all(|(planned, result)| fulfils(planned, result))
        }
        _ => planned == result,
    }
}
