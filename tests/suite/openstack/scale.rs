//! Kinds whose lists are out of the ordinary refresh from them all the same.

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::openstack_stacks::declare;
use ironbridge_tests::{Cli, Engine, Terraform, trials};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    trials![key_pairs_and_private_catalogues_refresh_from_lists as OpenStack]
}

fn key_pairs_and_private_catalogues_refresh_from_lists() {
    let world = lab::admin_world();
    let name = |number: u8| format!("{}-{number}", world.variables["OS_USERNAME"]);
    let one_of_each = |it: u8| {
        let flavor = json!({ "name": name(it), "vcpus": 1, "ram": 64 + u32::from(it), "disk": 1 });
        let tier = json!({ "name": name(it), "is_public": false });
        [
            declare(format!("key_{it}"), "compute_keypair_v2", json!({ "name": name(it) })),
            declare(format!("flavor_{it}"), "compute_flavor_v2", flavor),
            declare(format!("tier_{it}"), "blockstorage_volume_type_v3", tier),
        ]
    };
    let (api, project) = (Api::of(&world), Terraform::new(&world, Cli::Terraform));
    project.declare(&Vec::from_iter((0..12).flat_map(one_of_each)));
    project.apply();
    let (applied, state) = (api.requests().len(), project.state());

    project.run(&["apply", "-refresh-only", "-auto-approve"]).succeeded();
    let refreshed = api.requests().len() - applied;
    assert!(refreshed <= 15, "{refreshed} requests");
    let keys = |(address, _): &(&String, &Json)| address.contains("keypair");
    assert!(project.state().iter().filter(keys).eq(state.iter().filter(keys)));
    project.expect_no_changes();

    api.send(Method::DELETE, "compute", &format!("os-keypairs/{}", name(7)), Json::Null);
    project.run(&["plan"]).succeeded().says("1 to add, 0 to change, 0 to destroy");
    project.destroy();
}
