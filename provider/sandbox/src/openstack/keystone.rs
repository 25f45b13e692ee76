//! Keystone: one user in one project, who logs in by password or token, and the catalog.

use std::{
    collections::BTreeMap,
    sync::Mutex,
    time::{Duration, SystemTime},
};

use serde_json::{Value, json};

use super::{
    state::new_id,
    wire::{Answer, Error, Request, Result, refuse, required, texts},
};
use crate::server::lock;

pub const USER: &str = "demo";
pub const PASSWORD: &str = "sandbox-password";
pub const PROJECT: &str = "demo";
pub const DOMAIN: &str = "Default";
pub const REGION: &str = "RegionOne";
pub const USER_ID: &str = "5a9d0b0c5e2a4d6f8b1c3e5f7a9b0d01";
pub const PROJECT_ID: &str = "5a9d0b0c5e2a4d6f8b1c3e5f7a9b0d02";
const TOKEN_LIFE: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Keystone {
    tokens: Mutex<BTreeMap<String, Token>>,
}

#[derive(Clone, Copy)]
struct Token {
    issued: SystemTime,
    is_scoped: bool,
}

impl Keystone {
    pub fn handle(&self, request: &Request) -> Result<Answer> {
        let version = json!({
            "id": "v3.14",
            "status": "stable",
            "links": [{ "rel": "self", "href": format!("{}/identity/v3/", request.origin()) }],
        });
        match request.route() {
            ("GET", []) if request.call.path.contains("/v3") => {
                Ok(Answer::ok(json!({ "version": version })))
            }
            ("GET", []) => Ok(Answer::new(300, json!({ "versions": { "values": [version] } }))),
            ("POST", ["auth", "tokens"]) => self.log_in(request),
            ("GET", ["auth", "tokens"]) => {
                self.valid(request.call.header("x-auth-token"))?;
                let subject = request.call.header("x-subject-token");
                let token = self.valid(subject).map_err(|_| Error::new(404, "No such token."))?;
                let mut answer = Answer::ok(describe(token, request));
                answer.token = subject.map(str::to_owned);
                Ok(answer)
            }
            _ => Err(request.not_simulated()),
        }
    }

    /// What the other services ask of a request.
    pub fn authenticate(&self, token: Option<&str>) -> Result<()> {
        if self.valid(token)?.is_scoped { Ok(()) } else { Err(unauthorized()) }
    }

    pub fn expire_all(&self) {
        lock(&self.tokens).clear();
    }

    fn valid(&self, token: Option<&str>) -> Result<Token> {
        let found = token.and_then(|token| lock(&self.tokens).get(token).copied());
        found.filter(|token| SystemTime::now() < token.issued + TOKEN_LIFE).ok_or_else(unauthorized)
    }

    fn log_in(&self, request: &Request) -> Result<Answer> {
        let auth = required(&request.body, "auth")?;
        let identity = required(auth, "identity")?;
        match texts(required(identity, "methods")?).join(" and ").as_str() {
            "password" => {
                let user = &identity["password"]["user"];
                if !names(user, USER, USER_ID)? || user["password"] != PASSWORD {
                    return Err(unauthorized());
                }
            }
            "token" => {
                let token = self.valid(identity["token"]["id"].as_str());
                token.map_err(|_| Error::new(404, "Failed to validate token"))?;
            }
            other => return Err(Error::not_simulated(&format!("Logging in by {other}"))),
        }
        let is_scoped = auth["scope"].is_object();
        if is_scoped && !names(&auth["scope"]["project"], PROJECT, PROJECT_ID)? {
            return Err(unauthorized());
        }
        let (secret, token) = (new_id(), Token { issued: SystemTime::now(), is_scoped });
        lock(&self.tokens).insert(secret.clone(), token);
        let mut answer = Answer::new(201, describe(token, request));
        answer.token = Some(secret);
        Ok(answer)
    }
}

fn unauthorized() -> Error {
    Error::new(401, "The request you have made requires authentication.")
}

/// Whether a reference to a user or project means ours.
fn names(reference: &Value, name: &str, id: &str) -> Result<bool> {
    let domain = &reference["domain"];
    if reference["name"].is_string() && reference["id"].is_null() && domain.is_null() {
        refuse!(400, "Expecting to find domain beside the name.");
    }
    let in_domain = domain["id"] == "default" || domain["name"] == DOMAIN;
    Ok(reference["id"] == id || (reference["name"] == name && in_domain))
}

fn describe(token: Token, request: &Request) -> Value {
    let time = |time| humantime::format_rfc3339_micros(time).to_string();
    let domain = json!({ "id": "default", "name": DOMAIN });
    let mut body = json!({
        "methods": ["password"],
        "user": { "id": USER_ID, "name": USER, "domain": domain },
        "issued_at": time(token.issued),
        "expires_at": time(token.issued + TOKEN_LIFE),
    });
    if token.is_scoped {
        body["project"] = json!({ "id": PROJECT_ID, "name": PROJECT, "domain": domain });
        body["roles"] = json!([{ "id": "member", "name": "member" }]);
        body["catalog"] = catalog(&request.origin());
    }
    json!({ "token": body })
}

fn catalog(origin: &str) -> Value {
    let services = [
        ("identity", "keystone", "identity/v3".to_owned()),
        ("compute", "nova", "compute/v2.1".to_owned()),
        ("block-storage", "cinder", format!("volume/v3/{PROJECT_ID}")),
        ("volumev3", "cinderv3", format!("volume/v3/{PROJECT_ID}")),
        ("image", "glance", "image".to_owned()),
        ("network", "neutron", "network".to_owned()),
        ("database", "trove", format!("database/v1.0/{PROJECT_ID}")),
    ];
    let entry = |(kind, name, path): (&str, &str, String)| {
        let endpoints = ["public", "internal"].map(|interface| {
            json!({
                "id": format!("{name}-{interface}"),
                "interface": interface,
                "region": REGION,
                "region_id": REGION,
                "url": format!("{origin}/{path}"),
            })
        });
        json!({ "id": name, "type": kind, "name": name, "endpoints": endpoints })
    };
    services.into_iter().map(entry).collect()
}
