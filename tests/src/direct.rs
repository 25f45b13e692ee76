//! Drives the core in process, as an engine would, and takes any diagnostic for a failure.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ironbridge_core::{
    Action, DataSourceType, Diagnostics, Instance, Outcome, Plan, Provider, Realm, ResourceType,
    Severity, TypeInfo, Value,
};

use crate::harness::record_config;
use crate::{World, block_on};

/// Configurations may leave attributes out.
pub struct Direct {
    pub provider: Provider,
}

impl Direct {
    pub fn new(world: &World) -> Self {
        let schema = world.cloud.settings();
        let (realm, settings) = match &world.live_settings {
            Some(settings) => {
                (Realm::Real, schema.conform(settings.clone()).expect("they are valid"))
            }
            // This realm reads the given variables, and so none of the test's own process.
            None => (
                Realm::Sandbox(Arc::new(world.variables.clone())),
                schema.build(|setting| setting.absent()),
            ),
        };
        let provider = Provider::new(world.cloud, realm);
        quiet(provider.configure(&settings)).expect("the world's settings are valid");
        Self { provider }
    }

    pub fn plan(
        &self,
        resource: &ResourceType,
        prior: Option<&Instance>,
        config: &Value,
    ) -> Result<Plan> {
        Ok(self.provider.plan(resource, prior, &validated(resource, config)?)?)
    }

    /// Plans and applies. A replacement deletes first.
    pub fn apply(
        &self,
        resource: &'static ResourceType,
        prior: Option<&Instance>,
        config: &Value,
    ) -> Result<(Action, Instance)> {
        let Plan { action, planned, warnings, .. } = self.plan(resource, prior, config)?;
        quiet(warnings)?;
        let outcome = match (action, prior) {
            (_, None) => block_on(self.provider.create(resource, &planned, None)),
            (Action::NoChange, Some(prior)) => return Ok((action, prior.clone())),
            (Action::Replace, Some(prior)) => {
                self.delete(resource, prior)?;
                return Ok((action, self.apply(resource, None, config)?.1));
            }
            (_, Some(prior)) => block_on(self.provider.update(resource, prior, &planned, None)),
        };
        let state = found(outcome)?.context("the apply left nothing in state")?;
        ensure!(state.value.is_known(), "the apply left an unknown in {:?}", state.value);
        Ok((action, state))
    }

    pub fn refresh(
        &self,
        resource: &'static ResourceType,
        prior: &Instance,
    ) -> Result<Option<Instance>> {
        found(block_on(self.provider.refresh(resource, prior)))
    }

    pub fn import(&self, resource: &'static ResourceType, id: &str) -> Result<Instance> {
        found(block_on(self.provider.import(resource, id)))?.context("the import found nothing")
    }

    pub fn delete(&self, resource: &'static ResourceType, prior: &Instance) -> Result<()> {
        found(block_on(self.provider.delete(resource, prior, None))).map(drop)
    }

    pub fn look_up(&self, source: &'static DataSourceType, config: &Value) -> Result<Value> {
        let outcome = block_on(self.provider.look_up(source, &validated(source, config)?));
        Ok(found(outcome)?.context("the look-up found nothing")?.value)
    }
}

fn validated(info: &TypeInfo, config: &Value) -> Result<Value> {
    record_config(info, config);
    let config = info.schema().conform(config.clone())?;
    let mut problems = info.validate(&config);
    // Deprecated attributes need testing too.
    problems
        .0
        .retain(|each| each.severity == Severity::Error || !each.summary.starts_with("Deprecated"));
    quiet(problems).map(|()| config)
}

fn found(outcome: Outcome) -> Result<Option<Instance>> {
    quiet(outcome.diagnostics).map(|()| outcome.instance)
}

fn quiet(diagnostics: Diagnostics) -> Result<()> {
    ensure!(diagnostics.0.is_empty(), diagnostics);
    Ok(())
}
