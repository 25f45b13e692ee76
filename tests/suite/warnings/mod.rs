//! What a plan or a preview says of changes that the cloud would refuse.

mod google;
mod ha_rules;
mod openstack;
mod proxmox;
mod restarts;
mod table;
mod volcengine;

use ironbridge_core::{Cloud, Diagnostics, Instance, ResourceType, Value};
use ironbridge_tests::harness::in_process::Stage;
use ironbridge_tests::harness::scenario::resource_scenarios;
use ironbridge_tests::{Direct, World, block_on};
use libtest_mimic::Trial;
pub use table::{Row, Table};

use crate::cases::cases_of;

pub fn trials() -> Vec<Trial> {
    let modules: &[fn() -> Vec<Trial>] = &[
        restarts::trials,
        google::trials,
        openstack::trials,
        ha_rules::trials,
        proxmox::trials,
        volcengine::trials,
    ];
    modules.iter().flat_map(|trials| trials()).collect()
}

/// What a provider that has just started foresees of one change, without an engine.
pub fn foreseen(
    world: &World,
    resource: &'static ResourceType,
    prior: Option<&Instance>,
    config: &Value,
) -> Diagnostics {
    let direct = Direct::new(world);
    let plan = direct.plan(resource, prior, config).expect("the configuration is valid");
    block_on(direct.provider.foresee(resource, prior, &plan))
}

/// Requires that no case of the cloud draws a warning once what it needs exists. Cases on the lab
/// are left out.
pub fn expect_none_for_cases(cloud: &'static Cloud) {
    for scenario in resource_scenarios(cloud, &cases_of(cloud.name)) {
        let (back_end, subject) = (scenario.case.back_end(), &scenario.subject);
        if !back_end.is_slow() {
            let world = (back_end.start)(cloud);
            let stage = Stage::set(&world, &scenario).expect("the case's needs are sound");
            let said = foreseen(&world, subject.resource(), None, &stage.resolved(&subject.config));
            assert!(said.0.is_empty(), "{}: {said}", subject.name);
        }
    }
}
