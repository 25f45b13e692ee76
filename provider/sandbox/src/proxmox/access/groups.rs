//! Groups. Their members are set on the users.

use http::Method;
use serde_json::json;

use super::{Access, GROUP_ID, Group, store, write};
use crate::proxmox::{
    error::{Result, fail},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

const ALL: &str = "/access/groups";
const ONE: &str = "/access/groups/{groupid}";

pub fn routes() -> Vec<Route> {
    let id = || Param::formatted("groupid", GROUP_ID).required();
    vec![
        Route::new(Method::GET, ALL, list),
        Route::new(Method::POST, ALL, create).takes([id(), Param::string("comment")]),
        Route::new(Method::GET, ONE, read).takes([id()]),
        Route::new(Method::PUT, ONE, update).takes([id(), Param::string("comment")]),
        Route::new(Method::DELETE, ONE, delete).takes([id()]),
    ]
}

impl Access {
    pub(super) fn group(&self, id: &str) -> Result<&Group> {
        let Some(group) = self.groups.get(id) else { fail!("group '{id}' does not exist") };
        Ok(group)
    }
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let describe = |(id, group): (&String, &Group)| {
        let mut described = json!(group.options);
        described["groupid"] = id.as_str().into();
        described["users"] = Vec::from_iter(group.members.clone()).join(",").into();
        described
    };
    Ok(Outcome::Data(context.cluster.access.groups.iter().map(describe).collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let group = context.cluster.access.group(&params.take("groupid"))?;
    let mut described = json!(group.options);
    described["members"] = json!(group.members);
    Ok(Outcome::Data(described))
}

fn create(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("groupid");
    write("create group failed", move |access| {
        if access.groups.contains_key(&id) {
            fail!("group '{id}' already exists");
        }
        store(&mut access.groups.entry(id).or_default().options, params);
        Ok(())
    })
}

fn update(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("groupid");
    write("update group failed", move |access| {
        access.group(&id)?;
        store(&mut access.groups.entry(id).or_default().options, params);
        Ok(())
    })
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("groupid");
    write("delete group failed", move |access| {
        access.group(&id)?;
        access.groups.remove(&id);
        Ok(())
    })
}
