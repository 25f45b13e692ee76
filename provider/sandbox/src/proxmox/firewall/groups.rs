//! Security groups. Their rules are served with all other rules.

use http::Method;

use super::{
    Scope, digest_param, headings, name_param, put_heading, under_cluster_lock, with_digest,
};
use crate::proxmox::{
    error::{Error, Result, fail},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

const LONGEST_NAME: usize = 18;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/cluster/firewall/groups", list),
        Route::new(Method::POST, "/cluster/firewall/groups", put).takes([
            group_param(),
            name_param("rename", LONGEST_NAME),
            Param::string("comment"),
            digest_param(),
        ]),
        Route::new(Method::DELETE, "/cluster/firewall/groups/{group}", delete)
            .takes([group_param()]),
    ]
}

pub fn group_param() -> Param {
    name_param("group", LONGEST_NAME).required()
}

pub fn no_such_group(name: &str) -> Error {
    Error::Failed(format!("no such security group '{name}'"))
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let groups = &context.cluster.firewalls.cluster.groups;
    Ok(Outcome::Data(with_digest(&headings(groups, "group")).into()))
}

/// A new name also reaches the rules that apply the group, in every firewall.
fn put(_: &Context, params: Params) -> Result<Outcome> {
    Ok(under_cluster_lock(move |cluster| {
        let all = &mut cluster.firewalls;
        let mut groups = all.cluster.groups.clone();
        put_heading(&mut groups, ("group", "Security group"), params.clone())?;
        all.cluster.groups = groups;
        let files = all.nodes.values_mut().chain(all.guests.values_mut()).chain([&mut all.cluster]);
        for rule in files.flat_map(|file| &mut file.rules) {
            if rule.text("type") == Some("group") && rule.text("action") == params.text("rename") {
                rule.set("action", params.text("group").unwrap_or_default());
            }
        }
        Ok(())
    }))
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    let name = params.take("group");
    Scope::Cluster.write(move |file, _| {
        if !file.groups.remove(&name).ok_or_else(|| no_such_group(&name))?.members.is_empty() {
            fail!("Security group '{name}' is not empty");
        }
        Ok(())
    })
}
