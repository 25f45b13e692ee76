//! What the transcripts do not show: Proxmox VE 8, and conflicts between distant rules.

use ironbridge_sandbox::{Options, proxmox::Version};
use libtest_mimic::Trial;

use crate::{
    client::{Api, RESOURCES, RULES, Response, send},
    trials,
};

const GROUPS: &str = "/cluster/ha/groups";

pub fn all() -> Vec<Trial> {
    trials![
        version_8_lacks_rules_failback_and_purge,
        version_8_has_groups,
        a_conflict_is_found_through_a_chain_of_rules,
    ]
}

async fn version_8() -> Api {
    Api::with(Options { proxmox_version: Version::V8, ..Options::default() }).await
}

async fn version_8_lacks_rules_failback_and_purge() {
    let api = version_8().await;
    assert_eq!(api.get("/version").await["release"], "8.4");
    api.call("GET", RULES, &[]).await.assert_refused(501, "not implemented");
    let failback = [("sid", "vm:100"), ("failback", "1")];
    api.call("POST", RESOURCES, &failback).await.assert_refused(400, "failback");

    send(api.manage("vm:100")).await.data();
    let path = format!("{RESOURCES}/vm:100");
    api.call("PUT", &path, &[("delete", "failback")]).await.assert_refused(500, "no such option");
    api.call("DELETE", &path, &[("purge", "1")]).await.assert_refused(400, "purge");
    api.call("DELETE", &path, &[]).await.data();
}

async fn version_8_has_groups() {
    let api = version_8().await;
    let (resource, group) = (format!("{RESOURCES}/vm:100"), format!("{GROUPS}/g1"));
    // Only an update checks that the group exists.
    api.call("POST", RESOURCES, &[("sid", "vm:100"), ("group", "g1")]).await.data();
    assert_eq!(api.get(RESOURCES).await[0]["errors"]["group"], "group 'g1' does not exist");
    let join = || api.call("PUT", &resource, &[("group", "g1")]);
    join().await.assert_refused(500, "HA group 'g1' does not exist");

    let create = || api.call("POST", GROUPS, &[("group", "g1"), ("nodes", "pve2 pve1:3")]);
    create().await.data();
    create().await.assert_refused(500, "already defined");
    join().await.data();
    api.call("PUT", &group, &[("restricted", "1")]).await.data();
    assert_eq!(api.get(&group).await["restricted"], 1);
    assert_eq!(api.get(GROUPS).await[0]["nodes"], "pve1:3,pve2");

    api.call("DELETE", &group, &[]).await.assert_refused(500, "used by service 'vm:100'");
    api.call("PUT", &resource, &[("delete", "group")]).await.data();
    api.call("DELETE", &group, &[]).await.data();
    api.call("GET", &group, &[]).await.assert_refused(500, "no such ha group 'g1'");
}

async fn relate(api: &Api, name: &str, affinity: &str, guests: &str) -> Response {
    let params = [
        ("rule", name),
        ("type", "resource-affinity"),
        ("affinity", affinity),
        ("resources", guests),
    ];
    api.call("POST", RULES, &params).await
}

async fn a_conflict_is_found_through_a_chain_of_rules() {
    let api = Api::start().await;
    for id in 100..=104 {
        send(api.manage(&format!("vm:{id}"))).await.data();
    }
    for id in 100..104 {
        let pair = format!("vm:{id},vm:{}", id + 1);
        relate(&api, &format!("link{id}"), "positive", &pair).await.data();
    }
    let part_the_ends = || relate(&api, "ends", "negative", "vm:100,vm:104");
    part_the_ends().await.assert_refused(500, "shares two or more resources with a positive");
    api.call("DELETE", &format!("{RULES}/link102"), &[]).await.data();
    part_the_ends().await.data();
}
