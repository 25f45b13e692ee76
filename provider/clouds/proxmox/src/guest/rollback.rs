//! Restarts a guest that ran before an update, and that does not start with its new options.

use ironbridge_core::prelude::*;

use super::Guest;
use super::options::{Changes, family};
use crate::client::{ApiError, Entry};

/// Restoring a volume's option could detach data, `boot` names volumes, and Proxmox masks the
/// old `cipassword`.
const IRREVERSIBLE_FAMILIES: [&str; 10] =
    ["boot", "cipassword", "efidisk", "ide", "mp", "rootfs", "sata", "scsi", "tpmstate", "virtio"];

impl Guest<'_> {
    /// After a start has failed with `error`: gives the `changed_keys` their values in
    /// `prior_config`, runs `start`, and returns `error` with the result of that.
    pub async fn roll_back_and_start(
        &self,
        call: &Call,
        (prior_config, changed_keys): (&Entry, &[String]),
        start: impl Future<Output = Result<()>>,
        error: Error,
    ) -> Error {
        let mut changes = Changes::default();
        for key in changed_keys.iter().filter(|key| !IRREVERSIBLE_FAMILIES.contains(&family(key))) {
            match prior_config.text(key) {
                Some(value) => changes.set(key, value),
                None => changes.delete(key),
            }
        }
        let is_certain = error.is_task_failure() || error.is_rejection();
        if !is_certain
            || changes.keys.is_empty()
            || !matches!(self.is_running(call).await, Ok(false))
        {
            return error;
        }
        let restart = async {
            self.configure(call, &changes.form).await?;
            start.await
        };
        let (noun, keys) = (self.kind.noun(), changes.keys.join(", "));
        error.next_step(match restart.await {
            Ok(()) => format!("The {noun} runs again, with its prior values of: {keys}."),
            Err(restart_error) => format!(
                "The {noun} is powered off. Starting it with its prior values of {keys} also \
                 failed: {restart_error}"
            ),
        })
    }
}
