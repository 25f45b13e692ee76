//! What every data source does with the objects that it has listed.

use std::path::PathBuf;

use ironbridge_core::prelude::*;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::client::{parse, text};
use crate::object::token;

/// Upstream publishes each function under two tokens: `getZones` and `Zones`.
pub fn definition(noun: &'static str, terraform: &str, name: &str) -> Definition {
    Definition::new(noun, format!("volcengine_{terraform}"), token("ecs", &format!("get{name}")))
        .also_token(token("ecs", name))
        .legacy()
}

// The attributes that all data sources have.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    /// A file to write the results to, as JSON. A leading `~` is the home folder.
    output_file: Option<String>,
    /// How many were found.
    #[schemars(transform = output)]
    total_count: Option<i64>,
    #[serde(skip)]
    pub id: String,
}

impl Summary {
    /// Decodes the objects, each with its field `id_field` also as `id`, and sums them up.
    pub fn of<T: Serialize + DeserializeOwned>(
        &mut self,
        described: Vec<Json>,
        id_field: &str,
    ) -> Result<Vec<T>> {
        // The same id as upstream's, which programs can see.
        let ids: String = described.iter().map(|it| format!("{}-", text(&it[id_field]))).collect();
        self.id = crc32fast::hash(ids.as_bytes()).to_string();
        self.total_count = described.len().try_into().ok();
        let decode = |mut each: Json| {
            each["Id"] = each[id_field].clone();
            parse(each)
        };
        let found = described.into_iter().map(decode).collect::<Result<Vec<T>>>()?;
        if let Some(file) = &self.output_file {
            let json = serde_json::to_vec_pretty(&found).map_err(Error::new)?;
            std::fs::write(from_home(file), json).map_err(|error| {
                Error::new(format!("Cannot write {file}: {error}.")).at("output_file")
            })?;
        }
        Ok(found)
    }
}

fn from_home(file: &str) -> PathBuf {
    match (file.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => file.into(),
    }
}

/// The objects in whose field `name_field` the pattern is found.
pub fn matching(mut all: Vec<Json>, name_field: &str, pattern: Option<&str>) -> Result<Vec<Json>> {
    if let Some(pattern) = pattern {
        let pattern = Regex::new(pattern).map_err(|error| Error::new(error).at("name_regex"))?;
        all.retain(|each| pattern.is_match(text(&each[name_field])));
    }
    Ok(all)
}

pub fn check_regex(pattern: &str) -> Result<(), String> {
    Regex::new(pattern).map(drop).map_err(|error| format!("must be a regular expression: {error}"))
}
