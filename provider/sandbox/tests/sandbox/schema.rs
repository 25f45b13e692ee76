//! Holds the sandbox's routes to Proxmox's own API schema.

use std::collections::BTreeSet;

use ironbridge_sandbox::{
    Options,
    proxmox::{Version, simulated_api},
};
use libtest_mimic::Trial;
use serde_json::{Map, Value, json};

use crate::{client::Api, permissions::Ada, reference, trials};

/// Keys of Proxmox's schema that validate nothing. It does not enforce `instance-types` on these
/// routes either: the handler refuses an option of the other rule type, with a 500.
const NOT_VALIDATED: [&str; 3] = ["default", "instance-types", "type-property"];

pub fn all() -> Vec<Trial> {
    reference::ignored_if_unavailable(trials![
        parameters_are_those_of_proxmox,
        privileges_are_those_of_proxmox,
        other_routes_of_proxmox_are_not_simulated,
    ])
}

fn proxmox_api() -> Value {
    let json = std::io::read_to_string(flate2::read::GzDecoder::new(reference::open(
        "proxmox-api.json.gz",
    )));
    serde_json::from_str::<Value>(&json.unwrap()).unwrap()["paths"].take()
}

/// Each `(path, method, description)` of an API.
fn operations(api: &Value) -> impl Iterator<Item = (&str, &str, &Value)> {
    api.as_object().unwrap().iter().flat_map(|(path, methods)| {
        let methods = methods.as_object().unwrap().iter();
        methods.map(|(method, operation)| (path.as_str(), method.as_str(), operation))
    })
}

/// Each parameter's constraints, leaving out those that are unset. `ours` says which are not
/// simulated: of those, only the name counts. The fields of a property string count as parameters.
fn constraints(params: &Value, ours: &Value) -> Map<String, Value> {
    let mut params = params.as_object().cloned().unwrap_or_default();
    for (name, param) in &mut params {
        if ours[name]["unsimulated"] == true {
            *param = Value::Null;
            continue;
        }
        if !param["alias"].is_null() {
            *param = param["alias"].take();
            continue;
        }
        param["optional"] = (param["optional"] == 1 || param["optional"] == true).into();
        // Perl has turned a few of these into text.
        if let Some(minimum) = param["minimum"].as_str().and_then(|it| it.parse::<i64>().ok()) {
            param["minimum"] = minimum.into();
        }
        if param["items"].is_object() {
            let [items, own] = [&*param, &ours[name]].map(|it| json!({ "each": it["items"] }));
            param["items"] = constraints(&items, &own).into();
        }
        if param["format"].is_object() {
            param["format"] = constraints(&param["format"], &ours[name]["format"]).into();
        }
        let param = param.as_object_mut().unwrap();
        param.retain(|key, value| !value.is_null() && !NOT_VALIDATED.contains(&key.as_str()));
    }
    params
}

/// The schema is that of Proxmox VE 9.1, which agrees with 9.2 on every simulated route.
async fn parameters_are_those_of_proxmox() {
    let options = Options { proxmox_version: Version::V9_2, ..Options::default() };
    let (simulated, proxmox) = (simulated_api(&options), proxmox_api());
    assert!(simulated["/cluster/ha/rules"]["POST"]["nodes"].is_object());
    let mut differences = Vec::new();
    for (path, method, params) in operations(&simulated) {
        let theirs = &proxmox[path][method]["parameters"];
        assert_eq!(theirs["additionalProperties"], 0, "{method} {path}");
        let (ours, theirs) =
            (constraints(params, params), constraints(&theirs["properties"], params));
        for name in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
            let (ours, theirs) = (ours.get(name), theirs.get(name));
            if ours != theirs {
                let (ours, theirs) = (json!(ours), json!(theirs));
                differences
                    .push(format!("{method} {path} {name}\n  ours   {ours}\n  theirs {theirs}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

/// Proxmox names what is lacking, so a login with no privilege learns what each route demands.
async fn privileges_are_those_of_proxmox() {
    let (simulated, proxmox) = (simulated_api(&Options::default()), proxmox_api());
    let (ada, mut differences) = (Ada::start("0").await, Vec::new());
    // Each parameter in a path gets its own name as its value.
    let filled = |path: &str| path.replace("{userid}", "root@pam").replace(['{', '}'], "");
    for (path, method, _) in operations(&simulated) {
        let check = &proxmox[path][method]["permissions"]["check"];
        let Some(kind) = check[0].as_str() else { continue };
        // Proxmox rejects a malformed user id before it checks the realm.
        let query = if path == "/access/users" { "?userid=bob@pve" } else { "" };
        let response = ada.call(method, &(filled(path) + query)).await;
        let mut expected = "Permission check failed".to_owned();
        // A parameter outside the path is not sent.
        let on = check[1].as_str().filter(|on| !on.contains("{poolid}") || path.contains('{'));
        if let ("perm", Some(on)) = (kind, on) {
            let privileges = check[2].as_array().unwrap().iter().filter_map(Value::as_str);
            expected += &format!(" ({}, {})", filled(on), Vec::from_iter(privileges).join("|"));
        }
        if response.status != 403 || !response.text.contains(&expected) {
            differences
                .push(format!("{method} {path}\n  ours   {}\n  theirs {check}", response.text));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

async fn other_routes_of_proxmox_are_not_simulated() {
    let (simulated, proxmox) = (simulated_api(&Options::default()), proxmox_api());
    let api = Api::start().await;
    for (path, method, _) in operations(&proxmox) {
        if simulated[path][method].is_null() {
            let response = api.call(method, &path.replace(['{', '}'], ""), &[]).await;
            response.assert_refused(501, "is not simulated");
        }
    }
    assert!(api.sandbox.requests().len() + operations(&simulated).count() > 600);
}
