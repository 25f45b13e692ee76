//! A case made concrete: under one of its type's names, and with names and numbers of its own.

use std::collections::BTreeMap;

use ironbridge_core::{Cloud, Value};

use super::case::{BATCH_SIZE, BackEnd, Case, FIRST_NUMBER, NUMBERS_PER_SCENARIO};
use crate::config::{as_text, resolved, substitute};
use crate::{Declaration, Served};

/// In the name of a batch of types under their deprecated names.
pub const FORMER_NAMES: &str = "_former_names";

#[derive(Clone)]
pub struct Scenario {
    /// With its references rewritten for this scenario.
    pub case: Case,
    pub needs: Vec<Declaration>,
    pub subject: Declaration,
    pub(crate) import_id: Value,
}

impl Scenario {
    fn new(cloud: &'static Cloud, served: Served, case: &Case, slot: usize) -> Self {
        let name = [&served.address().replace('.', "_"), case.label].join("_");
        let name = name.trim_end_matches('_');
        let localised = |value: &Value| {
            substitute(value, &|target, path| match target {
                "unique" => unique_number(slot, path),
                "self" => format!("${{{name}.{path}}}").into(),
                need => format!("${{{name}_{need}.{path}}}").into(),
            })
        };
        let declare = |name: String, served: Served, config: &Value, after: &[Declaration]| {
            let depends_on = after.iter().map(|each| each.name.clone()).collect();
            Declaration { depends_on, ..Declaration::new(name, served, &localised(config)) }
        };
        let mut needs = Vec::new();
        for need in &case.needs {
            let served = Served::resource(cloud, need.type_name);
            let name = format!("{name}_{}", need.name);
            needs.push(declare(name, served, &need.config, &needs));
        }
        let subject = declare(name.to_owned(), served, &case.config, &needs);
        let mut case = case.clone();
        case.result = case.result.as_ref().map(localised);
        case.edits.iter_mut().for_each(|edit| edit.patch = localised(&edit.patch));
        Self { import_id: localised(&case.import_id.into()), case, needs, subject }
    }

    /// What it needs, then its subject.
    pub fn program(&self) -> Vec<Declaration> {
        self.needs.iter().chain([&self.subject]).cloned().collect()
    }

    /// `values` are those of the needs and of the subject, by name.
    pub fn import_id(&self, values: &BTreeMap<String, Value>) -> String {
        as_text(&resolved(&self.import_id, values))
    }
}

fn unique_number(slot: usize, digit: &str) -> Value {
    let digit = digit.parse::<usize>().ok().filter(|digit| *digit < NUMBERS_PER_SCENARIO);
    let digit = digit.expect("unique numbers go from ${unique.0} to ${unique.9}");
    Value::Int((FIRST_NUMBER + slot * NUMBERS_PER_SCENARIO + digit) as i64)
}

/// Scenarios that can exist side by side in one world.
#[derive(Clone)]
pub struct Batch {
    pub name: String,
    pub cloud: &'static Cloud,
    pub back_end: BackEnd,
    pub scenarios: Vec<Scenario>,
}

/// Every case under every name. A type's two names are kept apart, since some objects exist once.
pub fn batches(cloud: &'static Cloud, cases: &[Case]) -> Vec<Batch> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for case in cases {
        let mode = if case.result.is_some() { "data." } else { "" };
        let address = format!("{mode}{}", case.type_name);
        let mut names = Served::all(cloud).filter(|it| it.current_address() == address).peekable();
        assert!(names.peek().is_some(), "{} is not the current name of a type", case.type_name);
        for served in names {
            let suffix = if served.info().name.renamed_to.is_some() { FORMER_NAMES } else { "" };
            groups
                .entry(format!("{}{suffix}", case.back_end.name))
                .or_default()
                .push((served, case));
        }
    }
    let mut batches = Vec::new();
    for (group, members) in groups {
        for (number, members) in members.chunks(BATCH_SIZE).enumerate() {
            let scenarios = members.iter().enumerate();
            batches.push(Batch {
                name: format!("{group}_{}", number + 1),
                cloud,
                back_end: members[0].1.back_end,
                scenarios: scenarios
                    .map(|(slot, (served, case))| Scenario::new(cloud, *served, case, slot))
                    .collect(),
            });
        }
    }
    batches
}

/// Each case of a resource, under the type's current name.
pub fn resource_scenarios(cloud: &'static Cloud, cases: &[Case]) -> Vec<Scenario> {
    let all = batches(cloud, cases).into_iter().flat_map(|batch| batch.scenarios);
    let is_current = |served: Served| served.info().name.renamed_to.is_none();
    all.filter(|it| it.subject.served.is_resource() && is_current(it.subject.served)).collect()
}
