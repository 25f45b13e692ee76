//! A proxy on loopback that stands before a world's cloud and makes requests go wrong.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER, TRANSFER_ENCODING};
use http::{HeaderValue, Response, StatusCode};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::TokioIo;
use ironbridge_sandbox::Sandbox;
use regex_lite::{Captures, Regex};
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::ledger::Ledger;
use super::{Attack, Fault, Request, Script};
use crate::{World, block_on};

type Reply = Response<BoxBody<Bytes, io::Error>>;

pub struct Proxy {
    shared: Arc<Shared>,
    _stops: DropGuard,
}

struct Shared {
    client: reqwest::Client,
    /// Absent where the cloud is the lab.
    sandbox: Option<Arc<Sandbox>>,
    stop: CancellationToken,
    /// Our address for each of the cloud's.
    fronts: Mutex<BTreeMap<String, String>>,
    script: Mutex<Script>,
    /// The lab's services trust a token for minutes after its end, so the proxy refuses it for them.
    expired_tokens: Mutex<BTreeSet<HeaderValue>>,
    ledger: Ledger,
}

impl Proxy {
    /// Points the world's endpoints at the new proxy.
    pub fn before(world: &mut World) -> Self {
        let client = reqwest::Client::builder().no_proxy().tls_danger_accept_invalid_certs(true);
        let client = client.pool_idle_timeout(Duration::from_secs(2)).build().expect("it is plain");
        let shared = Arc::new(Shared {
            ledger: Ledger::new(client.clone()),
            client,
            sandbox: world.shared_sandbox(),
            stop: CancellationToken::new(),
            fronts: Mutex::default(),
            script: Mutex::default(),
            expired_tokens: Mutex::default(),
        });
        for (name, value) in &mut world.variables {
            if name.ends_with("_ENDPOINT") || name == "OS_AUTH_URL" {
                *value = block_on(async { shared.redirected(value, value.starts_with("https:")) });
            }
        }
        Self { _stops: shared.stop.clone().drop_guard(), shared }
    }

    /// Runs one operation, under attack or not, and tells what passed meanwhile.
    pub fn during<T>(&self, attack: Option<Attack>, operation: impl FnOnce() -> T) -> (T, Script) {
        *lock(&self.shared.script) = Script::of(attack);
        let result = operation();
        (result, std::mem::take(&mut *lock(&self.shared.script)))
    }

    /// What the cloud holds. On the lab, which others share, only what was made through this proxy.
    pub fn census(&self) -> BTreeSet<String> {
        match &self.shared.sandbox {
            Some(sandbox) => super::ledger::leaves(&sandbox.contents()),
            None => block_on(self.shared.ledger.survivors()),
        }
    }
}

impl Shared {
    /// `text` with a port of ours in place of each of the cloud's.
    fn redirected(self: &Arc<Self>, text: &str, is_tls: bool) -> String {
        static ADDRESS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"127\.0\.0\.1:[0-9]+").expect("it is valid"));
        let mut fronts = lock(&self.fronts);
        let front = |found: &Captures| match &found[0] {
            ours if fronts.values().any(|front| front == ours) => ours.to_owned(),
            back => fronts.entry(back.into()).or_insert_with(|| self.listen(back, is_tls)).clone(),
        };
        ADDRESS.replace_all(text, front).into_owned()
    }

    fn listen(self: &Arc<Self>, back: &str, is_tls: bool) -> String {
        let socket = tokio::net::TcpSocket::new_v4().expect("there are sockets left");
        socket.bind(([127, 0, 0, 1], 0).into()).expect("loopback has a free port");
        let listener = socket.listen(128).expect("it is bound");
        let front = listener.local_addr().expect("it is bound").to_string();
        let (this, origin) = (self.clone(), format!("http{}://{back}", ["", "s"][is_tls as usize]));
        self.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (shared, origin) = (this.clone(), origin.clone());
                this.spawn(async move {
                    stream.set_nodelay(true).ok();
                    if !is_tls {
                        shared.serve(stream, &origin).await;
                    } else if let Ok(stream) = TLS.accept(stream).await {
                        shared.serve(stream, &origin).await;
                    }
                });
            }
        });
        front
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(work));
    }

    async fn serve(self: &Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin, origin: &str) {
        let service = hyper::service::service_fn(|request: http::Request<Incoming>| async {
            let (head, body) = request.into_parts();
            let body = body.collect().await?.to_bytes();
            let (method, target, headers) = (head.method, head.uri.to_string(), head.headers);
            let exchange =
                self.clone().exchange(origin.into(), Request { method, target, headers, body });
            // A task of its own, since a cloud finishes a write whose client has left.
            let reply = tokio::spawn(self.stop.clone().run_until_cancelled_owned(exchange)).await?;
            // On an error hyper closes the connection and sends nothing.
            reply.flatten().ok_or_else(|| anyhow::anyhow!("no reply is due"))
        });
        let builder = hyper::server::conn::http1::Builder::new();
        builder.serve_connection(TokioIo::new(stream), service).await.ok();
    }

    fn exchange(
        self: Arc<Self>,
        origin: String,
        request: Request,
    ) -> futures_util::future::BoxFuture<'static, Option<Reply>> {
        Box::pin(async move {
            let aimed_at = lock(&self.script).admit(&request);
            let reply = match aimed_at {
                Some((place, attack)) => self.strike(&origin, &request, place, attack).await,
                None => Some(whole(self.forward(&origin, &request).await?)),
            };
            lock(&self.script).note_reply();
            reply
        })
    }

    async fn strike(
        self: &Arc<Self>,
        origin: &str,
        request: &Request,
        place: String,
        Attack { fault, interrupt, .. }: Attack,
    ) -> Option<Reply> {
        let note = || lock(&self.script).struck.push(place.clone());
        // These two take effect only on a request that carries a login, or starts a task.
        if !matches!(fault, Fault::ExpiredLogin | Fault::FailedTask) {
            note();
        }
        let forward = || self.forward(origin, request);
        let reply = match fault {
            Fault::Dropped => None,
            Fault::LostReply => forward().await.and(None),
            Fault::Throttled => {
                let mut reply = answer(429, "");
                reply.headers_mut().insert(RETRY_AFTER, 0.into());
                Some(reply)
            }
            Fault::Before(status) => Some(answer(status, "")),
            Fault::After(status) => forward().await.and(Some(answer(status, ""))),
            Fault::Page(status) => {
                let title = StatusCode::from_u16(status).expect("it is a status");
                let mut reply = answer(status, &format!("<html><h1>{title}</h1>nginx</html>"));
                reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/html"));
                Some(reply)
            }
            Fault::CutConnection => return forward().await.map(broken_off),
            Fault::CutBody => Some(forward().await?.map(|body| body.slice(..body.len() / 2))),
            Fault::Stall => {
                forward().await;
                std::future::pending().await
            }
            Fault::Interrupt => {
                tokio::task::spawn_blocking(move || interrupt()).await.ok()?;
                forward().await
            }
            Fault::ExpiredLogin => {
                match &self.sandbox {
                    Some(sandbox) => sandbox.expire_logins(),
                    None => lock(&self.expired_tokens).extend(token_of(request).cloned()),
                }
                forward().await.inspect(|reply| {
                    [401, 403].contains(&reply.status().as_u16()).then(note);
                })
            }
            Fault::FailedTask => match (&self.sandbox, request.unschedulable()) {
                (Some(sandbox), _) => {
                    let (reply, has_failed) = sandbox.with_failing_task(forward()).await;
                    has_failed.then(note);
                    reply
                }
                (None, Some(doomed)) => self.forward(origin, &doomed).await.inspect(|_| note()),
                (None, None) => forward().await,
            },
        };
        reply.map(whole)
    }

    /// `Host` stays as it is, since Volcengine's signatures cover it.
    async fn forward(self: &Arc<Self>, origin: &str, request: &Request) -> Option<Response<Bytes>> {
        if token_of(request).is_some_and(|token| lock(&self.expired_tokens).contains(token)) {
            return Some(answer(401, r#"{"error": {"code": 401, "message": "Log in again."}}"#));
        }
        let mut headers = request.headers.clone();
        headers.remove(TRANSFER_ENCODING);
        let url = format!("{origin}{}", request.target);
        if headers.remove(CONTENT_LENGTH).is_some() {
            headers.insert(CONTENT_LENGTH, request.body.len().into());
        }
        let sent = self.client.request(request.method.clone(), &url).headers(headers);
        let reply = sent.body(request.body.clone()).send().await.ok()?;
        let (mut head, body) = Response::from(reply).into_parts();
        let mut body = body.collect().await.ok()?.to_bytes();
        if request.is_login() {
            // Keystone's catalog says where the other services are.
            body = self.redirected(&String::from_utf8_lossy(&body), false).into();
        }
        if head.status.is_success() {
            self.ledger.note(origin, request, &body);
        }
        for name in [CONTENT_LENGTH, TRANSFER_ENCODING, CONNECTION] {
            head.headers.remove(name);
        }
        Some(Response::from_parts(head, body))
    }
}

static TLS: LazyLock<TlsAcceptor> = LazyLock::new(|| {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).expect("keys can be made");
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let ciphers = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(ciphers);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    Arc::new(config.with_single_cert(vec![own.cert.into()], key.into()).expect("they match")).into()
});

fn token_of(request: &Request) -> Option<&HeaderValue> {
    request.headers.get("x-auth-token")
}

fn answer(status: u16, body: &str) -> Response<Bytes> {
    Response::builder().status(status).body(body.to_owned().into()).expect("it is a status")
}

fn whole(reply: Response<Bytes>) -> Reply {
    reply.map(|body| Full::new(body).map_err(io::Error::other).boxed())
}

fn broken_off(reply: Response<Bytes>) -> Reply {
    reply.map(|body| {
        let half = stream::iter([Ok(Frame::data(body.slice(..body.len() / 2)))]);
        // The pause lets hyper send that half first.
        let end = stream::once(tokio::task::yield_now()).map(|()| Err(io::Error::other("cut")));
        BodyExt::boxed(StreamBody::new(half.chain(end)))
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}
