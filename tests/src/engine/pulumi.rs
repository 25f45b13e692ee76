//! Writes declarations as a Pulumi YAML program, and runs them.

use std::collections::BTreeMap;
use std::process::Command;

use ironbridge_bridge::codec::{decode, encode};
use ironbridge_bridge::names::property_path;
use ironbridge_core::Value;
use serde_json::{Value as Json, json};

use super::declaration::declared;
use super::{Declaration, Engine};
use crate::config::{map_children, substitute};
use crate::harness::record_config;
use crate::{Pulumi, items, write_file};

impl Engine for Pulumi<'_> {
    fn declare(&self, program: &[Declaration]) {
        program.iter().for_each(|each| record_config(each.served.info(), &each.config));
        let reference = |name: &str, path: &str| {
            let schema = declared(program, name).served.info().schema();
            format!("${{{name}.{}}}", property_path(schema, &path.into())).into()
        };
        let mut project = json!({ "resources": {}, "variables": {}, "outputs": {} });
        for each in program {
            let (info, name) = (each.served.info(), &each.name);
            let inputs = encode(info.schema(), &substitute(&each.config, &reference));
            let inputs = Json::from(&revealed(&inputs));
            let needs: Json = each.depends_on.iter().map(|need| format!("${{{need}}}")).collect();
            let (token, mut options) = (&info.name.pulumi[0], json!({ "dependsOn": needs }));
            if let Some(id) = &each.import_id {
                options["import"] = id.as_str().into();
            }
            if each.served.is_resource() {
                project["resources"][name] =
                    json!({ "type": token, "properties": inputs, "options": options });
            } else {
                let invoke = json!({ "function": token, "arguments": inputs, "options": options });
                project["variables"][name] = json!({ "fn::invoke": invoke });
                project["outputs"][name] = format!("${{{name}}}").into();
            }
        }
        self.write(&project);
    }

    fn apply_expecting(&self, program: &[Declaration], expected: &BTreeMap<&str, &str>) {
        // With its preview, which is where unknowns are.
        self.preview();
        let deployment = self.up();
        let action = |(name, operation)| match operation {
            "create-replacement" | "delete-replaced" => (name, "replace"),
            "update" if declared(program, name).may_update_on_import() => (name, "import"),
            other => (name, other),
        };
        let actions: BTreeMap<_, _> = deployment.operations().into_iter().map(action).collect();
        assert_eq!(&actions, expected, "in {}", deployment.run);
        deployment.run.never_says("The cloud changed");
    }

    fn run_under_sandbox(&mut self, is_under: bool) {
        self.under_sandbox = is_under;
    }

    fn plan_command(&self) -> Command {
        self.command(&["preview"])
    }

    fn apply_command(&self) -> Command {
        self.command(&["up", "--yes", "--skip-preview"])
    }

    fn refresh_command(&self) -> Command {
        self.command(&["refresh", "--yes", "--skip-preview"])
    }

    fn destroy_command(&self) -> Command {
        self.command(&["destroy", "--yes", "--skip-preview"])
    }

    fn ids(&self) -> Vec<String> {
        self.state().values().map(|object| object["id"].as_str().unwrap_or("").into()).collect()
    }

    fn expect_no_changes(&self) {
        Pulumi::expect_no_changes(self);
    }

    fn values(&self, program: &[Declaration]) -> BTreeMap<String, Value> {
        let stack = self.run(&["stack", "export", "--show-secrets"]).json();
        let stored = items(&stack["deployment"]["resources"]);
        let value = |each: &Declaration| {
            let outputs = match stored.iter().find(|it| is_named(it, &each.name)) {
                Some(resource) => {
                    let mut outputs = resource["outputs"].clone();
                    outputs["id"] = resource["id"].clone();
                    outputs
                }
                None => {
                    let root = stored.iter().find(|it| it["type"] == "pulumi:pulumi:Stack");
                    root.expect("every stack has itself")["outputs"][&each.name].clone()
                }
            };
            (each.name.clone(), decode(each.served.info().schema(), &revealed(&outputs.into())))
        };
        program.iter().map(value).collect()
    }

    /// Edits the exported stack, since `pulumi state delete` would take a run for each object.
    fn forget(&self, objects: &[&Declaration]) {
        let mut stack = self.export();
        let stored = stack["deployment"]["resources"].as_array_mut().expect("it has resources");
        stored.retain(|resource| !objects.iter().any(|each| is_named(resource, &each.name)));
        write_file(&self.folder.join("edited.json"), stack.to_string());
        self.run(&["stack", "import", "--file", "edited.json"]).succeeded();
    }
}

fn is_named(resource: &Json, name: &str) -> bool {
    resource["urn"].as_str().is_some_and(|urn| urn.ends_with(&format!("::{name}")))
}

/// The value without its secrets' wrappers, be they the protocol's or an exported stack's.
fn revealed(value: &Value) -> Value {
    const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
    match value["plaintext"].as_str() {
        _ if value[SIGNATURE].is_null() => map_children(value, revealed),
        Some(secret) => serde_json::from_str::<Json>(secret).expect("a secret is JSON").into(),
        None => revealed(&value["value"]),
    }
}
