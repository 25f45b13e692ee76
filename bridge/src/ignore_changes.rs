//! The `ignoreChanges` option. The engine restores old inputs at those paths, but we plan against
//! old outputs, which may have drifted since.

use ironbridge_core::{Error, Result, Value};

use crate::secrets;

#[derive(Debug, PartialEq)]
enum Step {
    Key(String),
    Index(usize),
    Every,
}

/// The inputs, without secret marks, with the old output at each ignored path.
pub fn apply(paths: &[String], old_outputs: &Value, inputs: &Value) -> Result<Value> {
    let (olds, mut news) = (secrets::reveal(old_outputs), secrets::reveal(inputs));
    for path in paths {
        let steps = parse(path).ok_or_else(|| {
            Error::new(format!("{path:?} in ignoreChanges is not a property path."))
        })?;
        restore(&steps, &olds, &mut news);
    }
    Ok(news)
}

fn restore(steps: &[Step], old: &Value, new: &mut Value) {
    let Some((step, rest)) = steps.split_first() else { return *new = old.clone() };
    match (step, &mut *new) {
        (Step::Index(at), Value::List(items)) if *at < items.len().min(old.items().len()) => {
            restore(rest, &old[*at], &mut items[*at]);
        }
        (Step::Every, Value::List(_)) if rest.is_empty() => *new = old.clone(),
        (Step::Every, Value::List(items)) => {
            old.items().iter().zip(items).for_each(|(old, new)| restore(rest, old, new));
        }
        (Step::Every, Value::Map(entries)) => {
            let keys: Vec<_> = entries.keys().chain(old.entries().keys()).cloned().collect();
            keys.iter().for_each(|key| restore_key(key, rest, old, new));
        }
        (Step::Key(key), Value::Map(_) | Value::Null) => restore_key(key, rest, old, new),
        _ => {}
    }
}

fn restore_key(key: &str, rest: &[Step], old: &Value, new: &mut Value) {
    let mut entry = new[key].clone();
    restore(rest, &old[key], &mut entry);
    // A map's entry may be null and still be there, as a node without a priority is.
    if !entry.is_null() || (rest.is_empty() && old.entries().contains_key(key)) {
        new.insert(key, entry);
    } else if let Value::Map(entries) = new {
        entries.remove(key);
    }
}

/// Reads `a.b[0]["c.d"][*]`.
fn parse(mut path: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    while !path.is_empty() {
        let (step, rest) = if let Some(quoted) = path.strip_prefix("[\"") {
            let is_escaped = |end: usize| quoted[..end].ends_with('\\');
            let (end, _) = quoted.match_indices("\"]").find(|(end, _)| !is_escaped(*end))?;
            (named(&quoted[..end].replace("\\\"", "\"")), &quoted[end + 2..])
        } else if let Some(bracketed) = path.strip_prefix('[') {
            let (index, rest) = bracketed.split_once(']')?;
            (if index == "*" { Step::Every } else { Step::Index(index.parse().ok()?) }, rest)
        } else {
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            (named(Some(name).filter(|name| !name.is_empty())?), rest)
        };
        steps.push(step);
        path = rest.strip_prefix('.').unwrap_or(rest);
    }
    Some(steps).filter(|steps| !steps.is_empty())
}

fn named(name: &str) -> Step {
    if name == "*" { Step::Every } else { Step::Key(name.to_owned()) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_ignored_paths_keep_their_old_outputs() {
        let olds =
            json!({"tags": {"a.b": "old", "kept": "old"}, "disks": [{"size": 1}, {"size": 2}]});
        let news = json!({"tags": {"added": "new", "kept": "new"}, "disks": [{"size": 8, "ssd": true}, {}, {"size": 9}]});
        let paths = ["tags[\"a.b\"]", "tags.added", "disks[*].size"].map(str::to_owned);
        let expected = json!({
            "tags": {"a.b": "old", "kept": "new"},
            "disks": [{"size": 1, "ssd": true}, {"size": 2}, {"size": 9}],
        });
        assert_eq!(apply(&paths, &olds.into(), &news.into()).unwrap(), expected.into());
    }

    #[test]
    fn a_malformed_path_is_refused() {
        for path in ["", "a[", "a[x]", "a..b", "a[\"b"] {
            assert_eq!(parse(path), None, "{path}");
        }
    }
}
