use super::Datastore;
use crate::client::{Api, Client, Query};
use crate::fields::as_text;
use crate::listing;
use crate::names::create_and_delete;
use crate::prelude::*;

const CONFIGURATIONS: Kind = Kind::new(Service::Database, "configuration", "configurations");

/// A group of engine settings that database instances can share.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Configuration {
    #[serde(flatten)]
    region: Region,
    /// Name of the group.
    #[schemars(transform = replaces)]
    name: String,
    /// What the group is for.
    #[schemars(transform = replaces)]
    description: String,
    /// The engine that the settings are for.
    #[schemars(transform = replaces, transform = not_read_back)]
    datastore: Datastore,
    /// The settings.
    #[serde(default)]
    #[schemars(transform = replaces, transform = not_read_back)]
    configuration: Vec<Setting>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Setting {
    /// Name of the parameter, such as `max_connections`.
    #[schemars(transform = replaces)]
    name: String,
    /// Its value. What reads as a whole number or a boolean is sent as one.
    #[schemars(transform = replaces)]
    value: String,
    /// Sends the value as a string, whatever it reads as.
    #[schemars(transform = replaces)]
    string_type: Option<bool>,
}

#[async_trait]
impl Resource for Configuration {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("configuration group", "db_configuration_v1", "database/Configuration")
            .referred_to(&[Reference { attribute: "id", held_by: &["configuration_id"] }])
            .timeouts(create_and_delete(10))
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Database, None);
        // An admin is shown every project's, and no list says whose each is.
        if client.token(call).await?.has_role("admin") {
            let reason = "Trove does not tell an admin which project each belongs to.";
            return Err(Error::new(reason).out_of_reach());
        }
        Ok(listing::sort_out(listing::owned(api, &CONFIGURATIONS).await?.iter(), |_| None))
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Database);
        let mut fields = only_set([
            ("name", json!(planned.name)),
            ("description", json!(Some(&planned.description).filter(|text| !text.is_empty()))),
            ("datastore", json!(planned.datastore)),
        ]);
        fields["values"] =
            planned.configuration.iter().map(|it| (it.name.clone(), it.typed())).collect();
        let lookalikes = Query::default().having("name", &planned.name);
        let made = api.create(&CONFIGURATIONS, &CONFIGURATIONS.wrap(fields), &lookalikes).await?;
        Ok(planned.with(api, &made))
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let api =
            client.api(call, Service::Database, prior.and_then(|it| it.region.region.as_deref()));
        Ok(match prior {
            Some(prior) => {
                api.read(&CONFIGURATIONS, id).await?.map(|found| prior.with(api, &found))
            }
            // The list leaves out the values.
            None => api
                .read_alone(&CONFIGURATIONS, id)
                .await?
                .map(|it| Self::imported(&it).with(api, &it)),
        })
    }

    /// Every argument replaces the group, and a create is a single request.
    async fn update(_: &Client, _: &Call, _: &str, prior: Self, _: Self) -> Result<Self> {
        Ok(prior)
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        prior.region.api(client, call, Service::Database).delete(&CONFIGURATIONS.at(id)?).await
    }
}

impl Configuration {
    fn with(&self, api: Api, found: &Json) -> Self {
        let [name, description] = ["name", "description"].map(|key| text(&found[key]).to_owned());
        Self { region: api.into(), name, description, ..self.clone() }
    }

    fn imported(found: &Json) -> Self {
        let [r#type, version] =
            ["datastore_name", "datastore_version_name"].map(|key| text(&found[key]).to_owned());
        let setting = |(name, value): (&String, &Json)| {
            let plain = Setting { name: name.clone(), value: as_text(value), string_type: None };
            Setting { string_type: Some(value.is_string() && !plain.typed().is_string()), ..plain }
        };
        let configuration =
            found["values"].as_object().into_iter().flatten().map(setting).collect();
        Self { datastore: Datastore { r#type, version }, configuration, ..Self::default() }
    }
}

impl Setting {
    fn typed(&self) -> Json {
        match (self.value.as_str(), self.value.parse::<i64>()) {
            (text, _) if self.string_type == Some(true) => text.into(),
            (_, Ok(number)) => number.into(),
            ("t" | "T" | "true" | "True" | "TRUE", _) => true.into(),
            ("f" | "F" | "false" | "False" | "FALSE", _) => false.into(),
            (text, _) => text.into(),
        }
    }
}
