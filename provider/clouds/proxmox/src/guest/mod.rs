//! What VMs and containers share: ids, their place in the cluster, power, pools and tags.

mod clone;
mod create;
pub mod description;
mod ids;
mod locate;
mod moved;
pub mod options;
mod pool;
mod power;
mod rollback;
pub mod root_only;
mod startup;
pub mod tags;

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::DeserializeOwned;

pub use self::clone::CloneRoute;
pub use self::create::CreateError;
pub use self::ids::{GuestIds, IdSettings, IdStatus, get_id_status};
pub use self::locate::{Found, split_import_id};
pub use self::moved::{forget_moves, leave_where_moved, note_move};
pub use self::power::within;
pub use self::startup::Startup;
use crate::client::{Client, Entry, Form, Lock, node_path};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Vm,
    Container,
}

impl Kind {
    /// Its word in paths and in the cluster's list of resources.
    pub fn api_name(self) -> &'static str {
        match self {
            Self::Vm => "qemu",
            Self::Container => "lxc",
        }
    }

    /// The number of a guest of this kind, from its id in state.
    pub fn number(self, id: &str) -> Result<u32> {
        let misfit = |_| Error::new(format!("A {}'s id is its number, not {id:?}.", self.noun()));
        id.parse().map_err(misfit)
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Vm => "VM",
            Self::Container => "container",
        }
    }
}

/// A guest on the node where it was last seen.
#[derive(Clone)]
pub struct Guest<'a> {
    pub client: &'a Client,
    pub kind: Kind,
    pub node: String,
    pub id: u32,
}

impl<'a> Guest<'a> {
    pub fn new(client: &'a Client, kind: Kind, node: &str, id: u32) -> Self {
        Self { client, kind, node: node.to_owned(), id }
    }

    /// The path of `leaf`, such as `config`, or with `""` of the guest itself.
    pub fn path(&self, leaf: &str) -> Result<String> {
        let path = format!("{}/{}/{leaf}", self.kind.api_name(), self.id);
        node_path(&self.node, path.trim_end_matches('/'))
    }

    pub async fn get<T: DeserializeOwned + Send>(&self, call: &Call, leaf: &str) -> Result<T> {
        self.client.get(call, &self.path(leaf)?, &Form::default()).await
    }

    /// The options whose new values wait for the guest to be powered off and on.
    pub async fn pending(&self, call: &Call) -> Result<Vec<String>> {
        let options: Vec<Entry> = self.get(call, "pending").await?;
        let waits = |option: &&Entry| {
            option.get("pending").is_some() || option.flag("delete") == Some(true)
        };
        options.iter().filter(waits).map(|option| option.required("key")).collect()
    }

    /// Changes options at once, without a task. It is resent after a lost reply, so a form that
    /// allocates a volume belongs in [`Guest::run`].
    pub async fn configure(&self, call: &Call, form: &Form) -> Result<()> {
        if form.is_empty() {
            return Ok(());
        }
        self.client
            .write(call, Lock::Guest(self.id), Method::PUT, &self.path("config")?, form)
            .await
    }

    /// Runs a task of this guest. After a lost reply it waits for whatever was started, and sends
    /// the request again only if `is_done` then says that nothing came of it.
    pub async fn run<F>(
        &self,
        call: &Call,
        method: Method,
        leaf: &str,
        form: &Form,
        is_done: impl Fn() -> F,
    ) -> Result<()>
    where
        F: Future<Output = Result<bool>>,
    {
        let path = self.path(leaf)?;
        let attempt = || async {
            match self.client.run(call, Lock::Guest(self.id), method.clone(), &path, form).await {
                Err(error) if error.is_uncertain() => {
                    let look = async {
                        self.client.wait_for_tasks_of(call, &self.node, self.id).await?;
                        is_done().await
                    };
                    match look.await {
                        Ok(true) => Ok(()),
                        Ok(false) => Err(error.transient()),
                        Err(_) => Err(error),
                    }
                }
                other => other.map_err(Error::certain),
            }
        };
        call.retry(Effect::Once, attempt).await
    }

    /// Turns the stopped guest into a template, which cannot be undone.
    pub async fn make_template(&self, call: &Call) -> Result<()> {
        let is_done = || async {
            Ok(self.config(call).await?.is_some_and(|config| config.flag("template") == Some(true)))
        };
        self.run(call, Method::POST, "template", &Form::default(), is_done).await?;
        if self.kind == Kind::Vm {
            return Ok(());
        }
        // For a container Proxmox starts a task, but does not return its id.
        self.client.wait_for_tasks_of(call, &self.node, self.id).await?;
        if is_done().await? {
            return Ok(());
        }
        Err(Error::new("Proxmox's task vztemplate ended, but the container is not a template.")
            .at("template")
            .next_step(format!("See that task's log on node {}.", self.node)))
    }

    /// Turns `protection` off and updates `config`. Proxmox checks a change of volumes against the
    /// old value, so one request cannot do both.
    pub async fn remove_protection(&self, call: &Call, config: &mut Entry) -> Result<()> {
        self.configure(call, &Form::default().with("protection", 0)).await?;
        *config = self.get(call, "config").await?;
        Ok(())
    }

    /// Destroys the stopped guest and its volumes. `query` holds `purge` and the like.
    pub async fn destroy(&self, call: &Call, query: &Form) -> Result<()> {
        let is_gone = || async { Ok(self.config(call).await?.is_none()) };
        self.run(call, Method::DELETE, "", query, is_gone).await
    }
}
