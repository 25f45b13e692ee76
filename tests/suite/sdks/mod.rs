//! The SDKs of `make sdks` compile, as does every example on them, and programs run on them.

mod toolchains;

use ironbridge_core::Cloud;
use ironbridge_docs::{Language, Role, Subject, Translation};
use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{Pulumi, Run, Tier, World, items, trial, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use self::toolchains::Sdk;
use crate::{docs, examples};

/// The cloud whose SDKs are tested without `IRONBRIDGE_TEST_ALL`.
const SAMPLED: &str = "proxmox";
const AWKWARD: &str = "awkward";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![yaml_keeps_awkward_text, pulumi_gets_the_name_map];
    for cloud in ironbridge::clouds() {
        for language in [Language::TypeScript, Language::Python, Language::Go, Language::Java] {
            let name = format!("sdks::{}::{}", cloud.name, language.key());
            let is_run = cloud.name == SAMPLED || is_exhaustive();
            trials.push(trial(name, move || works(cloud, language)).with_ignored_flag(!is_run));
        }
    }
    Tier::Sdks.assign_all(trials)
}

fn works(cloud: &'static Cloud, language: Language) {
    let mut examples = docs::translation(cloud).examples(language).clone();
    if cloud.name == SAMPLED {
        examples.insert(AWKWARD.to_owned(), awkward(language));
    }
    let sdk = Sdk::generate(cloud, language);
    let is_runnable =
        |subject: &Subject| subject.role == Role::Resource && !examples::needs_lab(*subject);
    let subject = Subject::all(cloud).into_iter().find(is_runnable);
    let subject = subject.expect("a cloud has resources");
    // Editors show the comments of an SDK.
    let example = &examples[&subject.path()];
    let longest_word = example.split(|it: char| !it.is_alphanumeric()).max_by_key(|it| it.len());
    assert!(sdk.mentions(&["Example Usage", longest_word.unwrap_or_default(), "pulumi import"]));
    sdk.compile(&examples);

    if cloud.name != SAMPLED {
        let (world, under_sandbox) = examples::back_end(subject);
        let mut project = sdk.project(&world, &subject.path());
        project.under_sandbox = under_sandbox;
        assert!(project.up().steps.iter().any(|step| step["type"] == subject.token()));
        project.destroy();
        return;
    }
    expect_awkward_text(&sdk.project(&World::new(cloud), AWKWARD));
    if language == Language::Java {
        let world = World::new(cloud);
        let project = sdk.kotlin_project(&world, include_str!("Main.kt"));
        project.up().expect(&[("guest", "create"), ("placement", "create")]);
        assert_eq!(project.outputs()["nodes"], json!({ "pve1": 2 }));
    }
}

fn awkward(language: Language) -> String {
    let hcl = [(AWKWARD.to_owned(), include_str!("awkward.tf").to_owned())];
    let translation = Translation::of_examples(&ironbridge_proxmox::CLOUD, hcl.into());
    translation.unwrap_or_else(|error| panic!("{error:#}")).examples(language)[AWKWARD].clone()
}

fn expect_awkward_text(project: &Pulumi) {
    project.up();
    let expected = json!({
        "query": r#"["and",["=","$host","a"],["=","$free_ram_mb",1024]]"#,
        "host": "10.0.% %s vm:100 100%",
        "escapes": r"${text} \ `$`",
        "first": "vm:100",
    });
    assert_eq!(project.outputs(), expected);
}

fn yaml_keeps_awkward_text() {
    let world = World::new(&ironbridge_proxmox::CLOUD);
    let project = Pulumi::new(&world);
    project.write(&serde_saphyr::from_str(&awkward(Language::Yaml)).unwrap());
    expect_awkward_text(&project);
}

/// Every name in the map must be the one in the package's schema.
fn pulumi_gets_the_name_map() {
    for cloud in ironbridge::clouds() {
        let world = World::reaching(cloud, [].into());
        let plugin = Pulumi::new(&world).plugin.expect("a new project has one");
        let mut command = world.command("pulumi");
        command
            .args(["package", "get-mapping", "terraform"])
            .arg(plugin.join(format!("pulumi-resource-{}", cloud.upstream.pulumi_package)))
            .arg(cloud.name)
            .env("PULUMI_SKIP_UPDATE_CHECK", "1");
        let map = Run::of(command).json();
        let package = ironbridge_bridge::package::to_json(cloud);
        for resource in &cloud.resources {
            let name = &resource.name.terraform;
            let token = map["resources"][name]["tok"].as_str().expect(name);
            let (fields, shapes) = (&map["resources"][name], &map["provider"]["resources"][name]);
            expect_same_properties(fields, shapes, &package["resources"][token], &package);
        }
        for source in &cloud.data_sources {
            let token = map["dataSources"][&source.name.terraform]["tok"].as_str().unwrap();
            assert!(package["functions"][token].is_object(), "{token}");
        }
    }
}

fn expect_same_properties(names: &Json, shapes: &Json, object: &Json, package: &Json) {
    let fields = names["fields"].as_object().expect("it has fields");
    assert_eq!(fields.len(), object["properties"].as_object().unwrap().len(), "{names}");
    for (attribute, field) in fields {
        let property = &object["properties"][field["name"].as_str().unwrap()];
        let shape = &shapes[attribute];
        let is_list = items(&json!([5, 7])).contains(&shape["type"]) && shape["maxItems"] != 1;
        assert!(property.is_object() && is_list == (property["type"] == "array"), "{attribute}");
        if let Some(reference) = property["$ref"].as_str().or(property["items"]["$ref"].as_str()) {
            let nested = &package["types"][reference.trim_start_matches("#/types/")];
            let inner_shapes = &shape["element"]["resource"];
            expect_same_properties(&field["element"], inner_shapes, nested, package);
        }
    }
}
