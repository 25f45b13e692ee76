//! A project folder that Terraform or OpenTofu runs.
//!
//! The provider comes from a mirror of the project's own, under upstream's address, and the engine
//! starts it as it does for users.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value as Json, json};

use crate::{Run, World, copy_project, programs, read_file, write_file};

const REGISTRY_HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];
/// Meets any lower bound that a configuration sets.
const MIRRORED_VERSION: &str = "99.0.0";
const REQUIREMENTS: &str = "required_providers.tf.json";
const SAVED_PLAN: &str = "saved.tfplan";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cli {
    Terraform,
    Tofu,
}

impl Cli {
    pub const BOTH: [Self; 2] = [Self::Terraform, Self::Tofu];

    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
        }
    }
}

pub struct Terraform<'a> {
    pub folder: PathBuf,
    /// Whether commands run under `ironbridge sandbox --`.
    pub under_sandbox: bool,
    world: &'a World,
    cli: Cli,
    /// Holds the CLI's configuration and the mirror.
    installation: PathBuf,
    is_initialised: Cell<bool>,
}

impl<'a> Terraform<'a> {
    /// An empty project that requires the world's cloud, and gets Ironbridge for it.
    pub fn new(world: &'a World, cli: Cli) -> Self {
        let project = Self {
            folder: world.new_folder("project"),
            under_sandbox: false,
            world,
            cli,
            installation: world.new_folder("installation"),
            is_initialised: Cell::new(false),
        };
        let mirror = project.installation.join("mirror");
        write_file(
            &project.installation.join("cli.tfrc"),
            format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n"),
        );
        let required = json!({ world.cloud.name: { "source": world.cloud.upstream.source } });
        let requirements = json!({ "terraform": { "required_providers": required } });
        write_file(&project.folder.join(REQUIREMENTS), requirements.to_string());
        project.switch_to_ours();
        project
    }

    /// Replaces `main.tf`, which needs no `required_providers`.
    pub fn write(&self, hcl: &str) {
        write_file(&self.folder.join("main.tf"), hcl);
    }

    /// Replaces `main.tf.json`, which needs no `required_providers`.
    pub fn write_json(&self, config: &Json) {
        write_file(&self.folder.join("main.tf.json"), format!("{config:#}"));
    }

    /// Takes a whole configuration, with its own `required_providers`, from a folder.
    pub fn copy_from(&self, folder: &Path) {
        let _ = fs::remove_file(self.folder.join(REQUIREMENTS));
        copy_project(folder, &self.folder);
        self.is_initialised.set(false);
    }

    /// Installs Ironbridge by a launcher, which spares the engine hashing the whole binary.
    pub fn switch_to_ours(&self) {
        let (binary, cloud) = (programs::ironbridge(), self.world.cloud.name);
        let launcher = format!("#!/bin/sh\nexec {binary:?} provider {cloud}\n");
        self.install(|path| {
            fs::write(path, &launcher)?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755))
        });
    }

    /// Installs the upstream provider. Use it in a trial made by [`crate::with_peer`].
    pub fn switch_to_peer(&self) {
        self.switch_to_binary(&programs::peer(self.world.cloud).expect("there is no peer"));
    }

    /// Installs a link to any binary, under the provider's file name.
    pub fn switch_to_binary(&self, binary: &Path) {
        self.install(|path| symlink(binary, path));
    }

    /// Installs a launcher with its binary beside it, so that the engine hashes both.
    pub fn switch_to_launcher_of(&self, launcher: &Path, binary: &Path) {
        self.install(|path| {
            symlink(launcher, path).and(symlink(binary, path.with_file_name("binary")))
        });
    }

    fn install(&self, make: impl Fn(&Path) -> std::io::Result<()>) {
        let (cloud, mirror) = (self.world.cloud, self.installation.join("mirror"));
        // With its lock and its copy in place, the engine would keep the other provider.
        let _ = fs::remove_dir_all(&mirror);
        let _ = fs::remove_dir_all(self.folder.join(".terraform"));
        let _ = fs::remove_file(self.folder.join(".terraform.lock.hcl"));
        for host in REGISTRY_HOSTS {
            let package = mirror.join(host).join(cloud.upstream.source).join(MIRRORED_VERSION);
            let folder = package.join(ironbridge_core::platform::engine_name());
            let file = format!("terraform-provider-{}_v{MIRRORED_VERSION}", cloud.name);
            fs::create_dir_all(&folder).and_then(|()| make(&folder.join(file))).expect("it is new");
        }
        self.is_initialised.set(false);
    }

    /// Other commands call this themselves when it is due.
    #[track_caller]
    pub fn init(&self) -> Run {
        self.is_initialised.set(true);
        self.run(&["init"]).succeeded()
    }

    /// The engine with these arguments, for a test that starts it in its own way.
    #[track_caller]
    pub fn command(&self, arguments: &[&str]) -> Command {
        if !self.is_initialised.get() {
            self.init();
        }
        let mut command = self.world.engine(self.cli.program(), self.under_sandbox);
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env("TF_CLI_CONFIG_FILE", self.installation.join("cli.tfrc"))
            .env("TF_CLI_ARGS", "-no-color")
            .env("TF_INPUT", "0")
            .env("TF_IN_AUTOMATION", "1");
        if arguments.first() == Some(&"state") {
            // Its subcommands take no `-no-color` in that place.
            command.env_remove("TF_CLI_ARGS");
        }
        command
    }

    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(arguments))
    }

    #[track_caller]
    pub fn plan(&self) -> Plan {
        self.plan_with(&[])
    }

    /// Plans with further options, such as `-refresh=false`.
    #[track_caller]
    pub fn plan_with(&self, options: &[&str]) -> Plan {
        let run = self.run(&[&["plan", "-out", SAVED_PLAN], options].concat()).succeeded();
        Plan { json: self.run(&["show", "-json", SAVED_PLAN]).json(), run }
    }

    /// Requires an empty plan.
    #[track_caller]
    pub fn expect_no_changes(&self) -> Run {
        self.run(&["plan", "-detailed-exitcode"]).succeeded()
    }

    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn try_apply(&self) -> Run {
        self.run(&["apply", "-auto-approve"])
    }

    #[track_caller]
    pub fn apply(&self) -> Run {
        self.try_apply().succeeded()
    }

    /// Carries out the last [`Terraform::plan`].
    #[track_caller]
    pub fn apply_plan(&self) -> Run {
        self.run(&["apply", SAVED_PLAN]).succeeded()
    }

    #[track_caller]
    pub fn import(&self, address: &str, id: &str) -> Run {
        self.run(&["import", address, id]).succeeded()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.run(&["destroy", "-auto-approve"]).succeeded()
    }

    pub fn state_file(&self) -> PathBuf {
        self.folder.join("terraform.tfstate")
    }

    /// The attributes of each object and data source in state, by address.
    pub fn state(&self) -> BTreeMap<String, Json> {
        let mut objects = BTreeMap::new();
        for resource in items(&self.stored()["resources"]) {
            let mode = (resource["mode"] == "data").then_some("data");
            let [module, kind, name] = ["module", "type", "name"].map(|key| resource[key].as_str());
            let address = [module, mode, kind, name].into_iter().flatten().collect::<Vec<_>>();
            for instance in items(&resource["instances"]) {
                let index = instance.get("index_key").map_or(String::new(), |at| format!("[{at}]"));
                objects.insert(address.join(".") + &index, instance["attributes"].clone());
            }
        }
        objects
    }

    pub fn output(&self, name: &str) -> Json {
        self.stored()["outputs"][name]["value"].clone()
    }

    fn stored(&self) -> Json {
        let text = self.state_file().exists().then(|| read_file(&self.state_file()));
        let text = text.filter(|text| !text.is_empty());
        text.map_or(Json::Null, |text| serde_json::from_str(&text).expect("state is JSON"))
    }
}

pub struct Plan {
    /// As `show -json` gives it.
    pub json: Json,
    /// The plan as the user saw it.
    pub run: Run,
}

impl Plan {
    /// The `change` of each address: `actions`, `before`, `after`, `after_unknown` and so on.
    pub fn changes(&self) -> BTreeMap<&str, &Json> {
        let changes = items(&self.json["resource_changes"]).iter();
        changes.filter_map(|each| Some((each["address"].as_str()?, &each["change"]))).collect()
    }

    /// What happens to each address that is touched: `create`, `update`, `replace`, `delete`, or
    /// `import` for an import that changes nothing.
    pub fn actions(&self) -> BTreeMap<&str, &str> {
        let actions = self.changes().into_iter().filter_map(|(address, change)| {
            let action = match items(&change["actions"]) {
                [_, _] => "replace",
                [only] if only == "no-op" => change.get("importing").map(|_| "import")?,
                other => other.first()?.as_str()?,
            };
            Some((address, action))
        });
        actions.collect()
    }

    /// Requires exactly these [`Plan::actions`].
    #[track_caller]
    pub fn expect(self, actions: &[(&str, &str)]) -> Self {
        assert_eq!(self.actions(), actions.iter().copied().collect(), "in {}", self.run);
        self
    }
}

/// The elements of a JSON array; none for anything else.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}
