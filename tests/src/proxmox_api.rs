//! Holds requests to Proxmox's own description of its API. Every [`crate::World`] does so with all
//! that its sandbox was sent, by anyone, if the description is at hand.
//!
//! This shares no code with the sandbox's validation. A format that the description only names,
//! such as `pve-iface`, is beyond it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::read_to_string;
use std::sync::LazyLock;

use flate2::read::GzDecoder;
use ironbridge_sandbox::Request;
use regex_lite::Regex;
use serde_json::Value as Json;

use crate::programs;

/// How the sandbox's log shows a credential.
const MASKED: &str = "***";
/// How it parts the values of a repeated parameter.
const BETWEEN_VALUES: char = '\x1f';
/// The last parameter of a path takes the rest of it, if it is one of these.
const WITH_SLASHES: [&str; 2] = ["{volume}", "{cidr}"];

type Params<'a> = BTreeMap<&'a str, &'a str>;

static PATHS: LazyLock<Json> = LazyLock::new(|| {
    let folder = programs::reference().expect("IRONBRIDGE_REFERENCE is not set");
    let file = File::open(folder.join("data/proxmox-api.json.gz")).expect("the reference is whole");
    let text = read_to_string(GzDecoder::new(file)).expect("it is compressed text");
    serde_json::from_str::<Json>(&text).expect("it is JSON")["paths"].take()
});

/// What Proxmox's schema has against those of the requests that went to Proxmox.
pub fn misfits(requests: &[Request]) -> BTreeSet<String> {
    let to_proxmox = requests.iter().filter(|request| request.cloud == "proxmox");
    let distinct = BTreeSet::from_iter(to_proxmox.map(|it| (&it.method, &it.path, &it.params)));
    let mut found = BTreeSet::new();
    for (method, path, params) in distinct {
        let complaints = match route(method, path) {
            Some((operation, mut sent)) => {
                sent.extend(params.iter().map(|(name, value)| (name.as_str(), value.as_str())));
                of_object(&operation["parameters"]["properties"], &sent, false)
            }
            None => vec!["there is no such route".to_owned()],
        };
        found.extend(complaints.iter().map(|complaint| format!("{method} {path}: {complaint}")));
    }
    found
}

/// The operation and the parameters in its path. A literal segment beats a parameter.
fn route<'a>(method: &str, path: &'a str) -> Option<(&'static Json, Params<'a>)> {
    let path = path.strip_prefix("/api2/json")?.trim_end_matches('/');
    let fitting = PATHS.as_object()?.iter().filter_map(|(pattern, methods)| {
        let (operation, length) = (methods.get(method)?, pattern.split('/').count());
        let takes_rest = WITH_SLASHES.iter().any(|last| pattern.ends_with(last));
        let mut segments = path.splitn(if takes_rest { length } else { usize::MAX }, '/');
        let mut captured = Params::new();
        for expected in pattern.split('/') {
            match (expected.strip_prefix('{'), segments.next()?) {
                (Some(name), segment) => drop(captured.insert(name.trim_end_matches('}'), segment)),
                (None, segment) if segment == expected => {}
                _ => return None,
            }
        }
        segments.next().is_none().then_some((operation, captured))
    });
    fitting.min_by_key(|(_, captured)| captured.len())
}

/// Checks the parameters of a request, or the fields of a property string.
fn of_object(schemas: &Json, sent: &Params, are_fields: bool) -> Vec<String> {
    let mut complaints = Vec::new();
    for (name, schema) in schemas.as_object().into_iter().flatten() {
        let may_be_absent = schema["optional"] == 1
            || schema["optional"] == "1"
            || schema["alias"].is_string()
            || schema["instance-types"].is_array();
        if !may_be_absent && !name.ends_with("[n]") && !sent.contains_key(name.as_str()) {
            complaints.push(format!("{name} is missing"));
        }
    }
    for (name, value) in sent {
        let family = format!("{}[n]", name.trim_end_matches(|it: char| it.is_ascii_digit()));
        let numbered = || schemas.get(&family).filter(|_| name.ends_with(char::is_numeric));
        let Some(schema) = schemas.get(name).or_else(numbered) else {
            complaints.push(format!("{name} is unknown"));
            continue;
        };
        if let Some(other) = schema["requires"].as_str().filter(|it| !sent.contains_key(it)) {
            complaints.push(format!("{name} needs {other}"));
        }
        let is_list = schema["format"].as_str().is_some_and(|format| format.ends_with("list"));
        if value.contains(BETWEEN_VALUES) && schema["type"] != "array" && !is_list {
            complaints.push(format!("{name} is repeated"));
        }
        let schema = schema.get("items").unwrap_or(schema);
        for value in value.split(BETWEEN_VALUES).filter(|value| *value != MASKED) {
            let own = of_value(schema, value, are_fields);
            complaints.extend(own.iter().map(|complaint| format!("{name}={value:?}: {complaint}")));
        }
    }
    complaints
}

fn of_value(schema: &Json, text: &str, is_field: bool) -> Vec<String> {
    let bound = |key: &str| schema[key].as_f64().or_else(|| schema[key].as_str()?.parse().ok());
    let is_within = |amount: f64, least, most| {
        bound(least).is_none_or(|it| amount >= it) && bound(most).is_none_or(|it| amount <= it)
    };
    let is_word = is_field && ["on", "off", "yes", "no", "true", "false"].contains(&text);
    let has_type = match schema["type"].as_str() {
        Some("boolean") => matches!(text, "0" | "1") || is_word,
        Some("integer") => text.parse::<i64>().is_ok(),
        Some("number") => text.parse::<f64>().is_ok(),
        _ => true,
    };
    let checks = [
        ("type", has_type),
        ("range", text.parse().ok().is_none_or(|it| is_within(it, "minimum", "maximum"))),
        ("length", is_within(text.chars().count() as f64, "minLength", "maxLength")),
        ("choices", schema["enum"].as_array().is_none_or(|all| all.iter().any(|it| it == text))),
        ("pattern", schema["pattern"].as_str().is_none_or(|pattern| matches(pattern, text))),
    ];
    let failed = checks.into_iter().filter(|(_, passed)| !passed);
    let mut complaints = Vec::from_iter(failed.map(|(what, _)| format!("not of its {what}")));
    if schema["format"].is_object() {
        complaints.extend(of_property_string(&schema["format"], text));
    }
    complaints
}

fn of_property_string(schemas: &Json, text: &str) -> Vec<String> {
    let mut fields = schemas.as_object().into_iter().flatten();
    let default_key = fields.find(|(_, schema)| schema["default_key"] == 1).map(|(key, _)| key);
    let mut sent = Params::new();
    for part in text.split(',').filter(|part| !part.trim().is_empty()) {
        let Some((key, value)) = part.split_once('=').or(default_key.map(|it| (&**it, part)))
        else {
            return vec![format!("{part} has no key")];
        };
        // `virtio=MAC` stands for `model=virtio,macaddr=MAC`.
        sent.extend(schemas[key]["keyAlias"].as_str().map(|other| (other, key)));
        if sent.insert(schemas[key]["alias"].as_str().unwrap_or(key), value).is_some() {
            return vec![format!("{key} is repeated")];
        }
    }
    of_object(schemas, &sent, true)
}

/// Perl prints a compiled expression as `(?^FLAGS:...)`.
fn matches(pattern: &str, text: &str) -> bool {
    let whole = format!("^(?:{})$", pattern.replace("(?^", "(?").replace(r"\0", r"\x00"));
    Regex::new(&whole).unwrap_or_else(|error| panic!("{pattern}: {error}")).is_match(text)
}
