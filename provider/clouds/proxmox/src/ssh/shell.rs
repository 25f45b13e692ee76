//! Runs programs and writes files on one node.

use std::pin::pin;

use ironbridge_core::prelude::*;
use russh::client::{Handle, Msg};
use russh::{Channel, ChannelMsg};
use russh_sftp::client::SftpSession;
use russh_sftp::protocol::FileAttributes;
use tokio::io::{AsyncRead, AsyncWriteExt, BufReader, empty};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Ssh;
use super::login::Peer;

/// OpenSSH allows ten on a connection, and counts a closed one for a moment longer.
const SESSIONS: usize = 6;
/// Progress reports make output long, and only its end is wanted.
const OUTPUT_KEPT: usize = 64 << 10;
const LINES_SHOWN: usize = 10;
const SFTP_PATIENCE_SECONDS: u64 = 120;
const COPY_BUFFER: usize = 256 << 10;

pub struct Shell {
    handle: Handle<Peer>,
    /// `user@node`, for messages.
    label: String,
    forwards_agent: bool,
    is_root: bool,
    uses_sudo: bool,
    sessions: Semaphore,
}

#[derive(Default)]
struct Ended {
    status: Option<u32>,
    output: Vec<u8>,
    errors: Vec<u8>,
}

impl Shell {
    pub(super) async fn new(
        ssh: &Ssh,
        call: &Call,
        node: &str,
        handle: Handle<Peer>,
    ) -> Result<Self> {
        let mut shell = Self {
            handle,
            label: format!("{}@{node}", ssh.user()?),
            forwards_agent: ssh.forwards_agent(),
            is_root: ssh.user()? == "root",
            uses_sudo: false,
            sessions: Semaphore::new(SESSIONS),
        };
        // Without sudo a user may still write to a folder that is theirs.
        for probe in ["sudo -n /usr/sbin/pvesm apiinfo", "sudo -n /usr/sbin/qm help"] {
            if !shell.is_root && !shell.uses_sudo {
                shell.uses_sudo = shell.execute(call, probe, empty()).await?.status == Some(0);
            }
        }
        Ok(shell)
    }

    pub(super) fn is_open(&self) -> bool {
        !self.handle.is_closed()
    }

    /// Runs a program with root's rights, and gives what it printed. Each word stays one argument.
    ///
    /// If the connection breaks meanwhile, the error is uncertain.
    pub async fn run(&self, call: &Call, words: &[&str]) -> Result<String> {
        self.feed(call, words, "", empty()).await
    }

    /// Writes a file with root's rights. It has its `mode` before it has any contents.
    pub async fn write(
        &self,
        call: &Call,
        path: &str,
        mode: Option<u32>,
        contents: impl AsyncRead + Unpin,
    ) -> Result<()> {
        let tee = ["/usr/bin/tee", path];
        if let Some(mode) = mode {
            self.feed(call, &tee, " > /dev/null", empty()).await?;
            self.run(call, &["/usr/bin/chmod", &format!("{mode:o}"), path]).await?;
        }
        self.feed(call, &tee, " > /dev/null", contents).await.map(drop)
    }

    /// Like [`Shell::write`], but by SFTP and so with the user's own rights.
    pub async fn write_by_sftp(
        &self,
        call: &Call,
        path: &str,
        mode: Option<u32>,
        contents: impl AsyncRead + Unpin,
    ) -> Result<()> {
        let (channel, _turn) = self.open(call).await?;
        let write = async {
            channel.request_subsystem(true, "sftp").await?;
            let sftp = SftpSession::new(channel.into_stream()).await?;
            sftp.set_timeout(SFTP_PATIENCE_SECONDS);
            let (folder, _) = path.rsplit_once('/').unwrap_or_default();
            // It is nearly always there already. If it cannot be made, the next step says why.
            sftp.create_dir(folder).await.ok();
            let mut file = sftp.create(path).await?;
            if mode.is_some() {
                let attributes = FileAttributes { permissions: mode, ..FileAttributes::empty() };
                file.set_metadata(attributes).await?;
            }
            let mut contents = BufReader::with_capacity(COPY_BUFFER, contents);
            tokio::io::copy_buf(&mut contents, &mut file).await?;
            file.shutdown().await?;
            Ok::<_, Box<dyn std::error::Error + Send + Sync>>(sftp.close().await?)
        };
        call.waiting_for("the upload", write).await?.map_err(|error| {
            Error::new(format!("Cannot write {path} by SFTP as {}: {error}.", self.label))
                .next_step(
                    "SFTP cannot use sudo: the user must be allowed to write to that folder.",
                )
        })
    }

    async fn feed(
        &self,
        call: &Call,
        words: &[&str],
        redirection: &str,
        input: impl AsyncRead + Unpin,
    ) -> Result<String> {
        let sudo = ["sudo", "-n"].into_iter().filter(|_| self.uses_sudo);
        let command = shlex::try_join(sudo.chain(words.iter().copied()))
            .map_err(|_| Error::new("A command cannot hold a NUL character."))?;
        let ended = self.execute(call, &format!("{command}{redirection}"), input).await?;
        let label = &self.label;
        let status = ended.status.ok_or_else(|| {
            Error::new(format!("The SSH session of {label} broke during `{command}`.")).uncertain()
        })?;
        if status == 0 {
            return Ok(String::from_utf8_lossy(&ended.output).into_owned());
        }
        let said = if ended.errors.is_empty() { &ended.output } else { &ended.errors };
        let said = String::from_utf8_lossy(said);
        let lines = Vec::from_iter(said.lines());
        let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
        let error = Error::new(format!("`{command}` ended with {status} for {label}:\n{end}"));
        let lacks_rights = !self.is_root && (!self.uses_sudo || end.contains("sudo:"));
        Err(match lacks_rights {
            true => error.next_step("Let the user run that through sudo without a password."),
            false => error,
        })
    }

    async fn execute(
        &self,
        call: &Call,
        command: &str,
        input: impl AsyncRead + Unpin,
    ) -> Result<Ended> {
        let (channel, _turn) = self.open(call).await?;
        let (mut from_node, to_node) = channel.split();
        let mut send = pin!(async {
            if self.forwards_agent {
                to_node.agent_forward(false).await?;
            }
            to_node.exec(true, command).await?;
            to_node.data(input).await?;
            to_node.eof().await
        });
        // A program that fails stops reading, so its end is awaited while its input is sent.
        let exchange = async {
            let (mut ended, mut is_sent) = (Ended::default(), false);
            loop {
                let message = tokio::select! {
                    message = from_node.wait() => message,
                    sent = &mut send, if !is_sent => match sent {
                        // A file that cannot be read to its end must not pass for a whole one.
                        Err(russh::Error::IO(error)) if error.raw_os_error().is_some() => {
                            return Err(Error::new(format!("Cannot read the file: {error}.")));
                        }
                        _ => {
                            is_sent = true;
                            continue;
                        }
                    },
                };
                match message {
                    Some(ChannelMsg::Data { data }) => keep_end(&mut ended.output, &data),
                    Some(ChannelMsg::ExtendedData { data, .. }) => {
                        keep_end(&mut ended.errors, &data)
                    }
                    Some(ChannelMsg::ExitStatus { exit_status }) => {
                        ended.status = Some(exit_status)
                    }
                    Some(ChannelMsg::Failure) => {
                        return Err(Error::new(format!("{} may not run commands.", self.label)));
                    }
                    Some(ChannelMsg::Close) | None => return Ok(ended),
                    Some(_) => {}
                }
            }
        };
        let ended = call.waiting_for(&format!("a command of {}", self.label), exchange).await;
        to_node.close().await.ok();
        ended?
    }

    async fn open(&self, call: &Call) -> Result<(Channel<Msg>, SemaphorePermit<'_>)> {
        let open = async {
            let turn = self.sessions.acquire().await.map_err(Error::new)?;
            let channel = self.handle.channel_open_session().await.map_err(|error| {
                Error::new(format!("Cannot open an SSH session as {}: {error}.", self.label))
                    .transient()
            })?;
            Ok((channel, turn))
        };
        call.waiting_for("an SSH session", open).await?
    }
}

fn keep_end(kept: &mut Vec<u8>, more: &[u8]) {
    kept.extend_from_slice(more);
    kept.drain(..kept.len().saturating_sub(OUTPUT_KEPT));
}
