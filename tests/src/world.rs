//! What one test runs in: a cloud's back end, a temporary folder and an empty home.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ironbridge_core::{Cloud, Value};
use ironbridge_sandbox::{Options, Sandbox};
use tempfile::TempDir;

use crate::{Tier, block_on, isolation, programs, proxmox_api};

pub struct World {
    pub cloud: &'static Cloud,
    /// The endpoint and credentials that every command gets. Nothing else is inherited but `PATH`.
    pub variables: BTreeMap<String, String>,
    /// The provider's settings for a real cloud, which [`Direct`](crate::Direct) uses in place of
    /// `variables`.
    pub(crate) live_settings: Option<Value>,
    sandbox: Option<Arc<Sandbox>>,
    root: TempDir,
    checks_requests: AtomicBool,
}

/// Fails the test if anything was sent to Proxmox that its own API schema does not allow.
impl Drop for World {
    fn drop(&mut self) {
        if !*self.checks_requests.get_mut() || std::thread::panicking() {
            return;
        }
        let mut requests = self.sandbox.as_deref().map(Sandbox::requests).unwrap_or_default();
        let logged = fs::read_to_string(self.request_log()).unwrap_or_default();
        requests.extend(logged.lines().map(|line| serde_json::from_str(line).expect("it is JSON")));
        let misfits = proxmox_api::misfits(&requests);
        assert!(misfits.is_empty(), "Proxmox's API schema does not allow {misfits:#?}");
    }
}

impl World {
    /// A world with a sandbox of its own.
    pub fn new(cloud: &'static Cloud) -> Self {
        Self::with_sandbox(cloud, Options::default())
    }

    pub fn with_sandbox(cloud: &'static Cloud, options: Options) -> Self {
        let sandbox = block_on(Sandbox::start(options)).expect("cannot start the sandbox");
        let variables = sandbox.variables();
        let mut world = Self::reaching(cloud, variables);
        world.sandbox = Some(Arc::new(sandbox));
        world
    }

    /// A world whose back end runs elsewhere, such as a lab or `ironbridge sandbox serve`.
    pub fn reaching(cloud: &'static Cloud, variables: BTreeMap<String, String>) -> Self {
        // The name is short because providers put their sockets below it.
        let root = TempDir::with_prefix("ib").expect("cannot make a temporary folder");
        let checks_requests = AtomicBool::new(programs::reference().is_some());
        let world =
            Self { cloud, variables, live_settings: None, sandbox: None, root, checks_requests };
        for folder in [world.home(), world.root.path().join("tmp")] {
            fs::create_dir(folder).expect("the folder is new");
        }
        world
    }

    #[track_caller]
    pub fn sandbox(&self) -> &Sandbox {
        self.sandbox.as_ref().expect("this world has no sandbox")
    }

    /// For a test that sends Proxmox what its API schema does not allow, on purpose.
    pub fn allow_misfits(&self) {
        self.checks_requests.store(false, Ordering::SeqCst);
    }

    /// Where the sandboxes that commands start for themselves write their requests.
    fn request_log(&self) -> PathBuf {
        self.root.path().join("requests.jsonl")
    }

    pub fn shared_sandbox(&self) -> Option<Arc<Sandbox>> {
        self.sandbox.clone()
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A new, empty folder that goes when the world does.
    pub fn new_folder(&self, prefix: &str) -> PathBuf {
        TempDir::with_prefix_in(prefix, &self.root).expect("cannot make a folder").keep()
    }

    /// A command that sees this world only.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.home())
            .env_clear()
            .env("PATH", programs::search_path())
            .env("HOME", self.home())
            // Pulumi asks the system for the home folder, not the environment.
            .env("PULUMI_HOME", self.home().join(".pulumi"))
            .env("TMPDIR", self.root.path().join("tmp"))
            .env("USER", "tester")
            .env("CHECKPOINT_DISABLE", "1")
            .envs(isolation::variables())
            .envs(&self.variables);
        command
    }

    /// The binary under test, with arguments.
    pub fn ironbridge(&self, arguments: &[&str]) -> Command {
        if let ["sandbox", "--", "terraform" | "tofu" | "pulumi", ..] = arguments {
            Tier::Engines.assert_available();
        }
        let mut command = self.command(programs::ironbridge());
        match arguments {
            ["sandbox", rest @ ..] if rest.contains(&"--") && !rest.contains(&"--log") => {
                command.args(["sandbox", "--log"]).arg(self.request_log()).args(rest)
            }
            _ => command.args(arguments),
        };
        command
    }

    /// An engine, run directly or else under `ironbridge sandbox --`.
    pub(crate) fn engine(&self, program: &str, under_sandbox: bool) -> Command {
        Tier::Engines.assert_available();
        match under_sandbox {
            true => self.ironbridge(&[
                "sandbox",
                "--proxmox-login=least-privilege-token",
                "--",
                program,
            ]),
            false => self.command(program),
        }
    }
}

/// Writes a file, with any folders that lead to it.
#[track_caller]
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().expect("a file is in a folder"))
        .and_then(|()| fs::write(path, contents))
        .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
}

#[track_caller]
pub fn read_file(path: &Path) -> String {
    fs::read_to_string(path)
        .unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

/// Copies a project's files, without what engines and package managers have left in it.
#[track_caller]
pub fn copy_project(from: &Path, to: &Path) {
    let entries = fs::read_dir(from);
    for entry in entries.unwrap_or_else(|error| panic!("{}: {error}", from.display())) {
        let entry = entry.expect("the folder is readable");
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.contains(".tfstate") || name == "node_modules" {
            continue;
        }
        match entry.path().is_dir() {
            true => copy_project(&entry.path(), &to.join(name)),
            false => write_file(&to.join(name), fs::read(entry.path()).expect("it is readable")),
        }
    }
}

/// Requires that a generated file in the repository holds `contents`, which with
/// `IRONBRIDGE_BLESS=1` it is first made to.
#[track_caller]
pub fn expect_current(path: &str, contents: &str) {
    let file = programs::repository().join(path);
    if programs::is_on("IRONBRIDGE_BLESS") {
        write_file(&file, contents);
    }
    let is_current = fs::read_to_string(&file).is_ok_and(|stored| stored == contents);
    assert!(is_current, "{path} is stale or missing: run this test with IRONBRIDGE_BLESS=1");
}
