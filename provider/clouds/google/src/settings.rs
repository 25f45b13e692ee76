//! The provider block.

use std::time::Duration;

use ironbridge_core::prelude::*;

use crate::other_products::OtherProducts;
use crate::types::DELETION_POLICIES;

/// Manages GKE On-Prem clusters and node pools, on bare metal and on VMware.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Project of the resources that name none.
    #[schemars(transform = kept_in_sandbox, transform = env(&[
        "GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT",
    ]))]
    pub project: Option<String>,
    #[serde(flatten)]
    pub login: LoginSettings,
    /// Charges quota to `billing_project`, or else to each resource's own project, and not to the
    /// project of the credentials.
    #[serde(default)]
    #[schemars(transform = kept_in_sandbox, transform = env(&["USER_PROJECT_OVERRIDE"]))]
    pub user_project_override: bool,
    /// Project to charge quota to. It counts only with `user_project_override`.
    #[schemars(transform = kept_in_sandbox, transform = env(&["GOOGLE_BILLING_PROJECT"]))]
    pub billing_project: Option<String>,
    /// Justification that goes with each request into Google's audit log.
    #[schemars(transform = kept_in_sandbox, transform = env(&["CLOUDSDK_CORE_REQUEST_REASON"]))]
    pub request_reason: Option<String>,
    /// What a destroy does to user clusters and node pools that have no policy of their own.
    #[serde(default)]
    #[schemars(transform = kept_in_sandbox, transform = one_of(DELETION_POLICIES))]
    #[schemars(transform = default_to("DELETE"))]
    pub deletion_policy: String,
    /// Longest pause between two looks at a running operation. The first looks come sooner.
    #[serde(default)]
    #[schemars(transform = kept_in_sandbox, transform = default_to("10s"))]
    #[schemars(transform = check(|text| duration(text).map(drop)))]
    pub poll_interval: String,
    /// How long one request may take. It does not limit the operation that a request starts.
    #[serde(default)]
    #[schemars(transform = kept_in_sandbox, transform = default_to("120s"))]
    #[schemars(transform = check(|text| duration(text).map(drop)))]
    pub request_timeout: String,
    /// Address of the API with its version, such as `https://gkeonprem.googleapis.com/v1/`.
    #[schemars(transform = env(&["GOOGLE_GKEONPREM_CUSTOM_ENDPOINT"]))]
    pub gkeonprem_custom_endpoint: Option<String>,
    #[serde(flatten)]
    _other_products: OtherProducts,
}

// The first three have no `env` flag: any one that is written wins over all of their variables.
#[derive(Deserialize, JsonSchema)]
pub struct LoginSettings {
    /// An OAuth access token, or the path of a file that holds one. It is not renewed.
    #[schemars(transform = conflicts_with(&["credentials", "external_credentials"]))]
    pub access_token: Option<Secret>,
    /// A service account key or another of Google's credential files, as its path or its text.
    #[schemars(transform = conflicts_with(&["external_credentials"]))]
    pub credentials: Option<Secret>,
    /// Logs in by workload identity federation, with a token from another identity provider.
    pub external_credentials: Option<ExternalCredentials>,
    /// E-mail address of a service account to act as. The login needs the role Token Creator on it.
    #[schemars(transform = env(&["GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"]))]
    pub impersonate_service_account: Option<String>,
    /// Service accounts through which that one is reached, each a Token Creator on the next.
    #[serde(default)]
    pub impersonate_service_account_delegates: Vec<String>,
    /// OAuth scopes to ask for. The default is `cloud-platform`.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// Domain of a sovereign cloud, in place of `googleapis.com`.
    pub universe_domain: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct ExternalCredentials {
    /// Full name of the workload identity provider, starting with `//iam.googleapis.com/`.
    pub audience: String,
    /// The JWT that the identity provider issued.
    pub identity_token: Secret,
    /// E-mail address of the service account to act as.
    pub service_account_email: String,
}

/// What a module tells the provider about itself.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it only serves Google's usage statistics")]
pub struct ModuleMeta {
    /// Name and version of the module. It is not sent to Google.
    module_name: Option<String>,
}

pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = humantime::parse_duration(text).ok().filter(|length| !length.is_zero());
    parsed.ok_or_else(|| "must be a duration above zero, such as \"10s\"".to_owned())
}
