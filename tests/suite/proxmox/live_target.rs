//! `make test-proxmox` stays within its guest ids and name prefix. The sandbox is its target here.

use std::collections::BTreeMap;

use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::live_proxmox::{Target, check_target, list_scenarios, run_scenario};
use ironbridge_tests::{World, trials};
use libtest_mimic::Trial;

use super::{Api, world};
use crate::cases::cases_of;

pub fn trials() -> Vec<Trial> {
    trials![
        the_target_must_be_named_explicitly,
        existing_objects_stop_the_run_unless_cleanup_is_requested,
        a_failed_case_is_cleaned_up,
        every_write_is_confined as Engines,
    ]
}

fn get_variables(world: &World) -> BTreeMap<String, String> {
    let values = [
        ("ENDPOINT", world.variables["PROXMOX_VE_ENDPOINT"].as_str()),
        ("API_TOKEN", &world.variables["PROXMOX_VE_API_TOKEN"]),
        ("INSECURE", "1"),
        ("IDS", "55500-55599"),
        ("DIRECTORY_STORAGE", "local"),
        ("BLOCK_STORAGE", "local-lvm"),
        ("SHARED_STORAGE", "shared"),
        ("IMAGE_URL", "https://images.example/disk.qcow2"),
        ("TEMPLATE_URL", "https://images.example/debian.tar.zst"),
    ];
    values.map(|(name, value)| (format!("IRONBRIDGE_PROXMOX_{name}"), value.to_owned())).into()
}

fn create_target(world: &World, overrides: &[(&str, &str)]) -> Result<Target, String> {
    let mut variables = get_variables(world);
    for (name, value) in overrides {
        variables.insert(format!("IRONBRIDGE_PROXMOX_{name}"), (*value).to_owned());
    }
    Target::from_variables(&variables).map_err(|error| error.to_string())
}

fn the_target_must_be_named_explicitly() {
    let world = world();
    let error = Target::from_variables(&world.variables).map(drop).unwrap_err();
    assert!(error.to_string().contains("IRONBRIDGE_PROXMOX_ENDPOINT is not set"), "{error}");
    for (name, value) in
        [("IDS", ""), ("IDS", "9000-9009"), ("IDS", "9099-9000"), ("PREFIX", "a/b")]
    {
        let error = create_target(&world, &[(name, value)]).map(drop).unwrap_err();
        assert!(error.contains(&format!("IRONBRIDGE_PROXMOX_{name}")), "{error}");
    }
}

fn existing_objects_stop_the_run_unless_cleanup_is_requested() {
    let world = world();
    let api = Api::of(&world);
    for pool in ["ibtest-old", "ibtesting"] {
        api.post("pools", &[("poolid", pool)]);
    }
    let error = check_target(&create_target(&world, &[("IDS", "105-199")]).unwrap()).unwrap_err();
    assert!(error.to_string().contains("_vm pve1/105, "), "{error}");
    assert!(error.to_string().contains("_pool ibtest-old."), "{error}");

    check_target(&create_target(&world, &[("IDS", "105-199"), ("CLEANUP", "1")]).unwrap()).unwrap();
    let (pools, guests) =
        (api.get("pools").to_string(), api.get("cluster/resources?type=vm").to_string());
    assert!(pools.contains("ibtesting") && !pools.contains("ibtest-old"), "{pools}");
    assert!(guests.contains("qemu/104") && !guests.contains("qemu/105"), "{guests}");
}

fn a_failed_case_is_cleaned_up() {
    let world = world();
    let target = create_target(&world, &[]).unwrap();
    let scenarios = list_scenarios(&cases_of("proxmox"));
    let role = scenarios.iter().find(|it| it.subject.name.ends_with("_role")).unwrap();
    // Proxmox creates the role and the provider is told that it has not.
    let fault = Fault::new(Effect::AnswerAfter(Answer::status(403)));
    world.sandbox().inject(fault.method("POST").matching("access/roles"));
    assert!(format!("{:#}", run_scenario(&target, role).unwrap_err()).contains("403"));
    assert!(world.sandbox().requests().iter().any(|request| request.method == "DELETE"));
    assert!(!Api::of(&world).get("access/roles").to_string().contains("ibtest-"));
}

fn every_write_is_confined() {
    let world = world();
    let target = create_target(&world, &[]).unwrap();
    let mut run_count = 0;
    for scenario in list_scenarios(&cases_of("proxmox")) {
        let name = &scenario.subject.name;
        let skip_reason =
            run_scenario(&target, &scenario).unwrap_or_else(|error| panic!("{name}: {error:#}"));
        run_count += usize::from(skip_reason.is_none());
    }
    assert!(run_count >= 25, "only {run_count} cases ran");
    for request in world.sandbox().requests().iter().filter(|request| request.method != "GET") {
        let text = format!("{} {} {:?}", request.method, request.path, request.params);
        // The log redacts the id of a token. The only tokens are those of the cases' own users.
        let is_token_acl =
            request.path.ends_with("access/acl") && request.params.contains_key("tokens");
        assert!(
            text.contains("555") || text.contains("ibtest-") || is_token_acl,
            "{text} is not confined"
        );
    }
}
