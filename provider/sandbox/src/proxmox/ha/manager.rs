//! The HA manager's status. The manager is idle until the cluster has its first HA resource.

use std::{
    collections::BTreeSet,
    time::{Duration, Instant},
};

use http::Method;
use serde_json::json;

use super::Ha;
use crate::proxmox::{
    cluster::Cluster,
    error::Result,
    route::{Context, Outcome, Route},
    schema::Params,
};

pub fn routes() -> Vec<Route> {
    vec![Route::new(Method::GET, "/cluster/ha/status/manager_status", read_status)]
}

impl Ha {
    /// Starts the manager if it is idle. It reports the nodes after `delay`.
    pub(super) fn start_manager(&mut self, delay: Duration) {
        let is_idle = self.resources.iter().next().is_none();
        self.manager_start
            .get_or_insert((Instant::now(), if is_idle { delay } else { Duration::ZERO }));
    }

    /// Stored data does not hold `manager_start`: with HA objects in it, the manager is active.
    fn is_manager_active(&self) -> bool {
        match self.manager_start {
            Some((start, delay)) => start.elapsed() >= delay,
            None => self.resources.iter().chain(self.rules.file().iter()).next().is_some(),
        }
    }
}

/// The nodes in the manager's status, which the feasibility checks use as the cluster's nodes.
pub fn get_reported_nodes(cluster: &Cluster) -> BTreeSet<&str> {
    cluster.nodes.iter().map(String::as_str).filter(|_| cluster.ha.is_manager_active()).collect()
}

/// The status of services and of each node's resource manager is not simulated.
fn read_status(context: &Context, _: Params) -> Result<Outcome> {
    let first_node = context.cluster.nodes.first();
    let mut status = json!({ "node_status": {} });
    for node in get_reported_nodes(context.cluster) {
        status["master_node"] = json!(first_node);
        status["node_status"][node] = "online".into();
    }
    let quorum = json!({ "node": first_node, "quorate": "1" });
    Ok(Outcome::Data(json!({ "manager_status": status, "quorum": quorum })))
}
