//! What Cinder's and Nova's scheduler hints share.

use std::collections::BTreeMap;

use crate::prelude::*;

/// The hints of one request, gathered from all of a resource's blocks.
#[derive(Default)]
pub struct Hints(serde_json::Map<String, Json>);

impl Hints {
    /// A hint that has one value.
    pub fn set(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        let Some(value) = value else { return Ok(()) };
        match self.0.insert(name.to_owned(), value.into()) {
            Some(other) if other != value => {
                let reason = format!("Two blocks give different values for `{name}`.");
                Err(Error::new(reason).at("scheduler_hints").next_step("Keep one of them."))
            }
            _ => Ok(()),
        }
    }

    /// A hint that is a list.
    pub fn extend(&mut self, name: &str, values: &[String]) {
        let all = self.0.get(name).map_or(&[][..], items).iter().cloned();
        let all: Vec<_> = all.chain(values.iter().map(|value| json!(value))).collect();
        if !all.is_empty() {
            self.0.insert(name.to_owned(), all.into());
        }
    }

    /// A query that a host must pass, besides any earlier one. It travels as a string of JSON.
    pub fn require(&mut self, query: Option<String>) {
        let Some(query) = query else { return };
        let both = match self.0.get("query").and_then(Json::as_str) {
            Some(earlier) => format!(r#"["and",{earlier},{query}]"#),
            None => query,
        };
        self.0.insert("query".to_owned(), both.into());
    }

    /// Puts the hints under `key` in the request, beside the object. `additional` ones win.
    pub fn add_to<'a>(
        mut self,
        request: &mut Json,
        key: &str,
        additional: impl Iterator<Item = &'a BTreeMap<String, String>>,
    ) {
        self.0.extend(additional.flatten().map(|(name, value)| (name.clone(), json!(value))));
        if !self.0.is_empty() {
            request[key] = self.0.into();
        }
    }
}

/// The scheduler would take any other text, and then find no host.
pub fn is_query(text: &str) -> Result<(), String> {
    const EXAMPLE: &str = r#"[">=", "$variable", 1024]"#;
    match serde_json::from_str(text) {
        Ok(Json::Array(_)) => Ok(()),
        Ok(_) => Err(format!("must be a JSON array, such as {EXAMPLE}")),
        Err(_) if text.contains(['“', '”', '„', '‘', '’']) => Err(format!(
            "must be JSON, but has curly quotes (“ ”). Write straight ones, as in {EXAMPLE}"
        )),
        Err(error) => Err(format!("must be JSON, such as {EXAMPLE}, but is not: {error}")),
    }
}

pub fn is_uuid(text: &str) -> Result<(), String> {
    match uuid::Uuid::try_parse(text) {
        Ok(_) => Ok(()),
        Err(_) => Err(format!("must be an id in the form of a UUID, not {text:?}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_counts() {
        let (mut hints, mut request) = (Hints::default(), json!({}));
        for (id, query) in [("a", r#"["=",1,1]"#), ("b", r#"["=",2,2]"#)] {
            hints.extend("same_host", &[id.to_owned()]);
            hints.extend("different_host", &[]);
            hints.require(Some(query.to_owned()));
            hints.set("group", Some("g")).unwrap();
        }
        hints.add_to(&mut request, "hints", std::iter::empty());
        let query = r#"["and",["=",1,1],["=",2,2]]"#;
        assert_eq!(
            request["hints"],
            json!({ "same_host": ["a", "b"], "query": query, "group": "g" })
        );
    }

    #[test]
    fn blocks_that_disagree_are_refused() {
        let mut hints = Hints::default();
        hints.set("group", Some("a")).unwrap();
        assert!(hints.set("group", Some("b")).is_err());
    }
}
