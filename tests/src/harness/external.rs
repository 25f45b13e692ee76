//! Verifies [`Case::tested_in`]: the named test exists, runs by default, and sets the attributes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use ironbridge_core::schema::Object;
use ironbridge_core::{TypeInfo, Value};
use libtest_mimic::Trial;

use super::coverage::is_value_verified;
use super::scenario::Scenario;
use crate::config::{blocks, inside, join, settable};
use crate::trial;

/// An attribute that a case delegates to another test.
struct Delegation {
    test_name: &'static str,
    type_name: String,
    path: &'static str,
    /// Two if the case already verifies one value, so that only a change is left to test.
    min_value_count: usize,
}

static DELEGATIONS: Mutex<Vec<Delegation>> = Mutex::new(Vec::new());

thread_local! {
    /// The values in the running test's configurations, by type name and attribute path.
    static RECORDED_VALUES: RefCell<BTreeMap<(String, String), BTreeSet<Value>>> = RefCell::default();
}

impl Delegation {
    /// A test has one trial, or one for each engine with the engine's name as a suffix.
    fn is_verified_by(&self, trial_name: &str) -> bool {
        let suffix = trial_name.strip_prefix(self.test_name);
        suffix.is_some_and(|suffix| ["", "::terraform"].contains(&suffix))
    }
}

pub(super) fn register_delegations(scenario: &Scenario) {
    let subject = &scenario.subject;
    // Types that share a case builder may lack an attribute. A misspelled path fails `coverage`.
    let attributes = settable(subject.served.info().schema());
    let delegated =
        scenario.case.delegated.iter().filter(|(_, path)| attributes.contains_key(*path));
    let delegations = delegated.map(|&(test_name, path)| Delegation {
        test_name,
        type_name: get_current_name(subject.served.info()),
        path,
        min_value_count: if is_value_verified(scenario, path) { 2 } else { 1 },
    });
    DELEGATIONS.lock().expect("no holder panics").extend(delegations);
}

/// Records that the running test gives `config` to the provider.
pub fn record_config(info: &TypeInfo, config: &Value) {
    record_object(&get_current_name(info), "", info.schema(), config);
}

fn record_object(type_name: &str, parent_path: &str, schema: &Object, config: &Value) {
    for attribute in schema.attributes.iter().filter(|attribute| attribute.of(config).is_set()) {
        let (path, value) = (join(parent_path, &attribute.name), attribute.of(config));
        match inside(attribute) {
            Some(nested) => {
                blocks(value)
                    .iter()
                    .for_each(|block| record_object(type_name, &path, nested, block));
            }
            None => RECORDED_VALUES.with_borrow_mut(|values| {
                values.entry((type_name.to_owned(), path)).or_default().insert(value.clone());
            }),
        }
    }
}

/// Runs `test`, and fails if it does not exercise every attribute that is delegated to it.
pub(crate) fn run_and_verify(trial_name: &str, test: impl FnOnce() -> Result<()>) -> Result<()> {
    RECORDED_VALUES.take();
    test()?;
    let (recorded, mut gaps) = (RECORDED_VALUES.take(), BTreeSet::new());
    let delegations = DELEGATIONS.lock().expect("no holder panics");
    for delegation in delegations.iter().filter(|each| each.is_verified_by(trial_name)) {
        let Delegation { type_name, path, min_value_count, .. } = delegation;
        let key = (type_name.clone(), path.to_string());
        let value_count = recorded.get(&key).map_or(0, BTreeSet::len);
        if value_count < *min_value_count {
            gaps.insert(format!("{type_name}.{path}: {value_count} of {min_value_count} values"));
        }
    }
    ensure!(gaps.is_empty(), "`tested_in` names this test, which sets only {gaps:#?}");
    Ok(())
}

/// A trial that fails if a name given to `tested_in` matches none of the runnable `trials`.
pub fn create_delegation_trial(trials: &[Trial]) -> Trial {
    let runnable = Vec::from_iter(trials.iter().filter(|trial| !trial.has_ignored_flag()));
    let delegations = DELEGATIONS.lock().expect("no holder panics");
    let is_missing = |each: &&Delegation| !runnable.iter().any(|it| each.is_verified_by(it.name()));
    let missing = BTreeSet::from_iter(delegations.iter().filter(is_missing).map(|it| it.test_name));
    trial("life_cycle::delegated_tests_exist", move || {
        assert!(missing.is_empty(), "`tested_in` names no runnable test: {missing:#?}");
    })
}

fn get_current_name(info: &TypeInfo) -> String {
    info.name.renamed_to.as_ref().unwrap_or(&info.name.terraform).clone()
}
