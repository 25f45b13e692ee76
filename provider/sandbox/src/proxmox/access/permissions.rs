//! The privileges that a user or token has on a path, worked out as pve-access-control does.

use std::collections::BTreeMap;

use http::StatusCode;

use super::{Grant, USERNAME, is_within, split_token_id};
use crate::proxmox::{
    Version,
    cluster::Cluster,
    error::{Error, Result},
};

/// Names of roles or privileges, each with whether it propagates.
type Held<'a> = BTreeMap<&'a str, bool>;

const NO_ACCESS: &str = "NoAccess";

/// The user or token that a request comes from.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub id: &'a str,
    pub cluster: &'a Cluster,
    pub version: Version,
}

/// A [`Caller`] that outlives its request, for checks in a task or under a lock.
#[derive(Clone)]
pub struct Identity {
    id: String,
    version: Version,
}

impl Identity {
    pub fn to_caller<'a>(&'a self, cluster: &'a Cluster) -> Caller<'a> {
        Caller { id: &self.id, cluster, version: self.version }
    }
}

pub fn forbidden(what: &str) -> Error {
    let what = if what.is_empty() { String::new() } else { format!(" ({what})") };
    Error::Status(StatusCode::FORBIDDEN, format!("Permission check failed{what}\n"))
}

impl<'a> Caller<'a> {
    pub fn to_identity(self) -> Identity {
        Identity { id: self.id.to_owned(), version: self.version }
    }

    /// Whether the caller is `root@pam` with a ticket. No token is, not even one of root's.
    pub fn is_root(self) -> bool {
        self.id == USERNAME
    }

    /// Requires one of `privileges`, which are joined by `|`.
    pub fn require(self, path: &str, privileges: &str) -> Result<()> {
        let has_one = |held: Held| privileges.split('|').any(|it| held.contains_key(it));
        if self.is_almighty() || has_one(self.privileges(path)) {
            return Ok(());
        }
        Err(forbidden(&format!("{path}, {privileges}")))
    }

    /// Requires the right to change who may use the object at `path`.
    pub fn require_control(self, path: &str) -> Result<()> {
        let allocate = match path.trim_start_matches('/').split_once('/') {
            Some(("vms", _)) => "|VM.Allocate",
            Some(("storage", _)) => "|Datastore.Allocate",
            Some(("pool", _)) => "|Pool.Allocate",
            Some(("sdn", _)) if self.version >= Version::V9_3 => "|SDN.Allocate",
            _ => "",
        };
        self.require(path, &format!("Permissions.Modify{allocate}"))
    }

    pub(super) fn is_almighty(self) -> bool {
        self.is_root() || self.stands_for().is_some_and(Self::is_root)
    }

    /// The user of a token that has no privileges of its own.
    fn stands_for(self) -> Option<Self> {
        let token = self.cluster.access.tokens.get(self.id)?;
        self.owner().filter(|_| token.options.flag("privsep") == Some(false))
    }

    pub(super) fn owner(self) -> Option<Self> {
        split_token_id(self.id).map(|(id, _)| Self { id, ..self })
    }

    pub(super) fn privileges(self, path: &str) -> Held<'a> {
        if let Some(user) = self.stands_for() {
            return user.privileges(path);
        }
        let mut held = Held::new();
        for (role, propagates) in self.roles_with_pools(path) {
            for privilege in self.cluster.access.role(role, self.version).into_iter().flatten() {
                *held.entry(privilege).or_default() |= propagates;
            }
        }
        // A token never has more than its user.
        if let Some(limit) = self.owner().map(|user| user.privileges(path)) {
            held.retain(|privilege, _| limit.contains_key(privilege));
            held.iter_mut().for_each(|(privilege, propagates)| *propagates &= limit[privilege]);
        }
        held
    }

    /// A guest or storage adds the roles on its pools to its own.
    fn roles_with_pools(self, path: &str) -> Held<'a> {
        let guest = path.strip_prefix("/vms/").and_then(|id| id.parse().ok());
        let guest_pool = guest.and_then(|id| self.cluster.get_pool_of(id));
        let storage = path.strip_prefix("/storage/").unwrap_or_default();
        let pools = self.cluster.pools.iter().filter(|(name, pool)| {
            guest_pool == Some(name.as_str()) || pool.storages.contains(storage)
        });
        let mut roles = self.roles(path);
        for role in pools.flat_map(|(name, _)| self.roles(&format!("/pool/{name}")).into_keys()) {
            roles.entry(role).or_default();
        }
        if roles.contains_key(NO_ACCESS) { Held::new() } else { roles }
    }

    /// The deepest path with entries decides, and there one's own entries beat those of groups.
    fn roles(self, path: &str) -> Held<'a> {
        if self.id == USERNAME {
            return [("Administrator", true)].into();
        }
        let access = &self.cluster.access;
        let groups = Vec::from_iter(access.groups_of(self.id));
        let applies = |grant: &&Grant| {
            (grant.principal == self.id || groups.contains(&grant.principal.as_str()))
                && (grant.path == path || (grant.propagates && is_within(path, &grant.path)))
        };
        let rank = |grant: &Grant| (grant.path.len(), grant.principal == self.id);
        let highest = access.acl.iter().filter(applies).map(rank).max();
        let deciding = access.acl.iter().filter(applies).filter(|it| Some(rank(it)) == highest);
        deciding.map(|grant| (grant.role.as_str(), grant.propagates)).collect()
    }
}
