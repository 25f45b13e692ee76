//! The nodes' SSH servers, behind one SOCKS5 proxy: clients take a node's address from the API and
//! assume port 22, and a proxy is the one setting that leads all of that to loopback.
//!
//! Any user logs in with the cluster's password or with any key.

mod programs;
mod sftp;
mod shell;
mod socks;
mod syntax;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use http::Method;
use russh::{
    Channel, ChannelMsg,
    keys::{PrivateKey, ssh_key::private::Ed25519Keypair},
    server::{Auth, ChannelOpenHandle, Config, Handle, Handler, Msg, Session, VerifiedPublicKey},
};
use tokio::net::TcpStream;

use self::programs::{Input, Login};
use super::{
    PASSWORD, Proxmox, USERNAME,
    error::{Result, fail},
};
use crate::server::Server;

/// The same at every start, since clients record a host's key. It protects nothing.
const HOST_KEY_SEED: &[u8; 32] = b"the Ironbridge sandbox's SSH key";

/// The upstream provider's variables that lead it to the proxy at `address`, with a login.
pub fn variables(address: SocketAddr) -> [(String, String); 3] {
    [
        ("PROXMOX_VE_SSH_SOCKS5_SERVER".into(), address.to_string()),
        ("PROXMOX_VE_SSH_USERNAME".into(), "root".into()),
        ("PROXMOX_VE_SSH_PASSWORD".into(), PASSWORD.into()),
    ]
}

impl Proxmox {
    pub async fn serve_ssh(self: &Arc<Self>, server: &Server) -> anyhow::Result<()> {
        let proxmox = self.clone();
        let address = server.serve_sockets(move |socket| serve(proxmox.clone(), socket)).await?;
        self.ssh_proxy.get_or_init(|| address);
        Ok(())
    }

    /// Sets one option through the API, as Proxmox's command-line tools do.
    async fn put_as_root(&self, path: &str, option: &str, value: &str) -> Result<()> {
        let sent = [(option.to_owned(), vec![value.to_owned()])].into();
        let reply = self.execute(self.dispatch_as(USERNAME, &Method::PUT, path, sent)).await;
        if !reply.status.is_success() {
            fail!("{}", String::from_utf8_lossy(&reply.body));
        }
        Ok(())
    }
}

async fn serve(proxmox: Arc<Proxmox>, mut socket: TcpStream) -> anyhow::Result<()> {
    socket.set_nodelay(true)?;
    let node =
        socks::accept(&mut socket, |host| proxmox.cluster.read(|it| it.node_at(host))).await?;
    let mut config = Config::default();
    config.keys = vec![PrivateKey::from(Ed25519Keypair::from_seed(HOST_KEY_SEED))];
    config.auth_rejection_time = Duration::ZERO;
    let login = Login { proxmox, node, is_root: false };
    russh::server::run_stream(Arc::new(config), socket, login).await?.await
}

impl Login {
    fn accept(&mut self, user: &str) -> Auth {
        self.is_root = user == "root";
        Auth::Accept
    }

    /// Serves the one command or subsystem of a session.
    async fn serve(self, mut channel: Channel<Msg>, server: Handle) -> Option<()> {
        let id = channel.id();
        let line = loop {
            match channel.wait().await? {
                ChannelMsg::Exec { command, .. } => {
                    break String::from_utf8_lossy(&command).into_owned();
                }
                ChannelMsg::RequestSubsystem { name, .. } if name == "sftp" => {
                    server.channel_success(id).await.ok()?;
                    russh_sftp::server::run(channel.into_stream(), sftp::Sftp::new(self)).await;
                    return None;
                }
                ChannelMsg::RequestShell { .. } | ChannelMsg::RequestSubsystem { .. } => {
                    server.channel_failure(id).await.ok()?;
                }
                _ => {}
            }
        };
        server.channel_success(id).await.ok()?;
        let (input, client) = channel.split();
        let run = move || shell::Shell::new(&self).interpret(&line, &mut Input::Client(input));
        let ran = tokio::task::spawn_blocking(run).await.ok()?;
        client.data(ran.output.as_bytes()).await.ok()?;
        client.extended_data(1, ran.errors.as_bytes()).await.ok()?;
        client.exit_status(ran.status).await.ok()?;
        client.eof().await.ok()?;
        client.close().await.ok()
    }
}

impl Handler for Login {
    type Error = anyhow::Error;

    async fn auth_password(&mut self, user: &str, password: &str) -> anyhow::Result<Auth> {
        Ok(if password == PASSWORD { self.accept(user) } else { Auth::reject() })
    }

    async fn auth_publickey(
        &mut self,
        user: &str,
        _: VerifiedPublicKey<'_>,
    ) -> anyhow::Result<Auth> {
        Ok(self.accept(user))
    }

    async fn channel_open_session(
        &mut self,
        channel: Channel<Msg>,
        reply: ChannelOpenHandle,
        session: &mut Session,
    ) -> anyhow::Result<()> {
        reply.accept().await;
        tokio::spawn(self.clone().serve(channel, session.handle()));
        Ok(())
    }
}
