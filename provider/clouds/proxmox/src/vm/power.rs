//! Starts and stops a VM within its time limits.

use ironbridge_core::prelude::*;

use super::Vm;
use crate::client::Form;
use crate::guest::Guest;
pub use crate::guest::within;

/// Seconds that a guest without an agent gets to react to the power button. Many never do.
const POWER_BUTTON_SECONDS: u32 = 60;

impl Vm {
    pub async fn start(&self, guest: &Guest<'_>, call: &Call) -> Result<()> {
        let form = Form::default().with("timeout", self.timeout_start_vm);
        guest.start(&within(call, self.timeout_start_vm), &form).await
    }

    pub async fn shut_down(&self, guest: &Guest<'_>, call: &Call, has_agent: bool) -> Result<()> {
        let most = if has_agent { u32::MAX } else { POWER_BUTTON_SECONDS };
        let seconds = self.timeout_shutdown_vm.min(most);
        guest.shut_down(&within(call, seconds.saturating_add(self.timeout_stop_vm)), seconds).await
    }

    pub async fn pull_plug(&self, guest: &Guest<'_>, call: &Call) -> Result<()> {
        guest.stop(&within(call, self.timeout_stop_vm)).await
    }
}
