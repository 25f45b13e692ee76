//! The changes of configuration that a scenario goes through: those written, and those derived.

use std::collections::BTreeSet;

use ironbridge_core::schema::Presence;
use ironbridge_core::{Action, Value};

use super::scenario::Scenario;
use crate::config::{at, map_children, patch_at, patched, settable, split, touched};

pub struct Transition {
    pub from: Value,
    pub to: Value,
    /// The attributes that differ.
    pub paths: BTreeSet<String>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// The case gave the value and the action to expect.
    Written(Action),
    Flip,
    Removal,
}

impl Transition {
    /// Names the transition in failures and in the list of differences.
    pub fn label(&self) -> String {
        let paths = self.paths.iter().cloned().collect::<Vec<_>>().join(" and ");
        if self.origin == Origin::Removal { format!("{paths} removed") } else { paths }
    }
}

pub fn transitions(scenario: &Scenario) -> Vec<Transition> {
    let (info, base) = (scenario.subject.served.info(), &scenario.subject.config);
    let schema = info.schema();
    let transition = |from: &Value, patch: &Value, origin| {
        let to = patched(schema, from, patch);
        Transition { paths: touched(schema, from, &to), from: from.clone(), to, origin }
    };
    // What the schema alone calls optional, a check across attributes may still demand.
    let is_valid = |derived: &Transition| {
        let config = schema.conform(with_references_unknown(&derived.to));
        config.is_ok_and(|config| !info.validate(&config).has_errors())
    };

    let mut all = Vec::new();
    for edit in &scenario.case.edits {
        let patches =
            if edit.together { vec![edit.patch.clone()] } else { split(schema, &edit.patch) };
        all.extend(
            patches.iter().map(|patch| transition(base, patch, Origin::Written(edit.action))),
        );
    }
    let mut derived = Vec::new();
    for (path, attribute) in settable(schema) {
        if scenario.case.pinned.contains(&path.as_str()) {
            continue;
        }
        let is_written = all.iter().any(|each| each.paths.contains(&path));
        if let Some(flag) = at(base, &path).as_bool().filter(|_| !is_written) {
            derived.push(transition(base, &patch_at(&path, (!flag).into()), Origin::Flip));
        }
        if attribute.presence != Presence::Required {
            let configs = [base].into_iter().chain(all.iter().map(|each| &each.to));
            let mut removals = configs
                .filter(|config| at(config, &path).is_set())
                .map(|config| transition(config, &patch_at(&path, Value::Null), Origin::Removal));
            derived.extend(removals.find(is_valid));
        }
    }
    all.extend(derived.into_iter().filter(is_valid));
    all
}

/// The configuration as a first plan sees it, before what it refers to exists.
fn with_references_unknown(config: &Value) -> Value {
    match config {
        Value::String(text) if text.contains("${") => Value::Unknown,
        other => map_children(other, with_references_unknown),
    }
}
