//! Work that continues after its request has been answered.

use std::time::Duration;

use ironbridge_sandbox::Options;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::{
    client::{Api, RULES, send},
    trials,
};

/// Longer than any test, so that the work is still in progress at every assertion.
const LONG_DELAY: Duration = Duration::from_secs(3600);
const MANAGER_STATUS: &str = "/cluster/ha/status/manager_status";

pub fn all() -> Vec<Trial> {
    trials![
        container_template_conversion_runs_in_the_background,
        negative_rules_are_refused_until_the_ha_manager_reports_nodes,
        ha_manager_reports_nodes_after_its_delay,
    ]
}

async fn container_template_conversion_runs_in_the_background() {
    let api = Api::with(Options { task_time: LONG_DELAY, ..Options::default() }).await;
    assert_eq!(api.call("POST", "/nodes/pve1/lxc/200/template", &[]).await.data(), Value::Null);
    assert_eq!(api.get("/nodes/pve1/lxc/200/config").await["template"], Value::Null);
    assert_eq!(api.get("/nodes/pve1/tasks?source=active&vmid=200").await[0]["type"], "vztemplate");
}

async fn negative_rules_are_refused_until_the_ha_manager_reports_nodes() {
    let api =
        Api::with(Options { proxmox_ha_manager_delay: LONG_DELAY, ..Options::default() }).await;
    for sid in ["vm:100", "vm:101"] {
        send(api.manage(sid)).await.data();
    }
    assert_eq!(api.get(MANAGER_STATUS).await["manager_status"]["node_status"], json!({}));
    let create_rule = async |kind, affinity, nodes: Option<&str>| {
        let mut params = vec![("rule", "r1"), ("resources", "vm:100,vm:101")];
        params.extend([("type", kind), ("affinity", affinity)]);
        params.extend(nodes.map(|nodes| ("nodes", nodes)));
        api.call("POST", RULES, &params).await
    };
    let response = create_rule("resource-affinity", "negative", None).await;
    response.assert_refused(500, "rule defines more resources than available nodes");
    let response = create_rule("node-affinity", "negative", Some("pve1")).await;
    response.assert_refused(500, "must not specify all cluster nodes");
    create_rule("node-affinity", "positive", Some("pve1")).await.data();
}

async fn ha_manager_reports_nodes_after_its_delay() {
    let delay = Duration::from_millis(50);
    let api = Api::with(Options { proxmox_ha_manager_delay: delay, ..Options::default() }).await;
    tokio::time::sleep(delay).await;
    assert_eq!(api.get(MANAGER_STATUS).await["manager_status"]["node_status"], json!({}));
    send(api.manage("vm:100")).await.data();
    tokio::time::sleep(delay).await;
    assert_eq!(api.get(MANAGER_STATUS).await["manager_status"]["node_status"]["pve3"], "online");
}
