//! Adds and removes our entry in `Pulumi.yaml` as whole, marked lines, so that every other byte
//! stays. An edit counts only if the result parses to exactly the project that it should.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value as Json, json};

use crate::adopt::engine::items;
use crate::adopt::files::TextFile;
use crate::adopt::report::Report;

pub const FOLDER: &str = ".ironbridge";
const MARK: &str = " # added by ironbridge adopt";

pub fn project_file() -> Option<&'static Path> {
    ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json"]
        .map(Path::new)
        .into_iter()
        .find(|path| path.exists())
}

pub struct ProjectFile {
    path: &'static Path,
    file: TextFile,
    project: Json,
}

impl ProjectFile {
    pub fn read() -> Result<Self> {
        let path = project_file().context("there is no Pulumi.yaml here")?;
        Self::new(path, TextFile::read(path)?)
    }

    fn new(path: &'static Path, file: TextFile) -> Result<Self> {
        let project = parse(&file.text).with_context(|| {
            format!("{} is not a YAML mapping; Pulumi's own commands say where", path.display())
        })?;
        Ok(Self { path, file, project })
    }

    pub fn save(&self, text: &str, report: &mut Report) -> Result<()> {
        self.file.replace(self.path, text, report)
    }

    pub fn has_entry(&self, package: &str) -> bool {
        providers(&self.project).contains(&entry(package))
    }

    /// Our entry goes first, since Pulumi takes the first that matches. It has no version: one
    /// that differs from the SDK's would have Pulumi skip the entry without a word.
    pub fn with_entry(&self, package: &str) -> Result<String> {
        let wanted =
            with_providers(&self.project, [&[entry(package)], providers(&self.project)].concat());
        let lines = self.lines();
        let indent = |at: usize| lines[at].len() - lines[at].trim_start().len();
        // The indentation of what is nested below a line, if anything is.
        let inner = |at: usize| {
            let next = (at + 1..lines.len()).find(|&next| {
                !lines[next].trim().is_empty() && !lines[next].trim().starts_with('#')
            });
            next.filter(|&next| indent(next) > indent(at) || lines[next].trim().starts_with('-'))
                .map_or(indent(at) + 2, indent)
        };
        let item = format!("- {{ name: {package}, path: {FOLDER} }}");
        let nested = ["plugins:", "providers:", &item];
        let below_key = |at: usize| {
            let key = nested[..2].iter().position(|key| lines[at].trim_start().starts_with(key))?;
            Some((at + 1, inner(at), &nested[key + 1..]))
        };
        let at_end = (
            lines
                .iter()
                .rposition(|line| !["", "..."].contains(&line.trim()))
                .map_or(0, |last| last + 1),
            0,
            &nested[..],
        );
        let places = (0..lines.len())
            .filter_map(below_key)
            .chain([at_end, (lines.len() - 1, 0, &nested[..])]);
        let mut candidates = places.map(|(at, indent, added)| {
            let added = added
                .iter()
                .enumerate()
                .map(|(depth, line)| format!("{}{line}{MARK}", " ".repeat(indent + 2 * depth)));
            let mut lines: Vec<_> = lines.iter().map(|&line| line.to_owned()).collect();
            lines.splice(at..at, added);
            lines.join(self.file.line_ending())
        });
        let is_yaml = self.path.extension().is_some_and(|end| end != "json");
        candidates.find(|text| is_yaml && self.reads_as(text, &wanted)).ok_or_else(|| {
            anyhow!("Rewrite {} as YAML in block style, with a line `plugins:` and a line `providers:` if it has those.", self.path.display())
        })
    }

    pub fn without_entry(&self, package: &str) -> Result<String> {
        let others = providers(&self.project).iter().filter(|each| **each != entry(package));
        let wanted = with_providers(&self.project, others.cloned().collect());
        let item = format!("name: {package},");
        // The headings that we added go too, unless something else has come to live below them.
        let removals: [&[&str]; 3] =
            [&[&item, "providers:", "plugins:"], &[&item, "providers:"], &[&item]];
        let mut candidates = removals.into_iter().map(|removed| {
            let mut lines = self.lines();
            lines.retain(|line| {
                !(line.trim_end().ends_with(MARK) && removed.iter().any(|text| line.contains(text)))
            });
            lines.join(self.file.line_ending())
        });
        candidates.find(|text| self.reads_as(text, &wanted)).ok_or_else(|| {
            anyhow!(
                "{} has been reformatted; remove its plugin entry for {package}, then undo again",
                self.path.display()
            )
        })
    }

    fn lines(&self) -> Vec<&str> {
        self.file.text.split(self.file.line_ending()).collect()
    }

    fn reads_as(&self, text: &str, wanted: &Json) -> bool {
        parse(text).is_some_and(|project| {
            with_providers(&project, providers(&project).to_vec()) == *wanted
        })
    }
}

/// The parser's error is dropped, since it quotes the file, which may hold secrets.
fn parse(text: &str) -> Option<Json> {
    let is_project = |project: &Json| {
        project.is_object() && (project["plugins"].is_null() || project["plugins"].is_object())
    };
    serde_saphyr::from_str(text).ok().filter(is_project)
}

fn entry(package: &str) -> Json {
    json!({ "name": package, "path": FOLDER })
}

fn providers(project: &Json) -> &[Json] {
    items(&project["plugins"]["providers"])
}

fn with_providers(project: &Json, providers: Vec<Json>) -> Json {
    let mut project = project.clone();
    project["plugins"]["providers"] = providers.into();
    project
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(text: &str) -> ProjectFile {
        let saved = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&saved, text).unwrap();
        ProjectFile::new(Path::new("Pulumi.yaml"), TextFile::read(saved.path()).unwrap()).unwrap()
    }

    #[test]
    fn entries_come_and_go_and_leave_every_byte_as_it_was() {
        let saved = [
            "name: a\nruntime: yaml\n",
            "# mine\r\nname: a   # why\r\nruntime: yaml\r\n\r\n",
            "---\nname: a\nruntime: yaml",
            "name: a\ndescription: |+\n  plugins:\n\n",
            "name: a\nplugins:\n    analyzers:\n    -   name: x\n        path: y\n",
            "name: a\nplugins:\n providers:\n # theirs\n - name: gcp\n   path: go\nresources:\n r:\n  options:\n   providers:\n   - x\n",
            "name: a\nplugins:\nruntime: go\n...\n",
        ];
        for text in saved {
            let both = file(
                &file(&file(text).with_entry("gcp").unwrap()).with_entry("openstack").unwrap(),
            );
            assert_eq!(providers(&both.project)[..2], [entry("openstack"), entry("gcp")], "{text}");
            let one = file(&both.without_entry("gcp").unwrap());
            assert!(one.has_entry("openstack") && !one.has_entry("gcp"), "{text}");
            assert_eq!(one.without_entry("openstack").unwrap(), text);
        }
    }

    #[test]
    fn a_layout_that_takes_no_new_lines_is_refused() {
        for text in ["{ name: a }", "name: a\nplugins: { providers: [] }\n"] {
            assert!(file(text).with_entry("gcp").unwrap_err().to_string().contains("block style"));
        }
    }
}
