//! Converts an example from HCL to Pulumi YAML, through the bridge's own names.
//!
//! An example may use this much of HCL. Anything else is an error, and is never left out.
//!
//! | Part | Allowed |
//! |---|---|
//! | Blocks | `terraform`, one `provider`, `resource`, `data`, `output` |
//! | Written out where they are used | `locals`, and a `variable` with a `default` |
//! | In a resource or data source | its arguments and blocks; in a resource, `depends_on` |
//! | Values | literals, lists, maps, templates and heredocs without `%{ }` |
//! | References | attributes, with literal indexes and keys |
//! | Functions | `jsonencode` of literals, `tolist`, `toset`, `one` |
//!
//! Comments go above the declaration that holds them.

mod declarations;
mod references;
mod values;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use hcl_edit::structure::{Block, Body};
use ironbridge_core::Cloud;
use serde_json::{Value as Json, json};

use self::declarations::{Declaration, Scope, camel, comments};
use crate::Role;

/// An example as Pulumi has it.
pub struct Program {
    /// A whole `Pulumi.yaml`.
    pub yaml: String,
    /// Every piece of literal text in its values, which no language may lose.
    pub texts: BTreeSet<String>,
}

pub fn to_pulumi(cloud: &'static Cloud, hcl: &str) -> Result<Program> {
    let body: Body = hcl.parse()?;
    if let Some(attribute) = body.attributes().next() {
        bail!(unsupported(format!("the argument `{}` outside a block", attribute.key.as_str())));
    }
    let scope = Scope::of(cloud, &body)?;
    let mut sections = ["variables", "resources", "outputs"].map(|name| (name, String::new()));
    let [(_, variables), (_, resources), (_, outputs)] = &mut sections;
    let add = |section: &mut String, name: &str, block: &Block, value: Json| -> Result<()> {
        let comments = comments(block);
        let yaml = serde_saphyr::to_string(&json!({ name: value }))?;
        let lines = comments.iter().map(|line| format!("# {line}"));
        for line in lines.chain(yaml.lines().map(str::to_owned)) {
            *section += &if line.is_empty() { "\n".to_owned() } else { format!("  {line}\n") };
        }
        Ok(())
    };
    for declaration in &scope.declarations {
        let value = scope.declare(declaration).with_context(|| declaration.address.clone())?;
        let section =
            if declaration.role == Role::DataSource { &mut *variables } else { &mut *resources };
        add(section, &declaration.name, declaration.block, value)?;
    }
    for block in body.get_blocks("output") {
        let name = block.labels.first().context("an output has no name")?.as_str();
        let value = scope.output(block).with_context(|| format!("output.{name}"))?;
        add(outputs, &camel(name), block, value)?;
    }
    let mut yaml = "name: example\nruntime: yaml\n".to_owned();
    for (name, section) in sections.iter().filter(|(_, section)| !section.is_empty()) {
        yaml += &format!("\n{name}:\n{section}");
    }
    Ok(Program { yaml, texts: scope.texts.into_inner() })
}

impl Scope<'_> {
    fn declare(&self, declaration: &Declaration) -> Result<Json> {
        let mut body = declaration.block.body.clone();
        let mut options = serde_json::Map::new();
        if let Some(provider) = self.provider().filter(|_| declaration.role != Role::Provider) {
            options.insert("provider".into(), format!("${{{}}}", provider.name).into());
        }
        let is_lookup = declaration.role == Role::DataSource;
        if let Some(depends_on) = body.remove_attribute("depends_on") {
            // Pulumi YAML accepts the option on a function, and then does not wait.
            let advice = "`depends_on` in a data source (refer to the resource in an argument)";
            ensure!(!is_lookup, unsupported(advice));
            options.insert("dependsOn".into(), self.dependencies(&depends_on.value)?);
        }
        let [token, arguments] =
            if is_lookup { ["function", "arguments"] } else { ["type", "properties"] };
        let mut entry = json!({ token: declaration.token });
        for (key, value) in
            [(arguments, self.body(declaration.schema, &body, true)?), ("options", options.into())]
        {
            if value != json!({}) {
                entry[key] = value;
            }
        }
        Ok(if is_lookup { json!({ "fn::invoke": entry }) } else { entry })
    }

    fn output(&self, block: &Block) -> Result<Json> {
        let value = &block.body.get_attribute("value").context("it has no value")?.value;
        // Pulumi knows by itself what is secret.
        declarations::allow_only(block, &["value", "description", "sensitive"])?;
        self.value(None, value)
    }
}

fn unsupported(what: impl std::fmt::Display) -> String {
    format!(
        "{what} has no translation for Pulumi. \
         docs/generator/src/convert/mod.rs lists what an example may use"
    )
}
