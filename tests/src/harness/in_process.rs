//! The whole life cycle, attribute by attribute, without an engine.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ironbridge_core::{Action, Instance, ResourceType, Value};

use super::checks::{Company, has_result, is_gone, shows_config};
use super::scenario::Scenario;
use super::transition::{Origin, Transition};
use crate::config::{as_text, resolved};
use crate::{Direct, Served, World};

pub fn life_cycle(world: &World, scenario: &Scenario, transitions: &[Transition]) -> Result<()> {
    let mut stage = Stage::set(world, scenario)?;
    let config = &scenario.subject.config;
    if let Served::DataSource(source) = scenario.subject.served {
        let result = stage.direct.look_up(source, &stage.resolved(config))?;
        let expected = scenario.case.result.as_ref().expect("a data source's case has a result");
        return has_result(&result, &stage.resolved(expected), Company::Alone);
    }
    stage.converge(config).context("create")?;
    for transition in transitions {
        stage
            .go_through(transition)
            .with_context(|| format!("change of {}", transition.label()))?;
    }
    if !scenario.case.outlives_destroy {
        stage.lose_object().context("deletion elsewhere")?;
        stage.converge(config).context("create after deletion elsewhere")?;
    }
    stage.destroy().context("destroy")
}

/// A scenario's objects in a cloud. Whatever is left of them is deleted when it is dropped.
pub struct Stage<'a> {
    direct: Direct,
    scenario: &'a Scenario,
    needs: Vec<Instance>,
    pub subject: Option<Instance>,
}

impl<'a> Stage<'a> {
    /// Creates what the scenario needs.
    pub fn set(world: &World, scenario: &'a Scenario) -> Result<Self> {
        let mut stage = Self { direct: Direct::new(world), scenario, needs: vec![], subject: None };
        for need in &scenario.needs {
            let created = stage.direct.apply(need.resource(), None, &stage.resolved(&need.config));
            stage.needs.push(created.with_context(|| format!("create of {}", need.name))?.1);
        }
        Ok(stage)
    }

    pub fn resolved(&self, config: &Value) -> Value {
        resolved(config, &self.values())
    }

    /// Brings the subject to `config`, and confirms the result by a read, a plan and an import.
    pub fn converge(&mut self, config: &Value) -> Result<(Action, Instance)> {
        let (resource, config) = (self.resource(), self.resolved(config));
        let (action, state) = self.direct.apply(resource, self.subject.as_ref(), &config)?;
        self.subject = Some(state.clone());

        let read = self.direct.refresh(resource, &state)?.context("a read does not find it")?;
        let (stored, seen) = (as_text(&state.value), as_text(&read.value));
        ensure!(stored == seen, "a read differs from the state\nstate: {stored}\n read: {seen}");
        let next = self.direct.plan(resource, Some(&read), &config)?;
        ensure!(next.action == Action::NoChange, "the next plan has {:?}", next.changes);

        let imported = self.direct.import(resource, &self.scenario.import_id(&self.values()))?;
        ensure!(imported.id() == state.id(), "an import gives the id {}", imported.id());
        shows_config(&self.direct, resource, &imported, &config, &self.scenario.case)
            .context("after an import")?;
        let after_import = self.direct.plan(resource, Some(&imported), &config)?;
        ensure!(after_import.action != Action::Replace, "an import leads to a replacement");
        Ok((action, state))
    }

    fn go_through(&mut self, transition: &Transition) -> Result<()> {
        let resource = self.resource();
        let (_, before) = self.converge(&transition.from).context("the start")?;
        let (action, after) = self.converge(&transition.to)?;
        match transition.origin {
            Origin::Written(expected) => ensure!(action == expected, "it planned {action:?}"),
            Origin::Flip => ensure!(action != Action::NoChange, "it planned no change"),
            Origin::Removal => {}
        }
        if action == Action::Update {
            // To the state from before, the update is somebody else's change.
            let drifted = self.direct.refresh(resource, &before)?.context("it is gone")?;
            shows_config(
                &self.direct,
                resource,
                &drifted,
                &self.resolved(&transition.to),
                &self.scenario.case,
            )
            .context("a refresh misses the drift")?;
            self.subject = Some(drifted);
        } else if before.id() != after.id() && !self.scenario.case.outlives_destroy {
            is_gone(&self.direct, resource, &before)?;
        }
        if self.scenario.case.one_way.iter().any(|path| transition.paths.contains(*path)) {
            self.destroy()?;
        }
        self.converge(&transition.from).context("the way back").map(drop)
    }

    fn lose_object(&mut self) -> Result<()> {
        let (resource, import_id) = (self.resource(), self.scenario.import_id(&self.values()));
        let state = self.subject.clone().expect("it was created");
        self.destroy()?;
        ensure!(self.direct.import(resource, &import_id).is_err(), "it can still be imported");
        self.direct.delete(resource, &state).context("a delete of what is gone")
    }

    fn destroy(&mut self) -> Result<()> {
        let state = self.subject.take().expect("it was created");
        self.direct.delete(self.resource(), &state)?;
        match self.scenario.case.outlives_destroy {
            true => Ok(()),
            false => is_gone(&self.direct, self.resource(), &state),
        }
    }

    fn resource(&self) -> &'static ResourceType {
        self.scenario.subject.resource()
    }

    fn values(&self) -> BTreeMap<String, Value> {
        let needs = self.scenario.needs.iter().zip(&self.needs);
        let subject = self.subject.iter().map(|state| (&self.scenario.subject, state));
        needs.chain(subject).map(|(each, state)| (each.name.clone(), state.value.clone())).collect()
    }
}

/// A lab outlasts the test, so even a failed one cleans up as far as it can.
impl Drop for Stage<'_> {
    fn drop(&mut self) {
        if let Some(state) = &self.subject {
            let _ = self.direct.delete(self.resource(), state);
        }
        for (need, state) in self.scenario.needs.iter().zip(&self.needs).rev() {
            let _ = self.direct.delete(need.resource(), state);
        }
    }
}
