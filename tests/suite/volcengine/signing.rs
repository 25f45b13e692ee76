//! Signatures: ours against those of Volcengine's SDK, and the sandbox's check of them.

use std::path::PathBuf;
use std::time::Duration;

use ironbridge_tests::{items, name_of, read_file, trials, with_reference};
use ironbridge_volcengine::signing::{self, Key};
use libtest_mimic::Trial;
use serde_json::Value as Json;

use super::{Api, expect_error, objects, world};

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        the_sandbox_refuses_a_wrong_signature,
        the_sandbox_says_what_it_does_not_simulate_and_changes_nothing,
    ];
    trials.push(with_reference(name_of!(every_vector_passes), every_vector_passes));
    trials
}

fn every_vector_passes(reference: PathBuf) {
    let file = read_file(&reference.join("data/volcengine-signing-vectors.json"));
    let vectors = &serde_json::from_str::<Json>(&file).unwrap()["vectors"];
    assert!(!items(vectors).is_empty());
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    for vector in items(vectors) {
        let input = &vector["input"];
        let query = items(&input["query"]).iter().map(|pair| (text(&pair[0]), text(&pair[1])));
        let headers = input["headers"].as_object().unwrap().iter();
        let key = Key {
            id: text(&input["access_key"]).into(),
            secret: text(&input["secret_key"]).into(),
            session_token: input["session_token"].as_str().map(Into::into),
        };
        let signed = signing::Request {
            method: &text(&input["method"]),
            query: &signing::encode(&query.collect()),
            headers: headers.map(|(name, value)| (name.to_lowercase(), text(value))).collect(),
            body: text(&input["body"]).as_bytes(),
            region: &text(&input["region"]),
            service: &text(&input["service"]),
            time: humantime::parse_rfc3339(&text(&input["time"])).unwrap(),
        }
        .signed_headers(&key);
        assert!(vector["expected"]["headers"]["Authorization"].is_string());
        for (name, expected) in vector["expected"]["headers"].as_object().unwrap() {
            assert_eq!(signed[&name.to_lowercase()], *expected, "{name} of {}", vector["name"]);
        }
    }
}

const NEW_CLUSTER: &[(&str, &str)] = &[("ZoneId", "cn-beijing-a"), ("Name", "one")];

fn the_sandbox_refuses_a_wrong_signature() {
    let world = world();
    let create = |spoil: fn(&mut Api)| {
        let mut api = Api::of(&world);
        spoil(&mut api);
        api.try_ecs("CreateHpcCluster", NEW_CLUSTER)
    };
    expect_error(create(|api| api.secret = "another-secret"), "SignatureDoesNotMatch");
    expect_error(create(|api| api.tampering = "&Description=late"), "SignatureDoesNotMatch");
    expect_error(create(|api| api.time -= Duration::from_hours(1)), "InvalidTimestamp");
    assert_eq!(objects(&world, "hpc").len(), 0);
    create(|_| ()).unwrap();
    assert_eq!(objects(&world, "hpc").len(), 1);
}

fn the_sandbox_says_what_it_does_not_simulate_and_changes_nothing() {
    let world = world();
    let api = Api::of(&world);
    expect_error(api.try_ecs("CreateImage", &[]), "NotSimulated");
    let with_stranger = [NEW_CLUSTER, &[("DryRun", "true")]].concat();
    expect_error(api.try_ecs("CreateHpcCluster", &with_stranger), "NotSimulated");
    assert_eq!(objects(&world, "hpc").len(), 0);
}
