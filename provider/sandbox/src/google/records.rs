//! Objects, and the operations that change them. An operation takes effect when it ends.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Failure;
use super::error::{Error, Result};

const TYPES: &str = "type.googleapis.com/google.cloud.gkeonprem.v1";
const FINISHED_ARE_KEPT: Duration = Duration::from_mins(10);

#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    /// By full name.
    pub objects: BTreeMap<String, Value>,
    /// By full name, as the API shows them.
    pub operations: BTreeMap<String, Value>,
    running: Vec<Running>,
    /// When each finished operation ended, the oldest first.
    finished: VecDeque<(SystemTime, String)>,
    /// Numbers operations and etags.
    counter: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Change {
    Create,
    /// With the object as it will be.
    Update(Value),
    Delete,
    /// A validation.
    Nothing,
}

/// A change that has been accepted.
#[derive(Serialize, Deserialize)]
pub struct Work {
    pub target: String,
    pub message: String,
    pub change: Change,
    pub ends: SystemTime,
    pub failure: Option<Failure>,
}

#[derive(Serialize, Deserialize)]
struct Running {
    operation: String,
    work: Work,
    state_before: Value,
}

impl Records {
    pub fn get(&self, name: &str) -> Result<&Value> {
        self.objects.get(name).ok_or_else(|| Error::not_found(name))
    }

    /// An object that may be changed now, by a client that last saw `etag`.
    pub fn get_for_change(&self, name: &str, etag: Option<&str>) -> Result<&Value> {
        let object = self.get(name)?;
        let mut works = self.running.iter().map(|running| &running.work);
        if works.any(|work| work.target == name && !matches!(work.change, Change::Nothing)) {
            return Err(Error::aborted("unable to queue the operation: another is in progress"));
        }
        if etag.is_some_and(|etag| !etag.is_empty() && object["etag"] != etag) {
            return Err(Error::aborted(format!("The etag of '{name}' has changed")));
        }
        Ok(object)
    }

    /// Everything below `name`, such as a collection's objects or a cluster's node pools.
    pub fn below<'a>(
        all: &'a BTreeMap<String, Value>,
        name: &str,
    ) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        // "0" follows "/".
        all.range(format!("{name}/")..format!("{name}0"))
    }

    /// Starts an operation, and returns it. The object of any but a validation is recorded already.
    pub fn start(&mut self, work: Work) -> Value {
        let (verb, state) = match work.change {
            Change::Create => ("create", Some("PROVISIONING")),
            Change::Update(_) => ("update", Some("RECONCILING")),
            Change::Delete => ("delete", Some("STOPPING")),
            Change::Nothing => ("validate", None),
        };
        let state_before = self.objects.get(&work.target).map(|it| it["state"].clone()).into();
        match state {
            Some(state) => self.mark(&work.target, state.into(), true),
            None => self.counter += 1,
        }
        let location: Vec<_> = work.target.split('/').take(4).collect();
        let name = format!("{}/operations/operation-{}", location.join("/"), self.counter);
        let metadata = json!({
            "@type": format!("{TYPES}.OperationMetadata"),
            "target": work.target, "verb": verb, "apiVersion": "v1", "createTime": now(),
        });
        let operation = json!({ "name": name, "metadata": metadata });
        self.operations.insert(name.clone(), operation.clone());
        self.running.push(Running { operation: name, work, state_before });
        operation
    }

    pub fn has_due(&self, time: SystemTime) -> bool {
        self.running.iter().any(|running| running.work.ends <= time)
    }

    pub fn finish_due(&mut self, time: SystemTime) {
        let due: Vec<_> = self.running.extract_if(.., |it| it.work.ends <= time).collect();
        for running in due {
            let name = running.operation.clone();
            let (key, outcome) = self.carry_out(running);
            let operation = self.operations.entry(name.clone()).or_default();
            operation["done"] = true.into();
            operation[key] = outcome;
            self.finished.push_back((time, name));
        }
        let is_old = |(ended, _): &mut (SystemTime, String)| *ended + FINISHED_ARE_KEPT < time;
        while let Some((_, name)) = self.finished.pop_front_if(is_old) {
            self.operations.remove(&name);
        }
    }

    /// Returns the operation's `response` or `error`.
    fn carry_out(&mut self, Running { work, state_before, .. }: Running) -> (&'static str, Value) {
        let Work { target, message, change, failure, .. } = work;
        if let Some(failure) = failure {
            match change {
                Change::Create if !failure.leaves_object => drop(self.objects.remove(&target)),
                Change::Create => {
                    self.mark(&target, "ERROR".into(), false);
                    self.set_status(&target, json!({ "errorMessage": failure.message }));
                }
                Change::Nothing => {}
                _ => self.mark(&target, state_before, false),
            }
            return ("error", failure.to_status());
        }
        match change {
            Change::Delete => {
                let inside = format!("{target}/");
                self.objects.retain(|name, _| *name != target && !name.starts_with(&inside));
                return (
                    "response",
                    json!({ "@type": "type.googleapis.com/google.protobuf.Empty" }),
                );
            }
            Change::Nothing => return ("response", json!({ "@type": type_url(&message) })),
            // Its cluster may have been deleted meanwhile.
            _ if !self.objects.contains_key(&target) => {
                return ("error", json!({ "code": 5, "message": format!("'{target}' is gone") }));
            }
            Change::Update(object) => drop(self.objects.insert(target.clone(), object)),
            Change::Create => {}
        }
        self.mark(&target, "RUNNING".into(), false);
        let ready = json!({ "type": "Ready", "state": "STATE_TRUE", "lastTransitionTime": now() });
        self.set_status(&target, json!({ "conditions": [ready] }));
        let mut response = self.objects[&target].clone();
        response["@type"] = type_url(&message).into();
        ("response", response)
    }

    fn mark(&mut self, name: &str, state: Value, is_reconciling: bool) {
        self.counter += 1;
        let Some(Value::Object(object)) = self.objects.get_mut(name) else { return };
        object.entry("createTime").or_insert_with(|| now().into());
        object.insert("updateTime".into(), now().into());
        object.insert("etag".into(), format!("etag-{}", self.counter).into());
        object.insert("state".into(), state);
        match is_reconciling {
            true => object.insert("reconciling".into(), true.into()),
            false => object.shift_remove("reconciling"),
        };
    }

    fn set_status(&mut self, name: &str, status: Value) {
        if let Some(object) = self.objects.get_mut(name) {
            object["status"] = status;
        }
    }
}

impl Failure {
    fn to_status(&self) -> Value {
        let mut status = json!({ "code": 9, "message": self.message });
        if let Some(reason) = &self.finding {
            let finding =
                json!({ "state": "STATE_FAILURE", "category": "Preflight", "reason": reason });
            status["details"] = json!([{
                "@type": format!("{TYPES}.ValidationCheckDetails"),
                "validationCheck": { "status": { "result": [finding] } },
            }]);
        }
        status
    }
}

pub fn type_url(message: &str) -> String {
    format!("{TYPES}.{message}")
}

fn now() -> String {
    humantime::format_rfc3339_micros(SystemTime::now()).to_string()
}
