//! One scenario's object behind the proxy, and a stand-in for the engine that keeps its state.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ironbridge_core::http::SILENCE_VARIABLE;
use ironbridge_core::{Action, Cloud, Instance, Outcome, ResourceType, Severity, Value};
use ironbridge_sandbox::{proxmox, volcengine};

use super::{Aim, Attack, Fault, Proxy};
use crate::harness::in_process::Stage;
use crate::harness::scenario::Scenario;
use crate::{Direct, World, block_on};

pub struct Rig<'a> {
    /// It holds the state, and goes first so that it can clean up.
    pub stage: Stage<'a>,
    pub proxy: Proxy,
    pub world: World,
    pub resource: &'static ResourceType,
    /// The provider's process. A new one follows each failure.
    direct: Arc<Direct>,
    is_slow: bool,
    /// Terraform replaces what a failed create left, and Pulumi updates it. They take turns.
    pub acts_as_terraform: bool,
}

impl<'a> Rig<'a> {
    pub fn new(cloud: &'static Cloud, scenario: &'a Scenario) -> Result<Self> {
        let mut world = (scenario.case.back_end.start)(cloud);
        let stage = Stage::set(&world, scenario)?;
        use_logins_that_expire(&mut world);
        let proxy = Proxy::before(&mut world);
        let (direct, resource) = (Arc::new(Direct::new(&world)), scenario.subject.resource());
        let is_slow = scenario.case.back_end.is_slow();
        Ok(Self { stage, proxy, world, resource, direct, is_slow, acts_as_terraform: false })
    }

    /// Spares a stall the two minutes for which a real cloud may be silent.
    pub fn shorten_patience(&mut self, is_short: bool) {
        let seconds = if self.is_slow { "10" } else { "2" };
        let value = if is_short { seconds } else { "" };
        self.world.variables.insert(SILENCE_VARIABLE.into(), value.into());
    }

    pub fn restart(&mut self) {
        self.direct = Arc::new(Direct::new(&self.world));
    }

    pub fn attack(&self, fault: Fault, aim: Aim) -> Attack {
        let direct = self.direct.clone();
        Attack { fault, aim, interrupt: Arc::new(move || direct.provider.stop()) }
    }

    /// One call that takes `prior` towards `config`, or without one deletes it.
    pub fn write(&self, prior: Option<&Instance>, config: Option<&Value>) -> Result<Outcome> {
        let (provider, resource) = (&self.direct.provider, self.resource);
        let Some(config) = config else {
            return Ok(block_on(provider.delete(resource, prior.context("there is none")?, None)));
        };
        let plan = self.direct.plan(resource, prior, &self.stage.resolved(config))?;
        Ok(match (prior, plan.action) {
            (None, _) => block_on(provider.create(resource, &plan.planned, None)),
            (Some(_), Action::NoChange) => {
                Outcome { instance: prior.cloned(), ..Outcome::default() }
            }
            (Some(prior), Action::Replace) => match self.write(Some(prior), None)? {
                Outcome { instance: None, .. } => self.write(None, Some(config))?,
                failed => failed,
            },
            (Some(prior), _) => block_on(provider.update(resource, prior, &plan.planned, None)),
        })
    }

    pub fn read(&self, prior: &Instance) -> Outcome {
        block_on(self.direct.provider.refresh(self.resource, prior))
    }

    pub fn import(&self, id: &str) -> Option<Instance> {
        block_on(self.direct.provider.import(self.resource, id)).instance
    }

    /// A write that must succeed, and whose result becomes the state.
    pub fn apply(&mut self, config: Option<&Value>) -> Result<()> {
        if self.stage.subject.is_none() && config.is_none() {
            return Ok(());
        }
        let outcome = self.write(self.stage.subject.as_ref(), config)?;
        self.store(outcome)
    }

    pub fn refresh(&mut self) -> Result<()> {
        let Some(prior) = &self.stage.subject else { return Ok(()) };
        self.store(self.read(prior))
    }

    /// What the user does after a failure: follows its advice to import, and runs the engine again.
    pub fn run_again(&mut self, import_id: Option<&str>, config: Option<&Value>) -> Result<()> {
        self.restart();
        if let (None, Some(id)) = (&self.stage.subject, import_id) {
            self.stage.subject = self.import(id);
        }
        if self.acts_as_terraform {
            self.refresh()?;
            if self.stage.subject.as_ref().is_some_and(|state| state.private.unfinished) {
                self.apply(None).context("the delete of what is tainted")?;
            }
        }
        let engine = if self.acts_as_terraform { "Terraform" } else { "Pulumi" };
        self.acts_as_terraform = !self.acts_as_terraform;
        self.apply(config).with_context(|| format!("as {engine}"))
    }

    /// Requires that the state, and a read of the cloud, leave nothing to do.
    pub fn is_at(&mut self, config: &Value) -> Result<()> {
        for source in ["the state", "a read"] {
            let state =
                self.stage.subject.as_ref().with_context(|| format!("{source} lacks it"))?;
            let plan =
                self.direct.plan(self.resource, Some(state), &self.stage.resolved(config))?;
            ensure!(plan.action == Action::NoChange, "{source} leads to {:?}", plan.changes);
            if source == "the state" {
                self.refresh()?;
            }
        }
        Ok(())
    }

    fn store(&mut self, outcome: Outcome) -> Result<()> {
        self.stage.subject = outcome.instance;
        let errors = outcome.diagnostics.0.iter().filter(|each| each.severity == Severity::Error);
        ensure!(errors.count() == 0, outcome.diagnostics);
        Ok(())
    }
}

/// The sandbox's own variables hold credentials that last for ever.
pub fn use_logins_that_expire(world: &mut World) {
    // The token's own user has the same privileges.
    let token = world.variables.remove("PROXMOX_VE_API_TOKEN");
    let username = token.as_deref().and_then(|token| Some(token.split_once('!')?.0));
    let logins = [
        ("PROXMOX_VE_USERNAME", username.unwrap_or(proxmox::USERNAME)),
        ("PROXMOX_VE_PASSWORD", proxmox::PASSWORD),
        ("VOLCENGINE_ASSUME_ROLE_TRN", volcengine::ROLE),
        ("VOLCENGINE_ASSUME_ROLE_SESSION_NAME", "faults"),
    ];
    world.variables.extend(logins.map(|(name, value)| (name.to_owned(), value.to_owned())));
}
