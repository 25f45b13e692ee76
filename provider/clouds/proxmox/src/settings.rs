//! The provider block.

use ironbridge_core::prelude::*;

use crate::guest::IdSettings;
use crate::ssh::SshSettings;

/// Manages a Proxmox VE cluster through its API.
#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// Address of any node's API, such as `https://pve1.example.com:8006/`.
    #[schemars(transform = env(&["PROXMOX_VE_ENDPOINT", "PM_VE_ENDPOINT"]))]
    pub endpoint: Option<String>,
    /// Accepts any TLS certificate from the endpoint, which lets others on the network pose as it.
    #[serde(default)]
    #[schemars(transform = env(&["PROXMOX_VE_INSECURE", "PM_VE_INSECURE"]))]
    pub insecure: bool,
    /// Oldest TLS version to accept. Nothing older than 1.2 is ever spoken.
    #[schemars(transform = one_of(&["1.0", "1.1", "1.2", "1.3"]), transform = default_to("1.3"))]
    #[schemars(transform = env(&["PROXMOX_VE_MIN_TLS", "PM_VE_MIN_TLS"]))]
    pub min_tls: Option<String>,
    /// API token, as `user@realm!name=secret`. It wins over a ticket and a password.
    #[schemars(transform = env(&["PROXMOX_VE_API_TOKEN", "PM_VE_API_TOKEN"]))]
    pub api_token: Option<Secret>,
    /// Ticket from an earlier login, given with `csrf_prevention_token`. It wins over a password.
    #[schemars(transform = env(&["PROXMOX_VE_AUTH_TICKET", "PM_VE_AUTH_TICKET"]))]
    pub auth_ticket: Option<Secret>,
    /// The token that was issued with `auth_ticket`.
    #[schemars(transform = env(&["PROXMOX_VE_CSRF_PREVENTION_TOKEN", "PM_VE_CSRF_PREVENTION_TOKEN"]))]
    pub csrf_prevention_token: Option<Secret>,
    /// User to log in as, with the realm: `root@pam`.
    #[schemars(transform = env(&["PROXMOX_VE_USERNAME", "PM_VE_USERNAME"]))]
    pub username: Option<String>,
    /// That user's password.
    #[schemars(transform = env(&["PROXMOX_VE_PASSWORD", "PM_VE_PASSWORD"]))]
    pub password: Option<Secret>,
    /// One-time code to send with the password.
    #[schemars(transform = env(&["PROXMOX_VE_OTP", "PM_VE_OTP"]))]
    #[schemars(transform = deprecated("A code works once, but a run logs in several times. Use `api_token`."))]
    pub otp: Option<String>,
    #[serde(flatten)]
    pub guest_ids: IdSettings,
    /// Folder for files that are fetched from a URL on their way to a node. If not set, the
    /// system's folder for temporary files.
    #[schemars(transform = env(&["PROXMOX_VE_TMPDIR", "PM_VE_TMPDIR"]), transform = kept_in_sandbox)]
    pub tmp_dir: Option<String>,
    /// How to reach the nodes for what the API cannot do: copying snippets and backups, importing
    /// a disk by `file_id`, and a container's `idmap`.
    pub ssh: Option<SshSettings>,
}
