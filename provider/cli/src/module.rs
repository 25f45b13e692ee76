//! What one folder of Terraform configuration declares, in either syntax.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body};
use serde_json::Value as Json;

use crate::adopt::{TextFile, items, text};

const KINDS: [&str; 3] = ["resource", "data", "ephemeral"];

pub struct Use {
    /// One of [`KINDS`].
    pub kind: String,
    pub type_name: String,
    /// A module's local name for the provider, until it is resolved to a source address.
    pub provider: String,
    pub place: String,
}

impl Use {
    /// `written` is the `provider` argument, such as `google.west`.
    fn new(kind: &str, type_name: &str, written: Option<&str>, file: &Path) -> Self {
        let provider = match written {
            Some(written) => written.trim().trim_matches('"').split(['.', '[']).next(),
            None => type_name.split('_').next(),
        };
        Self {
            kind: kind.to_owned(),
            type_name: type_name.to_owned(),
            provider: provider.unwrap_or_default().to_owned(),
            place: file.strip_prefix(".").unwrap_or(file).display().to_string(),
        }
    }
}

#[derive(Default)]
pub struct Module {
    uses: Vec<Use>,
    /// The type and name of each `resource` block.
    resources: Vec<(String, String)>,
    /// The local names that have a `provider` block.
    configured: Vec<String>,
    pub variables: Vec<String>,
    /// Source address by local name, as `required_providers` gives them.
    pub sources: BTreeMap<String, String>,
    pub has_required_providers: bool,
}

impl Module {
    /// Only OpenTofu reads `.tofu` files.
    pub fn read(folder: &Path, with_tofu_files: bool) -> Result<Self> {
        let mut module = Self::default();
        for path in configuration_files(folder)? {
            let name = path.to_string_lossy();
            if !with_tofu_files && name.trim_end_matches(".json").ends_with(".tofu") {
                continue;
            }
            let text = TextFile::read(&path)?.text;
            match name.ends_with(".json") {
                true => module.add_json(&parse_json(&path, &text)?, &path),
                false => module.add_hcl(&parse_hcl(&path, &text.replace("\r\n", "\n"))?, &path),
            }
        }
        Ok(module)
    }

    /// The source address of each local name, also of those that are only implied.
    pub fn providers(&self) -> BTreeMap<String, String> {
        let named = self.uses.iter().map(|each| &each.provider).chain(&self.configured);
        let implied = named.map(|name| (name.clone(), format!("hashicorp/{name}")));
        implied.chain(self.sources.clone()).collect()
    }

    /// Each use, with its provider's source address in place of the local name.
    pub fn uses_by_source(self) -> Vec<Use> {
        let providers = self.providers();
        let resolved = |each: Use| Use { provider: providers[&each.provider].clone(), ..each };
        self.uses.into_iter().map(resolved).collect()
    }

    pub fn resource_names(&self, type_name: &str) -> Vec<String> {
        let of_type = self.resources.iter().filter(|(kind, _)| kind == type_name);
        of_type.map(|(_, name)| name.clone()).collect()
    }

    fn add_hcl(&mut self, body: &Body, file: &Path) {
        for block in body.blocks() {
            match (block.ident.as_str(), block.labels.first()) {
                (kind, Some(type_name)) if KINDS.contains(&kind) => {
                    let written = block
                        .body
                        .get_attribute("provider")
                        .map(|provider| provider.value.to_string());
                    self.uses.push(Use::new(kind, type_name.as_str(), written.as_deref(), file));
                    if let ("resource", Some(name)) = (kind, block.labels.get(1)) {
                        self.resources.push((type_name.as_str().into(), name.as_str().into()));
                    }
                }
                ("provider", Some(name)) => self.configured.push(name.as_str().to_owned()),
                ("variable", Some(name)) => self.variables.push(name.as_str().to_owned()),
                ("required_providers", _) => self.add_sources(block),
                ("terraform" | "check", _) => self.add_hcl(&block.body, file),
                _ => {}
            }
        }
    }

    fn add_sources(&mut self, required_providers: &Block) {
        self.has_required_providers = true;
        let is_source = |key: &ObjectKey| match key {
            ObjectKey::Ident(name) => name.as_str() == "source",
            ObjectKey::Expression(name) => name.as_str() == Some("source"),
        };
        for provider in required_providers.body.attributes() {
            let Expression::Object(settings) = &provider.value else { continue };
            let source = settings
                .iter()
                .find(|(key, _)| is_source(key))
                .and_then(|(_, value)| value.expr().as_str());
            self.sources.extend(
                source
                    .map(|source| (provider.key.to_string().trim().to_owned(), source.to_owned())),
            );
        }
    }

    fn add_json(&mut self, json: &Json, file: &Path) {
        for (kind, content) in members(json) {
            for (label, inner) in members(content) {
                match kind {
                    _ if KINDS.contains(&kind) => {
                        for (name, body) in members(inner) {
                            if kind == "resource" {
                                self.resources.push((label.to_owned(), name.to_owned()));
                            }
                            let written =
                                members(body).into_iter().find(|(name, _)| *name == "provider");
                            self.uses.push(Use::new(
                                kind,
                                label,
                                written.map(|(_, name)| text(name)),
                                file,
                            ));
                        }
                    }
                    "provider" => self.configured.push(label.to_owned()),
                    "variable" => self.variables.push(label.to_owned()),
                    "terraform" if label == "required_providers" => {
                        self.has_required_providers = true;
                        let sources = members(inner)
                            .into_iter()
                            .filter_map(|(name, each)| Some((name, each["source"].as_str()?)));
                        self.sources.extend(
                            sources.map(|(name, source)| (name.to_owned(), source.to_owned())),
                        );
                    }
                    "check" => self.add_json(inner, file),
                    _ => {}
                }
            }
        }
    }
}

/// In the JSON syntax, any level may be an object or an array of them.
fn members(json: &Json) -> Vec<(&str, &Json)> {
    let own = json.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    own.filter(|(name, _)| *name != "//").chain(items(json).iter().flat_map(members)).collect()
}

pub fn parse_json(path: &Path, text: &str) -> Result<Json> {
    serde_json::from_str(text).with_context(|| format!("cannot read {}", path.display()))
}

/// Whether a `source` names the provider at `address`, with or without a registry's host.
pub fn is_address_of(source: &str, address: &str) -> bool {
    let source = source.to_lowercase();
    source == address || source.ends_with(&format!("/{address}"))
}

pub fn configuration_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?;
    let is_configuration = |name: &str| {
        let name = name.strip_suffix(".json").unwrap_or(name);
        !name.starts_with('.') && (name.ends_with(".tf") || name.ends_with(".tofu"))
    };
    let files =
        entries.flatten().filter(|entry| is_configuration(&entry.file_name().to_string_lossy()));
    Ok(files.map(|entry| entry.path()).collect())
}

pub fn parse_hcl(path: &Path, text: &str) -> Result<Body> {
    // The parser's own message quotes the line, which may hold a secret.
    text.parse().map_err(|error: hcl_edit::parser::Error| {
        anyhow!("{}:{}: {}", path.display(), error.location().line(), error.message())
    })
}
