//! Neutron's spellings, shared objects, and many rules at once.

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::openstack_stacks::{declare, rules_and_volumes};
use ironbridge_tests::{
    Cli, Declaration, Engine, Terraform, Tier, World, items, name_of, trials, with_peer,
};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        rules_that_neutron_respells_plan_no_change,
        opening_a_rule_to_everyone_is_a_change,
        many_rules_go_in_bulk_and_refresh_from_one_list,
        a_refused_rule_fails_alone,
        other_peoples_tags_groups_and_routes_stay,
        routes_go_together_and_a_refused_one_fails_alone,
        force_destroy_takes_only_the_routes_in_its_way,
        a_full_subnet_is_passed_over
    ];
    let name = name_of!(respelled_rules_in_upstreams_state_plan_no_change);
    all.push(with_peer(
        name,
        &ironbridge_openstack::CLOUD,
        respelled_rules_in_upstreams_state_plan_no_change,
    ));
    Tier::OpenStack.assign_all(all)
}

fn project<'w>(world: &'w World, program: &[Declaration]) -> Terraform<'w> {
    let project = Terraform::new(world, Cli::Terraform);
    project.declare(program);
    project
}

fn group() -> Declaration {
    declare("group", "networking_secgroup_v2", json!({ "name": "web" }))
}

fn rule(name: &str, values: Json) -> Declaration {
    let config =
        json!({ "security_group_id": "${group.id}", "direction": "ingress", "ethertype": "IPv4" });
    declare(name, "networking_secgroup_rule_v2", config).with(values)
}

fn respelled_rules() -> Vec<Declaration> {
    vec![
        group(),
        rule(
            "all_ports",
            json!({ "protocol": "tcp", "port_range_min": 1, "port_range_max": 65535 }),
        ),
        rule("one_host", json!({ "remote_ip_prefix": "10.9.9.9" })),
        rule("ping", json!({ "ethertype": "IPv6", "protocol": "icmp" })),
        rule("anywhere", json!({ "protocol": "udp" })),
    ]
}

fn rules_that_neutron_respells_plan_no_change() {
    let (world, mut program) = (lab::member_world(), respelled_rules());
    let project = project(&world, &program);
    project.apply().never_says("The cloud changed");
    program[4] = program[4].with(json!({ "remote_ip_prefix": "0.0.0.0/0" }));
    project.declare(&program);
    project.expect_no_changes();
}

fn respelled_rules_in_upstreams_state_plan_no_change() {
    let world = lab::member_world();
    let project = project(&world, &respelled_rules());
    project.switch_to_peer();
    project.apply();
    assert_eq!(project.plan().actions().into_values().collect::<Vec<_>>(), ["replace"; 3]);
    project.switch_to_ours();
    project.expect_no_changes();
}

fn opening_a_rule_to_everyone_is_a_change() {
    let world = lab::member_world();
    let project =
        project(&world, &[group(), rule("it", json!({ "remote_group_id": "${group.id}" }))]);
    project.apply();
    project.declare(&[group(), rule("it", json!({ "remote_ip_prefix": "0.0.0.0/0" }))]);
    project.plan().expect(&[("openstack_networking_secgroup_rule_v2.it", "replace")]);
}

fn many_rules_go_in_bulk_and_refresh_from_one_list() {
    let world = lab::member_world();
    let (api, project) = (Api::of(&world), project(&world, &rules_and_volumes(60, 0)));
    project.apply();
    let to_apply = api.requests().len();
    assert!(to_apply <= 30, "{to_apply} requests");
    // A rule that got another's id would plan a replacement.
    project.expect_no_changes();
    let to_plan = api.requests().len() - to_apply;
    assert!(to_plan <= 12, "{to_plan} requests");
}

fn a_refused_rule_fails_alone() {
    let world = lab::member_world();
    let mut program = rules_and_volumes(8, 0);
    program
        .push(rule("default", json!({ "direction": "egress", "remote_ip_prefix": "0.0.0.0/0" })));
    let project = project(&world, &program);
    project
        .try_apply()
        .failed()
        .says("already exists")
        .says("(request req-")
        .says("same as no prefix");
    assert_eq!(project.state().len(), program.len() - 1);
    assert!(!project.state().contains_key("openstack_networking_secgroup_rule_v2.default"));
}

fn routed() -> Vec<Declaration> {
    let mut program = vec![
        declare("network", "networking_network_v2", json!({ "tags": ["old"] })),
        declare("router", "networking_router_v2", json!({})),
    ];
    for number in 0..2 {
        let subnet =
            json!({ "network_id": "${network.id}", "cidr": format!("10.0.{number}.0/24") });
        let link = json!({ "router_id": "${router.id}", "subnet_id": format!("${{subnet_{number}.id}}"), "force_destroy": true });
        program.push(declare(format!("subnet_{number}"), "networking_subnet_v2", subnet));
        program.push(declare(format!("link_{number}"), "networking_router_interface_v2", link));
    }
    program
}

fn path_of(project: &Terraform, kind: &str) -> String {
    let id = &project.state()[&format!("openstack_networking_{kind}_v2.{kind}")]["id"];
    format!("v2.0/{kind}s/{}", id.as_str().unwrap())
}

fn other_peoples_tags_groups_and_routes_stay() {
    let (world, mut program) = (lab::member_world(), routed());
    program.push(declare(
        "port",
        "networking_port_v2",
        json!({ "network_id": "${subnet_0.network_id}" }),
    ));
    let (api, project) = (Api::of(&world), project(&world, &program));
    project.apply();
    let [network, router, port] = ["network", "router", "port"].map(|kind| path_of(&project, kind));
    let theirs = json!([{ "destination": "10.9.0.0/16", "nexthop": "10.0.0.9" }]);
    api.send(Method::PUT, "network", &format!("{network}/tags/theirs"), Json::Null);
    api.send(Method::PUT, "network", &router, json!({ "router": { "routes": theirs } }));
    let groups = || api.get("network", &port)["port"]["security_groups"].take();
    let (before, kept) = (groups(), program.len());

    program[0] = program[0].with(json!({ "tags": ["new"] }));
    let association = json!({ "port_id": "${port.id}", "security_group_ids": ["${group.id}"] });
    program
        .extend([group(), declare("groups", "networking_port_secgroup_associate_v2", association)]);
    program.extend((1..=4).map(|number| {
        let route = json!({ "router_id": "${router.id}", "destination_cidr": format!("10.{number}.0.0/16"), "next_hop": "10.0.0.7" });
        declare(format!("route_{number}"), "networking_router_route_v2", route)
    }));
    project.declare(&program);
    // As under Pulumi, state does not know of the other tag.
    project.run(&["apply", "-auto-approve", "-refresh=false"]).succeeded();
    let mut tags = items(&api.get("network", &network)["network"]["tags"]).to_vec();
    tags.sort_by_key(Json::to_string);
    assert_eq!(tags, ["new", "theirs"]);
    assert_eq!(items(&api.get("network", &router)["router"]["routes"]).len(), 5);
    assert_eq!(items(&groups()).len(), 2);

    project.declare(&program[..kept]);
    project.apply();
    assert_eq!(
        (api.get("network", &router)["router"]["routes"].take(), groups()),
        (theirs, before)
    );
}

fn routes_go_together_and_a_refused_one_fails_alone() {
    let (world, mut program) = (lab::member_world(), routed());
    let route = |name: String, destination: String, hop: &str| {
        let config = json!({ "router_id": "${link_0.router_id}", "destination_cidr": destination, "next_hop": hop });
        declare(name, "networking_router_route_v2", config)
    };
    let numbered = |it: u8| route(format!("route_{it}"), format!("172.16.{it}.0/24"), "10.0.0.7");
    program.extend((0..20).map(numbered));
    let (api, project) = (Api::of(&world), project(&world, &program));
    project.apply();
    let router = path_of(&project, "router");
    let is_rewrite = |it: &&Json| it["method"] == "PUT" && it["path"] == format!("/{router}");
    let writes = api.requests().iter().filter(is_rewrite).count();
    assert!((1..=10).contains(&writes), "{writes} writes");

    program.extend((20..26).map(numbered));
    program.push(route("twin".into(), "172.16.0.0/24".into(), "10.0.0.7"));
    program.push(route("astray".into(), "172.17.0.0/24".into(), "192.0.2.1"));
    project.declare(&program);
    project.try_apply().failed().says("exists already").says("not connected with router");
    assert_eq!(project.state().len(), program.len() - 2);
    assert_eq!(items(&api.get("network", &router)["router"]["routes"]).len(), 26);
    project.destroy();
}

fn force_destroy_takes_only_the_routes_in_its_way() {
    let (world, mut program) = (lab::member_world(), routed());
    let (api, project) = (Api::of(&world), project(&world, &program));
    project.apply();
    let router = path_of(&project, "router");
    let routes =
        ["10.0.0.9", "10.0.1.9"].map(|hop| json!({ "destination": "10.9.0.0/16", "nexthop": hop }));
    api.send(Method::PUT, "network", &router, json!({ "router": { "routes": routes } }));
    program.pop();
    project.declare(&program);
    project.apply();
    assert_eq!(api.get("network", &router)["router"]["routes"], json!([routes[0]]));
}

fn a_full_subnet_is_passed_over() {
    let world = lab::admin_world();
    let subnet = |name: &str, cidr: &str| {
        declare(
            name,
            "networking_subnet_v2",
            json!({ "network_id": "${pool.id}", "cidr": cidr, "enable_dhcp": false }),
        )
    };
    let address = json!({ "pool": "${pool.name}", "subnet_ids": ["${small.id}", "${large.id}"] });
    let project = project(
        &world,
        &[
            declare(
                "pool",
                "networking_network_v2",
                json!({ "name": world.variables["OS_USERNAME"], "external": true }),
            ),
            subnet("small", "198.51.100.0/30"),
            subnet("large", "198.51.100.128/25"),
            declare("first", "networking_floatingip_v2", address.clone()),
            Declaration {
                depends_on: vec!["first".into()],
                ..declare("second", "networking_floatingip_v2", address)
            },
        ],
    );
    project.apply();
    let state = project.state();
    for (address, subnet) in [("first", "small"), ("second", "large")] {
        let chosen = &state[&format!("openstack_networking_floatingip_v2.{address}")]["subnet_id"];
        assert_eq!(*chosen, state[&format!("openstack_networking_subnet_v2.{subnet}")]["id"]);
    }
    project.destroy();
}
