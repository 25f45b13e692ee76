//! Talks to the API of one cluster.

pub mod error_text;
mod lock;
mod login;
mod reply;
mod task;
mod tls;
mod upload;
mod wire;

use std::path::PathBuf;

use ironbridge_core::http::{Http, Reply, UNTRUSTED_CERTIFICATE, path_segment};
use ironbridge_core::prelude::*;
use ironbridge_core::{Locks, PerType, Realm, Turn};
use reqwest::header::HeaderMap;
use reqwest::{Method, StatusCode, Url};
use serde::de::DeserializeOwned;
pub use wire::{Entry, Form};

pub use self::lock::Lock;
use self::login::Login;
pub use self::login::ROOT_USER;
pub use self::reply::{ApiError, NO_SUCH_ROUTE};
pub use self::task::{SLOWEST_POLL, Task};
pub use self::tls::Tls;
use crate::guest::GuestIds;
use crate::settings::Settings;
use crate::ssh::Ssh;

pub struct Client {
    api: Api,
    tls: Tls,
    pub login: Login,
    locks: Locks,
    pub guest_ids: GuestIds,
    pub ssh: Ssh,
    pub realm: Realm,
    pub temporary_folder: PathBuf,
    /// What each kind of resource keeps between calls.
    pub kept: PerType,
}

/// The endpoint, without a login.
struct Api {
    http: Http,
    base: String,
}

impl Client {
    pub fn new(settings: Settings, realm: &Realm) -> Result<Self> {
        let base = format!("{}/api2/json", origin(settings.endpoint.as_deref())?);
        let tls = Tls::new(settings.min_tls.as_deref(), settings.insecure);
        let http = Http::new(realm, move |builder| tls.apply(builder));
        Ok(Self {
            api: Api { http, base },
            guest_ids: GuestIds::new(&settings.guest_ids)?,
            tls,
            realm: realm.clone(),
            temporary_folder: settings.tmp_dir.as_ref().map_or_else(std::env::temp_dir, Into::into),
            ssh: Ssh::new(&settings, realm)?,
            login: Login::new(settings)?,
            locks: Locks::default(),
            kept: PerType::default(),
        })
    }

    pub fn get<'r, T: DeserializeOwned + Send>(
        &'r self,
        call: &'r Call,
        path: &'r str,
        query: &'r Form,
    ) -> Pending<'r, T> {
        Box::pin(async move {
            call.retry(Effect::Read, || self.send(call, Method::GET, path, query)).await
        })
    }

    /// Sends a write in its turn. In the cluster, the loser of a race for `lock` sleeps a second.
    pub async fn write(
        &self,
        call: &Call,
        lock: Lock,
        method: Method,
        path: &str,
        form: &Form,
    ) -> Result<()> {
        self.write_for::<serde::de::IgnoredAny>(call, lock, method, path, form).await.map(drop)
    }

    /// A [`Client::write`] whose reply holds data.
    pub fn write_for<'r, T: DeserializeOwned + Send>(
        &'r self,
        call: &'r Call,
        lock: Lock,
        method: Method,
        path: &'r str,
        form: &'r Form,
    ) -> Pending<'r, T> {
        Box::pin(async move {
            let attempt = || self.write_once(call, &lock, method.clone(), path, form);
            call.retry(effect(&method), attempt).await
        })
    }

    /// One try of a write, for a caller that decides itself whether to send it again.
    pub fn write_once<'r, T: DeserializeOwned + Send>(
        &'r self,
        call: &'r Call,
        lock: &'r Lock,
        method: Method,
        path: &'r str,
        form: &'r Form,
    ) -> Pending<'r, T> {
        Box::pin(async move {
            let _turn = self.turn(call, lock).await?;
            self.send(call, method, path, form).await
        })
    }

    /// Takes `lock` for several requests, which must then be sent with [`Lock::None`].
    pub async fn turn(&self, call: &Call, lock: &Lock) -> Result<Option<Turn>> {
        match lock {
            Lock::None => Ok(None),
            _ => self.locks.take(call, &lock.to_string()).await.map(Some),
        }
    }

    async fn send<T: DeserializeOwned>(
        &self,
        call: &Call,
        method: Method,
        path: &str,
        form: &Form,
    ) -> Result<T> {
        let send = |proof| self.api.send(call, effect(&method), method.clone(), path, form, proof);
        self.logged_in(call, send).await
    }

    /// The data of a request, which `send` makes with the headers that prove our login.
    async fn logged_in<T: DeserializeOwned, F: Future<Output = Result<Reply>>>(
        &self,
        call: &Call,
        send: impl Fn(HeaderMap) -> F,
    ) -> Result<T> {
        let mut rejected = None;
        loop {
            let proof = self.login.proof(&self.api, call, rejected.as_ref()).await?;
            let reply = send(proof.clone()).await?;
            if reply.status != StatusCode::UNAUTHORIZED {
                return reply::data(&reply);
            }
            // Each 401 takes the server three seconds, so there is one new login and no loop.
            if rejected.replace(proof).is_some() {
                return Err(self.login.refusal());
            }
        }
    }
}

impl Api {
    async fn send(
        &self,
        call: &Call,
        effect: Effect,
        method: Method,
        path: &str,
        form: &Form,
        headers: HeaderMap,
    ) -> Result<Reply> {
        let has_body = matches!(method, Method::POST | Method::PUT);
        let request = self.http.client()?.request(method, format!("{}/{path}", self.base));
        let request = if has_body { request.form(form) } else { request.query(form) };
        self.http.send(call, effect, request.headers(headers).build()).await.map_err(|error| {
            match error.code() {
                Some(UNTRUSTED_CERTIFICATE) => error.next_step(
                    "Trust the cluster's authority, /etc/pve/pve-root-ca.pem, for instance by \
                     naming a copy in SSL_CERT_FILE; or set `insecure` to skip the check.",
                ),
                _ => error,
            }
        })
    }
}

/// The path of `rest` on a node.
pub fn node_path(node: &str, rest: &str) -> Result<String> {
    Ok(format!("nodes/{}/{rest}", path_segment(node)?))
}

fn effect(method: &Method) -> Effect {
    match *method {
        Method::GET => Effect::Read,
        Method::POST => Effect::Once,
        _ => Effect::Repeatable,
    }
}

/// Scheme, host and port of the endpoint. People also paste it with `/api2/json` or a GUI link.
fn origin(endpoint: Option<&str>) -> Result<String> {
    let endpoint = endpoint.ok_or_else(|| {
        Error::new("There is no endpoint.")
            .at("endpoint")
            .next_step("Set `endpoint` or PROXMOX_VE_ENDPOINT.")
    })?;
    let url = Url::parse(endpoint).ok().filter(|url| url.scheme() == "https");
    url.map(|url| url.origin().ascii_serialization()).ok_or_else(|| {
        Error::new("The endpoint must be an HTTPS address, such as https://pve1.example.com:8006/.")
            .at("endpoint")
    })
}
