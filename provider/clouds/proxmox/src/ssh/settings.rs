//! The provider's `ssh` block.

use ironbridge_core::prelude::*;

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct SshSettings {
    /// User on the nodes: root, or one with `sudo`. If not set, the provider's `username` without
    /// its realm.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_USERNAME", "PM_VE_SSH_USERNAME"]))]
    pub username: Option<String>,
    /// That user's password, tried after the agent and the key. If not set, the provider's.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_PASSWORD", "PM_VE_SSH_PASSWORD"]))]
    pub password: Option<Secret>,
    /// That user's private key, as PEM text without a passphrase.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_PRIVATE_KEY"]))]
    pub private_key: Option<Secret>,
    /// Tries the keys in an SSH agent first.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_AGENT", "PM_VE_SSH_AGENT"]))]
    pub agent: Option<bool>,
    /// Socket of that agent; on Windows, its pipe.
    #[schemars(transform = env(&["SSH_AUTH_SOCK", "PROXMOX_VE_SSH_AUTH_SOCK", "PM_VE_SSH_AUTH_SOCK"]))]
    pub agent_socket: Option<String>,
    /// Lets commands on a node use the agent too, as a `sudo` that asks for a key does.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_AGENT_FORWARDING", "PM_VE_SSH_AGENT_FORWARDING"]))]
    pub agent_forwarding: Option<bool>,
    /// SOCKS5 proxy to connect through, as `host:port`.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_SOCKS5_SERVER"]))]
    pub socks5_server: Option<String>,
    /// User at that proxy.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_SOCKS5_USERNAME"]))]
    pub socks5_username: Option<String>,
    /// Password at that proxy.
    #[schemars(transform = env(&["PROXMOX_VE_SSH_SOCKS5_PASSWORD"]))]
    pub socks5_password: Option<Secret>,
    /// Where the address of a node without a `node` block comes from: its network configuration
    /// (`api`, the default), or a look-up of its name (`dns`).
    #[schemars(transform = one_of(&["api", "dns"]))]
    pub node_address_source: Option<String>,
    /// Addresses of single nodes.
    #[serde(default)]
    pub node: Vec<NodeAddress>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct NodeAddress {
    /// Name of the node in the cluster.
    pub name: String,
    /// Its host name or IP address.
    pub address: String,
    /// Its SSH port; 22 if not set.
    #[schemars(range(min = 1, max = 65535))]
    pub port: Option<u16>,
}
