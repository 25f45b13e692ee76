//! Decides, between the provider block, `clouds.yaml` and the environment, how to reach the cloud.

use ironbridge_core::Realm;
use ironbridge_core::prelude::*;
use serde_json::{Value as Json, json};

use super::clouds_yaml::{self, RegionEntry};
use super::credentials::Credentials;
use crate::settings::Settings;

/// One cloud, in the terms of `clouds.yaml`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub auth: Credentials,
    pub auth_type: Option<String>,
    pub region_name: Option<String>,
    pub interface: Option<String>,
    pub endpoint_type: Option<String>,
    pub verify: Option<bool>,
    pub cacert: Option<String>,
    pub cert: Option<String>,
    pub key: Option<Secret>,
    pub(super) profile: Option<String>,
    /// An older name of `profile`.
    pub(super) cloud: Option<String>,
    pub(super) regions: Vec<RegionEntry>,
}

impl Entry {
    pub fn in_force(settings: &Settings, realm: &Realm) -> Result<Self> {
        let connection = Self {
            region_name: settings.region.clone(),
            endpoint_type: settings.endpoint_type.clone(),
            verify: settings.insecure.map(|insecure| !insecure),
            cacert: settings.cacert_file.clone(),
            cert: settings.cert.clone(),
            key: settings.key.clone(),
            ..Self::default()
        };
        let login = match &settings.cloud {
            None => Self::from_block(settings, realm),
            Some(name) => {
                let file = clouds_yaml::entry(name, settings.region.as_deref(), realm)
                    .map_err(|error| error.at("cloud"))?;
                let mut gaps = Self::from_environment(realm);
                gaps.auth.auth_url = gaps.auth.auth_url.or(settings.auth_url.clone());
                gaps.under(&file)
            }
        };
        Ok(login.under(&connection))
    }

    /// This entry, overridden by whatever `stronger` sets.
    pub(super) fn under(&self, stronger: &Self) -> Self {
        let mut merged = json!(self);
        overlay(&mut merged, json!(stronger));
        serde_json::from_value(merged).expect("two entries merge into an entry")
    }

    fn from_block(settings: &Settings, realm: &Realm) -> Self {
        let auth = Credentials {
            auth_url: settings.auth_url.clone(),
            username: settings.user_name.clone(),
            user_id: settings.user_id.clone(),
            password: settings.password.clone(),
            token: settings.token.clone(),
            application_credential_id: settings.application_credential_id.clone(),
            application_credential_name: settings.application_credential_name.clone(),
            application_credential_secret: settings.application_credential_secret.clone(),
            project_id: settings.tenant_id.clone(),
            project_name: settings.tenant_name.clone(),
            user_domain_id: settings.user_domain_id.clone(),
            user_domain_name: settings.user_domain_name.clone(),
            project_domain_id: settings.project_domain_id.clone(),
            project_domain_name: settings.project_domain_name.clone(),
            domain_id: settings.domain_id.clone(),
            domain_name: settings.domain_name.clone(),
            default_domain: settings.default_domain.clone(),
            system_scope: (settings.system_scope.map(|wanted| wanted.to_string()))
                .or(realm.variable("OS_SYSTEM_SCOPE")),
            ..Credentials::default()
        };
        // OS_AUTH_TYPE describes the environment's credentials, not those written in the block.
        let exported = Self::from_environment(realm).auth;
        let is_exported = auth.password == exported.password
            && auth.application_credential_secret == exported.application_credential_secret;
        let auth_type = realm.variable("OS_AUTH_TYPE").filter(|_| is_exported);
        Self { auth, auth_type, ..Self::default() }
    }

    /// Each credential has a variable of its own name: `user_id` has `OS_USER_ID`.
    fn from_environment(realm: &Realm) -> Self {
        let mut auth = json!(Credentials::default());
        for (name, value) in auth.as_object_mut().into_iter().flatten() {
            *value = json!(realm.variable(&format!("OS_{}", name.to_uppercase())));
        }
        overlay(&mut auth["token"], json!(realm.variable("OS_AUTH_TOKEN")));
        let auth = serde_json::from_value(auth).expect("every credential is a string");
        Self { auth, ..Self::default() }
    }
}

fn overlay(weaker: &mut Json, stronger: Json) {
    match stronger {
        Json::Object(entries) => {
            entries.into_iter().for_each(|(key, value)| overlay(&mut weaker[key], value));
        }
        blank if blank.is_null() || blank == "" || blank == json!([]) => {}
        value => *weaker = value,
    }
}
