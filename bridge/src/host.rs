//! The two ways in which the engine reaches us: it starts us, or it attaches to a running process.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use ironbridge_core::{Cloud, Provider, Realm};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::Server;
use crate::proto::resource_provider_server::ResourceProviderServer;

/// The engine's own limit.
const LARGEST_MESSAGE: usize = 400 << 20;

/// Tells the engine that started this process our port, and serves it until it dismisses us.
///
/// It does that by hanging up and sending SIGINT, and then waits five seconds for our exit. Neither
/// sign is enough alone: Ctrl-C also interrupts, and gRPC also closes an idle connection.
pub async fn serve_engine(
    provider: Arc<Provider>,
    engine_address: &str,
    interrupted: impl Future,
) -> io::Result<()> {
    let listener = Attachable::bind().await?;
    println!("{}", listener.port()?);
    let server = Server::new(provider);
    server.log.attach(engine_address);
    let dismissed = async {
        interrupted.await;
        listener.connections.closed().await;
    };
    tokio::select! {
        failure = listener.accept(|| server.clone()) => failure,
        () = dismissed => Ok(()),
    }
}

/// A provider that the engine reaches through `PULUMI_DEBUG_PROVIDERS`.
pub struct Attachable {
    listener: TcpListener,
    /// Has a receiver for each open connection.
    connections: watch::Sender<()>,
}

impl Attachable {
    pub async fn bind() -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        Ok(Self { listener, connections: watch::Sender::new(()) })
    }

    pub fn port(&self) -> io::Result<u16> {
        Ok(self.listener.local_addr()?.port())
    }

    /// Each connection is one provider resource, and gets a provider of its own.
    pub async fn serve(self, cloud: &'static Cloud, realm: Realm) -> io::Result<()> {
        self.accept(|| Server::new(Arc::new(Provider::new(cloud, realm.clone())))).await
    }

    async fn accept(&self, server: impl Fn() -> Server) -> io::Result<()> {
        loop {
            let (stream, _) = self.listener.accept().await?;
            stream.set_nodelay(true)?;
            let service =
                ResourceProviderServer::new(server()).max_decoding_message_size(LARGEST_MESSAGE);
            let mut http = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            http.max_concurrent_streams(None);
            let serving =
                http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(service));
            let open = self.connections.subscribe();
            tokio::spawn(async move {
                let _ = serving.await;
                drop(open);
            });
        }
    }
}
