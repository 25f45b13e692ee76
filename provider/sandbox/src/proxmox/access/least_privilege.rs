//! A non-root API token with exactly the privileges that `docs/proxmox-privileges.md` lists.

use super::{Access, Account, Grant, PASSWORD, split_token_id};
use crate::proxmox::{Version, format::split_list};

/// The credential of [`crate::proxmox::Login::LeastPrivilegeToken`].
pub const LEAST_PRIVILEGE_TOKEN: &str =
    "sandbox@pve!ironbridge=5a4db0c5-0000-4000-8000-1a0b41d6e001";

const ROLE: &str = "IronbridgeSandbox";
/// The privileges that have the same name in every version.
const PRIVILEGES: &str = "\
    Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit \
    Group.Allocate Mapping.Modify Mapping.Use Permissions.Modify Pool.Allocate Pool.Audit \
    Realm.AllocateUser SDN.Use Sys.AccessNetwork Sys.Audit Sys.Console Sys.Modify User.Modify \
    VM.Allocate VM.Audit VM.Clone VM.Config.CDROM VM.Config.CPU VM.Config.Cloudinit VM.Config.Disk \
    VM.Config.HWType VM.Config.Memory VM.Config.Network VM.Config.Options VM.Migrate VM.PowerMgmt";

impl Access {
    /// Adds the token, its user, its role and their ACL entry on `/`, or resets them if stored. The
    /// user can also log in with [`PASSWORD`].
    pub fn add_least_privilege_token(&mut self, version: Version) {
        let (token, secret) = LEAST_PRIVILEGE_TOKEN.split_once('=').unwrap_or_default();
        let (user, _) = split_token_id(token).unwrap_or_default();
        let agent = if version == Version::V8 { "VM.Monitor" } else { "VM.GuestAgent.Audit" };
        let privileges = split_list(PRIVILEGES).chain([agent]).map(str::to_owned);
        self.roles.insert(ROLE.to_owned(), privileges.collect());
        self.users.insert(user.to_owned(), Account::new(("enable", 1), Some(PASSWORD)));
        self.tokens.insert(token.to_owned(), Account::new(("privsep", 0), Some(secret)));
        self.acl.retain(|grant| (&*grant.path, &*grant.principal) != ("/", user));
        let (path, principal, role) = ("/".to_owned(), user.to_owned(), ROLE.to_owned());
        self.acl.push(Grant { path, principal, role, propagates: true });
    }
}
