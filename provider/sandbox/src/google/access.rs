//! Google's logins: a fixed token, service account keys, and the three services that issue tokens.

use std::{
    collections::HashMap,
    sync::{Mutex, OnceLock},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use aws_lc_rs::{
    encoding::AsDer,
    rsa::{KeyPair, KeySize},
    signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey},
};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use http::StatusCode;
use serde_json::{Value, json};

use super::error::{Error, Result};
use crate::server::{Call, lock};

pub const ACCESS_TOKEN: &str = "ya29.ironbridge-sandbox";
pub const USER: &str = "user@example.com";
pub const REFRESH_TOKEN: &str = "1//ironbridge-sandbox-refresh";
pub const SERVICE_ACCOUNT: &str = "deployer@sandbox.iam.gserviceaccount.com";
/// What the simulated workload identity provider trusts.
pub const IDENTITY_TOKEN: &str = "ironbridge-sandbox-identity";

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const LIFETIME: Duration = Duration::from_hours(1);

#[derive(Default)]
pub struct Access {
    /// Who each token stands for.
    issued: Mutex<HashMap<String, String>>,
    /// Made when first asked for, since that is slow.
    key: OnceLock<KeyPair>,
}

impl Access {
    pub fn key_file(&self) -> Value {
        let key = self.key.get_or_init(|| KeyPair::generate(KeySize::Rsa2048).expect("RSA works"));
        let der = BASE64_STANDARD.encode(key.as_der().expect("a key has a DER form").as_ref());
        let lines: Vec<_> = der.as_bytes().chunks(64).map(String::from_utf8_lossy).collect();
        let label = "PRIVATE KEY-----";
        json!({
            "type": "service_account",
            "project_id": "sandbox",
            "client_email": SERVICE_ACCOUNT,
            "private_key_id": "1",
            "private_key": format!("-----BEGIN {label}\n{}\n-----END {label}\n", lines.join("\n")),
        })
    }

    /// Who sent the request.
    pub fn principal(&self, call: &Call) -> Result<String> {
        let token = call.header("authorization").and_then(|it| it.strip_prefix("Bearer "));
        let principal = token.and_then(|token| match token {
            ACCESS_TOKEN => Some(USER.to_owned()),
            _ => lock(&self.issued).get(token).cloned().or_else(|| self.signer_of(token)),
        });
        principal.ok_or_else(Error::unauthenticated)
    }

    /// OAuth's and the Security Token Service's endpoint. They refuse in OAuth's own form.
    pub fn grant(&self, form: &Value) -> (StatusCode, Value) {
        let principal = match form["grant_type"].as_str().unwrap_or_default() {
            "refresh_token" if form["refresh_token"] == REFRESH_TOKEN => USER.to_owned(),
            "urn:ietf:params:oauth:grant-type:token-exchange"
                if form["subject_token"] == IDENTITY_TOKEN =>
            {
                format!("principal:{}", form["audience"].as_str().unwrap_or_default())
            }
            _ => return (StatusCode::BAD_REQUEST, json!({ "error": "invalid_grant" })),
        };
        let granted = json!({
            "access_token": self.issue(principal),
            "issued_token_type": "urn:ietf:params:oauth:token-type:access_token",
            "token_type": "Bearer",
            "expires_in": LIFETIME.as_secs(),
        });
        (StatusCode::OK, granted)
    }

    /// IAM's `generateAccessToken`. Anyone who is logged in may act as any account.
    pub fn impersonate(&self, account: &str, body: &Value) -> Result<Value> {
        let list = |name: &str| body[name].as_array().cloned().unwrap_or_default();
        let is_full = |name: &Value| {
            name.as_str().is_some_and(|it| it.starts_with("projects/-/serviceAccounts/"))
        };
        if list("scope").is_empty() || !list("delegates").iter().all(is_full) {
            return Err(Error::invalid("Request contains an invalid argument."));
        }
        let expires = humantime::format_rfc3339_seconds(SystemTime::now() + LIFETIME).to_string();
        Ok(json!({ "accessToken": self.issue(account.to_owned()), "expireTime": expires }))
    }

    pub fn expire(&self) {
        lock(&self.issued).clear();
    }

    fn issue(&self, principal: String) -> String {
        let token = format!("ya29.{}", uuid::Uuid::new_v4());
        lock(&self.issued).insert(token.clone(), principal);
        token
    }

    /// Google's APIs take a JWT that a service account has signed itself in place of a token.
    fn signer_of(&self, jwt: &str) -> Option<String> {
        let (signed, signature) = jwt.rsplit_once('.')?;
        let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, self.key.get()?.public_key());
        key.verify(signed.as_bytes(), &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).ok()?;
        let claims = BASE64_URL_SAFE_NO_PAD.decode(signed.split_once('.')?.1).ok()?;
        let claims: Value = serde_json::from_slice(&claims).ok()?;
        let is_valid = claims["iss"] == SERVICE_ACCOUNT
            && claims["scope"].as_str()?.split(' ').any(|scope| scope == SCOPE)
            && claims["exp"].as_u64()?
                > SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs();
        is_valid.then(|| SERVICE_ACCOUNT.to_owned())
    }
}
