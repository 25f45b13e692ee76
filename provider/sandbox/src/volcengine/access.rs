//! Signatures, and the temporary keys of roles.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
    time::{Duration, SystemTime},
};

use aws_lc_rs::{digest, hmac};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    error::{Refusal, Result, require},
    request::{Request, timestamp},
};
use crate::server::{Call, lock};

pub const ACCESS_KEY: &str = "AKLT-sandbox";
pub const SECRET_KEY: &str = "sandbox-secret-key";
/// The one role that can be assumed.
pub const ROLE: &str = "trn:iam::2100000000:role/sandbox";
/// The one token that the role's identity provider has issued.
pub const OIDC_TOKEN: &str = "sandbox-oidc-token";

const CLOCK_TOLERANCE: Duration = Duration::from_mins(15);
const SIGNING_HEADERS: [&str; 3] = ["x-content-sha256", "x-date", "x-security-token"];

/// The parts of an `Authorization` header.
pub struct Signature<'a> {
    key: &'a str,
    day: &'a str,
    pub region: &'a str,
    pub service: &'a str,
    headers: &'a str,
    digest: &'a str,
}

impl<'a> Signature<'a> {
    pub fn of(call: &'a Call) -> Option<Signature<'a>> {
        let fields = call.header("authorization")?.strip_prefix("HMAC-SHA256 ")?.split(',');
        let fields: HashMap<_, _> = fields.filter_map(|it| it.trim().split_once('=')).collect();
        let (headers, digest) = (*fields.get("SignedHeaders")?, *fields.get("Signature")?);
        match Vec::from_iter(fields.get("Credential")?.split('/'))[..] {
            [key, day, region, service, "request"] => {
                Some(Signature { key, day, region, service, headers, digest })
            }
            _ => None,
        }
    }

    /// Clients sign another spelling of the query than they send, so it is encoded anew.
    fn is_made_with(&self, secret: &str, call: &Call) -> bool {
        const ESCAPED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'~').remove(b'.').remove(b'_').remove(b'-');
        let sha256 = |data: &[u8]| hex::encode(digest::digest(&digest::SHA256, data));
        let sent = BTreeMap::from_iter(form_urlencoded::parse(call.query.as_bytes()));
        let pair = |pair: [&str; 2]| pair.map(|it| utf8_percent_encode(it, ESCAPED).to_string());
        let query = sent.iter().map(|(name, value)| pair([name, value]).join("="));

        let mut lines = vec![call.method.to_string(), call.path.clone()];
        lines.push(Vec::from_iter(query).join("&"));
        for name in self.headers.split(';') {
            lines.push(format!("{name}:{}", call.header(name).unwrap_or_default().trim()));
        }
        let body = call.body.as_deref().unwrap_or_default();
        lines.extend([String::new(), self.headers.to_owned(), sha256(body)]);

        let (Signature { day, region, service, .. }, stamp) = (self, call.header("x-date"));
        let message = format!(
            "HMAC-SHA256\n{}\n{day}/{region}/{service}/request\n{}",
            stamp.unwrap_or_default(),
            sha256(lines.join("\n").as_bytes()),
        );
        let mut key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        for part in [day, region, service, &"request"] {
            key = hmac::Key::new(hmac::HMAC_SHA256, hmac::sign(&key, part.as_bytes()).as_ref());
        }
        hex::decode(self.digest)
            .is_ok_and(|tag| hmac::verify(&key, message.as_bytes(), &tag).is_ok())
    }
}

/// Whether the user added the header, so that the request log should show that it came.
pub fn is_custom_header(name: &str) -> bool {
    name.starts_with("x-") && !SIGNING_HEADERS.contains(&name)
}

struct Session {
    secret: String,
    token: String,
    ends: SystemTime,
}

/// By the id of their access key.
#[derive(Default)]
pub struct Sessions(Mutex<HashMap<String, Session>>);

impl Sessions {
    pub fn authenticate(&self, call: &Call) -> Result<()> {
        let signature = Signature::of(call).ok_or_else(|| {
            Refusal::new(401, "MissingAuthenticationToken", "The request is not signed.")
        })?;
        let secret = match (signature.key, lock(&self.0).get(signature.key)) {
            (ACCESS_KEY, _) => SECRET_KEY.to_owned(),
            (_, Some(it)) if it.admits(call) => it.secret.clone(),
            (_, Some(_)) => {
                let message = "The session token is wrong or has expired.";
                return Err(Refusal::new(401, "InvalidSecretToken", message));
            }
            (key, None) => {
                let message = format!("The access key [{key}] is invalid.");
                return Err(Refusal::new(401, "InvalidAccessKey", message));
            }
        };
        let is_on_time = call.header("x-date").is_some_and(|stamp| is_recent(stamp, signature.day));
        require(is_on_time, "InvalidTimestamp", "X-Date is missing or too far from now.")?;
        let covers = |name| signature.headers.split(';').any(|each| each == name);
        if !(covers("host") && covers("x-date") && signature.is_made_with(&secret, call)) {
            let message = "The signature is not the one that the secret key gives.";
            return Err(Refusal::new(403, "SignatureDoesNotMatch", message));
        }
        Ok(())
    }

    pub fn assume_role(&self, action: &str, request: &Request) -> Result<Value> {
        match action {
            "AssumeRole" => {}
            "AssumeRoleWithOIDC" => {
                let is_issued = request.required("OIDCToken")? == OIDC_TOKEN;
                require(
                    is_issued,
                    "InvalidOIDCToken",
                    "The token is not the identity provider's.",
                )?;
            }
            _ => return Err(Refusal::not_simulated(format_args!("The action {action} of sts"))),
        }
        let (role, name) = (request.required("RoleTrn")?, request.required("RoleSessionName")?);
        if role != ROLE {
            return Err(Refusal::new(404, "RoleNotExist", format!("{role} does not exist.")));
        }
        let seconds = request.parsed("DurationSeconds")?.unwrap_or(3600);
        require((900..=43_200).contains(&seconds), "InvalidParameter", "DurationSeconds")?;
        // A policy is checked, but narrows nothing here.
        let policy = request.given("Policy").map(serde_json::from_str::<Value>).transpose();
        policy.map_err(|_| Refusal::malformed("Policy"))?;
        request.refuse_unread()?;

        let [key, secret, token] = ["AKTP", "", "STS"]
            .map(|prefix| format!("{prefix}{}", uuid::Uuid::new_v4().as_simple()));
        let ends = request.now + Duration::from_secs(seconds);
        let credentials = json!({
            "AccessKeyId": key,
            "SecretAccessKey": secret,
            "SessionToken": token,
            "CurrentTime": request.timestamp(),
            "ExpiredTime": timestamp(ends),
        });
        lock(&self.0).insert(key, Session { secret, token, ends });
        Ok(
            json!({ "Credentials": credentials, "AssumedRoleUser": { "Trn": format!("{role}/{name}") } }),
        )
    }

    pub fn expire_all(&self) {
        lock(&self.0).values_mut().for_each(|session| session.ends = SystemTime::UNIX_EPOCH);
    }
}

impl Session {
    fn admits(&self, call: &Call) -> bool {
        call.header("x-security-token") == Some(&self.token) && SystemTime::now() < self.ends
    }
}

/// Stamps such as `20250304T050607Z` sort by time.
fn is_recent(stamp: &str, day: &str) -> bool {
    let now = SystemTime::now();
    let [earliest, latest] = [now - CLOCK_TOLERANCE, now + CLOCK_TOLERANCE]
        .map(|time| humantime::format_rfc3339_seconds(time).to_string().replace([':', '-'], ""));
    (earliest.as_str()..=latest.as_str()).contains(&stamp) && stamp.get(..8) == Some(day)
}
