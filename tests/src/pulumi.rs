//! A Pulumi project with one stack, whose state lies in a folder of its own.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::{Run, World, items, programs, read_file, write_file};

const STACK: &str = "test";

pub struct Pulumi<'a> {
    pub folder: PathBuf,
    /// Whether commands run under `ironbridge sandbox --`.
    pub under_sandbox: bool,
    /// Further variables for every command, such as a language host needs.
    pub variables: BTreeMap<String, OsString>,
    /// The folder of the provider's binary. With `None`, Pulumi looks where it does by itself.
    pub plugin: Option<PathBuf>,
    world: &'a World,
    backend: PathBuf,
    has_stack: Cell<bool>,
}

impl<'a> Pulumi<'a> {
    /// An empty project that gets Ironbridge for the world's cloud.
    pub fn new(world: &'a World) -> Self {
        let mut project = Self {
            folder: world.new_folder("project"),
            under_sandbox: false,
            variables: BTreeMap::new(),
            plugin: None,
            world,
            backend: world.new_folder("backend"),
            has_stack: Cell::new(false),
        };
        project.use_binary(&programs::ironbridge());
        project
    }

    /// Makes the next [`Pulumi::write`] name another binary as the provider.
    pub fn use_binary(&mut self, binary: &Path) {
        let folder = self.world.new_folder("plugin");
        let name = format!("pulumi-resource-{}", self.world.cloud.upstream.pulumi_package);
        symlink(binary, folder.join(name)).expect("the folder is new");
        self.plugin = Some(folder);
    }

    /// Replaces `Pulumi.yaml` with `project`, adding what it lacks of a name, the YAML runtime and
    /// the plugin. For another language, give a `runtime` and put the program in the folder.
    pub fn write(&self, project: &Json) {
        let mut whole = json!({ "name": "project", "runtime": "yaml" });
        if let Some(path) = &self.plugin {
            let name = self.world.cloud.upstream.pulumi_package;
            whole["plugins"] = json!({ "providers": [{ "name": name, "path": path }] });
        }
        for (key, value) in project.as_object().expect("a project is an object") {
            whole[key] = value.clone();
        }
        write_file(&self.folder.join("Pulumi.yaml"), format!("{whole:#}"));
    }

    /// The engine with these arguments, for a test that starts it in its own way.
    #[track_caller]
    pub fn command(&self, arguments: &[&str]) -> Command {
        if !self.has_stack.replace(true) {
            self.run(&["stack", "init", STACK]).succeeded();
        }
        let mut command = self.world.engine("pulumi", self.under_sandbox);
        command
            .args(["--non-interactive", "--color=never"])
            .args(arguments)
            .current_dir(&self.folder)
            .env("PULUMI_BACKEND_URL", format!("file://{}", self.backend.display()))
            .env("PULUMI_CONFIG_PASSPHRASE", "test")
            .env("PULUMI_SKIP_UPDATE_CHECK", "1")
            .env("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true")
            // Unlocks `--event-log`.
            .env("PULUMI_DEBUG_COMMANDS", "true")
            .envs(&self.variables);
        command
    }

    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(arguments))
    }

    /// Runs a command that takes steps, such as `up`, and requires success.
    #[track_caller]
    pub fn deploy(&self, arguments: &[&str]) -> Deployment {
        let log = self.backend.join("events.jsonl");
        let mut command = self.command(arguments);
        command.arg("--event-log").arg(&log);
        let run = Run::of(command).succeeded();
        let events = read_file(&log);
        let events = events.lines().map(|line| serde_json::from_str(line).expect("it is JSON"));
        let steps = events.map(|mut event: Json| event["resourcePreEvent"]["metadata"].take());
        Deployment { steps: steps.filter(is_cloud_object).collect(), run }
    }

    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn try_up(&self) -> Run {
        self.run(&["up", "--yes", "--skip-preview"])
    }

    #[track_caller]
    pub fn up(&self) -> Deployment {
        self.deploy(&["up", "--yes", "--skip-preview"])
    }

    #[track_caller]
    pub fn preview(&self) -> Deployment {
        self.deploy(&["preview", "--diff"])
    }

    /// Requires that neither a refresh nor the program would change anything.
    #[track_caller]
    pub fn expect_no_changes(&self) -> Run {
        self.deploy(&["preview", "--diff", "--refresh", "--expect-no-changes"]).expect(&[]).run
    }

    #[track_caller]
    pub fn refresh(&self) -> Deployment {
        self.deploy(&["refresh", "--yes", "--skip-preview"])
    }

    /// Runs `pulumi import`, whose output holds the code for the resource.
    #[track_caller]
    pub fn import(&self, token: &str, name: &str, id: &str) -> Deployment {
        self.deploy(&["import", "--yes", "--skip-preview", "--protect=false", token, name, id])
    }

    #[track_caller]
    pub fn destroy(&self) -> Deployment {
        self.deploy(&["destroy", "--yes", "--skip-preview"])
    }

    /// The stack as `pulumi stack export` gives it, with its secrets encrypted.
    #[track_caller]
    pub fn export(&self) -> Json {
        self.run(&["stack", "export"]).json()
    }

    /// Each cloud object of the exported stack by its name, with `id`, `inputs` and `outputs`.
    #[track_caller]
    pub fn state(&self) -> BTreeMap<String, Json> {
        let stack = self.export();
        let objects = items(&stack["deployment"]["resources"]).iter();
        let objects = objects.filter(|resource| is_cloud_object(resource));
        objects.map(|object| (name_of(object).to_owned(), object.clone())).collect()
    }

    /// The program's outputs, with secrets in clear.
    #[track_caller]
    pub fn outputs(&self) -> Json {
        self.run(&["stack", "output", "--json", "--show-secrets"]).json()
    }
}

/// What a command did, or in a preview would do, to cloud objects.
pub struct Deployment {
    /// The engine's record of each step, in order: `op`, `urn`, `old`, `new`, `detailedDiff`.
    pub steps: Vec<Json>,
    pub run: Run,
}

impl Deployment {
    /// The name and operation of each step that changes something, in order. A replacement is
    /// three: `create-replacement`, `replace` and `delete-replaced`.
    pub fn operations(&self) -> Vec<(&str, &str)> {
        let all = self.steps.iter().filter_map(|step| Some((name_of(step), step["op"].as_str()?)));
        all.filter(|(_, operation)| !["same", "refresh"].contains(operation)).collect()
    }

    /// Requires exactly these [`Deployment::operations`]. Their order counts within one resource
    /// only, since the engine runs resources in parallel.
    #[track_caller]
    pub fn expect(self, operations: &[(&str, &str)]) -> Self {
        let [actual, expected] = [self.operations(), operations.to_vec()].map(|mut operations| {
            operations.sort_by_key(|(name, _)| *name);
            operations
        });
        assert_eq!(actual, expected, "in {}", self.run);
        self
    }
}

/// Tells a resource or step from the stack itself and from providers.
fn is_cloud_object(resource: &Json) -> bool {
    resource["type"].as_str().is_some_and(|token| !token.starts_with("pulumi:"))
}

fn name_of(resource: &Json) -> &str {
    resource["urn"].as_str().and_then(|urn| urn.rsplit("::").next()).unwrap_or_default()
}
