//! Whole programs for the OpenStack lab, which the tests and the benchmark run under each engine.

use serde_json::{Value as Json, json};

use crate::{Declaration, Served, lab};

/// `type_name` is without its prefix.
pub fn declare(name: impl Into<String>, type_name: &str, config: Json) -> Declaration {
    let served = Served::resource(&ironbridge_openstack::CLOUD, &format!("openstack_{type_name}"));
    Declaration::new(name, served, &config.into())
}

/// A server behind a router, with a floating IP, a firewall and a data volume.
pub fn server() -> Vec<Declaration> {
    let port = json!({
        "network_id": "${subnet.network_id}", "security_group_ids": ["${group.id}"],
        "fixed_ip": [{ "subnet_id": "${subnet.id}" }], "tags": ["web"],
    });
    let server = json!({
        "name": "web", "flavor_name": "m1.tiny", "image_name": "blank", "user_data": "#cloud-config\n",
        "network": [{ "port": "${port.id}" }], "metadata": { "role": "web" },
    });
    let address = json!({ "floating_ip": "${address.address}", "port_id": "${port.id}" });
    vec![
        declare("network", "networking_network_v2", json!({ "name": "web" })),
        declare(
            "subnet",
            "networking_subnet_v2",
            json!({ "network_id": "${network.id}", "cidr": "10.0.0.0/24" }),
        ),
        declare(
            "router",
            "networking_router_v2",
            json!({ "external_network_id": lab::seeded("PUBLIC_NETWORK") }),
        ),
        declare(
            "link",
            "networking_router_interface_v2",
            json!({ "router_id": "${router.id}", "subnet_id": "${subnet.id}" }),
        ),
        group(),
        rule(443),
        declare("port", "networking_port_v2", port),
        declare("server", "compute_instance_v2", server),
        volume(0),
        declare(
            "mount",
            "compute_volume_attach_v2",
            json!({ "instance_id": "${server.id}", "volume_id": "${volume_0.id}" }),
        ),
        declare("address", "networking_floatingip_v2", json!({ "pool": "public" })),
        Declaration {
            depends_on: vec!["link".into()],
            ..declare("entry", "networking_floatingip_associate_v2", address)
        },
    ]
}

/// One security group with many rules, beside many volumes.
pub fn rules_and_volumes(rules: u16, volumes: u16) -> Vec<Declaration> {
    let rules = (0..rules).map(|number| rule(1000 + number));
    [group()].into_iter().chain(rules).chain((0..volumes).map(volume)).collect()
}

fn group() -> Declaration {
    declare("group", "networking_secgroup_v2", json!({ "name": "web" }))
}

fn rule(port: u16) -> Declaration {
    let config = json!({
        "security_group_id": "${group.id}", "direction": "ingress", "ethertype": "IPv4",
        "protocol": "tcp", "port_range_min": port, "port_range_max": port, "remote_ip_prefix": "10.0.0.0/8",
    });
    declare(format!("rule_{port}"), "networking_secgroup_rule_v2", config)
}

fn volume(number: u16) -> Declaration {
    let config = json!({ "name": format!("data-{number}"), "size": 1 });
    declare(format!("volume_{number}"), "blockstorage_volume_v3", config)
}
