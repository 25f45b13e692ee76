//! What every simulated cloud shares. Nothing here knows any one cloud.

mod cloud;
mod connection;
mod exchange;
pub mod fault;
pub mod log;
mod store;
mod tls;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
pub(crate) use cloud::{Call, Cloud, Reply, Transport};
pub(crate) use store::{DataFolder, Store};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use crate::Options;
use fault::Faults;
use log::Log;
use tls::Identity;

/// The listeners of all clouds. They stop when this is dropped.
pub(crate) struct Server {
    shared: Arc<Shared>,
    identity: Identity,
    data_folder: Option<Arc<DataFolder>>,
    /// Each cloud with its origin, such as `https://127.0.0.1:40123`.
    clouds: Vec<(Arc<dyn Cloud>, String)>,
}

/// What the tasks of a [`Server`] need.
struct Shared {
    latency: Duration,
    faults: Faults,
    log: Log,
    stop: CancellationToken,
}

impl Server {
    pub fn new(options: &Options) -> anyhow::Result<Server> {
        let data_folder = options.data.as_deref().map(DataFolder::open).transpose()?.map(Arc::new);
        let shared = Shared {
            latency: options.latency,
            faults: Faults::default(),
            log: Log::open(options.log.as_deref())?,
            stop: CancellationToken::new(),
        };
        let identity = Identity::generate().context("cannot make the sandbox's certificate")?;
        Ok(Server { shared: Arc::new(shared), identity, data_folder, clouds: Vec::new() })
    }

    /// Serves `cloud` on a port of its own.
    pub async fn serve(&mut self, cloud: Arc<dyn Cloud>) -> anyhow::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
            .await
            .with_context(|| format!("cannot listen on loopback for {}", cloud.name()))?;
        let tls = cloud.transport().tls.then(|| self.identity.acceptor.clone());
        let scheme = if tls.is_some() { "https" } else { "http" };
        self.clouds.push((cloud.clone(), format!("{scheme}://{}", listener.local_addr()?)));
        self.shared.spawn(connection::accept_all(listener, tls, cloud, self.shared.clone()));
        Ok(())
    }

    /// Serves a protocol other than HTTP on a port of its own. It has no latency, faults or log.
    pub async fn serve_sockets<F>(
        &self,
        serve: impl Fn(TcpStream) -> F + Send + Sync + 'static,
    ) -> anyhow::Result<SocketAddr>
    where
        F: Future<Output = anyhow::Result<()>> + Send + 'static,
    {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
        let listener = listener.context("cannot listen on loopback")?;
        let (address, shared) = (listener.local_addr()?, self.shared.clone());
        self.shared.spawn(async move { connection::accept_each(listener, &shared, serve).await });
        Ok(address)
    }

    pub fn clouds(&self) -> impl Iterator<Item = (&dyn Cloud, &str)> {
        self.clouds.iter().map(|(cloud, origin)| (cloud.as_ref(), origin.as_str()))
    }

    pub fn data_folder(&self) -> Option<Arc<DataFolder>> {
        self.data_folder.clone()
    }

    pub fn certificate_pem(&self) -> &str {
        &self.identity.certificate_pem
    }

    pub fn faults(&self) -> &Faults {
        &self.shared.faults
    }

    pub fn log(&self) -> &Log {
        &self.shared.log
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stop.cancel();
        // The tasks end only when next polled, and the folder must be free for a successor now.
        if let Some(folder) = &self.data_folder {
            folder.close();
        }
    }
}

impl Shared {
    /// Runs `work` until it ends or the server stops.
    fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = T> + Send + 'static,
    ) -> tokio::task::JoinHandle<Option<T>> {
        let stop = self.stop.clone();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                () = stop.cancelled() => None,
                output = work => Some(output),
            }
        })
    }
}

/// Locks `mutex` even after a panic, so that a bug in one request does not fail all later ones.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
