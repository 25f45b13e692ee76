use chrono::{DateTime, NaiveDateTime, SecondsFormat, Utc};
use ironbridge_core::http::path_segment;

use crate::client::{Api, Client, Query};
use crate::collection::Wire;
use crate::listing;
use crate::prelude::*;

const CREDENTIALS: Kind =
    Kind::new(Service::Identity, "application_credential", "application_credentials");
const ACCESS_RULES: Kind = Kind::new(Service::Identity, "access_rule", "access_rules");

/// A secret with which a program logs in as the provider's user, in the provider's project.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ApplicationCredential {
    #[serde(flatten)]
    region: Region,
    /// Name of the credential, unique for its user.
    #[schemars(transform = identity)]
    name: String,
    /// What the credential is for.
    #[schemars(transform = replaces)]
    description: Option<String>,
    /// Lets it make further credentials and trusts.
    #[schemars(transform = default_to(false), transform = replaces)]
    unrestricted: Option<bool>,
    /// The secret. Keystone chooses one by default, and never shows it again.
    #[schemars(transform = computed, transform = replaces, transform = not_read_back)]
    secret: Option<Secret>,
    /// Names of the roles that it has. The default is all of the user's.
    #[serde(default)]
    #[schemars(transform = computed, transform = replaces)]
    roles: BTreeSet<String>,
    /// The only requests that it may make.
    #[serde(default)]
    #[schemars(transform = set, transform = replaces)]
    access_rules: Vec<AccessRule>,
    /// When it stops working, such as `2030-01-01T00:00:00Z`.
    #[schemars(transform = replaces, transform = check(is_time), transform = same_if(same_time))]
    expires_at: Option<String>,
    /// Project that it logs in to.
    #[schemars(transform = output)]
    project_id: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct AccessRule {
    /// Type of the service in the catalog, such as `compute`.
    service: String,
    /// The HTTP method.
    #[schemars(transform = one_of(&["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]))]
    method: String,
    /// The path, in which `*` stands for one segment and `**` for any number.
    path: String,
    /// Keystone's id of the rule.
    #[schemars(transform = output)]
    id: Option<String>,
}

#[async_trait]
impl Resource for ApplicationCredential {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition(
            "application credential",
            "identity_application_credential_v3",
            "identity/ApplicationCredential",
        )
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let owner = owner(client, call).await?;
        let api = client.api(call, Service::Identity, None).below(&owner);
        let (token, all) =
            (client.token(call).await?, api.all(&CREDENTIALS, &Query::default()).await?);
        Ok(listing::sort_out(&all, |credential| {
            if credential["id"] == token.details["application_credential"]["id"] {
                return Some("the provider logs in with it");
            }
            let is_foreign = credential["project_id"].as_str() != token.project_id();
            is_foreign.then_some("it is for another project")
        }))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let owner = owner(client, call).await?;
        let api = planned.region.api(client, call, Service::Identity).below(&owner);
        let mut body = Wire::of(client).written(&planned);
        if !planned.roles.is_empty() {
            body["roles"] = planned.roles.iter().map(|name| json!({ "name": name })).collect();
        }
        if let Some(time) = planned.expires_at.as_deref().and_then(time) {
            body["expires_at"] = in_utc(time);
        }
        let named = Query::default().with("name", &planned.name);
        let made = api.create(&CREDENTIALS, &CREDENTIALS.wrap(body), &named).await?;
        call.learn("secret", made["secret"].clone());
        Self::of(api, made, Some(&planned))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let owner = owner(client, call).await?;
        let region = prior.map(|prior| prior.region.clone()).unwrap_or_default();
        let api = region.api(client, call, Service::Identity).below(&owner);
        api.read(&CREDENTIALS, id).await?.map(|found| Self::of(api, found, prior)).transpose()
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let found = Self::read(client, call, id, Some(&planned)).await?;
        found.ok_or_else(|| Error::new("It no longer exists."))
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        let owner = owner(client, call).await?;
        let api = prior.region.api(client, call, Service::Identity).below(&owner);
        api.delete(&CREDENTIALS.at(id)?).await?;
        // Rules outlive their credential. Keystone refuses to delete one that another still uses.
        for rule in prior.access_rules.iter().filter_map(|rule| rule.id.as_deref()) {
            match api.delete(&ACCESS_RULES.at(rule)?).await {
                Err(error) if error.code() != Some("403") => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }
}

impl ApplicationCredential {
    fn of(api: Api, mut found: Json, known: Option<&Self>) -> Result<Self> {
        let listed = items(&found["roles"]).iter();
        let roles: BTreeSet<_> =
            listed.filter_map(|role| Some(role["name"].as_str()?.to_owned())).collect();
        // Keystone adds the roles that the given ones imply, as `member` does `reader`.
        let asked =
            known.map(|known| &known.roles).filter(|it| !it.is_empty() && it.is_subset(&roles));
        found["roles"] = json!(asked.unwrap_or(&roles));
        // It reports UTC without saying so.
        if let Some(time) =
            found["expires_at"].as_str().and_then(|it| it.parse::<NaiveDateTime>().ok())
        {
            found["expires_at"] = in_utc(time.and_utc());
        }
        Wire::of(api.client).model(api, found, known)
    }
}

async fn owner(client: &Client, call: &Call) -> Result<String> {
    Ok(format!("users/{}/", path_segment(client.token(call).await?.user_id())?))
}

fn time(text: &str) -> Option<DateTime<Utc>> {
    DateTime::parse_from_rfc3339(text).ok().map(|time| time.to_utc())
}

/// Keystone takes no other zone.
fn in_utc(time: DateTime<Utc>) -> Json {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into()
}

fn is_time(text: &str) -> Result<(), String> {
    time(text)
        .map(drop)
        .ok_or_else(|| "must be a time, such as \"2030-01-01T00:00:00Z\"".to_owned())
}

fn same_time(ours: &Value, theirs: &Value) -> bool {
    let second = |value: &Value| value.as_str().and_then(time).map(|time| time.timestamp());
    second(ours).is_some() && second(ours) == second(theirs)
}
