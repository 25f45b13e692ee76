//! What only takes effect together with another change is pinned here, and tested in
//! `volcengine::instances`.

use ironbridge_tests::harness::Case;
use serde_json::{Value as Json, json};

use crate::volcengine::{PASSWORD, PUBLIC_KEY};

pub fn cases() -> Vec<Case> {
    [clusters_and_keys(), networks(), rules(), instances(), data_sources()].concat()
}

fn tags(pairs: &[(&str, &str)]) -> Json {
    pairs.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect()
}

/// A case that also has a description and tags, and changes them.
fn labelled_object(type_name: &'static str, mut config: Json) -> Case {
    config["description"] = json!("first");
    config["tags"] = tags(&[("team", "ml")]);
    Case::resource(type_name, config)
        .updates(json!({ "description": "训练 a*b~c+d/e &=%41" }))
        .updates(json!({ "tags": { "key": "crew", "value": "" } }))
        .updates(json!({ "tags": tags(&[("team", "hpc"), ("stage", "test")]) }))
}

fn in_project(type_name: &'static str, mut config: Json) -> Case {
    config["project_name"] = json!("research");
    labelled_object(type_name, config).updates(json!({ "project_name": "production" }))
}

/// Adds the needs `vpc`, `subnet` and `group`.
fn on_network(case: Case) -> Case {
    let vpc = json!({
        "cidr_block": "10.0.0.0/16", "enable_ipv6": true, "ipv6_cidr_block": "2001:db8:ff00::/56",
    });
    case.needs("vpc", "volcengine_vpc", vpc)
        .needs("subnet", "volcengine_subnet", subnet(1, "cn-beijing-a"))
        .needs("group", "volcengine_security_group", json!({ "vpc_id": "${vpc.id}" }))
}

fn subnet(number: u8, zone: &str) -> Json {
    let range = format!("10.0.{number}.0/24");
    json!({ "vpc_id": "${vpc.id}", "zone_id": zone, "cidr_block": range, "ipv6_cidr_block": number })
}

fn clusters_and_keys() -> Vec<Case> {
    let key = json!({
        "key_pair_name": "key-${unique.0}", "public_key": format!("{PUBLIC_KEY}\n"),
        "key_file": "never-written.pem",
    });
    vec![
        in_project(
            "volcengine_ecs_hpc_cluster",
            json!({ "zone_id": "cn-beijing-a", "name": "one" }),
        )
        .updates(json!({ "name": "two" }))
        .replaces(json!({ "zone_id": "cn-beijing-b" })),
        // Pairs that the cloud makes write a file; `volcengine::upstream_faults` has those.
        in_project("volcengine_ecs_key_pair", key)
            .pins("public_key")
            .replaces(json!({ "key_pair_name": "key-${unique.1}", "key_file": "other.pem" }))
            .replaces(json!({ "public_key": "ssh-ed25519 AAAA other" })),
    ]
}

fn networks() -> Vec<Case> {
    let vpc = json!({
        "cidr_block": "10.0.0.0/16", "vpc_name": "one", "dns_servers": ["10.0.0.53", "10.0.0.54"],
        "enable_ipv6": false,
    });
    let plain_subnet = json!({
        "vpc_id": "${vpc.id}", "zone_id": "cn-beijing-a", "cidr_block": "10.0.1.0/24",
        "subnet_name": "one", "enable_ipv6": false,
    });
    let group = json!({ "vpc_id": "${vpc.id}", "security_group_name": "one" });
    let in_two_vpcs = |case: Case| {
        let vpc = json!({ "cidr_block": "10.0.0.0/16", "enable_ipv6": true });
        case.needs("vpc", "volcengine_vpc", vpc.clone())
            .needs("other", "volcengine_vpc", vpc)
            .replaces(json!({ "vpc_id": "${other.id}" }))
    };
    vec![
        in_project("volcengine_vpc", vpc)
            .updates(
                json!({ "vpc_name": "two", "dns_servers": ["10.0.0.55"], "enable_ipv6": true }),
            )
            .updates_together(
                json!({ "enable_ipv6": true, "ipv6_cidr_block": "2001:db8:aa00::/56" }),
            )
            .replaces(json!({ "cidr_block": "172.16.0.0/16" })),
        in_two_vpcs(labelled_object("volcengine_subnet", plain_subnet))
            .updates(json!({ "subnet_name": "two", "enable_ipv6": true }))
            .updates_together(json!({ "enable_ipv6": true, "ipv6_cidr_block": 200 }))
            .replaces(json!({ "zone_id": "cn-beijing-b", "cidr_block": "10.0.2.0/24" })),
        in_two_vpcs(in_project("volcengine_security_group", group))
            .updates(json!({ "security_group_name": "two" }))
            .replaces(json!({ "type": "cidr_only" })),
    ]
}

fn rules() -> Vec<Case> {
    let rule = json!({
        "security_group_id": "${group.id}", "direction": "ingress", "protocol": "tcp",
        "port_start": 22, "port_end": 23, "cidr_ip": "2001:db8::/32", "policy": "drop",
        "priority": 5, "description": "first",
    });
    let case = on_network(Case::resource("volcengine_security_group_rule", rule))
        .needs("other", "volcengine_security_group", json!({ "vpc_id": "${vpc.id}" }))
        .updates(json!({ "description": "second" }))
        .replaces(json!({ "security_group_id": "${other.id}", "direction": "egress" }))
        .replaces(json!({ "protocol": "udp", "port_start": 21, "port_end": 24 }))
        .replaces(json!({ "cidr_ip": "10.0.0.0/8", "policy": "accept", "priority": 6 }))
        .replaces_together(json!({ "cidr_ip": null, "source_group_id": "${other.id}" }))
        .replaces_together(json!({ "protocol": "all", "port_start": -1, "port_end": -1 }));
    vec![case]
}

fn instance(mut values: Json) -> Json {
    let least = json!({
        "instance_type": "ecs.g3i.large", "image_id": "image-ubuntu", "subnet_id": "${subnet.id}",
        "security_group_ids": ["${group.id}"], "system_volume_type": "ESSD_PL0",
        "system_volume_size": 40,
    });
    for (name, value) in least.as_object().expect("it is an object") {
        values.as_object_mut().expect("it is an object").entry(name).or_insert(value.clone());
    }
    values
}

fn instances() -> Vec<Case> {
    vec![instance_in_cluster(), instance_with_parts(), instance_on_bare_metal()]
}

fn instance_in_cluster() -> Case {
    let config = instance(json!({
        "instance_type": "ecs.hpcpni2.28xlarge", "image_id": "image-ubuntu-gpu",
        "hpc_cluster_id": "${cluster.id}", "instance_name": "one", "host_name": "one",
        "key_pair_name": "${key.key_pair_name}", "password": PASSWORD, "user_data": "#!/bin/sh\n",
        "security_enhancement_strategy": "InActive", "install_run_command_agent": true,
    }));
    let cluster = json!({ "zone_id": "cn-beijing-a", "name": "training" });
    let key = |name: &str| json!({ "key_pair_name": name, "public_key": PUBLIC_KEY });
    on_network(in_project("volcengine_ecs_instance", config))
        .labelled("in_cluster")
        .needs("cluster", "volcengine_ecs_hpc_cluster", cluster.clone())
        .needs("other_cluster", "volcengine_ecs_hpc_cluster", cluster)
        .needs("key", "volcengine_ecs_key_pair", key("key-${unique.0}"))
        .needs("other_key", "volcengine_ecs_key_pair", key("key-${unique.1}"))
        .pins("hpc_cluster_id")
        .pins("system_volume_size")
        .pins("install_run_command_agent")
        .tested_in(
            "volcengine::instances::a_new_image_gets_the_logins_and_the_user_data",
            &["install_run_command_agent", "keep_image_credential"],
        )
        .updates(
            json!({ "instance_name": "two", "password": "Another-1", "user_data": "ZWNobyBoaQo=" }),
        )
        .updates(json!({ "deployment_set_id": "dps-000001" }))
        .updates_together(
            json!({ "image_id": "image-velinux", "key_pair_name": "${other_key.key_pair_name}" }),
        )
        .replaces(json!({ "hpc_cluster_id": "${other_cluster.id}", "host_name": "two" }))
        .replaces(
            json!({ "security_enhancement_strategy": "Active", "system_volume_type": "PTSSD" }),
        )
}

fn instance_with_parts() -> Case {
    let config = instance(json!({
        "password": PASSWORD, "zone_id": "cn-beijing-a", "primary_ip_address": "10.0.1.10",
        "ipv6_address_count": 1, "spot_strategy": "SpotWithPriceLimit", "spot_price_limit": 1.5,
        "data_volumes": [
            { "volume_type": "ESSD_PL1", "size": 100, "delete_with_instance": false },
            { "volume_type": "ESSD_PL0", "size": 50 },
        ],
        "secondary_network_interfaces": [
            { "subnet_id": "${subnet.id}", "security_group_ids": ["${group.id}"] },
        ],
        "eip_address": {
            "charge_type": "PayByTraffic", "isp": "ChinaMobile", "bandwidth_mbps": 5,
            "bandwidth_package_id": "bwp-1",
        },
    }));
    let elsewhere = json!({
        "zone_id": "cn-beijing-b", "subnet_id": "${far.id}", "primary_ip_address": null,
        "secondary_network_interfaces": { "subnet_id": "${far.id}" },
    });
    let other_eip = json!({
        "charge_type": "PayByBandwidth", "isp": "BGP", "bandwidth_mbps": 6,
        "bandwidth_package_id": "bwp-2",
    });
    let other_interface =
        json!({ "security_group_ids": ["${other.id}"], "primary_ip_address": "10.0.1.20" });
    on_network(Case::resource("volcengine_ecs_instance", config))
        .labelled("with_parts")
        .leaves("/vol-")
        .needs("far", "volcengine_subnet", subnet(2, "cn-beijing-b"))
        .needs("other", "volcengine_security_group", json!({ "vpc_id": "${vpc.id}" }))
        .pins("password")
        .pins("spot_price_limit")
        .updates(json!({ "instance_type": "ecs.pni2.3xlarge" }))
        .updates(json!({ "security_group_ids": ["${other.id}", "${group.id}"] }))
        .replaces(json!({ "primary_ip_address": "10.0.1.11", "ipv6_address_count": 2 }))
        .replaces(json!({ "spot_price_limit": 2, "eip_address": other_eip }))
        .replaces(json!({ "data_volumes": { "volume_type": "PTSSD", "size": 200 } }))
        .replaces(json!({ "secondary_network_interfaces": other_interface }))
        .replaces_together(json!({ "spot_strategy": "SpotAsPriceGo", "spot_price_limit": null }))
        .replaces_together(elsewhere)
}

fn instance_on_bare_metal() -> Case {
    let config = instance(json!({
        "instance_type": "ecs.ebmg3i.48xlarge", "image_id": "image-custom",
        "keep_image_credential": true, "cpu_options": { "threads_per_core": 1, "numa_per_socket": 1 },
        "ipv6_addresses": ["2001:db8:ff00:1::10"], "eip_id": "eip-000001",
        "instance_charge_type": "PrePaid", "period": 2, "auto_renew": true, "auto_renew_period": 3,
        "include_data_volumes": true,
    }));
    on_network(Case::resource("volcengine_ecs_instance", config))
        .labelled("on_bare_metal")
        .pins("keep_image_credential")
        .pins("period")
        .pins("auto_renew")
        .pins("auto_renew_period")
        .pins("include_data_volumes")
        .tested_in(
            "volcengine::instances::a_subscription_is_bought_and_renewed_only_as_written",
            &["auto_renew", "include_data_volumes"],
        )
        .tested_in("volcengine::instances::the_renewal_period_is_sent", &["auto_renew_period"])
        .updates(json!({ "instance_charge_type": "PostPaid" }))
        .replaces(json!({ "cpu_options": { "threads_per_core": 2, "numa_per_socket": 2 } }))
        .replaces(json!({ "ipv6_addresses": ["2001:db8:ff00:1::11"], "eip_id": "eip-000002" }))
}

fn data_sources() -> Vec<Case> {
    let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/volcengine-look-up.json");
    let cluster = |name: &str| json!({ "zone_id": "cn-beijing-c", "name": name, "tags": tags(&[("team", "ml")]) });
    let clusters = json!({
        "ids": ["${it.id}", "${other.id}"], "zone_id": "cn-beijing-c", "name": "wanted",
        "name_regex": "^w", "project_name": "default", "tags": tags(&[("team", "ml")]),
        "output_file": file,
    });
    let found = json!({ "id": "${it.id}", "name": "wanted", "tags": tags(&[("team", "ml")]) });
    let images = json!({
        "ids": ["image-ubuntu", "image-ubuntu-gpu", "image-velinux"], "name_regex": "22\\.04",
        "instance_type_id": "ecs.g3i.large", "os_type": "Linux", "platform": "Ubuntu",
        "visibility": "public", "status": ["available"], "is_support_cloud_init": true,
        "is_tls": true, "output_file": file,
    });
    let own_image = json!({ "image_name": "training-base", "tags": tags(&[("team", "ml")]) });
    let types = json!({
        "ids": ["ecs.hpcpni2.28xlarge", "ecs.g3i.large"], "image_id": "image-ubuntu-gpu",
        "output_file": file,
    });
    let hpc_type = json!({
        "instance_type_id": "ecs.hpcpni2.28xlarge", "rdma": [{ "rdma_network_interfaces": 4 }],
        "gpu": [{ "gpu_devices": [{ "count": 8, "memory": [{ "size": 81_920 }] }] }],
    });
    let only = |list: &str, item: Json| json!({ "total_count": 1, list: [item] });
    vec![
        Case::data_source("volcengine_ecs_hpc_clusters", clusters, only("hpc_clusters", found))
            .needs("it", "volcengine_ecs_hpc_cluster", cluster("wanted"))
            .needs("other", "volcengine_ecs_hpc_cluster", cluster("wrong")),
        Case::data_source(
            "volcengine_zones",
            json!({ "ids": ["cn-beijing-b"], "output_file": file }),
            only("zones", json!({ "id": "cn-beijing-b", "zone_id": "cn-beijing-b" })),
        ),
        Case::data_source(
            "volcengine_images",
            images,
            only("images", json!({ "image_id": "image-ubuntu" })),
        ),
        Case::data_source(
            "volcengine_images",
            own_image,
            only("images", json!({ "image_id": "image-custom" })),
        )
        .labelled("own"),
        Case::data_source("volcengine_ecs_instance_types", types, only("instance_types", hpc_type)),
    ]
}
