//! Volcengine's findings, what they cost, and when they stay silent.

use ironbridge_tests::{Declaration, Direct, EngineKind, block_on, engine_trials, trials};
use libtest_mimic::Trial;
use serde_json::json;

use super::{Row, Table, foreseen};
use crate::volcengine::{Api, cloud, cluster, declare, network, on, refusal, sent, world};

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        sound_cases_draw_none,
        three_hundred_new_objects_cost_one_request,
        a_login_that_may_not_list_zones_hears_nothing,
        a_stopped_instance_is_not_restarted,
    ];
    all.extend(engine_trials![EngineKind::MAIN; each_finding_is_said_once]);
    all
}

fn each_finding_is_said_once(kind: EngineKind) {
    let world = world();
    let node = network(&Direct::new(&world));
    let instance = |name: &str| Declaration { name: name.into(), ..node.clone() };
    let subnet =
        json!({ "vpc_id": "vpc-1", "cidr_block": "10.0.1.0/24", "zone_id": "cn-shanghai-a" });
    let rows = vec![
        Row::create(cluster()),
        Row::create(declare("abroad", "volcengine_subnet", subnet)).says(
            r#"Region cn-beijing has no zone "cn-shanghai-a": Its zones are: cn-beijing-a, "#,
        ),
        Row::create(instance("nowhere").with(json!({ "zone_id": "cn-beijing-z" })))
            .says("has no zone"),
        Row::change(
            instance("renamed"),
            json!({ "instance_name": "other", "system_volume_size": 80 }),
        ),
        Row::change(
            instance("resized"),
            json!({ "instance_type": "ecs.g3i.xlarge", "password": "Other-Secret-8" }),
        )
        .says("It must be stopped for a change of instance_type and password."),
        Row::change(instance("reinstalled"), json!({ "image_id": "image-velinux" }))
            .says("This update erases the system volume of instance i-"),
        Row::change(instance("image_not_known"), json!({ "image_id": "${training.id}" }))
            .says("This update may erase the system volume"),
        Row::change(instance("shrunk"), json!({ "system_volume_size": 20 }))
            .says("cannot shrink from 40 to 20 GiB"),
    ];
    Table::prepare(&world, kind, rows).check();
}

fn sound_cases_draw_none() {
    super::expect_none_for_cases(cloud());
}

fn three_hundred_new_objects_cost_one_request() {
    let (world, new) = (world(), cluster());
    let direct = Direct::new(&world);
    let plan = direct.plan(new.resource(), None, &new.config).unwrap();
    for _ in 0..300 {
        assert_eq!(block_on(direct.provider.foresee(new.resource(), None, &plan)).0, []);
    }
    assert_eq!((sent(&world, "DescribeZones").len(), world.sandbox().requests().len()), (1, 1));
}

fn a_login_that_may_not_list_zones_hears_nothing() {
    let (world, stray) = (world(), cluster().with(json!({ "zone_id": "cn-beijing-z" })));
    world.sandbox().inject(on("DescribeZones", refusal(403, "AccessDenied", "Not allowed.")));
    let warnings = || foreseen(&world, stray.resource(), None, &stray.config).0.len();
    assert_eq!([warnings(), warnings()], [0, 1]);
}

fn a_stopped_instance_is_not_restarted() {
    let world = world();
    let direct = Direct::new(&world);
    let node = network(&direct);
    let (_, state) = direct.apply(node.resource(), None, &node.config).unwrap();
    let larger = node.with(json!({ "instance_type": "ecs.g3i.xlarge" }));
    let warnings = || foreseen(&world, node.resource(), Some(&state), &larger.config).0.len();
    assert_eq!(warnings(), 1);
    Api::of(&world).ecs("StopInstance", &[("InstanceId", state.id())]);
    assert_eq!(warnings(), 0);
}
