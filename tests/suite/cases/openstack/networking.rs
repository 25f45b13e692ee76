use ironbridge_tests::harness::Case;
use ironbridge_tests::lab::{ADMIN, MEMBER, SERVICE, seeded};
use serde_json::{Value as Json, json};

pub const NETWORK: &str = "openstack_networking_network_v2";
pub const SUBNET: &str = "openstack_networking_subnet_v2";
pub const PORT: &str = "openstack_networking_port_v2";
pub const GROUP: &str = "openstack_networking_secgroup_v2";
pub const ROUTER: &str = "openstack_networking_router_v2";
pub const FLOATING_IP: &str = "openstack_networking_floatingip_v2";
const RULE: &str = "openstack_networking_secgroup_rule_v2";
const INTERFACE: &str = "openstack_networking_router_interface_v2";

const EXTENSION_TEST: &str = "openstack::extension_attributes::each_is_sent";

pub fn cases() -> Vec<Case> {
    let all = [
        networks(),
        subnets(),
        ports(),
        firewalls(),
        routers(),
        routes(),
        floating_ips(),
        policies(),
    ];
    all.concat()
}

/// The lab has one region.
pub fn resource(type_name: &'static str, mut config: Json) -> Case {
    config["region"] = json!("RegionOne");
    // Pulumi would make up a name, which the harness would take for a difference.
    let lacks_name =
        [NETWORK, SUBNET, PORT, ROUTER].contains(&type_name) && config["name"].is_null();
    if lacks_name {
        config["name"] = json!("unnamed");
    }
    let case = Case::resource(type_name, config).pins("region").shares("tags").on(MEMBER);
    if lacks_name { case.pins("name") } else { case }
}

/// Needs `net` with its subnet `sub`, 10.0.0.0/24.
pub fn on_a_subnet(case: Case) -> Case {
    case.needs("net", NETWORK, json!({})).needs(
        "sub",
        SUBNET,
        json!({ "network_id": "${net.id}", "cidr": "10.0.0.0/24" }),
    )
}

/// Also needs `router`, which connects that subnet to the public network.
pub fn behind_a_router(case: Case) -> Case {
    on_a_subnet(case)
        .needs("router", ROUTER, json!({ "external_network_id": seeded("PUBLIC_NETWORK") }))
        .needs("link", INTERFACE, json!({ "router_id": "${router.id}", "subnet_id": "${sub.id}" }))
}

/// As an admin, for another project than the login's, and then for a third.
fn for_other_projects(type_name: &'static str, mut config: Json) -> Case {
    let project = |name: &str| json!({ "name": format!("{name}-${{seed.id}}") });
    config["tenant_id"] = json!("${first.id}");
    resource(type_name, config)
        .labelled("admin")
        .needs("seed", NETWORK, json!({}))
        .needs("first", "openstack_identity_project_v3", project("first"))
        .needs("second", "openstack_identity_project_v3", project("second"))
        .replaces(json!({ "tenant_id": "${second.id}" }))
        .on(ADMIN)
}

fn networks() -> Vec<Case> {
    let full = json!({
        "name": "app", "description": "Front ✓", "admin_state_up": true, "mtu": 1400,
        "port_security_enabled": true, "dns_domain": "app.test.", "tags": ["a", "b"],
        "qos_policy_id": seeded("QOS_POLICY_A"), "availability_zone_hints": [],
        "transparent_vlan": false,
    });
    // A shared network would confuse every other test's servers, which take any that they see.
    let provider =
        json!({ "external": false, "shared": false, "segments": [{ "network_type": "vxlan" }] });
    let flat =
        json!([{ "network_type": "flat", "physical_network": "${seed.id}", "segmentation_id": 0 }]);
    vec![
        resource(NETWORK, full)
            .updates(json!({
                "name": "web", "description": "Back", "mtu": 1300, "dns_domain": "Web.test.",
                "tags": ["b", "c"], "qos_policy_id": seeded("QOS_POLICY_B"),
            }))
            .replaces(json!({ "value_specs": { "admin_state_up": "true" } }))
            .pins("availability_zone_hints")
            .pins("transparent_vlan")
            .tested_in(EXTENSION_TEST, &["availability_zone_hints", "transparent_vlan", "shared"]),
        for_other_projects(NETWORK, provider).pins("shared").pins("segments.network_type"),
        resource(NETWORK, json!({ "segments": flat }))
            .labelled("flat")
            .needs("seed", NETWORK, json!({}))
            .pins("segments.segmentation_id")
            .pins("segments.network_type")
            .pins("segments.physical_network")
            .tested_in(EXTENSION_TEST, &["segments.segmentation_id"])
            .on(ADMIN),
    ]
}

fn subnets() -> Vec<Case> {
    let full = json!({
        "network_id": "${net.id}", "cidr": "10.0.0.0/24", "name": "app", "description": "Front",
        "allocation_pool": [{ "start": "10.0.0.10", "end": "10.0.0.99" }], "enable_dhcp": true,
        "dns_nameservers": ["192.0.2.2", "192.0.2.1"], "tags": ["a"],
        "dns_publish_fixed_ip": false, "segment_id": "",
    });
    let six = json!({
        "network_id": "${net.id}", "cidr": "FD00:1::/64", "ip_version": 6,
        "ipv6_address_mode": "slaac", "ipv6_ra_mode": "slaac",
    });
    let pooled = json!({ "network_id": "${net.id}", "subnetpool_id": seeded("SUBNET_POOL_A"), "prefix_length": 27 });
    let plain = json!({ "network_id": "${seed.id}", "cidr": "10.0.0.0/24" });
    let network = |case: Case| case.needs("net", NETWORK, json!({}));
    vec![
        network(resource(SUBNET, full))
            .needs("other", NETWORK, json!({}))
            .updates(json!({
                "name": "web", "description": "Back", "gateway_ip": "10.0.0.254", "no_gateway": true,
                "tags": ["b"],
                "dns_nameservers": ["192.0.2.1", "192.0.2.2"],
                "allocation_pool": { "start": "10.0.0.20", "end": "10.0.0.200" },
            }))
            .replaces(json!({ "network_id": "${other.id}", "cidr": "10.0.0.0/23", "value_specs": { "enable_dhcp": "true" } }))
            .pins("segment_id")
            .pins("dns_publish_fixed_ip")
.tested_in(EXTENSION_TEST, &["segment_id", "dns_publish_fixed_ip"]),
        network(resource(SUBNET, six).labelled("ipv6"))
            .replaces_together(json!({ "ipv6_address_mode": "dhcpv6-stateless", "ipv6_ra_mode": "dhcpv6-stateless" }))
            .replaces_together(json!({ "ip_version": 4, "cidr": "10.0.0.0/24", "ipv6_address_mode": null, "ipv6_ra_mode": null }))
            .pins("ip_version")
            .pins("cidr"),
        network(resource(SUBNET, pooled).labelled("pooled"))
            .replaces(json!({ "prefix_length": 28, "subnetpool_id": seeded("SUBNET_POOL_B") })),
        for_other_projects(SUBNET, plain).updates(json!({ "service_types": ["network:dhcp", "compute:nova"] })),
    ]
}

fn ports() -> Vec<Case> {
    let full = json!({
        "network_id": "${sub.network_id}", "name": "app", "description": "Front", "tags": ["a"],
        "admin_state_up": true, "security_group_ids": ["${web.id}"], "dns_name": "app",
        "fixed_ip": [{ "subnet_id": "${sub.id}", "ip_address": "10.0.0.10" }],
        "allowed_address_pairs": [{ "ip_address": "10.0.0.200" }],
        "extra_dhcp_option": [{ "name": "tftp-server", "value": "10.0.0.5" }],
    });
    let bare = json!({
        "network_id": "${net.id}", "no_security_groups": true, "no_fixed_ip": true,
        "port_security_enabled": true, "mac_address": "FA:16:3E:00:00:01",
    });
    let bound = json!({ "network_id": "${net.id}", "binding": { "host_id": "node-1", "profile": "{ \"b\": 1, \"a\": 2 }" } });
    let groups = |case: Case| {
        case.needs("web", GROUP, json!({ "name": "web" })).needs(
            "db",
            GROUP,
            json!({ "name": "db" }),
        )
    };
    let association =
        json!({ "port_id": "${port.id}", "security_group_ids": ["${web.id}"], "enforce": false });
    let port = json!({ "network_id": "${net.id}" });
    vec![
        groups(on_a_subnet(resource(PORT, full)))
            .needs("far", SUBNET, json!({ "network_id": "${net.id}", "cidr": "10.1.0.0/24" }))
            .updates(json!({
                "name": "web", "description": "Back", "tags": ["b"], "dns_name": "web",
                "security_group_ids": ["${web.id}", "${db.id}"], "qos_policy_id": seeded("QOS_POLICY_A"),
                "fixed_ip": { "ip_address": "10.0.0.11" },
                "allowed_address_pairs": { "ip_address": "10.9.0.0/16", "mac_address": "fa:16:3e:00:00:09" },
                "extra_dhcp_option": { "name": "bootfile-name", "value": "10.0.0.6", "ip_version": 6 },
            }))
            .updates_together(json!({ "fixed_ip": [{ "subnet_id": "${far.id}" }] })),
        on_a_subnet(resource(PORT, bare).labelled("bare"))
            .needs("other", NETWORK, json!({}))
            .replaces(json!({
                "network_id": "${other.id}", "mac_address": "fa:16:3e:00:00:02", "device_id": "printer",
                "device_owner": "office:printer", "value_specs": { "admin_state_up": "true" },
            }))
            .pins("no_security_groups")
.tested_in(EXTENSION_TEST, &["no_security_groups"]),
        for_other_projects(PORT, json!({ "network_id": "${seed.id}" })),
        resource(PORT, json!({ "network_id": "${net.id}", "binding": { "vnic_type": "direct" } }))
            .labelled("direct")
            .needs("net", NETWORK, json!({}))
            .updates(json!({ "binding": { "vnic_type": "macvtap" } })),
        resource(PORT, bound)
            .labelled("bound")
            .needs("net", NETWORK, json!({}))
            .updates(json!({ "binding": { "host_id": "node-2", "profile": "{\"a\":3}" } }))
            .on(SERVICE),
        groups(on_a_subnet(resource("openstack_networking_port_secgroup_associate_v2", association)))
            .needs("port", PORT, port.clone())
            .needs("other", PORT, port)
            .updates(json!({ "security_group_ids": ["${db.id}"] }))
            .replaces(json!({ "port_id": "${other.id}" }))
            .shares("security_group_ids")
            .outlives_destroy(),
    ]
}

fn firewalls() -> Vec<Case> {
    let group = json!({ "name": "web", "description": "Front", "delete_default_rules": true, "stateful": true, "tags": ["a"] });
    let rule = json!({
        "security_group_id": "${web.id}", "direction": "ingress", "ethertype": "IPv4", "protocol": "tcp",
        "port_range_min": 80, "port_range_max": 90, "remote_ip_prefix": "10.0.0.0/8", "description": "HTTP",
    });
    let any =
        json!({ "security_group_id": "${web.id}", "direction": "ingress", "ethertype": "IPv4" });
    let mut from_addresses = any.clone();
    from_addresses["remote_address_group_id"] = json!(seeded("ADDRESS_GROUP_A"));
    let web = |case: Case| case.needs("web", GROUP, json!({ "name": "web" }));
    vec![
        resource(GROUP, group).updates(json!({ "name": "app", "description": "Back", "tags": ["b"] })),
        for_other_projects(GROUP, json!({ "name": "web" })),
        web(resource(RULE, rule))
            .needs("db", GROUP, json!({ "name": "db" }))
            .replaces(json!({
                "security_group_id": "${db.id}", "direction": "egress", "protocol": "17", "description": "Web",
                "port_range_min": 70, "port_range_max": 95, "remote_ip_prefix": "10.0.0.0/9",
            }))
            .replaces_together(json!({ "ethertype": "IPv6", "remote_ip_prefix": "FD00::/8" }))
            .replaces_together(json!({ "remote_ip_prefix": null, "remote_group_id": "${db.id}" })),
        web(for_other_projects(RULE, from_addresses))
            .replaces(json!({ "remote_address_group_id": seeded("ADDRESS_GROUP_B") })),
    ]
}

fn routers() -> Vec<Case> {
    let (public, public_subnet) = (seeded("PUBLIC_NETWORK"), seeded("PUBLIC_SUBNET"));
    let full = json!({
        "name": "edge", "description": "Out", "admin_state_up": true, "tags": ["a"],
        "external_network_id": public, "availability_zone_hints": [],
    });
    let chosen = json!({
        "external_network_id": "${outer.network_id}", "enable_snat": true, "distributed": false,
        "external_fixed_ip": [{ "subnet_id": "${outer.id}", "ip_address": "198.51.100.10" }],
    });
    let tried = json!({
        "external_network_id": public, "external_subnet_ids": [public_subnet],
        "vendor_options": [{ "set_router_gateway_after_create": true }],
    });
    let subnet = |network: &str, cidr: &str| json!({ "network_id": network, "cidr": cidr, "enable_dhcp": false });
    let interface =
        json!({ "router_id": "${router.id}", "subnet_id": "${sub.id}", "force_destroy": false });
    vec![
        resource(ROUTER, full)
            .updates(json!({ "name": "core", "description": "In", "external_qos_policy_id": seeded("QOS_POLICY_A"), "tags": ["b"] }))
            .replaces(json!({ "value_specs": { "admin_state_up": "true" } }))
            .pins("availability_zone_hints")
.tested_in(EXTENSION_TEST, &["availability_zone_hints", "vendor_options.set_router_gateway_after_create"]),
        for_other_projects(ROUTER, chosen)
            .needs("outside", NETWORK, json!({ "external": true }))
            .needs("outer", SUBNET, subnet("${outside.id}", "198.51.100.0/25"))
            .updates(json!({ "external_fixed_ip": { "ip_address": "198.51.100.11" } }))
            .updates_together(json!({ "external_network_id": public, "external_fixed_ip": [{ "subnet_id": public_subnet }] })),
        resource(ROUTER, tried).labelled("tried").updates(json!({ "external_subnet_ids": [public_subnet, public_subnet] })).on(ADMIN),
        on_a_subnet(resource(INTERFACE, interface))
            .needs("far", SUBNET, subnet("${net.id}", "10.1.0.0/24"))
            .needs("router", ROUTER, json!({}))
            .needs("other", ROUTER, json!({}))
            .replaces(json!({ "router_id": "${other.id}", "subnet_id": "${far.id}" })),
        // Neutron deletes the port with the interface, so there can be no second one.
        on_a_subnet(resource(INTERFACE, json!({ "router_id": "${router.id}", "port_id": "${port.id}" })))
            .labelled("by_port")
            .needs("router", ROUTER, json!({}))
            .needs("port", PORT, json!({ "network_id": "${net.id}" }))
            .pins("port_id")
            .outlives_destroy(),
    ]
}

fn routes() -> Vec<Case> {
    let route = |holder: &str, id: &str| json!({ holder: id, "destination_cidr": "10.7.0.0/16", "next_hop": "10.0.0.7" });
    let others = json!({ "destination_cidr": "10.8.0.0/16", "next_hop": "10.0.0.8" });
    let twin = |case: Case| {
        case.needs("net2", NETWORK, json!({}))
            .needs("sub2", SUBNET, json!({ "network_id": "${net2.id}", "cidr": "10.0.0.0/24" }))
            .replaces(others.clone())
    };
    vec![
        twin(behind_a_router(resource(
            "openstack_networking_router_route_v2",
            route("router_id", "${router.id}"),
        )))
        .needs("router2", ROUTER, json!({}))
        .needs(
            "link2",
            INTERFACE,
            json!({ "router_id": "${router2.id}", "subnet_id": "${sub2.id}" }),
        )
        .replaces(json!({ "router_id": "${router2.id}" })),
        twin(on_a_subnet(resource(
            "openstack_networking_subnet_route_v2",
            route("subnet_id", "${sub.id}"),
        )))
        .replaces(json!({ "subnet_id": "${sub2.id}" })),
    ]
}

fn floating_ips() -> Vec<Case> {
    let ports = |case: Case| {
        let two = json!([{ "ip_address": "10.0.0.10" }, { "ip_address": "10.0.0.11" }]);
        behind_a_router(case)
            .needs("port", PORT, json!({ "network_id": "${net.id}", "fixed_ip": two }))
            .needs(
                "other",
                PORT,
                json!({ "network_id": "${net.id}", "fixed_ip": [{ "ip_address": "10.0.0.20" }] }),
            )
            .updates(json!({ "fixed_ip": "10.0.0.11" }))
            .updates_together(json!({ "port_id": "${other.id}", "fixed_ip": null }))
            .pins("fixed_ip")
            .pins("port_id")
    };
    let full = json!({
        "pool": "public", "description": "Front", "port_id": "${port.id}", "fixed_ip": "10.0.0.10",
        "subnet_id": seeded("PUBLIC_SUBNET"), "tags": ["a"],
    });
    // Neutron keeps a DNS name only if there is an external DNS service.
    let named = json!({ "pool": "public", "dns_name": "", "dns_domain": "", "subnet_ids": [seeded("PUBLIC_SUBNET")] });
    let chosen = json!({ "pool": "${outside.name}", "address": "198.51.100.10" });
    let association =
        json!({ "floating_ip": "${ip.address}", "port_id": "${port.id}", "fixed_ip": "10.0.0.10" });
    vec![
        ports(resource(FLOATING_IP, full))
            .updates(json!({ "description": "Back", "tags": ["b"] }))
            .pins("subnet_id"),
        resource(FLOATING_IP, named)
            .labelled("named")
            .updates(json!({ "subnet_ids": [] }))
            .replaces(json!({ "value_specs": { "description": "" } }))
            .pins("dns_name")
            .pins("dns_domain")
            .tested_in(EXTENSION_TEST, &["dns_name", "dns_domain", "subnet_id"]),
        for_other_projects(FLOATING_IP, chosen)
            .needs("outside", NETWORK, json!({ "name": "outside-${seed.id}", "external": true }))
            .needs(
                "outer",
                SUBNET,
                json!({ "network_id": "${outside.id}", "cidr": "198.51.100.0/24" }),
            )
            .replaces(json!({ "address": "198.51.100.11" }))
            .replaces_together(json!({ "pool": "public", "address": null })),
        ports(resource("openstack_networking_floatingip_associate_v2", association))
            .needs("ip", FLOATING_IP, json!({ "pool": "public" }))
            .needs("spare", FLOATING_IP, json!({ "pool": "public" }))
            .replaces(json!({ "floating_ip": "${spare.address}" })),
    ]
}

fn policies() -> Vec<Case> {
    let policy = json!({ "action": "access_as_shared", "object_type": "network", "object_id": "${net.id}", "target_tenant": "f".repeat(32) });
    let limits = |most: i64| {
        json!({
            "floatingip": most, "network": most, "port": most, "rbac_policy": most, "router": most,
            "security_group": most, "security_group_rule": most, "subnet": most, "subnetpool": most,
        })
    };
    let mut quota = limits(0);
    quota["project_id"] = json!("${first.id}");
    let project = |name: &str| json!({ "name": format!("{name}-${{seed.id}}") });
    vec![
        resource("openstack_networking_rbac_policy_v2", policy)
            .needs("net", NETWORK, json!({}))
            .needs("web", GROUP, json!({ "name": "web" }))
            .updates(json!({ "target_tenant": "e".repeat(32) }))
            .replaces(json!({ "action": "access_as_external" }))
            .replaces_together(
                json!({ "object_type": "security_group", "object_id": "${web.id}" }),
            ),
        resource("openstack_networking_quota_v2", quota)
            .needs("seed", NETWORK, json!({}))
            .needs("first", "openstack_identity_project_v3", project("first"))
            .needs("second", "openstack_identity_project_v3", project("second"))
            .updates(limits(-1))
            .replaces(json!({ "project_id": "${second.id}" }))
            .outlives_destroy()
            .on(ADMIN),
    ]
}
