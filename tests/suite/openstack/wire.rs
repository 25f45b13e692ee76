//! What the client makes of pages, proxies and lost replies.

use std::sync::atomic::{AtomicBool, Ordering};

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::{Cli, Terraform, Tier, World, items, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::stub::{Answer, Request, Stub};

pub fn trials() -> Vec<Trial> {
    Tier::OpenStack.assign_all(trials![
        a_list_is_followed_to_its_end_on_our_own_host,
        a_list_that_never_ends_is_an_error,
        a_lost_create_is_neither_repeated_nor_adopted,
        a_lost_route_is_found_again,
        only_neutrons_own_not_found_means_gone,
    ])
}

/// A project that reaches Neutron through the stub.
fn through<'w>(world: &'w World, stub: &Stub, hcl: &str) -> Terraform<'w> {
    let project = Terraform::new(world, Cli::Terraform);
    let overrides = format!("endpoint_overrides = {{ network = \"{}/v2.0/\" }}", stub.url);
    project.write(&format!("provider \"openstack\" {{\n{overrides}\n}}\n{hcl}"));
    project
}

fn forward(api: &Api, request: &Request) -> Answer {
    let method = request.method.parse().unwrap();
    Some((200, api.send(method, "network", &request.path[1..], request.body.clone()).to_string()))
}

const NETWORK: &str = r#"resource "openstack_networking_network_v2" "it" { name = "twin" }"#;

fn a_list_is_followed_to_its_end_on_our_own_host() {
    let world = lab::member_world();
    let api = Api::of(&world);
    for _ in 0..3 {
        api.post("network", "v2.0/networks", json!({ "network": { "name": "paged" } }));
    }
    // Neutron's links lead to Neutron itself, and so past the stub.
    let stub = Stub::serve(None, move |request| {
        let limit = if request.path.contains("limit=") { "" } else { "&limit=1" };
        forward(&api, &Request { path: format!("{}{limit}", request.path), ..request.clone() })
    });
    let lookup = r#"data "openstack_networking_network_v2" "it" { name = "paged" }"#;
    through(&world, &stub, lookup).run(&["plan"]).failed().says("3 networks match");
    assert!(stub.requests().iter().all(|it| it.headers.contains("cache-control: no-cache")));
    assert!(stub.requests().len() >= 3);
}

fn a_list_that_never_ends_is_an_error() {
    let page =
        json!({ "networks": [], "networks_links": [{ "rel": "next", "href": "/?marker=1" }] });
    let (world, stub) =
        (lab::member_world(), Stub::serve(None, move |_| Some((200, page.to_string()))));
    let lookup = r#"data "openstack_networking_network_v2" "it" {}"#;
    through(&world, &stub, lookup).run(&["plan"]).failed().says("never end");
}

fn a_lost_create_is_neither_repeated_nor_adopted() {
    let world = lab::member_world();
    let (api, behind) = (Api::of(&world), Api::of(&world));
    api.post("network", "v2.0/networks", json!({ "network": { "name": "twin" } }));
    let stub = Stub::serve(None, move |it| forward(&behind, it).filter(|_| it.method != "POST"));
    let project = through(&world, &stub, NETWORK);

    let run = project.try_apply().failed().says("may have been created");
    let twins = api.get("network", "v2.0/networks?name=twin");
    assert_eq!(items(&twins["networks"]).len(), 2);
    assert!(items(&twins["networks"]).iter().all(|it| run.mentions(it["id"].as_str().unwrap())));
    assert!(project.state().is_empty());
}

fn a_lost_route_is_found_again() {
    let world = lab::member_world();
    let (api, behind) = (Api::of(&world), Api::of(&world));
    let network = api.post("network", "v2.0/networks", json!({ "network": {} }))["network"].take();
    let subnet = json!({ "network_id": network["id"], "cidr": "10.0.0.0/24", "ip_version": 4 });
    let id =
        api.post("network", "v2.0/subnets", json!({ "subnet": subnet }))["subnet"]["id"].take();
    let stub = Stub::serve(None, move |it| forward(&behind, it).filter(|_| it.method != "PUT"));
    let route = format!(
        "resource \"openstack_networking_subnet_route_v2\" \"it\" {{\n\
         subnet_id = {id}\ndestination_cidr = \"10.7.0.0/16\"\nnext_hop = \"10.0.0.7\"\n}}"
    );
    let project = through(&world, &stub, &route);
    project.apply();
    project.expect_no_changes();
    let writes: Vec<_> = stub.requests().into_iter().filter(|it| it.method == "PUT").collect();
    assert!(writes.len() == 1 && writes[0].headers.contains("if-match: revision_number="));
}

fn only_neutrons_own_not_found_means_gone() {
    static IS_MISROUTED: AtomicBool = AtomicBool::new(false);
    let world = lab::member_world();
    let api = Api::of(&world);
    let stub = Stub::serve(None, move |request| match IS_MISROUTED.load(Ordering::SeqCst) {
        true => Some((404, "<html><h1>No back end here</h1></html>".into())),
        false => forward(&api, request),
    });
    let project = through(&world, &stub, NETWORK);
    project.apply();
    IS_MISROUTED.store(true, Ordering::SeqCst);
    project.run(&["plan"]).failed().says("No back end here").says("req-stub");

    // Neutron's own answer to a path that it does not know.
    let wrong: Json = format!("{}/v2.0/wrong", Api::of(&world).endpoint("network")).into();
    project.write(&format!(
        "provider \"openstack\" {{\nendpoint_overrides = {{ network = {wrong} }}\n}}\n{NETWORK}"
    ));
    project.run(&["plan"]).failed().says("Check the endpoint");
    assert_eq!(project.state().len(), 1);
}
