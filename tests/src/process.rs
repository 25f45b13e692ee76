//! Runs commands. Every check that fails here shows the command and all that it printed.

use std::fmt;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value as Json;
use tempfile::NamedTempFile;

use crate::wait_for;

/// A command that has ended.
#[derive(Clone)]
pub struct Run {
    command: String,
    /// `None` while the command still runs.
    status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs the command to its end, whether it succeeds or not.
    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn of(command: Command) -> Self {
        Running::start(command).finish()
    }

    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert!(self.is_success(), "expected success of {self}");
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(!self.is_success(), "expected failure of {self}");
        self
    }

    /// Whether either stream holds `text`, however the engine wrapped its lines.
    pub fn mentions(&self, text: &str) -> bool {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        [&self.stdout, &self.stderr].iter().any(|said| unwrapped(said).contains(&unwrapped(text)))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.mentions(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.mentions(text), "did not expect {text:?} from {self}");
        self
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn json(self) -> Json {
        let run = self.succeeded();
        serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error} in {run}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = self.status.map_or("still running".to_owned(), |status| status.to_string());
        write!(f, "`{}` ({status}):\n{}{}", self.command, self.stdout, self.stderr)
    }
}

/// A command in a process group of its own, as a shell would start it. The whole group is killed
/// if the test gives up on it.
pub struct Running {
    command: String,
    child: Child,
    /// Files, since a pipe would stay open for as long as an orphaned provider lives.
    streams: [NamedTempFile; 2],
}

impl Running {
    #[track_caller]
    pub fn start(mut command: Command) -> Self {
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let streams = [(); 2].map(|()| NamedTempFile::new().expect("cannot make a file"));
        let [stdout, stderr] = streams.each_ref().map(|file| file.reopen().expect("it is open"));
        match command.stdin(Stdio::null()).stdout(stdout).stderr(stderr).process_group(0).spawn() {
            Ok(child) => Self { command: line, child, streams },
            Err(error) => panic!("cannot start `{line}`: {error}"),
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits until `happened` says so, given the output so far. The command must not end first.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut happened: impl FnMut(&Run) -> bool) {
        let outcome = wait_for(|| {
            let run = self.so_far();
            if happened(&run) { Some(true) } else { run.status.map(|_| false) }
        });
        assert!(outcome == Some(true), "waited in vain for {what} from {}", self.so_far());
    }

    /// Does what Ctrl-C does: SIGINT to every process of the group.
    pub fn interrupt(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).expect("the group exists");
    }

    /// Sends SIGKILL to the command alone, and not to what it started.
    pub fn kill(&mut self) {
        self.child.kill().expect("it is our child");
    }

    #[must_use = "check it with `succeeded` or `failed`"]
    #[track_caller]
    pub fn finish(mut self) -> Run {
        let ended = wait_for(|| self.status());
        assert!(ended.is_some(), "gave up on {}", self.so_far());
        self.so_far()
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().expect("it is our child")
    }

    fn so_far(&mut self) -> Run {
        let status = self.status();
        let [stdout, stderr] = self.streams.each_ref().map(|file| {
            String::from_utf8_lossy(&fs::read(file).expect("the file is ours")).into_owned()
        });
        Run { command: self.command.clone(), status, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.status().is_none() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
