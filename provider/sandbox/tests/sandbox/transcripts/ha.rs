//! The HA transcripts, which were recorded before node rules had an `affinity`.

use std::collections::BTreeMap;

use ironbridge_sandbox::{Options, proxmox::Version};
use libtest_mimic::Trial;
use serde_json::Value;

use super::{Exchange, read_scenarios};
use crate::{client::Api, trial};

pub fn create_trials() -> Vec<Trial> {
    let scenarios = read_scenarios("proxmox-ha-transcripts.jsonl").into_iter();
    scenarios.map(|(name, steps)| trial(module_path!(), &name, replay(steps))).collect()
}

async fn replay(exchanges: Vec<Exchange>) {
    let api = Api::with(Options { proxmox_version: Version::V9_2, ..Options::default() }).await;
    // From each recorded digest to the one that the sandbox returned in its place.
    let mut digests = BTreeMap::<String, String>::new();
    for recorded in exchanges {
        let (step, texts) = (recorded.get_label(), recorded.get_form(&digests));
        let params = Vec::from_iter(texts.iter().map(|(name, text)| (*name, text.as_str())));
        let response = api.call(&recorded.method, &recorded.path, &params).await;

        assert_eq!(response.status, recorded.response.status, "{step}: {response:?}");
        if recorded.message_varies {
            continue;
        }
        assert_eq!(response.reason, recorded.response.reason, "{step}");
        let mut body = response.json();
        let mut expected = Value::from_iter(recorded.response.body);
        let (ours, theirs) = (normalise(&mut body["data"]), normalise(&mut expected["data"]));
        assert_eq!(body, expected, "{step}");
        assert_eq!(ours.len(), theirs.len(), "{step}: a digest is missing");
        for (ours, theirs) in ours.into_iter().zip(theirs) {
            let earlier = digests.entry(theirs).or_insert(ours.clone());
            assert_eq!(*earlier, ours, "{step}: Proxmox's digest recurs and ours does not");
        }
    }
}

/// Sorts a list and blanks `order`, which are partly random. Takes out the digests.
fn normalise(data: &mut Value) -> Vec<String> {
    match data {
        Value::Array(items) => {
            items.sort_by_key(|item| format!("{}{}", item["rule"], item["sid"]));
            items.iter_mut().flat_map(normalise).collect()
        }
        Value::Object(object) => {
            object.get_mut("order").map(Value::take);
            Vec::from_iter(
                object.remove("digest").map(|digest| digest.as_str().unwrap().to_owned()),
            )
        }
        _ => Vec::new(),
    }
}
