//! The key that signs requests: the user's own, or that of a role, renewed as needed.

use std::time::{Duration, SystemTime};

use ironbridge_core::{Call, Effect, Error, Realm, Result, Secret};
use tokio::sync::Mutex;

use super::signing::Key;
use super::wire::{Action, Encoding, Wire};
use super::{Params, STS, text};
use crate::settings::{AssumeRole, AssumeRoleWithOidc, Settings};

const DEFAULT_SECONDS: u32 = 3600;

pub struct Credentials {
    own: Key,
    role: Option<Role>,
}

struct Role {
    request: Action,
    lasts: Duration,
    session: Mutex<Option<Session>>,
}

struct Session {
    key: Key,
    /// By the wall clock, which unlike the steady one goes on while a laptop sleeps.
    started: SystemTime,
}

impl Credentials {
    pub fn new(settings: Settings, realm: &Realm) -> Result<Self> {
        // A key that was read from a file often ends in a line break.
        let trimmed = |secret: Secret| Secret::from(secret.expose().trim());
        match (settings.access_key.map(trimmed), settings.secret_key.map(trimmed)) {
            (Some(id), Some(secret)) => {
                let own = Key { id, secret, session_token: settings.session_token.map(trimmed) };
                let role = AssumeRole::in_force(settings.assume_role, realm)?;
                Ok(Self { own, role: role.map(Role::by_key).transpose()? })
            }
            (Some(_), None) => Err(missing("access_key is set, but secret_key is not.")),
            (None, _) => match AssumeRoleWithOidc::in_force(settings.assume_role_with_oidc, realm)?
            {
                // The token is the proof, but the request must still look signed.
                Some(role) => Ok(Self {
                    own: Key {
                        id: "oidc-ak".into(),
                        secret: "oidc-sk".into(),
                        session_token: None,
                    },
                    role: Some(Role::by_token(role)?),
                }),
                None => Err(missing("No credentials are set.")),
            },
        }
    }

    /// The key to sign with now. `refused` is one that the cloud no longer takes.
    pub async fn key(&self, wire: &Wire, call: &Call, refused: Option<&Key>) -> Result<Key> {
        let Some(role) = &self.role else { return Ok(self.own.clone()) };
        let mut session = call.waiting_for("the role", role.session.lock()).await?;
        let is_usable = |it: &&Session| it.is_fresh(role.lasts) && Some(&it.key) != refused;
        if let Some(session) = session.as_ref().filter(is_usable) {
            return Ok(session.key.clone());
        }
        let started = SystemTime::now();
        let attempt = || wire.send(call, Effect::Read, &role.request, &self.own);
        // Whatever became of this request, the one that needed the key was never sent.
        let result = call.retry(Effect::Read, attempt).await.map_err(Error::certain)?;
        let [id, secret, token] = ["AccessKeyId", "SecretAccessKey", "SessionToken"]
            .map(|name| text(&result["Credentials"][name]));
        if [id, secret, token].contains(&"") {
            return Err(Error::new(format!("{} gave no credentials.", role.request.name)));
        }
        let key = Key { id: id.into(), secret: secret.into(), session_token: Some(token.into()) };
        *session = Some(Session { key: key.clone(), started });
        Ok(key)
    }

    /// Whether a new session may cure this refusal.
    pub fn has_lapsed(&self, error: &Error) -> bool {
        let codes =
            ["ExpiredToken", "InvalidAccessKey", "InvalidSecretToken", "InvalidSecurityToken"];
        self.role.is_some() && error.code().is_some_and(|code| codes.contains(&code))
    }
}

impl Role {
    fn by_key(role: AssumeRole) -> Result<Self> {
        let name = needed(role.assume_role_session_name, "assume_role.assume_role_session_name")?;
        let params = Params::of("RoleSessionName", name)
            .with_some("RoleTrn", role.assume_role_trn)
            .with_some("Policy", role.policy);
        Ok(Self::new(Action::new(STS, "AssumeRole", params), role.duration_seconds))
    }

    fn by_token(role: AssumeRoleWithOidc) -> Result<Self> {
        let name = needed(role.role_session_name, "assume_role_with_oidc.role_session_name")?;
        let token = needed(role.oidc_token, "assume_role_with_oidc.oidc_token")?;
        let params = Params::of("RoleSessionName", name)
            .with("OIDCToken", token.expose().trim())
            .with_some("RoleTrn", role.role_trn)
            .with_some("Policy", role.policy);
        let request = Action::new(STS, "AssumeRoleWithOIDC", params);
        Ok(Self::new(Action { encoding: Encoding::Form, ..request }, role.duration_seconds))
    }

    fn new(mut request: Action, seconds: Option<u32>) -> Self {
        let seconds = seconds.unwrap_or(DEFAULT_SECONDS);
        request.params = request.params.with("DurationSeconds", seconds);
        Self { request, lasts: Duration::from_secs(seconds.into()), session: Mutex::default() }
    }
}

impl Session {
    /// The last fifth is left unused, for slow requests and for clocks that differ.
    fn is_fresh(&self, lasts: Duration) -> bool {
        self.started.elapsed().is_ok_and(|age| age < lasts * 4 / 5)
    }
}

fn missing(reason: &str) -> Error {
    Error::new(reason).next_step(
        "Set access_key and secret_key (or VOLCENGINE_ACCESS_KEY and VOLCENGINE_SECRET_KEY), \
         or assume_role_with_oidc.",
    )
}

/// Going on without the role would act as somebody else than the user meant.
fn needed<T>(value: Option<T>, setting: &str) -> Result<T> {
    value.ok_or_else(|| Error::new(format!("A role is named, but {setting} is not set.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_renewed_before_it_ends() {
        let is_fresh_after = |minutes| {
            let key = Key { id: "id".into(), secret: "secret".into(), session_token: None };
            let started = SystemTime::now() - Duration::from_mins(minutes);
            Session { key, started }.is_fresh(Duration::from_hours(1))
        };
        assert!(is_fresh_after(40));
        assert!(!is_fresh_after(50));
    }
}
