//! Users and their passwords. The realms are `pam` and `pve`, and any user of `pam` is taken to
//! exist on the nodes.

use http::Method;
use serde_json::{Value, json};

use super::{
    Access, Account, Caller, GROUP_ID, USERNAME, digest_of, permissions::forbidden, realm_of,
    store, user_param, write,
};
use crate::proxmox::{
    Version,
    error::{Error, Result, fail},
    format::{Format, is_made_of, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

const ALL: &str = "/access/users";
const ONE: &str = "/access/users/{userid}";
const REALMS: [&str; 2] = ["pam", "pve"];
const CONFIRMATION: &str = "confirmation-password";
const EMAIL: Format =
    Format::new("email-opt", is_email_or_empty, "value does not look like a valid email address");

pub fn routes() -> Vec<Route> {
    let options = || {
        [
            user_param(),
            Param::boolean("enable"),
            Param::integer("expire").minimum(0),
            Param::string("firstname").max_length(1024),
            Param::string("lastname").max_length(1024),
            Param::formatted("email", EMAIL).max_length(254),
            Param::string("comment").max_length(2048),
            Param::string("keys").pattern("[0-9a-zA-Z!=]{0,4096}"),
            Param::formatted("groups", GROUP_ID.list()),
        ]
    };
    let password = |name| Param::string(name).min_length(8).max_length(64);
    vec![
        Route::new(Method::GET, ALL, list).takes(["enabled", "full"].map(Param::boolean)),
        Route::new(Method::POST, ALL, create).takes(options()).takes([password("password")]),
        Route::new(Method::GET, ONE, read).takes([user_param()]),
        Route::new(Method::PUT, ONE, update)
            .takes(options())
            .takes([Param::boolean("append").requires("groups")]),
        Route::new(Method::DELETE, ONE, delete).takes([user_param()]),
        Route::new(Method::PUT, "/access/password", change_password)
            .takes([user_param(), password("password").required()])
            .takes([password(CONFIRMATION).min_length(5)]),
    ]
}

fn is_email_or_empty(text: &str) -> bool {
    let is_dotted = |text: &str, others| text.split('.').all(|part| is_made_of(part, others));
    let is_address = |(name, host)| is_dotted(name, "_+-~") && is_dotted(host, "-");
    text.is_empty() || text.split_once('@').is_some_and(is_address)
}

fn list(context: &Context, params: Params) -> Result<Outcome> {
    let (access, caller, privileges) =
        (&context.cluster.access, context.caller, "User.Modify|Sys.Audit");
    let sees_all = caller.require("/access/groups", privileges).is_ok();
    let is_listed = |(id, user): &(&String, &Account)| {
        (sees_all || *id == caller.id || caller.oversees(id, privileges))
            && params.flag("enabled").is_none_or(|it| Some(it) == user.options.flag("enable"))
    };
    let describe = |(id, user): (&String, &Account)| {
        let mut described = json!(user.options);
        described["userid"] = id.as_str().into();
        if REALMS.contains(&realm_of(id)) {
            described["realm-type"] = realm_of(id).into();
        }
        if params.flag("full") == Some(true) {
            described["groups"] = Vec::from_iter(access.groups_of(id)).join(",").into();
            described["tokens"] = json!(Some(access.token_list(id)).filter(|it| !it.is_empty()));
        }
        described
    };
    Ok(Outcome::Data(access.users.iter().filter(is_listed).map(describe).collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let (access, id) = (&context.cluster.access, params.take("userid"));
    let mut described = json!(access.user(&id)?.options);
    described["groups"] = access.groups_of(&id).collect();
    described["tokens"] = Value::Null;
    for (name, token) in access.tokens_of(&id) {
        described["tokens"][name] = json!(token.options);
    }
    Ok(Outcome::Data(described))
}

/// From 9.3, only root may modify the user `root@pam` and its tokens.
pub fn check_root_account_access(caller: Caller, user: &str) -> Result<()> {
    if caller.version >= Version::V9_3 && user == USERNAME && !caller.is_root() {
        return Err(forbidden(""));
    }
    Ok(())
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let (id, password) = (params.take("userid"), params.take("password"));
    let sets_pam_password = !password.is_empty() && realm_of(&id) == "pam";
    if sets_pam_password && context.version >= Version::V9_3 && !context.caller.is_root() {
        return Err(forbidden(""));
    }
    write("create user failed", move |access| {
        if access.users.contains_key(&id) {
            fail!("user '{id}' already exists");
        }
        access.users.insert(id.clone(), Account::new(("enable", 1), None));
        if !password.is_empty() {
            access.set_password(&id, &password)?;
        }
        access.configure(id, params)
    })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    check_root_account_access(context.caller, params.text("userid").unwrap_or_default())?;
    write("update user failed", move |access| access.configure(params.take("userid"), params))
}

/// Root always comes back, and a user who is not there is no error.
fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("userid");
    if id == USERNAME {
        return Err(Error::not_simulated("Deleting root"));
    }
    write("delete user failed", move |access| {
        access.users.remove(&id);
        Ok(())
    })
}

fn change_password(context: &Context, mut params: Params) -> Result<Outcome> {
    let (access, caller, id) = (&context.cluster.access, context.caller.id, params.take("userid"));
    access.user(&id)?;
    if caller != USERNAME {
        let Some(own) = params.text(CONFIRMATION) else {
            return Err(Error::parameter(CONFIRMATION, "password is required to modify user"));
        };
        if !access.user(caller)?.has_secret(own) {
            fail!("invalid credentials");
        }
        if id != caller && realm_of(&id) == "pam" {
            return Err(forbidden(""));
        }
    }
    write("change password failed", move |it| it.set_password(&id, &params.take("password")))
}

impl Access {
    fn set_password(&mut self, id: &str, password: &str) -> Result<()> {
        self.user(id)?;
        if !REALMS.contains(&realm_of(id)) {
            fail!("auth domain '{}' does not exist", realm_of(id));
        }
        self.users.entry(id.to_owned()).or_default().secret = Some(digest_of(password));
        Ok(())
    }

    fn configure(&mut self, id: String, mut params: Params) -> Result<()> {
        self.user(&id)?;
        if params.text("groups").is_some() && params.flag("append") != Some(true) {
            self.groups.values_mut().for_each(|group| group.members.retain(|it| *it != id));
        }
        for name in split_list(&params.take("groups")) {
            let Some(group) = self.groups.get_mut(name) else { fail!("no such group '{name}'") };
            group.members.insert(id.clone());
        }
        params.take("append");
        store(&mut self.users.entry(id).or_default().options, params);
        Ok(())
    }
}
