//! The extra specs of flavors and volume types, which have requests of their own.

use std::collections::BTreeMap;

use ironbridge_core::http::path_segment;

use crate::client::Api;
use crate::prelude::*;

/// Makes the specs at `path` exactly `wanted`, and `object` show them.
pub async fn write(
    api: Api<'_>,
    path: &str,
    object: &mut Json,
    wanted: &BTreeMap<String, String>,
) -> Result<()> {
    let current =
        BTreeMap::<String, String>::deserialize(&object["extra_specs"]).unwrap_or_default();
    // Setting comes first, so that nothing is scheduled by a half-empty set of specs.
    if wanted.iter().any(|(key, value)| current.get(key) != Some(value)) {
        let body = json!({ "extra_specs": wanted });
        api.send(Effect::Repeatable, reqwest::Method::POST, path, |it| it.json(&body)).await?;
    }
    for key in current.keys().filter(|key| !wanted.contains_key(*key)) {
        api.delete(&format!("{path}/{}", path_segment(key)?)).await?;
    }
    object["extra_specs"] = json!(wanted);
    Ok(())
}
