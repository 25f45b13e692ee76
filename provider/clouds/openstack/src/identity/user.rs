use std::collections::BTreeMap;

use crate::client::{Api, Query};
use crate::collection::take;
use crate::fields::as_text;
use crate::listing;
use crate::prelude::*;

/// Somebody, or some program, who can log in.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct User {
    #[serde(flatten)]
    region: Region,
    /// Name to log in with, unique in its domain.
    name: Option<String>,
    /// Who the user is.
    description: Option<String>,
    /// Domain that holds the user. Keystone chooses one by default.
    #[schemars(transform = computed, transform = replaces)]
    domain_id: Option<String>,
    /// Project of a login that names none. It gives no role there.
    #[schemars(transform = computed)]
    default_project_id: Option<String>,
    /// Whether the user may log in.
    #[schemars(transform = default_to(true))]
    enabled: Option<bool>,
    /// The password. Removing this attribute leaves the password as it is.
    #[schemars(transform = not_read_back)]
    password: Option<Secret>,
    /// Further fields, such as `email`.
    #[serde(default)]
    #[schemars(transform = check_keys(is_free_field))]
    extra: BTreeMap<String, String>,
    /// Exempts the user from having to change a password that an admin has set.
    ignore_change_password_upon_first_use: Option<bool>,
    /// Exempts the user's password from expiring.
    ignore_password_expiry: Option<bool>,
    /// Exempts the user from being locked out after failed logins.
    ignore_lockout_failure_attempts: Option<bool>,
    /// Puts `multi_factor_auth_rule` into force.
    multi_factor_auth_enabled: Option<bool>,
    /// The combinations of methods that the user may log in with.
    #[serde(default)]
    multi_factor_auth_rule: Vec<LoginRule>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct LoginRule {
    /// Methods that must all succeed, such as `password` and `totp`.
    #[schemars(length(min = 1))]
    rule: Vec<String>,
}

/// The attributes that Keystone keeps under `options`.
const SWITCHES: [&str; 4] = [
    "ignore_change_password_upon_first_use",
    "ignore_password_expiry",
    "ignore_lockout_failure_attempts",
    "multi_factor_auth_enabled",
];
const RULES: &str = "multi_factor_auth_rules";
/// Keystone gives any other field that it was sent beside these.
const OWN_FIELDS: [&str; 12] = [
    "id",
    "name",
    "description",
    "domain_id",
    "default_project_id",
    "enabled",
    "password",
    "password_expires_at",
    "options",
    "federated",
    "extra",
    "links",
];

#[async_trait]
impl Member for User {
    const KIND: Kind = Kind::new(Service::Identity, "user", "users");
    const KNOWN_BY: &[&str] = &["name", "domain_id"];

    fn definition() -> Definition {
        definition("user", "identity_user_v3", "identity/User")
            .referred_to(&[Reference { attribute: "id", held_by: &["user_id"] }])
    }

    async fn list(api: Api<'_>) -> Result<Listing> {
        let every = Query::default();
        let (users, assignments) =
            tokio::try_join!(api.all(&Self::KIND, &every), super::assignments(api))?;
        let of_services =
            assignments.iter().filter(|it| super::is_service_project(&it["scope"]["project"]));
        let services: BTreeSet<_> = of_services.map(|it| text(&it["user"]["id"])).collect();
        Ok(listing::sort_out(&users, |user| {
            services.contains(text(&user["id"])).then_some(super::CLOUDS_OWN)
        }))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        super::require_name(config, problems);
    }

    fn adjust_request(&self, body: &mut Json, prior: Option<&Self>) -> Result<()> {
        if self.password.is_none() {
            take(body, "password");
        }
        for name in SWITCHES {
            if let Some(value) = take(body, name) {
                body["options"][name] = value;
            }
        }
        if take(body, "multi_factor_auth_rule").is_some() {
            let rules = self.multi_factor_auth_rule.iter().map(|each| json!(each.rule));
            body["options"][RULES] = rules.collect();
        }
        if take(body, "extra").is_some() {
            // A field cannot be removed, only set to null.
            let before = prior.into_iter().flat_map(|prior| prior.extra.keys());
            before
                .chain(self.extra.keys())
                .for_each(|name| body[name] = json!(self.extra.get(name)));
        }
        Ok(())
    }

    fn adjust_reply(user: &mut Json, _known: Option<&Self>) {
        let fields = user.as_object().into_iter().flatten();
        let extra = fields.filter(|(name, value)| is_free_field(name).is_ok() && !value.is_null());
        user["extra"] = extra.map(|(name, value)| (name.clone(), as_text(value))).collect();
        for name in SWITCHES {
            user[name] = user["options"][name].clone();
        }
        let rules = items(&user["options"][RULES]).iter();
        user["multi_factor_auth_rule"] = rules.map(|rule| json!({ "rule": rule })).collect();
    }

    /// A `status` would be one of the user's own fields.
    fn is_ready(_user: &Json) -> Result<bool> {
        Ok(true)
    }
}

fn is_free_field(name: &str) -> Result<(), String> {
    match OWN_FIELDS.contains(&name) {
        true => Err(format!("must not hold {name:?}, which is one of Keystone's own fields")),
        false => Ok(()),
    }
}
