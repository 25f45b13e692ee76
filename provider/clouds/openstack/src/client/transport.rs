//! The connections to the cloud, as the TLS and logging settings shape them.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use ironbridge_core::Realm;
use ironbridge_core::http::{Http, Reply, UNTRUSTED_CERTIFICATE};
use ironbridge_core::prelude::*;
use reqwest::header::{ACCEPT, CACHE_CONTROL};
use reqwest::{Certificate, ClientBuilder, Identity, Method, RequestBuilder};

use super::reply::request_id;
use crate::login::Entry;
use crate::settings::Settings;

/// No reply comes while a body is going up, so only the operation's own timeout may end that.
const NEVER: Duration = Duration::from_hours(24 * 365);

pub struct Transport {
    http: Http,
    uploads: Http,
    pub(super) downloads: Http,
    forbids_caches: bool,
    logs: bool,
    max_retries: u32,
    /// Since the last reply.
    failed_connections: AtomicU32,
}

impl Transport {
    pub(super) fn new(settings: &Settings, entry: &Entry, realm: &Realm) -> Result<Self> {
        let tls = Tls::new(entry)?;
        let (for_uploads, for_downloads) = (tls.clone(), tls.clone());
        let redirects = ironbridge_core::stream::redirects(realm);
        Ok(Self {
            http: Http::new(realm, move |builder| tls.apply(builder)),
            uploads: Http::new(realm, move |builder| {
                for_uploads.apply(builder).read_timeout(NEVER)
            }),
            // Such a host may have a public certificate or one of the cloud's own.
            downloads: Http::new(realm, move |builder| {
                (redirects(builder)
                    .tls_certs_merge(for_downloads.authorities.iter().flatten().cloned()))
                .tls_danger_accept_invalid_certs(for_downloads.insecure)
            }),
            forbids_caches: settings.disable_no_cache_header != Some(true),
            logs: settings.enable_logging == Some(true) || realm.variable("OS_DEBUG").is_some(),
            max_retries: settings.max_retries.unwrap_or(0),
            failed_connections: AtomicU32::new(0),
        })
    }

    pub fn request(&self, method: Method, url: &str) -> Result<RequestBuilder> {
        let request = self.http.client()?.request(method, url).header(ACCEPT, "application/json");
        Ok(if self.forbids_caches { request.header(CACHE_CONTROL, "no-cache") } else { request })
    }

    /// Sends the request once. Any status is a reply.
    pub async fn send(
        &self,
        call: &Call,
        effect: Effect,
        request: RequestBuilder,
    ) -> Result<Reply> {
        let request = request.build();
        let built = request.as_ref().ok();
        let label = built.map(|built| format!("{} {}", built.method(), built.url()));
        let is_streamed =
            built.and_then(|built| built.body()).is_some_and(|it| it.as_bytes().is_none());
        let http = if is_streamed { &self.uploads } else { &self.http };
        let reply = http.send(call, effect, request).await.map_err(|error| self.explain(error))?;
        self.failed_connections.store(0, Ordering::Relaxed);
        if self.logs {
            let (label, id) = (label.unwrap_or_default(), request_id(&reply).unwrap_or("no id"));
            eprintln!("[DEBUG] OpenStack {label}: {} ({id})", reply.status);
        }
        Ok(reply)
    }

    fn explain(&self, error: Error) -> Error {
        if error.code() == Some(UNTRUSTED_CERTIFICATE) {
            return error.next_step(
                "Name the cloud's certificate authority in `cacert_file` or OS_CACERT, or set \
                 `insecure` to skip the check.",
            );
        }
        let may_retry = !error.is_uncertain()
            && self.failed_connections.fetch_add(1, Ordering::Relaxed) < self.max_retries;
        if may_retry { error.throttled() } else { error }
    }
}

#[derive(Clone)]
struct Tls {
    insecure: bool,
    authorities: Option<Vec<Certificate>>,
    identity: Option<Identity>,
}

impl Tls {
    fn new(entry: &Entry) -> Result<Self> {
        let identity = match (&entry.cert, &entry.key) {
            (Some(cert), key) => Some(identity(cert, key.as_ref())?),
            (None, Some(_)) => return Err(Error::new("There is a `key` but no `cert`.").at("cert")),
            (None, None) => None,
        };
        let authorities = entry.cacert.as_deref().map(authorities).transpose()?;
        Ok(Self { insecure: entry.verify == Some(false), authorities, identity })
    }

    fn apply(&self, mut builder: ClientBuilder) -> ClientBuilder {
        if let Some(authorities) = &self.authorities {
            builder = builder.tls_certs_only(authorities.clone());
        }
        if let Some(identity) = &self.identity {
            builder = builder.identity(identity.clone());
        }
        builder.tls_danger_accept_invalid_certs(self.insecure)
    }
}

fn authorities(cacert: &str) -> Result<Vec<Certificate>> {
    let found = Certificate::from_pem_bundle(pem(cacert, "cacert_file")?.as_bytes()).ok();
    found.filter(|found| !found.is_empty()).ok_or_else(|| {
        Error::new("`cacert_file` holds no certificate in PEM form.").at("cacert_file")
    })
}

/// Without a `key`, the certificate's file must hold it.
fn identity(cert: &str, key: Option<&Secret>) -> Result<Identity> {
    let key = key.map(|key| pem(key.expose(), "key")).transpose()?.unwrap_or_default();
    Identity::from_pem(format!("{}\n{key}", pem(cert, "cert")?).as_bytes()).map_err(|_| {
        Error::new("`cert` and `key` must be a certificate and its unencrypted key, in PEM form.")
            .at("cert")
    })
}

/// A setting holds either the text or the path of a file with it.
fn pem(given: &str, setting: &str) -> Result<String> {
    let text = if given.contains("-----BEGIN") {
        given.to_owned()
    } else {
        let in_home = given.strip_prefix("~/").zip(std::env::home_dir());
        let path = in_home.map_or(given.into(), |(rest, home)| home.join(rest));
        // The path is not shown: it might be a key that has lost its first line.
        let bytes = std::fs::read(path).map_err(|error| {
            Error::new(format!("Cannot read the file that `{setting}` names: {error}.")).at(setting)
        })?;
        String::from_utf8_lossy(&bytes).into_owned()
    };
    // Editors and heredocs add byte-order marks and indentation, which PEM parsers refuse.
    let lines = text.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    Ok(lines.collect::<Vec<_>>().join("\n"))
}
