//! Every fault at every request of one scenario's life.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ironbridge_core::{Action, Cloud, Outcome, Severity, Value};

use super::rig::Rig;
use super::{Aim, Fault, Script};
use crate::harness::scenario::Scenario;
use crate::harness::transition::{Origin, transitions};

/// The promise for Ctrl-C.
const RETURNS_WITHIN: Duration = Duration::from_secs(2);
const UUID_LENGTH: usize = 36;

/// One operation in the object's life.
#[derive(Clone)]
struct Step {
    name: String,
    kind: Kind,
    /// The configuration that holds afterwards, unless this is the delete.
    config: Option<Value>,
    /// Where its requests are, when nothing goes wrong.
    places: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Create,
    Read,
    /// `is_final` if the only way back is a new object.
    Update {
        is_final: bool,
    },
    Delete,
}

pub struct Matrix<'a> {
    cloud: &'static Cloud,
    scenario: &'a Scenario,
    rig: Rig<'a>,
    steps: Vec<Step>,
    /// What the cloud holds without the object.
    census: BTreeSet<String>,
    may_start_tasks: bool,
    /// How often a fault has struck a request.
    pub cases: usize,
}

impl<'a> Matrix<'a> {
    /// Goes through the life once with no fault, to learn its requests. Of the scenario's updates it
    /// keeps those that write somewhere new, among the first `most_updates`.
    pub fn survey(
        cloud: &'static Cloud,
        scenario: &'a Scenario,
        most_updates: usize,
    ) -> Result<Self> {
        let rig = Rig::new(cloud, scenario)?;
        let census = rig.proxy.census();
        let (steps, may_start_tasks) = (Vec::new(), !scenario.case.back_end.is_slow());
        let mut matrix = Self { cloud, scenario, rig, steps, census, may_start_tasks, cases: 0 };
        let step = |name: &str, kind, config: Option<&Value>| Step {
            name: name.to_owned(),
            kind,
            config: config.cloned(),
            places: BTreeSet::new(),
        };
        let base = Some(&scenario.subject.config);
        let mut all = vec![step("create", Kind::Create, base), step("read", Kind::Read, base)];
        let updates = transitions(scenario).into_iter();
        for each in
            updates.filter(|it| it.origin == Origin::Written(Action::Update)).take(most_updates)
        {
            let is_final = scenario.case.one_way.iter().any(|path| each.paths.contains(*path));
            let name = format!("update of {}", each.label());
            all.push(step(&name, Kind::Update { is_final }, Some(&each.to)));
        }
        all.push(step("delete", Kind::Delete, None));

        let (mut routes, mut last) = (BTreeSet::new(), Kind::Create);
        for mut step in all {
            matrix.prepare(&step, last)?;
            let script = matrix.take(&mut step, None).with_context(|| step.name.clone())?;
            (step.places, last) = (script.places(), step.kind);
            matrix.may_start_tasks |= script.writes().any(|it| it.unschedulable().is_some());
            if let Kind::Update { .. } = step.kind {
                let known = routes.len();
                routes.extend(script.writes().map(|request| request.route()));
                if routes.len() == known {
                    continue;
                }
            }
            matrix.steps.push(step);
        }
        matrix.census = matrix.rig.proxy.census();
        Ok(matrix)
    }

    /// Has the fault strike each request, or with a `sampler` one request of each step. Several are
    /// struck in one operation as long as it goes on.
    pub fn strike(&mut self, fault: Fault, sampler: Option<&mut fastrand::Rng>) -> Result<()> {
        if fault == Fault::FailedTask && !self.may_start_tasks {
            return Ok(());
        }
        let mut steps = self.steps.clone();
        if let Some(sampler) = sampler {
            for step in &mut steps {
                step.places = sampler.choice(step.places.clone()).into_iter().collect();
            }
        }
        while steps.iter().any(|step| !step.places.is_empty()) {
            self.begin_life(fault)?;
            // What a failed task leaves is the harder to get over without a replacement.
            self.rig.acts_as_terraform &= fault != Fault::FailedTask;
            let mut last = Kind::Create;
            for step in &mut steps {
                if step.places.is_empty() && ![Kind::Create, Kind::Delete].contains(&step.kind) {
                    continue;
                }
                self.prepare(step, last).with_context(|| format!("before the {}", step.name))?;
                self.take(step, Some(fault)).with_context(|| step.name.clone())?;
                last = step.kind;
            }
            self.nothing_is_left()?;
        }
        Ok(())
    }

    /// A second create of the same thing meets the fault. It must not end up with the first object.
    pub fn strike_beside_a_twin(&mut self, fault: Fault) -> Result<()> {
        let config = Some(&self.scenario.subject.config);
        self.begin_life(fault)?;
        self.rig.apply(config)?;
        let theirs = self.rig.stage.subject.clone().context("it was not created")?;
        for fault in [None, Some(fault)] {
            self.rig.restart();
            let attack = fault.map(|fault| self.rig.attack(fault, Aim::FirstWrite));
            let (outcome, script) = self.rig.proxy.during(attack, || self.rig.write(None, config));
            let (outcome, is_theirs) = (outcome?, |id: &str| id == theirs.id());
            if outcome.instance.as_ref().is_some_and(|ours| is_theirs(ours.id())) {
                // Some creates only set a value, such as a quota, or overwrite a file on request.
                ensure!(fault.is_none(), "it adopted somebody else's object");
                self.rig.stage.subject = outcome.instance;
                break;
            }
            self.cases += script.struck.len();
            // The error may name both, and leave it to the user to tell them apart.
            let said = outcome.diagnostics.to_string();
            let ids = said.split([' ', ',', '.']).filter(|word| word.len() == UUID_LENGTH);
            let named =
                import_id(&outcome).into_iter().chain(ids).filter_map(|id| self.rig.import(id));
            if let Some(ours) =
                outcome.instance.clone().into_iter().chain(named).find(|it| !is_theirs(it.id()))
            {
                self.rig.write(Some(&ours), None)?;
            }
        }
        self.rig.apply(None)?;
        self.nothing_is_left()
    }

    /// Starts over in a new world, after a failure has left this one in disarray.
    pub fn renew(&mut self) -> Result<()> {
        self.rig = Rig::new(self.cloud, self.scenario)?;
        if !self.scenario.case.outlives_destroy {
            self.rig.apply(Some(&self.scenario.subject.config))?;
            self.rig.apply(None)?;
        }
        self.census = self.rig.proxy.census();
        Ok(())
    }

    fn begin_life(&mut self, fault: Fault) -> Result<()> {
        if self.scenario.case.outlives_destroy {
            self.renew()?;
        }
        self.rig.shorten_patience(fault == Fault::Stall);
        self.rig.restart();
        Ok(())
    }

    fn nothing_is_left(&self) -> Result<()> {
        let census = self.rig.proxy.census();
        let is_wanted =
            |it: &&String| self.scenario.case.left_on_purpose.is_some_and(|text| it.contains(text));
        let difference = census.symmetric_difference(&self.census).filter(|it| !is_wanted(it));
        let difference = Vec::from_iter(difference.take(5));
        let is_as_before = difference.is_empty() || self.scenario.case.outlives_destroy;
        ensure!(is_as_before, "after the destroy the cloud differs in {difference:?}");
        Ok(())
    }

    /// Each update starts from the scenario's own configuration.
    fn prepare(&mut self, step: &Step, last: Kind) -> Result<()> {
        if let (Kind::Update { .. }, Kind::Update { is_final }) = (step.kind, last) {
            if is_final {
                self.rig.apply(None)?;
            }
            self.rig.apply(Some(&self.scenario.subject.config))?;
        }
        Ok(())
    }

    /// Brings the object through the step, and takes from it the places that were tried.
    fn take(&mut self, step: &mut Step, fault: Option<Fault>) -> Result<Script> {
        let (rig, prior) = (&self.rig, self.rig.stage.subject.clone());
        let attack = fault.map(|fault| rig.attack(fault, Aim::Places(step.places.clone())));
        let (outcome, script) = rig.proxy.during(attack, || match (step.kind, &prior) {
            (Kind::Read, Some(prior)) => Ok(rig.read(prior)),
            _ => rig.write(prior.as_ref(), step.config.as_ref()),
        });
        let (outcome, returned) = (outcome?, Instant::now());
        self.rig.stage.subject = outcome.instance.clone();

        self.cases += script.struck.len();
        // A request that depends on timing, such as a second look, may never come.
        step.places.retain(|it| !script.tried.is_empty() && !script.tried.contains(it));

        let fault = fault.filter(|_| !script.struck.is_empty());
        let mut check = || {
            judge(step, fault, &outcome, &script)?;
            if let (Some(Fault::Interrupt), Some(last_reply)) = (fault, script.last_reply) {
                ensure!(returned - last_reply < RETURNS_WITHIN, "it went on after Ctrl-C");
                self.rig.restart();
            }
            // If it failed with nothing done, the next request can be struck at once.
            let is_in_vain = outcome.diagnostics.has_errors()
                && outcome.instance == prior
                && script.writes().count() <= 1
                && fault
                    .is_some_and(|fault| !fault.reaches_cloud() || script.writes().count() == 0);
            if is_in_vain && !step.places.is_empty() {
                self.rig.restart();
                return self.take(step, fault).map(drop);
            }
            if outcome.diagnostics.has_errors() {
                let again = self.rig.run_again(import_id(&outcome), step.config.as_ref());
                again.context("the next apply")?;
            }
            match (&step.config, &prior) {
                (Some(config), _) => self.rig.is_at(config),
                (None, Some(prior)) if !self.scenario.case.outlives_destroy => {
                    ensure!(self.rig.read(prior).instance.is_none(), "it still exists");
                    Ok(())
                }
                (None, _) => Ok(()),
            }
        };
        check().with_context(|| {
            format!("struck at {:?}, it said {:?}", script.struck, outcome.diagnostics.to_string())
        })?;
        Ok(script)
    }
}

/// What must hold of the call itself.
fn judge(step: &Step, fault: Option<Fault>, outcome: &Outcome, script: &Script) -> Result<()> {
    let (has_failed, said) = (outcome.diagnostics.has_errors(), outcome.diagnostics.to_string());
    let may_be_absent = match step.kind {
        Kind::Create => has_failed,
        Kind::Delete => !has_failed,
        _ => false,
    };
    ensure!(outcome.instance.is_some() || may_be_absent, "a live object has left the state");
    if !has_failed {
        return Ok(());
    }
    let fault = fault.context("it failed with no fault")?;
    if let Some(causes) = fault.causes() {
        ensure!(causes.iter().any(|cause| said.contains(cause)), "the error hides the cause");
        return Ok(());
    }
    let is_in_doubt =
        step.kind == Kind::Create && fault.reaches_cloud() && script.has_struck_a_write();
    ensure!(is_in_doubt && import_id(outcome).is_some(), "it did not ride the fault out");
    Ok(())
}

fn import_id(outcome: &Outcome) -> Option<&str> {
    let mut errors = outcome.diagnostics.0.iter().filter(|each| each.severity == Severity::Error);
    errors.find_map(|error| error.import_id.as_deref())
}
