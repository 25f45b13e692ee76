//! Privileges, the roles that Proxmox builds from them, and those that users add.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::LazyLock,
};

use http::Method;
use serde_json::json;

use super::{Access, ROLE_ID, write};
use crate::proxmox::{
    Version,
    error::{Error, Result, fail},
    format::{PRIVILEGE, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

/// For each area, the privileges of its auditors, and those that its users, its administrators and
/// the role `Administrator` each have on top.
#[rustfmt::skip]
const PRIVILEGES: [(&str, [&str; 4]); 7] = [
    ("VM", [
        "VM.Audit VM.GuestAgent.Audit",
        "VM.Backup VM.Config.CDROM VM.Config.Cloudinit VM.Console VM.GuestAgent.FileRead \
         VM.GuestAgent.FileSystemMgmt VM.GuestAgent.FileWrite VM.PowerMgmt",
        "VM.Allocate VM.Clone VM.Config.CPU VM.Config.Disk VM.Config.HWType VM.Config.Memory \
         VM.Config.Network VM.Config.Options VM.GuestAgent.Unrestricted VM.Migrate VM.Replicate \
         VM.Snapshot VM.Snapshot.Rollback",
        "",
    ]),
    ("Sys", ["Sys.Audit", "", "Sys.Console Sys.Syslog", "Sys.AccessNetwork Sys.Incoming Sys.Modify Sys.PowerMgmt"]),
    ("Datastore", ["Datastore.Audit", "Datastore.AllocateSpace", "Datastore.Allocate Datastore.AllocateTemplate", ""]),
    ("SDN", ["SDN.Audit", "SDN.Use", "SDN.Allocate", ""]),
    ("User", ["", "", "Group.Allocate Realm.AllocateUser User.Modify", "Permissions.Modify Realm.Allocate"]),
    ("Pool", ["Pool.Audit", "Pool.Audit", "Pool.Allocate", ""]),
    ("Mapping", ["Mapping.Audit", "Mapping.Use", "Mapping.Modify", ""]),
];

type Roles = BTreeMap<String, BTreeSet<String>>;

fn get_built_in_roles(version: Version) -> &'static Roles {
    static VERSION_8: LazyLock<Roles> = LazyLock::new(|| build_roles(Version::V8));
    static VERSION_9: LazyLock<Roles> = LazyLock::new(|| build_roles(Version::V9_3));
    if version == Version::V8 { &VERSION_8 } else { &VERSION_9 }
}

/// Every version has the same built-in role ids.
pub fn is_built_in(role: &str) -> bool {
    get_built_in_roles(Version::default()).contains_key(role)
}

/// The counterpart in `version` of a privilege in [`PRIVILEGES`], if it has one.
fn translate_privilege(privilege: &str, version: Version) -> Option<&str> {
    match privilege {
        _ if version != Version::V8 => Some(privilege),
        "VM.GuestAgent.Unrestricted" => Some("VM.Monitor"),
        _ if privilege == "VM.Replicate" || privilege.starts_with("VM.GuestAgent.") => None,
        _ => Some(privilege),
    }
}

fn build_roles(version: Version) -> Roles {
    let mut roles = Roles::new();
    let mut add = |role: &str, lists: &[&str]| {
        let privileges = lists.iter().flat_map(|list| split_list(list));
        let privileges = privileges.filter_map(|name| translate_privilege(name, version));
        let kept = privileges.filter(|it| (role, *it) != ("PVEAdmin", "Mapping.Modify"));
        roles.entry(role.to_owned()).or_default().extend(kept.map(str::to_owned));
    };
    add("NoAccess", &[]);
    add("PVETemplateUser", &["VM.Audit VM.Clone"]);
    for (area, levels) in PRIVILEGES {
        add("PVEAuditor", &levels[..1]);
        if !levels[1].is_empty() {
            add(&format!("PVE{area}User"), &levels[..2]);
        }
        add(&format!("PVE{area}Admin"), &levels[..3]);
        add("PVEAdmin", &levels[..3]);
        add("Administrator", &levels);
    }
    roles
}

const ALL: &str = "/access/roles";
const ONE: &str = "/access/roles/{roleid}";

pub fn routes() -> Vec<Route> {
    let id = || Param::formatted("roleid", ROLE_ID).required();
    let privileges = || Param::formatted("privs", PRIVILEGE.list());
    vec![
        Route::new(Method::GET, ALL, list),
        Route::new(Method::POST, ALL, create).takes([id(), privileges()]),
        Route::new(Method::GET, ONE, read).takes([id()]),
        Route::new(Method::PUT, ONE, update)
            .takes([id(), privileges()])
            .takes([Param::boolean("append").requires("privs")]),
        Route::new(Method::DELETE, ONE, delete).takes([id()]),
    ]
}

impl Access {
    pub(super) fn role(&self, id: &str, version: Version) -> Result<&BTreeSet<String>> {
        let Some(role) = self.roles.get(id).or(get_built_in_roles(version).get(id)) else {
            fail!("role '{id}' does not exist")
        };
        Ok(role)
    }
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let describe = |(id, privileges): (&String, &BTreeSet<String>)| {
        let privileges = Vec::from_iter(privileges.iter().map(String::as_str)).join(",");
        json!({ "roleid": id, "privs": privileges, "special": u8::from(is_built_in(id)) })
    };
    let roles = get_built_in_roles(context.version).iter().chain(&context.cluster.access.roles);
    Ok(Outcome::Data(roles.map(describe).collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let privileges = context.cluster.access.role(&params.take("roleid"), context.version)?;
    Ok(Outcome::Data(privileges.iter().map(|privilege| (privilege.clone(), 1)).collect()))
}

fn take_privileges(context: &Context, params: &mut Params) -> Result<BTreeSet<String>> {
    let known = |name: &str| match get_built_in_roles(context.version)["Administrator"]
        .contains(name)
    {
        true => Ok(name.to_owned()),
        false => {
            Err(Error::parameter("privs", format!("invalid format - invalid privilege '{name}'\n")))
        }
    };
    split_list(&params.take("privs")).map(known).collect()
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let (id, privileges) = (params.take("roleid"), take_privileges(context, &mut params)?);
    if id.to_ascii_uppercase().starts_with("PVE") {
        let complaint = "cannot use role ID starting with the (case-insensitive) 'PVE' namespace";
        return Err(Error::parameter("roleid", complaint));
    }
    write("create role failed", move |access| {
        if is_built_in(&id) || access.roles.contains_key(&id) {
            fail!("role '{id}' already exists");
        }
        access.roles.insert(id, privileges);
        Ok(())
    })
}

fn take_own_role(params: &mut Params, deed: &str) -> Result<String> {
    match params.take("roleid") {
        id if is_built_in(&id) => fail!("auto-generated role '{id}' cannot be {deed}"),
        id => Ok(id),
    }
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let mut privileges = take_privileges(context, &mut params)?;
    let id = take_own_role(&mut params, "modified")?;
    let version = context.version;
    write("update role failed", move |access| {
        let earlier = access.role(&id, version)?;
        if params.flag("append") == Some(true) {
            privileges.extend(earlier.clone());
        }
        access.roles.insert(id, privileges);
        Ok(())
    })
}

fn delete(context: &Context, mut params: Params) -> Result<Outcome> {
    let id = take_own_role(&mut params, "deleted")?;
    let version = context.version;
    write("delete role failed", move |access| {
        access.role(&id, version)?;
        access.roles.remove(&id);
        Ok(())
    })
}
