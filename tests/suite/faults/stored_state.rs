//! What a released version stored opens in this one, and plans no change.
//!
//! `tests/stored-state/VERSION/CLOUD` holds programs with the state that they led to. Never edit
//! those. `IRONBRIDGE_BLESS=1` adds the folders of the current version, if they are missing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ironbridge_core::Cloud;
use ironbridge_tests::harness::scenario::batches;
use ironbridge_tests::{
    Cli, Declaration, Engine, EngineKind, Pulumi, Run, Terraform, Tier, World, name_of, programs,
    read_file, trial, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    let clouds = ironbridge::clouds().into_iter();
    let pairs = clouds.flat_map(|cloud| EngineKind::MAIN.map(|kind| (cloud, kind)));
    let one = |(cloud, kind): (&'static Cloud, EngineKind)| {
        trial([name_of!(opens), cloud.name, kind.program()].join("::"), move || opens(cloud, kind))
    };
    Tier::Engines.assign_all(pairs.map(one))
}

fn opens(cloud: &'static Cloud, kind: EngineKind) {
    let root = programs::repository().join("tests/stored-state");
    let place = |version: &Path| version.join(cloud.name).join(kind.program());
    let current = place(&root.join(env!("CARGO_PKG_VERSION")));
    if programs::is_on("IRONBRIDGE_BLESS") && !current.exists() {
        store(cloud, kind, &current);
    }
    assert!(current.exists(), "run this test with IRONBRIDGE_BLESS=1");
    for stored in folders(&root).into_iter().flat_map(|version| folders(&place(&version))) {
        // No request is made, so any back end will do.
        let world = World::new(cloud);
        let text = |name: &str| read_file(&stored.join(name));
        if kind == EngineKind::Pulumi {
            let project = Pulumi::new(&world);
            project.write(&serde_json::from_str(&text("program.json")).unwrap());
            let stack = stored.join("stack.json");
            project.run(&["stack", "import", "--file", stack.to_str().unwrap()]).succeeded();
            project.run(&["preview", "--expect-no-changes"]).succeeded();
        } else {
            let project = Terraform::new(&world, Cli::Terraform);
            write_file(&project.folder.join("main.tf.json"), text("program.json"));
            write_file(&project.state_file(), text("state.json"));
            project.run(&["plan", "-refresh=false", "-detailed-exitcode"]).succeeded();
        }
    }
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// One object of each type, apart from those that name a file or a port of this machine.
fn store(cloud: &'static Cloud, kind: EngineKind, folder: &Path) {
    let mut types = BTreeSet::new();
    for batch in batches(cloud, &crate::cases::cases_of(cloud.name)) {
        let is_portable = |each: &Declaration| {
            let config = Json::from(&each.config).to_string();
            !["\"/tmp", programs::repository().to_str().unwrap()]
                .iter()
                .any(|it| config.contains(it))
        };
        let programs = batch.scenarios.iter().filter(|it| it.subject.served.is_resource());
        let programs = programs.map(|it| it.program()).filter(|it| it.iter().all(is_portable));
        let is_new =
            |it: &Vec<Declaration>| types.insert(it[it.len() - 1].served.current_address());
        let program = Vec::from_iter(programs.filter(is_new).flatten());
        if program.is_empty() {
            continue;
        }
        let world = (batch.back_end.start)(cloud);
        let save = |name: &str, json: &Json| {
            write_file(&folder.join(&batch.name).join(name), format!("{json}\n"));
        };
        let parsed = |path: &Path| serde_json::from_str::<Json>(&read_file(path)).unwrap();
        if kind == EngineKind::Pulumi {
            let project = Pulumi::new(&world);
            project.converge(&program);
            let resources = parsed(&project.folder.join("Pulumi.yaml"))["resources"].take();
            save("program.json", &json!({ "resources": resources }));
            let mut stack = project.export();
            // The engine notes paths of this machine there.
            for resource in stack["deployment"]["resources"].as_array_mut().unwrap() {
                let is_kept = |key: &str| !["stackTrace", "sourcePosition"].contains(&key);
                resource.as_object_mut().unwrap().retain(|key, _| is_kept(key));
            }
            save("stack.json", &stack);
            Run::of(project.destroy_command()).succeeded();
        } else {
            let project = Terraform::new(&world, Cli::Terraform);
            project.converge(&program);
            save("program.json", &parsed(&project.folder.join("main.tf.json")));
            save("state.json", &parsed(&project.state_file()));
            project.destroy();
        }
    }
}
