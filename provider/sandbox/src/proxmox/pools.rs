//! Pools, and which guests and storages are in them.

use http::Method;
use serde_json::{Value, json};

use super::{
    Version,
    access::{LOCK, stored_text},
    cluster::{Cluster, Pool},
    error::{Result, fail},
    format::{POOL_ID, STORAGE_ID, VM_ID, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

pub fn routes() -> Vec<Route> {
    let id = || Param::formatted("poolid", POOL_ID);
    let changes = || {
        let members =
            [Param::formatted("vms", VM_ID.list()), Param::formatted("storage", STORAGE_ID.list())];
        let others = [id().required(), Param::string("comment")];
        members.into_iter().chain(others).chain(["allow-move", "delete"].map(Param::boolean))
    };
    vec![
        Route::new(Method::GET, "/pools", list).takes([id(), Param::unsimulated("type")]),
        Route::new(Method::POST, "/pools", create)
            .takes([id().required(), Param::string("comment")]),
        Route::new(Method::PUT, "/pools", update).takes(changes()),
        Route::new(Method::DELETE, "/pools", delete).takes([id().required()]),
        Route::new(Method::GET, "/pools/{poolid}", read)
            .takes([id().required(), Param::unsimulated("type")]),
        Route::new(Method::PUT, "/pools/{poolid}", update).takes(changes()),
        Route::new(Method::DELETE, "/pools/{poolid}", delete).takes([id().required()]),
    ]
}

fn write(
    failure: &'static str,
    change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static,
) -> Result<Outcome> {
    Ok(Outcome::Write { lock: LOCK, failure, change: Box::new(change) })
}

fn summary(id: &str, pool: &Pool) -> Value {
    let mut described = json!({ "poolid": id });
    if let Some(comment) = &pool.comment {
        described["comment"] = comment.as_str().into();
    }
    described
}

fn with_members(cluster: &Cluster, id: &str) -> Result<Value> {
    cluster.check_pool(Some(id))?;
    let members = cluster.guests.iter().filter(|(_, guest)| guest.pool.as_deref() == Some(id));
    let members = members.map(|(vmid, guest)| {
        let kind = guest.kind.pick("qemu", "lxc");
        json!({ "id": format!("{kind}/{vmid}"), "type": kind, "vmid": vmid, "node": guest.node })
    });
    let mut described = summary(id, &cluster.pools[id]);
    let storages = cluster.pools[id].storages.iter().filter(|it| cluster.storages.get(it).is_ok());
    let storages = storages.map(|name| {
        let id = format!("storage/pve1/{name}");
        json!({ "id": id, "type": "storage", "storage": name, "node": "pve1" })
    });
    described["members"] = members.chain(storages).collect();
    Ok(described)
}

fn list(context: &Context, params: Params) -> Result<Outcome> {
    if let Some(id) = params.text("poolid").filter(|_| context.version >= Version::V9_3) {
        context.caller.require(&format!("/pool/{id}"), "Pool.Audit")?;
    }
    Ok(Outcome::Data(match params.text("poolid") {
        Some(id) => json!([with_members(context.cluster, id)?]),
        None => context.cluster.pools.iter().map(|(id, pool)| summary(id, pool)).collect(),
    }))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    with_members(context.cluster, &params.take("poolid")).map(Outcome::Data)
}

fn comment(params: &Params) -> Option<String> {
    params.text("comment").and_then(stored_text).map(str::to_owned)
}

fn create(_: &Context, mut params: Params) -> Result<Outcome> {
    write("create pool failed", move |cluster| {
        let id = params.take("poolid");
        if cluster.pools.contains_key(&id) {
            fail!("pool '{id}' already exists");
        }
        let (parent, leaf) = id.rsplit_once('/').unwrap_or(("", &id));
        if !parent.is_empty() && !cluster.pools.contains_key(parent) {
            fail!("parent '{parent}' of pool '{id}' does not exist");
        }
        if !leaf.starts_with(|c: char| c.is_ascii_alphabetic()) {
            fail!("pool name must start with a letter");
        }
        cluster.pools.insert(id, Pool { comment: comment(&params), ..Pool::default() });
        Ok(())
    })
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let (id, members, storages) =
        (params.take("poolid"), params.take("vms"), params.take("storage"));
    let removes = params.flag("delete").unwrap_or_default();
    let members = Vec::from_iter(split_list(&members).filter_map(|vmid| vmid.parse::<u32>().ok()));
    for &vmid in &members {
        context.caller.require_control(&format!("/vms/{vmid}"))?;
        let moves = !removes && params.flag("allow-move") == Some(true);
        if let Some(old_pool) = context.cluster.get_pool_of(vmid).filter(|_| moves) {
            context.caller.require(&format!("/pool/{old_pool}"), "Pool.Allocate")?;
        }
    }
    for name in split_list(&storages) {
        context.caller.require_control(&format!("/storage/{name}"))?;
    }
    write("update pools failed", move |cluster| {
        cluster.check_pool(Some(&id))?;
        let mut pool = cluster.pools[&id].clone();
        for name in split_list(&storages) {
            if removes && !pool.storages.remove(name) {
                fail!("Storage '{name}' is not a pool member");
            }
            if !removes && !pool.storages.insert(name.to_owned()) {
                fail!("Storage '{name}' is already a pool member");
            }
        }
        for &vmid in &members {
            match (cluster.get_pool_of(vmid), removes) {
                (pool, true) if pool != Some(&id) => fail!("VM {vmid} is not a pool member"),
                (Some(pool), false) if pool == id => fail!("VM {vmid} is already a pool member"),
                (Some(pool), false) if params.flag("allow-move") != Some(true) => {
                    fail!("VM {vmid} belongs already to pool '{pool}' and 'allow-move' is not set")
                }
                _ => {}
            }
        }
        for vmid in members {
            cluster.set_pool_of(vmid, (!removes).then(|| id.clone()));
        }
        if params.text("comment").is_some() {
            pool.comment = comment(&params);
        }
        cluster.pools.insert(id, pool);
        Ok(())
    })
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    write("delete pool failed", move |cluster| {
        let id = params.take("poolid");
        cluster.check_pool(Some(&id))?;
        if let Some(inner) = cluster.pools.keys().find(|it| it.starts_with(&format!("{id}/"))) {
            fail!("pool '{id}' is not empty (contains pool '{inner}')");
        }
        let mut storages = cluster.pools[&id].storages.iter();
        if let Some(name) = storages.find(|name| cluster.storages.get(name).is_ok()) {
            fail!("pool '{id}' is not empty (contains storage '{name}')");
        }
        if let Some((vmid, _)) = cluster.guests.iter().find(|(_, it)| it.pool.as_ref() == Some(&id))
        {
            fail!("pool '{id}' is not empty (contains VM {vmid})");
        }
        cluster.pools.remove(&id);
        cluster.absent_pool_members.retain(|_, pool| *pool != id);
        // Proxmox leaves those of a nested pool behind.
        if !id.contains('/') {
            cluster.access.forget_path(&format!("/pool/{id}"));
        }
        Ok(())
    })
}
