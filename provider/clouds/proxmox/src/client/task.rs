//! Slow operations, which Proxmox answers with the id of a task (a UPID) and then runs.

use std::time::Duration;

use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;

use super::{Client, Entry, Form, Lock, error_text, node_path, reply};

/// Upstream's interval.
pub const SLOWEST_POLL: Duration = Duration::from_secs(1);
const LOG_LINES_SHOWN: usize = 10;
/// Progress reports make a log long, and only its end is wanted.
const LOG_LINES_READ: u32 = 20_000;
const TRIES_FOR_A_LOCK: u32 = 8;

/// A task that Proxmox has started.
#[derive(Deserialize)]
pub struct Task(String);

impl Client {
    /// Starts a task in its turn and waits for it. `lock` stays ours until the task has ended.
    ///
    /// A task that dies waiting for a lock is started again, so it must be one that Proxmox rolls
    /// back. After a lost reply the error is uncertain: the caller must look at what happened.
    pub fn run<'r>(
        &'r self,
        call: &'r Call,
        lock: Lock,
        method: Method,
        path: &'r str,
        form: &'r Form,
    ) -> Pending<'r, ()> {
        Box::pin(async move {
            let _turn = self.turn(call, &lock).await?;
            let mut tries = 0;
            loop {
                // Some writes are tasks only when there is slow work, or only in newer versions.
                let Some(task) = self.start(call, method.clone(), path, form).await? else {
                    return Ok(());
                };
                tries += 1;
                match task.wait(self, call).await {
                    Err(error) if Task::may_try_again(&error, tries) => {}
                    ended => return ended,
                }
            }
        })
    }

    /// Starts a task and does not wait. Whatever the method, it is not resent after a lost reply.
    pub async fn start(
        &self,
        call: &Call,
        method: Method,
        path: &str,
        form: &Form,
    ) -> Result<Option<Task>> {
        call.retry(Effect::Once, || self.send(call, method.clone(), path, form)).await
    }

    /// Waits until `node` runs no task for a guest, such as one whose id a lost reply took along.
    pub async fn wait_for_tasks_of(&self, call: &Call, node: &str, guest: u32) -> Result<()> {
        let path = node_path(node, "tasks")?;
        let query = Form::default().with("source", "active").with("vmid", guest);
        // Consoles are tasks too, and last as long as someone keeps them open.
        let is_work = |task: &Entry| !task.text("type").unwrap_or_default().ends_with("proxy");
        let look = || async {
            let tasks: Vec<Entry> = self.get(call, &path, &query).await?;
            Ok((!tasks.iter().any(is_work)).then_some(()))
        };
        call.poll(&format!("the tasks of guest {guest}"), SLOWEST_POLL, look).await
    }
}

impl Task {
    /// Waits for the end. If the task failed, the error's code is its exit status.
    pub fn wait<'r>(&'r self, client: &'r Client, call: &'r Call) -> Pending<'r, ()> {
        Box::pin(async move {
            let (status, kind) = (self.path("status")?, self.field(5));
            let look = || async {
                let task: Entry = client.get(call, &status, &Form::default()).await?;
                Ok((task.required("status")? == "stopped").then(|| task.text("exitstatus")))
            };
            let exit = call.poll(&format!("task {}", self.0), SLOWEST_POLL, look).await;
            // That a poll failed says nothing about the task, and is no reason to start another.
            let exit = exit.map_err(Error::certain)?.unwrap_or_default();
            if exit == "OK" {
                return Ok(());
            }
            let log = self.end_of_log(client, call).await;
            if exit.starts_with("WARNINGS:") {
                call.warn(format!("Proxmox's task {kind} ended with warnings"), log);
                return Ok(());
            }
            let reason = format!("Proxmox's task {kind} failed: {exit}\n\n{} ends:\n{log}", self.0);
            Err(Error::new(reason).with_code(exit).with_status(reply::TASK_FAILURE_STATUS))
        })
    }

    pub async fn stop(&self, client: &Client, call: &Call) -> Result<()> {
        let path = self.path("")?;
        client
            .write(call, Lock::None, Method::DELETE, path.trim_end_matches('/'), &Form::default())
            .await
    }

    /// Whether a task that has now failed `tries` times only lost a race for a lock. Proxmox has
    /// waited for that lock already, so there is no need to pause.
    pub fn may_try_again(failure: &Error, tries: u32) -> bool {
        tries < TRIES_FOR_A_LOCK && failure.code().is_some_and(error_text::is_lock_timeout)
    }

    async fn end_of_log(&self, client: &Client, call: &Call) -> String {
        let read = async {
            let query = Form::default().with("limit", LOG_LINES_READ);
            client.get::<Vec<Entry>>(call, &self.path("log")?, &query).await
        };
        match read.await {
            Ok(lines) => {
                let last = &lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..];
                Vec::from_iter(last.iter().filter_map(|line| line.text("t"))).join("\n")
            }
            Err(error) => format!("(The log cannot be read. {error})"),
        }
    }

    /// A UPID reads `UPID:node:pid:pstart:start:type:id:user:`.
    fn field(&self, position: usize) -> &str {
        self.0.split(':').nth(position).unwrap_or_default()
    }

    /// Only the node that runs a task knows it, and that need not be the one that was asked.
    fn path(&self, leaf: &str) -> Result<String> {
        node_path(self.field(1), &format!("tasks/{}/{leaf}", path_segment(&self.0)?))
    }
}
