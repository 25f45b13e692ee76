//! A container's root file system and mount points.

use super::address;
use crate::proxmox::{
    cluster::Cluster,
    error::{Error, Result, fail},
    guest::{Address, family},
    properties::{Properties, format_size, parse_size},
    route::{Context, Outcome},
    schema::{Params, Scalar},
    volumes::Volume,
};

pub fn is_volume(key: &str) -> bool {
    matches!(family(key), "rootfs" | "mp" | "unused")
}

/// Makes a volume for each `STORAGE:GIB`, and looks up the size of those that exist.
pub fn allocate_all(
    container: &Address,
    cluster: &mut Cluster,
    options: &mut Params,
) -> Result<()> {
    let mut keys = Vec::from_iter(options.0.keys().filter(|key| is_volume(key)).cloned());
    keys.sort_by_key(|key| (key != "rootfs", key.len()));
    for key in keys {
        let mut mount = Properties::parse("volume", &options.take(&key));
        let id = mount.get("volume").unwrap_or_default().to_owned();
        let size = match id.split_once(':') {
            _ if id.starts_with('/') => None,
            None => fail!("unable to parse volume ID '{id}'"),
            Some((storage, gibibytes)) if gibibytes.parse::<f64>().is_ok() => {
                let size = parse_size(&format!("{gibibytes}G")).unwrap_or_default() >> 20 << 20;
                let (content, owner) = ("rootdir".to_owned(), Some(container.id));
                let volume = Volume { content, owner, size, ..Volume::default() };
                mount.set("volume", cluster.storages.allocate(&container.node, storage, volume)?);
                Some(size)
            }
            Some(_) => match cluster.storages.volume(&container.node, &id) {
                Some(volume) => Some(volume.size),
                None => fail!("volume '{id}' does not exist"),
            },
        };
        size.into_iter().for_each(|size| mount.set("size", format_size(size)));
        options.set(&key, print(mount));
    }
    Ok(())
}

/// The volume first, then where it is mounted, then the rest by name.
fn print(mut mount: Properties) -> String {
    let (volume, path) = (mount.remove("volume"), mount.remove("mp"));
    let parts = [volume, path.map(|path| format!("mp={path}")), Some(mount.to_string())];
    Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty())).join(",")
}

/// Sets a field of the option `key`.
pub fn set_field(options: &mut Params, key: &str, field: &str, value: String) {
    let mut mount = Properties::parse("volume", &options.take(key));
    mount.set(field, value);
    options.set(key, print(mount));
}

/// Each option that holds a volume, with the volume's id and the volume.
pub fn held(container: &Address, cluster: &Cluster) -> Result<Vec<(String, String, Volume)>> {
    let mut all = container.find(cluster)?.volumes();
    all.sort_by_key(|(key, _)| key != "rootfs");
    let with_volume = |(key, id): (String, String)| {
        let Some(volume) = cluster.storages.volume(&container.node, &id).cloned() else {
            fail!("volume '{id}' does not exist")
        };
        Ok((key, id, volume))
    };
    all.into_iter().map(with_volume).collect()
}

/// The first option that mounts a folder or device of the node, and is not declared shared.
pub fn bind_mount(options: &Params, even_if_shared: bool) -> Option<&String> {
    options.0.keys().filter(|key| is_volume(key)).find(|key| {
        let mount = Properties::parse("volume", options.text(key).unwrap_or_default());
        mount.get("volume").is_some_and(|volume| volume.starts_with('/'))
            && (even_if_shared || mount.flag("shared") != Some(true))
    })
}

pub fn resize(context: &Context, mut params: Params) -> Result<Outcome> {
    let container = address(&mut params);
    let (key, asked) = (params.take("disk"), params.take("size"));
    let guest = container.find(context.cluster)?;
    guest.check_unlocked()?;
    // Proxmox checks the parameter `disk` as if it were an option.
    context.caller.require_on_guest(container.id, None, "VM.Config.Options")?;
    guest.check_digest(params.text("digest"))?;
    let found = held(&container, context.cluster)?.into_iter().find(|(slot, ..)| *slot == key);
    let Some((_, id, volume)) = found else { fail!("unable to parse volume ID of '{key}'") };
    if let Some(owner) = volume.owner.filter(|owner| *owner != container.id) {
        fail!("can't resize mount point owned by another container ({owner})");
    }
    context.caller.require_space(id.split(':').next().unwrap_or_default())?;
    let size = parse_size(asked.trim_start_matches('+')).unwrap_or_default();
    let size = size.saturating_add(if asked.starts_with('+') { volume.size } else { 0 });
    match size.cmp(&volume.size) {
        std::cmp::Ordering::Less => fail!("unable to shrink disk size"),
        std::cmp::Ordering::Equal => fail!("disk is already at specified size"),
        std::cmp::Ordering::Greater => {}
    }
    Ok(Outcome::Task(container.task("resize", move |container, cluster| {
        set_field(&mut container.find_mut(cluster)?.config, &key, "size", format_size(size));
        cluster.storages.put(&container.node, &id, Volume { size, ..volume })
    })))
}

pub fn make_template(context: &Context, mut params: Params) -> Result<Outcome> {
    let container = address(&mut params);
    let guest = container.find(context.cluster)?;
    guest.check_unlocked()?;
    if guest.is_template() {
        fail!("you can't convert a template to a template");
    }
    if guest.running {
        fail!("you can't convert a CT to template if the CT is running");
    }
    let task = container.task("vztemplate", |container, cluster| {
        for (key, id, volume) in held(container, cluster)? {
            let base = id.replace("vm-", "base-");
            cluster.storages.remove(&container.node, &id);
            cluster.storages.put(&container.node, &base, volume)?;
            set_field(&mut container.find_mut(cluster)?.config, &key, "volume", base);
        }
        container.find_mut(cluster)?.config.0.insert("template".to_owned(), Scalar::Number(1));
        Ok(())
    });
    Ok(Outcome::Task(task.without_upid()))
}

pub fn migrate(context: &Context, mut params: Params) -> Result<Outcome> {
    let (container, target) = (address(&mut params), params.take("target"));
    if target == container.node || !context.cluster.nodes.contains(&target) {
        return Err(Error::parameter("target", "target is the local node, or no node at all."));
    }
    let guest = container.find(context.cluster)?;
    guest.check_unlocked()?;
    if guest.running && params.flag("restart") != Some(true) {
        fail!("can't migrate running container without --online or --restart");
    }
    if let Some(key) = bind_mount(&guest.config, false) {
        fail!("cannot migrate local bind mount point '{key}'");
    }
    Ok(Outcome::Task(container.task("vzmigrate", move |container, cluster| {
        for (_, id, volume) in held(container, cluster)? {
            cluster.storages.remove(&container.node, &id);
            cluster.storages.put(&target, &id, volume)?;
        }
        container.find_mut(cluster).map(|guest| guest.node = target)
    })))
}
