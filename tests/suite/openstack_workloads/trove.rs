//! The lab has no Trove, so our requests are held to Trove's own schemas, and the sandbox to
//! Trove's own client.

use ironbridge_sandbox::openstack::NETWORK_ID;
use ironbridge_tests::{Run, programs, trials, write_file};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::project::{Project, assert_says, kind, with};

pub fn trials() -> Vec<Trial> {
    trials![
        our_requests_pass_troves_schemas as Engines,
        the_sandbox_takes_the_hosts_that_troves_schema_takes as Engines,
        troveclient_works_against_the_sandbox as Engines,
        a_failed_build_reaches_state_with_its_reason,
        users_of_one_name_are_told_apart_by_host,
        a_database_on_a_later_page_is_found,
    ]
}

const INSTANCE: &str = "db_instance_v1";
const USER: &str = "db_user_v1";

fn instance(extra: Json) -> Json {
    let mysql = json!({ "type": "mysql", "version": "8.0" });
    with(&json!({ "name": "db", "flavor_id": "1", "size": 1, "datastore": mysql }), extra)
}

fn python(project: &Project, script: &str, input: &Json) -> Json {
    let (repository, file) = (programs::repository(), project.world.home().join("input.json"));
    write_file(&file, input.to_string());
    let mut command = project.world.command(programs::get_tool_path("python/bin/python"));
    command
        .arg("-B")
        .arg(repository.join("tests/suite/openstack_workloads").join(script))
        .arg(file);
    Run::of(command).json()
}

/// For each request, what Trove's schema says against it. The log has masked the passwords.
fn complaints(project: &Project, requests: &[(&str, Json)]) -> Json {
    let unmasked = json!(requests).to_string().replace("***", "password");
    python(project, "trove_schemas.py", &serde_json::from_str(&unmasked).unwrap())
}

fn our_requests_pass_troves_schemas() {
    let mut project = Project::in_sandbox();
    let [first, second] = ["", "Tuning"].map(|description| {
        project.create(
            "db_configuration_v1",
            json!({
                "name": "tuned", "description": description,
                "datastore": { "type": "mysql", "version": "8.0" },
                "configuration": [
                    { "name": "a", "value": "1" },
                    { "name": "b", "value": "true" },
                    { "name": "c", "value": "1", "string_type": true },
                ],
            }),
        )
    });
    let config = instance(json!({
        "volume_type": "fast", "configuration_id": first.id(),
        "network": [{ "uuid": NETWORK_ID, "fixed_ip_v4": "10.0.0.99" }],
        "database": [{ "name": "shop", "charset": "utf8mb4", "collate": "utf8mb4_bin" }, { "name": "b" }],
        "user": [
            { "name": "app", "password": "secret-1", "host": "10.0.0.%", "databases": ["shop"] },
            { "name": "app", "password": "secret-2", "host": "" },
        ],
    }));
    let made = project.create(INSTANCE, config.clone());
    assert_eq!(made.value["addresses"], json!(["10.0.0.99"]).into());
    project
        .update(INSTANCE, &made, with(&config, json!({ "configuration_id": second.id() })))
        .unwrap();
    project.create("db_database_v1", json!({ "instance_id": made.id(), "name": "stock" }));
    let user = json!({
        "instance_id": made.id(), "name": "web", "password": "secret-3", "host": "%.example.test",
    });
    let state = project.create(USER, user.clone());
    project.update(USER, &state, with(&user, json!({ "databases": ["stock"] }))).unwrap();

    let paths = [
        ("configuration.create", "/configurations".to_owned()),
        ("instance.create", "/instances".to_owned()),
        ("instance.update", made.id().to_owned()),
        ("dbschema.create", format!("{}/databases", made.id())),
        ("user.create", "/users".to_owned()),
        ("user.update_all.databases", "test/databases".to_owned()),
    ];
    let sent = |(schema, path): &(&'static str, String)| -> Vec<_> {
        project.sent_to(path).into_iter().map(|body| (*schema, body)).collect()
    };
    let requests: Vec<_> = paths.iter().flat_map(sent).collect();
    assert_eq!(requests[0].1["configuration"]["values"], json!({ "a": 1, "b": true, "c": "1" }));
    assert_eq!(complaints(&project, &requests), json!(vec![Json::Null; 8]));
}

fn the_sandbox_takes_the_hosts_that_troves_schema_takes() {
    let mut project = Project::in_sandbox();
    let made = project.create(INSTANCE, instance(json!({})));
    let hosts = ["%", "10.0.0.%", "%.example.test", "%a%", "a_b", "a-b", "10.0.0.0/24", "a b"];
    let taken = hosts.map(|host| {
        let user =
            json!({ "instance_id": made.id(), "name": "app", "password": "secret", "host": host });
        project.try_create(USER, user).0.is_some()
    });
    let requests: Vec<_> =
        project.sent_to("/users").into_iter().map(|it| ("user.create", it)).collect();
    let complaints = complaints(&project, &requests);
    let valid: Vec<_> = ironbridge_tests::items(&complaints).iter().map(Json::is_null).collect();
    assert_eq!(valid, taken);
    assert!(taken.contains(&true) && taken.contains(&false));
}

fn troveclient_works_against_the_sandbox() {
    let mut project = Project::in_sandbox();
    let user = json!({ "name": "ours", "password": "secret", "host": "10.0.0.%" });
    let made = project.create(INSTANCE, instance(json!({ "user": [user] })));
    let seen =
        python(&project, "trove_client.py", &json!({ "ours": made.id(), "network": NETWORK_ID }));
    assert_eq!(
        seen,
        json!({
            "our_users": ["ours@10.0.0.%"], "status": "ACTIVE", "configuration": "tuned",
            "databases": 25, "first_page": 20, "grants": ["d1"], "users_left": ["app@%"],
            "instances_left": [made.id()], "after_delete": 404,
        })
    );
}

fn a_failed_build_reaches_state_with_its_reason() {
    let mut project = Project::in_sandbox();
    let (made, problems) = project.try_create(INSTANCE, instance(json!({ "size": 200_000 })));
    assert_says(&problems, "Trove says: Failed to create a volume");
    project.direct.delete(kind(INSTANCE), &made.expect("it is in state")).unwrap();
    assert_eq!(project.api.get("database", "instances")["instances"], json!([]));
}

fn users_of_one_name_are_told_apart_by_host() {
    let mut project = Project::in_sandbox();
    let made = project.create(INSTANCE, instance(json!({})));
    let user = |host| {
        json!({
            "instance_id": made.id(), "name": "app", "password": "secret", "host": host,
        })
    };
    let [anywhere, nearby] = ["", "10.0.0.%"].map(|host| project.create(USER, user(host)));

    let refusal = project.direct.import(kind(USER), nearby.id()).unwrap_err().to_string();
    let full_id = format!("{}@10.0.0.%", nearby.id());
    assert_says(&refusal, &full_id);
    assert_eq!(
        project.direct.import(kind(USER), &full_id).unwrap().value["host"],
        nearby.value["host"]
    );

    project.direct.delete(kind(USER), &nearby).unwrap();
    assert_eq!(project.refresh(USER, &nearby), None);
    project.expect_settled(USER, &anywhere, user("%"));
}

fn a_database_on_a_later_page_is_found() {
    let mut project = Project::in_sandbox();
    let databases: Json =
        (0..45).map(|number| json!({ "name": format!("d{number:02}") })).collect();
    let made = project.create(INSTANCE, instance(json!({ "database": databases })));
    project.direct.import(kind("db_database_v1"), &format!("{}/d44", made.id())).unwrap();
    let (second, problems) =
        project.try_create("db_database_v1", json!({ "instance_id": made.id(), "name": "d44" }));
    assert_eq!(second, None);
    assert_says(&problems, "exists already");
}
