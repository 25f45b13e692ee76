//! Proves who we are: by token, or by a ticket that is renewed before it runs out.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ironbridge_core::http::secret_header;
use ironbridge_core::prelude::*;
use percent_encoding::percent_decode_str;
use reqwest::header::{AUTHORIZATION, COOKIE, HeaderMap, HeaderName};
use reqwest::{Method, StatusCode};
use tokio::sync::Mutex;

use super::{Api, Form, reply};
use crate::settings::Settings;

/// Half of a ticket's life.
const RENEW_AFTER: Duration = Duration::from_hours(1);
pub const ROOT_USER: &str = "root@pam";

pub struct Login {
    credentials: Credentials,
    /// One lock for all, so that waiting requests share one login. A refusal is kept too, or
    /// each of hundreds of resources would wait three seconds for its own.
    ticket: Mutex<Result<Option<Ticket>>>,
}

enum Credentials {
    Token(Secret),
    Ticket { username: Option<String> },
    Password { username: String, password: Secret, otp: Option<String> },
}

#[derive(Clone, Deserialize)]
struct Ticket {
    ticket: Secret,
    #[serde(rename = "CSRFPreventionToken")]
    csrf_token: Secret,
    #[serde(rename = "NeedTFA")]
    second_factor: Option<serde_json::Value>,
    #[serde(skip, default = "SystemTime::now")]
    issued: SystemTime,
}

impl Login {
    pub fn new(settings: Settings) -> Result<Self> {
        let (credentials, ticket) = match settings {
            Settings { api_token: Some(token), .. } => (Credentials::Token(checked(token)?), None),
            Settings {
                auth_ticket: Some(ticket), csrf_prevention_token: Some(csrf_token), ..
            } => {
                let decoded = percent_decode_str(ticket.expose()).decode_utf8_lossy();
                let username = decoded.split(':').nth(1).map(str::to_owned);
                (Credentials::Ticket { username }, Some(Ticket::given(ticket, csrf_token)))
            }
            Settings { username: Some(username), password: Some(password), otp, .. } => {
                if !username.contains('@') {
                    let reason = "The user name must include its realm, as in root@pam.";
                    return Err(Error::new(reason).at("username"));
                }
                (Credentials::Password { username, password, otp }, None)
            }
            _ => {
                return Err(Error::new("There are no complete credentials.").next_step(
                    "Set `api_token` (PROXMOX_VE_API_TOKEN), or `username` and `password`, \
                     or `auth_ticket` and `csrf_prevention_token`.",
                ));
            }
        };
        Ok(Self { credentials, ticket: Mutex::new(Ok(ticket)) })
    }

    /// The headers for a request. `rejected` are those that just got a 401, if any.
    pub(super) fn proof<'r>(
        &'r self,
        api: &'r Api,
        call: &'r Call,
        rejected: Option<&'r HeaderMap>,
    ) -> Pending<'r, HeaderMap> {
        Box::pin(async move {
            let mut kept = call.waiting_for("the login", self.ticket.lock()).await?;
            let mut ticket = kept.clone()?;
            if let Credentials::Token(token) = &self.credentials {
                if rejected.is_some() {
                    *kept = Err(self.refusal());
                    return Err(self.refusal());
                }
                return Ok(HeaderMap::from_iter([(
                    AUTHORIZATION,
                    secret_header("PVEAPIToken=", token)?,
                )]));
            }
            // Another request may have replaced the rejected ticket already.
            ticket.take_if(|ticket| ticket.headers().ok().as_ref() == rejected);
            if let Some(aging) = ticket.take_if(|ticket| ticket.is_aging()) {
                ticket = request_ticket(api, call, &aging.renewal()).await?;
            }
            if let (None, Credentials::Password { username, password, otp }) =
                (&ticket, &self.credentials)
            {
                let form =
                    Form::default().with("username", username).with("password", password.expose());
                ticket = request_ticket(api, call, &form.with_some("otp", otp.as_ref())).await?;
            }
            let usable = ticket.ok_or_else(|| self.refusal()).and_then(Ticket::complete);
            *kept = usable.clone().map(Some);
            usable?.headers()
        })
    }

    pub fn is_by_token(&self) -> bool {
        matches!(self.credentials, Credentials::Token(_))
    }

    /// The user of a login by password or ticket. An API token never counts as its user.
    pub fn username(&self) -> Option<&str> {
        match &self.credentials {
            Credentials::Token(_) => None,
            Credentials::Ticket { username } => username.as_deref(),
            Credentials::Password { username, .. } => Some(username),
        }
    }

    /// Whether Proxmox lets this login change root-only options.
    pub fn is_root(&self) -> bool {
        self.username() == Some(ROOT_USER)
    }

    /// Whether logging in spends a one-time code, which a plan's checks must leave to the apply.
    pub fn is_single_use(&self) -> bool {
        matches!(self.credentials, Credentials::Password { otp: Some(_), .. })
    }

    /// Our own password, which Proxmox demands of all but root before it changes anybody's.
    pub fn confirmation(&self) -> Option<&Secret> {
        match &self.credentials {
            Credentials::Password { username, password, .. } if username != ROOT_USER => {
                Some(password)
            }
            _ => None,
        }
    }

    pub fn refusal(&self) -> Error {
        let (what, advice) = match &self.credentials {
            Credentials::Token(_) => {
                ("API token", "Check its name and secret, and that it has not expired.")
            }
            Credentials::Ticket { .. } => {
                ("ticket", "A ticket lasts two hours: log in again for a new one.")
            }
            Credentials::Password { .. } => {
                ("user name and password", "Check both, and the realm.")
            }
        };
        Error::new(format!("Proxmox answered 401: it does not accept the {what}."))
            .next_step(advice)
    }
}

/// Gives `None` if Proxmox refuses the credentials.
async fn request_ticket(api: &Api, call: &Call, form: &Form) -> Result<Option<Ticket>> {
    let attempt = || async {
        let reply = api
            .send(call, Effect::Read, Method::POST, "access/ticket", form, HeaderMap::new())
            .await?;
        (reply.status != StatusCode::UNAUTHORIZED).then(|| reply::data(&reply)).transpose()
    };
    // However the login failed, the request that needed it was certainly not sent.
    call.retry(Effect::Read, attempt).await.map_err(Error::certain)
}

impl Ticket {
    /// A ticket reads `PVE:user@realm:TIME::signature`, with the time in hexadecimal.
    fn given(ticket: Secret, csrf_token: Secret) -> Self {
        let seconds =
            ticket.expose().split(':').nth(2).and_then(|hex| u32::from_str_radix(hex, 16).ok());
        let issued = seconds.map(|seconds| UNIX_EPOCH + Duration::from_secs(seconds.into()));
        Self {
            ticket,
            csrf_token,
            second_factor: None,
            issued: issued.unwrap_or_else(SystemTime::now),
        }
    }

    fn is_aging(&self) -> bool {
        self.issued.elapsed().is_ok_and(|age| age > RENEW_AFTER)
    }

    /// A valid ticket serves as its user's password, and needs no second factor.
    fn renewal(&self) -> Form {
        let ticket = self.ticket.expose().trim();
        Form::default().with_some("username", ticket.split(':').nth(1)).with("password", ticket)
    }

    fn complete(self) -> Result<Self> {
        match self.second_factor {
            None => Ok(self),
            Some(_) => Err(Error::new("Proxmox asks for a second factor for this user.")
                .next_step("Log in with `api_token`, which needs none.")),
        }
    }

    fn headers(&self) -> Result<HeaderMap> {
        Ok(HeaderMap::from_iter([
            (COOKIE, secret_header("PVEAuthCookie=", &self.ticket)?),
            (HeaderName::from_static("csrfpreventiontoken"), secret_header("", &self.csrf_token)?),
        ]))
    }
}

fn checked(token: Secret) -> Result<Secret> {
    let secret = token
        .expose()
        .split_once('@')
        .and_then(|(_, rest)| rest.split_once('!')?.1.split_once('='));
    if secret.is_some_and(|(_, secret)| !secret.is_empty()) {
        return Ok(token);
    }
    Err(Error::new("The API token must have the form user@realm!name=secret.").at("api_token"))
}
