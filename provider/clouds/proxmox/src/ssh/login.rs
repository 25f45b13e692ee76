//! Connects to a node and logs in: by the agent, then by the key, then by the password.

use std::sync::Arc;
use std::time::Duration;

use ironbridge_core::prelude::*;
use russh::client::{self, Config, Handle, Msg, Session};
use russh::keys::agent::AgentIdentity;
use russh::keys::agent::client::{AgentClient, AgentStream};
use russh::keys::{
    Algorithm, HashAlg, PrivateKey, PrivateKeyWithHashAlg, PublicKeyOrCertificate,
    decode_secret_key,
};
use russh::{Channel, Preferred};

use super::Ssh;
use super::address::Address;
use super::known_hosts::{self, KnownHost};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
/// Importing a disk can be silent for minutes, and so can a connection that has died.
const KEEPALIVE: Duration = Duration::from_secs(15);

type Agent = AgentClient<Box<dyn AgentStream + Send + Unpin>>;

enum Proof<'a> {
    Agent,
    Key(&'a Secret),
    Password(&'a Secret),
}

/// Answers what the server asks of us.
pub struct Peer {
    call: Call,
    /// Absent in the sandbox, whose key is nobody's to keep.
    known: Option<KnownHost>,
    /// The socket of the agent, if it is to be forwarded.
    forwarded: Option<Option<String>>,
}

/// russh wants an error that its own convert to.
#[derive(Debug)]
pub struct Failure(Error);

impl From<russh::Error> for Failure {
    fn from(error: russh::Error) -> Self {
        Self(Error::new(format!("The SSH connection failed: {error}.")).transient())
    }
}

impl client::Handler for Peer {
    type Error = Failure;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Failure> {
        let Some(known) = &self.known else { return Ok(true) };
        if let Some(new) = known.check(shown).map_err(Failure)? {
            let file = known_hosts::users_file().map_err(Failure)?;
            if let Err(error) = known.record(&file, &new) {
                self.call.warn(
                    "Cannot record an SSH host key",
                    format!("{}: {error}. A change of the key will go unnoticed.", file.display()),
                );
            }
        }
        Ok(true)
    }

    async fn server_channel_open_agent_forward(
        &mut self,
        channel: Channel<Msg>,
        reply: client::ChannelOpenHandle,
        _: &mut Session,
    ) -> Result<(), Failure> {
        // A request that is not accepted is refused.
        if let Some(socket) = &self.forwarded
            && let Ok(agent) = agent(socket.as_deref()).await
        {
            reply.accept().await;
            let (mut near, mut far) = (agent.into_inner(), channel.into_stream());
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut near, &mut far).await });
        }
        Ok(())
    }
}

impl Ssh {
    pub(super) async fn log_in(&self, call: &Call, address: &Address) -> Result<Handle<Peer>> {
        let (user, settings) = (self.user()?, &self.settings);
        let proofs = [
            settings.agent.unwrap_or_default().then_some(Proof::Agent),
            settings.private_key.as_ref().map(Proof::Key),
            settings.password.as_ref().map(Proof::Password),
        ];
        let mut refusals = String::new();
        // Each gets a connection of its own: a server hangs up on an agent with too many keys.
        for proof in proofs.into_iter().flatten() {
            let mut handle = self.handshake(call, address).await?;
            let (what, tried) = match proof {
                Proof::Agent => ("agent", self.by_agent(&mut handle, user).await),
                Proof::Key(key) => ("private_key", by_key(&mut handle, user, key).await),
                Proof::Password(password) => {
                    let answer = handle.authenticate_password(user, password.expose()).await;
                    ("password", answer.map(|answer| answer.success()).map_err(Error::new))
                }
            };
            match tried {
                Ok(true) => return Ok(handle),
                Ok(false) => refusals += &format!("\n{what}: The node refused it."),
                Err(error) => refusals += &format!("\n{what}: {error}"),
            }
        }
        Err(Error::new(format!("Cannot log in to {address} as {user} over SSH.{refusals}"))
            .next_step(
                "Set `agent`, `private_key` or `password` in the provider's `ssh` block to what \
                 the node accepts for that user. ~/.ssh/config is not read.",
            ))
    }

    async fn handshake(&self, call: &Call, address: &Address) -> Result<Handle<Peer>> {
        let known = (!self.in_sandbox).then(|| KnownHost::load(address)).transpose()?;
        let mut preferred = Preferred::default();
        // Plain `ssh-rsa` signs with SHA-1.
        preferred.key.to_mut().retain(|algorithm| *algorithm != Algorithm::Rsa { hash: None });
        if let Some(known) = &known {
            preferred.key.to_mut().sort_by_key(|algorithm| !known.has_key_for(algorithm));
            if known.has_authority() {
                preferred.host_key_certificates = preferred.key.clone();
            }
        }
        let mut config = Config::default();
        (config.preferred, config.keepalive_interval) = (preferred, Some(KEEPALIVE));
        let forwarded = self.forwards_agent().then(|| self.settings.agent_socket.clone());
        let peer = Peer { call: call.clone(), known, forwarded };
        let connect = async {
            let stream = address.dial(&self.settings).await?;
            stream.set_nodelay(true).map_err(Error::new)?;
            client::connect_stream(Arc::new(config), stream, peer).await.map_err(|it| it.0)
        };
        tokio::time::timeout(HANDSHAKE_TIMEOUT, connect).await.map_err(|_| {
            Error::new(format!("{address} did not answer over SSH within 30 seconds."))
                .next_step("If the node has another address, give it in a `node` block in `ssh`.")
        })?
    }

    async fn by_agent(&self, handle: &mut Handle<Peer>, user: &str) -> Result<bool> {
        let mut agent = agent(self.settings.agent_socket.as_deref()).await?;
        let identities = agent.request_identities().await.map_err(Error::new)?;
        if identities.is_empty() {
            return Err(Error::new("It holds no key; see `ssh-add -L`."));
        }
        for identity in identities {
            let hash = hash_for(handle, identity.public_key().algorithm()).await;
            let answer = match identity {
                AgentIdentity::PublicKey { key, .. } => {
                    handle.authenticate_publickey_with(user, key, hash, &mut agent).await
                }
                AgentIdentity::Certificate { certificate, .. } => {
                    handle.authenticate_certificate_with(user, certificate, hash, &mut agent).await
                }
            };
            if answer.map_err(Error::new)?.success() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

async fn by_key(handle: &mut Handle<Peer>, user: &str, pem: &Secret) -> Result<bool> {
    let key = private_key(pem)?;
    let hash = hash_for(handle, key.algorithm()).await;
    let answer = handle.authenticate_publickey(user, PrivateKeyWithHashAlg::new(key.into(), hash));
    Ok(answer.await.map_err(Error::new)?.success())
}

fn private_key(pem: &Secret) -> Result<PrivateKey> {
    // Editors add byte-order marks and carriage returns, and heredocs add indentation.
    let lines = pem.expose().trim_start_matches('\u{feff}').split(['\n', '\r']).map(str::trim);
    decode_secret_key(&Vec::from_iter(lines).join("\n"), None).map_err(|_| {
        Error::new(
            "It is not the text of an Ed25519, ECDSA or RSA private key without a passphrase. \
             A key with a passphrase works through the agent.",
        )
    })
}

/// Only an RSA key has a choice of hash.
async fn hash_for(handle: &Handle<Peer>, algorithm: Algorithm) -> Option<HashAlg> {
    if !algorithm.is_rsa() {
        return None;
    }
    handle.best_supported_rsa_hash().await.ok().flatten().unwrap_or(Some(HashAlg::Sha256))
}

async fn agent(socket: Option<&str>) -> Result<Agent> {
    let usual = cfg!(windows).then_some(r"\\.\pipe\openssh-ssh-agent");
    let socket = (socket.or(usual))
        .ok_or_else(|| Error::new("Neither `agent_socket` nor SSH_AUTH_SOCK names its socket."))?;
    #[cfg(unix)]
    let agent = AgentClient::connect_uds(socket).await;
    #[cfg(windows)]
    let agent = AgentClient::connect_named_pipe(socket).await;
    agent
        .map(AgentClient::dynamic)
        .map_err(|it| Error::new(format!("Cannot reach {socket}: {it}.")))
}
