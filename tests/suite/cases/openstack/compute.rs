//! Servers and what goes with them. The sandbox tries each of a server's attributes alone, which is
//! quick there; the lab tries them together.

use ironbridge_sandbox::openstack::{GROUP_ID, IMAGE_ID, NETWORK_ID};
use ironbridge_tests::harness::{BackEnd, Case};
use ironbridge_tests::lab::{ADMIN, MEMBER};
use serde_json::{Value as Json, json};

use super::networking::{NETWORK, resource};
use super::storage::{IMAGE, SOME_ID, VOLUME, image, quota};

const SERVER: &str = "openstack_compute_instance_v2";
const GROUP: &str = "openstack_compute_servergroup_v2";
const KEY_PAIR: &str = "openstack_compute_keypair_v2";
const FLAVOR: &str = "openstack_compute_flavor_v2";
const PORT: &str = "openstack_networking_port_v2";
const SUBNET: &str = "openstack_networking_subnet_v2";
const KEYS: [&str; 2] = [
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f a\n",
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f b",
];

pub fn cases() -> Vec<Case> {
    [simulated_servers(), servers(), attachments(), companions(), flavors()].concat()
}

fn simulated_servers() -> Vec<Case> {
    let server = json!({
        "name": "web", "image_name": "blank", "flavor_name": "m1.tiny",
        "user_data": "#cloud-config\n", "security_groups": ["default"],
        "availability_zone": "nova", "metadata": { "role": "web" }, "config_drive": true,
        "admin_pass": "first-password", "stop_before_destroy": true, "force_delete": true,
        "power_state": "active", "tags": ["a"],
        "network": { "name": "private", "access_network": true },
        "vendor_options": { "detach_ports_before_destroy": true },
    });
    let device = json!({
        "source_type": "image", "uuid": IMAGE_ID, "destination_type": "volume", "volume_size": 1,
        "delete_on_termination": true, "volume_type": "fast", "device_type": "disk",
        "disk_bus": "virtio", "guest_format": "ext4", "multiattach": false, "boot_index": 0,
    });
    let data = json!({
        "source_type": "blank", "destination_type": "local", "volume_size": 1, "boot_index": -1,
    });
    let hints = json!({
        "group": "${group.id}", "same_host": ["${neighbour.id}"], "different_host": [SOME_ID],
        "query": [">=", "$free_ram_mb", "1024"], "target_cell": "one", "different_cell": ["two"],
        "build_near_host_ip": "10.0.0.5/24", "additional_properties": { "rack": "a" },
    });
    let group = json!({ "name": "loose", "policies": ["soft-affinity"] });
    let plain = |extra: Json| {
        let mut config = json!({ "name": "app", "flavor_id": "1" });
        config.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        config
    };
    let cases = [
        resource(SERVER, server)
            .labelled("simulated")
            .updates(json!({
                "name": "app", "flavor_name": "m1.small", "security_groups": [GROUP_ID],
                "metadata": { "role": "db" }, "admin_pass": "second-password",
                "power_state": "shutoff", "tags": ["b"],
                "vendor_options": { "ignore_resize_confirmation": true },
            }))
            .updates(json!({ "power_state": "paused" }))
            .replaces(json!({
                "user_data": "I2Nsb3VkLWNvbmZpZwo=", "network": { "fixed_ip_v4": "10.0.0.200" },
            }))
            .replaces_together(json!({
                "availability_zone": null, "availability_zone_hints": "nova",
            }))
            .replaces_together(json!({
                "network": null, "network_mode": "none", "security_groups": null,
            }))
            .pins("image_name")
            .pins("flavor_name")
            .pins("availability_zone")
            .pins("network.name")
            .shares("tags")
            .shares("all_tags")
            .shares("security_groups"),
        resource(
            SERVER,
            plain(json!({
                "block_device": [device, data], "network": { "uuid": NETWORK_ID },
            })),
        )
        .labelled("from_volume")
        .updates(json!({ "flavor_id": "2" }))
        .replaces(json!({ "block_device": {
                "volume_size": 2, "volume_type": "bulk", "device_type": "cdrom", "disk_bus": "scsi",
                "guest_format": "xfs",
            } }))
        .replaces_together(json!({ "block_device": { "source_type": "blank", "uuid": null } }))
        .replaces_together(json!({ "block_device": { "destination_type": "local" } }))
        .replaces_together(json!({ "image_id": IMAGE_ID, "block_device": { "boot_index": 1 } }))
        .pins("flavor_id")
        .pins("block_device")
        .pins("network.uuid"),
        resource(SERVER, plain(json!({ "image_id": IMAGE_ID, "scheduler_hints": hints })))
            .labelled("simulated_hints")
            .needs("group", GROUP, group.clone())
            .needs("other", GROUP, group)
            .needs("neighbour", SERVER, plain(json!({ "name": "neighbour", "image_id": IMAGE_ID })))
            .replaces(json!({ "scheduler_hints": {
                "group": "${other.id}", "same_host": ["${neighbour.id}", SOME_ID],
                "different_host": ["${group.id}"], "query": [r#"[">", "$vcpus_total", 1]"#],
                "target_cell": "two", "different_cell": ["one"],
                "build_near_host_ip": "10.0.1.5/24", "additional_properties": { "rack": "b" },
            } }))
            .pins("flavor_id")
            .pins("image_id")
            .tested_in(
                "openstack_workloads::servers::a_new_image_is_an_update_that_warns",
                &["personality.file", "personality.content"],
            )
            .tested_in(
                "openstack_workloads::servers::an_admin_chooses_the_host_and_an_ipv6_address",
                &["hypervisor_hostname", "network.fixed_ip_v6"],
            ),
    ];
    cases.map(|case| case.on(BackEnd::SANDBOX)).into()
}

fn with_network(case: Case) -> Case {
    case.needs("network", NETWORK, json!({ "name": "net-${unique.0}" })).needs(
        "subnet",
        SUBNET,
        json!({ "network_id": "${network.id}", "cidr": "10.7.0.0/24" }),
    )
}

fn with_server(case: Case, name: &'static str) -> Case {
    let server = json!({
        "name": name, "image_name": "blank", "flavor_name": "m1.tiny", "network_mode": "none",
    });
    case.needs(name, SERVER, server)
}

fn servers() -> Vec<Case> {
    let server = json!({
        "name": "web", "image_id": "${image.id}", "flavor_name": "m1.tiny",
        "key_pair": "${key.name}", "metadata": { "role": "web" }, "tags": ["a"],
        "security_groups": ["default"], "network": { "uuid": "${network.id}" },
    });
    let described = json!({
        "name": "db", "image_name": "blank", "flavor_name": "m1.tiny", "metadata": { "a": "1" },
        "tags": ["x"], "network": { "uuid": "${network.id}", "fixed_ip_v4": "10.7.0.9" },
    });
    vec![
        with_network(resource(SERVER, server))
            .needs("image", IMAGE, image("own"))
            .needs("key", KEY_PAIR, json!({ "name": "web-${unique.0}", "public_key": KEYS[0] }))
            .needs(
                "group",
                "openstack_networking_secgroup_v2",
                json!({
                    "name": "web-${unique.0}",
                }),
            )
            .needs("port", PORT, json!({ "network_id": "${subnet.network_id}" }))
            .updates_together(json!({
                "name": "app", "metadata": { "role": "db" }, "tags": ["b"],
                "flavor_name": "m1.small", "security_groups": ["${group.name}"],
                "power_state": "shutoff",
            }))
            .replaces_together(json!({
                "network": { "uuid": null, "port": "${port.id}" }, "key_pair": null,
            }))
            .pins("image_id")
            .pins("flavor_name")
            .pins("key_pair")
            .pins("network")
            .pins("network.uuid")
            .pins("network.port")
            .shares("tags"),
        with_network(Case::data_source(
            SERVER,
            json!({ "region": "RegionOne", "id": "${server.id}", "user_data": "" }),
            json!({
                "name": "db", "image_name": "blank", "flavor_name": "m1.tiny",
                "power_state": "active", "metadata": { "a": "1" }, "tags": ["x"],
                "security_groups": ["default"], "access_ip_v4": "10.7.0.9",
                "network": [{ "uuid": "${network.id}", "fixed_ip_v4": "10.7.0.9" }],
            }),
        ))
        .needs("server", SERVER, described)
        .on(MEMBER),
    ]
}

fn attachments() -> Vec<Case> {
    const VOLUME_ATTACH: &str = "openstack_compute_volume_attach_v2";
    let volume = json!({ "instance_id": "${one.id}", "volume_id": "${volume.id}" });
    let with_volumes = |config| {
        with_server(resource(VOLUME_ATTACH, config), "one")
            .needs("volume", VOLUME, json!({ "size": 1 }))
            .needs("shared", VOLUME, json!({ "size": 1, "volume_type": "multiattach" }))
    };
    let mut detailed = volume.clone();
    detailed["device"] = json!("/dev/sdb");
    detailed["vendor_options"] = json!({ "ignore_volume_confirmation": true });
    let interface = json!({
        "instance_id": "${one.id}", "network_id": "${subnet.network_id}", "fixed_ip": "10.7.0.20",
    });
    vec![
        // Nova's fake hypervisor cannot detach a volume that has a tag.
        with_volumes(volume)
            .replaces_together(json!({ "volume_id": "${shared.id}", "multiattach": true }))
            .pins("multiattach"),
        with_server(with_volumes(detailed), "two")
            .labelled("simulated")
            .replaces(json!({ "instance_id": "${two.id}", "tag": "data", "multiattach": true }))
            .pins("device")
            .on(BackEnd::SANDBOX),
        with_network(with_server(
            with_server(resource("openstack_compute_interface_attach_v2", interface), "one"),
            "two",
        ))
        .needs("port", PORT, json!({ "network_id": "${subnet.network_id}" }))
        .replaces_together(json!({
            "instance_id": "${two.id}", "network_id": null, "fixed_ip": null,
            "port_id": "${port.id}",
        }))
        .pins("fixed_ip"),
    ]
}

fn companions() -> Vec<Case> {
    let key = json!({
        "name": "deploy-${unique.0}", "public_key": KEYS[0], "value_specs": { "type": "ssh" },
    });
    let group = json!({
        "name": "spread", "policies": ["anti-affinity"], "rules": { "max_server_per_host": 2 },
    });
    let limits = |n: i64| {
        json!({
            "instances": n, "cores": n, "ram": n, "key_pairs": n, "metadata_items": n,
            "server_groups": n, "server_group_members": n, "injected_files": n,
            "injected_file_content_bytes": n, "injected_file_path_bytes": n,
        })
    };
    vec![
        resource(KEY_PAIR, key)
            .replaces(json!({
                "name": "other key-${unique.0}", "public_key": KEYS[1], "value_specs": {},
            }))
            .tested_in(
                "openstack_workloads::servers::an_admin_keeps_key_pairs_for_others",
                &["user_id"],
            ),
        Case::data_source(
            KEY_PAIR,
            json!({ "region": "RegionOne", "name": "${key.name}", "user_id": "" }),
            json!({ "public_key": KEYS[1], "fingerprint": "${key.fingerprint}" }),
        )
        .needs("key", KEY_PAIR, json!({ "name": "found-${unique.0}", "public_key": KEYS[1] }))
        .on(MEMBER),
        resource(GROUP, group)
            .replaces(json!({ "name": "apart", "rules": { "max_server_per_host": 3 } }))
            .replaces_together(json!({ "policies": ["soft-affinity"], "rules": null }))
            .pins("policies")
            .tested_in(
                "openstack_workloads::servers::what_only_other_clouds_take_is_sent",
                &["value_specs"],
            ),
        quota("openstack_compute_quotaset_v2", limits).tested_in(
            "openstack_workloads::servers::what_only_other_clouds_take_is_sent",
            &["fixed_ips", "floating_ips", "security_groups", "security_group_rules"],
        ),
        Case::data_source(
            "openstack_compute_availability_zones_v2",
            json!({ "region": "RegionOne", "state": "available" }),
            json!({ "names": ["nova"] }),
        )
        .on(MEMBER),
    ]
}

fn flavors() -> Vec<Case> {
    const PROJECT: &str = "openstack_identity_project_v3";
    let flavor = |name: &str| {
        json!({
            "name": format!("{name}-${{seed.id}}"), "description": "Small", "ram": 256, "vcpus": 1,
            "disk": 1, "swap": 64, "ephemeral": 1, "rx_tx_factor": 2, "is_public": false,
            "extra_specs": { "hw:cpu_policy": "shared", "tier": "1" },
        })
    };
    let as_admin = |case: Case| case.needs("seed", NETWORK, json!({})).on(ADMIN);
    let found =
        json!({ "id": "${flavor.id}", "ram": 256, "swap": 64, "extra_specs": { "tier": "1" } });
    let lookup = |label, filters| {
        let case = as_admin(Case::data_source(FLAVOR, filters, found.clone()).labelled(label));
        case.needs("flavor", FLAVOR, flavor("found"))
    };
    let access = json!({ "flavor_id": "${flavor.id}", "tenant_id": "${project.id}" });
    vec![
        as_admin(resource(FLAVOR, flavor("small")))
            .updates(json!({ "description": "Tiny", "extra_specs": { "tier": "2" } }))
            .replaces(json!({
                "flavor_id": "id-${seed.id}", "name": "other-${seed.id}", "ram": 512, "vcpus": 2,
                "disk": 0, "swap": 128, "ephemeral": 2, "rx_tx_factor": 1.5,
            })),
        as_admin(resource("openstack_compute_flavor_access_v2", access))
            .needs("flavor", FLAVOR, flavor("private"))
            .needs("second", FLAVOR, flavor("second"))
            .needs("project", PROJECT, json!({ "name": "team-${seed.id}" }))
            .needs("other", PROJECT, json!({ "name": "other-${seed.id}" }))
            .replaces(json!({ "flavor_id": "${second.id}", "tenant_id": "${other.id}" })),
        lookup("by_id", json!({ "flavor_id": "${flavor.id}" })),
        lookup(
            "by_size",
            json!({
                "region": "RegionOne", "name": "${flavor.name}", "description": "Small", "ram": 256,
                "min_ram": 128, "vcpus": 1, "disk": 1, "min_disk": 1, "swap": 64, "rx_tx_factor": 2,
                "is_public": false,
            }),
        ),
    ]
}
