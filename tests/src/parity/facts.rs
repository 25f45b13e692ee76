//! What the two schema comparisons share: a type as one line of facts for each path.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use flate2::read::GzDecoder;
use serde_json::Value as Json;

use super::differences::{Compared, Difference};

/// The empty path stands for the type itself.
pub type Facts = BTreeMap<String, String>;

const PROSE: [&str; 4] = ["description", "description_kind", "deprecation_message", "language"];

/// Everything that `node` states, apart from prose and the keys that the caller looks into. What
/// is not known to be harmless is thus compared.
pub fn stated(node: &Json, handled: &[&str]) -> Vec<String> {
    let entries = node.as_object().into_iter().flatten();
    let entries =
        entries.filter(|(key, _)| !PROSE.contains(&&***key) && !handled.contains(&&***key));
    let mut facts: Vec<_> = entries
        .map(|(key, value)| match value {
            _ if key == "deprecationMessage" => "deprecated".to_owned(),
            Json::Bool(true) => key.clone(),
            Json::String(text) => format!("{key} {text}"),
            other => {
                let mut sorted = other.clone();
                sorted.sort_all_objects();
                format!("{key} {sorted}")
            }
        })
        .collect();
    facts.sort();
    facts
}

/// The entries of a JSON object; none for anything else.
pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

pub fn differences(
    type_name: &str,
    compared: Compared,
    upstream: &Facts,
    ours: &Facts,
) -> Vec<Difference> {
    // One difference says that a block is missing; its attributes need none of their own.
    let is_in_missing_block = |path: &str| {
        let parents = path.match_indices('.').map(|(end, _)| &path[..end]);
        let mut parents = parents.chain((!path.is_empty()).then_some(""));
        parents.any(|parent| upstream.contains_key(parent) != ours.contains_key(parent))
    };
    let paths = upstream.keys().chain(ours.keys());
    let paths = paths.filter(|path| upstream.get(*path) != ours.get(*path));
    let difference = |path: &String| {
        let [upstream, ours] =
            [upstream, ours].map(|facts| facts.get(path).cloned().unwrap_or("absent".to_owned()));
        Difference {
            type_name: type_name.into(),
            attribute: path.clone(),
            compared,
            upstream,
            ours,
        }
    };
    paths.filter(|path| !is_in_missing_block(path)).map(difference).collect()
}

/// The reference schemas whose file names start with `prefix`, the main one before its supplements.
pub fn reference_schemas(reference: &Path, prefix: &str) -> Vec<Json> {
    let files = fs::read_dir(reference.join("data")).expect("the reference has a folder `data`");
    let files = files.map(|file| file.expect("the folder is readable"));
    let mut files: Vec<_> =
        files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix)).collect();
    assert!(!files.is_empty(), "the reference has no data/{prefix}*");
    files.sort_by_key(|file| file.file_name().len());
    let unpacked = files.iter().map(|file| File::open(file.path()).map(GzDecoder::new));
    let parse = |file| serde_json::from_reader(std::io::BufReader::new(file)).expect("it is JSON");
    unpacked.map(|file| parse(file.expect("the file is readable"))).collect()
}
