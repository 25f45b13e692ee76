//! Pulumi's names for attributes and nested types, as its Go bridge derives them.

use ironbridge_core::schema::{Attribute, Kind, Object};
use ironbridge_core::{Path, Step};

/// Whether a list of at most one appears as its bare element.
pub fn is_flattened(attribute: &Attribute) -> bool {
    is_list(attribute) && attribute.shape.max == Some(1.0)
}

/// Whether the attribute is a property. `id` and `timeouts` belong to the engine in Pulumi, apart
/// from an `id` that tells a function what to look up.
pub fn is_property(attribute: &Attribute) -> bool {
    (attribute.name != "id" || !attribute.is_computed()) && attribute.name != "timeouts"
}

/// The property for an attribute of `object`.
pub fn property(object: &Object, attribute: &Attribute) -> String {
    let plural = (is_list(attribute) && !is_flattened(attribute)).then(|| plural(&attribute.name));
    let name = plural.filter(|plural| object.attribute(plural).is_none());
    lower_first(&pascal(name.as_ref().unwrap_or(&attribute.name)))
}

/// What a nested type adds to its parent's name.
pub fn type_suffix(attribute: &Attribute) -> String {
    pascal(&if is_flattened(attribute) || attribute.shape.object().is_some() {
        attribute.name.clone()
    } else if is_list(attribute) && attribute.name.ends_with('u') {
        // The Go bridge goes by way of the plural, and takes `gpus` for a word like `status`.
        plural(&attribute.name)
    } else {
        singular(&attribute.name)
    })
}

/// A path as Pulumi writes it: `disks[0].size`, `labels["a.b"]`.
pub fn property_path(schema: &Object, path: &Path) -> String {
    let mut text = String::new();
    let (mut object, mut is_bare) = (Some(schema), false);
    for step in &path.0 {
        match step {
            Step::Attribute(name) => {
                let found = object.and_then(|object| Some((object, object.attribute(name)?)));
                text += if text.is_empty() { "" } else { "." };
                text +=
                    &found.map_or(name.clone(), |(object, attribute)| property(object, attribute));
                is_bare = found.is_some_and(|(_, attribute)| is_flattened(attribute));
                object = found.and_then(|(_, attribute)| attribute.shape.nested());
            }
            Step::Index(_) | Step::Member(_) if std::mem::take(&mut is_bare) => {}
            Step::Index(index) | Step::Member(index) => text += &format!("[{index}]"),
            Step::Key(key) if text.is_empty() => text += key,
            Step::Key(key) if is_identifier(key) => text += &format!(".{key}"),
            Step::Key(key) => text += &format!("[\"{}\"]", key.replace('"', "\\\"")),
        }
    }
    text
}

pub fn lower_first(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}

pub fn pascal(snake: &str) -> String {
    let word = |word: &str| {
        let mut letters = word.chars();
        let first = letters.next().map(|first| first.to_ascii_uppercase());
        first.into_iter().chain(letters).collect::<String>()
    };
    snake.split('_').map(word).collect()
}

fn is_list(attribute: &Attribute) -> bool {
    matches!(attribute.shape.kind, Kind::List(_) | Kind::Set(_))
}

fn is_identifier(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_alphabetic())
        && key.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}

/// Endings after which the plural takes `es`.
const HISSING: [&str; 5] = ["ss", "us", "x", "ch", "sh"];

fn is_hissing(word: &str) -> bool {
    HISSING.iter().any(|ending| word.ends_with(ending))
}

fn plural(word: &str) -> String {
    match word.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'i', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if is_hissing(word) => format!("{word}es"),
        None if word.ends_with('s') => word.to_owned(),
        None => format!("{word}s"),
    }
}

fn singular(word: &str) -> String {
    let regular = || word.strip_suffix('s').filter(|_| !is_hissing(word));
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word
            .strip_suffix("es")
            .filter(|stem| is_hissing(stem))
            .or_else(regular)
            .unwrap_or(word)
            .to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::{plural, singular};

    #[test]
    fn plurals_go_both_ways() {
        let words = [
            ("no_proxy", "no_proxies"),
            ("status", "statuses"),
            ("key", "keys"),
            ("address", "addresses"),
        ];
        for (one, many) in words {
            assert_eq!((plural(one), plural(many)), (many.to_owned(), many.to_owned()));
            assert_eq!((singular(one), singular(many)), (one.to_owned(), one.to_owned()));
        }
    }
}
