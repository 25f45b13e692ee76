//! API tokens. The secret is in the reply to the create, and nowhere after.

use http::Method;
use serde_json::{Value, json};

use super::{
    Access, Account, Caller, LOCK, change, realm_of, split_token_id, store, user_param,
    users::check_root_account_access, write,
};
use crate::proxmox::{
    Version,
    error::{Error, Result, fail},
    format::{CONFIG_ID, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

const ONE: &str = "/access/users/{userid}/token/{tokenid}";

pub fn routes() -> Vec<Route> {
    let name = || Param::string("tokenid").pattern(r"(?^:[A-Za-z][A-Za-z0-9\.\-_]+)").required();
    let id = || [user_param(), name()];
    let options = || {
        [Param::integer("expire").minimum(0), Param::boolean("privsep"), Param::string("comment")]
    };
    vec![
        Route::new(Method::GET, "/access/users/{userid}/token", list).takes([user_param()]),
        Route::new(Method::POST, ONE, create).takes(id()).takes(options()),
        Route::new(Method::GET, ONE, read).takes(id()),
        Route::new(Method::PUT, ONE, update)
            .takes(id())
            .takes(options())
            .takes([Param::formatted("delete", CONFIG_ID.list())]),
        Route::new(Method::DELETE, ONE, delete).takes(id()),
    ]
}

impl Access {
    /// A user's tokens, by name.
    pub(super) fn tokens_of<'a>(
        &'a self,
        user: &'a str,
    ) -> impl Iterator<Item = (&'a str, &'a Account)> {
        self.tokens.iter().filter_map(move |(id, token)| {
            split_token_id(id).filter(|(owner, _)| *owner == user).map(|(_, name)| (name, token))
        })
    }

    pub(super) fn token_list(&self, user: &str) -> Vec<Value> {
        let describe = |(name, token): (&str, &Account)| {
            let mut described = json!(token.options);
            described["tokenid"] = name.into();
            described
        };
        self.tokens_of(user).map(describe).collect()
    }
}

fn take_id(params: &mut Params) -> String {
    format!("{}!{}", params.take("userid"), params.take("tokenid"))
}

/// From 9.3, writing another user's token without privilege separation needs further privileges.
fn check_write_access(caller: Caller, token_id: &str, is_separated: bool) -> Result<()> {
    let (user, _) = split_token_id(token_id).unwrap_or_default();
    check_root_account_access(caller, user)?;
    if caller.version >= Version::V9_3 && !is_separated && caller.id != user {
        caller.require(&format!("/access/realm/{}", realm_of(user)), "Realm.AllocateUser")?;
        caller.require("/", "Permissions.Modify")?;
    }
    Ok(())
}

fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    let (access, user) = (&context.cluster.access, params.take("userid"));
    access.user(&user)?;
    Ok(Outcome::Data(access.token_list(&user).into()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    Ok(Outcome::Data(json!(context.cluster.access.token(&take_id(&mut params))?.options)))
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    context.cluster.access.user(params.text("userid").unwrap_or_default())?;
    let (id, secret) = (take_id(&mut params), uuid::Uuid::new_v4().to_string());
    check_write_access(context.caller, &id, params.flag("privsep") != Some(false))?;
    if context.cluster.access.tokens.contains_key(&id) {
        return Err(Error::parameter("tokenid", "Token already exists."));
    }
    let mut token = Account::new(("privsep", 1), Some(&secret));
    let mut info = token.options.clone();
    info.0.remove("expire");
    store(&mut info, params.clone());
    store(&mut token.options, params);
    let data = json!({ "full-tokenid": id, "info": info, "value": secret });
    let change = change(move |access| match access.tokens.insert(id, token) {
        Some(_) => fail!("Token already exists."),
        None => Ok(()),
    });
    Ok(Outcome::WriteFor { lock: LOCK, failure: "generating token failed", change, data })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let id = take_id(&mut params);
    for option in split_list(&params.take("delete")) {
        if option != "comment" {
            return Err(Error::parameter("delete", format!("unknown option '{option}'")));
        }
        params.set(option, "");
    }
    let mut shown = context.cluster.access.token(&id)?.options.clone();
    store(&mut shown, params.clone());
    check_write_access(context.caller, &id, shown.flag("privsep") != Some(false))?;
    let change = change(move |access| {
        access.token(&id)?;
        store(&mut access.tokens.entry(id).or_default().options, params);
        Ok(())
    });
    let (failure, data) = ("updating token info failed", json!(shown));
    Ok(Outcome::WriteFor { lock: LOCK, failure, change, data })
}

fn delete(context: &Context, mut params: Params) -> Result<Outcome> {
    let id = take_id(&mut params);
    check_write_access(context.caller, &id, true)?;
    context.cluster.access.token(&id)?;
    write("deleting token failed", move |access| {
        access.token(&id)?;
        access.tokens.remove(&id);
        Ok(())
    })
}
