//! Nothing is orphaned, forgotten or leaked. The matrix itself runs each cloud's `cases`.

mod engines;
mod hosts;
mod input;
mod late_arrival;
mod secrets;
mod stored_state;

use ironbridge_core::Cloud;
use ironbridge_tests::harness::scenario::{Scenario, resource_scenarios};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let modules = [
        engines::trials,
        hosts::trials,
        input::trials,
        late_arrival::trials,
        secrets::trials,
        stored_state::trials,
    ];
    modules.into_iter().flat_map(|trials| trials()).collect()
}

fn cloud(name: &str) -> &'static Cloud {
    ironbridge::clouds().into_iter().find(|cloud| cloud.name == name).expect("it is served")
}

fn scenarios(cloud: &'static Cloud) -> Vec<Scenario> {
    resource_scenarios(cloud, &crate::cases::cases_of(cloud.name))
}
