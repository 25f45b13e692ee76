//! Writes declarations in Terraform's JSON syntax, and runs them.

use std::collections::BTreeMap;
use std::process::Command;

use ironbridge_core::Value;
use ironbridge_core::schema::Object;
use serde_json::{Value as Json, json};

use super::declaration::declared;
use super::{Declaration, Engine};
use crate::config::{blocks, inside, substitute};
use crate::harness::record_config;
use crate::{Run, Terraform};

impl Engine for Terraform<'_> {
    fn declare(&self, program: &[Declaration]) {
        program.iter().for_each(|each| record_config(each.served.info(), &each.config));
        let reference = |name: &str, path: &str| {
            let steps = path.split('.').map(|step| match step.parse::<usize>() {
                Ok(position) => format!("[{position}]"),
                Err(_) => format!(".{step}"),
            });
            format!("${{{}{}}}", declared(program, name).address(), steps.collect::<String>())
                .into()
        };
        let (mut config, mut imports) = (json!({}), Vec::new());
        for each in program {
            let info = each.served.info();
            let mut body = Json::from(&body(info.schema(), &substitute(&each.config, &reference)));
            let needs = each.depends_on.iter().map(|name| declared(program, name).address());
            body["depends_on"] = needs.collect();
            let mode = if each.served.is_resource() { "resource" } else { "data" };
            config[mode][&info.name.terraform][&each.name] = body;
            imports
                .extend(each.import_id.iter().map(|id| json!({ "to": each.address(), "id": id })));
        }
        config["import"] = imports.into();
        self.write_json(&config);
    }

    fn apply_expecting(&self, program: &[Declaration], expected: &BTreeMap<&str, &str>) {
        let plan = self.plan();
        let planned = plan.actions();
        let resources = program.iter().filter(|each| each.served.is_resource());
        let actions = resources.filter_map(|each| match *planned.get(each.address().as_str())? {
            "update" if each.may_update_on_import() => Some((each.name.as_str(), "import")),
            action => Some((each.name.as_str(), action)),
        });
        assert_eq!(&actions.collect::<BTreeMap<_, _>>(), expected, "in {}", plan.run);
        self.apply_plan().never_says("The cloud changed");
    }

    fn run_under_sandbox(&mut self, is_under: bool) {
        self.under_sandbox = is_under;
    }

    fn plan_command(&self) -> Command {
        self.command(&["plan"])
    }

    fn apply_command(&self) -> Command {
        self.command(&["apply", "-auto-approve"])
    }

    fn refresh_command(&self) -> Command {
        self.command(&["apply", "-refresh-only", "-auto-approve"])
    }

    fn destroy_command(&self) -> Command {
        self.command(&["destroy", "-auto-approve"])
    }

    fn ids(&self) -> Vec<String> {
        self.state().values().filter_map(|object| Some(object["id"].as_str()?.to_owned())).collect()
    }

    fn expect_no_changes(&self) {
        Terraform::expect_no_changes(self);
    }

    fn values(&self, program: &[Declaration]) -> BTreeMap<String, Value> {
        let state = self.state();
        program
            .iter()
            .map(|each| (each.name.clone(), state[&each.address()].clone().into()))
            .collect()
    }

    fn forget(&self, objects: &[&Declaration]) {
        if !objects.is_empty() {
            let mut command = self.command(&["state", "rm"]);
            command.args(objects.iter().map(|each| each.address()));
            Run::of(command).succeeded();
        }
    }
}

/// Blocks may leave attributes out, but objects in an attribute must spell out every one.
fn body(object: &Object, config: &Value) -> Value {
    let entry = |(name, value): (&String, &Value)| {
        let attribute = object.attribute(name).expect("the configuration fits its schema");
        let Some(inner) = inside(attribute).filter(|_| value.as_str().is_none()) else {
            return (name.clone(), value.clone());
        };
        let mut bodies = blocks(value).iter().map(|block| match attribute.block {
            true => body(inner, block),
            false => inner.build(|each| each.of(&body(inner, block)).clone()),
        });
        let is_list = attribute.shape.nested().is_some();
        (name.clone(), if is_list { bodies.collect() } else { bodies.next().unwrap_or_default() })
    };
    config.entries().iter().map(entry).collect()
}
