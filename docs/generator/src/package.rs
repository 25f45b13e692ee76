//! The Pulumi schemas in `schemas/`: the binary's own, with what the SDKs show in editors.
//!
//! The binary serves its schema without these additions, so building it takes only cargo.

use ironbridge_bridge::names::property;
use ironbridge_core::Cloud;
use ironbridge_core::schema::Object;
use serde_json::{Value as Json, json};

use crate::prose::{Place, inside};
use crate::{Language, Role, Subject, Translation, notes};

/// Where the published SDKs' import paths differ from Pulumi's defaults. Ours take the same paths,
/// so that a program or an example suits both.
const IMPORT_PATHS: &str = include_str!("../import-paths.json");

/// The binary's schema, with the settings for Pulumi's generators.
pub(crate) fn for_generators(cloud: &Cloud) -> Json {
    let mut package = ironbridge_bridge::package::to_json(cloud);
    let paths: Json = serde_json::from_str(IMPORT_PATHS).expect("import-paths.json is JSON");
    let mut settings = paths[cloud.upstream.pulumi_package].clone();
    for language in ["csharp", "go", "nodejs", "python"] {
        settings[language]["respectSchemaVersion"] = true.into();
    }
    settings["python"]["pyproject"] = json!({ "enabled": true });
    settings["python"]["pythonRequires"] = ">=3.15".into();
    // `@pulumi/pulumi` accepts TypeScript below 7.
    settings["nodejs"]["typescriptVersion"] = "^6".into();
    settings["nodejs"]["devDependencies"] = json!({ "@types/node": "^26" });
    let go_package = settings["go"]["importBasePath"].as_str().unwrap_or_default();
    settings["go"]["modulePath"] = go_package.rsplit_once('/').map(|(module, _)| module).into();
    package["language"] = settings;
    package
}

pub fn documented(translation: &Translation) -> Json {
    let mut package = for_generators(translation.cloud);
    let mut types = package["types"].take();
    for subject in Subject::all(translation.cloud) {
        let description = description(translation, subject);
        let mut describe = |properties: &mut Json| {
            describe_properties(subject, subject.schema(), properties, &mut types);
        };
        let Some(info) = subject.info else {
            for pointer in
                ["/config/variables", "/provider/inputProperties", "/provider/properties"]
            {
                package.pointer_mut(pointer).map(&mut describe);
            }
            package["provider"]["description"] = description.into();
            continue;
        };
        let section = if subject.role == Role::Resource { "resources" } else { "functions" };
        for token in info.definition.names.iter().flat_map(|name| &name.pulumi) {
            let entry = &mut package[section][token];
            for holder in ["", "/stateInputs", "/inputs", "/outputs"] {
                entry.pointer_mut(&format!("{holder}/properties")).map(&mut describe);
            }
            entry.get_mut("inputProperties").map(&mut describe);
            entry["description"] = match *token == subject.token() {
                true => description.clone(),
                false => {
                    let purpose = Place::top(subject).for_pulumi(&subject.schema().description);
                    format!("{purpose}\n\nIt is another name for `{}`.", subject.token())
                }
            }
            .into();
        }
    }
    package["types"] = types;
    package.sort_all_objects();
    package
}

/// Each SDK's generator keeps the example in its own language.
fn description(translation: &Translation, subject: Subject) -> String {
    let place = Place::top(subject);
    let mut text = place.for_pulumi(&subject.schema().description);
    text += "\n\n{{% examples %}}\n## Example Usage\n{{% example %}}\n\n";
    for language in Language::ALL.into_iter().filter(|language| language.is_pulumi()) {
        text += &format!("```{}\n{}```\n", language.key(), translation.example(subject, language));
    }
    text += "{{% /example %}}\n{{% /examples %}}";
    if let Some(info) = subject.info.filter(|_| subject.role == Role::Resource) {
        text += &format!("\n\n## Import\n\n{}\n", notes::import(info));
        text.extend(notes::pulumi_import(info).map(|command| format!("\n```sh\n{command}\n```\n")));
    }
    text
}

fn describe_properties(subject: Subject, object: &Object, properties: &mut Json, types: &mut Json) {
    for attribute in &object.attributes {
        let Some(entry) = properties.get_mut(property(object, attribute)) else { continue };
        let mut sentences = vec![attribute.description.clone()];
        sentences.extend(notes::about(attribute));
        if attribute.replaces && attribute.is_settable() && subject.role == Role::Resource {
            sentences.push(notes::REPLACES.to_owned());
        }
        entry["description"] = Place { subject, object }.for_pulumi(&sentences.join(" ")).into();

        let holders = [&*entry, &entry["items"], &entry["additionalProperties"]];
        let token = holders.iter().find_map(|it| it["$ref"].as_str()?.strip_prefix("#/types/"));
        if let (Some(nested), Some(token)) = (inside(attribute), token) {
            let mut properties = types[token]["properties"].take();
            describe_properties(subject, nested, &mut properties, types);
            types[token]["properties"] = properties;
        }
    }
}
