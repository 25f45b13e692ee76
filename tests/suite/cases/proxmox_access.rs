//! Users, groups, roles, tokens, ACLs and pools.

use ironbridge_sandbox::proxmox::{PASSWORD, USERNAME};
use ironbridge_tests::World;
use ironbridge_tests::harness::{BackEnd, Case};
use serde_json::{Value as Json, json};

const GROUP: &str = "proxmox_virtual_environment_group";
const POOL: &str = "proxmox_virtual_environment_pool";
const ROLE: &str = "proxmox_virtual_environment_role";
const USER: &str = "proxmox_virtual_environment_user";

/// No API token may change a password.
const BY_PASSWORD: BackEnd = BackEnd {
    name: "by_password",
    start: |cloud| crate::proxmox::access::by_password(World::new(cloud), USERNAME, PASSWORD),
};

pub fn cases() -> Vec<Case> {
    [principals(), vec![acl()], pools()].concat()
}

/// Without blocks in state, a read leaves a user's or group's ACLs to `proxmox_acl`.
fn with_acl_blocks(type_name: &'static str, mut config: Json) -> Case {
    config["acl"] = json!([{ "path": "/vms", "role_id": "PVEAuditor", "propagate": true }]);
    Case::resource(type_name, config)
        .shares("acl")
        .updates(json!({ "comment": "second: é ✓ 100%\n" }))
        .updates(json!({ "acl": { "path": "/storage/local", "role_id": "PVEDatastoreUser" } }))
}

fn principals() -> Vec<Case> {
    let user = json!({
        "user_id": "user${unique.0}@pve", "password": "first secret", "enabled": true,
        "expiration_date": "2090-01-31T18:00:00Z", "groups": ["${a.id}"], "first_name": "Ada",
        "last_name": "King", "email": "ada@example.com", "comment": "first", "keys": "cccccc",
    });
    let token = json!({
        "user_id": "${a.id}", "token_name": "ci", "comment": "first",
        "expiration_date": "2090-01-31T18:00:00Z", "privileges_separation": true,
    });
    vec![
        Case::resource(ROLE, json!({ "role_id": "role${unique.0}", "privileges": ["VM.Audit"] }))
            .updates(json!({ "privileges": ["VM.Clone", "Datastore.Audit"] }))
            .updates(json!({ "privileges": [] }))
            .replaces(json!({ "role_id": "role${unique.1}" })),
        with_acl_blocks(GROUP, json!({ "group_id": "group${unique.0}", "comment": "first" }))
            .replaces(json!({ "group_id": "group${unique.1}" })),
        with_acl_blocks(USER, json!({ "user_id": "user${unique.0}@pam" })).labelled("with_acl"),
        Case::resource(USER, user)
            .on(BY_PASSWORD)
            .needs("a", GROUP, json!({ "group_id": "group${unique.0}" }))
            .needs("b", GROUP, json!({ "group_id": "group${unique.1}" }))
            .updates(json!({
                "comment": "second", "password": "second secret", "groups": ["${b.id}", "${a.id}"],
                "expiration_date": "2091-06-01T00:00:00Z", "first_name": "Augusta",
                "last_name": "Byron", "email": "byron@example.com", "keys": "dddddd",
            }))
            .replaces(json!({ "user_id": "user${unique.1}@pve" })),
        Case::resource("proxmox_user_token", token)
            .needs("a", USER, json!({ "user_id": "user${unique.0}@pve" }))
            .needs("b", USER, json!({ "user_id": "user${unique.1}@pve" }))
            .updates(json!({ "comment": "second", "expiration_date": "2091-06-01T00:00:00Z" }))
            .replaces(json!({ "token_name": "deploy", "user_id": "${b.id}" })),
    ]
}

fn acl() -> Case {
    let config = json!({ "path": "/vms", "role_id": "PVEAuditor", "user_id": "${user.id}", "propagate": true });
    Case::resource("proxmox_acl", config)
        .needs("user", USER, json!({ "user_id": "user${unique.0}@pve" }))
        .needs("group", GROUP, json!({ "group_id": "group${unique.0}" }))
        .needs(
            "token",
            "proxmox_user_token",
            json!({ "user_id": "${user.id}", "token_name": "ci" }),
        )
        .updates(json!({ "propagate": false }))
        .replaces(json!({ "path": "/storage/local", "role_id": "PVEVMUser" }))
        .replaces_together(json!({ "user_id": null, "group_id": "${group.id}" }))
        .replaces_together(json!({ "user_id": null, "token_id": "${token.id}" }))
}

fn pools() -> Vec<Case> {
    let pool = |number| json!({ "pool_id": format!("pool${{unique.{number}}}") });
    vec![
        Case::resource(POOL, json!({ "pool_id": "pool${unique.0}", "comment": "first" }))
            .needs("outer", POOL, pool(1))
            .updates(json!({ "comment": "second" }))
            .replaces(json!({ "pool_id": "${outer.id}/inner" })),
        Case::resource(
            "proxmox_pool_membership",
            json!({ "pool_id": "${a.id}", "vm_id": "${unique.0}" }),
        )
        .needs("a", POOL, pool(0))
        .needs("b", POOL, pool(1))
        .replaces(json!({ "pool_id": "${b.id}", "vm_id": "${unique.1}" }))
        .replaces_together(json!({ "vm_id": null, "storage_id": "local" })),
    ]
}
