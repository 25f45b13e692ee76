//! Logins, by API token or by password and ticket.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant, SystemTime},
};

use anyhow::anyhow;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::{Access, Account, split_token_id};
use crate::proxmox::{
    error::{Error, Result},
    format::{PRIVILEGE, REALM},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};
use crate::server::{Call, lock};

/// The user that the simulated cluster starts with, who may do everything.
pub const USERNAME: &str = "root@pam";
/// The password of [`USERNAME`].
pub const PASSWORD: &str = "ironbridge-sandbox-password";
/// An API token of [`USERNAME`].
pub const API_TOKEN: &str = "root@pam!sandbox=5a4db0c5-0000-4000-8000-1a0b41d6e000";

const TICKET_PATH: &str = "/access/ticket";
const TICKET_LIFETIME: Duration = Duration::from_secs(2 * 60 * 60);

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, TICKET_PATH, |_, _| Ok(Outcome::Data(Value::Null))),
        Route::new(Method::POST, TICKET_PATH, log_in).takes([
            Param::string("username").max_length(64).required(),
            Param::string("password").required(),
            Param::formatted("realm", REALM).max_length(32),
            Param::string("otp"),
            Param::boolean("new-format"),
            Param::string("tfa-challenge"),
            Param::string("path").max_length(64).requires("privs"),
            Param::formatted("privs", PRIVILEGE.list()).max_length(64).requires("path"),
        ]),
    ]
}

fn log_in(context: &Context, mut params: Params) -> Result<Outcome> {
    if let Some(name) = ["tfa-challenge", "path"].iter().find(|name| params.text(name).is_some()) {
        return Err(Error::not_simulated(&format!("A login with '{name}'")));
    }
    let mut username = params.take("username");
    if let Some(realm) = params.text("realm").filter(|_| !username.contains('@')) {
        username = format!("{username}@{realm}");
    }
    let (password, logins) = (params.take("password"), context.logins);
    // A live ticket serves as the password: that is how a client renews it.
    let is_renewal = logins.holder(&password) == Some(&username);
    let user = context.cluster.access.usable_user(&username);
    if !user.is_some_and(|user| is_renewal || user.has_secret(&password)) {
        return Err(Error::Status(StatusCode::UNAUTHORIZED, "authentication failure\n".into()));
    }
    let now = now();
    Ok(Outcome::Data(json!({
        "username": username,
        "ticket": logins.tickets.issue(&format!("PVE:{username}:{now:08X}::"))?,
        "CSRFPreventionToken": logins.csrf_tokens.issue(&format!("{now:08X}:"))?,
        "clustername": "sandbox",
        "cap": {},
    })))
}

pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Access {
    fn usable_user(&self, id: &str) -> Option<&Account> {
        self.users.get(id).filter(|user| user.is_usable())
    }

    /// The id in `ID=SECRET`, if that token may log in.
    fn admit_token<'a>(&self, credential: &'a str) -> Option<&'a str> {
        let (id, secret) = credential.rsplit_once('=')?;
        self.usable_user(split_token_id(id)?.0)?;
        self.tokens.get(id).filter(|token| token.is_usable() && token.has_secret(secret))?;
        Some(id)
    }
}

/// What password logins have issued. Any CSRF token goes with any ticket.
#[derive(Default)]
pub struct Logins {
    tickets: Issued,
    csrf_tokens: Issued,
}

impl Logins {
    /// Returns the user or token that the request comes from, which is nobody for a login.
    pub fn authenticate(&self, call: &Call, path: &str, access: &Access) -> Result<String> {
        if path == TICKET_PATH {
            return Ok(String::new());
        }
        let ticket = credential(call, "cookie", "PVEAuthCookie")
            .or_else(|| credential(call, "authorization", "PVEAuthCookie"));
        let has_csrf_token = || {
            call.header("csrfpreventiontoken").is_some_and(|token| self.csrf_tokens.is_live(token))
        };
        // A ticket, even a stale one, hides a token that comes with it.
        let token = credential(call, "authorization", "PVEAPIToken");
        let caller = match (&ticket, &token) {
            (None, None) => return Err(Error::Unauthenticated("No ticket")),
            (None, Some(token)) => access.admit_token(token),
            (Some(ticket), _) => self.holder(ticket).filter(|it| access.usable_user(it).is_some()),
        };
        let caller = caller.ok_or(Error::Unauthenticated("Authentication failed!"))?;
        if ticket.is_some() && call.method != Method::GET && !has_csrf_token() {
            return Err(Error::Unauthenticated("Permission denied - invalid csrf token"));
        }
        Ok(caller.to_owned())
    }

    /// The user of a live ticket.
    fn holder<'a>(&self, ticket: &'a str) -> Option<&'a str> {
        ticket.split(':').nth(1).filter(|_| self.tickets.is_live(ticket))
    }

    pub fn expire_all(&self) {
        lock(&self.tickets.0).clear();
        lock(&self.csrf_tokens.0).clear();
    }
}

/// The value of `NAME=VALUE` or `NAME VALUE` in a header, percent-decoded.
fn credential(call: &Call, header: &str, name: &str) -> Option<String> {
    let mut entries = call.header(header)?.split(';');
    let value =
        entries.find_map(|entry| entry.trim().strip_prefix(name)?.strip_prefix(['=', ' ']))?;
    (!value.is_empty()).then(|| percent_decode_str(value).decode_utf8_lossy().into_owned())
}

/// Random secrets, each with its time of issue.
#[derive(Default)]
struct Issued(Mutex<HashMap<String, Instant>>);

impl Issued {
    fn issue(&self, prefix: &str) -> anyhow::Result<String> {
        let mut random = [0; 32];
        aws_lc_rs::rand::fill(&mut random).map_err(|_| anyhow!("no random numbers"))?;
        // Real tickets hold `+`, `/` and `=`, which trip a client that escapes them wrongly.
        let secret = format!("{prefix}+/+/{}", BASE64_STANDARD.encode(random));
        lock(&self.0).insert(secret.clone(), Instant::now());
        Ok(secret)
    }

    fn is_live(&self, secret: &str) -> bool {
        lock(&self.0).get(secret).is_some_and(|issued| issued.elapsed() < TICKET_LIFETIME)
    }
}
