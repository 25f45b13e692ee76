//! A plan announces a restart exactly when the update then makes one, for every change that the
//! cases of guests go through.

use ironbridge_core::{Action, Cloud};
use ironbridge_sandbox::Request;
use ironbridge_tests::harness::in_process::Stage;
use ironbridge_tests::harness::scenario::{Scenario, resource_scenarios};
use ironbridge_tests::harness::transition::transitions;
use ironbridge_tests::{Direct, block_on, programs, trial};
use libtest_mimic::Trial;

use super::foreseen;
use crate::cases::cases_of;
use crate::{proxmox, volcengine};

const GUESTS: [&str; 3] = ["environment_vm", "environment_container", "ecs_instance"];
/// The cases that run without `IRONBRIDGE_TEST_ALL=1`.
const SAMPLE: [&str; 3] = ["vm_disks", "container_volumes", "instance_in_cluster"];

pub fn trials() -> Vec<Trial> {
    let of_cloud = |cloud: &'static Cloud| {
        let is_guest =
            |it: &Scenario| GUESTS.iter().any(|end| it.subject.served.address().ends_with(end));
        let guests = resource_scenarios(cloud, &cases_of(cloud.name)).into_iter().filter(is_guest);
        guests.map(move |scenario| {
            let is_sampled = SAMPLE.iter().any(|end| scenario.subject.name.ends_with(end));
            trial(format!("warnings::restarts::{}", scenario.subject.name), move || {
                run(cloud, &scenario)
            })
            .with_ignored_flag(!is_sampled && !programs::is_on("IRONBRIDGE_TEST_ALL"))
        })
    };
    [proxmox::cloud(), volcengine::cloud()].into_iter().flat_map(of_cloud).collect()
}

fn run(cloud: &'static Cloud, scenario: &Scenario) {
    let (world, resource) = ((scenario.case.back_end().start)(cloud), scenario.subject.resource());
    let (stage, direct) = (Stage::set(&world, scenario).unwrap(), Direct::new(&world));
    let mut wrong = Vec::new();
    for transition in transitions(scenario) {
        let [mut from, mut to] = [&transition.from, &transition.to].map(|it| stage.resolved(it));
        // Some cases keep their guest stopped, which would leave nothing to see here.
        if from["started"].is_set() && !transition.paths.contains("started") {
            [&mut from, &mut to].into_iter().for_each(|config| config.insert("started", true));
        }
        let (_, mut state) = direct.apply(resource, None, &from).unwrap();
        let plan = direct.plan(resource, Some(&state), &to).unwrap();
        if plan.action == Action::Update {
            let said = foreseen(&world, resource, Some(&state), &to).to_string();
            let start = world.sandbox().requests().len();
            let outcome = block_on(direct.provider.update(resource, &state, &plan.planned, None));
            let is_right = (said.contains("restarts") || said.contains("erases"))
                == restarts(&world.sandbox().requests()[start..]);
            if !is_right || said.contains("will fail") != outcome.diagnostics.has_errors() {
                wrong.push(format!("{}: {said:?}", transition.label()));
            }
            state = outcome.instance.unwrap();
        }
        if state.value["protection"].as_bool() == Some(true) {
            to.insert("protection", false);
            state = direct.apply(resource, Some(&state), &to).unwrap().1;
        }
        direct.delete(resource, &state).unwrap();
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn restarts(requests: &[Request]) -> bool {
    let sent = |words: &[&str]| {
        let named = |it: &Request| it.params.get("Action").unwrap_or(&it.path).clone();
        requests.iter().map(named).any(|name| words.iter().any(|word| name.ends_with(word)))
    };
    let stops = sent(&["/shutdown", "/stop", "StopInstance"]);
    sent(&["/reboot"]) || (stops && sent(&["/start", "StartInstance", "ReplaceSystemVolume"]))
}
