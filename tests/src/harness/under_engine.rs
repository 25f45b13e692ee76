//! The short life cycle under a real engine. One program holds a whole batch, since an engine's
//! start costs far more than a resource.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ironbridge_core::{Action, Instance, Value};

use super::checks::{Company, has_result, is_gone, shows_config};
use super::scenario::{Batch, Scenario};
use super::transition::{Origin, transitions};
use crate::config::resolved;
use crate::{Declaration, Direct, Engine, World};

pub fn life_cycle(world: &World, engine: &dyn Engine, batch: &Batch) -> Result<()> {
    let mut tour = Tour { direct: Direct::new(world), engine, scenarios: batch.scenarios.clone() };
    tour.create().context("create")?;
    let (values, objects) = tour.update().context("update")?;
    tour.import(&values);
    engine.destroy_all();
    for (scenario, object) in tour.resources().zip(&objects) {
        if !scenario.case.outlives_destroy {
            is_gone(&tour.direct, scenario.subject.resource(), object).context("destroy")?;
        }
    }
    Ok(())
}

struct Tour<'a> {
    direct: Direct,
    engine: &'a dyn Engine,
    /// Their subjects are edited from step to step.
    scenarios: Vec<Scenario>,
}

impl Tour<'_> {
    fn create(&self) -> Result<()> {
        // Data sources join at the next step: Pulumi YAML invokes without waiting for `dependsOn`.
        let mut program = self.program();
        program.retain(|each| each.served.is_resource());
        self.apply(&program, program.iter().map(|each| (each.name.as_str(), "create")));
        let values = self.engine.values(&program);
        self.resources().try_for_each(|scenario| self.read(scenario, &values).map(drop))
    }

    /// Makes each case's first update, or for want of one its first replacement.
    fn update(&mut self) -> Result<(BTreeMap<String, Value>, Vec<Instance>)> {
        let mut actions = Vec::new();
        for scenario in self.scenarios.iter_mut().filter(|each| each.subject.served.is_resource()) {
            let all = transitions(scenario);
            let first = |(action, word)| {
                Some((all.iter().find(|each| each.origin == Origin::Written(action))?, word))
            };
            let preferred = [(Action::Update, "update"), (Action::Replace, "replace")];
            if let Some((transition, word)) = preferred.into_iter().find_map(first) {
                scenario.subject.config = transition.to.clone();
                actions.push((scenario.subject.name.clone(), word));
            }
        }
        self.apply(&self.program(), actions.iter().map(|(name, word)| (name.as_str(), *word)));
        let values = self.engine.values(&self.program());
        self.confirm(&values).map(|objects| (values, objects))
    }

    fn import(&mut self, values: &BTreeMap<String, Value>) {
        for scenario in self.scenarios.iter_mut().filter(|each| each.subject.served.is_resource()) {
            scenario.subject.import_id = Some(scenario.import_id(values));
            scenario.subject.shared = scenario.case.shared.clone();
        }
        let subjects: Vec<_> = self.resources().map(|scenario| &scenario.subject).collect();
        self.engine.forget(&subjects);
        self.apply(&self.program(), subjects.iter().map(|each| (each.name.as_str(), "import")));
    }

    fn apply<'a>(
        &self,
        program: &[Declaration],
        actions: impl Iterator<Item = (&'a str, &'a str)>,
    ) {
        self.engine.declare(program);
        self.engine.apply_expecting(program, &actions.collect());
        self.engine.expect_no_changes();
    }

    /// Checks the data sources' results, and reads each resource.
    fn confirm(&self, values: &BTreeMap<String, Value>) -> Result<Vec<Instance>> {
        for Scenario { subject, case, .. } in &self.scenarios {
            if let Some(expected) = &case.result {
                has_result(&values[&subject.name], &resolved(expected, values), Company::Shared)
                    .with_context(|| subject.name.clone())?;
            }
        }
        self.resources().map(|scenario| self.read(scenario, values)).collect()
    }

    /// Asks the cloud itself, past the engine, whether the object is as configured.
    fn read(&self, scenario: &Scenario, values: &BTreeMap<String, Value>) -> Result<Instance> {
        let (subject, resource) = (&scenario.subject, scenario.subject.resource());
        let read = self.direct.import(resource, &scenario.import_id(values)).and_then(|object| {
            shows_config(
                &self.direct,
                resource,
                &object,
                &resolved(&subject.config, values),
                &scenario.case,
            )?;
            Ok(object)
        });
        read.with_context(|| subject.name.clone())
    }

    fn resources(&self) -> impl Iterator<Item = &Scenario> {
        self.scenarios.iter().filter(|scenario| scenario.subject.served.is_resource())
    }

    fn program(&self) -> Vec<Declaration> {
        self.scenarios.iter().flat_map(Scenario::program).collect()
    }
}
