//! Runs the request scripts in this directory on each Proxmox version.
//!
//! `## NAME` starts a scenario, on a new cluster. Each other line is a comment or a step:
//!
//! ```text
//! [VERSIONS] CALLER METHOD PATH NAME=VALUE... -> STATUS TEXT
//! ```
//!
//! - `[VERSIONS]`, such as `[8,9.2]`, limits the step to those versions.
//! - `CALLER` is `root` (by password), `root-token`, `token` (the least-privilege token) or `dev` (a
//!   token of the user `dev@pve`, who starts with no privilege).
//! - `TEXT` must occur in the response, or after `!` must not. If the request starts a task, `STATUS`
//!   is `task` and `TEXT` is compared with its exit status. The default is a successful response or task.

use std::collections::BTreeMap;

use ironbridge_sandbox::{
    Options,
    proxmox::{API_TOKEN, LEAST_PRIVILEGE_TOKEN, Version},
};
use libtest_mimic::Trial;
use reqwest::header::HeaderMap;

use crate::{
    client::{Api, get_new_token_headers, get_token_headers},
    trial,
};

const SCRIPTS: [(&str, &str); 4] = [
    ("access", include_str!("access.txt")),
    ("containers", include_str!("containers.txt")),
    ("ha", include_str!("ha.txt")),
    ("vms", include_str!("vms.txt")),
];
const VERSIONS: [(&str, Version); 3] =
    [("8", Version::V8), ("9.2", Version::V9_2), ("9.3", Version::V9_3)];

pub fn all() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (topic, script) in SCRIPTS {
        for scenario in script.split("## ").skip(1) {
            let (name, lines) = scenario.split_once('\n').unwrap();
            for (version_name, version) in VERSIONS {
                let steps = Vec::from_iter(
                    lines.lines().filter_map(|line| select_step(line, version_name)),
                );
                if !steps.is_empty() {
                    let name = format!("{topic}::{name}::{version:?}");
                    trials.push(trial(module_path!(), &name, run_scenario(steps, version)));
                }
            }
        }
    }
    trials
}

/// Returns `line` without its list of versions, if it is a step for `version_name`.
fn select_step<'a>(line: &'a str, version_name: &str) -> Option<&'a str> {
    match line.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        Some((versions, step)) => versions.split(',').any(|it| it == version_name).then_some(step),
        None => Some(line).filter(|line| !line.is_empty() && !line.starts_with('#')),
    }
}

async fn run_scenario(steps: Vec<&str>, version: Version) {
    let api = Api::with(Options { proxmox_version: version, ..Options::default() }).await;
    api.call("POST", "/access/users", &[("userid", "dev@pve")]).await.data();
    let token = api.call("POST", "/access/users/dev@pve/token/ci", &[("privsep", "0")]).await;
    let credentials = BTreeMap::from([
        ("root", api.get_root_headers().await),
        ("root-token", get_token_headers(API_TOKEN)),
        ("token", get_token_headers(LEAST_PRIVILEGE_TOKEN)),
        ("dev", get_new_token_headers(&token.data())),
    ]);
    for step in steps {
        run_step(&api, &credentials, step).await;
    }
}

async fn run_step(api: &Api, credentials: &BTreeMap<&str, HeaderMap>, step: &str) {
    let (request, expected) = step.split_once(" -> ").unwrap_or((step, ""));
    let words = Vec::from_iter(request.split(' '));
    let [caller, method, path, params @ ..] = &words[..] else { panic!("invalid step: {step}") };
    let params = Vec::from_iter(params.iter().map(|param| param.split_once('=').unwrap()));
    let response = api.call_as(&credentials[caller], method, path, &params).await;
    let (status, text) = match api.wait_for_task_status(&response).await {
        Some(task) => ("task".to_owned(), task["exitstatus"].as_str().unwrap().to_owned()),
        None => (response.status.to_string(), response.text),
    };
    api.wait_for_tasks("pve1").await;
    let (expected_status, expected_text) = expected.split_once(' ').unwrap_or((expected, ""));
    let is_expected = match expected_text.strip_prefix('!') {
        _ if expected.is_empty() => status == "200" || (status == "task" && text == "OK"),
        Some(absent_text) => status == expected_status && !text.contains(absent_text),
        None => status == expected_status && text.contains(expected_text),
    };
    assert!(is_expected, "{step}\n  actual: {status} {text}");
}
