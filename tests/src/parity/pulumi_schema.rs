//! Compares our Pulumi package with upstream's, and has Pulumi itself check it.

use std::collections::BTreeSet;
use std::path::Path;

use ironbridge_core::Cloud;
use serde_json::{Value as Json, json};

use super::differences::{Compared, Difference};
use super::facts::{Facts, differences, entries, reference_schemas, stated};
use crate::Served;
use crate::config::join;
use crate::{Run, World, items, write_file};

fn our_package(world: &World) -> Json {
    Run::of(world.ironbridge(&["schema", "pulumi", world.cloud.name])).json()
}

pub fn check(cloud: &'static Cloud) {
    let world = World::new(cloud);
    let file = world.home().join("schema.json");
    write_file(&file, our_package(&world).to_string());
    let mut command = world.command("pulumi");
    command.args(["schema", "check"]).arg(file).env("PULUMI_SKIP_UPDATE_CHECK", "1");
    Run::of(command).succeeded().never_says("warning");
}

pub fn compare(cloud: &'static Cloud, reference: &Path) -> BTreeSet<Difference> {
    let prefix = format!("pulumi-schema-{}", cloud.upstream.pulumi_package);
    let upstream = reference_schemas(reference, &prefix).swap_remove(0);
    let ours = our_package(&World::new(cloud));
    // A subset that was cut from an SDK lacks these parts.
    let is_whole = upstream.get("meta").is_some();

    let between = |name: &str, pointer: Option<(&str, &str)>| {
        let [upstream, ours] = [&upstream, &ours].map(|package| {
            let mut reader = Reader { package, is_whole, facts: Facts::new() };
            match pointer {
                Some((section, token)) => reader.member(&package[section][token]),
                None => reader.provider(),
            }
            reader.facts
        });
        differences(name, Compared::PulumiSchema, &upstream, &ours)
    };
    let mut found = between("provider", None);
    // A subset also lacks the provider's outputs, and the endpoints of other products.
    let is_cut = |path: &str| path.starts_with("outputs.") || path.ends_with("CustomEndpoint");
    found.retain(|it| is_whole || it.upstream != "absent" || !is_cut(&it.attribute));
    for served in Served::all(cloud) {
        let section = if served.is_resource() { "resources" } else { "functions" };
        for token in &served.info().name.pulumi {
            assert!(ours[section].get(token).is_some(), "our package lacks {token}");
            found.extend(between(&served.current_address(), Some((section, token))));
        }
    }
    found.into_iter().collect()
}

struct Reader<'a> {
    package: &'a Json,
    is_whole: bool,
    facts: Facts,
}

impl Reader<'_> {
    fn provider(&mut self) {
        let package = self.package;
        self.member(&package["provider"]);
        self.facts.insert("name".into(), package["name"].to_string());
        if self.is_whole {
            self.facts.insert("moduleFormat".into(), package["meta"]["moduleFormat"].to_string());
            self.properties(
                "config",
                &package["config"]["variables"],
                &package["config"]["defaults"],
            );
        }
    }

    /// A resource, a function or the provider.
    fn member(&mut self, member: &Json) {
        const PARTS: [&str; 9] = [
            "inputProperties",
            "requiredInputs",
            "properties",
            "required",
            "stateInputs",
            "inputs",
            "outputs",
            "methods",
            // Always "object", and optional.
            "type",
        ];
        if member.is_null() {
            return;
        }
        self.facts.insert(String::new(), stated(member, &PARTS).join(", "));
        self.properties("inputs", &member["inputProperties"], &member["requiredInputs"]);
        self.properties("outputs", &member["properties"], &member["required"]);
        self.object("inputs", &member["inputs"]);
        self.object("outputs", &member["outputs"]);
        if self.is_whole {
            self.object("stateInputs", &member["stateInputs"]);
        }
        for (name, _) in entries(&member["methods"]) {
            self.facts.insert(name.clone(), "method".to_owned());
        }
    }

    fn object(&mut self, path: &str, object: &Json) {
        self.properties(path, &object["properties"], &object["required"]);
    }

    fn properties(&mut self, parent: &str, properties: &Json, required: &Json) {
        // `willReplaceOnChanges` only feeds Pulumi's docs. The plan comparison checks replacements.
        let unknowable: &[_] = match self.is_whole {
            true => &["willReplaceOnChanges"],
            false => &["willReplaceOnChanges", "defaultInfo"],
        };
        for (name, property) in entries(properties) {
            let path = join(parent, name);
            let mut facts = vec![self.type_of(&path, property)];
            facts.extend(items(required).contains(&json!(name)).then(|| "required".to_owned()));
            let handled = [&["type", "$ref", "items", "additionalProperties"], unknowable].concat();
            facts.extend(stated(property, &handled));
            self.facts.insert(path, facts.join(", "));
        }
    }

    /// Names the type, and records the properties of any object in it.
    fn type_of(&mut self, path: &str, property: &Json) -> String {
        if let Some(reference) = property["$ref"].as_str() {
            let token = reference.trim_start_matches("#/types/").replace("%2F", "/");
            self.object(path, &self.package["types"][&token]);
            return token;
        }
        match (property.get("items"), property.get("additionalProperties")) {
            (Some(element), _) => format!("array of {}", self.type_of(path, element)),
            (_, Some(element)) => format!("map of {}", self.type_of(path, element)),
            _ => property["type"].as_str().unwrap_or("no type").to_owned(),
        }
    }
}
