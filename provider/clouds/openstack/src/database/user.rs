use ironbridge_core::http::path_segment;

use super::{INSTANCES, by_name, list_on_instances, until};
use crate::client::{Api, Client, Query, Refusal};
use crate::names::create_and_delete;
use crate::prelude::*;

const ANYWHERE: &str = "%";

/// A user of a database instance. The same name from two hosts is two users.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct User {
    #[serde(flatten)]
    region: Region,
    /// The database instance.
    #[schemars(transform = identity)]
    instance_id: String,
    /// Name of the user. `root` is reserved.
    #[schemars(transform = identity)]
    name: String,
    /// Where the user may connect from. `%` may lead or end it, as in `10.0.0.%`. The default is
    /// anywhere.
    #[schemars(transform = identity, transform = check(is_host), transform = same_if(same_host))]
    host: Option<String>,
    /// The user's password.
    #[schemars(transform = replaces, transform = not_read_back)]
    password: Secret,
    /// Databases that the user may use.
    #[schemars(transform = computed)]
    databases: Option<BTreeSet<String>>,
}

#[async_trait]
impl Resource for User {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("database user", "db_user_v1", "database/User")
            .timeouts(create_and_delete(10))
            .imported_as(&["{instance_id}/{name}@{host}", "{instance_id}/{name}"])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        list_on_instances(client, call, "users", full_name).await
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Database);
        let databases = planned.databases.clone().unwrap_or_default();
        let user = user_request(
            &planned.name,
            Some(&planned.password),
            planned.host.as_deref(),
            &databases,
        );
        let id = format!("{}/{}", planned.instance_id, planned.name);
        let sent = api.post(&users(&planned.instance_id)?, &json!({ "users": [user] })).await;
        sent.map_err(|error| may_exist_as(error, &format!("{id}@{}", planned.host())))?;
        call.created(id);
        planned.once_granted(api).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Database, prior.and_then(|it| it.region.region.as_deref()));
        match prior {
            Some(prior) => prior.find(api).await,
            None => import(api, id).await,
        }
    }

    async fn update(
        client: &Client,
        call: &Call,
        _id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Database);
        if let Some((before, after)) = prior.databases.as_ref().zip(planned.databases.as_ref()) {
            let grants = format!("{}/databases", prior.path()?);
            if !after.is_subset(before) {
                api.put(&grants, &json!({ "databases": by_name(after.difference(before)) }))
                    .await?;
            }
            for name in before.difference(after) {
                api.delete(&format!("{grants}/{}", path_segment(name)?)).await?;
            }
        }
        planned.once_granted(api).await
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Database);
        api.delete(&prior.path()?).await?;
        until(api, "the user to be removed", || async { Ok(prior.find(api).await?.is_none()) })
            .await
    }
}

impl User {
    fn host(&self) -> &str {
        self.host.as_deref().unwrap_or(ANYWHERE)
    }

    /// Trove decodes this segment twice, and would take what follows a dot for a file type.
    fn path(&self) -> Result<String> {
        let user = format!("{}@{}", self.name, self.host());
        let escaped = user.replace('%', "%25").replace('.', "%2E").replace('/', "%2F");
        Ok(format!("{}/{}", users(&self.instance_id)?, path_segment(&escaped)?))
    }

    async fn find(&self, api: Api<'_>) -> Result<Option<Self>> {
        Ok(api.find(&self.path()?).await?.map(|reply| self.with(api, &reply["user"])))
    }

    fn with(&self, api: Api, found: &Json) -> Self {
        let names = items(&found["databases"]).iter().map(|it| text(&it["name"]).to_owned());
        Self { region: api.into(), databases: Some(names.collect()), ..self.clone() }
    }

    /// Waits until the user exists with its databases.
    async fn once_granted(&self, api: Api<'_>) -> Result<Self> {
        let is_granted =
            |found: &Self| self.databases.is_none() || self.databases == found.databases;
        let look = || async { Ok(self.find(api).await?.filter(is_granted)) };
        api.call.poll("the user and its grants", std::time::Duration::from_secs(3), look).await
    }
}

fn users(instance_id: &str) -> Result<String> {
    Ok(format!("{}/users", INSTANCES.at(instance_id)?))
}

fn full_name(user: &Json) -> String {
    format!("{}@{}", text(&user["name"]), text(&user["host"]))
}

/// The host may be left out of the id while only one user has the name.
async fn import(api: Api<'_>, id: &str) -> Result<Option<User>> {
    let (instance_id, given) = split_id(id, "INSTANCE/NAME@HOST")?;
    let all = api.list(&users(instance_id)?, "users", &Query::default()).await.unless_missing()?;
    let found = all.iter().flatten().filter(|it| it["name"] == given || full_name(it) == given);
    match found.collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [found] => {
            let user = User {
                instance_id: instance_id.to_owned(),
                name: text(&found["name"]).to_owned(),
                host: found["host"].as_str().filter(|host| *host != ANYWHERE).map(str::to_owned),
                ..User::default()
            };
            Ok(Some(user.with(api, found)))
        }
        ref several => {
            let ids: Vec<_> =
                several.iter().map(|it| format!("{instance_id}/{}", full_name(it))).collect();
            Err(Error::new("Several users have that name.")
                .next_step(format!("Import one of {}.", ids.join(", "))))
        }
    }
}

/// Trove refuses an empty host.
pub fn user_request(
    name: &str,
    password: Option<&Secret>,
    host: Option<&str>,
    databases: &BTreeSet<String>,
) -> Json {
    only_set([
        ("name", json!(name)),
        ("password", json!(password)),
        ("host", json!(host)),
        ("databases", by_name(databases)),
    ])
}

pub fn is_host(host: &str) -> Result<(), String> {
    let inner = host.strip_prefix('%').unwrap_or(host);
    match inner.strip_suffix('%').unwrap_or(inner).contains('%') {
        true => Err("may have `%` only at its start and its end, as in \"10.0.0.%\"".to_owned()),
        false => Ok(()),
    }
}

fn same_host(ours: &Value, theirs: &Value) -> bool {
    [ours, theirs].iter().all(|host| host.is_zero() || host.as_str() == Some(ANYWHERE))
}
