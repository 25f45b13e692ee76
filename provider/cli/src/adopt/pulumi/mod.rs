//! Adopts a Pulumi project: launchers go into `.ironbridge`, and `Pulumi.yaml` names that folder.

mod project_file;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ironbridge_core::{Cloud, Realm};
use serde_json::Value as Json;

pub use self::project_file::project_file;
use self::project_file::{FOLDER, ProjectFile};
use super::engine::{Engine, Environment, items, text};
use super::report::{Report, Step, Steps};
use super::{Arguments, Project, files, launcher, versions};
use crate::attach;

const PULUMI: Engine = Engine::Pulumi;

pub struct PulumiProject<'a> {
    arguments: &'a Arguments,
    /// `Pulumi.yaml` holds for every stack, so every stack is checked.
    stacks: Vec<String>,
}

impl<'a> PulumiProject<'a> {
    pub async fn open(arguments: &'a Arguments) -> Result<Self> {
        let mut stacks = arguments.stacks.clone();
        if stacks.is_empty() && !arguments.undo {
            let listed = PULUMI.json(&["stack", "ls", "--json", "--non-interactive"], &[]).await?;
            stacks.extend(items(&listed).iter().map(|stack| text(&stack["name"]).to_owned()));
            ensure!(
                !stacks.is_empty(),
                "this project has no stack to check; run `pulumi stack init` first"
            );
        }
        Ok(Self { arguments, stacks })
    }

    fn preview_arguments(&self, stack: &str, options: &[&str]) -> Vec<String> {
        let own = ["preview", "--json", "--non-interactive", "--stack", stack];
        let own = own.iter().chain(options).map(|&word| word.to_owned());
        own.chain(self.arguments.plan_arguments.iter().cloned()).collect()
    }

    /// The steps of all stacks' previews, with those that change nothing.
    async fn preview(&self, environment: Environment<'_>) -> Result<Vec<Json>> {
        let mut steps = Vec::new();
        for stack in &self.stacks {
            let preview = PULUMI
                .json(&self.preview_arguments(stack, &["--refresh", "--show-sames"]), environment)
                .await;
            steps.extend_from_slice(items(
                &preview.with_context(|| format!("in stack {stack}"))?["steps"],
            ));
        }
        Ok(steps)
    }

    /// Every resource in the stacks' states, with where it was found.
    async fn stored(&self) -> Result<Vec<(Json, String)>> {
        let mut resources = Vec::new();
        for stack in &self.stacks {
            let state = PULUMI.json(&["stack", "export", "--stack", stack], &[]).await?;
            let stored = items(&state["deployment"]["resources"]).iter();
            resources.extend(stored.map(|resource| (resource.clone(), format!("stack {stack}"))));
        }
        Ok(resources)
    }

    fn adopted(&self) -> Result<Vec<&'static Cloud>> {
        let file = ProjectFile::read()?;
        let is_adopted = |cloud: &&Cloud| file.has_entry(cloud.upstream.pulumi_package);
        Ok(self.arguments.clouds.iter().copied().filter(is_adopted).collect())
    }
}

impl Project for PulumiProject<'_> {
    async fn check(&self, report: &mut Report) -> Result<()> {
        // A failure waits until the stacks have been examined, since they may explain it.
        let theirs = self.preview(&[]).await;
        let mut resources = self.stored().await?;
        let in_program = |step: &Json| (step["newState"].clone(), "the program".to_owned());
        resources.extend(theirs.iter().flatten().map(in_program));
        let (adopted, mut pending) = (self.adopted()?, Vec::new());
        for &cloud in &self.arguments.clouds {
            let provider = format!("pulumi:providers:{}", cloud.upstream.pulumi_package);
            let providers: Vec<_> =
                resources.iter().filter(|(resource, _)| resource["type"] == *provider).collect();
            let is_adopted = adopted.iter().any(|each| each.name == cloud.name);
            report.clouds.extend((is_adopted || !providers.is_empty()).then_some(cloud.name));
            if is_adopted || providers.is_empty() {
                continue;
            }
            for version in
                providers.iter().filter_map(|(provider, _)| provider["inputs"]["version"].as_str())
            {
                versions::require_supported(cloud, PULUMI, version, report)?;
            }
            require_served(cloud, &resources, report);
            files::require_committable(&[&launcher_path(cloud)], report);
            if let Err(error) = ProjectFile::read()?.with_entry(cloud.upstream.pulumi_package) {
                report.refuse("The project file cannot be edited safely.", error.to_string());
            }
            pending.push(cloud);
        }
        if !report.obstacles.is_empty() {
            return Ok(());
        }
        let theirs = theirs.context("the project must first preview as it is")?;
        if pending.is_empty() {
            return Ok(());
        }
        match self.preview(&attach::serve(&pending, &Realm::Real).await?).await {
            Ok(ours) => report.compare(&changes(&theirs), &changes(&ours)),
            // Functions appear in no step, so one that we lack shows here.
            Err(error) => report
                .refuse("The project does not preview under Ironbridge.", format!("{error:#}")),
        }
        Ok(())
    }

    async fn switch(&self, report: &mut Report) -> Result<()> {
        let clouds: Vec<_> = self
            .arguments
            .clouds
            .iter()
            .copied()
            .filter(|cloud| report.clouds.contains(cloud.name))
            .collect();
        let mut pending = clouds.clone();
        let adopted = self.adopted()?;
        pending.retain(|cloud| adopted.iter().all(|each| each.name != cloud.name));
        for cloud in &pending {
            launcher::protect_line_ends(Path::new(FOLDER), report)?;
            launcher::write(&launcher_path(cloud), cloud, report)?;
            let file = ProjectFile::read()?;
            file.save(&file.with_entry(cloud.upstream.pulumi_package)?, report)?;
        }
        let previews: Vec<_> =
            self.stacks.iter().map(|stack| self.preview_arguments(stack, &[])).collect();
        if let Err(error) = launcher::confirm(PULUMI, &previews, &clouds).await {
            restore(&pending, report)?;
            bail!("{error:#}\nThe project's files are as they were.");
        }
        Ok(())
    }

    async fn undo(&self, report: &mut Report) -> Result<()> {
        let mut clouds = self.arguments.clouds.clone();
        clouds.retain(|cloud| launcher_path(cloud).exists());
        report.clouds.extend(clouds.iter().map(|cloud| cloud.name));
        restore(&clouds, report)
    }
}

fn launcher_path(cloud: &Cloud) -> PathBuf {
    Path::new(FOLDER).join(format!("pulumi-resource-{}", cloud.upstream.pulumi_package))
}

fn restore(clouds: &[&Cloud], report: &mut Report) -> Result<()> {
    for cloud in clouds {
        let (file, package) = (ProjectFile::read()?, cloud.upstream.pulumi_package);
        if file.has_entry(package) {
            file.save(&file.without_entry(package)?, report)?;
        }
        report.touched(&launcher_path(cloud));
        files::remove(&launcher_path(cloud))?;
    }
    if crate::clouds().iter().all(|cloud| !launcher_path(cloud).exists()) {
        files::remove(&Path::new(FOLDER).join(".gitattributes"))?;
    }
    Ok(())
}

fn require_served(cloud: &Cloud, resources: &[(Json, String)], report: &mut Report) {
    let package = cloud.upstream.pulumi_package;
    for (resource, place) in resources.iter().filter(|(resource, _)| resource["custom"] == true) {
        let token = text(&resource["type"]);
        let is_served =
            cloud.resources.iter().any(|each| each.name.pulumi.iter().any(|ours| ours == token));
        if token.split(':').next() == Some(package) && !is_served {
            report.unserved.entry(token.to_owned()).or_default().insert(place.clone());
            let version = format!("{}-ironbridge", cloud.upstream.pulumi_version);
            report.refuse(
                format!("The project uses {package} types that Ironbridge does not serve."),
                format!(
                    "Run Ironbridge beside the Go provider instead: run `ironbridge install`, add its\n\
                     entry for {package} to Pulumi.yaml with `version: {version}`, and give\n\
                     the resources that it serves the option `version: \"{version}\"`.\n\
                     To adopt only other clouds, use --cloud."
                ),
            );
        }
    }
}

/// What a preview does to cloud objects. A provider's own record changes when we mark its secrets.
fn changes(steps: &[Json]) -> Steps {
    let mut changes = Steps::new();
    for step in steps.iter().filter(|step| !text(&step["urn"]).contains("pulumi:providers:")) {
        let action = match text(&step["op"]) {
            "same" | "refresh" | "read" => continue,
            operation if operation.contains("replace") => "replace",
            operation => operation,
        };
        changes.insert(
            text(&step["urn"]).to_owned(),
            Step { action: action.to_owned(), ..Step::default() },
        );
    }
    changes
}
