//! The API of storages: what they are, what they hold, and the ways to put files there.

mod files;
mod transfer;

use http::Method;
use serde_json::{Value, json};

pub use self::files::{Contents, StoredFile, file_at, path_of};
pub use self::transfer::decode_upload;
use super::{
    error::{Error, Result, fail},
    format::{Format, NODE, STORAGE_ID, split_list},
    guest::{id_param, node_param},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
    task::Task,
    volumes::{Storage, Volume, VolumeId},
};

const CAPACITY: u64 = 4 << 40;
const CONTENT: Format = Format::new(
    "pve-storage-content",
    |text| ["backup", "images", "import", "iso", "rootdir", "snippets", "vztmpl"].contains(&text),
    "invalid content type '{}'",
);

fn storage_param() -> Param {
    Param::formatted("storage", STORAGE_ID)
}

pub fn routes() -> Vec<Route> {
    const VOLUME: &str = "/nodes/{node}/storage/{storage}/content/{volume}";
    let volume = || [node_param(), storage_param(), Param::string("volume").required()];
    let mut routes = vec![
        Route::new(Method::GET, "/storage", definitions).takes([Param::unsimulated("type")]),
        Route::new(Method::GET, "/storage/{storage}", definition)
            .takes([storage_param().required()]),
        Route::new(Method::GET, "/nodes/{node}/storage", statuses)
            .takes([node_param(), storage_param(), Param::formatted("target", NODE)])
            .takes([Param::formatted("content", CONTENT.list()), Param::boolean("enabled")])
            .takes([Param::unsimulated("format")]),
        Route::new(Method::GET, "/nodes/{node}/storage/{storage}/status", status)
            .takes([node_param(), storage_param().required()]),
        Route::new(Method::GET, "/nodes/{node}/storage/{storage}/content", content)
            .takes([node_param(), storage_param().required(), id_param("vmid")])
            .takes([Param::formatted("content", CONTENT)]),
        Route::new(Method::GET, VOLUME, attributes).takes(volume()),
        Route::new(Method::DELETE, VOLUME, delete)
            .takes(volume())
            .takes([Param::unsimulated("delay")]),
    ];
    routes.extend(transfer::routes());
    routes
}

fn describe(name: &str, storage: &Storage) -> Value {
    let content = Vec::from_iter(storage.content.iter().map(String::as_str)).join(",");
    json!({
        "storage": name, "type": storage.kind, "content": content,
        "shared": u8::from(storage.shared),
    })
}

fn define(name: &str, storage: &Storage) -> Value {
    let mut described = describe(name, storage);
    if let Some(path) = &storage.path {
        described["path"] = path.as_str().into();
    }
    described
}

fn definitions(context: &Context, _: Params) -> Result<Outcome> {
    let storages = context.cluster.storages.0.iter();
    Ok(Outcome::Data(storages.map(|(name, storage)| define(name, storage)).collect()))
}

fn definition(context: &Context, mut params: Params) -> Result<Outcome> {
    let name = params.take("storage");
    Ok(Outcome::Data(define(&name, context.cluster.storages.get(&name)?)))
}

fn statuses(context: &Context, mut params: Params) -> Result<Outcome> {
    let (node, storages) = (params.take("node"), &context.cluster.storages.0);
    if params.text("storage").is_some_and(|name| !storages.contains_key(name)) {
        return Err(Error::parameter("storage", "No such storage."));
    }
    let is_asked = |(name, storage): &(&String, &Storage)| {
        let holds = |kinds| split_list(kinds).any(|kind| storage.content.contains(kind));
        params.text("storage").is_none_or(|asked| asked == *name)
            && params.text("content").is_none_or(holds)
            && params.text("target").is_none_or(|target| target == node || storage.shared)
    };
    let status = |(name, storage): (&String, &Storage)| {
        let sizes = storage.volumes(&node).map(|(_, volume)| volume.size);
        let used = sizes.fold(0, u64::saturating_add).min(CAPACITY);
        let mut status = describe(name, storage);
        for (key, value) in [("active", 1), ("enabled", 1), ("total", CAPACITY), ("used", used)] {
            status[key] = value.into();
        }
        status["avail"] = (CAPACITY - used).into();
        status["used_fraction"] = (used as f64 / CAPACITY as f64).into();
        status
    };
    Ok(Outcome::Data(storages.iter().rev().filter(is_asked).map(status).collect()))
}

fn status(context: &Context, params: Params) -> Result<Outcome> {
    Ok(match statuses(context, params)? {
        Outcome::Data(mut only_one) => Outcome::Data(only_one[0].take()),
        other => other,
    })
}

fn content(context: &Context, mut params: Params) -> Result<Outcome> {
    let (node, name) = (params.take("node"), params.take("storage"));
    let is_asked = |(file, volume): &(&String, &Volume)| {
        context.caller.require_volume(None, &format!("{name}:{file}")).is_ok()
            && params.text("content").is_none_or(|content| content == volume.content)
            && params.number("vmid").is_none_or(|id| volume.owner.map(i64::from) == Some(id))
    };
    let describe = |(file, volume): (&String, &Volume)| {
        let mut described = json!({
            "volid": format!("{name}:{file}"), "content": volume.content,
            "format": volume.format, "size": volume.size,
        });
        if let Some(owner) = volume.owner {
            described["vmid"] = owner.into();
        }
        described
    };
    let volumes = context.cluster.storages.get(&name)?.volumes(&node);
    Ok(Outcome::Data(volumes.filter(is_asked).map(describe).collect()))
}

/// The node and the id of the volume in a request's path, and that volume's path on the node.
fn named(context: &Context, mut params: Params) -> Result<(String, String, String)> {
    let (storage, volume) = (params.take("storage"), params.take("volume"));
    let id = match volume.split_once(':') {
        None => format!("{storage}:{volume}"),
        Some((named, _)) if named == storage => volume,
        Some((named, _)) => {
            return Err(Error::parameter(
                "volume",
                format!("storage ID mismatch ({named} != {storage})"),
            ));
        }
    };
    let path = path_of(&context.cluster.storages, &id)?;
    Ok((params.take("node"), id, path))
}

fn attributes(context: &Context, params: Params) -> Result<Outcome> {
    let (node, id, path) = named(context, params)?;
    context.caller.require_volume(None, &id)?;
    match context.cluster.storages.volume(&node, &id) {
        None => fail!("volume_size_info on '{id}' failed - no format"),
        Some(Volume { size: 0, .. }) => fail!("volume '{id}' has size zero"),
        Some(Volume { size, format, content, .. }) => {
            let is_image = matches!(content.as_str(), "images" | "import");
            let format = if is_image { format } else { "raw" };
            Ok(Outcome::Data(json!({ "path": path, "size": size, "used": size, "format": format })))
        }
    }
}

/// A file that is not there only gets a warning in the task's log.
fn delete(context: &Context, params: Params) -> Result<Outcome> {
    let (node, id, _) = named(context, params)?;
    let storage = id.split(':').next().unwrap_or_default().to_owned();
    match VolumeId::parse(&id) {
        Some(VolumeId { content: "backup", owner: Some(owner), .. }) => {
            context.caller.require_space(&storage)?;
            context.caller.require_on_guest(owner, None, "VM.Backup")?;
        }
        _ => context.caller.require(&format!("/storage/{storage}"), "Datastore.Allocate")?,
    }
    let task = Task::new(&node.clone(), "imgdel", storage, move |cluster| {
        if !cluster.storages.ids(&node, |it| it.base.as_ref() == Some(&id)).is_empty() {
            fail!("base volume '{id}' is still in use by linked clones");
        }
        cluster.storages.remove(&node, &id);
        Ok(())
    });
    Ok(Outcome::Task(task.instant()))
}
