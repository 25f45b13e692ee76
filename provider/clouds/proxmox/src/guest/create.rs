//! Makes a guest without doubling one, losing one, or adopting someone else's.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::{Guest, IdStatus, Kind, get_id_status};
use crate::client::{ApiError, Entry, Form, Lock, Task};

/// Other clients are offered the same free id as we are, and may get there first.
const TRIES_FOR_AN_ID: u32 = 10;

/// Why [`Guest::create`] failed.
pub enum CreateError {
    /// Proxmox rejected the request, and started no task.
    Rejected(Error),
    /// The task failed, and Proxmox has removed what it had made.
    RolledBack(Error),
    /// Any other failure, after which the request must not be sent again.
    Other(Error),
}

impl From<CreateError> for Error {
    fn from(error: CreateError) -> Self {
        let (CreateError::Rejected(error)
        | CreateError::RolledBack(error)
        | CreateError::Other(error)) = error;
        error
    }
}

impl Guest<'_> {
    /// Posts a create or a clone to `path`, on `from_node`, and waits for it.
    ///
    /// With an `id` of 0 the guest gets a free one. `form` is given the id to use. `is_ours` must
    /// know the guest's configuration from that of any other, by a mark that `form` puts there.
    pub async fn create(
        &mut self,
        call: &Call,
        (from_node, path): (&str, &str),
        form: impl Fn(u32) -> Form,
        is_ours: impl Fn(&Entry) -> bool,
    ) -> Result<(), CreateError> {
        let (client, is_chosen) = (self.client, self.id != 0);
        let mut tries = 0;
        loop {
            tries += 1;
            match is_chosen {
                true => client.guest_ids.reserve(self.id).await,
                false => {
                    self.id =
                        client.guest_ids.take(client, call).await.map_err(CreateError::Other)?
                }
            }
            let form = form(self.id);
            let attempt = || self.post(call, from_node, path, &form, &is_ours);
            let failure = match call.retry(Effect::Once, attempt).await {
                Ok(Ok(())) => return Ok(()),
                Ok(Err(failure)) => failure,
                Err(error) => CreateError::Other(error),
            };
            let status = match failure {
                CreateError::Other(_) => return Err(failure),
                _ => get_id_status(client, call, self.id).await.ok(),
            };
            match status {
                Some(IdStatus::InUse) if is_chosen => {
                    return Err(CreateError::Other(
                        Error::from(failure)
                            .at("vm_id")
                            .next_step("Choose another id, or import the guest that has this one.")
                            .importable_as(self.import_id()),
                    ));
                }
                Some(IdStatus::InUse) if tries < TRIES_FOR_AN_ID => {}
                _ => return Err(failure),
            }
        }
    }

    /// The outer error is subject to the usual retries, and the inner one is not.
    async fn post(
        &self,
        call: &Call,
        from_node: &str,
        path: &str,
        form: &Form,
        is_ours: impl Fn(&Entry) -> bool,
    ) -> Result<Result<(), CreateError>> {
        let mut tries = 0;
        loop {
            tries += 1;
            // Those that have lost a race for a lock go one at a time, or they would lose it again.
            let lock =
                if tries > 1 { Lock::Storage(format!("on {from_node}")) } else { Lock::None };
            let _turn = self.client.turn(call, &lock).await?;
            let task = match self.client.start(call, Method::POST, path, form).await {
                Err(error) if error.is_uncertain() => {
                    return self.recover(call, from_node, error, is_ours).await.map(Ok);
                }
                // A login that is confined to a pool gets 403 for an id that is in use.
                Err(error) if error.is_rejection() || error.is_forbidden() => {
                    return Ok(Err(CreateError::Rejected(error)));
                }
                started => started.map_err(Error::certain)?,
            };
            call.created(self.id.to_string());
            let Some(task) = task else { return Ok(Ok(())) };
            let error = match task.wait(self.client, call).await {
                Err(error) if error.is_task_failure() => error,
                // After any other error the task may be running still.
                result => return result.map(Ok),
            };
            let config = self.config(&call.for_recovery()).await;
            if matches!(&config, Ok(Some(config)) if is_ours(config)) {
                return Err(error);
            }
            // The task may have lost the id to another guest, which must never reach our state.
            call.nothing_was_created();
            match config {
                Ok(None) if Task::may_try_again(&error, tries) => {}
                Ok(None) => return Ok(Err(CreateError::RolledBack(error))),
                // Only a VM's task can lose its id: that of a container is reserved before it starts.
                Ok(Some(_)) if self.kind == Kind::Vm => {
                    return Ok(Err(CreateError::RolledBack(error)));
                }
                _ => {
                    return Err(error.next_step(format!(
                        "Check whether the task has left guest {} behind, and if so remove it.",
                        self.id
                    )));
                }
            }
        }
    }

    /// Finds out what became of a request whose reply was lost.
    async fn recover(
        &self,
        call: &Call,
        from_node: &str,
        lost: Error,
        is_ours: impl Fn(&Entry) -> bool,
    ) -> Result<()> {
        // A guest is locked, and may be on the node of its source, until it is complete.
        let at_source = Guest { node: from_node.to_owned(), ..self.clone() };
        let look = async {
            self.client.wait_for_tasks_of(call, from_node, self.id).await?;
            at_source.wait_until_unlocked(call).await?;
            self.config(call).await
        };
        let found = match look.await {
            Ok(found) => Ok(found),
            Err(error) => match self.config(&call.for_recovery()).await {
                Ok(Some(config)) if is_ours(&config) => {
                    call.created(self.id.to_string());
                    return Err(error.certain());
                }
                _ => Err(error),
            },
        };
        match found {
            Ok(Some(config)) if is_ours(&config) => {
                call.created(self.id.to_string());
                Ok(())
            }
            // If another guest has the id, the next try is told so.
            Ok(_) => Err(lost.transient()),
            Err(_) => Err(lost
                .next_step("The guest may have been created all the same. If it was, import it.")
                .importable_as(self.import_id())),
        }
    }

    fn import_id(&self) -> String {
        format!("{}/{}", self.node, self.id)
    }
}
