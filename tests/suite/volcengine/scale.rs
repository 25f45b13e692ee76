//! Many objects: pages, shared reads, throttling, and changes that must not meet.

use std::time::Duration;

use ironbridge_sandbox::Options;
use ironbridge_tests::{items, read_file, trials};

use super::*;

pub fn trials() -> Vec<Trial> {
    trials![
        a_look_up_reads_every_page_and_writes_its_file,
        a_large_refresh_makes_a_tenth_of_upstreams_requests,
        three_clusters_among_many_fetch_only_themselves,
        a_throttled_request_is_sent_again,
        changes_to_one_vpc_take_turns,
    ]
}

fn many(direct: &Direct, count: usize, it: &Declaration) -> Vec<Instance> {
    (0..count).map(|_| apply(direct, None, it).unwrap()).collect()
}

/// The requests that a new provider makes to refresh the objects.
fn refresh(world: &World, it: &Declaration, states: &[Instance]) -> Vec<Request> {
    let (direct, before) = (Direct::new(world), world.sandbox().requests().len());
    for state in states {
        assert_eq!(direct.refresh(it.resource(), state).unwrap().as_ref(), Some(state));
    }
    world.sandbox().requests().split_off(before)
}

fn a_look_up_reads_every_page_and_writes_its_file() {
    let world = world();
    let (direct, file) = (Direct::new(&world), world.home().join("clusters.json"));
    many(&direct, 205, &cluster());
    let source = cloud().data_source("volcengine_ecs_hpc_clusters").unwrap();
    let found = direct.look_up(source, &json!({ "output_file": file }).into()).unwrap();
    assert_eq!(found["total_count"].as_i64(), Some(205));
    let written: Json = read_file(&file).parse().unwrap();
    assert_eq!(items(&written).len(), 205);
    assert_eq!(written[204]["id"], "hpcCluster-000205");
}

/// Upstream makes one request for each. The two services page in different ways.
fn a_large_refresh_makes_a_tenth_of_upstreams_requests() {
    let world = world();
    for it in [cluster(), declare("it", "volcengine_vpc", json!({ "cidr_block": "10.0.0.0/16" }))] {
        let requests = refresh(&world, &it, &many(&Direct::new(&world), 120, &it));
        assert!(requests.len() <= 12, "{} requests for {}", requests.len(), it.address());
    }
}

fn three_clusters_among_many_fetch_only_themselves() {
    let world = world();
    let requests = refresh(&world, &cluster(), &many(&Direct::new(&world), 30, &cluster())[..3]);
    assert!(requests.iter().all(|request| request.params.contains_key("HpcClusterIds.1")));
    assert_eq!(requests.len(), 3);
}

fn a_throttled_request_is_sent_again() {
    let world = world();
    world.sandbox().inject(on("CreateHpcCluster", refusal(200, "FlowLimitExceeded", "Slow down.")));
    world.sandbox().inject(on("CreateHpcCluster", Effect::AnswerBefore(Answer::status(429))));
    apply(&Direct::new(&world), None, &cluster()).unwrap();
    assert_eq!((sent(&world, "CreateHpcCluster").len(), objects(&world, "hpc").len()), (3, 1));
}

/// The sandbox refuses a change to a VPC that is busy.
fn changes_to_one_vpc_take_turns() {
    let options = Options { task_time: Duration::from_millis(100), ..Options::default() };
    let world = World::with_sandbox(cloud(), options);
    let direct = &Direct::new(&world);
    let vpc = declare("it", "volcengine_vpc", json!({ "cidr_block": "10.0.0.0/16" }));
    let vpc = apply(direct, None, &vpc).unwrap();
    let group = declare("it", "volcengine_security_group", json!({ "vpc_id": vpc.id() }));
    std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| apply(direct, None, &group).unwrap())));
    });
    let statuses = Vec::from_iter(sent(&world, "CreateSecurityGroup").iter().map(|it| it.status));
    assert_eq!(statuses, [200; 6]);
}
