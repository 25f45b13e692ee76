//! Finds the object that a literal names, so that code can refer to it.

use std::collections::{HashMap, HashSet};

use ironbridge_core::{Path, Reference, Value};

/// Objects are known by their position among those that code is written for.
pub struct References {
    /// The objects that may be named by a text, and how.
    named: HashMap<String, Vec<(usize, &'static Reference)>>,
    /// For each object, those that it refers to so far.
    targets: Vec<Vec<usize>>,
}

impl References {
    /// Takes each object's state, with the ways in which others name one of its type.
    pub fn among<'a>(objects: impl IntoIterator<Item = (&'a Value, &'static [Reference])>) -> Self {
        let mut all = Self { named: HashMap::new(), targets: Vec::new() };
        for (at, (state, references)) in objects.into_iter().enumerate() {
            all.targets.push(Vec::new());
            for reference in references {
                if let Some(text) = as_text(state.at(&reference.attribute.into())) {
                    all.named.entry(text).or_default().push((at, reference));
                }
            }
        }
        all
    }

    /// The object and attribute that `holder` names with `value` at `path`. There is none if the
    /// value fits several objects, or if the engine would find a cycle.
    pub fn resolve(&mut self, holder: usize, path: &Path, value: &Value) -> Option<(usize, Path)> {
        let (target, reference) = self.named_by(path, value)?;
        if self.leads(target, holder) {
            return None;
        }
        self.targets[holder].push(target);
        Some((target, reference.attribute.into()))
    }

    /// The one object that `value` names when it stands at `path`.
    pub fn named_by(&self, path: &Path, value: &Value) -> Option<(usize, &'static Reference)> {
        let candidates = self.named.get(&as_text(value)?)?.iter();
        let mut fitting =
            candidates.filter(|(_, it)| it.held_by.iter().any(|name| path.ends_in(name)));
        let &(target, reference) = fitting.next()?;
        fitting.all(|(other, _)| *other == target).then_some((target, reference))
    }

    fn leads(&self, from: usize, to: usize) -> bool {
        let (mut open, mut seen) = (vec![from], HashSet::from([from]));
        while let Some(next) = open.pop() {
            open.extend(self.targets[next].iter().filter(|target| seen.insert(**target)));
        }
        seen.contains(&to)
    }
}

/// Terraform converts between numbers and strings, so the two may name each other.
fn as_text(value: &Value) -> Option<String> {
    let text = value.as_str().map(str::to_owned).or(value.as_i64().map(|it| it.to_string()));
    text.filter(|_| !value.is_zero())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const BY_ID: &[Reference] = &[Reference { attribute: "id", held_by: &["peer", "nic.port"] }];

    fn target(references: &mut References, holder: usize, path: &str, id: &str) -> Option<usize> {
        references.resolve(holder, &path.into(), &id.into()).map(|(target, _)| target)
    }

    fn among(ids: serde_json::Value) -> References {
        let states = ids.as_array().unwrap().iter().map(|id| Value::from(json!({ "id": id })));
        References::among(Vec::from_iter(states).iter().map(|state| (state, BY_ID)))
    }

    #[test]
    fn only_a_declared_holder_of_one_object_refers() {
        let references = &mut among(json!(["a", 7, "twin", "twin", ""]));
        assert_eq!(target(references, 0, "nic.1.port", "7"), Some(1));
        for (path, id) in [("port", "7"), ("peer", "twin"), ("peer", "absent"), ("peer", "")] {
            assert_eq!(target(references, 0, path, id), None, "{path} = {id}");
        }
    }

    #[test]
    fn the_reference_that_would_close_a_cycle_stays_a_literal() {
        let references = &mut among(json!(["a", "b", "c"]));
        assert_eq!(target(references, 0, "peer", "a"), None);
        assert_eq!(target(references, 0, "peer", "b"), Some(1));
        assert_eq!(target(references, 1, "peer", "c"), Some(2));
        assert_eq!(target(references, 2, "peer", "a"), None);
        assert_eq!(target(references, 0, "peer", "c"), Some(2));
    }
}
