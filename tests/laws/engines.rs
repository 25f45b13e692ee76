//! The fixture under the real engines, which are the judges of their own protocols.

use std::collections::BTreeMap;

use ironbridge_bridge::codec;
use ironbridge_core::schema::Object;
use ironbridge_core::{Realm, Value};
use ironbridge_tests::{
    Cli, Pulumi, Terraform, Tier, World, block_on, name_of, read_file, trials, under_both_clis,
    write_file,
};
use libtest_mimic::Trial;
use proptest::strategy::{Strategy, ValueTree};
use serde_json::{Value as Json, json};

use crate::fixture::{CLOUD, Store};
use crate::generate::{Unknowns, edit, runner};

const MACHINE: &str = "fixture:index/machine:Machine";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        pulumi_takes_random_edits_as_terraform_does,
        an_object_is_imported_by_identity_and_keeps_its_create_only_input,
        a_create_only_input_inside_a_block_survives_an_import,
        the_cloud_gets_the_written_form_and_state_the_stored_one,
        older_state_is_upgraded_and_newer_state_refused,
        a_create_that_times_out_stays_in_terraforms_state,
        a_failed_update_stores_what_the_cloud_holds_and_quotes_no_secret,
        a_panic_fails_only_its_own_call,
        pulumi_finishes_a_create_that_timed_out,
        automatic_names_last_until_a_replacement,
        a_given_name_is_deleted_before_it_is_replaced,
    ];
    all.extend(under_both_clis(name_of!(random_edits_converge), random_edits_converge));
    Tier::Engines.assign_all(all)
}

/// A world whose engines attach to the fixture in this process, and the store behind it.
struct Bench {
    world: World,
    store_name: String,
}

impl Bench {
    fn new() -> Self {
        let variables = block_on(async {
            let terraform = ironbridge_terraform::Attachable::bind().unwrap();
            let pulumi = ironbridge_bridge::Attachable::bind().await.unwrap();
            let address = |host| (format!("{host}/test/fixture"), terraform.reattach_entry());
            let addresses =
                Json::from_iter(["registry.terraform.io", "registry.opentofu.org"].map(address));
            let variables = BTreeMap::from([
                ("TF_REATTACH_PROVIDERS".to_owned(), addresses.to_string()),
                (
                    "PULUMI_DEBUG_PROVIDERS".to_owned(),
                    format!("fixture:{}", pulumi.port().unwrap()),
                ),
            ]);
            tokio::spawn(terraform.serve(&CLOUD, Realm::Real));
            tokio::spawn(pulumi.serve(&CLOUD, Realm::Real));
            variables
        });
        let world = World::reaching(&CLOUD, variables);
        Self { store_name: world.home().display().to_string(), world }
    }

    fn store(&self) -> Store {
        Store::named(&self.store_name)
    }

    fn terraform(&self, cli: Cli) -> Terraform<'_> {
        let project = Terraform::new(&self.world, cli);
        let provider = json!({ "provider": { "fixture": { "store": self.store_name } } });
        write_file(&project.folder.join("provider.tf.json"), provider.to_string());
        project
    }

    fn write_program(&self, project: &Pulumi, resources: Json) {
        let config = json!({ "fixture:store": { "value": self.store_name } });
        project.write(&json!({ "config": config, "resources": resources }));
    }
}

/// Random objects of both types by name, before and after an edit.
type Estate = Vec<(String, &'static ironbridge_core::ResourceType, Value)>;

fn estates() -> [Estate; 2] {
    let mut runner = runner(30);
    let mut estates = [Vec::new(), Vec::new()];
    for (number, resource) in (0..runner.config().cases).zip(CLOUD.resources.iter().cycle()) {
        let (before, after) =
            edit(resource.schema(), Unknowns::Never).new_tree(&mut runner).unwrap().current();
        for (estate, mut config) in estates.iter_mut().zip([before, after]) {
            let name = format!("object{number}");
            config.insert(resource.schema().identity().next().unwrap().name.clone(), name.as_str());
            estate.push((name, resource, config));
        }
    }
    estates
}

fn to_terraform(estate: &Estate) -> Json {
    let mut config = json!({});
    for (name, resource, value) in estate {
        config["resource"][&resource.name.terraform][name] = block(resource.schema(), value);
    }
    config
}

fn block(object: &Object, value: &Value) -> Json {
    let written = object.attributes.iter().filter(|each| !each.of(value).is_null());
    let entries = written.map(|each| match each.shape.nested().filter(|_| each.block) {
        Some(nested) => {
            (&each.name, each.of(value).items().iter().map(|item| block(nested, item)).collect())
        }
        None => (&each.name, Json::from(each.of(value))),
    });
    Json::from_iter(entries)
}

fn random_edits_converge(cli: Cli) {
    let bench = Bench::new();
    let project = bench.terraform(cli);
    for estate in estates() {
        project.write_json(&to_terraform(&estate));
        let mut apply = project.command(&["apply", "-auto-approve"]);
        // In the legacy mode the engine only logs a result that differs from its plan.
        apply.env("TF_LOG_CORE", "warn");
        ironbridge_tests::Run::of(apply)
            .succeeded()
            .never_says("unexpected new value")
            .never_says("Warning:");
        project.expect_no_changes();
    }
}

fn pulumi_takes_random_edits_as_terraform_does() {
    let (left, right) = (Bench::new(), Bench::new());
    let (terraform, pulumi) = (left.terraform(Cli::Terraform), Pulumi::new(&right.world));
    let mut seen = Vec::new();
    for mut estate in estates() {
        // Pulumi YAML drops a map's null entries, so the engines would get different programs.
        for (_, _, config) in &mut estate {
            if let Value::Map(mut weights) = config["weights"].clone() {
                weights.retain(|_, weight| !weight.is_null());
                config.insert("weights", Value::Map(weights));
            }
        }
        terraform.write_json(&to_terraform(&estate));
        let plan = terraform.plan();
        terraform.apply_plan();
        let declare =
            |(name, resource, config): &(String, &ironbridge_core::ResourceType, Value)| {
                let mut properties = Json::from(&codec::encode(resource.schema(), config));
                if let Some(password) = config["password"].as_str() {
                    properties["password"] = password.into();
                }
                (name.clone(), json!({ "type": resource.name.pulumi[0], "properties": properties }))
            };
        right.write_program(&pulumi, estate.iter().map(declare).collect());
        let deployment = pulumi.up();
        let steps =
            deployment.operations().into_iter().filter(|(_, operation)| !operation.contains('-'));
        let actions = plan
            .actions()
            .into_iter()
            .map(|(address, action)| (address.split_once('.').unwrap().1, action));
        let actions: BTreeMap<_, _> = actions.collect();
        assert_eq!(steps.collect::<BTreeMap<_, _>>(), actions, "{}\n{}", deployment.run, plan.run);
        seen.extend(actions.into_values().map(str::to_owned));
        pulumi.expect_no_changes();
    }
    assert!(
        ["create", "update", "replace"].iter().all(|action| seen.iter().any(|seen| seen == action))
    );
}

fn machine(attributes: &str) -> String {
    format!("resource \"fixture_machine\" \"a\" {{\n  name = \"a\"\n  {attributes}\n}}\n")
}

fn an_object_is_imported_by_identity_and_keeps_its_create_only_input() {
    let bench = Bench::new();
    let (maker, importer) = (bench.terraform(Cli::Terraform), bench.terraform(Cli::Terraform));
    maker.write(&machine("seed = \"first\""));
    maker.apply();
    let import = "import {\n  to = fixture_machine.a\n  identity = { name = \"a\" }\n}\n";
    importer.write(&(machine("seed = \"first\"") + import));
    importer
        .plan()
        .expect(&[("fixture_machine.a", "update")])
        .run
        .says("Recording seed without applying it");
    let untouched = bench.store().contents().objects.clone();
    importer.apply_plan();
    assert_eq!(bench.store().contents().objects, untouched);
    importer.expect_no_changes();
    importer.write(&machine("seed = \"second\""));
    importer.plan().expect(&[("fixture_machine.a", "replace")]);
}

fn a_create_only_input_inside_a_block_survives_an_import() {
    let bench = Bench::new();
    let (maker, importer) = (bench.terraform(Cli::Terraform), bench.terraform(Cli::Terraform));
    let with_disk = |image: &str, filler: &str| {
        machine(&format!("disk {{\nslot = \"a\"\nimage = {image:?}\nfiller = {filler:?}\n}}"))
    };
    maker.write(&with_disk("debian", "zeros"));
    maker.apply();
    let import = "import {\n  to = fixture_machine.a\n  id = \"a\"\n}\n";
    importer.write(&(with_disk("alpine", "zeros") + import));
    importer.plan().expect(&[("fixture_machine.a", "replace")]);
    importer.write(&(with_disk("debian", "zeros") + import));
    importer.plan().expect(&[("fixture_machine.a", "update")]).run.says("Recording disk");
    let untouched = bench.store().contents().objects.clone();
    importer.apply_plan();
    assert_eq!(bench.store().contents().objects, untouched);
    importer.expect_no_changes();
    importer.write(&with_disk("debian", "ones"));
    importer.plan().expect(&[("fixture_machine.a", "replace")]);
}

fn the_cloud_gets_the_written_form_and_state_the_stored_one() {
    let bench = Bench::new();
    let project = bench.terraform(Cli::Terraform);
    for script in ["first", "second"] {
        project.write(&machine(&format!("script = {script:?}")));
        project.apply();
        assert_eq!(bench.store().contents().objects["a"]["script"], script);
        assert_eq!(project.state()["fixture_machine.a"]["script"], format!("<{script}>"));
        project.expect_no_changes();
    }
    project.write(&machine("script = \"second\"\nsize = 3"));
    project.plan().expect(&[("fixture_machine.a", "update")]);
    project.apply_plan();
    assert_eq!(project.state()["fixture_machine.a"]["script"], "<second>");
}

fn older_state_is_upgraded_and_newer_state_refused() {
    let bench = Bench::new();
    let project = bench.terraform(Cli::Terraform);
    project.write(&machine("size = 7"));
    project.apply();
    let current = read_file(&project.state_file());
    let with_version = |version| {
        current.replace("\"schema_version\": 1", &format!("\"schema_version\": {version}"))
    };
    write_file(&project.state_file(), with_version(0).replace("\"size\"", "\"cores\""));
    project.plan_with(&["-refresh=false"]).expect(&[]);
    write_file(&project.state_file(), with_version(2));
    project.run(&["plan"]).failed().says("newer provider version");
}

fn a_create_that_times_out_stays_in_terraforms_state() {
    let bench = Bench::new();
    let project = bench.terraform(Cli::Terraform);
    bench.store().contents().is_stuck = true;
    project.write(&machine("timeouts { create = \"200ms\" }"));
    project.try_apply().failed().says("Cannot create machine 'a'").says("Timed out after 200ms");
    assert_eq!(project.state()["fixture_machine.a"]["zone"], "north");
    project.destroy();
    assert!(bench.store().contents().objects.is_empty());
}

fn a_failed_update_stores_what_the_cloud_holds_and_quotes_no_secret() {
    let bench = Bench::new();
    let project = bench.terraform(Cli::Terraform);
    project.write(&machine(""));
    project.apply();
    project.write(&machine("size = 9\n  mode = \"refused\"\n  password = \"hunter2\""));
    project.try_apply().failed().says("for all that you know [secret]").never_says("hunter2");
    let stored = &project.state()["fixture_machine.a"];
    assert_eq!(
        [&stored["size"], &stored["mode"], &stored["password"]],
        [&json!(9), &json!(""), &Json::Null]
    );
}

fn a_panic_fails_only_its_own_call() {
    let bench = Bench::new();
    let project = bench.terraform(Cli::Terraform);
    let write =
        |a: &str, b: &str| project.write(&(machine(a) + &machine(b).replace("\"a\"", "\"b\"")));
    write("", "");
    project.apply();
    write("mode = \"panic\"", "size = 9");
    project.try_apply().failed().says("Cannot update machine 'a'").says("This is a bug");
    assert_eq!(project.state()["fixture_machine.b"]["size"], 9);
}

fn pulumi_finishes_a_create_that_timed_out() {
    let bench = Bench::new();
    let project = Pulumi::new(&bench.world);
    let options = json!({ "customTimeouts": { "create": "1s" } });
    bench.write_program(
        &project,
        json!({ "a": { "type": MACHINE, "properties": { "name": "a" }, "options": options } }),
    );
    bench.store().contents().is_stuck = true;
    project.try_up().failed().says("Timed out after 1s while waiting for the machine to start");
    assert_eq!(project.state()["a"]["id"], "a");
    bench.store().contents().is_stuck = false;
    project.up().expect(&[("a", "update")]);
    assert_eq!(project.state()["a"]["outputs"]["address"], "a.test");
    project.expect_no_changes();
}

fn automatic_names_last_until_a_replacement() {
    let bench = Bench::new();
    let project = Pulumi::new(&bench.world);
    let up = |properties: Json| {
        bench.write_program(
            &project,
            json!({ "web": { "type": MACHINE, "properties": properties } }),
        );
        (project.up(), project.state()["web"]["id"].as_str().unwrap().to_owned())
    };
    let (_, first) = up(json!({}));
    assert!(first.strip_prefix("web-").is_some_and(|digits| digits.len() == 7), "{first}");
    assert_eq!(
        project.state()["web"]["inputs"]["__defaults"],
        json!(["name", "size", "deletionPolicy"])
    );
    let (update, same) = up(json!({ "size": 3 }));
    update.expect(&[("web", "update")]);
    assert_eq!(same, first);
    let (replacement, second) = up(json!({ "zone": "south" }));
    replacement.expect(&[
        ("web", "create-replacement"),
        ("web", "replace"),
        ("web", "delete-replaced"),
    ]);
    assert_ne!(second, first);

    project.run(&["config", "set", "--path", "pulumi:autonaming.mode", "disabled"]).succeeded();
    bench.write_program(&project, json!({ "other": { "type": MACHINE } }));
    project.try_up().failed().says("automatic naming is turned off");
    project.run(&["config", "set", "--path", "pulumi:autonaming.mode", "verbatim"]).succeeded();
    project.up();
    assert_eq!(project.state()["other"]["id"], "other");
}

fn a_given_name_is_deleted_before_it_is_replaced() {
    let bench = Bench::new();
    let project = Pulumi::new(&bench.world);
    let up = |name: &str, zone: &str| {
        let properties = json!({ "name": name, "zone": zone });
        bench
            .write_program(&project, json!({ "a": { "type": MACHINE, "properties": properties } }));
        project.up()
    };
    up("a", "north");
    up("a", "south").expect(&[
        ("a", "delete-replaced"),
        ("a", "replace"),
        ("a", "create-replacement"),
    ]);
    up("b", "south").expect(&[
        ("a", "create-replacement"),
        ("a", "replace"),
        ("a", "delete-replaced"),
    ]);
}
