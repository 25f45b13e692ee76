//! Finds the credentials, logs in to Keystone, and keeps the token fresh.

mod clouds_yaml;
mod credentials;
mod entry;
mod token;

use ironbridge_core::http::secret_header;
use ironbridge_core::prelude::*;
use reqwest::{Method, StatusCode, Url};
use std::sync::Arc;
use tokio::sync::Mutex;

use self::credentials::Proof;
pub use self::entry::Entry;
pub use self::token::{CatalogEntry, Endpoint, Token};
use crate::client::{Service, Transport, refusal};

pub struct Login {
    /// Keystone's base URL, version included.
    pub keystone: String,
    proof: Proof,
    may_renew: bool,
    /// A refusal is kept too: each further try would count towards locking the account.
    current: Mutex<Option<Result<Arc<Token>>>>,
}

impl Login {
    pub fn new(entry: &Entry, allow_reauth: bool) -> Result<Self> {
        let keystone = keystone_url(entry.auth.auth_url.as_deref())?;
        let proof = entry.auth.proof(entry.auth_type.as_deref())?;
        let may_renew = allow_reauth && entry.auth.token.is_none();
        Ok(Self { keystone, proof, may_renew, current: Mutex::default() })
    }

    /// A token to use now. All who wait share one login, also after a service has `rejected` one.
    pub fn token<'r>(
        &'r self,
        transport: &'r Transport,
        call: &'r Call,
        rejected: Option<&'r Arc<Token>>,
    ) -> Pending<'r, Arc<Token>> {
        Box::pin(async move {
            let mut current = call.waiting_for("the login", self.current.lock()).await?;
            if let Some(token) = current.clone().transpose()? {
                let is_rejected = rejected.is_some_and(|rejected| Arc::ptr_eq(rejected, &token));
                match (is_rejected, self.may_renew) {
                    (true, false) => return Err(self.expiry()),
                    (false, may_renew) if !may_renew || !token.expires_soon() => return Ok(token),
                    _ => {}
                }
            }
            // A login changes nothing, so its doubts must not pass to the write that waits for it.
            let outcome = call.retry(Effect::Read, || self.log_in(transport, call)).await;
            let outcome = outcome.map(Arc::new).map_err(Error::certain);
            if outcome.as_ref().err().is_none_or(|error| error.code() == Some(REFUSED)) {
                *current = Some(outcome.clone());
            }
            outcome
        })
    }

    async fn log_in(&self, transport: &Transport, call: &Call) -> Result<Token> {
        let url = format!("{}/auth/tokens", self.keystone);
        let request = match &self.proof {
            Proof::Request { body, .. } => transport.request(Method::POST, &url)?.json(body),
            Proof::Token(token) => transport
                .request(Method::GET, &url)?
                .header("X-Auth-Token", secret_header("", token)?)
                .header("X-Subject-Token", secret_header("", token)?),
        };
        let reply = transport.send(call, Effect::Read, request).await?;
        if reply.status.is_success() {
            return Token::from_reply(&reply, self.proof.bare_token());
        }
        // Keystone quotes a request that it finds malformed, and clouds.yaml is unknown to the core.
        let error = refusal(Service::Identity, &reply);
        let reason = match self.proof.secret().expose() {
            secret if secret.len() >= 4 => error.to_string().replace(secret, "[secret]"),
            _ => error.to_string(),
        };
        let error = reply.classify(Error::new(format!("Cannot log in at {url}. {reason}")));
        Err(match reply.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                error.with_code(REFUSED).next_step(self.proof.advice())
            }
            StatusCode::NOT_FOUND => error.next_step(
                "Check that `auth_url` is Keystone's address, and that a token has not expired.",
            ),
            _ => error,
        })
    }

    fn expiry(&self) -> Error {
        Error::new("The token has expired or was revoked.").next_step(
            "Get a new one. A token is renewed only with `allow_reauth` on, and with a password \
             or an application credential to log in with.",
        )
    }
}

const REFUSED: &str = "login refused";

fn keystone_url(auth_url: Option<&str>) -> Result<String> {
    let auth_url = auth_url.map(str::trim).ok_or_else(|| {
        Error::new("There is no address to log in at.")
            .at("auth_url")
            .next_step("Set `auth_url` or OS_AUTH_URL, or name an entry of clouds.yaml in `cloud`.")
    })?;
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.password().is_none()
            && url.query().or(url.fragment()).is_none()
    };
    if !Url::parse(auth_url).is_ok_and(|url| is_plain(&url)) {
        let example = "https://keystone.example.com:5000/v3";
        return Err(Error::new(format!("`auth_url` must be like {example}.")).at("auth_url"));
    }
    if auth_url.trim_end_matches('/').ends_with("/v2.0") {
        return Err(Error::new("Keystone's API v2.0 is not supported.")
            .at("auth_url")
            .next_step("End the address in /v3."));
    }
    Ok(Service::Identity.base_url(auth_url))
}
