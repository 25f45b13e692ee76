//! Simulated cloud APIs on loopback, for trying a configuration and for tests.
//!
//! `server` holds what every cloud shares: listening, latency, faults, the request log and saved
//! data. To add a cloud, implement `server::Cloud` in a sibling of [`proxmox`] and name it in
//! [`Sandbox::start`].

pub mod google;
pub mod openstack;
pub mod proxmox;
mod server;
pub mod volcengine;

use std::{collections::BTreeMap, path::PathBuf, sync::Arc, time::Duration};

use google::Google;
use openstack::OpenStack;
use proxmox::Proxmox;
use server::{Cloud, Server};
pub use server::{
    fault::{Answer, Effect, Fault, Gate},
    log::Request,
};
use volcengine::Volcengine;

/// The reason that a task gives under [`Sandbox::with_failing_task`].
pub const TASK_FAILURE: &str = "simulated failure";

/// How a [`Sandbox`] behaves. The default is instant and keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Added to each request.
    pub latency: Duration,
    /// Length of each slow operation: a task or a long-running operation. The HA API has none.
    pub task_time: Duration,
    /// Number of further Proxmox VMs, from id 1000.
    pub guests: u32,
    /// File to which one JSON line is appended for each request. It never holds a credential.
    pub log: Option<PathBuf>,
    /// Folder in which the simulation's objects last from one start to the next.
    pub data: Option<PathBuf>,
    /// The Proxmox VE version to simulate.
    pub proxmox_version: proxmox::Version,
    /// The Proxmox credentials that [`Sandbox::variables`] returns.
    pub proxmox_login: proxmox::Login,
    /// Time from the first HA resource until Proxmox's HA manager reports the nodes' status.
    pub proxmox_ha_manager_delay: Duration,
}

/// The running simulation. It stops serving when dropped.
pub struct Sandbox {
    server: Server,
    proxmox: Arc<Proxmox>,
    google: Arc<Google>,
    volcengine: Arc<Volcengine>,
}

impl Sandbox {
    /// Serves each cloud on a free loopback port, from tasks on the caller's tokio runtime.
    pub async fn start(options: Options) -> anyhow::Result<Sandbox> {
        let mut server = Server::new(&options)?;
        let proxmox = Arc::new(Proxmox::new(&options, server.data_folder())?);
        server.serve(proxmox.clone()).await?;
        proxmox.serve_ssh(&server).await?;
        server.serve(Arc::new(OpenStack::new(&options, server.data_folder())?)).await?;
        let google = Arc::new(Google::new(&options, server.data_folder())?);
        server.serve(google.clone()).await?;
        let volcengine = Arc::new(Volcengine::new(&options, server.data_folder())?);
        server.serve(volcengine.clone()).await?;
        Ok(Sandbox { server, proxmox, google, volcengine })
    }

    /// The upstream providers' own environment variables for endpoint and credentials.
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.server.clouds().flat_map(|(cloud, origin)| cloud.variables(origin)).collect()
    }

    /// The self-signed certificate of the TLS ports, valid for `127.0.0.1` and `localhost`.
    pub fn certificate_pem(&self) -> String {
        self.server.certificate_pem().to_owned()
    }

    /// What was served so far. A request is listed before its reply is sent.
    pub fn requests(&self) -> Vec<Request> {
        self.server.log().requests()
    }

    /// Makes requests go wrong. Where several faults pick one request, the oldest applies.
    pub fn inject(&self, fault: Fault) {
        self.server.faults().add(fault);
    }

    /// Forgets the faults that are not used up.
    pub fn clear_faults(&self) {
        self.server.faults().clear();
    }

    /// Ends every login issued so far. Passwords and API tokens stay valid.
    pub fn expire_logins(&self) {
        self.server.clouds().for_each(|(cloud, _)| Cloud::expire_logins(cloud));
    }

    /// Fails the first task or operation that starts during `work`, and says whether one did.
    pub async fn with_failing_task<T>(&self, work: impl Future<Output = T>) -> (T, bool) {
        let doom = |is_doomed| {
            self.server.clouds().filter(|(cloud, _)| cloud.doom_next_task(is_doomed)).count()
        };
        doom(true);
        let doomed = doom(true);
        (work.await, doom(false) < doomed)
    }

    /// All that users have made, by cloud, in a form that only serves to compare two moments.
    pub fn contents(&self) -> serde_json::Value {
        self.server.clouds().map(|(cloud, _)| (cloud.name(), cloud.contents())).collect()
    }

    pub fn google(&self) -> &Google {
        &self.google
    }

    pub fn volcengine(&self) -> &Volcengine {
        &self.volcengine
    }

    /// The exit status of each Proxmox task that has failed, even if it was then tried again.
    pub fn failed_proxmox_tasks(&self) -> Vec<String> {
        self.proxmox.failed_tasks()
    }

    /// What is kept of the file `STORAGE:CONTENT/NAME` that a Proxmox node sees.
    pub fn proxmox_file(&self, node: &str, id: &str) -> Option<proxmox::StoredFile> {
        self.proxmox.stored_file(node, id)
    }

    /// What tells the data in a guest's volume from any other, wherever it has been moved.
    pub fn proxmox_volume_serial(&self, node: &str, id: &str) -> Option<String> {
        self.proxmox.volume_serial(node, id)
    }

    /// Takes Proxmox's HA lock, as another client's write would, until the result is dropped.
    pub async fn hold_proxmox_ha_lock(&self) -> impl Drop + Send + use<> {
        self.proxmox.hold_ha_lock().await
    }
}
