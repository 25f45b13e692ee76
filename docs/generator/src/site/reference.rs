//! The page of a provider, a resource or a data source.

use ironbridge_core::schema::{Attribute, Object};
use ironbridge_core::{Cloud, TypeInfo};

use super::html::{self, by_language, code, fenced};
use crate::notes::{self, capitalised};
use crate::prose::Place;
use crate::{Language, Role, Subject, Translation};

#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub translation: &'a Translation,
    pub subject: Subject,
}

/// In words, so that it suits every language.
pub fn title(subject: Subject) -> String {
    let Some(info) = subject.info else {
        return match subject.cloud.name {
            "google" => "Google GKE On-Prem".to_owned(),
            "openstack" => "OpenStack".to_owned(),
            "proxmox" => "Proxmox VE".to_owned(),
            other => capitalised(other),
        };
    };
    let noun = info.definition.noun;
    let has_noun = |it: &&Subject| it.info.is_some_and(|info| info.definition.noun == noun);
    match Subject::all(subject.cloud)
        .iter()
        .filter(has_noun)
        .filter(|it| it.role == subject.role)
        .count()
    {
        1 => capitalised(noun),
        _ => {
            let name = subject.name().split_once('_').map_or("", |(_, rest)| rest);
            format!("{} ({name})", capitalised(noun))
        }
    }
}

pub fn in_order(cloud: &'static Cloud, role: Role) -> Vec<Subject> {
    let mut subjects = Subject::all(cloud);
    subjects.retain(|subject| subject.role == role);
    subjects.sort_by_cached_key(|subject| title(*subject).to_lowercase());
    subjects
}

impl Page<'_> {
    pub fn text(self) -> String {
        let (subject, schema) = (self.subject, self.subject.schema());
        let role = match subject.role {
            Role::Provider => "Provider",
            Role::Resource => "Resource",
            Role::DataSource => "Data source",
        };
        let role = by_language("span", |language| match subject.role {
            Role::DataSource if language.is_pulumi() => "Function".to_owned(),
            _ => role.to_owned(),
        });
        let example = |language: Language| {
            fenced(language.key(), self.translation.example(subject, language))
        };
        let mut parts = vec![
            format!("# {}", title(subject)),
            format!("<p class=\"subject\">{role} {}</p>", self.type_name(subject)),
            self.prose(schema, &schema.description),
            subject.info.map_or_else(|| self.provider_notes(), |info| self.other_names(info)),
            "## Example".to_owned(),
            by_language("div", example),
        ];
        parts.extend(self.attributes());
        if let Some(info) = subject.info {
            parts.extend(self.timeouts(info));
            if subject.role == Role::Resource {
                parts.extend(self.import(info));
            }
        }
        parts.join("\n\n") + "\n"
    }

    /// The page that lists a cloud's resources or data sources.
    pub fn list(self, heading: &str, subjects: &[Subject]) -> String {
        let mut text = format!("# {}: {}\n\n", title(self.subject), heading.to_lowercase());
        for &subject in subjects {
            let schema = subject.schema();
            let summary = schema.description.split("\n\n").next().unwrap_or_default();
            text += &format!(
                "<div class=\"entry\"><p class=\"head\"><a href=\"{}.html\">{}</a> {}</p>{}</div>\n",
                subject.name(),
                html::escaped(&title(subject)),
                self.type_name(subject),
                Self { subject, ..self }.prose(schema, summary),
            );
        }
        text
    }

    /// A description that stands in `object`, with each name in the reader's language.
    pub(super) fn prose(self, object: &Object, markdown: &str) -> String {
        let subjects = Subject::all(self.subject.cloud);
        html::paragraphs(markdown, |span| {
            let other = subjects.iter().find(|it| it.info.is_some() && it.name() == span);
            match (Place { subject: self.subject, object }.named(span), other) {
                (Some((object, attribute)), _) => self.name(object, attribute),
                (None, Some(&other)) => {
                    format!("<a href=\"../{}.html\">{}</a>", other.path(), self.type_name(other))
                }
                (None, None) => code(span),
            }
        })
    }

    pub(super) fn name(self, object: &Object, attribute: &Attribute) -> String {
        by_language("span", |language| {
            let name = self.translation.attribute(object, attribute, language);
            code(name.as_deref().unwrap_or("customTimeouts"))
        })
    }

    fn type_name(self, subject: Subject) -> String {
        by_language("span", |language| code(&self.translation.type_name(subject, language)))
    }

    fn provider_notes(self) -> String {
        let cloud = self.subject.cloud;
        let package = cloud.upstream.pulumi_package;
        let mut text = by_language("div", |language| match language.is_pulumi() {
            false => format!("It stands in for `{}`.", cloud.upstream.source),
            true => format!(
                "It stands in for the package `{package}`. Give the settings to a provider \
                 resource, or to the whole stack with `pulumi config set {package}:NAME VALUE`, \
                 where NAME is spelled as in YAML."
            ),
        });
        if crate::tools::repository().join(format!("docs/{}.md", cloud.name)).exists() {
            text += &format!("The manual explains [how to log in](../{}.md).", cloud.name);
        }
        text
    }

    fn other_names(self, info: &TypeInfo) -> String {
        let names = &info.definition.names;
        by_language("div", |language| {
            let all: Vec<&str> = match language.is_pulumi() {
                true => names
                    .iter()
                    .flat_map(|it| &it.pulumi)
                    .map(|it| self.translation.token_name(it, language))
                    .collect(),
                false => names.iter().map(|it| it.terraform.as_str()).collect(),
            };
            match &all[1..] {
                [] => String::new(),
                older => {
                    format!("Also served under the older name {}.", notes::listed(older, "and"))
                }
            }
        })
    }

    fn timeouts(self, info: &TypeInfo) -> Vec<String> {
        let mut rows = String::new();
        for (operation, limit) in info.definition.timeouts.by_operation() {
            rows += &format!("| `{operation}` | `{}` |\n", humantime::format_duration(limit));
        }
        if rows.is_empty() {
            return Vec::new();
        }
        let how = by_language("div", |language| {
            match (language.is_pulumi(), self.subject.role) {
                (false, _) => {
                    "Change a limit in a `timeouts` block, with a duration such as `\"90s\"`."
                }
                (true, Role::Resource) => {
                    "The resource option `customTimeouts` changes a write's limit."
                }
                (true, _) => "Pulumi has no way to change the limit of a function.",
            }
            .to_owned()
        });
        vec!["## Timeouts".to_owned(), format!("| Operation | Default |\n|---|---|\n{rows}"), how]
    }

    fn import(self, info: &TypeInfo) -> Vec<String> {
        let how = by_language("div", |language| match info.definition.import_forms.first() {
            None => String::new(),
            Some(form) if language == Language::Hcl => {
                let address = format!("{}.example", self.subject.name());
                fenced("hcl", &format!("import {{\n  to = {address}\n  id = \"{form}\"\n}}"))
            }
            Some(_) => fenced("sh", &notes::pulumi_import(info).unwrap_or_default()),
        });
        vec!["## Import".to_owned(), notes::import(info), how]
    }
}
