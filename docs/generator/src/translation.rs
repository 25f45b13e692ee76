//! One cloud's names and examples in every language.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use ironbridge_bridge::names::{is_property, property};
use ironbridge_core::Cloud;
use ironbridge_core::schema::{Attribute, Object};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::{Language, Subject, convert, package, tools};

pub struct Translation {
    pub cloud: &'static Cloud,
    languages: BTreeMap<Language, InLanguage>,
}

#[derive(Default, Deserialize)]
struct InLanguage {
    /// Of each property by its name in the schema, and of each type by its token.
    names: BTreeMap<String, String>,
    examples: BTreeMap<String, String>,
}

impl Translation {
    /// The examples go by their [`Subject::path`].
    pub fn of(cloud: &'static Cloud) -> Result<Self> {
        let examples = Subject::all(cloud).into_iter().map(|it| Ok((it.path(), it.example()?)));
        Self::of_examples(cloud, examples.collect::<Result<_>>()?)
    }

    /// Translates other HCL than that in `examples/`.
    pub fn of_examples(cloud: &'static Cloud, hcl: BTreeMap<String, String>) -> Result<Self> {
        let (mut programs, mut problems) = (BTreeMap::new(), Vec::new());
        for (path, source) in &hcl {
            match convert::to_pulumi(cloud, source) {
                Ok(program) => drop(programs.insert(path.clone(), program)),
                Err(error) => problems.push(format!("cannot convert {path}: {error:#}")),
            }
        }
        ensure!(problems.is_empty(), problems.join("\n"));
        let examples = programs.iter().map(|(path, it)| (path, json!({ "yaml": it.yaml })));
        let request = json!({ "schema": package::for_generators(cloud), "examples": Json::from_iter(examples) });
        let file = tempfile::NamedTempFile::new()?;
        tools::write(file.path(), request.to_string())?;
        let answer = tools::run(tools::tool("pulumi-codegen").arg("translate").arg(file.path()))?;
        let mut languages: BTreeMap<Language, InLanguage> = serde_json::from_str(&answer)?;

        for (language, translated) in &languages {
            for (path, program) in &programs {
                let code = &translated.examples[path];
                let lost = program.texts.iter().find(|text| !survives(text, code));
                ensure!(lost.is_none(), "{path} loses {lost:?} in {language:?}:\n{code}");
            }
        }
        let yaml = programs.into_iter().map(|(path, program)| (path, program.yaml)).collect();
        for (language, examples) in [(Language::Hcl, hcl), (Language::Yaml, yaml)] {
            languages.insert(language, InLanguage { examples, ..InLanguage::default() });
        }
        Ok(Self { cloud, languages })
    }

    pub fn examples(&self, language: Language) -> &BTreeMap<String, String> {
        &self.languages[&language].examples
    }

    pub fn example(&self, subject: Subject, language: Language) -> &str {
        &self.examples(language)[&subject.path()]
    }

    /// `None` for `timeouts`, which Pulumi has as an option of every resource.
    pub fn attribute(
        &self,
        of: &Object,
        attribute: &Attribute,
        language: Language,
    ) -> Option<String> {
        if !language.is_pulumi() {
            return Some(attribute.name.clone());
        }
        let name = property(of, attribute);
        let spelled = self.languages[&language].names.get(&name).cloned();
        (is_property(attribute) || attribute.name == "id").then(|| spelled.unwrap_or(name))
    }

    pub fn type_name(&self, subject: Subject, language: Language) -> String {
        match language {
            Language::Hcl => subject.name().to_owned(),
            _ => self.token_name(&subject.token(), language).to_owned(),
        }
    }

    /// YAML has the token itself.
    pub fn token_name<'a>(&'a self, token: &'a str, language: Language) -> &'a str {
        self.languages[&language].names.get(token).map_or(token, String::as_str)
    }
}

/// Whether the code holds the text, apart from what a language has to escape.
fn survives(text: &str, code: &str) -> bool {
    let is_escaped = |it: char| !it.is_ascii_graphic() || "\"'`\\{}".contains(it);
    text.split(is_escaped)
        .all(|part| code.contains(part) || code.contains(&part.replace('%', "%%")))
}
