//! The two ways in which an engine reaches us: it starts us, or it attaches to a running process.

use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::service::TowerToHyperService;
use ironbridge_core::platform::LocalListener;
use ironbridge_core::{Cloud, Provider, Realm};
use serde_json::{Value as Json, json};
use tfplugin_proto::plugin::grpc_controller_server::{GrpcController, GrpcControllerServer};
use tfplugin_proto::{plugin, provider_server::ProviderServer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tonic::{Request, Response, Status};

use crate::{Server, mutual_tls};

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
/// The engines' own limit. A plan carries each attribute two or three times.
const LARGEST_MESSAGE: usize = 256 << 20;

pub fn is_started_by_engine() -> bool {
    std::env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == MAGIC_COOKIE)
}

/// Shakes hands with the engine that started this process, and serves it until it says to stop.
pub async fn serve_engine(provider: Arc<Provider>) -> io::Result<()> {
    let socket = LocalListener::bind()?;
    // There is no certificate only if the user set TF_DISABLE_PLUGIN_TLS.
    let client_pem = std::env::var("PLUGIN_CLIENT_CERT").ok();
    let tls =
        client_pem.as_deref().map(mutual_tls::acceptor).transpose().map_err(io::Error::other)?;
    let certificate = tls.as_ref().map(|(_, ours)| BASE64_STANDARD_NO_PAD.encode(ours));
    println!(
        "1|6|{}|{}|grpc|{}",
        LocalListener::NETWORK,
        socket.address,
        certificate.unwrap_or_default()
    );

    let shutdown = CancellationToken::new();
    let routes = routes(provider, shutdown.clone());
    while let Some(accepted) = shutdown.run_until_cancelled(socket.accept()).await {
        let (stream, routes) = (accepted?, routes.clone());
        match tls.as_ref().map(|(acceptor, _)| acceptor.clone()) {
            Some(acceptor) => {
                tokio::spawn(async move { serve(acceptor.accept(stream).await?, routes).await })
            }
            None => tokio::spawn(serve(stream, routes)),
        };
    }
    Ok(())
}

/// A provider that engines reach through `TF_REATTACH_PROVIDERS`.
pub struct Attachable(LocalListener);

impl Attachable {
    pub fn bind() -> io::Result<Self> {
        LocalListener::bind().map(Self)
    }

    /// The value for a provider's address in `TF_REATTACH_PROVIDERS`.
    pub fn reattach_entry(&self) -> Json {
        json!({
            "Protocol": "grpc",
            "ProtocolVersion": 6,
            "Pid": std::process::id(),
            // Keeps the engine from killing this process when it is done.
            "Test": true,
            "Addr": { "Network": LocalListener::NETWORK, "String": self.0.address },
        })
    }

    /// Each connection is one provider block, and gets a provider of its own.
    pub async fn serve(self, cloud: &'static Cloud, realm: Realm) -> io::Result<()> {
        loop {
            let stream = self.0.accept().await?;
            let provider = Arc::new(Provider::new(cloud, realm.clone()));
            tokio::spawn(serve(stream, routes(provider, CancellationToken::new())));
        }
    }
}

struct Controller(CancellationToken);

#[tonic::async_trait]
impl GrpcController for Controller {
    /// The engine waits two seconds for a process that outlives this call.
    async fn shutdown(&self, _: Request<plugin::Empty>) -> Result<Response<plugin::Empty>, Status> {
        self.0.cancel();
        Ok(Response::new(plugin::Empty {}))
    }
}

fn routes(provider: Arc<Provider>, shutdown: CancellationToken) -> Routes {
    let service =
        ProviderServer::new(Server::new(provider)).max_decoding_message_size(LARGEST_MESSAGE);
    Routes::new(service).add_service(GrpcControllerServer::new(Controller(shutdown))).prepare()
}

async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    routes: Routes,
) -> io::Result<()> {
    hyper::server::conn::http2::Builder::new(TokioExecutor::new())
        .max_concurrent_streams(None)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes))
        .await
        .map_err(io::Error::other)
}
