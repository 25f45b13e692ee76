//! Users, groups, roles, API tokens and ACLs: who may log in, and what they may then do.

mod acl;
mod checks;
mod groups;
mod guests;
mod least_privilege;
mod login;
mod permissions;
mod roles;
mod tokens;
mod users;

use std::collections::{BTreeMap, BTreeSet};

use aws_lc_rs::digest::{SHA256, digest};
use base64::{Engine, prelude::BASE64_STANDARD};
pub use checks::{authorise, hide_forbidden};
pub use least_privilege::LEAST_PRIVILEGE_TOKEN;
pub use login::{API_TOKEN, Logins, PASSWORD, USERNAME, now};
pub use permissions::{Caller, Identity, forbidden};
use serde::{Deserialize, Serialize};

use super::{
    cluster::Cluster,
    error::{Result, fail},
    format::{Format, REALM, is_made_of},
    route::{Change, Outcome, Route},
    schema::{Param, Params, Scalar},
};

/// All of this is in one file, and pools too.
pub const LOCK: &str = "file-user_cfg";

const USER_ID: Format =
    Format::new("pve-userid", is_user_id, "value '{}' does not look like a valid user name");
const GROUP_ID: Format = Format::new(
    "pve-groupid",
    |text| is_made_of(text, ".-_"),
    "group name '{}' contains invalid characters",
);
const ROLE_ID: Format = Format::new(
    "pve-roleid",
    |text| is_made_of(text, ".-_"),
    "role name '{}' contains invalid characters",
);
const TOKEN_ID: Format = Format::new(
    "pve-tokenid",
    |text| split_token_id(text).is_some(),
    "value '{}' does not look like a valid token ID",
);

pub fn routes() -> Vec<Route> {
    let modules =
        [login::routes, users::routes, tokens::routes, groups::routes, roles::routes, acl::routes];
    modules.into_iter().flat_map(|routes| routes()).collect()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    users: BTreeMap<String, Account>,
    /// By their full ids.
    tokens: BTreeMap<String, Account>,
    groups: BTreeMap<String, Group>,
    /// Those that are not built in, with their privileges.
    roles: BTreeMap<String, BTreeSet<String>>,
    acl: Vec<Grant>,
}

/// A user or a token.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Account {
    options: Params,
    /// A digest, since the data is saved and people may try a password that they really use.
    secret: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Group {
    options: Params,
    members: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Grant {
    path: String,
    /// A user, group or token.
    principal: String,
    role: String,
    propagates: bool,
}

impl Default for Access {
    fn default() -> Access {
        let (token, secret) = API_TOKEN.split_once('=').unwrap_or_default();
        Access {
            users: [(USERNAME.to_owned(), Account::new(("enable", 1), Some(PASSWORD)))].into(),
            tokens: [(token.to_owned(), Account::new(("privsep", 0), Some(secret)))].into(),
            groups: BTreeMap::new(),
            roles: BTreeMap::new(),
            acl: Vec::new(),
        }
    }
}

impl Access {
    /// Drops the entries on `path` and below, as Proxmox does with a guest's or a pool's.
    pub fn forget_path(&mut self, path: &str) {
        self.acl.retain(|grant| !is_within(&grant.path, path));
    }

    fn user(&self, id: &str) -> Result<&Account> {
        let Some(user) = self.users.get(id) else { fail!("no such user ('{id}')") };
        Ok(user)
    }

    fn token(&self, id: &str) -> Result<&Account> {
        let (user, name) = split_token_id(id).unwrap_or_default();
        self.user(user)?;
        let Some(token) = self.tokens.get(id) else {
            fail!("no such token '{name}' for user '{user}'")
        };
        Ok(token)
    }

    fn groups_of<'a>(&'a self, user: &'a str) -> impl Iterator<Item = &'a str> {
        let joined = self.groups.iter().filter(move |(_, group)| group.members.contains(user));
        joined.map(|(name, _)| name.as_str())
    }

    /// Drops what refers to something that is gone, and the entries for root, who needs none.
    fn tidy(&mut self) {
        let Access { users, tokens, groups, roles, acl } = self;
        tokens.retain(|id, _| split_token_id(id).is_some_and(|(user, _)| users.contains_key(user)));
        groups.values_mut().for_each(|group| group.members.retain(|it| users.contains_key(it)));
        acl.retain(|Grant { principal, role, .. }| {
            let is_account = users.contains_key(principal) || tokens.contains_key(principal);
            (is_account || groups.contains_key(principal))
                && principal != USERNAME
                && (roles.contains_key(role) || roles::is_built_in(role))
        });
    }
}

impl Account {
    fn new((switch, state): (&str, i64), secret: Option<&str>) -> Account {
        let options = [(switch, state), ("expire", 0)];
        let options = options.map(|(name, number)| (name.to_owned(), Scalar::Number(number)));
        Account { options: Params(options.into()), secret: secret.map(digest_of) }
    }

    fn has_secret(&self, secret: &str) -> bool {
        self.secret == Some(digest_of(secret))
    }

    fn is_usable(&self) -> bool {
        let has_expired = |time: i64| time > 0 && time.unsigned_abs() < login::now();
        self.options.flag("enable") != Some(false)
            && !self.options.number("expire").is_some_and(has_expired)
    }
}

fn digest_of(secret: &str) -> String {
    BASE64_STANDARD.encode(digest(&SHA256, secret.as_bytes()))
}

/// A change that may fail halfway, which then leaves no trace.
fn change(change: impl FnOnce(&mut Access) -> Result<()> + Send + 'static) -> Change {
    Box::new(|cluster: &mut Cluster| {
        let mut changed = cluster.access.clone();
        change(&mut changed)?;
        changed.tidy();
        cluster.access = changed;
        Ok(())
    })
}

fn write(
    failure: &'static str,
    edit: impl FnOnce(&mut Access) -> Result<()> + Send + 'static,
) -> Result<Outcome> {
    Ok(Outcome::Write { lock: LOCK, failure, change: change(edit) })
}

/// Text as it comes back from the file: without outer spaces, and only if Perl finds it true.
pub fn stored_text(text: &str) -> Option<&str> {
    Some(text.trim_matches(' ')).filter(|text| !matches!(*text, "" | "0"))
}

fn store(options: &mut Params, sent: Params) {
    for (name, value) in sent.0 {
        let value = match value {
            Scalar::Text(text) => stored_text(&text).map(|text| Scalar::Text(text.to_owned())),
            number => Some(number),
        };
        options.0.remove(&name);
        options.0.extend(value.map(|value| (name, value)));
    }
}

fn user_param() -> Param {
    Param::formatted("userid", USER_ID).max_length(64).required()
}

fn is_user_id(text: &str) -> bool {
    text.rsplit_once('@').is_some_and(|(name, realm)| {
        !name.is_empty()
            && !name.contains(|c: char| c.is_whitespace() || matches!(c, ':' | '/'))
            && REALM.complaint(realm).is_none()
    })
}

fn realm_of(user: &str) -> &str {
    user.rsplit('@').next().unwrap_or_default()
}

/// A token is named by the same rule as a realm.
pub fn split_token_id(id: &str) -> Option<(&str, &str)> {
    id.rsplit_once('!').filter(|(user, name)| is_user_id(user) && REALM.complaint(name).is_none())
}

/// Whether `path` is `outer` or lies below it.
fn is_within(path: &str, outer: &str) -> bool {
    let rest = path.strip_prefix(outer.trim_end_matches('/'));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
