//! Proxmox VE: a cluster of three nodes, with logins, guests, storages, firewalls and HA.
//!
//! A request passes `wire` (HTTP rules, decoding), `access` (login, privileges), `route` and `schema`
//! (parameters) and reaches a handler. To add a route, write the handler and list it in its
//! module's `routes`; a test then holds its parameters to Proxmox's own schema.
//!
//! Proxmox delays each 401 by three seconds. The sandbox does not.

mod access;
mod cluster;
mod error;
mod firewall;
mod format;
mod guest;
mod ha;
mod lock;
mod lxc;
mod network;
mod node;
mod options;
mod pci_mappings;
mod pools;
mod properties;
mod qemu;
mod route;
mod schema;
mod section;
mod ssh;
mod storage;
mod task;
mod volumes;
mod wire;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use access::{API_TOKEN, LEAST_PRIVILEGE_TOKEN, PASSWORD, USERNAME};
use async_trait::async_trait;
use http::Method;
use serde_json::{Value, json};

use crate::{
    Options,
    server::{Call, Cloud, DataFolder, Reply, Store, Transport},
};
use access::{Caller, Logins};
use cluster::Cluster;
use error::{Result, fail};
use guest::GuestKind;
use lock::ClusterLocks;
pub use options::{Login, Version};
use route::{Change, Context, Outcome, Route, apply_change};
pub use storage::StoredFile;
use task::Tasks;
use wire::Sent;

/// The routes that are simulated, as `[path][METHOD][parameter]`, in the terms of Proxmox's schema.
pub fn simulated_api(options: &Options) -> Value {
    let mut api = json!({});
    for route in routes(options.proxmox_version) {
        let params = route.params.iter().map(|param| (param.name.to_owned(), json!(param)));
        api[route.path][route.method.as_str()] = Value::Object(params.collect());
    }
    api
}

fn routes(version: Version) -> Vec<Route> {
    let mut routes = cluster::routes();
    routes.extend(access::routes());
    routes.extend(ha::routes(version));
    routes.extend(task::routes());
    routes.extend(pools::routes());
    routes.extend(node::routes());
    routes.extend(network::routes());
    routes.extend(firewall::routes(version));
    routes.extend(pci_mappings::routes());
    routes.extend(storage::routes());
    routes.extend(guest::cluster_routes());
    routes.extend(guest::routes(GuestKind::Vm));
    routes.extend(qemu::routes());
    routes.extend(guest::routes(GuestKind::Container));
    routes.extend(lxc::routes());
    routes
}

pub(crate) struct Proxmox {
    version: Version,
    login: Login,
    ha_manager_delay: Duration,
    routes: Vec<Route>,
    cluster: Arc<Store<Cluster>>,
    tasks: Arc<Tasks>,
    logins: Logins,
    locks: ClusterLocks,
    ssh_proxy: std::sync::OnceLock<std::net::SocketAddr>,
}

impl Proxmox {
    pub fn new(options: &Options, data: Option<Arc<DataFolder>>) -> anyhow::Result<Proxmox> {
        let version = options.proxmox_version;
        // Versions 8 and 9 are stored separately, since neither can hold the other's HA configuration.
        let name = if version == Version::V8 { "proxmox-8" } else { "proxmox" };
        let cluster = Store::<Cluster>::open(data, name)?;
        if options.guests > 0 {
            cluster.change(|cluster| cluster.add_spare_vms(options.guests))?;
        }
        if options.proxmox_login == Login::LeastPrivilegeToken {
            cluster.change(|cluster| {
                cluster.access.add_least_privilege_token(version);
                anyhow::Ok(())
            })?;
        }
        let (logins, locks) = (Logins::default(), ClusterLocks::new());
        let (cluster, tasks) = (Arc::new(cluster), Arc::new(Tasks::new(options.task_time)));
        Ok(Proxmox {
            version,
            login: options.proxmox_login,
            ha_manager_delay: options.proxmox_ha_manager_delay,
            routes: routes(version),
            cluster,
            tasks,
            logins,
            locks,
            ssh_proxy: Default::default(),
        })
    }

    pub async fn hold_ha_lock(&self) -> impl Drop + Send + use<> {
        self.locks.get(ha::LOCK).lock_owned().await
    }

    pub fn volume_serial(&self, node: &str, id: &str) -> Option<String> {
        self.cluster.read(|cluster| Some(cluster.storages.volume(node, id)?.serial.clone()))
    }

    pub fn failed_tasks(&self) -> Vec<String> {
        self.tasks.failures()
    }

    /// Everything up to the cluster lock, in the order in which Proxmox checks it.
    fn dispatch(&self, call: &Call) -> Result<Outcome> {
        let path = wire::api_path(call)?;
        let id = &self.cluster.read(|it| self.logins.authenticate(call, path, &it.access))?;
        self.dispatch_as(id, &call.method, path, wire::decode_params(call)?)
    }

    /// Runs the handler of a request from the authenticated user or token `id`.
    fn dispatch_as(
        &self,
        id: &str,
        method: &Method,
        path: &str,
        mut sent: Sent,
    ) -> Result<Outcome> {
        let (route, version) = (route::find(&self.routes, method, path, &mut sent)?, self.version);
        self.cluster
            .read(|cluster| access::authorise(Caller { id, cluster, version }, route, &sent))?;
        let params = schema::validate(&route.params, sent)?;
        self.cluster.read(|cluster| {
            // The node that was asked passes such a request on to the node that it names.
            let named = params.text("node").filter(|_| route.path.starts_with("/nodes/"));
            if let Some(node) = named.filter(|node| !cluster.nodes.contains(*node)) {
                fail!(
                    "hostname lookup '{node}' failed - failed to get address info for: {node}: \
                     Name or service not known"
                );
            }
            let caller = Caller { id, cluster, version };
            let context = Context {
                cluster,
                caller,
                version,
                ha_manager_delay: self.ha_manager_delay,
                logins: &self.logins,
                tasks: &self.tasks,
            };
            let mut outcome = (route.handler)(&context, params)?;
            match &mut outcome {
                Outcome::Data(data) => access::hide_forbidden(caller, route, data),
                Outcome::Task(task) => task.set_owner(id),
                _ => {}
            }
            Ok(outcome)
        })
    }

    /// Applies the write or starts the task that a handler returned.
    async fn execute(&self, outcome: Result<Outcome>) -> Reply {
        match outcome {
            Err(error) => wire::reply(Err(error)),
            Ok(Outcome::Data(data)) => wire::reply(Ok(data)),
            Ok(Outcome::Write { lock, failure, change }) => {
                self.write(lock, failure, change, Value::Null).await
            }
            Ok(Outcome::WriteFor { lock, failure, change, data }) => {
                self.write(lock, failure, change, data).await
            }
            Ok(Outcome::WriteOn { node, lock, change }) => {
                let held = self.tasks.take(&node, &lock).await;
                let result = held.and_then(|_held| apply_change(&self.cluster, change));
                wire::reply(result.map(|()| Value::Null))
            }
            Ok(Outcome::Task(task)) => wire::reply(self.tasks.start(&self.cluster, task)),
        }
    }

    async fn write(&self, lock: &'static str, failure: &str, change: Change, data: Value) -> Reply {
        let attempt = self.locks.run(lock, || self.cluster.change(change)).await;
        let result = attempt.result.map_err(|error| error.within(failure));
        Reply { waited_for_lock: attempt.waited, ..wire::reply(result.map(|()| data)) }
    }
}

#[async_trait]
impl Cloud for Proxmox {
    fn name(&self) -> &'static str {
        "proxmox"
    }

    fn transport(&self) -> Transport {
        Transport {
            tls: true,
            body_limit: 512 * 1024,
            idle_timeout: Duration::from_secs(5),
            requests_per_connection: 100,
            close_on_error: true,
        }
    }

    fn variables(&self, origin: &str) -> Vec<(String, String)> {
        let credentials: &[_] = match self.login {
            Login::LeastPrivilegeToken => &[("API_TOKEN", LEAST_PRIVILEGE_TOKEN)],
            Login::RootToken => &[("API_TOKEN", API_TOKEN)],
            Login::RootPassword => &[("USERNAME", USERNAME), ("PASSWORD", PASSWORD)],
        };
        let endpoint = format!("{origin}/");
        [("ENDPOINT", endpoint.as_str()), ("INSECURE", "true")]
            .iter()
            .chain(credentials)
            .map(|(name, value)| (format!("PROXMOX_VE_{name}"), (*value).to_owned()))
            .chain(self.ssh_proxy.get().copied().into_iter().flat_map(ssh::variables))
            .collect()
    }

    fn params(&self, call: &Call) -> BTreeMap<String, String> {
        let sent = wire::decode_params(call).unwrap_or_default();
        // The unit separator parts a repeated parameter's values, which may hold commas and NULs.
        sent.into_iter().map(|(name, values)| (name, values.join("\x1f"))).collect()
    }

    async fn handle(&self, call: &Call) -> Reply {
        self.execute(self.dispatch(call)).await
    }

    fn contents(&self) -> Value {
        self.cluster.read(|cluster| json!(cluster))
    }

    fn doom_next_task(&self, is_doomed: bool) -> bool {
        self.tasks.doom_next(is_doomed)
    }

    fn expire_logins(&self) {
        self.logins.expire_all();
    }
}
