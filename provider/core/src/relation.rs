//! Rules between the attributes of one object or block.

use crate::schema::{Attribute, Object};
use crate::{Diagnostics, Path, Value};

/// What an attribute demands of the siblings that it names. [`crate::flags`] explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    ConflictsWith(&'static [&'static str]),
    RequiredWith(&'static [&'static str]),
    ExactlyOneOf(&'static [&'static str]),
    AtLeastOneOf(&'static [&'static str]),
}

/// An unknown may turn out set or null, so it breaks no rule yet.
pub(crate) fn check(object: &Object, config: &Value, path: &Path, problems: &mut Diagnostics) {
    let sibling = |name: &str| {
        object.attribute(name).unwrap_or_else(|| panic!("no attribute is called {name}"))
    };
    let is_given = |name: &&&str| config[**name].is_set() && !is_missing(sibling(name), config);
    let lacks = |name: &&str| is_missing(sibling(name), config);
    // Each member of a group may carry its rule, which is still reported only once.
    let mut groups = Vec::new();
    for attribute in &object.attributes {
        let is_set = is_given(&&attribute.name.as_str());
        let mut refuse = |name: &str, reason: String| problems.refuse(path.attribute(name), reason);
        for &relation in &attribute.relations {
            match relation {
                Relation::ConflictsWith(others) if is_set => {
                    if let Some(other) = others.iter().find(is_given) {
                        refuse(&attribute.name, format!("must not be set together with `{other}`"));
                    }
                }
                Relation::RequiredWith(others) if is_set => {
                    if let Some(other) = others.iter().find(|other| lacks(other)) {
                        refuse(other, format!("must be set when `{}` is", attribute.name));
                    }
                }
                Relation::ExactlyOneOf(group) | Relation::AtLeastOneOf(group)
                    if !groups.contains(&relation) =>
                {
                    groups.push(relation);
                    let given: Vec<_> = group.iter().filter(is_given).collect();
                    if let (Relation::ExactlyOneOf(_), [first, second, ..]) = (relation, &*given) {
                        refuse(second, format!("must not be set together with `{first}`"));
                    } else if group.iter().all(lacks) {
                        let reason = match group[1..].join("` or `") {
                            others if others.is_empty() => "must be set".to_owned(),
                            others => format!("must be set, unless `{others}` is"),
                        };
                        refuse(group[0], reason);
                    }
                }
                _ => {}
            }
        }
    }
}

fn is_missing(attribute: &Attribute, config: &Value) -> bool {
    let value = attribute.of(config);
    attribute.is_unset(value) || (attribute.is_legacy() && value.as_str() == Some(""))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::prelude::*;
    use crate::schema::{Mode, Object};

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Login {
        #[schemars(transform = exactly_one_of(&["token", "user"]))]
        token: Option<String>,
        #[schemars(transform = exactly_one_of(&["token", "user"]))]
        #[schemars(transform = required_with(&["password"]))]
        user: Option<String>,
        #[schemars(transform = conflicts_with(&["token"]))]
        password: Option<String>,
    }

    fn problems(config: serde_json::Value, unknown: &[&str]) -> String {
        let mut config = Value::from(config);
        unknown.iter().for_each(|name| config.insert(*name, Value::Unknown));
        Object::of::<Login>(Mode::Legacy).validate(&config).to_string()
    }

    #[test]
    fn each_broken_rule_is_reported_once() {
        assert_eq!(problems(json!({ "token": "t", "user": "" }), &[]), "");
        assert_eq!(problems(json!({}), &[]), "Invalid token: It must be set, unless `user` is.\n");
        assert_eq!(
            problems(json!({ "user": "u" }), &[]),
            "Invalid password: It must be set when `user` is.\n"
        );
        assert_eq!(
            problems(json!({ "token": "t", "user": "u", "password": "p" }), &[]),
            "Invalid user: It must not be set together with `token`.\n\
             Invalid password: It must not be set together with `token`.\n"
        );
    }

    #[test]
    fn an_unknown_breaks_no_rule() {
        assert_eq!(problems(json!({}), &["user"]), "");
        assert_eq!(problems(json!({ "user": "u" }), &["token", "password"]), "");
    }
}
