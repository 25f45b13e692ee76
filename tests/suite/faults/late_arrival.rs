//! The one way in which OpenStack can make an object twice, and what the user is then told.

use ironbridge_core::Value;
use ironbridge_core::http::SILENCE_VARIABLE;
use ironbridge_sandbox::{Effect, Fault, Gate};
use ironbridge_tests::{Direct, World, block_on, items, trials, wait_for};
use libtest_mimic::Trial;

use super::cloud;
use super::engines::one_object;

pub fn trials() -> Vec<Trial> {
    trials![a_create_that_arrives_after_its_retry_is_named]
}

fn a_create_that_arrives_after_its_retry_is_named() {
    let mut world = World::new(cloud("openstack"));
    world.variables.insert(SILENCE_VARIABLE.into(), "3".into());
    let (sandbox, [first, second]) = (world.sandbox(), [(); 2].map(|()| Gate::new()));
    for effect in [Effect::StallBefore(first.clone()), Effect::StallAfter(second.clone())] {
        sandbox.inject(Fault::new(effect).method("POST").matching("/volumes"));
    }
    let (direct, volume) = (Direct::new(&world), one_object("openstack").remove(0));
    let planned = direct.plan(volume.resource(), None, &volume.config).unwrap().planned;
    let volumes = || items(&sandbox.contents()["openstack"]["volumes"]).len();

    let outcome = std::thread::scope(|scope| {
        let create =
            scope.spawn(|| block_on(direct.provider.create(volume.resource(), &planned, None)));
        block_on(second.reached());
        first.release();
        wait_for(|| (volumes() == 2).then_some(())).expect("both requests arrive");
        second.release();
        create.join().unwrap()
    });

    let ours = outcome.instance.expect("the second is in state");
    let all = Value::from(sandbox.contents())["openstack"]["volumes"].clone();
    let ids = all.items().iter().filter_map(|volume| volume["id"].as_str());
    let twin = ids.clone().find(|id| *id != ours.id()).expect("there are two");
    let said = outcome.diagnostics.to_string();
    assert!(said.contains(twin) && said.contains("Delete whichever"), "{said}");
}
