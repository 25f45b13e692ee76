use ironbridge_core::http::path_segment;

use super::{INSTANCES, by_name, list_on_instances, until};
use crate::client::{Api, Client, Query, Refusal};
use crate::names::create_and_delete;
use crate::prelude::*;

/// A database on a database instance. Destroying it drops its data.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Database {
    #[serde(flatten)]
    region: Region,
    /// The database instance.
    #[schemars(transform = identity)]
    instance_id: String,
    /// Name of the database.
    #[schemars(transform = identity)]
    name: String,
}

#[async_trait]
impl Resource for Database {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("database", "db_database_v1", "database/Database")
            .timeouts(create_and_delete(10))
            .imported_as(&["{instance_id}/{name}"])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        list_on_instances(client, call, "databases", |it| text(&it["name"]).to_owned()).await
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Database);
        let id = format!("{}/{}", planned.instance_id, planned.name);
        // Not every datastore refuses a second create, and a later destroy would drop the data.
        if planned.exists(api).await? {
            return Err(Error::new("It exists already.").at("name").importable_as(id));
        }
        let sent = api
            .post(&planned.list_path()?, &json!({ "databases": by_name([&planned.name]) }))
            .await;
        sent.map_err(|error| may_exist_as(error, &id))?;
        call.created(id);
        until(api, "the database to appear", || planned.exists(api)).await?;
        Ok(Self { region: api.into(), ..planned })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let (instance_id, name) = split_id(id, "INSTANCE/NAME")?;
        let api =
            client.api(call, Service::Database, prior.and_then(|it| it.region.region.as_deref()));
        let database =
            Self { region: api.into(), instance_id: instance_id.to_owned(), name: name.to_owned() };
        Ok(database.exists(api).await?.then_some(database))
    }

    /// Only finishes a create.
    async fn update(client: &Client, call: &Call, _id: &str, prior: Self, _: Self) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Database);
        until(api, "the database to appear", || prior.exists(api)).await?;
        Ok(prior)
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Database);
        api.delete(&format!("{}/{}", prior.list_path()?, path_segment(&prior.name)?)).await?;
        until(api, "the database to be dropped", || async { Ok(!prior.exists(api).await?) }).await
    }
}

impl Database {
    fn list_path(&self) -> Result<String> {
        Ok(format!("{}/databases", INSTANCES.at(&self.instance_id)?))
    }

    /// Trove has no read of one database.
    async fn exists(&self, api: Api<'_>) -> Result<bool> {
        let query = Query::default().having("name", &self.name);
        let found = api.list(&self.list_path()?, "databases", &query).await.unless_missing()?;
        Ok(found.is_some_and(|found| !found.is_empty()))
    }
}
