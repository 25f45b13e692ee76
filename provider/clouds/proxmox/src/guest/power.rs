//! Starts, stops and reboots.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::Guest;
use crate::client::{Entry, Form, SLOWEST_POLL};

impl Guest<'_> {
    pub async fn is_running(&self, call: &Call) -> Result<bool> {
        let status: Entry = self.get(call, "status/current").await?;
        Ok(status.required("status")? == "running")
    }

    pub async fn start(&self, call: &Call, options: &Form) -> Result<()> {
        self.switch(call, "status/start", options, true).await
    }

    /// Pulls the plug.
    pub async fn stop(&self, call: &Call) -> Result<()> {
        self.wait_for_ha_manager(call).await?;
        self.switch(call, "status/stop", &Form::default(), false).await
    }

    /// Asks the guest to shut down, and pulls the plug if it has not after `seconds`.
    pub async fn shut_down(&self, call: &Call, seconds: u32) -> Result<()> {
        let form = Form::default().with("forceStop", 1).with("timeout", seconds);
        self.wait_for_ha_manager(call).await?;
        self.switch(call, "status/shutdown", &form, false).await
    }

    /// Powers the guest off and on, which applies pending changes.
    pub async fn reboot(&self, call: &Call, seconds: u32) -> Result<()> {
        let form = Form::default().with("timeout", seconds);
        let is_done = || async { Ok(self.pending(call).await?.is_empty()) };
        self.run(call, Method::POST, "status/reboot", &form, is_done).await?;
        // A VM's task ends with the shutdown. Another task starts it again.
        self.wait_for_power(call, true).await
    }

    /// Waits until the HA manager has taken over a running guest that is a new HA resource. Before
    /// that, it accepts a stop request and then discards it.
    async fn wait_for_ha_manager(&self, call: &Call) -> Result<()> {
        let check_ready = || async {
            let status: Entry = self.get(call, "status/current").await?;
            let is_new_resource = status.get("ha").is_some_and(|ha| {
                ha["managed"] == 1
                    && ha["state"].as_str().is_none_or(|state| state.starts_with("request_start"))
            });
            Ok((!is_new_resource || status.required("status")? != "running").then_some(()))
        };
        let condition = format!("the HA manager to take over guest {}", self.id);
        call.poll(&condition, SLOWEST_POLL, check_ready).await
    }

    async fn switch(&self, call: &Call, leaf: &str, form: &Form, on: bool) -> Result<()> {
        let is_done = || async { Ok(self.is_running(call).await? == on) };
        match self.run(call, Method::POST, leaf, form, is_done).await {
            // HA, or the guest itself, may have got there first.
            Err(error) if error.code().is_some() && matches!(is_done().await, Ok(true)) => Ok(()),
            Err(error) => Err(error),
            // For a guest under HA the task only files a request.
            Ok(()) => self.wait_for_power(call, on).await,
        }
    }

    async fn wait_for_power(&self, call: &Call, on: bool) -> Result<()> {
        let what = format!("guest {} to {}", self.id, if on { "start" } else { "stop" });
        let look = || async { Ok((self.is_running(call).await? == on).then_some(())) };
        call.poll(&what, SLOWEST_POLL, look).await
    }
}

/// The call with a limit that an attribute gives.
pub fn within(call: &Call, seconds: u32) -> Call {
    call.with_timeout(std::time::Duration::from_secs(seconds.into()))
}
