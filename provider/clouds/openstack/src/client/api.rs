//! Single requests to one service.

use ironbridge_core::http::{Reply, secret_header};
use ironbridge_core::prelude::*;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::{Body, Method, RequestBuilder, StatusCode};
use serde_json::Value as Json;

use super::{Client, Refusal, Service, refusal};
use crate::login::Token;

/// One service in one region, during one call.
///
/// A `path` starts below the service's version, without a slash. Put whatever a user wrote through
/// [`super::Kind::at`] or [`ironbridge_core::http::path_segment`]. An empty reply is `null`.
#[derive(Clone, Copy)]
pub struct Api<'a> {
    pub client: &'a Client,
    pub call: &'a Call,
    pub region: Option<&'a str>,
    pub(super) service: Service,
    pub(super) microversion: Option<&'static str>,
    pub(super) parent: &'a str,
}

impl<'a> Api<'a> {
    /// Asks for a microversion. Take the lowest that serves: newer ones change shapes.
    pub fn at(self, microversion: &'static str) -> Self {
        Self { microversion: Some(microversion), ..self }
    }

    /// Puts `parent`, which ends in a slash, before every path.
    pub fn below(self, parent: &'a str) -> Self {
        Self { parent, ..self }
    }

    /// Another service in the same region.
    pub fn of(self, service: Service) -> Self {
        Self { service, microversion: None, parent: "", ..self }
    }

    pub async fn get(self, path: &str) -> Result<Json> {
        self.send(Effect::Read, Method::GET, path, |request| request).await
    }

    /// Gives `None` only for the service's own not-found.
    pub async fn find(self, path: &str) -> Result<Option<Json>> {
        self.get(path).await.unless_missing()
    }

    /// Never sent again once it may have arrived.
    pub async fn post(self, path: &str, body: &Json) -> Result<Json> {
        self.send(Effect::Once, Method::POST, path, |request| request.json(body)).await
    }

    pub async fn put(self, path: &str, body: &Json) -> Result<Json> {
        self.send(Effect::Repeatable, Method::PUT, path, |request| request.json(body)).await
    }

    /// What is gone already is no error.
    pub async fn delete(self, path: &str) -> Result<()> {
        self.delete_as(Effect::Repeatable, path).await
    }

    /// The same, with [`Effect::Once`] for a removal that the service would refuse to begin twice.
    pub async fn delete_as(self, effect: Effect, path: &str) -> Result<()> {
        self.send(effect, Method::DELETE, path, |request| request).await.unless_missing().map(drop)
    }

    /// Any request, repeated as far as `effect` allows. `complete` adds its query, body or headers.
    pub fn send<'r>(
        self,
        effect: Effect,
        method: Method,
        path: &'r str,
        complete: impl Fn(RequestBuilder) -> RequestBuilder + Send + Sync + 'r,
    ) -> Pending<'r, Json>
    where
        Self: 'r,
    {
        Box::pin(async move {
            let complete = |request| std::future::ready(Ok(complete(request)));
            let attempt = || async {
                let reply = self.exchange(effect, &method, path, &complete).await?;
                // Nova accepts some actions with a page of text.
                let is_bare = reply.status == StatusCode::ACCEPTED && !reply.body.starts_with(b"{");
                if is_bare || reply.body.is_empty() { Ok(Json::Null) } else { reply.json() }
            };
            self.call.retry(effect, attempt).await
        })
    }

    /// Streams a body with PUT. `open` starts it from the beginning, and may give its length.
    /// Ctrl-C and the timeout break it off, so the object that it fills must be in state already.
    pub async fn upload<F>(self, path: &str, open: impl Fn() -> F) -> Result<()>
    where
        F: Future<Output = Result<(Body, Option<u64>)>>,
    {
        let complete = |request: RequestBuilder| async {
            let (body, length) = open().await?;
            let request = request.header(CONTENT_TYPE, "application/octet-stream").body(body);
            Ok(length.into_iter().fold(request, |it, length| it.header(CONTENT_LENGTH, length)))
        };
        let attempt = || self.exchange(Effect::Once, &Method::PUT, path, &complete);
        self.call.waiting_for("the upload", self.call.retry(Effect::Once, attempt)).await?.map(drop)
    }

    /// A request that is refused for its token has done nothing, so it goes once more with a new one.
    async fn exchange<F>(
        self,
        effect: Effect,
        method: &Method,
        path: &str,
        complete: &impl Fn(RequestBuilder) -> F,
    ) -> Result<Reply>
    where
        F: Future<Output = Result<RequestBuilder>>,
    {
        let Client { login, transport, .. } = self.client;
        let mut rejected = None;
        loop {
            let token = login.token(transport, self.call, rejected.as_ref()).await?;
            let request = complete(self.request(&token, method.clone(), path)?).await?;
            let reply = transport.send(self.call, effect, request).await?;
            if reply.status.is_success() {
                return Ok(reply);
            }
            if reply.status != StatusCode::UNAUTHORIZED || rejected.replace(token).is_some() {
                return Err(refusal(self.service, &reply));
            }
        }
    }

    fn request(self, token: &Token, method: Method, path: &str) -> Result<RequestBuilder> {
        let base = match self.client.endpoints.find(&token.catalog, self.service, self.region) {
            // Keystone is often listed in one region only, and we know where it is.
            Err(_) if self.service == Service::Identity => self.client.login.keystone.clone(),
            found => found?,
        };
        let mut request =
            (self.client.transport.request(method, &format!("{base}/{}{path}", self.parent))?)
                .header("X-Auth-Token", secret_header("", &token.id)?);
        if let Some(version) = self.microversion {
            let name = self.service.header_name();
            request = request.header("OpenStack-API-Version", format!("{name} {version}"));
        }
        Ok(request)
    }
}
