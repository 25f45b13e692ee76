//! What must hold after a step, whoever took it.

use anyhow::{Result, ensure};
use ironbridge_core::schema::Object;
use ironbridge_core::{Change, ChangeKind, Instance, ResourceType, Step, Value};

use super::Case;
use crate::Direct;
use crate::config::{as_text, inside};

/// Requires that `state`, which comes from a read, holds all of `config` that a read can learn.
pub fn shows_config(
    direct: &Direct,
    resource: &ResourceType,
    state: &Instance,
    config: &Value,
    case: &Case,
) -> Result<()> {
    let mut changes = direct.plan(resource, Some(state), config)?.changes;
    changes.retain(|change| change.path.root().is_none_or(|name| !case.shared.contains(&name)));
    let unseen = changes.iter().filter(|change| is_read_back(resource.schema(), change));
    let paths: Vec<_> = unseen.map(|change| change.path.to_string()).collect();
    let (read, config) = (as_text(&state.value), as_text(config));
    ensure!(paths.is_empty(), "{paths:?} would change\n  read: {read}\nconfig: {config}");
    Ok(())
}

/// A read cannot know what only state holds, nor in which order keyed blocks were written. An output
/// is no part of the configuration, and may follow from either.
fn is_read_back(schema: &Object, change: &Change) -> bool {
    let mut object = Some(schema);
    for step in &change.path.0 {
        let Step::Attribute(name) = step else { continue };
        let attribute = object.and_then(|object| object.attribute(name));
        if attribute.is_some_and(|it| it.is_state_only() || !it.is_settable()) {
            return false;
        }
        object = attribute.and_then(inside);
    }
    let is_whole_list = matches!(change.path.0.last(), Some(Step::Attribute(_)));
    let is_keyed = object.is_some_and(|blocks| blocks.identity().next().is_some());
    !(is_whole_list && is_keyed && change.kind == ChangeKind::Update)
}

pub fn is_gone(direct: &Direct, resource: &'static ResourceType, state: &Instance) -> Result<()> {
    ensure!(direct.refresh(resource, state)?.is_none(), "{} still exists", state.id());
    Ok(())
}

/// Whether a data source's result may list more than the case expects.
#[derive(Clone, Copy, PartialEq)]
pub enum Company {
    Alone,
    /// Other cases' objects are in the same world.
    Shared,
}

pub fn has_result(actual: &Value, expected: &Value, company: Company) -> Result<()> {
    let (got, wanted) = (as_text(actual), as_text(expected));
    ensure!(holds(actual, expected, company), "the result {got} lacks {wanted}");
    Ok(())
}

fn holds(actual: &Value, expected: &Value, company: Company) -> bool {
    match (actual, expected) {
        (Value::Map(_), Value::Map(entries)) => {
            entries.iter().all(|(key, value)| holds(&actual[key.as_str()], value, company))
        }
        (Value::List(all), Value::List(wanted)) => {
            (company == Company::Shared || all.len() == wanted.len())
                && wanted.iter().all(|item| all.iter().any(|each| holds(each, item, company)))
        }
        _ => actual == expected,
    }
}
