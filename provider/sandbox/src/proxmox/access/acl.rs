//! The access control list, and the privileges that follow from it.

use std::sync::LazyLock;

use http::Method;
use regex_lite::Regex;
use serde_json::json;

use super::{Caller, GROUP_ID, Grant, ROLE_ID, TOKEN_ID, USER_ID, split_token_id, write};
use crate::proxmox::{
    error::{Error, Result, fail},
    format::split_list,
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

const PRINCIPALS: [&str; 3] = ["groups", "users", "tokens"];
const USER_OR_TOKEN: &str =
    r"(?^:^(?^:[^\s:/]+)\@(?^:[A-Za-z][A-Za-z0-9\.\-_]+)(?:!(?^:[A-Za-z][A-Za-z0-9\.\-_]+))?$)";

/// The paths on which a role can be granted. `N` stands for a name.
static GRANTABLE: LazyLock<Regex> = LazyLock::new(|| {
    let paths = "|access(/(groups|realm)(/N)?)?|(nodes|storage)(/N)?|pool(/N){0,3}|mapping(/N){0,2}\
        |vms(/[1-9][0-9]{2,})?|sdn(/zones(/N(/N(/[1-9][0-9]{0,3})?)?)?)?\
        |sdn/(controllers|dns|fabrics|ipams|prefix-lists|route-maps)(/N)?";
    Regex::new(&format!("^/({})$", paths.replace('N', "[A-Za-z0-9._-]+"))).expect("it is valid")
});

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/access/acl", list),
        Route::new(Method::PUT, "/access/acl", update).takes([
            Param::string("path").required(),
            Param::formatted("roles", ROLE_ID.list()).required(),
            Param::formatted("users", USER_ID.list()),
            Param::formatted("groups", GROUP_ID.list()),
            Param::formatted("tokens", TOKEN_ID.list()),
            Param::boolean("propagate"),
            Param::boolean("delete"),
        ]),
        Route::new(Method::GET, "/access/permissions", permissions)
            .takes([Param::string("path"), Param::string("userid").pattern(USER_OR_TOKEN)]),
    ]
}

pub fn normal_path(path: &str) -> String {
    format!("/{}", Vec::from_iter(path.split('/').filter(|part| !part.is_empty())).join("/"))
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let sees_all = context.caller.require("/access", "Sys.Audit").is_ok();
    let is_listed =
        |grant: &&Grant| sees_all || context.caller.require_control(&grant.path).is_ok();
    let describe = |Grant { path, principal, role, propagates }: &Grant| {
        let kind = match split_token_id(principal) {
            Some(_) => "token",
            None if principal.contains('@') => "user",
            None => "group",
        };
        let propagate = u8::from(*propagates);
        json!({ "path": path, "type": kind, "ugid": principal, "roleid": role, "propagate": propagate })
    };
    Ok(Outcome::Data(context.cluster.access.acl.iter().filter(is_listed).map(describe).collect()))
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let [groups, users, tokens] = PRINCIPALS.map(|name| params.take(name));
    if [&groups, &users, &tokens].iter().all(|list| list.is_empty()) {
        let complaint = "either 'users', 'groups' or 'tokens' is required.";
        return Err(Error::Parameters(PRINCIPALS.map(|it| (it.into(), complaint.into())).into()));
    }
    let (given, roles) = (params.take("path"), params.take("roles"));
    let (path, removes) = (normal_path(&given), params.flag("delete") == Some(true));
    if given.is_empty() || !(removes || GRANTABLE.is_match(&path)) {
        return Err(Error::parameter("path", format!("invalid ACL path '{given}'")));
    }
    let propagates = params.flag("propagate").unwrap_or(true);
    for role in split_list(&roles) {
        check_delegation(context.caller, &path, role, propagates && !removes, removes)?;
    }
    let version = context.version;
    write("ACL update failed", move |access| {
        split_list(&roles).try_for_each(|role| access.role(role, version).map(drop))?;
        split_list(&groups).try_for_each(|group| access.group(group).map(drop))?;
        if let Some(user) = split_list(&users).find(|user| !access.users.contains_key(*user)) {
            fail!("user '{user}' does not exist");
        }
        split_list(&tokens).try_for_each(|token| access.token(token).map(drop))?;
        for principal in [&groups, &users, &tokens].into_iter().flat_map(|list| split_list(list)) {
            for role in split_list(&roles) {
                access.acl.retain(|it| {
                    (&*it.path, &*it.principal, &*it.role) != (&path, principal, role)
                });
                let (path, principal, role) = (path.clone(), principal.into(), role.into());
                access.acl.extend((!removes).then_some(Grant {
                    path,
                    principal,
                    role,
                    propagates,
                }));
            }
        }
        Ok(())
    })
}

/// Without `Permissions.Modify`, one can only pass on what one has.
fn check_delegation(
    caller: Caller,
    path: &str,
    role: &str,
    propagates: bool,
    removes: bool,
) -> Result<()> {
    let held = caller.privileges(path);
    let passes_on =
        |privilege: &String| held.get(&**privilege).is_some_and(|it| *it || !propagates);
    let mut privileges = caller.cluster.access.role(role, caller.version).into_iter().flatten();
    if held.contains_key("Permissions.Modify") || (role != "NoAccess" && privileges.all(passes_on))
    {
        return Ok(());
    }
    let verb = if removes { "remove" } else { "add" };
    let needed = "'Permissions.Modify' or superset of privileges";
    Err(Error::parameter("role", format!("Cannot {verb} role '{role}' - requires {needed}.")))
}

fn permissions(context: &Context, params: Params) -> Result<Outcome> {
    let caller = context.caller;
    let subject = Caller { id: params.text("userid").unwrap_or(caller.id), ..caller };
    if subject.id != caller.id && subject.owner().is_none_or(|owner| owner.id != caller.id) {
        caller.require("/access", "Sys.Audit")?;
    }
    let Some(path) = params.text("path") else {
        return Err(Error::not_simulated("A list of permissions without 'path'"));
    };
    let held = subject.privileges(&normal_path(path)).into_iter();
    let held = serde_json::Value::from_iter(held.map(|(name, it)| (name, u8::from(it))));
    Ok(Outcome::Data(json!({ path: held })))
}
