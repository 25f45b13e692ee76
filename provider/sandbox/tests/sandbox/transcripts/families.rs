//! The transcripts of guests, access control and firewalls, on Proxmox VE 9.2 and 9.3.

use std::collections::BTreeMap;

use ironbridge_sandbox::{
    Options,
    proxmox::{API_TOKEN, Login, USERNAME, Version},
};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::{Exchange, normalization::normalize, read_scenarios};
use crate::{
    client::{Api, get_new_token_headers, get_token_headers},
    trial,
};

const FAMILIES: [&str; 4] = ["qemu", "lxc", "access", "firewall"];

pub fn create_trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for family in FAMILIES {
        for (scenario, exchanges) in read_scenarios(&format!("proxmox-transcripts/{family}.jsonl"))
        {
            for version in [Version::V9_2, Version::V9_3] {
                let name = format!("{family}::{scenario}::{version:?}");
                trials.push(trial(module_path!(), &name, replay(exchanges.clone(), version)));
            }
        }
    }
    trials
}

/// The `digest` of an object, or of the first entry of a list.
fn find_digest(data: &Value) -> Option<String> {
    data["digest"].as_str().or(data[0]["digest"].as_str()).map(str::to_owned)
}

async fn replay(exchanges: Vec<Exchange>, version: Version) {
    // The recorded cluster has no user but root.
    let options =
        Options { proxmox_version: version, proxmox_login: Login::RootToken, ..Options::default() };
    let api = Api::with(options).await;
    let mut credentials = BTreeMap::from([
        (None, get_token_headers(API_TOKEN)),
        (Some(USERNAME.to_owned()), api.get_root_headers().await),
    ]);
    let (mut digests, mut differences) = (BTreeMap::new(), Vec::new());
    for exchange in &exchanges {
        let form = exchange.get_form(&digests);
        let params = Vec::from_iter(form.iter().map(|(name, text)| (*name, text.as_str())));
        let headers = &credentials[&exchange.caller];
        let response = api.call_as(headers, &exchange.method, &exchange.path, &params).await;
        let mut actual = match api.wait_for_task_status(&response).await {
            Some(task) => {
                json!({ "task": { "type": task["type"], "exitstatus": task["exitstatus"] } })
            }
            None => response.json(),
        };
        // Converting a container to a template returns no UPID.
        api.wait_for_tasks("pve1").await;
        if let Some(id) = actual["data"]["full-tokenid"].as_str() {
            credentials.insert(Some(id.to_owned()), get_new_token_headers(&actual["data"]));
        }

        let in_9_3 = exchange.in_9_3.as_ref().filter(|_| version == Version::V9_3);
        let recorded = in_9_3.unwrap_or(&exchange.response);
        let mut expected = Value::from_iter(recorded.body.clone());
        digests.extend(find_digest(&expected["data"]).zip(find_digest(&actual["data"])));
        for (body, status) in [(&mut actual, response.status), (&mut expected, recorded.status)] {
            body["status"] = status.into();
            body["data"] = body["data"].take();
            if exchange.message_varies {
                (body["message"], body["errors"]) = (Value::Null, Value::Null);
            }
            normalize(body);
        }
        if !exchange.setup && actual != expected {
            let label = exchange.get_label();
            differences.push(format!("{label}\n  actual   {actual}\n  expected {expected}"));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
