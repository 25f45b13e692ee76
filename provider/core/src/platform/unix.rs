//! Linux and macOS.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{ExitStatusExt, parent_id};
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::process::Child;
use tokio::signal::unix::{self, SignalKind};

use super::Stop;

/// The signals that ask a process to stop. Once caught, they no longer end this one.
pub struct StopSignals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
}

impl StopSignals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self {
            interrupt: unix::signal(SignalKind::interrupt())?,
            terminate: unix::signal(SignalKind::terminate())?,
        })
    }

    pub async fn next(&mut self) -> Stop {
        tokio::select! {
            _ = self.interrupt.recv() => Stop::Interrupt,
            _ = self.terminate.recv() => Stop::Terminate,
        }
    }
}

/// Asks a child to stop in good order.
pub fn terminate(child: &mut Child) {
    if let Some(pid) = child.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
        // It may have ended just now.
        let _ = kill_process(pid, Signal::TERM);
    }
}

/// Ends when the process that is our parent now has gone. A killed engine cannot tell us.
pub fn parent_exit() -> impl Future<Output = ()> {
    let parent = parent_id();
    async move {
        while parent_id() == parent {
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }
}

/// A child's status as a shell would report it.
pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code().or(status.signal().map(|signal| 128 + signal))
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
}

/// A socket in a folder that only this user can enter, removed on drop.
pub struct LocalListener {
    pub address: String,
    listener: UnixListener,
    _folder: TempDir,
}

impl LocalListener {
    /// The kind of address, in Go's words.
    pub const NETWORK: &str = "unix";

    pub fn bind() -> io::Result<Self> {
        let private = PermissionsExt::from_mode(0o700);
        let folder = tempfile::Builder::new().prefix("ib").permissions(private).tempdir()?;
        let address = folder.path().join("s").display().to_string();
        let listener = UnixListener::bind(&address).map_err(|error| {
            let reason = format!("cannot listen at {address}: {error}; try a shorter TMPDIR");
            io::Error::new(error.kind(), reason)
        })?;
        Ok(Self { address, listener, _folder: folder })
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        Ok(self.listener.accept().await?.0)
    }
}
