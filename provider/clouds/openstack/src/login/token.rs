//! What Keystone says about a login.

use std::time::{Duration, Instant, SystemTime};

use ironbridge_core::http::Reply;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

/// Renewing this early lets a slow request, and the calls that it causes, finish on one token.
const LONGEST_MARGIN: Duration = Duration::from_mins(10);

pub struct Token {
    pub id: Secret,
    pub catalog: Vec<CatalogEntry>,
    /// The user, the scope and the roles, as Keystone gives them.
    pub details: Json,
    renew_at: Option<Instant>,
}

#[derive(Deserialize)]
pub struct CatalogEntry {
    pub r#type: String,
    #[serde(default)]
    pub endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
pub struct Endpoint {
    pub interface: String,
    pub region: Option<String>,
    pub region_id: Option<String>,
    pub url: String,
}

impl Token {
    /// `given` is the token that was asked about, if the reply is not to a login.
    pub(super) fn from_reply(reply: &Reply, given: Option<&Secret>) -> Result<Self> {
        let foreign = || {
            Error::new("The reply to the login is not Keystone's.")
                .next_step("Check that `auth_url` is the address of Keystone's API v3.")
        };
        let issued = reply.headers.get("X-Subject-Token").and_then(|id| id.to_str().ok());
        // With that header it is Keystone's, and was damaged on the way.
        let body =
            reply.json::<Json>().map_err(|it| if issued.is_some() { it } else { foreign() })?;
        let details = body.get("token").cloned().ok_or_else(foreign)?;
        let catalog = Option::deserialize(&details["catalog"]).map_err(|_| foreign())?;
        Ok(Self {
            id: given.cloned().or(issued.map(Secret::from)).ok_or_else(foreign)?,
            catalog: catalog.unwrap_or_default(),
            renew_at: lifetime(&details)
                .and_then(|life| Instant::now().checked_add(life - (life / 4).min(LONGEST_MARGIN))),
            details,
        })
    }

    pub fn user_id(&self) -> &str {
        self.details["user"]["id"].as_str().unwrap_or_default()
    }

    pub fn project_id(&self) -> Option<&str> {
        self.details["project"]["id"].as_str()
    }

    pub fn has_role(&self, name: &str) -> bool {
        crate::fields::items(&self.details["roles"]).iter().any(|role| role["name"] == name)
    }

    pub(super) fn expires_soon(&self) -> bool {
        self.renew_at.is_some_and(|due| Instant::now() >= due)
    }
}

/// Both ends are on Keystone's clock, so ours may be wrong.
fn lifetime(details: &Json) -> Option<Duration> {
    let time =
        |key: &str| -> Option<SystemTime> { humantime::parse_rfc3339(details[key].as_str()?).ok() };
    time("expires_at")?.duration_since(time("issued_at")?).ok()
}
