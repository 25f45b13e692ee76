//! Turns credentials into the request that Keystone wants for them.

use ironbridge_core::prelude::*;
use serde_json::{Value as Json, json};

/// The `auth` section of an entry in `clouds.yaml`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Credentials {
    pub auth_url: Option<String>,
    pub username: Option<String>,
    pub user_id: Option<String>,
    pub password: Option<Secret>,
    pub token: Option<Secret>,
    pub application_credential_id: Option<String>,
    pub application_credential_name: Option<String>,
    pub application_credential_secret: Option<Secret>,
    pub project_id: Option<String>,
    pub project_name: Option<String>,
    /// An older name of `project_id`. Some files have both.
    pub tenant_id: Option<String>,
    pub tenant_name: Option<String>,
    pub user_domain_id: Option<String>,
    pub user_domain_name: Option<String>,
    pub project_domain_id: Option<String>,
    pub project_domain_name: Option<String>,
    pub domain_id: Option<String>,
    pub domain_name: Option<String>,
    pub default_domain: Option<String>,
    pub system_scope: Option<String>,
}

/// How we show Keystone who we are.
pub enum Proof {
    Request {
        body: Json,
        method: &'static str,
        secret: Secret,
    },
    /// Used as it is: the token of an application credential cannot be traded for another.
    Token(Secret),
}

const AUTH_TYPES: [&str; 6] = [
    "password",
    "v3password",
    "token",
    "v3token",
    "applicationcredential",
    "v3applicationcredential",
];

impl Credentials {
    pub fn proof(&self, auth_type: Option<&str>) -> Result<Proof> {
        // A token at hand serves whichever way it was got, as from a single sign-on.
        if let Some(token) = &self.token {
            return Ok(match self.scope() {
                Some(scope) => request("token", json!({ "id": token }), token, Some(scope)),
                None => Proof::Token(token.clone()),
            });
        }
        if let Some(other) = auth_type.filter(|name| !AUTH_TYPES.contains(name)) {
            return Err(Error::new(format!("The auth_type {other:?} is not supported."))
                .next_step(
                    "Use a password or an application credential, or put the result of \
                 `openstack token issue` in OS_TOKEN.",
                ));
        }
        let application = self.application_credential_id.as_ref();
        let has_application = application.or(self.application_credential_name.as_ref()).is_some();
        let wants_password = auth_type.is_some_and(|name| name.ends_with("password"));
        match &self.password {
            Some(password) if wants_password || !has_application => {
                let mut user = self.user()?;
                user["password"] = json!(password);
                Ok(request("password", json!({ "user": user }), password, self.scope()))
            }
            _ if has_application => self.application_credential(),
            _ => Err(Error::new("There is no password, token or application credential.")
                .at("password")
                .next_step("Set one in the provider block, an OS_* variable or clouds.yaml.")),
        }
    }

    /// It carries its own project, and Keystone refuses it together with any scope.
    fn application_credential(&self) -> Result<Proof> {
        let secret = self.application_credential_secret.as_ref().ok_or_else(|| {
            Error::new("The application credential has no secret.")
                .at("application_credential_secret")
        })?;
        let mut proof = match &self.application_credential_id {
            Some(id) => json!({ "id": id }),
            None => json!({ "name": self.application_credential_name, "user": self.user()? }),
        };
        proof["secret"] = json!(secret);
        Ok(request("application_credential", proof, secret, None))
    }

    fn user(&self) -> Result<Json> {
        match (&self.user_id, &self.username) {
            (Some(id), _) => Ok(json!({ "id": id })),
            (None, Some(name)) => {
                let domain = self.domain_of(&self.user_domain_id, &self.user_domain_name);
                Ok(json!({ "name": name, "domain": domain }))
            }
            (None, None) => Err(Error::new("There is no user to log in as.")
                .at("user_name")
                .next_step("Set `user_name` or `user_id`, or OS_USERNAME.")),
        }
    }

    fn scope(&self) -> Option<Json> {
        if let Some(id) = self.project_id.as_ref().or(self.tenant_id.as_ref()) {
            Some(json!({ "project": { "id": id } }))
        } else if let Some(name) = self.project_name.as_ref().or(self.tenant_name.as_ref()) {
            let domain = self.domain_of(&self.project_domain_id, &self.project_domain_name);
            Some(json!({ "project": { "name": name, "domain": domain } }))
        } else if self.system_scope.as_deref().is_some_and(is_yes) {
            Some(json!({ "system": { "all": true } }))
        } else {
            reference(&self.domain_id, &self.domain_name).map(|domain| json!({ "domain": domain }))
        }
    }

    fn domain_of(&self, id: &Option<String>, name: &Option<String>) -> Json {
        reference(id, name)
            .or_else(|| reference(&self.domain_id, &self.domain_name))
            .unwrap_or_else(|| json!({ "id": self.default_domain.as_deref().unwrap_or("default") }))
    }
}

impl Proof {
    pub fn secret(&self) -> &Secret {
        let (Self::Request { secret, .. } | Self::Token(secret)) = self;
        secret
    }

    pub fn bare_token(&self) -> Option<&Secret> {
        matches!(self, Self::Token(_)).then(|| self.secret())
    }

    /// What to check after a refusal. Keystone does not say which part was wrong.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Request { method: "password", .. } => {
                "Check the user, the password, the project and their domains, and that the user \
                 has a role in the project."
            }
            Self::Request { method: "application_credential", .. } => {
                "Check the application credential and its secret, and that it has not expired."
            }
            Self::Request { .. } => {
                "Check that the token has not expired, and that it may be used for this project. \
                 With the token of an application credential, name no project."
            }
            Self::Token(_) => "The token has probably expired. Get a new one.",
        }
    }
}

fn request(method: &'static str, proof: Json, secret: &Secret, scope: Option<Json>) -> Proof {
    let mut body = json!({ "auth": { "identity": { "methods": [method], method: proof } } });
    if let Some(scope) = scope {
        body["auth"]["scope"] = scope;
    }
    Proof::Request { body, method, secret: secret.clone() }
}

fn reference(id: &Option<String>, name: &Option<String>) -> Option<Json> {
    let by_name = name.as_ref().map(|name| json!({ "name": name }));
    id.as_ref().map(|id| json!({ "id": id })).or(by_name)
}

fn is_yes(text: &str) -> bool {
    !["false", "f", "0", "no", "off"].contains(&&*text.to_lowercase())
}
