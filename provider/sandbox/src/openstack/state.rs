//! Everything that users have made, and how its slow operations pass.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{cinder::Volume, nova::Server, trove::Instance};

const DELETED: &str = "deleted";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub volumes: Vec<Volume>,
    pub servers: Vec<Server>,
    pub server_groups: Vec<Value>,
    pub database_instances: Vec<Instance>,
    pub database_configurations: Vec<Value>,
    /// Who holds each address of the one subnet, by its last byte.
    pub addresses: BTreeMap<u8, String>,
}

impl State {
    pub fn forget_deleted(&mut self) {
        self.volumes.retain(|volume| volume.status.exists());
        self.servers.retain(|server| server.status.exists());
        self.database_instances.retain(|instance| instance.status.exists());
    }
}

/// A status that may be due to change by itself. Reading the clock spares the sandbox timers, and
/// lets an operation finish while no sandbox runs.
#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    meanwhile: String,
    afterwards: String,
    due: SystemTime,
}

impl Status {
    pub fn at_rest(status: &str) -> Status {
        Status::changing(status, status, Duration::ZERO)
    }

    pub fn changing(meanwhile: &str, afterwards: &str, time: Duration) -> Status {
        let (meanwhile, afterwards) = (meanwhile.to_owned(), afterwards.to_owned());
        Status { meanwhile, afterwards, due: SystemTime::now() + time }
    }

    /// The same operation, at whose end the object is gone.
    pub fn then_gone(self) -> Status {
        Status { afterwards: DELETED.to_owned(), ..self }
    }

    pub fn now(&self) -> &str {
        if self.is_busy() { &self.meanwhile } else { &self.afterwards }
    }

    pub fn is_busy(&self) -> bool {
        SystemTime::now() < self.due
    }

    pub fn exists(&self) -> bool {
        self.now() != DELETED
    }
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

pub fn is_uuid(text: &str) -> bool {
    uuid::Uuid::try_parse(text).is_ok()
}
