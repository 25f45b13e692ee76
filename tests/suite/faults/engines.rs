//! Each kind of fault under the real engines, and a sample of them beside the upstream providers.

use ironbridge_sandbox::google::REFRESH_TOKEN;
use ironbridge_tests::faults::under_engine::{Verdict, during_create, during_refresh};
use ironbridge_tests::faults::{Fault, Proxy, use_logins_that_expire};
use ironbridge_tests::sampling::{create_rng, is_exhaustive};
use ironbridge_tests::{
    Cli, Declaration, Engine, EngineKind, Served, Terraform, Tier, World, lab, trial, trials,
    with_peer,
};
use libtest_mimic::Trial;
use serde_json::json;

use super::cloud;
use crate::google::configs::{ADMIN_CLUSTER, named, with};

const CLOUDS: [&str; 4] = ["proxmox", "openstack", "google", "volcengine"];

#[derive(Clone, Copy, Debug)]
enum Moment {
    Create,
    Refresh,
}

/// Upstream's, and ours.
type Verdicts = (Verdict, Verdict);

/// The table in `docs/faults.md`, with a column for each of [`CLOUDS`].
const COMPARED: [(Moment, Fault, [Verdicts; 4]); 6] = {
    use Verdict::*;
    const WELL: Verdicts = (RiddenOut, RiddenOut);
    const SAFE: Verdicts = (Failed, Failed);
    const FOUND: Verdicts = (Orphaned, RiddenOut);
    const NAMED: Verdicts = (Orphaned, NamedForImport);
    const KEPT: Verdicts = (Forgotten, Failed);
    [
        (Moment::Create, Fault::LostReply, [FOUND, NAMED, FOUND, FOUND]),
        (Moment::Create, Fault::After(504), [WELL, NAMED, FOUND, FOUND]),
        (Moment::Create, Fault::Before(503), [WELL, (Failed, RiddenOut), WELL, WELL]),
        (Moment::Create, Fault::Interrupt, [SAFE, (Orphaned, Failed), SAFE, SAFE]),
        (Moment::Refresh, Fault::Before(401), [SAFE, WELL, SAFE, (RiddenOut, Failed)]),
        (Moment::Refresh, Fault::Page(404), [SAFE, KEPT, KEPT, (RiddenOut, Failed)]),
    ]
};

pub fn trials() -> Vec<Trial> {
    let (mut trials, is_whole) = (Vec::new(), is_exhaustive());
    for (row, fault) in Fault::ALL.into_iter().enumerate() {
        let sampled_column = create_rng(&fault.name()).usize(..EngineKind::ALL.len());
        for (column, kind) in EngineKind::ALL.into_iter().enumerate() {
            let cloud = match fault {
                Fault::FailedTask => ["proxmox", "google"][column % 2],
                _ => CLOUDS[(row + column) % CLOUDS.len()],
            };
            let name = format!("faults::engines::{}::{cloud}::{}", fault.name(), kind.program());
            // A stall lasts the two minutes that a real cloud is given.
            let is_sampled = column == sampled_column && fault != Fault::Stall;
            let test = trial(name, move || holds_under_engine(cloud, fault, kind));
            trials.push(Tier::Engines.assign(test).with_ignored_flag(!is_whole && !is_sampled));
        }
    }
    trials.extend(trials![pulumi_replaces_a_volume_that_cinder_gave_up as OpenStack]);
    for (moment, fault, verdicts) in COMPARED {
        for (name, expected) in CLOUDS.into_iter().zip(verdicts) {
            let title = format!("faults::upstream::{name}::{moment:?}_{}", fault.name());
            let test = with_peer(title.to_lowercase(), cloud(name), move || {
                let verdicts = [true, false].map(|is_peer| verdict(name, moment, fault, is_peer));
                assert_eq!(<(_, _)>::from(verdicts), expected, "upstream's verdict, and ours");
            });
            let is_ignored = test.has_ignored_flag() || !is_whole;
            trials.push(test.with_ignored_flag(is_ignored));
        }
    }
    trials
}

pub fn one_object(name: &str) -> Vec<Declaration> {
    let (type_name, config) = match name {
        "proxmox" => {
            ("proxmox_virtual_environment_vm", json!({ "node_name": "pve1", "name": "web" }))
        }
        "openstack" => ("openstack_blockstorage_volume_v3", json!({ "name": "data", "size": 1 })),
        "google" => {
            (ADMIN_CLUSTER, with(named("admin"), json!({ "bare_metal_version": "1.30.0" })))
        }
        _ => (
            "volcengine_ecs_hpc_cluster",
            json!({ "zone_id": "cn-beijing-a", "name": "gpus", "project_name": "default" }),
        ),
    };
    vec![Declaration::new("subject", Served::resource(cloud(name), type_name), &config.into())]
}

fn holds_under_engine(name: &str, fault: Fault, kind: EngineKind) {
    let mut world = World::new(cloud(name));
    use_logins_that_expire(&mut world);
    if name == "google" {
        log_in_as_gcloud_does(&mut world);
    }
    let proxy = Proxy::before(&mut world);
    let (project, program) = (kind.project(&world), one_object(name));
    let (verdict, run) = during_create((&*project, &proxy), &program, fault, name == "google");
    let is_kept = match (verdict, fault.causes()) {
        (Verdict::RiddenOut, _) => true,
        // Cinder gives no way to tell whose a volume is.
        (Verdict::NamedForImport, _) => name == "openstack" && fault.reaches_cloud(),
        // The engines have their own words for Ctrl-C.
        (Verdict::Failed, _) if fault == Fault::Interrupt => true,
        (Verdict::Failed, Some(causes)) => causes.iter().any(|cause| run.mentions(cause)),
        _ => false,
    };
    assert!(is_kept, "{verdict:?} after {run}");
}

fn pulumi_replaces_a_volume_that_cinder_gave_up() {
    let mut world = lab::member_world();
    let proxy = Proxy::before(&mut world);
    let (project, volume) = (EngineKind::Pulumi.project(&world), one_object("openstack"));
    let (verdict, run) = during_create((&*project, &proxy), &volume, Fault::FailedTask, false);
    assert_eq!(verdict, Verdict::Failed, "after {}", run.says("Cinder says"));
}

fn log_in_as_gcloud_does(world: &mut World) {
    let endpoint = &world.variables["GOOGLE_GKEONPREM_CUSTOM_ENDPOINT"];
    let login = json!({
        "type": "authorized_user", "client_id": "gcloud", "client_secret": "client-secret",
        "refresh_token": REFRESH_TOKEN, "token_uri": endpoint.replace("/v1/", "/token"),
    });
    world.variables.remove("GOOGLE_OAUTH_ACCESS_TOKEN");
    world.variables.insert("GOOGLE_CREDENTIALS".into(), login.to_string());
}

fn verdict(name: &str, moment: Moment, fault: Fault, is_peer: bool) -> Verdict {
    let mut world = World::new(cloud(name));
    let proxy = Proxy::before(&mut world);
    let (project, program) = (Terraform::new(&world, Cli::Terraform), one_object(name));
    if is_peer {
        project.switch_to_peer();
    }
    let stage = (&project as &dyn Engine, &proxy);
    match moment {
        Moment::Create => during_create(stage, &program, fault, name == "google").0,
        Moment::Refresh => during_refresh(stage, &program, fault).0,
    }
}
