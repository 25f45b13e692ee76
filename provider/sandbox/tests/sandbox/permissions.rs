//! Privileges, as pve-access-control works them out.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::{
    client::{Api, Response, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        the_deepest_entry_decides_and_a_user_beats_its_groups,
        a_pool_lends_its_roles_to_its_members,
        a_separated_token_has_what_both_it_and_its_user_have,
        lists_are_filtered_and_direct_reads_refused,
        a_disabled_or_expired_account_does_not_log_in,
    ]
}

/// A token of the new user `ada@pve`.
pub struct Ada {
    pub api: Api,
    credential: String,
}

impl Ada {
    pub async fn start(privsep: &str) -> Ada {
        let api = Api::start().await;
        api.call("POST", "/access/groups", &[("groupid", "ops")]).await.data();
        api.call("POST", "/access/users", &[("userid", "ada@pve"), ("groups", "ops")]).await.data();
        let options = [("privsep", privsep)];
        let issued = api.call("POST", "/access/users/ada@pve/token/ci", &options);
        let secret = issued.await.data()["value"].take();
        Ada { api, credential: format!("PVEAPIToken=ada@pve!ci={}", secret.as_str().unwrap()) }
    }

    pub async fn call(&self, method: &str, path: &str) -> Response {
        send(self.api.anonymous(method, path, &[]).header("Authorization", &self.credential)).await
    }

    async fn grant(&self, principal: (&str, &str), path: &str, role: &str, propagate: &str) {
        let entry = [principal, ("path", path), ("roles", role), ("propagate", propagate)];
        self.api.call("PUT", "/access/acl", &entry).await.data();
    }

    async fn has(&self, path: &str, privilege: &str) -> bool {
        let held = self.call("GET", &format!("/access/permissions?path={path}")).await.data();
        !held[path][privilege].is_null()
    }

    async fn listed(&self, list: &str, key: &str) -> Value {
        let entries = self.call("GET", list).await.data();
        entries.as_array().unwrap().iter().map(|entry| entry[key].clone()).collect()
    }
}

const USER: (&str, &str) = ("users", "ada@pve");
const GROUP: (&str, &str) = ("groups", "ops");
const TOKEN: (&str, &str) = ("tokens", "ada@pve!ci");

async fn the_deepest_entry_decides_and_a_user_beats_its_groups() {
    let ada = Ada::start("0").await;
    ada.grant(USER, "/", "PVEVMAdmin", "0").await;
    assert!(ada.has("/", "VM.Allocate").await && !ada.has("/vms", "VM.Allocate").await);
    ada.grant(GROUP, "/vms", "PVEVMAdmin", "1").await;
    ada.grant(GROUP, "/vms/100", "PVEVMUser", "1").await;
    assert!(ada.has("/vms/1000", "VM.Allocate").await && !ada.has("/vms/100", "VM.Allocate").await);
    assert!(ada.has("/vms/100", "VM.Console").await);
    ada.grant(USER, "/vms/100", "PVEAuditor", "1").await;
    assert!(ada.has("/vms/100", "VM.Audit").await && !ada.has("/vms/100", "VM.Console").await);
    ada.grant(USER, "/vms/100", "NoAccess", "1").await;
    assert!(!ada.has("/vms/100", "VM.Audit").await);
}

async fn a_pool_lends_its_roles_to_its_members() {
    let ada = Ada::start("0").await;
    ada.api.call("POST", "/pools", &[("poolid", "lab")]).await.data();
    let members = [("poolid", "lab"), ("vms", "101"), ("storage", "shared")];
    ada.api.call("PUT", "/pools", &members).await.data();
    ada.grant(USER, "/pool/lab", "PVEAuditor", "0").await;
    assert_eq!(ada.listed("/cluster/resources?type=vm", "vmid").await.to_string(), "[101]");
    assert_eq!(ada.listed("/storage", "storage").await.to_string(), r#"["shared"]"#);
}

async fn a_separated_token_has_what_both_it_and_its_user_have() {
    let ada = Ada::start("1").await;
    ada.grant(USER, "/", "PVEVMUser", "1").await;
    assert!(!ada.has("/vms/100", "VM.Audit").await);
    ada.grant(TOKEN, "/vms", "PVETemplateUser", "1").await;
    assert!(ada.has("/vms/100", "VM.Audit").await);
    assert!(!ada.has("/vms/100", "VM.Clone").await && !ada.has("/vms/100", "VM.Console").await);
}

async fn lists_are_filtered_and_direct_reads_refused() {
    let ada = Ada::start("0").await;
    ada.grant(USER, "/vms", "PVEVMUser", "1").await;
    for list in ["/access/users", "/access/groups", "/access/acl"] {
        assert_eq!(ada.call("GET", list).await.data().to_string(), "[]", "{list}");
    }
    ada.call("GET", "/access/users/root@pam").await.assert_refused(403, "Permission check failed");
    ada.call("GET", "/access/users/bob@pve").await.assert_refused(500, "no such user");

    ada.grant(USER, "/access/groups/ops", "PVEUserAdmin", "1").await;
    assert_eq!(ada.listed("/access/users", "userid").await.to_string(), r#"["ada@pve"]"#);
    assert_eq!(ada.listed("/access/groups", "groupid").await.to_string(), r#"["ops"]"#);
}

async fn a_disabled_or_expired_account_does_not_log_in() {
    let (user, token) = ("/access/users/ada@pve", "/access/users/ada@pve/token/ci");
    for (path, option) in
        [(user, ("enable", "0")), (user, ("expire", "1")), (token, ("expire", "1"))]
    {
        let ada = Ada::start("0").await;
        ada.call("GET", "/version").await.data();
        ada.api.call("PUT", path, &[option]).await.data();
        assert_eq!(ada.call("GET", "/version").await.status, 401);
    }
}
