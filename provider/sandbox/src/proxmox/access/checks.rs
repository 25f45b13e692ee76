//! What each route demands of its caller, and which entries of a list the caller gets to see.
//!
//! A test holds the first to Proxmox's schema. The privileges that depend on a parameter, such as
//! a guest's options, are checked by the route's handler.

use Check::{Agent, And, Anyone, Control, On, OnItself, OnRealm, OnUser, Or};
use http::Method;
use serde_json::Value;

use super::{Caller, USER_ID, acl::normal_path, permissions::forbidden, realm_of};
use crate::proxmox::{
    Version,
    error::{Result, fail},
    format::split_list,
    route::Route,
    wire::Sent,
};

enum Check {
    Anyone,
    /// The right to query the guest agent of the VM `vmid`.
    Agent,
    /// One of the privileges, joined by `|`, on a path in which `{name}` stands for a parameter.
    On(&'static str, &'static str),
    And(&'static [Check]),
    Or(&'static [Check]),
    /// The right to change the ACLs of the parameter `path`.
    Control,
    /// The caller is the user that is meant.
    OnItself,
    /// The right to add users to that user's realm.
    OnRealm,
    /// One of the privileges on all groups, or on a group of that user and on all that it joins.
    OnUser(&'static str),
}

const GUEST: &str = "/vms/{vmid}";
const STORAGE: &str = "/storage/{storage}";
const NODE: &str = "/nodes/{node}";
const READ_STORAGE: &str = "Datastore.Audit|Datastore.AllocateSpace";
const MANAGE_USER: Check = And(&[OnRealm, OnUser("User.Modify")]);
const IN_POOL: Check = On("/pool/{pool}", "VM.Allocate");
const FETCH_URL: Check =
    Or(&[And(&[On("/", "Sys.Audit"), On("/", "Sys.Modify")]), On(NODE, "Sys.AccessNetwork")]);
const CONFIGURE_VM: &str = "VM.Config.Disk|VM.Config.CDROM|VM.Config.CPU|VM.Config.Memory|\
    VM.Config.Network|VM.Config.HWType|VM.Config.Options|VM.Config.Cloudinit";
const CONFIGURE_CONTAINER: &str =
    "VM.Config.Disk|VM.Config.CPU|VM.Config.Memory|VM.Config.Network|VM.Config.Options";

/// The first line that fits a route counts, and a route without one is open to every login. A line
/// has a method, or `*` for any, and a path in which `*` stands for any text.
#[rustfmt::skip]
const CHECKS: &[(&str, Check)] = &[
    ("PUT /access/acl", Control),
    ("PUT /access/password", Or(&[OnItself, MANAGE_USER])),
    ("GET /access/groups", Anyone),
    ("GET /access/groups/*", On("/access/groups", "Sys.Audit|Group.Allocate")),
    ("* /access/groups*", On("/access/groups", "Group.Allocate")),
    ("GET /access/roles*", Anyone),
    ("* /access/roles*", On("/access", "Sys.Modify")),
    ("* /access/users/*/token*", Or(&[OnItself, OnUser("User.Modify")])),
    ("GET /access/users", Anyone),
    ("GET /access/users/*", OnUser("User.Modify|Sys.Audit")),
    ("PUT /access/users/*", OnUser("User.Modify")),
    ("* /access/users*", MANAGE_USER),
    ("GET /pools", Anyone),
    ("GET /pools/*", On("/pool/{poolid}", "Pool.Audit")),
    ("* /pools*", On("/pool/{poolid}", "Pool.Allocate")),
    ("GET /cluster/ha/*", On("/", "Sys.Audit")),
    ("* /cluster/ha/*", On("/", "Sys.Console")),
    ("GET /cluster/firewall/groups", Anyone),
    ("GET /cluster/firewall/*", On("/", "Sys.Audit")),
    ("* /cluster/firewall/*", On("/", "Sys.Modify")),
    ("GET /cluster/mapping/pci", Anyone),
    ("GET /cluster/mapping/pci/*", Or(&[On("/mapping/pci/{id}", "Mapping.Use|Mapping.Modify|Mapping.Audit")])),
    ("PUT /cluster/mapping/pci/*", On("/mapping/pci/{id}", "Mapping.Modify")),
    ("* /cluster/mapping/pci*", On("/mapping/pci", "Mapping.Modify")),
    ("* */agent/*", Agent),
    ("GET */{vmid}/*", On(GUEST, "VM.Audit")),
    ("DELETE */{vmid}", On(GUEST, "VM.Allocate")),
    ("* */{vmid}/template", On(GUEST, "VM.Allocate")),
    ("* */{vmid}/clone", And(&[On(GUEST, "VM.Clone"), Or(&[On("/vms/{newid}", "VM.Allocate"), IN_POOL])])),
    ("* */qemu/{vmid}/config", On(GUEST, CONFIGURE_VM)),
    ("* */lxc/{vmid}/config", On(GUEST, CONFIGURE_CONTAINER)),
    ("* */{vmid}/cloudinit", On(GUEST, "VM.Config.Cloudinit")),
    ("* */{vmid}/firewall/*", On(GUEST, "VM.Config.Network")),
    ("* */{vmid}/migrate", On(GUEST, "VM.Migrate")),
    ("* */{vmid}/move_*", On(GUEST, "VM.Config.Disk")),
    ("* */{vmid}/resize", On(GUEST, "VM.Config.Disk")),
    ("* */{vmid}/status/*", On(GUEST, "VM.PowerMgmt")),
    ("GET /storage/{storage}", On(STORAGE, "Datastore.Allocate")),
    ("* */{storage}/content/*", Anyone),
    ("GET */{storage}/*", On(STORAGE, READ_STORAGE)),
    ("* */{storage}/upload", On(STORAGE, "Datastore.AllocateTemplate")),
    ("* */{storage}/download-url", And(&[On(STORAGE, "Datastore.AllocateTemplate"), FETCH_URL])),
    ("GET /nodes/{node}/query-url-metadata", FETCH_URL),
    ("GET /nodes/{node}/status", On(NODE, "Sys.Audit")),
    ("GET /nodes/{node}/network", Anyone),
    ("GET /nodes/{node}/network/*", On(NODE, "Sys.Audit")),
    ("* /nodes/{node}/network*", On(NODE, "Sys.Modify")),
    ("GET /nodes/{node}/firewall/*", On(NODE, "Sys.Audit")),
    ("* /nodes/{node}/firewall/*", On(NODE, "Sys.Modify")),
];

/// A list, the path of each of its entries, and the privileges of which one reveals the entry.
#[rustfmt::skip]
const FILTERS: &[(&str, &str, &str)] = &[
    ("/access/groups", "/access/groups/{groupid}", "User.Modify|Sys.Audit|Group.Allocate"),
    ("/pools", "/pool/{poolid}", "Pool.Audit"),
    ("/cluster/resources", GUEST, "VM.Audit"),
    ("/cluster/mapping/pci", "/mapping/pci/{id}", "Mapping.Use|Mapping.Modify|Mapping.Audit"),
    ("/nodes/{node}/qemu", GUEST, "VM.Audit"),
    ("/nodes/{node}/lxc", GUEST, "VM.Audit"),
    ("/nodes/{node}/storage", STORAGE, READ_STORAGE),
    ("/storage", STORAGE, READ_STORAGE),
];

/// Proxmox does this before it validates the parameters.
pub fn authorise(caller: Caller, route: &Route, sent: &Sent) -> Result<()> {
    if route.path == "/access/password" && caller.owner().is_some() {
        return Err(forbidden(
            "URI '/access/password' not available with API token, need proper ticket.\n",
        ));
    }
    let line = format!("{} {}", route.method, route.path);
    match CHECKS.iter().find(|(pattern, _)| fits(pattern, &line)) {
        Some((_, check)) if !caller.is_root() => check.run(caller, route, sent),
        _ => Ok(()),
    }
}

/// Takes out of a list, without a word, what the caller has no privilege on.
pub fn hide_forbidden(caller: Caller, route: &Route, data: &mut Value) {
    let filter = FILTERS.iter().find(|(list, ..)| *list == route.path && !caller.is_almighty());
    let (Some((_, path, privileges)), Value::Array(entries)) = (filter, data) else { return };
    entries.retain(|entry| {
        let text = |name: &str| entry[name].to_string().trim_matches('"').to_owned();
        // A pool that is asked for by name comes with its members, and its handler has checked access.
        !entry["members"].is_null() || caller.require(&filled(path, text), privileges).is_ok()
    });
}

impl Check {
    fn run(&self, caller: Caller, route: &Route, sent: &Sent) -> Result<()> {
        let param = |name: &str| sent.get(name).map(|values| values.join(",")).unwrap_or_default();
        let passes = |check: &Check| check.run(caller, route, sent).is_ok();
        let user = param("userid");
        match self {
            Anyone => Ok(()),
            Agent if caller.version == Version::V8 => {
                On(GUEST, "VM.Monitor").run(caller, route, sent)
            }
            Agent => {
                On(GUEST, "VM.GuestAgent.Audit|VM.GuestAgent.Unrestricted").run(caller, route, sent)
            }
            // Without a pool, a privilege on all pools must not count.
            On("/pool/{pool}", _) if param("pool").is_empty() => Err(forbidden("")),
            On(path, privileges) => caller.require(&filled(path, param), privileges),
            And(checks) => checks.iter().try_for_each(|check| check.run(caller, route, sent)),
            Or(checks) if checks.iter().any(passes) => Ok(()),
            Or(_) => Err(forbidden("")),
            Control => caller.require_control(&normal_path(&param("path"))),
            OnItself => (caller.id == user).then_some(()).ok_or_else(|| forbidden("")),
            OnRealm => {
                if let Some(message) = USER_ID.complaint(&user) {
                    fail!("{message}");
                }
                caller.require(&format!("/access/realm/{}", realm_of(&user)), "Realm.AllocateUser")
            }
            OnUser(privileges) => {
                let is_new = route.path == "/access/users";
                if !is_new {
                    caller.cluster.access.user(&user)?;
                }
                let Err(refusal) = caller.require("/access/groups", privileges) else {
                    return Ok(());
                };
                if is_new || (route.method == Method::PUT && route.path.ends_with("{userid}")) {
                    let joined = param("groups");
                    split_list(&joined).next().ok_or(refusal)?;
                    split_list(&joined)
                        .try_for_each(|it| caller.require_on_group(it, privileges))?;
                }
                (is_new || caller.oversees(&user, privileges)).then_some(()).ok_or(forbidden(""))
            }
        }
    }
}

impl Caller<'_> {
    fn require_on_group(self, group: &str, privileges: &str) -> Result<()> {
        self.require(&format!("/access/groups/{group}"), privileges)
    }

    /// Whether it has one of `privileges` on one of the user's groups.
    pub(super) fn oversees(self, user: &str, privileges: &str) -> bool {
        self.cluster.access.groups_of(user).any(|it| self.require_on_group(it, privileges).is_ok())
    }
}

/// `path` with the value of its one `{name}`, which comes last.
fn filled(path: &str, value: impl Fn(&str) -> String) -> String {
    match path.split_once('{') {
        Some((start, name)) => {
            normal_path(&format!("{start}{}", value(name.trim_end_matches('}'))))
        }
        None => path.to_owned(),
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|text| (0..=text.len()).any(|at| fits(rest, &text[at..])))
}
