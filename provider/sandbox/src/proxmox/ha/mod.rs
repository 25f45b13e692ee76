//! High availability: the configuration only. No guest ever moves.

mod comment;
mod feasibility;
mod groups;
mod manager;
mod resources;
mod rule_file;
mod rules;

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::{
    Version,
    cluster::Cluster,
    error::Result,
    route::{Outcome, Route},
    section::SectionFile,
};
use rule_file::RuleFile;

/// The one lock that all HA writes share.
pub const LOCK: &str = "domain-ha";

#[derive(Default, Serialize, Deserialize)]
pub struct Ha {
    resources: SectionFile,
    groups: SectionFile,
    rules: RuleFile,
    /// When the manager was started, and its delay until it reports the nodes.
    #[serde(skip)]
    manager_start: Option<(Instant, Duration)>,
}

impl Ha {
    /// Whether a guest such as `vm:100` is an HA resource.
    pub fn manages(&self, guest: &str) -> bool {
        self.resources.get(guest).is_some()
    }

    /// Drops a guest that was destroyed, from the rules too.
    pub fn purge(&mut self, guest: &str) {
        if self.resources.remove(guest).is_some() {
            self.rules.purge(guest);
        }
    }
}

pub fn routes(version: Version) -> Vec<Route> {
    let mut routes = resources::routes(version);
    routes.extend(groups::routes());
    routes.extend(manager::routes());
    if version != Version::V8 {
        routes.extend(rules::routes());
    }
    routes
}

/// Makes `change` under the HA lock. Any error's message starts with `failure`.
fn write(
    failure: &'static str,
    change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static,
) -> Result<Outcome> {
    Ok(Outcome::Write { lock: LOCK, failure, change: Box::new(change) })
}
