//! `/cluster/ha/resources`: the guests that HA manages.

use http::Method;
use serde_json::json;

use super::{comment, write};
use crate::proxmox::{
    Version,
    cluster::{Cluster, GuestKind},
    error::{Result, fail},
    format::{CONFIG_ID, HA_RESOURCE_OR_VM_ID, is_digits},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
    section::{SectionType, Update},
};

pub fn routes(version: Version) -> Vec<Route> {
    const ALL: &str = "/cluster/ha/resources";
    const ONE: &str = "/cluster/ha/resources/{sid}";
    let since_nine = |name| (version != Version::V8).then(|| Param::boolean(name));
    let sid = || [Param::formatted("sid", HA_RESOURCE_OR_VM_ID).required()];
    let kind = || [Param::choice("type", &["ct", "vm"])];
    let options = || {
        let always = [
            Param::choice("state", &["started", "stopped", "enabled", "disabled", "ignored"]),
            Param::formatted("group", CONFIG_ID),
            Param::integer("max_restart").minimum(0),
            Param::integer("max_relocate").minimum(0),
            comment::param(),
        ];
        always.into_iter().chain(since_nine("failback"))
    };
    vec![
        Route::new(Method::GET, ALL, list).takes(kind()),
        Route::new(Method::POST, ALL, create).takes(sid()).takes(kind()).takes(options()),
        Route::new(Method::GET, ONE, read).takes(sid()),
        Route::new(Method::PUT, ONE, update).takes(sid()).takes(options()).takes(Update::params()),
        Route::new(Method::DELETE, ONE, delete).takes(sid()).takes(since_nine("purge")),
    ]
}

/// VMs and containers have the same options.
fn section_type(kind: GuestKind, version: Version) -> SectionType {
    let optional: &[&str] = match version {
        Version::V8 => &["state", "group", "max_restart", "max_relocate", "comment"],
        _ => &["state", "group", "max_restart", "max_relocate", "comment", "failback"],
    };
    SectionType { name: type_name(kind), required: &[], optional }
}

fn type_name(kind: GuestKind) -> &'static str {
    match kind {
        GuestKind::Vm => "vm",
        GuestKind::Container => "ct",
    }
}

fn guest_kind(name: &str) -> Result<GuestKind> {
    match name {
        "vm" => Ok(GuestKind::Vm),
        "ct" => Ok(GuestKind::Container),
        _ => fail!("unknown section type '{name}'"),
    }
}

/// Takes the `sid` parameter, and completes a bare guest id to `TYPE:ID`.
fn take_sid(cluster: &Cluster, params: &mut Params) -> Result<String> {
    let sid = params.take("sid");
    if !is_digits(&sid) {
        return Ok(sid);
    }
    match cluster.guest(&sid) {
        Some(guest) => Ok(format!("{}:{sid}", type_name(guest.kind))),
        None => fail!("unable to detect SID from VMID - VM/CT {sid} does not exist"),
    }
}

fn refuse_group_since_nine(context: &Context, params: &Params) -> Result<()> {
    if context.version != Version::V8 && params.text("group").is_some() {
        fail!("invalid parameter 'group': ha groups have been migrated to rules");
    }
    Ok(())
}

/// The resource's group, if there is no such group.
fn missing_group<'a>(cluster: &Cluster, options: &'a Params) -> Option<&'a str> {
    options.text("group").filter(|group| cluster.ha.groups.get(group).is_none())
}

fn list(context: &Context, params: Params) -> Result<Outcome> {
    let file = &context.cluster.ha.resources;
    let wanted =
        file.iter().filter(|(_, resource)| params.text("type").is_none_or(|t| t == resource.kind));
    let described = wanted.map(|(sid, resource)| {
        let mut described = file.describe("sid", sid, resource);
        if let Some(group) = missing_group(context.cluster, &resource.options) {
            described["errors"] = json!({ "group": format!("group '{group}' does not exist") });
        }
        described
    });
    Ok(Outcome::Data(described.collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let sid = take_sid(context.cluster, &mut params)?;
    let file = &context.cluster.ha.resources;
    let Some(resource) = file.get(&sid) else { fail!("no such resource '{sid}'") };
    Ok(Outcome::Data(file.describe("sid", &sid, resource)))
}

fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let sid = take_sid(context.cluster, &mut params)?;
    let (kind, id) = sid.rsplit_once(':').unwrap_or_default();
    if !["", kind].contains(&params.take("type").as_str()) {
        fail!("types does not match");
    }
    refuse_group_since_nine(context, &params)?;
    let kind = guest_kind(kind)?;
    if !is_digits(id) || id.len() < 2 || id.starts_with('0') {
        fail!("invalid VMID");
    }
    let Some(guest) = context.cluster.guest(id) else {
        fail!("resource '{sid}' does not exist in cluster")
    };
    if guest.kind != kind && context.version != Version::V8 {
        let noun = if kind == GuestKind::Vm { "VM" } else { "container" };
        fail!("resource '{sid}' - guest with ID {id} is not a {noun}");
    }
    let mut resource = section_type(kind, context.version).new_section(params)?;
    comment::store_raw(&mut resource.options);

    let manager_delay = context.ha_manager_delay;
    write("create resource failed", move |cluster| {
        if cluster.ha.resources.get(&sid).is_some() {
            fail!("resource ID '{sid}' already defined");
        }
        cluster.ha.start_manager(manager_delay);
        cluster.ha.resources.insert(&sid, resource);
        Ok(())
    })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let sid = take_sid(context.cluster, &mut params)?;
    refuse_group_since_nine(context, &params)?;
    if let Some(group) = missing_group(context.cluster, &params) {
        fail!("HA group '{group}' does not exist");
    }
    let (update, version) = (Update::new(params), context.version);

    write("update resources config failed", move |cluster| {
        let file = &mut cluster.ha.resources;
        update.check_digest(file)?;
        let Some(old) = file.get(&sid) else { fail!("no such resource '{sid}'") };
        let mut resource = section_type(guest_kind(&old.kind)?, version).updated(old, update)?;
        comment::store_raw(&mut resource.options);
        file.insert(&sid, resource);
        Ok(())
    })
}

fn delete(context: &Context, mut params: Params) -> Result<Outcome> {
    let sid = take_sid(context.cluster, &mut params)?;
    if context.cluster.ha.resources.get(&sid).is_none() {
        fail!("cannot delete service '{sid}', not HA managed!");
    }
    write("delete resource failed", move |cluster| {
        cluster.ha.resources.remove(&sid);
        if params.flag("purge").unwrap_or(true) {
            cluster.ha.rules.purge(&sid);
        }
        Ok(())
    })
}
