//! What `adopt` found and did, for people and as JSON. It names attributes and never their values.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::engine::Engine;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ready,
    Refused,
    Adopted,
    Undone,
}

#[derive(Serialize)]
pub struct Report {
    pub outcome: Outcome,
    pub engine: Engine,
    pub clouds: BTreeSet<&'static str>,
    /// Each type that we lack, with the places that use it.
    pub unserved: BTreeMap<String, BTreeSet<String>>,
    pub differences: Vec<Difference>,
    pub obstacles: Vec<Obstacle>,
    /// The top-level files and folders that were changed.
    pub commit: BTreeSet<String>,
}

#[derive(Serialize)]
pub struct Obstacle {
    reason: String,
    next_step: String,
}

#[derive(Serialize)]
pub struct Difference {
    address: String,
    upstream: String,
    ironbridge: String,
    attributes: Vec<String>,
}

/// What a plan does to one object.
#[derive(Default)]
pub struct Step {
    pub action: String,
    /// The planned values that are known, by attribute.
    pub values: BTreeMap<String, serde_json::Value>,
}

/// A plan, by the address of each object that it changes.
pub type Steps = BTreeMap<String, Step>;

impl Report {
    pub fn new(engine: Engine) -> Self {
        Self {
            outcome: Outcome::Ready,
            engine,
            clouds: BTreeSet::new(),
            unserved: BTreeMap::new(),
            differences: Vec::new(),
            obstacles: Vec::new(),
            commit: BTreeSet::new(),
        }
    }

    pub fn refuse(&mut self, reason: impl Into<String>, next_step: impl Into<String>) {
        let obstacle = Obstacle { reason: reason.into(), next_step: next_step.into() };
        if self.obstacles.iter().all(|known| known.reason != obstacle.reason) {
            self.obstacles.push(obstacle);
        }
    }

    pub fn touched(&mut self, path: &Path) {
        self.commit.extend(path.iter().next().map(|top| top.to_string_lossy().into_owned()));
    }

    pub fn compare(&mut self, upstream: &Steps, ours: &Steps) {
        let untouched = Step { action: "no change".to_owned(), ..Step::default() };
        for address in upstream.keys().chain(ours.keys()).collect::<BTreeSet<_>>() {
            let [theirs, ours] =
                [upstream, ours].map(|plan| plan.get(address).unwrap_or(&untouched));
            let differing = theirs
                .values
                .iter()
                .filter(|(name, value)| ours.values.get(*name).is_some_and(|our| our != *value));
            let attributes: Vec<_> = differing.map(|(name, _)| name.clone()).collect();
            if theirs.action != ours.action || !attributes.is_empty() {
                let (upstream, ironbridge) = (theirs.action.clone(), ours.action.clone());
                self.differences.push(Difference {
                    address: address.clone(),
                    upstream,
                    ironbridge,
                    attributes,
                });
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, places) in &self.unserved {
            writeln!(f, "Not served: {name} (in {})", joined(places))?;
        }
        for Difference { address, upstream, ironbridge, attributes } in &self.differences {
            write!(
                f,
                "Planned differently: {address}: {upstream} under the Go provider, {ironbridge} under Ironbridge"
            )?;
            match attributes.is_empty() {
                true => writeln!(f)?,
                false => writeln!(f, ", with other values of {}", attributes.join(", "))?,
            }
        }
        for Obstacle { reason, next_step } in &self.obstacles {
            writeln!(f, "\n{reason}\n{next_step}")?;
        }
        let (clouds, engine) = (joined(&self.clouds), self.engine.program());
        match self.outcome {
            Outcome::Refused => writeln!(f, "\nNothing was changed."),
            Outcome::Ready => {
                writeln!(f, "Ready: Ironbridge can serve {clouds} here. Nothing was changed.")
            }
            Outcome::Adopted => writeln!(
                f,
                "Adopted: {engine} now runs Ironbridge for {clouds}. To go back: ironbridge adopt --undo"
            ),
            Outcome::Undone if self.clouds.is_empty() => {
                writeln!(f, "This project is not adopted. Nothing was changed.")
            }
            Outcome::Undone => {
                writeln!(f, "Undone: the project is back on the Go provider for {clouds}.")
            }
        }?;
        if self.commit.is_empty() {
            Ok(())
        } else {
            writeln!(f, "Commit: {}", joined(&self.commit))
        }
    }
}

fn joined<T: AsRef<str>>(items: &BTreeSet<T>) -> String {
    items.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
}
