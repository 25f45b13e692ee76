//! Reaches a node's shell, for the few things that the API cannot do.
//!
//! Programs are run by the paths and with the arguments that upstream's advice on `sudoers` allows.

mod address;
mod disk;
mod known_hosts;
mod login;
mod settings;
mod shell;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;

use ironbridge_core::Realm;
use ironbridge_core::prelude::*;
use tokio::sync::Mutex;

use self::address::Address;
pub use self::settings::SshSettings;
use self::shell::Shell;
use crate::client::Client;
use crate::settings::Settings;

/// A node's connection, which every call shares.
type Slot = Arc<Mutex<Option<Arc<Shell>>>>;

pub struct Ssh {
    settings: SshSettings,
    in_sandbox: bool,
    nodes: Mutex<HashMap<String, Slot>>,
}

impl Ssh {
    pub fn new(provider: &Settings, realm: &Realm) -> Result<Self> {
        let mut settings = provider.ssh.clone().unwrap_or_default();
        if provider.api_token.is_none() && provider.auth_ticket.is_none() {
            let user = provider.username.as_ref().and_then(|name| name.split('@').next());
            settings.username = settings.username.or(user.map(str::to_owned));
            settings.password = settings.password.or(provider.password.clone());
        }
        let has_proxy_login =
            settings.socks5_username.is_some() || settings.socks5_password.is_some();
        if has_proxy_login && settings.socks5_server.is_none() {
            let reason = "There is a user or password for a SOCKS5 proxy, but no `socks5_server`.";
            return Err(Error::new(reason).at("ssh"));
        }
        if realm.is_sandbox() {
            (settings.agent, settings.agent_forwarding) = (None, None);
        }
        Ok(Self { settings, in_sandbox: realm.is_sandbox(), nodes: Mutex::default() })
    }

    fn user(&self) -> Result<&str> {
        self.settings.username.as_deref().ok_or_else(|| {
            Error::new("This needs SSH access to the node, and there is no user name for it.")
                .next_step(
                    "Set `username` in the provider's `ssh` block, or PROXMOX_VE_SSH_USERNAME.",
                )
        })
    }

    fn forwards_agent(&self) -> bool {
        self.settings.agent_forwarding.unwrap_or_default()
    }

    /// The simulated nodes are all behind the sandbox's own proxy.
    fn check_realm(&self) -> Result<()> {
        let proxy = self.settings.socks5_server.as_ref().and_then(|proxy| proxy.parse().ok());
        match self.in_sandbox && !proxy.is_some_and(|proxy: SocketAddr| proxy.ip().is_loopback()) {
            true => Err(Error::new("That SSH connection would leave the sandbox.")),
            false => Ok(()),
        }
    }
}

impl Client {
    /// The shell of `node`. It is logged in to at first need, and again if the connection has ended.
    pub fn shell<'r>(&'r self, call: &'r Call, node: &'r str) -> Pending<'r, Arc<Shell>> {
        Box::pin(async move {
            let ssh = &self.ssh;
            ssh.check_realm().and(ssh.user())?;
            let slot = ssh.nodes.lock().await.entry(node.to_owned()).or_default().clone();
            let connect = || async {
                let mut kept = slot.lock().await;
                if let Some(shell) = kept.clone().filter(|shell| shell.is_open()) {
                    return Ok(shell);
                }
                let handle = ssh.log_in(call, &Address::of(self, call, node).await?).await?;
                Ok(kept.insert(Arc::new(Shell::new(ssh, call, node, handle).await?)).clone())
            };
            let what = format!("SSH on {node}");
            // However it failed, the caller's own command was not sent.
            call.waiting_for(&what, call.retry(Effect::Read, connect))
                .await?
                .map_err(Error::certain)
        })
    }
}
