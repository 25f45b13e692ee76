//! Many objects take few requests.

use ironbridge_core::Instance;
use ironbridge_tests::{Direct, World, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::configs::*;
use super::{Api, LOCATION, admin, declare, sent, world};

pub fn trials() -> Vec<Trial> {
    trials![fifty_node_pools_refresh_from_one_list, a_list_is_read_page_by_page]
}

/// Returns the number of requests that the refresh took.
pub fn create_and_refresh_node_pools(world: &World, count: usize) -> usize {
    let create = |direct: &Direct, declaration: &ironbridge_tests::Declaration| -> Instance {
        direct.apply(declaration.resource(), None, &declaration.config).unwrap().1
    };
    let pool = |number| declare("pool", NODE_POOL, node_pool(&format!("pool-{number}"), "user"));
    let direct = Direct::new(world);
    create(&direct, &declare("user", CLUSTER, small_cluster("user")));
    let pools: Vec<_> = (0..count).map(|number| create(&direct, &pool(number))).collect();

    let (direct, before) = (Direct::new(world), sent(world, "GET").len());
    for state in &pools {
        assert_eq!(direct.refresh(pool(0).resource(), state).unwrap().as_ref(), Some(state));
    }
    sent(world, "GET").len() - before
}

fn fifty_node_pools_refresh_from_one_list() {
    assert_eq!(create_and_refresh_node_pools(&world(), 50), 3 + 1);
}

fn a_list_is_read_page_by_page() {
    let world = world();
    let (api, direct, resource) = (Api::of(&world), Direct::new(&world), admin().resource());
    let name = |number: usize| format!("{LOCATION}/bareMetalAdminClusters/c-{number:04}");
    (0..1200).for_each(|number| api.create(&name(number), &json!({ "description": "theirs" })));
    let states: Vec<_> =
        (1150..1200).map(|it| direct.import(resource, &name(it)).unwrap()).collect();

    let before = sent(&world, "GET").len();
    for state in &states {
        assert_eq!(direct.refresh(resource, state).unwrap().as_ref(), Some(state));
    }
    // The first list is given up as too long for four objects. At sixteen it is worth two pages.
    let requests = &sent(&world, "GET")[before..];
    let pages = requests.iter().filter(|request| request.params.contains_key("pageSize")).count();
    assert_eq!((requests.len() - pages, pages), (15, 1 + 2));
}
