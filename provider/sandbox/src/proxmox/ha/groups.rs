//! `/cluster/ha/groups`: what Proxmox VE 8 has in place of rules. Version 9 refuses every call.

use std::collections::BTreeSet;

use http::Method;

use super::{comment, write};
use crate::proxmox::{
    Version,
    error::{Result, fail},
    format::{CONFIG_ID, HA_NODE, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
    section::{Section, SectionType, Update},
};

const GROUP: SectionType = SectionType {
    name: "group",
    required: &["nodes"],
    optional: &["comment", "nofailback", "restricted"],
};

pub fn routes() -> Vec<Route> {
    const ALL: &str = "/cluster/ha/groups";
    const ONE: &str = "/cluster/ha/groups/{group}";
    let name = || Param::formatted("group", CONFIG_ID).required();
    let nodes = || Param::formatted("nodes", HA_NODE.list());
    let options = || [Param::boolean("nofailback"), Param::boolean("restricted"), comment::param()];
    vec![
        Route::new(Method::GET, ALL, list),
        Route::new(Method::POST, ALL, create)
            .takes([name(), nodes().required(), Param::choice("type", &["group"])])
            .takes(options()),
        Route::new(Method::GET, ONE, read).takes([name()]),
        Route::new(Method::PUT, ONE, update)
            .takes([name(), nodes()])
            .takes(options())
            .takes(Update::params()),
        Route::new(Method::DELETE, ONE, delete).takes([name()]),
    ]
}

fn refuse_since_nine(context: &Context, action: &str) -> Result<()> {
    if context.version != Version::V8 {
        fail!("cannot {action}: ha groups have been migrated to rules");
    }
    Ok(())
}

/// Proxmox returns the nodes in no fixed order; here they are sorted.
fn as_stored(mut group: Section) -> Section {
    let nodes = group.options.take("nodes");
    let distinct = Vec::from_iter(split_list(&nodes).collect::<BTreeSet<_>>());
    group.options.set("nodes", distinct.join(","));
    comment::store_raw(&mut group.options);
    group
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    refuse_since_nine(context, "index groups")?;
    let file = &context.cluster.ha.groups;
    Ok(Outcome::Data(
        file.iter().map(|(name, group)| file.describe("group", name, group)).collect(),
    ))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    refuse_since_nine(context, "read group")?;
    let (name, file) = (params.take("group"), &context.cluster.ha.groups);
    let Some(group) = file.get(&name) else { fail!("no such ha group '{name}'") };
    Ok(Outcome::Data(file.describe("group", &name, group)))
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    refuse_since_nine(context, "create group")?;
    let name = params.take("group");
    params.take("type");
    let group = as_stored(GROUP.new_section(params)?);
    write("create ha group failed", move |cluster| {
        if cluster.ha.groups.get(&name).is_some() {
            fail!("ha group ID '{name}' already defined");
        }
        cluster.ha.groups.insert(&name, group);
        Ok(())
    })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    refuse_since_nine(context, "update group")?;
    let name = params.take("group");
    let update = Update::new(params);
    write("update ha group failed", move |cluster| {
        let file = &mut cluster.ha.groups;
        update.check_digest(file)?;
        let Some(old) = file.get(&name) else { fail!("no such ha group '{name}'") };
        file.insert(&name, as_stored(GROUP.updated(old, update)?));
        Ok(())
    })
}

fn delete(context: &Context, mut params: Params) -> Result<Outcome> {
    refuse_since_nine(context, "delete group")?;
    let name = params.take("group");
    write("delete ha group failed", move |cluster| {
        for (sid, resource) in cluster.ha.resources.iter() {
            if resource.options.text("group") == Some(&name) {
                fail!("ha group is used by service '{sid}'");
            }
        }
        cluster.ha.groups.remove(&name);
        Ok(())
    })
}
