//! The provider block.

use ironbridge_core::Realm;
use ironbridge_core::prelude::*;

/// Manages HPC clusters on Volcengine, and the networks and instances that belong to them.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Id of the access key to sign requests with.
    #[schemars(transform = env(&["VOLCENGINE_ACCESS_KEY"]))]
    pub access_key: Option<Secret>,
    /// Secret of that access key.
    #[schemars(transform = env(&["VOLCENGINE_SECRET_KEY"]))]
    pub secret_key: Option<Secret>,
    /// Token that was issued with the key, if the key is a temporary one.
    #[schemars(transform = env(&["VOLCENGINE_SESSION_TOKEN"]))]
    pub session_token: Option<Secret>,
    /// Region to work in, such as `cn-beijing`. It must be set here or in the environment.
    #[schemars(transform = env(&["VOLCENGINE_REGION"]), transform = kept_in_sandbox)]
    pub region: Option<String>,
    /// Host for every service that `customer_endpoints` does not name. It may have a scheme and
    /// a port.
    #[schemars(transform = env(&["VOLCENGINE_ENDPOINT"]))]
    pub endpoint: Option<String>,
    /// Speaks plain HTTP, which lets others on the network read every request.
    #[serde(default)]
    #[schemars(transform = env(&["VOLCENGINE_DISABLE_SSL"]))]
    pub disable_ssl: bool,
    /// Uses each service's own host in the region, and not `open.volcengineapi.com`.
    #[schemars(transform = env(&["VOLCENGINE_ENABLE_STANDARD_ENDPOINT"]), transform = default_to(true))]
    pub enable_standard_endpoint: Option<bool>,
    /// Hosts of single services, as `ecs:ecs.example.com,vpc:vpc.example.com:8443`.
    #[schemars(transform = env(&["VOLCENGINE_CUSTOMER_ENDPOINTS"]))]
    pub customer_endpoints: Option<String>,
    /// Domains of the object storage and log services, as `service:domain,...`. No type that
    /// Ironbridge serves uses either.
    #[schemars(transform = env(&["VOLCENGINE_CUSTOMER_ENDPOINT_SUFFIX"]))]
    pub customer_endpoint_suffix: Option<String>,
    /// Headers to add to every request, as `name:value,name:value`.
    #[schemars(transform = env(&["VOLCENGINE_CUSTOMER_HEADERS"]))]
    pub customer_headers: Option<Secret>,
    /// Proxy for all requests, such as `http://user:password@proxy.example.com:3128`.
    #[schemars(transform = env(&["VOLCENGINE_PROXY_URL"]))]
    pub proxy_url: Option<Secret>,
    /// A role to work as. The access key is then used only to assume it.
    pub assume_role: Option<AssumeRole>,
    /// A role to work as, in exchange for an identity provider's token. It applies only when there
    /// is no access key.
    pub assume_role_with_oidc: Option<AssumeRoleWithOidc>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AssumeRole {
    /// The role, as `trn:iam::ACCOUNT:role/NAME`.
    #[schemars(transform = env(&[ROLE.trn]))]
    pub assume_role_trn: Option<String>,
    /// Name under which the session appears in the audit trail.
    #[schemars(transform = env(&[ROLE.session_name]))]
    pub assume_role_session_name: Option<String>,
    /// How long each session lasts; an hour unless set. A longer run renews it.
    #[schemars(range(min = 900, max = 43_200), transform = env(&[ROLE.duration]))]
    pub duration_seconds: Option<u32>,
    /// A policy in JSON that narrows what the role may do.
    pub policy: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct AssumeRoleWithOidc {
    /// The role, as `trn:iam::ACCOUNT:role/NAME`.
    #[schemars(transform = env(&[OIDC_ROLE.trn]))]
    pub role_trn: Option<String>,
    /// Name under which the session appears in the audit trail.
    #[schemars(transform = env(&[OIDC_ROLE.session_name]))]
    pub role_session_name: Option<String>,
    /// The token from the identity provider.
    #[schemars(transform = env(&[OIDC_TOKEN]))]
    pub oidc_token: Option<Secret>,
    /// How long each session lasts; an hour unless set. A longer run renews it.
    #[schemars(range(min = 900, max = 43_200), transform = env(&[OIDC_ROLE.duration]))]
    pub duration_seconds: Option<u32>,
    /// A policy in JSON that narrows what the role may do.
    pub policy: Option<String>,
}

/// The variables that stand for a role's block, or for what the block leaves out.
struct RoleVariables {
    trn: &'static str,
    session_name: &'static str,
    duration: &'static str,
}

const ROLE: RoleVariables = RoleVariables {
    trn: "VOLCENGINE_ASSUME_ROLE_TRN",
    session_name: "VOLCENGINE_ASSUME_ROLE_SESSION_NAME",
    duration: "VOLCENGINE_ASSUME_ROLE_DURATION_SECONDS",
};
const OIDC_ROLE: RoleVariables = RoleVariables {
    trn: "VOLCENGINE_ASSUME_ROLE_WITH_OIDC_TRN",
    session_name: "VOLCENGINE_ASSUME_ROLE_WITH_OIDC_SESSION_NAME",
    duration: "VOLCENGINE_ASSUME_ROLE_WITH_OIDC_DURATION_SECONDS",
};
const OIDC_TOKEN: &str = "VOLCENGINE_ASSUME_ROLE_WITH_OIDC_TOKEN";

impl RoleVariables {
    fn duration(&self, realm: &Realm) -> Result<Option<u32>> {
        let misfit = |_| Error::new(format!("{} must be a whole number.", self.duration));
        realm.variable(self.duration).map(|text| text.trim().parse().map_err(misfit)).transpose()
    }
}

impl AssumeRole {
    /// The block, or else the environment, if it names a role.
    pub fn in_force(block: Option<Self>, realm: &Realm) -> Result<Option<Self>> {
        let block = match block {
            Some(block) => block,
            None => Self {
                assume_role_trn: realm.variable(ROLE.trn),
                assume_role_session_name: realm.variable(ROLE.session_name),
                duration_seconds: ROLE.duration(realm)?,
                policy: None,
            },
        };
        Ok(block.assume_role_trn.is_some().then_some(block))
    }
}

impl AssumeRoleWithOidc {
    /// The block, or else the environment, if it names a role.
    pub fn in_force(block: Option<Self>, realm: &Realm) -> Result<Option<Self>> {
        let block = match block {
            Some(block) => block,
            None => Self {
                role_trn: realm.variable(OIDC_ROLE.trn),
                role_session_name: realm.variable(OIDC_ROLE.session_name),
                oidc_token: realm.variable(OIDC_TOKEN).map(Secret::from),
                duration_seconds: OIDC_ROLE.duration(realm)?,
                policy: None,
            },
        };
        Ok(block.role_trn.is_some().then_some(block))
    }
}

/// Reads a setting of the form `key:value,key:value`. Errors quote nothing: it may be a secret.
pub fn pairs<'a>(setting: &str, text: Option<&'a str>) -> Result<Vec<(&'a str, &'a str)>> {
    let entries = text.unwrap_or_default().split(',').filter(|entry| !entry.trim().is_empty());
    let split = |(entry, position): (&'a str, usize)| match entry.split_once(':') {
        Some((key, value)) if !key.trim().is_empty() && !value.trim().is_empty() => {
            Ok((key.trim(), value.trim()))
        }
        _ => {
            Err(Error::new(format!("Entry {position} of {setting} is not of the form key:value."))
                .at(setting))
        }
    };
    entries.zip(1..).map(split).collect()
}
