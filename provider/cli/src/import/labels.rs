//! Names in code, made from the names of objects. They are ASCII, so that every language takes them.

use std::collections::HashSet;

use ironbridge_core::Found;

const LONGEST: usize = 64;

/// The names that are taken in one namespace.
pub struct Labels(HashSet<String>);

impl Labels {
    pub fn besides(taken: impl IntoIterator<Item = String>) -> Self {
        Self(taken.into_iter().collect())
    }

    /// A free name for an object among others of its type.
    pub fn claim_for(&mut self, found: &Found, noun: &str) -> String {
        self.claim(&stem(found, noun))
    }

    /// The same among objects of all types, where the noun tells two apart better than a number.
    pub fn claim_among_types(&mut self, found: &Found, noun: &str) -> String {
        let stem = stem(found, noun);
        let wanted = if self.0.contains(&stem) { format!("{stem}_{}", words(noun)) } else { stem };
        self.claim(&wanted)
    }

    /// `wanted`, with a number if it is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = [wanted.to_owned()].into_iter().chain(numbered);
        let free = candidates.find(|name| !self.0.contains(name)).expect("numbers do not run out");
        self.0.insert(free.clone());
        free
    }
}

fn stem(found: &Found, noun: &str) -> String {
    let mut stems = [&found.name, &found.import_id].into_iter().map(|text| words(text));
    let stem = stems.find(|stem| !stem.is_empty()).unwrap_or_default();
    match stem.starts_with(|first: char| first.is_ascii_alphabetic()) {
        true => stem,
        false => words(&format!("{noun} {stem}")),
    }
}

/// The text's words in lower-case ASCII, joined by `_`.
fn words(text: &str) -> String {
    let ascii = deunicode::deunicode(&text.replace(char::is_control, " ")).to_ascii_lowercase();
    let words = ascii.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut joined = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_");
    joined.truncate(LONGEST);
    joined.trim_end_matches('_').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_a_free_identifier() {
        let mut labels = Labels::besides(["db".to_owned()]);
        for (name, label) in [
            ("Web-01", "web_01"),
            ("web 01", "web_01_2"),
            ("web_01_2", "web_01_2_2"),
            ("db", "db_2"),
            ("Zürich \"${x}\"\nb", "zurich_x_b"),
            ("北京", "bei_jing"),
            ("1st", "ha_rule_1st"),
            ("%{}", "pve1_100"),
            ("", "pve1_100_2"),
        ] {
            let found = Found { name: name.to_owned(), import_id: "pve1/100".to_owned() };
            assert_eq!(labels.claim_for(&found, "HA rule"), label);
        }
    }
}
