//! Trove, which only the sandbox has.

use ironbridge_sandbox::openstack::NETWORK_ID;
use ironbridge_tests::harness::{BackEnd, Case};
use serde_json::{Value as Json, json};

use super::networking::resource;

const INSTANCE: &str = "openstack_db_instance_v1";
const CONFIGURATION: &str = "openstack_db_configuration_v1";

pub fn cases() -> Vec<Case> {
    let mysql = json!({ "type": "mysql", "version": "8.0" });
    let plain = json!({
        "name": "db", "flavor_id": "1", "size": 1, "volume_type": "fast", "datastore": mysql,
    });
    let group = |name: &str| -> Json {
        json!({
            "name": name, "description": "Tuning", "datastore": mysql,
            "configuration": [{ "name": "max_connections", "value": "200", "string_type": false }],
        })
    };
    let instance = json!({
        "name": "orders", "flavor_id": "1", "size": 1, "volume_type": "fast", "datastore": mysql,
        "network": { "uuid": NETWORK_ID },
        "database": { "name": "shop", "charset": "utf8mb4", "collate": "utf8mb4_bin" },
        "user": { "name": "app", "password": "first-password", "host": "10.0.0.%", "databases": ["shop"] },
    });
    let user = json!({
        "instance_id": "${one.id}", "name": "re.porter", "host": "%ab.example.test",
        "password": "first-password", "databases": ["shop"],
    });
    let with_instances = |case: Case| {
        case.needs("one", INSTANCE, plain.clone()).needs("two", INSTANCE, plain.clone())
    };
    let mut configured = plain.clone();
    configured["configuration_id"] = json!("${first.id}");
    // Upstream refuses an instance without `volume_type`; `openstack_workloads::trove` leaves it
    // out.
    let cases = [
        resource(INSTANCE, instance)
            .replaces(json!({
                "name": "stock", "flavor_id": "2", "size": 2, "volume_type": "bulk",
                "datastore": { "version": "8.4" }, "network": { "fixed_ip_v4": "10.0.0.201" },
                "database": { "charset": "latin1", "collate": "latin1_bin" },
                "user": { "name": "web", "password": "second-password", "host": "%" },
            }))
            .replaces_together(json!({ "datastore": { "type": "mariadb", "version": "11.4" } }))
            .replaces_together(json!({
                "database": { "name": "stock" }, "user": { "databases": ["stock"] },
            }))
            .pins("flavor_id")
            .pins("volume_type")
            .pins("network.uuid")
            .tested_in(
                "openstack_workloads::servers::what_only_other_clouds_take_is_sent",
                &["network.port", "network.fixed_ip_v6"],
            ),
        resource(INSTANCE, configured)
            .labelled("configured")
            .needs("first", CONFIGURATION, group("first"))
            .needs("second", CONFIGURATION, group("second"))
            .updates(json!({ "configuration_id": "${second.id}" }))
            .pins("flavor_id")
            .pins("volume_type"),
        resource(CONFIGURATION, group("tuned"))
            .replaces(json!({
                "name": "other", "description": "More", "datastore": { "version": "8.4" },
                "configuration": { "name": "wait_timeout", "value": "true" },
            }))
            .replaces_together(json!({ "datastore": { "type": "mariadb", "version": "11.4" } })),
        with_instances(resource("openstack_db_user_v1", user))
            .updates(json!({ "databases": ["stock", "books"] }))
            .replaces(json!({
                "instance_id": "${two.id}", "name": "auditor", "host": "10.0.0.%",
                "password": "second-password",
            })),
        with_instances(resource(
            "openstack_db_database_v1",
            json!({
                "instance_id": "${one.id}", "name": "shop",
            }),
        ))
        .replaces(json!({ "instance_id": "${two.id}", "name": "stock" })),
    ];
    cases.map(|case| case.on(BackEnd::SANDBOX)).into()
}
