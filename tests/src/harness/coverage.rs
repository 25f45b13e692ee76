//! Finds what a cloud serves but its cases leave untested.

use std::collections::BTreeSet;

use super::scenario::{Batch, Scenario};
use super::transition::{Origin, transitions};
use crate::Served;
use crate::config::{at, inside, settable};

/// One line for each type without a case and each attribute that no case gives a second value.
pub fn gaps(served: impl Iterator<Item = Served>, batches: &[Batch]) -> Vec<String> {
    let mut gaps = Vec::new();
    for served in served.filter(|served| served.info().name.renamed_to.is_none()) {
        let address = served.address();
        let scenarios = batches.iter().flat_map(|batch| &batch.scenarios);
        let own: Vec<_> =
            scenarios.filter(|each| each.subject.served.address() == address).collect();
        if own.is_empty() {
            gaps.push(format!("{address} has no case"));
            continue;
        }
        let exercised: BTreeSet<_> = own.into_iter().flat_map(exercised).collect();
        for (path, attribute) in settable(served.info().schema()) {
            // The core adds these two to every type that has them, and is tested for them itself.
            let is_cores = (path == "id" && attribute.is_legacy() && attribute.is_computed())
                || path.starts_with("timeouts.");
            if inside(attribute).is_none() && !is_cores && !exercised.contains(&path) {
                gaps.push(format!("{address} never exercises {path}"));
            }
        }
    }
    gaps
}

fn exercised(scenario: &Scenario) -> Vec<String> {
    let (subject, case) = (&scenario.subject, &scenario.case);
    let attributes = settable(subject.served.info().schema());
    // `external` verifies these.
    let delegated = case.delegated.iter().map(|(_, path)| path.to_string());
    if let Some(result) = &case.result {
        let is_checked =
            |path: &String| [&subject.config, result].iter().any(|it| at(it, path).is_set());
        return attributes.into_keys().filter(is_checked).chain(delegated).collect();
    }
    let changes = transitions(scenario).into_iter().filter(|each| each.origin != Origin::Removal);
    let pinned = case.pinned.iter().filter(|path| is_value_verified(scenario, path));
    let pinned = pinned.map(|path| path.to_string());
    changes.flat_map(|change| change.paths).chain(pinned).chain(delegated).collect()
}

/// Whether the life cycle fails for a provider that ignores the configured value at `path`. It
/// compares an import with the configuration, which proves nothing if the import does not read the
/// attribute, or if the value is that of an unset attribute and others are possible.
pub(super) fn is_value_verified(scenario: &Scenario, path: &str) -> bool {
    let attributes = settable(scenario.subject.served.info().schema());
    let Some(attribute) = attributes.get(path) else { return false };
    let value = at(&scenario.subject.config, path);
    let is_default = attribute.default.as_ref().map_or(value.is_zero(), |it| it == value);
    let is_only_value = attribute.shape.one_of.len() == 1;
    value.is_set() && !attribute.is_state_only() && (!is_default || is_only_value)
}
