//! Chooses among the ways to log in. Google's library does the rest, and renews its tokens.

use std::sync::{Arc, Mutex, MutexGuard};

use google_cloud_auth::credentials::service_account::AccessSpecifier;
use google_cloud_auth::credentials::subject_token::{self, SubjectToken, SubjectTokenProvider};
use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag, external_account,
    external_account_authorized_user, impersonated, service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use http::Extensions;
use ironbridge_core::Realm;
use ironbridge_core::http::secret_header;
use ironbridge_core::prelude::*;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::Value as Json;

use super::key_file::{Given, secrets_in};
use crate::settings::{ExternalCredentials, LoginSettings};

const TOKEN_VARIABLE: &str = "GOOGLE_OAUTH_ACCESS_TOKEN";
/// The last is the first step of application default credentials. It is read here, since the
/// library refuses a byte-order mark.
const FILE_VARIABLES: [&str; 4] = [
    "GOOGLE_CREDENTIALS",
    "GOOGLE_CLOUD_KEYFILE_JSON",
    "GCLOUD_KEYFILE_JSON",
    "GOOGLE_APPLICATION_CREDENTIALS",
];

pub struct Login {
    settings: LoginSettings,
    realm: Realm,
    /// Made at the first request, since looking for credentials may ask a metadata server.
    account: Mutex<Option<Result<Arc<Account>>>>,
}

struct Account {
    credentials: Credentials,
    secrets: Vec<Secret>,
}

enum Source<'a> {
    Token(Given),
    File(Given),
    Federation(&'a ExternalCredentials),
    /// gcloud's login, or else the metadata server.
    ApplicationDefault,
}

/// Calls each setter for which there is a value. The library's builders have no common trait.
macro_rules! build {
    ($builder:expr $(, $setter:ident = $value:expr)*) => {{
        let mut builder = $builder;
        $(if let Some(value) = $value {
            builder = builder.$setter(value);
        })*
        builder.build()
    }};
}

impl Login {
    pub fn new(settings: LoginSettings, realm: &Realm) -> Self {
        Self { settings, realm: realm.clone(), account: Mutex::default() }
    }

    /// The token, and the quota project if the credentials name one.
    pub async fn headers(&self) -> Result<HeaderMap> {
        let account = self.account().get_or_insert_with(|| self.find().map(Arc::new)).clone()?;
        match account.credentials.headers(Extensions::new()).await {
            Ok(CacheableResource::New { data, .. }) => Ok(data),
            Ok(CacheableResource::NotModified) => unreachable!("no earlier headers were named"),
            Err(error) if error.is_transient() => Err(failed(&error, &account.secrets).transient()),
            Err(error) => Err(failed(&error, &account.secrets)),
        }
    }

    /// Google has refused these headers before their time, as it does once a session has ended. The
    /// library would keep them, so this starts it anew. Says whether that can help.
    pub async fn renew(&self, refused: &HeaderMap) -> bool {
        let is_fixed = matches!(self.source(), Source::Token(_))
            && self.settings.impersonate_service_account.is_none();
        if is_fixed {
            return false;
        }
        if self.headers().await.is_ok_and(|it| it.get(AUTHORIZATION) == refused.get(AUTHORIZATION))
        {
            *self.account() = None;
        }
        true
    }

    fn account(&self) -> MutexGuard<'_, Option<Result<Arc<Account>>>> {
        self.account.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn source(&self) -> Source<'_> {
        let written = |by, setting: &Option<Secret>| {
            setting.clone().map(|path_or_text| Given { by, path_or_text })
        };
        let variable =
            |by| self.realm.variable(by).map(|text| Given { by, path_or_text: text.into() });
        (written("`access_token`", &self.settings.access_token).map(Source::Token))
            .or_else(|| written("`credentials`", &self.settings.credentials).map(Source::File))
            .or_else(|| self.settings.external_credentials.as_ref().map(Source::Federation))
            .or_else(|| variable(TOKEN_VARIABLE).map(Source::Token))
            .or_else(|| FILE_VARIABLES.into_iter().find_map(variable).map(Source::File))
            .unwrap_or(Source::ApplicationDefault)
    }

    fn find(&self) -> Result<Account> {
        let domain = self.settings.universe_domain.as_deref();
        // With impersonation the scopes are for the final token; the first needs the default one.
        let scopes = self.scopes().filter(|_| self.settings.impersonate_service_account.is_none());

        let (built, secrets) = match self.source() {
            Source::Token(given) => {
                let token = given.text()?;
                let header = (AUTHORIZATION, secret_header("Bearer ", &token)?);
                (Ok(FixedToken(HeaderMap::from_iter([header])).into()), vec![token])
            }
            // Every other way would read the user's files or call Google.
            _ if self.realm.is_sandbox() => return Err(Error::new("The sandbox gave no token.")),
            Source::File(given) => {
                let file = given.json()?;
                let secrets = secrets_in(&file);
                (from_file(given.by, file, scopes, domain)?, secrets)
            }
            Source::Federation(external) => {
                let token = Arc::new(IdentityToken(external.identity_token.clone()));
                let builder = external_account::ProgrammaticBuilder::new(token)
                    .with_audience(&external.audience)
                    .with_subject_token_type("urn:ietf:params:oauth:token-type:jwt")
                    .with_target_principal(&external.service_account_email);
                (build!(builder, with_scopes = scopes, with_universe_domain = domain), Vec::new())
            }
            Source::ApplicationDefault => {
                let builder = credentials::Builder::default();
                (build!(builder, with_scopes = scopes, with_universe_domain = domain), Vec::new())
            }
        };
        let credentials = built.and_then(|first| self.impersonating(first));
        Ok(Account { credentials: credentials.map_err(|error| failed(&error, &secrets))?, secrets })
    }

    fn impersonating(&self, first: Credentials) -> Built {
        let settings = &self.settings;
        let Some(target) = &settings.impersonate_service_account else { return Ok(first) };
        let full_name = |delegate: &String| match delegate.contains('/') {
            true => delegate.clone(),
            false => format!("projects/-/serviceAccounts/{delegate}"),
        };
        let builder = impersonated::Builder::from_source_credentials(first)
            .with_target_principal(target)
            .with_delegates(settings.impersonate_service_account_delegates.iter().map(full_name));
        build!(
            builder,
            with_scopes = self.scopes(),
            with_universe_domain = &settings.universe_domain
        )
    }

    fn scopes(&self) -> Option<&[String]> {
        Some(&self.settings.scopes[..]).filter(|scopes| !scopes.is_empty())
    }
}

type Built = Result<Credentials, google_cloud_auth::build_errors::Error>;

fn from_file(
    given_by: &str,
    file: Json,
    scopes: Option<&[String]>,
    domain: Option<&str>,
) -> Result<Built> {
    Ok(match file["type"].as_str() {
        Some("service_account") => build!(
            service_account::Builder::new(file),
            with_access_specifier = scopes.map(AccessSpecifier::from_scopes),
            with_universe_domain = domain
        ),
        Some("authorized_user") => build!(user_account::Builder::new(file), with_scopes = scopes),
        Some("impersonated_service_account") => {
            build!(
                impersonated::Builder::new(file),
                with_scopes = scopes,
                with_universe_domain = domain
            )
        }
        Some("external_account") => {
            build!(
                external_account::Builder::new(file),
                with_scopes = scopes,
                with_universe_domain = domain
            )
        }
        Some("external_account_authorized_user") => {
            build!(
                external_account_authorized_user::Builder::new(file),
                with_universe_domain = domain
            )
        }
        _ => {
            return Err(Error::new(format!(
                "The JSON in {given_by} is not one of Google's credential files: its \"type\" is \
                 missing or unknown."
            )));
        }
    })
}

fn failed(error: &dyn std::error::Error, secrets: &[Secret]) -> Error {
    let mut causes: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |error| error.source()) {
        let cause = cause.to_string();
        if !causes.iter().any(|earlier| earlier.contains(&cause)) {
            causes.push(cause);
        }
    }
    let secrets = secrets.iter().map(Secret::expose).filter(|secret| !secret.is_empty());
    let reason = secrets.fold(causes.join(": "), |text, secret| text.replace(secret, "[secret]"));
    Error::new(format!("Cannot log in to Google: {reason}")).next_step(
        "Check `credentials` or `access_token`, or run `gcloud auth application-default login`.",
    )
}

#[derive(Debug)]
struct FixedToken(HeaderMap);

impl CredentialsProvider for FixedToken {
    async fn headers(
        &self,
        _: Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        Ok(CacheableResource::New { entity_tag: EntityTag::new(), data: self.0.clone() })
    }
}

#[derive(Debug)]
struct IdentityToken(Secret);

impl SubjectTokenProvider for IdentityToken {
    type Error = CredentialsError;

    async fn subject_token(&self) -> Result<SubjectToken, CredentialsError> {
        Ok(subject_token::Builder::new(self.0.expose().trim()).build())
    }
}
