//! Sockets, TLS and HTTP/1.1: from a connection to [`Call`]s, and from [`Reply`]s back.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use bytes::Bytes;
use http::{HeaderValue, header::CONNECTION};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, ext::ReasonPhrase, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use percent_encoding::percent_decode_str;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{Call, Cloud, Reply, Shared, exchange};

/// Accepting fails while the process is out of file descriptors; retrying at once would spin.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) async fn accept_all(
    listener: TcpListener,
    tls: Option<TlsAcceptor>,
    cloud: Arc<dyn Cloud>,
    shared: Arc<Shared>,
) {
    let serve = |socket| serve_socket(socket, tls.clone(), cloud.clone(), shared.clone());
    accept_each(listener, &shared, serve).await;
}

pub(super) async fn accept_each<F>(
    listener: TcpListener,
    shared: &Shared,
    serve: impl Fn(TcpStream) -> F,
) where
    F: Future<Output = anyhow::Result<()>> + Send + 'static,
{
    loop {
        match listener.accept().await {
            // A connection that fails concerns only its client, which sees the failure itself.
            Ok((socket, _)) => {
                shared.spawn(serve(socket));
            }
            Err(_) => sleep(ACCEPT_RETRY).await,
        }
    }
}

async fn serve_socket(
    socket: TcpStream,
    tls: Option<TlsAcceptor>,
    cloud: Arc<dyn Cloud>,
    shared: Arc<Shared>,
) -> anyhow::Result<()> {
    socket.set_nodelay(true)?;
    match tls {
        Some(tls) => {
            let stream = timeout(HANDSHAKE_TIMEOUT, tls.accept(socket)).await??;
            serve_http(stream, cloud, shared).await
        }
        None => serve_http(socket, cloud, shared).await,
    }
}

async fn serve_http(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    cloud: Arc<dyn Cloud>,
    shared: Arc<Shared>,
) -> anyhow::Result<()> {
    let transport = cloud.transport();
    let served = AtomicUsize::new(0);
    let service = service_fn(|request| {
        let (cloud, shared) = (cloud.clone(), shared.clone());
        let is_last =
            served.fetch_add(1, Ordering::Relaxed) + 1 >= transport.requests_per_connection;
        async move {
            let call = read_call(request, transport.body_limit).await?;
            // A task of its own, as a real server finishes a write whose client has left.
            let reply = shared.spawn(exchange::run(call, cloud, shared.clone())).await?;
            // On an error hyper closes the connection and sends nothing.
            let reply = reply.flatten().context("no reply is due")?;
            let close = is_last || (transport.close_on_error && reply.status.as_u16() >= 400);
            anyhow::Ok(to_response(reply, close))
        }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(transport.idle_timeout)
        .serve_connection(TokioIo::new(stream), service);
    Ok(connection.await?)
}

async fn read_call(request: http::Request<Incoming>, limit: usize) -> hyper::Result<Call> {
    let (head, mut incoming) = request.into_parts();
    // Even too large a body is read to its end: closing on unread data would reset the
    // connection, and the client might never see the refusal.
    let (mut kept, mut length) = (Vec::new(), 0);
    while let Some(frame) = incoming.frame().await {
        let Ok(data) = frame?.into_data() else { continue };
        length += data.len();
        kept.extend_from_slice(&data[..data.len().min(limit - kept.len())]);
    }
    let (body, start_of_large_body) = match length <= limit {
        true => (Some(kept.into()), Bytes::new()),
        false => (None, kept.into()),
    };
    Ok(Call {
        method: head.method,
        path: percent_decode_str(head.uri.path()).decode_utf8_lossy().into_owned(),
        query: head.uri.query().unwrap_or_default().to_owned(),
        headers: head.headers,
        body,
        start_of_large_body,
    })
}

fn to_response(reply: Reply, close: bool) -> http::Response<Full<Bytes>> {
    let mut response = http::Response::new(Full::new(reply.body));
    *response.status_mut() = reply.status;
    *response.headers_mut() = reply.headers;
    if close {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    if let Some(Ok(reason)) = reply.reason.map(ReasonPhrase::try_from) {
        response.extensions_mut().insert(reason);
    }
    response
}
