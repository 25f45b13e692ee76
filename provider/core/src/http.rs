//! Sends one HTTP request and says, if it fails, whether the cloud may have acted on it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{ClientBuilder, Request, Response, StatusCode};
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::{Call, Effect, Error, Pending, Realm, Result, Secret};

/// Far above any real reply, and low enough to refuse an endless one quickly.
const LARGEST_REPLY: usize = 64 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// How long a server may stay silent once it has the request.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);
/// Gives the simulation, which answers at once, another such limit in seconds.
pub const SILENCE_VARIABLE: &str = "IRONBRIDGE_SANDBOX_SILENCE";
/// Below the five seconds after which Proxmox hangs up, so that no write races the hang-up.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);

type Customise = Box<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>;

/// A connection pool that never repeats or redirects a request by itself.
pub struct Http {
    /// Built at the first request, since loading the system's certificates is slow.
    client: OnceLock<Result<reqwest::Client>>,
    customise: Customise,
    realm: Realm,
    was_reached: AtomicBool,
}

pub struct Reply {
    pub status: StatusCode,
    /// The status line's text, where some servers put their only explanation.
    pub reason: String,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Http {
    pub fn new(
        realm: &Realm,
        customise: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> Self {
        Self {
            client: OnceLock::new(),
            customise: Box::new(customise),
            realm: realm.clone(),
            was_reached: AtomicBool::new(false),
        }
    }

    /// The client, for building requests to [`Http::send`].
    pub fn client(&self) -> Result<&reqwest::Client> {
        let build = || {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("ironbridge/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(SILENCE_TIMEOUT)
                .pool_idle_timeout(IDLE_TIMEOUT);
            let builder = (self.customise)(builder);
            let builder = match &self.realm {
                Realm::Real => builder.proxy(crate::proxy::from_environment(&self.realm)?),
                Realm::Sandbox(variables) => {
                    let seconds = variables.get(SILENCE_VARIABLE).and_then(|it| it.parse().ok());
                    let limit = seconds.map(Duration::from_secs).into_iter();
                    // No public authority vouches for it, so theirs need not be loaded.
                    limit.fold(builder.no_proxy().tls_certs_only([]), ClientBuilder::read_timeout)
                }
            };
            builder
                .build()
                .map_err(|error| Error::new(format!("Cannot set up HTTPS: {}.", cause(&error))))
        };
        self.client.get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// Sends the request once. Any status is a reply. A write is not started after Ctrl-C, and is
    /// not abandoned once started.
    pub fn send<'r>(
        &'r self,
        call: &'r Call,
        effect: Effect,
        request: reqwest::Result<Request>,
    ) -> Pending<'r, Reply> {
        Box::pin(async move {
            let (request, origin) = self.admit(request)?;
            // The query is left out: some APIs take passwords there.
            let label = format!("{} {origin}{}", request.method(), request.url().path());
            let started = Instant::now();
            let exchange = self.exchange(request, &origin);
            let reply = if effect == Effect::Read {
                call.waiting_for(&origin, exchange).await?
            } else {
                call.waiting_for("the write to start", async {}).await?;
                exchange.await
            };
            reply.iter().for_each(|_| call.heard_from_cloud());
            let status =
                reply.as_ref().map_or("no reply".to_owned(), |reply| reply.status.to_string());
            log::debug!("{label}: {status} after {} ms", started.elapsed().as_millis());
            reply
        })
    }

    /// Sends a read whose reply may be too large to hold. Only a success is a reply.
    pub(crate) async fn open(&self, request: reqwest::Result<Request>) -> Result<Response> {
        let (request, origin) = self.admit(request)?;
        let sent = self.client()?.execute(request).await;
        let response = sent.map_err(|error| self.failure(error, &origin))?;
        let (status, reason) = (response.status(), reason(&response));
        if status != StatusCode::OK {
            let reply = Reply { status, reason, headers: response.headers().clone(), body: vec![] };
            return Err(reply.classify(Error::new(format!("{origin} answered {status}."))));
        }
        Ok(response)
    }

    /// The request and its origin, if it may be sent.
    fn admit(&self, request: reqwest::Result<Request>) -> Result<(Request, String)> {
        let request = request.map_err(|error| {
            Error::new(format!("Cannot build the request: {}.", cause(&error.without_url())))
        })?;
        let origin = request.url().origin().ascii_serialization();
        if self.realm.is_sandbox() && request.url().host_str() != Some("127.0.0.1") {
            return Err(Error::new(format!("{origin} is outside the sandbox.")));
        }
        Ok((request, origin))
    }

    async fn exchange(&self, request: Request, origin: &str) -> Result<Reply> {
        let failed = |error| self.failure(error, origin);
        let mut response = self.client()?.execute(request).await.map_err(failed)?;
        self.was_reached.store(true, Ordering::Relaxed);
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > LARGEST_REPLY {
                return Err(Error::new(format!("{origin} sent a reply of more than 64 MiB.")));
            }
            body.extend_from_slice(&chunk);
        }
        // Half a refusal would be taken for a proxy's, which is final.
        let is_cut = || serde_json::from_slice::<IgnoredAny>(&body).is_err_and(|it| it.is_eof());
        if !response.status().is_success() && body.starts_with(b"{") && is_cut() {
            let reason = format!("The reply from {origin} ({}) breaks off.", response.status());
            return Err(Error::new(reason).uncertain());
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Reply { status: response.status(), reason: reason(&response), headers, body })
    }

    fn failure(&self, error: reqwest::Error, origin: &str) -> Error {
        let error = error.without_url();
        let cause = cause(&error);
        match tls_error(&error) {
            _ if !error.is_connect() => Error::new(format!(
                "The connection to {origin} broke before its reply was complete: {cause}."
            ))
            .uncertain(),
            Some(rustls::Error::InvalidCertificate(_)) => Error::new(format!(
                "The TLS certificate of {origin} is not trusted: {cause}."
            ))
            .with_code(UNTRUSTED_CERTIFICATE)
            .next_step(
                "Add its authority to the system's trust store, or name it in SSL_CERT_FILE.",
            ),
            Some(_) => Error::new(format!("Cannot agree on TLS with {origin}: {cause}."))
                .next_step("Check the endpoint's scheme and port, and the TLS version."),
            None => {
                let error = Error::new(format!("Cannot connect to {origin}: {cause}.")).next_step(
                    "Check the endpoint, and that the service is up and reachable from here.",
                );
                // A server that answered before is probably restarting; else the address is wrong.
                if self.was_reached.load(Ordering::Relaxed) { error.transient() } else { error }
            }
        }
    }
}

/// The code of the error for a certificate that does not verify.
pub const UNTRUSTED_CERTIFICATE: &str = "untrusted certificate";

impl Reply {
    /// Reads a successful reply. One that is not the expected JSON, such as a proxy's page, says
    /// nothing about whether the cloud acted.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            if error.to_string().starts_with("recursion limit") {
                return Error::new("The reply is nested more than 128 levels deep.");
            }
            // serde's own message may quote the body, and with it a secret.
            let (status, line, column) = (self.status, error.line(), error.column());
            Error::new(format!(
                "The reply ({status}) is not the JSON expected, at {line}:{column}."
            ))
            .uncertain()
        })
    }

    /// Marks the error made from this reply with what its status says about trying again.
    pub fn classify(&self, error: Error) -> Error {
        let error = error.retry_after(self.retry_after());
        match self.status.as_u16() {
            429 => error.throttled(),
            408 => error.transient(),
            500 | 502..=504 => error.uncertain(),
            _ => error,
        }
    }

    fn retry_after(&self) -> Option<Duration> {
        let text = self.headers.get(RETRY_AFTER)?.to_str().ok()?;
        let until_date =
            || httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
        text.parse().ok().map(Duration::from_secs).or_else(until_date)
    }
}

/// Escapes text so that it stays one segment of a URL's path.
pub fn path_segment(text: &str) -> Result<String> {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b':');
    match text {
        // No escaping keeps these from addressing another object.
        "" | "." | ".." => Err(Error::new(format!("{text:?} is not a valid name."))),
        _ => Ok(utf8_percent_encode(text, ESCAPED).to_string()),
    }
}

/// A header value that is left out of any debug output.
pub fn secret_header(prefix: &str, secret: &Secret) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("{prefix}{}", secret.expose().trim()))
        .map_err(|_| Error::new("A credential holds a line break or another control character."))?;
    value.set_sensitive(true);
    Ok(value)
}

fn reason(response: &Response) -> String {
    match response.extensions().get::<hyper::ext::ReasonPhrase>() {
        Some(phrase) => String::from_utf8_lossy(phrase.as_bytes()).into_owned(),
        None => response.status().canonical_reason().unwrap_or_default().to_owned(),
    }
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    // An I/O error's `source` skips the error that it wraps.
    std::iter::successors(Some(error), |error| match error.downcast_ref::<std::io::Error>() {
        Some(io) => io.get_ref().map(|inner| inner as _),
        None => error.source(),
    })
}

/// The innermost cause, which is the one that users can act on.
fn cause(error: &reqwest::Error) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

fn tls_error(error: &reqwest::Error) -> Option<&rustls::Error> {
    causes(error).find_map(|cause| cause.downcast_ref())
}
