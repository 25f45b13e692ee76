//! Data sources that find exactly one object of a collection.

use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::{Region, Renamed, Wire, part};
use crate::client::{Api, Client, Kind, Query};

/// The `id` of a data source's result.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    /// Identifier of the object that was found.
    #[schemars(transform = computed)]
    pub id: Option<String>,
}

/// A struct of filters and results, which flattens [`Found`] and [`Region`].
#[async_trait]
pub trait Lookup: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const KIND: Kind;
    const RENAMED: Renamed = &[];
    /// The attributes that the API filters by.
    const FILTERS: &[&str];
    /// Those that it may refuse as filters, and which are therefore compared here.
    const COMPARED: &[&str] = &[];

    fn definition() -> Definition;

    /// The objects that match, given the `query` made from [`Lookup::FILTERS`].
    async fn candidates(&self, api: Api<'_>, query: Query) -> Result<Vec<Json>> {
        api.all(&Self::KIND, &query).await
    }

    /// Adjusts the object that was found until its fields fit the attributes.
    fn adjust_reply(_object: &mut Json) {}
}

/// The [`DataSource`] for a [`Lookup`].
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct One<L>(L);

#[async_trait]
impl<L: Lookup> DataSource for One<L> {
    type Client = Client;

    fn definition() -> Definition {
        L::definition()
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let region = part::<Region>(Some(&self));
        let api = region.api(client, call, L::KIND.service);
        let arguments = json!(self);
        let filter =
            |query: Query, name: &&str| query.with_value(Self::field(name), &arguments[name]);
        let mut found =
            self.0.candidates(api, L::FILTERS.iter().fold(Query::default(), filter)).await?;
        for name in L::COMPARED.iter().filter(|name| !arguments[name].is_null()) {
            // A cloud that lacks an extension leaves its field out.
            let (wanted, field) = (&arguments[name], Self::field(name));
            found.retain(|it| it[field] == *wanted || (it[field].is_null() && *wanted == false));
        }
        let mut object = the_one(found, L::KIND.plural)?;
        object["all_tags"] = object["tags"].clone();
        for (ours, theirs) in L::RENAMED {
            object[ours] = object[theirs].clone();
        }
        L::adjust_reply(&mut object);
        Wire::of(client).model(api, object, None).map(Self)
    }

    fn id(&self) -> String {
        part::<Found>(Some(self)).id.unwrap_or_default()
    }
}

impl<L: Lookup> One<L> {
    /// The API's name for an attribute.
    fn field(name: &str) -> &str {
        L::RENAMED.iter().find(|(ours, _)| *ours == name).map_or(name, |(_, theirs)| theirs)
    }
}

pub fn the_one(mut found: Vec<Json>, plural: &str) -> Result<Json> {
    let plural = plural.replace('_', " ");
    if found.len() > 1 {
        let ids: Vec<_> = found.iter().take(5).filter_map(|object| object["id"].as_str()).collect();
        let reason = format!("{} {plural} match, among them {}.", found.len(), ids.join(", "));
        return Err(Error::new(reason).next_step("Add arguments until only one does."));
    }
    found.pop().ok_or_else(|| {
        Error::new(format!("No {plural} match."))
            .next_step("Check the arguments, the region and the project of the login.")
    })
}
