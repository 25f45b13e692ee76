//! The routes that read or destroy a guest of either kind, and the cluster's view of guests.

use http::Method;
use serde_json::{Value, json};

use super::{Address, Guest, GuestKind, id_param, node_param, path_params, power};
use crate::proxmox::{
    Version,
    cluster::Cluster,
    error::{Error, Result, fail},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

/// A route under `/nodes/{node}/qemu` or `/nodes/{node}/lxc`, whose handler is told the kind.
macro_rules! of_kind {
    ($kind:expr, $method:ident, $rest:literal, $handler:ident) => {
        match $kind {
            GuestKind::Vm => Route::new(Method::$method, concat!("/nodes/{node}/qemu", $rest), {
                |context, params| $handler(GuestKind::Vm, context, params)
            }),
            GuestKind::Container => {
                Route::new(Method::$method, concat!("/nodes/{node}/lxc", $rest), {
                    |context, params| $handler(GuestKind::Container, context, params)
                })
            }
        }
    };
}
pub(super) use of_kind;

pub fn routes(kind: GuestKind) -> Vec<Route> {
    let mut routes = vec![
        of_kind!(kind, GET, "", list)
            .takes([node_param()])
            .takes(kind.pick(Some(Param::boolean("full")), None)),
        of_kind!(kind, GET, "/{vmid}/config", config)
            .takes(path_params())
            .takes([Param::boolean("current"), Param::unsimulated("snapshot")]),
        of_kind!(kind, GET, "/{vmid}/pending", pending).takes(path_params()),
        of_kind!(kind, GET, "/{vmid}/status/current", status).takes(path_params()),
        of_kind!(kind, DELETE, "/{vmid}", destroy)
            .takes(path_params())
            .takes(["purge", "destroy-unreferenced-disks"].map(Param::boolean))
            .takes([kind.pick(Param::unsimulated("skiplock"), Param::boolean("force"))]),
    ];
    routes.extend(power::routes(kind));
    routes
}

pub fn cluster_routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/cluster/nextid", next_id).takes([id_param("vmid")]),
        Route::new(Method::GET, "/cluster/resources", resources)
            .takes([Param::choice("type", &["vm", "storage", "node", "sdn"])]),
    ]
}

fn next_id(context: &Context, params: Params) -> Result<Outcome> {
    let is_free = |id: &u32| !context.cluster.guests.contains_key(id);
    let id = match params.number("vmid").map(|id| id as u32) {
        Some(id) if !is_free(&id) => {
            let message = match context.version {
                Version::V8 | Version::V9_2 => format!("VM {id} already exists"),
                Version::V9_3 => format!("guest ID {id} is already in use"),
            };
            return Err(Error::parameter("vmid", message));
        }
        asked => asked.or_else(|| (100..).find(is_free)).unwrap_or_default(),
    };
    Ok(Outcome::Data(id.to_string().into()))
}

fn resources(context: &Context, params: Params) -> Result<Outcome> {
    if params.text("type") != Some("vm") {
        return Err(Error::not_simulated("a list of resources other than of type 'vm'"));
    }
    let describe = |(id, guest): (&u32, &Guest)| {
        let (mut described, kind) = (summary(*id, guest), guest.kind.pick("qemu", "lxc"));
        described["id"] = format!("{kind}/{id}").into();
        described["type"] = kind.into();
        described["node"] = guest.node.as_str().into();
        described["template"] = u8::from(guest.is_template()).into();
        if let Some(pool) = &guest.pool
            && context.caller.require(&format!("/pool/{pool}"), "Pool.Audit").is_ok()
        {
            described["pool"] = pool.as_str().into();
        }
        described
    };
    Ok(Outcome::Data(context.cluster.guests.iter().map(describe).collect()))
}

fn summary(id: u32, guest: &Guest) -> Value {
    let name = guest.config.text(guest.kind.pick("name", "hostname"));
    let mut described = json!({
        "vmid": id,
        "name": name.map_or(format!("{}{id}", guest.kind.pick("VM ", "CT")), str::to_owned),
        "status": if guest.running { "running" } else { "stopped" },
        "uptime": u8::from(guest.running),
    });
    for key in ["tags", "lock", "template"] {
        if let Some(value) = guest.config.0.get(key) {
            described[key] = json!(value);
        }
    }
    described
}

fn list(kind: GuestKind, context: &Context, params: Params) -> Result<Outcome> {
    let is_here = |guest: &Guest| guest.kind == kind && params.text("node") == Some(&guest.node);
    let guests = context.cluster.guests.iter().filter(|(_, guest)| is_here(guest));
    Ok(Outcome::Data(guests.map(|(id, guest)| summary(*id, guest)).collect()))
}

fn status(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let address = Address::take(kind, &mut params);
    let guest = address.find(context.cluster)?;
    let mut described = summary(address.id, guest);
    let is_managed = context.cluster.ha.manages(&ha_id(&address));
    described["ha"] = json!({ "managed": u8::from(is_managed) });
    if is_managed {
        described["ha"]["state"] = if guest.running { "started" } else { "stopped" }.into();
    }
    if kind == GuestKind::Vm {
        described["qmpstatus"] = described["status"].clone();
        if power::has_agent(guest) {
            described["agent"] = 1.into();
        }
    }
    Ok(Outcome::Data(described))
}

/// Proxmox never shows a cloud-init password, even hashed.
fn masked(mut options: Params) -> Params {
    if options.0.contains_key("cipassword") {
        options.set("cipassword", "**********");
    }
    options
}

fn config(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let guest = Address::take(kind, &mut params).find(context.cluster)?;
    let is_current = params.flag("current").unwrap_or_default();
    let mut options = masked(if is_current { guest.config.clone() } else { guest.with_pending() });
    options.set("digest", guest.digest());
    let mut options = json!(options);
    if !guest.raw_options.is_empty() {
        options["lxc"] = json!(guest.raw_options);
    }
    Ok(Outcome::Data(options))
}

fn pending(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let guest = Address::take(kind, &mut params).find(context.cluster)?;
    let (now, next) = (masked(guest.config.clone()), masked(guest.with_pending()));
    let describe = |key: &String| {
        let mut described = json!({ "key": key });
        if let Some(value) = now.0.get(key) {
            described["value"] = json!(value);
        }
        match guest.pending.get(key) {
            Some(Some(_)) => described["pending"] = json!(next.0[key]),
            Some(None) => described["delete"] = 1.into(),
            None => {}
        }
        described
    };
    let added = next.0.keys().filter(|key| !now.0.contains_key(*key));
    let digest = json!({ "key": "digest", "value": guest.digest() });
    Ok(Outcome::Data(now.0.keys().chain(added).map(describe).chain([digest]).collect()))
}

fn ha_id(address: &Address) -> String {
    format!("{}:{}", address.kind.pick("vm", "ct"), address.id)
}

fn destroy(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let address = Address::take(kind, &mut params);
    check_destroyable(&address, context.cluster, &params)?;
    let task = address.task(kind.pick("qmdestroy", "vzdestroy"), move |address, cluster| {
        check_destroyable(address, cluster, &params)?;
        let guest = address.find(cluster)?;
        guest.check_unlocked()?;
        let is_its_own =
            |volume: &crate::proxmox::volumes::Volume| volume.owner == Some(address.id);
        let mut doomed = cluster.storages.ids(&address.node, is_its_own);
        // Only a VM has to be asked to take along what its options do not name.
        if !params.flag("destroy-unreferenced-disks").unwrap_or(kind == GuestKind::Container) {
            doomed.retain(|id| guest.volumes().iter().any(|(_, held)| held == id));
        }
        for id in &doomed {
            if !cluster.storages.ids(&address.node, |v| v.base.as_ref() == Some(id)).is_empty() {
                fail!("base volume '{id}' is still in use by linked cloned");
            }
            cluster.storages.remove(&address.node, id);
        }
        cluster.remove_guest(address.id);
        cluster.ha.purge(&ha_id(address));
        Ok(())
    });
    Ok(Outcome::Task(task))
}

fn check_destroyable(address: &Address, cluster: &Cluster, params: &Params) -> Result<()> {
    let (guest, label, id) = (address.find(cluster)?, address.kind.label(), address.id);
    if guest.config.flag("protection") == Some(true) {
        fail!("can't remove {label} {id} - protection mode enabled");
    }
    if params.flag("purge") != Some(true) && cluster.ha.manages(&ha_id(address)) {
        fail!("unable to remove {label} {id} - used in HA resources and purge parameter not set.");
    }
    match address.kind {
        _ if !guest.running || params.flag("force") == Some(true) => Ok(()),
        GuestKind::Vm => fail!("VM {id} is running - destroy failed"),
        GuestKind::Container => fail!("unable to destroy CT {id} - container is running"),
    }
}
