//! The provider block.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

const INTERFACES: &[&str] =
    &["public", "publicURL", "internal", "internalURL", "admin", "adminURL"];

/// Manages an OpenStack cloud through its APIs.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Address of Keystone, with or without `/v3`. Required unless `cloud` is set.
    #[schemars(transform = env(&["OS_AUTH_URL"]))]
    pub auth_url: Option<String>,
    /// Entry of `clouds.yaml` to log in with. Credentials in this block then count for nothing.
    #[schemars(transform = env(&["OS_CLOUD"]))]
    pub cloud: Option<String>,
    /// Region of the resources that name none.
    #[schemars(transform = env(&["OS_REGION_NAME"]))]
    pub region: Option<String>,
    /// Name of the user to log in as.
    #[schemars(transform = env(&["OS_USERNAME"]))]
    pub user_name: Option<String>,
    /// Id of that user, which needs no domain.
    #[schemars(transform = env(&["OS_USER_ID"]))]
    pub user_id: Option<String>,
    /// That user's password.
    #[schemars(transform = env(&["OS_PASSWORD"]))]
    pub password: Option<Secret>,
    /// Token from an earlier login. It wins over other credentials, and cannot be renewed.
    #[schemars(transform = env(&["OS_TOKEN", "OS_AUTH_TOKEN"]))]
    pub token: Option<Secret>,
    /// Id of an application credential. It wins over a password, and brings its own project.
    #[schemars(transform = env(&["OS_APPLICATION_CREDENTIAL_ID"]))]
    pub application_credential_id: Option<String>,
    /// Name of an application credential, given with its user.
    #[schemars(transform = env(&["OS_APPLICATION_CREDENTIAL_NAME"]))]
    pub application_credential_name: Option<String>,
    /// Secret of that application credential.
    #[schemars(transform = env(&["OS_APPLICATION_CREDENTIAL_SECRET"]))]
    pub application_credential_secret: Option<Secret>,
    /// Id of the project to work in. It wins over `tenant_name`.
    #[schemars(transform = env(&["OS_TENANT_ID", "OS_PROJECT_ID"]))]
    pub tenant_id: Option<String>,
    /// Name of the project to work in.
    #[schemars(transform = env(&["OS_TENANT_NAME", "OS_PROJECT_NAME"]))]
    pub tenant_name: Option<String>,
    /// Id of the domain that holds the user.
    #[schemars(transform = env(&["OS_USER_DOMAIN_ID"]))]
    pub user_domain_id: Option<String>,
    /// Name of the domain that holds the user.
    #[schemars(transform = env(&["OS_USER_DOMAIN_NAME"]))]
    pub user_domain_name: Option<String>,
    /// Id of the domain that holds the project.
    #[schemars(transform = env(&["OS_PROJECT_DOMAIN_ID"]))]
    pub project_domain_id: Option<String>,
    /// Name of the domain that holds the project.
    #[schemars(transform = env(&["OS_PROJECT_DOMAIN_NAME"]))]
    pub project_domain_name: Option<String>,
    /// Id of the domain of both user and project. With no project, the login is scoped to it.
    #[schemars(transform = env(&["OS_DOMAIN_ID"]))]
    pub domain_id: Option<String>,
    /// The same domain by name.
    #[schemars(transform = env(&["OS_DOMAIN_NAME"]))]
    pub domain_name: Option<String>,
    /// Id of the domain to assume where no other is named. The default is `default`.
    #[schemars(transform = env(&["OS_DEFAULT_DOMAIN"]))]
    pub default_domain: Option<String>,
    /// With no project, scopes the login to the whole system. So does `OS_SYSTEM_SCOPE=all`.
    pub system_scope: Option<bool>,
    /// Accepts any TLS certificate, which lets others on the network pose as the cloud.
    #[schemars(transform = env(&["OS_INSECURE"]))]
    pub insecure: Option<bool>,
    /// The only certificate authorities to trust, as a path or as PEM text.
    #[schemars(transform = env(&["OS_CACERT"]))]
    pub cacert_file: Option<String>,
    /// Client certificate to present, as a path or as PEM text.
    #[schemars(transform = env(&["OS_CERT"]))]
    pub cert: Option<String>,
    /// Private key of that certificate, as a path or as PEM text.
    #[schemars(transform = env(&["OS_KEY"]))]
    pub key: Option<Secret>,
    /// Which of the catalog's endpoints to use. The default is `public`.
    #[schemars(transform = one_of(INTERFACES), transform = env(&["OS_ENDPOINT_TYPE"]))]
    pub endpoint_type: Option<String>,
    /// By service type, a base URL that includes the version, or another type to look up instead.
    #[serde(default)]
    pub endpoint_overrides: BTreeMap<String, String>,
    /// Logs in at the first request. If false, logs in as soon as the provider is configured.
    #[schemars(transform = default_to(true), transform = env(&["OS_DELAYED_AUTH"]))]
    pub delayed_auth: Option<bool>,
    /// Logs in again when the token expires.
    #[schemars(transform = default_to(true), transform = env(&["OS_ALLOW_REAUTH"]))]
    pub allow_reauth: Option<bool>,
    /// Further tries for a service that cannot be reached. Passing failures of one that has
    /// answered before are retried in any case.
    pub max_retries: Option<u32>,
    /// Leaves out the header `Cache-Control: no-cache`.
    pub disable_no_cache_header: Option<bool>,
    /// Logs each request with its status and request id, but never a body. So does `OS_DEBUG`.
    pub enable_logging: Option<bool>,
    /// Uses Swift's own login for object storage. No other service is affected.
    #[schemars(transform = env(&["OS_SWAUTH"]))]
    #[expect(dead_code, reason = "no served type uses object storage")]
    swauth: Option<bool>,
}
