//! What an example declares, and what Pulumi's program calls each part.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body, Structure};
use hcl_edit::{Decorate, RawString};
use ironbridge_bridge::names::{lower_first, pascal};
use ironbridge_core::Cloud;
use ironbridge_core::schema::Object;

use super::unsupported;
use crate::{Role, Subject};

/// Names that a language, a generator or the code around a generated program has taken.
const RESERVED: &str = "base class config ctx default element entries err external fmt internal \
    join length lookup main new organization package private project public pulumi range secret \
    split stack static switch";

pub struct Declaration<'a> {
    /// As HCL refers to it: `data.proxmox_version.cluster`.
    pub address: String,
    pub name: String,
    pub role: Role,
    pub token: String,
    pub schema: &'static Object,
    pub block: &'a Block,
}

pub struct Scope<'a> {
    pub declarations: Vec<Declaration<'a>>,
    /// What `local.NAME` and `var.NAME` stand for.
    pub constants: BTreeMap<String, &'a Expression>,
    pub texts: RefCell<BTreeSet<String>>,
}

impl<'a> Scope<'a> {
    pub fn of(cloud: &'static Cloud, body: &'a Body) -> Result<Self> {
        let subjects = Subject::all(cloud);
        let (mut declarations, mut constants) = (Vec::new(), BTreeMap::new());
        let mut taken: Vec<String> = RESERVED.split_whitespace().map(str::to_owned).collect();
        for block in body.blocks() {
            let labels: Vec<&str> = block.labels.iter().map(|label| label.as_str()).collect();
            let (role, prefix, type_name, name) = match (block.ident.as_str(), &labels[..]) {
                ("resource", &[type_name, name]) => (Role::Resource, "", type_name, name),
                ("data", &[type_name, name]) => (Role::DataSource, "data.", type_name, name),
                ("provider", &[cloud]) => (Role::Provider, "provider.", cloud, "provider"),
                ("terraform", []) => continue,
                ("output", [name]) => {
                    taken.push(camel(name));
                    continue;
                }
                ("locals", []) => {
                    for local in block.body.attributes() {
                        constants.insert(format!("local.{}", local.key.as_str()), &local.value);
                    }
                    continue;
                }
                ("variable", [name]) => {
                    let default = block.body.get_attribute("default");
                    let default = default.with_context(|| format!("var.{name} has no default"))?;
                    constants.insert(format!("var.{name}"), &default.value);
                    continue;
                }
                (other, _) => bail!(unsupported(format!("the block `{other}`"))),
            };
            let subject = subjects.iter().find(|it| it.role == role && it.name() == type_name);
            let subject = subject
                .with_context(|| format!("{type_name} is no current type of {}", cloud.name))?;
            declarations.push(Declaration {
                address: format!("{prefix}{type_name}.{name}"),
                name: camel(name),
                role,
                token: subject.token(),
                schema: subject.schema(),
                block,
            });
        }
        // In Go, a variable would hide the package of the same name.
        for token in subjects.iter().map(|subject| subject.token()) {
            taken.extend(token.split([':', '/']).take(2).map(str::to_owned));
        }
        give_distinct_names(&mut declarations, &taken)?;
        Ok(Self { declarations, constants, texts: RefCell::default() })
    }

    pub fn provider(&self) -> Option<&Declaration<'a>> {
        self.declarations.iter().find(|each| each.role == Role::Provider)
    }
}

/// HCL tells namesakes apart by their type, which therefore joins the name: `webNetwork`.
fn give_distinct_names(declarations: &mut [Declaration], taken: &[String]) -> Result<()> {
    let wanted: Vec<String> = declarations.iter().map(|each| each.name.clone()).collect();
    let mut given = BTreeSet::new();
    for declaration in declarations {
        let namesakes = wanted.iter().chain(taken).filter(|name| **name == declaration.name);
        if namesakes.count() > 1 {
            let type_name = declaration.token.rsplit(':').next().unwrap_or_default();
            declaration.name += &match declaration.role {
                Role::DataSource => format!("{}Lookup", type_name.trim_start_matches("get")),
                _ => pascal(type_name),
            };
        }
        let Declaration { address, name, .. } = declaration;
        ensure!(given.insert(name.clone()), "{address} would be a second `{name}`: rename it");
    }
    Ok(())
}

pub fn camel(name: &str) -> String {
    lower_first(&pascal(&name.replace('-', "_")))
}

pub fn allow_only(block: &Block, names: &[&str]) -> Result<()> {
    match block.body.iter().map(name_of).find(|name| !names.contains(name)) {
        Some(name) => bail!(unsupported(format!("`{name}`"))),
        None => Ok(()),
    }
}

pub fn name_of(structure: &Structure) -> &str {
    match structure {
        Structure::Attribute(attribute) => attribute.key.as_str(),
        Structure::Block(block) => block.ident.as_str(),
    }
}

/// The comment above a block, then those inside it, each with the name that it is about.
pub fn comments(block: &Block) -> Vec<String> {
    let mut lines = comment_lines(block.decor().prefix());
    add_inner_comments(&block.body, &mut lines);
    lines
}

fn add_inner_comments(body: &Body, lines: &mut Vec<String>) {
    for structure in body {
        let decor = structure.decor();
        let mut own = [decor.prefix(), decor.suffix()].map(comment_lines).concat();
        if let Some(first) = own.first_mut() {
            *first = format!("{}: {first}", camel(name_of(structure)));
        }
        lines.extend(own);
        if let Structure::Block(inner) = structure {
            add_inner_comments(&inner.body, lines);
        }
    }
}

fn comment_lines(decoration: Option<&RawString>) -> Vec<String> {
    let lines = decoration.map_or("", |raw| raw).lines().map(str::trim);
    let texts = lines.filter_map(|line| line.strip_prefix('#').or(line.strip_prefix("//")));
    texts.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned).collect()
}
