//! Runs many changes through one plan or preview, and holds each to the warnings that it must draw.

use std::collections::BTreeMap;

use ironbridge_tests::{Declaration, Engine, EngineKind, Run, World, items};
use serde_json::Value as Json;

/// One resource of a program. Without [`Row::says`] it must draw no warning.
pub struct Row {
    before: Option<Declaration>,
    planned: Declaration,
    says: Vec<String>,
}

impl Row {
    pub fn create(planned: Declaration) -> Self {
        Self { before: None, planned, says: Vec::new() }
    }

    /// Something that is applied first, and then planned with other values. Null removes one.
    pub fn change(before: Declaration, values: Json) -> Self {
        Self { planned: before.with(values), before: Some(before), says: Vec::new() }
    }

    /// Something that is applied first, and stays as it is.
    pub fn keep(it: Declaration) -> Self {
        Self { before: Some(it.clone()), planned: it, says: Vec::new() }
    }

    /// Expects one more warning, whose `SUMMARY: DETAIL` holds these words.
    pub fn says(mut self, words: impl Into<String>) -> Self {
        self.says.push(words.into());
        self
    }
}

pub struct Table<'a> {
    pub project: Box<dyn Engine + 'a>,
    kind: EngineKind,
    rows: Vec<Row>,
}

impl<'a> Table<'a> {
    /// Applies what the rows start from, and declares what they plan.
    pub fn prepare(world: &'a World, kind: EngineKind, rows: Vec<Row>) -> Self {
        let project = kind.project(world);
        let before = Vec::from_iter(rows.iter().filter_map(|row| row.before.clone()));
        if !before.is_empty() {
            project.declare(&before);
            Run::of(project.apply_command()).succeeded();
        }
        project.declare(&Vec::from_iter(rows.iter().map(|row| row.planned.clone())));
        Self { project, kind, rows }
    }

    /// Plans, which must succeed and give each row its warnings and no others.
    #[track_caller]
    pub fn check(&self) {
        let (mut said, mut wrong) = (self.warnings(), Vec::new());
        for Row { planned, says, .. } in &self.rows {
            let warnings = said.remove(&planned.name).unwrap_or_default();
            let is_said = |words: &String| warnings.iter().any(|it| it.contains(words));
            if warnings.len() != says.len() || !says.iter().all(is_said) {
                wrong.push(format!("{}: expected {says:#?}, got {warnings:#?}", planned.name));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    /// The text of each warning, by the name of its resource.
    fn warnings(&self) -> BTreeMap<String, Vec<String>> {
        let mut command = self.project.plan_command();
        command.arg(if self.kind == EngineKind::Pulumi { "--json" } else { "-json" });
        let run = Run::of(command).succeeded();
        let diagnostics = match self.kind {
            EngineKind::Pulumi => items(&run.json()["diagnostics"]).to_vec(),
            _ => Vec::from_iter(run.stdout.lines().map(|line| {
                serde_json::from_str::<Json>(line).expect("it is JSON")["diagnostic"].take()
            })),
        };
        let mut all = BTreeMap::<_, Vec<_>>::new();
        for warning in diagnostics.iter().filter(|it| it["severity"] == "warning") {
            let text = |key: &str| warning[key].as_str().unwrap_or_default();
            let (owner, words) = match self.kind {
                EngineKind::Pulumi => (text("urn"), without_path(text("message"))),
                _ => (text("address"), format!("{}: {}", text("summary"), text("detail"))),
            };
            let name = owner.rsplit([':', '.']).next().unwrap_or_default();
            all.entry(name.to_owned()).or_default().push(words);
        }
        all
    }
}

/// Pulumi's warnings read `SUMMARY (at PATH): DETAIL`.
fn without_path(message: &str) -> String {
    let parts = message.split_once(" (at ").and_then(|(a, rest)| Some((a, rest.split_once("):")?)));
    parts.map_or(message.to_owned(), |(summary, (_, detail))| format!("{summary}:{detail}"))
}
