//! Every write answers with a long-running operation.

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::{Client, Request, failure};

/// The private note that names an operation whose end was not seen.
const RUNNING: &str = "operation";
/// A location keeps its finished operations, and a long history is slower than single looks.
const LONGEST_LIST: usize = 200;

pub struct Operation(pub(super) Json);

impl Operation {
    pub(super) fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    pub(super) fn is_done(&self) -> bool {
        self.0["done"] == true
    }

    /// What a finished operation made, or why it failed.
    pub fn outcome(mut self) -> Result<Json> {
        if self.0["error"].is_null() {
            return Ok(self.0["response"].take());
        }
        let (name, reason) = (self.name(), failure::describe(&self.0["error"]));
        Err(Error::new(format!("The operation {name} failed: {reason}")))
    }
}

impl Client {
    /// Sends a write, once.
    pub async fn start(&self, call: &Call, request: &Request<'_>) -> Result<Operation> {
        self.send(call, request).await.map(Operation)
    }

    /// Waits for the operation's end. If the wait is cut short, state keeps its name.
    pub async fn finish(&self, call: &Call, started: Operation) -> Result<Operation> {
        if started.is_done() {
            return Ok(started);
        }
        let name = started.name();
        call.remember(RUNNING, Some(name.to_owned()));
        // A new operation may not be visible at once, so a not-found means "not yet".
        let look = || async { Ok(self.operation(call, name).await?.filter(Operation::is_done)) };
        let finished = self.poll(call, &format!("the operation {name}"), look).await?;
        call.remember(RUNNING, None);
        Ok(finished)
    }

    /// Waits for an operation that an earlier run left running, however it ends.
    pub async fn await_earlier_operation(&self, call: &Call) -> Result<()> {
        let Some(name) = call.recall(RUNNING) else { return Ok(()) };
        // Google drops old operations, so here a not-found means "long over".
        let look = || async {
            let operation = self.operation(call, &name).await?;
            Ok(operation.is_none_or(|operation| operation.is_done()).then_some(()))
        };
        self.poll(call, &format!("the earlier operation {name}"), look).await?;
        call.remember(RUNNING, None);
        Ok(())
    }

    async fn operation(&self, call: &Call, name: &str) -> Result<Option<Operation>> {
        Ok(self.read_among(call, name, &[], LONGEST_LIST).await?.map(Operation))
    }
}
