//! A plan, reduced to what two providers must agree on.

use anyhow::Result;
use ironbridge_core::Value;
use serde_json::Value as Json;

use crate::adopt::engine::{Engine, Environment, items, text};
use crate::adopt::report::{Step, Steps};

/// Plans without locking or storing anything.
pub async fn steps(
    engine: Engine,
    extra: &[String],
    environment: Environment<'_>,
) -> Result<Steps> {
    // A saved plan holds secrets; this file is the user's alone.
    let file = tempfile::NamedTempFile::new()?;
    let path = file.path().display().to_string();
    let own = ["plan", "-input=false", "-lock=false", "-no-color", "-out", &path];
    engine
        .run(
            &own.into_iter().chain(extra.iter().map(String::as_str)).collect::<Vec<_>>(),
            environment,
        )
        .await?;
    let plan = engine.json(&["show", "-json", &path], environment).await?;

    let resources = items(&plan["resource_changes"])
        .iter()
        .map(|each| (text(&each["address"]).to_owned(), &each["change"]));
    let outputs = plan["output_changes"].as_object().into_iter().flatten();
    let outputs = outputs.map(|(name, change)| (format!("output.{name}"), change));
    Ok(resources
        .chain(outputs)
        .filter_map(|(address, change)| Some((address, step(change)?)))
        .collect())
}

fn step(change: &Json) -> Option<Step> {
    let action = match items(&change["actions"]) {
        [only] if only == "no-op" => return None,
        [only] => text(only),
        _ => "replace",
    };
    let after = change["after"].as_object().into_iter().flatten();
    let known = after
        .filter(|(name, _)| !has_unknown(&change["after_unknown"][name.as_str()].clone().into()));
    let values =
        known.map(|(name, value)| (name.clone(), Json::from(&without_zeros(value.clone().into()))));
    Some(Step { action: action.to_owned(), values: values.collect() })
}

fn has_unknown(marks: &Value) -> bool {
    *marks == Value::Bool(true) || marks.children().any(has_unknown)
}

/// Providers differ in writing null or a zero value for what is not set.
fn without_zeros(value: Value) -> Value {
    let value = match value {
        Value::List(items) => items.into_iter().map(without_zeros).collect(),
        Value::Map(entries) => {
            let entries = entries.into_iter().map(|(key, item)| (key, without_zeros(item)));
            entries.filter(|(_, item)| !item.is_null()).collect()
        }
        scalar => scalar,
    };
    if value.is_zero() { Value::Null } else { value }
}
