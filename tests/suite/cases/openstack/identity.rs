use ironbridge_tests::harness::Case;
use ironbridge_tests::lab::{ADMIN, MEMBER};
use serde_json::{Value as Json, json};

use super::networking::{NETWORK, resource};

const PROJECT: &str = "openstack_identity_project_v3";
const USER: &str = "openstack_identity_user_v3";
const GROUP: &str = "openstack_identity_group_v3";
const ROLE: &str = "openstack_identity_role_v3";

pub fn cases() -> Vec<Case> {
    [objects(), links(), credentials(), lookups()].concat()
}

/// Names are unique in the whole cloud, which all tests share. This one holds a fresh id.
fn name(prefix: &str) -> String {
    format!("{prefix}-${{seed.id}}")
}

fn named(prefix: &str) -> Json {
    json!({ "name": name(prefix) })
}

fn as_admin(case: Case) -> Case {
    let domain = json!({ "name": name("realm"), "is_domain": true });
    case.needs("seed", NETWORK, json!({})).needs("realm", PROJECT, domain).on(ADMIN)
}

fn objects() -> Vec<Case> {
    let project = json!({ "name": name("team"), "description": "Ours", "enabled": true, "is_domain": false, "tags": ["a"] });
    let user = json!({
        "name": name("ada"), "description": "First", "enabled": true, "password": "first-password",
        "extra": { "email": "ada@example.test", "status": "ERROR" },
        "ignore_change_password_upon_first_use": true, "ignore_password_expiry": true,
        "ignore_lockout_failure_attempts": true, "multi_factor_auth_enabled": true,
        "multi_factor_auth_rule": [{ "rule": ["password", "totp"] }],
    });
    let elsewhere = json!({ "domain_id": "${realm.id}" });
    vec![
        as_admin(resource(PROJECT, project))
            .needs("parent", PROJECT, named("parent"))
            .updates(json!({ "name": name("crew"), "description": "Theirs", "tags": ["b", "c"] }))
            .replaces(json!({ "domain_id": "${realm.id}", "parent_id": "${parent.id}" })),
        as_admin(resource(USER, user))
            .needs("home", PROJECT, named("home"))
            .updates(json!({
                "name": name("grace"), "description": "Second", "password": "second-password",
                "default_project_id": "${home.id}", "extra": { "desk": "7" },
                "multi_factor_auth_rule": [{ "rule": ["password"] }, { "rule": ["token"] }],
            }))
            .updates(json!({ "multi_factor_auth_rule": { "rule": ["password"] } }))
            .replaces(elsewhere.clone()),
        as_admin(resource(GROUP, json!({ "name": name("staff"), "description": "All" })))
            .updates(json!({ "name": name("guests"), "description": "Some" }))
            .replaces(elsewhere.clone()),
        as_admin(resource(ROLE, named("auditor"))).updates(named("critic")).replaces(elsewhere),
    ]
}

fn links() -> Vec<Case> {
    let people = |case: Case| {
        as_admin(case)
            .needs("ada", USER, named("ada"))
            .needs("grace", USER, named("grace"))
            .needs("staff", GROUP, named("staff"))
            .replaces(json!({ "user_id": "${grace.id}" }))
    };
    let assignment =
        json!({ "project_id": "${team.id}", "user_id": "${ada.id}", "role_id": "${auditor.id}" });
    let membership = json!({ "user_id": "${ada.id}", "group_id": "${staff.id}" });
    vec![
        people(resource("openstack_identity_role_assignment_v3", assignment))
            .needs("team", PROJECT, named("team"))
            .needs("auditor", ROLE, named("auditor"))
            .needs("critic", ROLE, named("critic"))
            .replaces(json!({ "role_id": "${critic.id}" }))
            .replaces_together(json!({ "project_id": null, "domain_id": "${realm.id}" }))
            .replaces_together(json!({ "user_id": null, "group_id": "${staff.id}" })),
        people(resource("openstack_identity_user_membership_v3", membership))
            .needs("guests", GROUP, named("guests"))
            .replaces(json!({ "group_id": "${guests.id}" })),
    ]
}

fn credentials() -> Vec<Case> {
    let credential = json!({
        "name": "deploy", "description": "CI", "unrestricted": false, "roles": ["reader"],
        "expires_at": "2099-01-01T02:00:00+02:00",
        "access_rules": [{ "service": "compute", "method": "GET", "path": "/v2.1/servers" }],
    });
    vec![resource("openstack_identity_application_credential_v3", credential).replaces(json!({
        "name": "release", "description": "CD", "secret": "our-own-secret", "roles": ["member", "reader"],
        "expires_at": "2098-01-01T00:00:00Z",
        "access_rules": { "service": "image", "method": "HEAD", "path": "/v2/images/*" },
    }))]
}

fn lookups() -> Vec<Case> {
    let project = json!({ "name": name("team"), "domain_id": "${realm.id}", "enabled": false, "tags": ["a"] });
    let filters = json!({
        "region": "RegionOne", "name": name("team"), "domain_id": "${realm.id}", "parent_id": "${realm.id}",
        "enabled": false, "is_domain": false,
    });
    let found =
        json!({ "id": "${it.id}", "project_id": "${it.id}", "enabled": false, "tags": ["a"] });
    let with_project = |case: Case| {
        as_admin(case).needs("it", PROJECT, project.clone()).needs("decoy", PROJECT, named("team"))
    };
    let scope = json!({ "name": "me", "region": "RegionOne", "set_token_id": true });
    let login = json!({ "id": "me", "project_id": "${seed.tenant_id}", "user_domain_name": "Default", "domain_id": "" });
    vec![
        with_project(Case::data_source(PROJECT, filters, found.clone())),
        with_project(Case::data_source(PROJECT, json!({ "project_id": "${it.id}" }), found))
            .labelled("by_id"),
        Case::data_source(PROJECT, json!({}), json!({ "id": "${seed.tenant_id}" }))
            .labelled("own")
            .needs("seed", NETWORK, json!({}))
            .on(MEMBER),
        Case::data_source("openstack_identity_auth_scope_v3", scope, login)
            .needs("seed", NETWORK, json!({}))
            .on(MEMBER),
    ]
}
