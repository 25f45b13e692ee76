//! Windows, by what the standard library and tokio offer everywhere.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::ExitStatus;

use tokio::net::{TcpListener, TcpStream};
use tokio::process::Child;
use tokio::sync::mpsc;

use super::Stop;

/// Ctrl-C. Once caught, it no longer ends this process.
pub struct StopSignals(mpsc::UnboundedReceiver<()>);

impl StopSignals {
    pub fn catch() -> io::Result<Self> {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while tokio::signal::ctrl_c().await.is_ok() && sender.send(()).is_ok() {}
        });
        Ok(Self(receiver))
    }

    pub async fn next(&mut self) -> Stop {
        match self.0.recv().await {
            Some(()) => Stop::Interrupt,
            None => std::future::pending().await,
        }
    }
}

/// There is no way to ask here.
pub fn terminate(child: &mut Child) {
    // It may have ended just now.
    let _ = child.start_kill();
}

/// Never ends, so here a killed engine leaves the provider running, as it does the Go providers.
pub fn parent_exit() -> impl Future<Output = ()> {
    std::future::pending()
}

pub fn exit_code(status: ExitStatus) -> Option<i32> {
    status.code()
}

/// Files here take their access rights from their folder.
pub fn set_mode(_path: &Path, _mode: u32) -> io::Result<()> {
    Ok(())
}

/// A free port on loopback.
pub struct LocalListener {
    pub address: String,
    listener: TcpListener,
}

impl LocalListener {
    /// The kind of address, in Go's words.
    pub const NETWORK: &str = "tcp";

    pub fn bind() -> io::Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            address: listener.local_addr()?.to_string(),
            listener: TcpListener::from_std(listener)?,
        })
    }

    pub async fn accept(&self) -> io::Result<TcpStream> {
        let (stream, _) = self.listener.accept().await?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}
