//! Routes, and how a request finds one.

use std::time::Duration;

use http::{Method, StatusCode};
use serde_json::Value;

use super::{
    Version,
    access::{Caller, Logins},
    cluster::Cluster,
    error::{Error, Result},
    schema::{Param, Params},
    task::{FileLock, Task, Tasks},
    wire::Sent,
};
use crate::server::Store;

pub struct Route {
    pub method: Method,
    /// A segment such as `{rule}` matches any text, and passes it as that parameter.
    pub path: &'static str,
    pub params: Vec<Param>,
    pub handler: Handler,
}

pub type Handler = fn(&Context, Params) -> Result<Outcome>;

pub struct Context<'a> {
    pub cluster: &'a Cluster,
    pub caller: Caller<'a>,
    pub version: Version,
    pub ha_manager_delay: Duration,
    pub logins: &'a Logins,
    pub tasks: &'a Tasks,
}

/// A change must check everything first: when it fails, nothing is undone.
pub type Change = Box<dyn FnOnce(&mut Cluster) -> Result<()> + Send>;

/// Applies `change`, and saves it if it succeeds or returns [`Error::AfterCommit`].
pub fn apply_change(store: &Store<Cluster>, change: Change) -> Result<()> {
    let mut result = Ok(());
    store.change(|cluster| match change(cluster) {
        Err(error) if error.is_after_commit() => {
            result = Err(error);
            Ok(())
        }
        other => other,
    })?;
    result
}

pub enum Outcome {
    Data(Value),
    /// Makes `change` under the cluster lock `lock`. Any error's message starts with `failure`.
    Write {
        lock: &'static str,
        failure: &'static str,
        change: Change,
    },
    /// A [`Outcome::Write`] that is answered with `data`.
    WriteFor {
        lock: &'static str,
        failure: &'static str,
        change: Change,
        data: Value,
    },
    /// Makes `change` under a lock file on `node`, such as a guest's.
    WriteOn {
        node: String,
        lock: FileLock,
        change: Change,
    },
    /// Answers with the task's id, and then runs it.
    Task(Task),
}

impl Route {
    pub fn new(method: Method, path: &'static str, handler: Handler) -> Route {
        Route { method, path, params: Vec::new(), handler }
    }

    pub fn takes(mut self, params: impl IntoIterator<Item = Param>) -> Route {
        self.params.extend(params);
        self
    }

    /// The parameters in `segments`, if they are this route's path.
    fn capture(&self, segments: &[&str]) -> Option<Vec<(&'static str, String)>> {
        let pattern = split(self.path);
        // A volume's id and a network have slashes in them, so they take the rest of the path.
        let takes_rest = self.path.ends_with("{volume}") || self.path.ends_with("{cidr}");
        let parts = if takes_rest { pattern.len() } else { usize::MAX };
        let path = segments.join("/");
        let segments = Vec::from_iter(path.splitn(parts, '/'));
        let mut captured = Vec::new();
        for (expected, &segment) in pattern.iter().zip(&segments) {
            match expected.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
                Some(name) => captured.push((name, segment.to_owned())),
                None if *expected == segment => {}
                None => return None,
            }
        }
        (pattern.len() == segments.len()).then_some(captured)
    }
}

fn split(path: &str) -> Vec<&str> {
    path.split('/').filter(|segment| !segment.is_empty()).collect()
}

/// Finds the route of a request, and adds the parameters in its path to `sent`.
pub fn find<'a>(
    routes: &'a [Route],
    method: &Method,
    path: &str,
    sent: &mut Sent,
) -> Result<&'a Route> {
    let segments = split(path);
    let request = format!("Method '{method} {path}'");
    let not_implemented =
        || Error::Status(StatusCode::NOT_IMPLEMENTED, format!("{request} not implemented"));
    let mut candidates = routes.iter().filter(|route| route.method == method);
    let Some((route, captured)) =
        candidates.find_map(|route| Some((route, route.capture(&segments)?)))
    else {
        return Err(if may_exist_in_proxmox(&segments) {
            Error::not_simulated(&request)
        } else {
            not_implemented()
        });
    };
    // A parameter in a path matches `\S+`.
    if captured.iter().any(|(_, value)| value.contains(char::is_whitespace)) {
        return Err(not_implemented());
    }
    for (name, value) in captured {
        if sent.insert(name.to_owned(), vec![value.clone()]).is_some_and(|old| old != [value]) {
            let complaint = "duplicate parameter (already defined in URI) with conflicting values!";
            return Err(Error::Parameters([(name.to_owned(), complaint.to_owned())].into()));
        }
    }
    Ok(route)
}

/// For a path with no route here. Only where the sandbox knows all of Proxmox's routes may it
/// claim, as Proxmox would, that there is no such thing.
fn may_exist_in_proxmox(segments: &[&str]) -> bool {
    match segments {
        ["cluster", "ha", "status", ..] => true,
        ["cluster", "ha", "resources", _, "migrate" | "relocate"] => true,
        ["cluster", "ha", _, ..] => false,
        [] | ["access" | "cluster" | "nodes" | "pools" | "storage", ..] => true,
        _ => false,
    }
}
