//! Each look-up has a decoy that differs from the wanted object in little but its id.

use ironbridge_tests::harness::Case;
use ironbridge_tests::lab::{ADMIN, MEMBER, seeded};
use serde_json::{Value as Json, json};

use super::networking::{
    FLOATING_IP, GROUP, NETWORK, PORT, ROUTER, SUBNET, behind_a_router, on_a_subnet,
};

pub fn cases() -> Vec<Case> {
    [networks(), subnets(), ports(), others()].concat()
}

/// Must find the need called `it`.
fn finding(type_name: &'static str, mut filters: Json, mut result: Json) -> Case {
    (filters["region"], result["id"]) = (json!("RegionOne"), json!("${it.id}"));
    Case::data_source(type_name, filters, result).on(MEMBER)
}

fn networks() -> Vec<Case> {
    let network =
        json!({ "name": "found", "description": "Here", "mtu": 1400, "tags": ["x", "y"] });
    let filters = json!({
        "network_id": "${it.id}", "name": "found", "description": "Here", "status": "ACTIVE", "mtu": 1400,
        "tenant_id": "${it.tenant_id}", "external": false, "transparent_vlan": false, "tags": ["x", "y"],
    });
    let result = json!({ "admin_state_up": "true", "shared": "false", "all_tags": ["x", "y"] });
    vec![
        finding(NETWORK, filters, result)
            .needs("it", NETWORK, network.clone())
            .needs("decoy", NETWORK, network),
        finding(
            NETWORK,
            json!({ "matching_subnet_cidr": "10.77.0.0/24" }),
            json!({ "name": "ranged", "subnets": ["${sub.id}"] }),
        )
        .labelled("by_range")
        .needs("it", NETWORK, json!({ "name": "ranged" }))
        .needs("sub", SUBNET, json!({ "network_id": "${it.id}", "cidr": "10.77.0.0/24" })),
    ]
}

fn subnets() -> Vec<Case> {
    let pool = seeded("SUBNET_POOL_A");
    let pooled = json!({ "network_id": "${net.id}", "subnetpool_id": pool, "name": "found", "description": "Here", "tags": ["x"] });
    let filters = json!({
        "subnet_id": "${it.id}", "name": "found", "description": "Here", "network_id": "${net.id}", "ip_version": 4,
        "tenant_id": "${it.tenant_id}", "cidr": "${it.cidr}", "gateway_ip": "${it.gateway_ip}", "subnetpool_id": pool, "tags": ["x"],
        "dns_publish_fixed_ip": false, "segment_id": "",
    });
    let six = |cidr: &str, dhcp: bool| json!({ "network_id": "${net.id}", "cidr": cidr, "ip_version": 6, "enable_dhcp": dhcp });
    let mut stateless = six("fd00:3::/64", true);
    (stateless["ipv6_address_mode"], stateless["ipv6_ra_mode"]) = (json!("slaac"), json!("slaac"));
    let route = json!({ "subnet_id": "${it.id}", "destination_cidr": "fd00:9::/64", "next_hop": "fd00:1::9" });
    let routed = json!({ "enable_dhcp": false, "host_routes": [{ "destination_cidr": "fd00:9::/64", "next_hop": "fd00:1::9" }] });
    let network = |case: Case| case.needs("net", NETWORK, json!({}));
    vec![
        network(finding(SUBNET, filters, json!({ "enable_dhcp": true }))).needs("it", SUBNET, pooled.clone()).needs("decoy", SUBNET, pooled),
        network(finding(SUBNET, json!({ "network_id": "${net.id}", "dhcp_enabled": false }), routed))
            .labelled("without_dhcp")
            .needs("it", SUBNET, six("fd00:1::/64", false))
            .needs("decoy", SUBNET, six("fd00:2::/64", true))
            .needs("route", "openstack_networking_subnet_route_v2", route),
        network(finding(SUBNET, json!({ "network_id": "${net.id}", "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac" }), json!({ "cidr": "fd00:3::/64" })))
            .labelled("by_mode")
            .needs("it", SUBNET, stateless)
            .needs("decoy", SUBNET, six("fd00:2::/64", true)),
    ]
}

fn ports() -> Vec<Case> {
    let port = json!({
        "network_id": "${net.id}", "name": "found", "description": "Here", "device_id": "printer",
        "device_owner": "office:printer", "tags": ["x"], "security_group_ids": ["${web.id}", "${db.id}"],
        "dns_name": "found", "fixed_ip": [{ "ip_address": "10.0.0.10" }],
        "extra_dhcp_option": [{ "name": "mtu", "value": "1400" }],
    });
    let filters = json!({
        "port_id": "${it.id}", "name": "found", "description": "Here", "admin_state_up": true,
        "network_id": "${net.id}", "tenant_id": "${it.tenant_id}", "project_id": "${it.tenant_id}",
        "device_id": "printer", "device_owner": "office:printer", "mac_address": "${it.mac_address}",
        "fixed_ip": "10.0.0.10", "status": "DOWN", "dns_name": "found", "tags": ["x"],
    });
    let result = json!({ "all_fixed_ips": ["10.0.0.10"], "extra_dhcp_option": [{ "name": "mtu" }], "binding": [{ "vnic_type": "normal" }] });
    let with_ports = |case: Case| {
        on_a_subnet(case)
            .needs("web", GROUP, json!({ "name": "web" }))
            .needs("db", GROUP, json!({ "name": "db" }))
            .needs("it", PORT, port.clone())
            .needs(
                "decoy",
                PORT,
                json!({ "network_id": "${net.id}", "fixed_ip": [{ "ip_address": "10.0.0.11" }] }),
            )
    };
    let by_groups = json!({ "security_group_ids": ["${web.id}", "${db.id}"] });
    vec![
        with_ports(finding(PORT, filters, result)),
        with_ports(finding(PORT, by_groups, json!({ "name": "found" })).labelled("by_groups")),
    ]
}

fn others() -> Vec<Case> {
    let public = seeded("PUBLIC_NETWORK");
    let group = json!({ "name": "found", "description": "Here", "tags": ["x"] });
    let group_filters = json!({
        "secgroup_id": "${it.id}", "name": "found", "description": "Here", "tenant_id": "${it.tenant_id}", "stateful": true, "tags": ["x"],
    });
    let router = json!({ "name": "found", "description": "Here", "external_network_id": public, "tags": ["x"] });
    let router_filters = json!({
        "router_id": "${it.id}", "name": "found", "description": "Here", "admin_state_up": true, "distributed": false,
        "status": "ACTIVE", "tenant_id": "${it.tenant_id}", "enable_snat": true, "tags": ["x"],
    });
    let gateway = json!({ "external_network_id": public, "external_fixed_ip": [{ "subnet_id": seeded("PUBLIC_SUBNET") }] });
    let address_filters = json!({
        "address": "${it.address}", "description": "Here", "pool": public, "port_id": "${port.id}",
        "fixed_ip": "${it.fixed_ip}", "tenant_id": "${it.tenant_id}", "status": "DOWN", "tags": ["x"],
    });
    vec![
        finding(GROUP, group_filters, json!({ "all_tags": ["x"] })).needs("it", GROUP, group.clone()).needs("decoy", GROUP, group),
        finding(ROUTER, router_filters, gateway).needs("it", ROUTER, router.clone()).needs("decoy", ROUTER, router).on(ADMIN),
        behind_a_router(finding(FLOATING_IP, address_filters, json!({ "all_tags": ["x"] })))
            .needs("port", PORT, json!({ "network_id": "${net.id}" }))
            .needs("it", FLOATING_IP, json!({ "pool": "public", "description": "Here", "port_id": "${port.id}", "tags": ["x"] }))
            .needs("decoy", FLOATING_IP, json!({ "pool": "public", "description": "Here", "tags": ["x"] })),
    ]
}
