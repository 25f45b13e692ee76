//! Replays exchanges recorded from Proxmox's own API code.

mod families;
mod ha;
mod normalization;

use std::collections::BTreeMap;

use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::Value;

use crate::{reference, trial};

#[derive(Clone, Deserialize)]
struct Exchange {
    scenario: String,
    step: u32,
    method: String,
    path: String,
    params: BTreeMap<String, Value>,
    /// `root@pam` or a token that the scenario created. `None` is the sandbox's token.
    #[serde(rename = "as")]
    caller: Option<String>,
    /// The response is not compared.
    #[serde(default)]
    setup: bool,
    #[serde(default)]
    message_varies: bool,
    #[serde(flatten)]
    response: RecordedResponse,
    in_9_3: Option<RecordedResponse>,
}

#[derive(Clone, Deserialize)]
struct RecordedResponse {
    status: u16,
    reason: Option<String>,
    /// `data`, `task`, `message` and `errors`.
    #[serde(flatten)]
    body: BTreeMap<String, Value>,
}

pub fn all() -> Vec<Trial> {
    if !reference::is_available() {
        let placeholders = [
            trial(module_path!(), "families", async { drop(families::create_trials()) }),
            trial(module_path!(), "ha", async { drop(ha::create_trials()) }),
        ];
        return reference::ignored_if_unavailable(placeholders.into());
    }
    families::create_trials().into_iter().chain(ha::create_trials()).collect()
}

/// Reads the transcript `file_name`, grouped by scenario.
fn read_scenarios(file_name: &str) -> BTreeMap<String, Vec<Exchange>> {
    let text = std::io::read_to_string(reference::open(file_name)).unwrap();
    let mut scenarios = BTreeMap::<_, Vec<_>>::new();
    for line in text.lines() {
        let exchange: Exchange = serde_json::from_str(line).unwrap();
        scenarios.entry(exchange.scenario.clone()).or_default().push(exchange);
    }
    assert!(!scenarios.is_empty(), "{file_name} is empty");
    scenarios
}

impl Exchange {
    fn get_label(&self) -> String {
        format!("step {}: {} {}", self.step, self.method, self.path)
    }

    /// The request's parameters, with a recorded `digest` replaced by its entry in `digests`.
    fn get_form<'a>(&'a self, digests: &BTreeMap<String, String>) -> Vec<(&'a str, String)> {
        let mut form = Vec::new();
        for (name, value) in &self.params {
            for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                let text = item.as_str().map_or_else(|| item.to_string(), str::to_owned);
                form.push((
                    name.as_str(),
                    if name == "digest" { digests[&text].clone() } else { text },
                ));
            }
        }
        form
    }
}
