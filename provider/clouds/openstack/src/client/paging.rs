//! Lists, to their end.

use std::collections::HashSet;

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde_json::Value as Json;

use super::Api;

/// Ends a list that would never end by itself.
const MOST_OBJECTS: usize = 200_000;
const MOST_PAGES: usize = 5_000;

/// The filters of a list.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct Query {
    sent: Vec<(String, String)>,
    #[serde(skip)]
    checked_here: Vec<(String, Json)>,
}

impl Query {
    /// For flavors and volume types, of which an admin is otherwise shown only the public ones.
    pub fn private_too() -> Self {
        Self::default().with("is_public", "None")
    }

    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.sent.push((name.to_owned(), value.to_string()));
        self
    }

    /// Adds an attribute as a filter, unless it is unset. A list is joined by commas.
    pub fn with_value(self, name: &str, value: &Json) -> Self {
        match value {
            Json::Null => self,
            Json::String(text) => self.with(name, text),
            Json::Array(items) => {
                let texts: Vec<_> = items.iter().filter_map(Json::as_str).collect();
                self.with_each(name, (!texts.is_empty()).then(|| texts.join(",")))
            }
            other => self.with(name, other),
        }
    }

    /// Adds the filter once for each value, so not at all for `None`.
    pub fn with_each(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        values.into_iter().fold(self, |query, value| query.with(name, value))
    }

    /// A filter that the service lacks or ignores, and that is applied to its reply instead.
    pub fn having(mut self, field: &str, value: impl Serialize) -> Self {
        self.checked_here.push((field.to_owned(), serde_json::json!(value)));
        self
    }

    /// The same for each value, so not at all for `None`.
    pub fn having_each(
        self,
        field: &str,
        values: impl IntoIterator<Item = impl Serialize>,
    ) -> Self {
        values.into_iter().fold(self, |query, value| query.having(field, value))
    }

    /// Whether the object passes every filter of [`Query::having`].
    pub fn admits(&self, object: &Json) -> bool {
        self.checked_here.iter().all(|(field, value)| object[field] == *value)
    }
}

impl Api<'_> {
    /// Every object that the pages at `path` hold under `plural`.
    pub async fn list(self, path: &str, plural: &str, query: &Query) -> Result<Vec<Json>> {
        let objects =
            self.list_up_to(path, plural, query, MOST_OBJECTS).await?.ok_or_else(|| {
                Error::new(format!("The list of {plural} holds more than {MOST_OBJECTS} objects."))
            })?;
        Ok(objects.into_iter().filter(|object| query.admits(object)).collect())
    }

    /// The same, or `None` on finding more than `most`.
    pub(super) fn list_up_to<'r>(
        self,
        path: &'r str,
        plural: &'r str,
        query: &'r Query,
        most: usize,
    ) -> Pending<'r, Option<Vec<Json>>>
    where
        Self: 'r,
    {
        Box::pin(async move {
            let (mut objects, mut visited) = (Vec::new(), HashSet::new());
            let (mut address, mut query) = (path.to_owned(), Some(query));
            loop {
                let page = self.send(Effect::Read, Method::GET, &address, |it| {
                    it.query(&query.unwrap_or(&Query::default()))
                });
                // A marker that was deleted meanwhile gives a 404, which is about no object of ours.
                let mut page = page.await.map_err(|error| match query {
                    Some(_) => error,
                    None => error.with_code("broken list"),
                })?;
                let Some(Json::Array(items)) = page.get_mut(plural).map(Json::take) else {
                    return Err(Error::new(format!("The reply holds no list of {plural}.")));
                };
                objects.extend(items);
                if objects.len() > most {
                    return Ok(None);
                }
                let Some(next) = next_query(&page, plural) else { return Ok(Some(objects)) };
                if !visited.insert(next.to_owned()) || visited.len() > MOST_PAGES {
                    return Err(Error::new(format!(
                        "The pages of the list of {plural} never end."
                    )));
                }
                (address, query) = (format!("{path}?{next}"), None);
            }
        })
    }
}

/// Only the query of the link to the next page. Its host may be an internal one behind a proxy,
/// and the token must go nowhere but to the catalog's address.
fn next_query<'a>(page: &'a Json, plural: &str) -> Option<&'a str> {
    let lists = [&page[format!("{plural}_links")], &page["links"]];
    let mut links = lists.into_iter().filter_map(Json::as_array).flatten();
    let related = links.find(|link| link["rel"] == "next").and_then(|link| link["href"].as_str());
    let link = related.or(page["next"].as_str()).or(page["links"]["next"].as_str())?;
    Some(link.split_once('?').map_or("", |(_, query)| query))
}
