//! Creating a container and changing its options.

use super::{address, params, privileges::Authorizer, volumes};
use crate::proxmox::{
    Version,
    access::now,
    cluster::Cluster,
    error::{Error, Result, fail},
    format::split_list,
    guest::{
        Address, Guest, GuestKind, Update, check_keys, family, normal_tags, random_mac_address,
        volume_in,
    },
    properties::Properties,
    route::{Context, Outcome},
    schema::{Params, Scalar},
    volumes::VolumeId,
};

/// What a running container takes at once, both when it is set and when it is deleted.
const TAKEN_AT_ONCE: [&str; 13] = [
    "cores",
    "cpulimit",
    "cpuunits",
    "description",
    "hookscript",
    "hostname",
    "memory",
    "net",
    "onboot",
    "protection",
    "startup",
    "swap",
    "tags",
];

pub fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let container = address(&mut params);
    let (caller, version) = (context.caller, context.version);
    let is_privileged = !params.flag("unprivileged").unwrap_or(version != Version::V8);
    if is_privileged && version != Version::V8 {
        caller.require("/", "Sys.Modify")?;
    }
    container.check_unused(context.cluster)?;
    check_keys(&params.take("ssh-public-keys"))?;
    let pool = Some(params.take("pool")).filter(|pool| !pool.is_empty());
    caller.require_guest_creation(container.id, pool.as_deref())?;
    let starts = params.flag("start") == Some(true);
    if starts && version >= Version::V9_3 {
        caller.require_on_guest(container.id, pool.as_deref(), "VM.PowerMgmt")?;
    }
    let (archive, storage) = (params.take("ostemplate"), params.take("storage"));
    for key in ["start", "password", "ignore-unpack-errors", "unprivileged"] {
        params.0.remove(key);
    }
    Authorizer { caller, id: container.id, pool: pool.as_deref(), is_unprivileged: !is_privileged }
        .check_create(&params)?;
    if !archive.contains(":vztmpl/") {
        fail!("unable to use volume {archive} - content type needs to be 'vztmpl'");
    }
    caller.require_volume(Some(container.id), &archive)?;
    if params.text("rootfs").is_none() {
        if params.0.keys().any(|key| family(key) == "mp") {
            fail!("mount points configured, but 'rootfs' not set - aborting");
        }
        params.set("rootfs", format!("{}:4", if storage.is_empty() { "local" } else { &storage }));
    }
    let mounts = params.0.keys().filter_map(|key| volume_in(key, params.text(key)?));
    for volume in mounts {
        let Some(id) = VolumeId::parse(&volume) else { continue };
        context.cluster.storages.get(id.storage)?;
        caller.require_space(id.storage)?;
    }
    normalise(&container, context.cluster, &mut params)?;
    if version >= Version::V9_3 {
        params.set("meta", format!("ctime={}", now()));
    }
    let defaults = [("memory", 512), ("swap", 512)].into_iter();
    for (key, value) in defaults.chain((!is_privileged).then_some(("unprivileged", 1))) {
        params.0.entry(key.to_owned()).or_insert(Scalar::Number(value));
    }
    let hostname = format!("CT{}", container.id);
    // Proxmox finds the last two out from the template file.
    for (key, value) in [("hostname", &*hostname), ("arch", "amd64"), ("ostype", "debian")] {
        params.0.entry(key.to_owned()).or_insert(Scalar::Text(value.to_owned()));
    }

    let (id, early) = (container.id, container.clone());
    let task = container.task("vzcreate", move |container, cluster| {
        let mut unpack = |cluster: &mut Cluster| {
            if cluster.storages.volume(&container.node, &archive).is_none() {
                fail!("volume '{archive}' does not exist");
            }
            volumes::allocate_all(container, cluster, &mut params)
        };
        if let Err(error) = unpack(cluster) {
            fail!("unable to create CT {id} - {}", error.text());
        }
        let starts = starts && params.flag("template") != Some(true);
        container.find_mut(cluster)?.config = params;
        cluster.assign_initial_pool(id, pool.as_deref());
        if starts { container.boot(cluster) } else { Ok(()) }
    });
    let task = task.with_a_start(starts).after(move |cluster| reserve(&early, cluster));
    Ok(Outcome::Task(task.undone_by(move |cluster| {
        cluster.guests.remove(&id);
        Ok(())
    })))
}

/// Takes the id, with a configuration that holds only a lock.
pub fn reserve(container: &Address, cluster: &mut Cluster) -> Result<()> {
    container.check_unused(cluster)?;
    let mut guest = Guest::new(GuestKind::Container, &container.node);
    guest.config.set("lock", "create");
    cluster.guests.insert(container.id, guest);
    Ok(())
}

pub fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let container = address(&mut params);
    let (update, identity) =
        (Update::parse(params, &params::options())?, context.caller.to_identity());
    let (node, lock) = (container.node.clone(), container.lock());
    let change = move |cluster: &mut Cluster| {
        let guest = container.find(cluster)?;
        guest.check_unlocked()?;
        if update.digest.as_ref().is_some_and(|digest| *digest != guest.digest()) {
            fail!("detected modified configuration - file changed by other user? Try again.");
        }
        let is_unprivileged = guest.config.flag("unprivileged") == Some(true);
        Authorizer {
            caller: identity.to_caller(cluster),
            id: container.id,
            pool: None,
            is_unprivileged,
        }
        .check_update(&update, &guest.config)?;
        check_modifiable(container.id, guest, &update)?;
        container
            .all_or_nothing(cluster, |container, cluster| apply_update(container, cluster, update))
    };
    Ok(Outcome::WriteOn { node, lock, change: Box::new(change) })
}

/// Uses the stored `protection`, even if the same request changes it.
fn check_modifiable(id: u32, guest: &Guest, update: &Update) -> Result<()> {
    let is_protected = guest.config.flag("protection") == Some(true);
    for key in update.get_modified_keys() {
        let is_deleted = update.delete.contains(&key);
        match key.as_str() {
            "memory" | "rootfs" | "ostype" if is_deleted => {
                fail!("unable to delete required option '{key}'")
            }
            "unprivileged" => {
                let verb = if is_deleted { "delete" } else { "modify" };
                fail!("unable to {verb} read-only option: '{key}'")
            }
            _ if is_protected && volumes::is_volume(&key) => {
                let verb = if is_deleted { "remove" } else { "update" };
                fail!("can't {verb} CT {id} drive '{key}' - protection mode enabled")
            }
            _ => {}
        }
    }
    Ok(())
}

fn apply_update(container: &Address, cluster: &mut Cluster, mut update: Update) -> Result<()> {
    let modified_keys = update.get_modified_keys();
    normalise(container, cluster, &mut update.values)?;
    if container.find(cluster)?.running {
        for key in modified_keys.iter().filter(|key| family(key) == "net") {
            let card = update.values.text(key).unwrap_or_default();
            cluster.check_bridge(&container.node, card).map_err(|error| {
                Error::parameter(key, format!("unable to hotplug {key}: {}\n", error.text()))
            })?;
        }
    }
    volumes::allocate_all(container, cluster, &mut update.values)?;

    let guest = container.find_mut(cluster)?;
    update.revert_pending(guest, container.id);
    for key in &modified_keys {
        let value =
            update.values.0.remove(key).filter(|value| *value != Scalar::Text(String::new()));
        guest.set_pending(container.id, key, value);
    }
    let guest = guest.clone();
    container.apply_pending(cluster, |key| {
        let is_added = matches!(family(key), "mp" | "dev") && !guest.config.0.contains_key(key);
        let at_once = is_added || family(key) == "unused" || TAKEN_AT_ONCE.contains(&family(key));
        modified_keys.iter().any(|it| it == key) && (at_once || !guest.running)
    })
}

/// Puts the values that Proxmox rewrites into its own form.
fn normalise(container: &Address, cluster: &Cluster, params: &mut Params) -> Result<()> {
    for (key, value) in &mut params.0 {
        let Scalar::Text(text) = value else { continue };
        match family(key) {
            "net" => *text = print_card(Properties::parse("name", text)),
            "tags" => *text = normal_tags(text),
            "description" => *text = stored_description(text),
            "nameserver" | "searchdomain" => *text = Vec::from_iter(split_list(text)).join(" "),
            "hookscript" => cluster.storages.check_hook_script(&container.node, text)?,
            _ => {}
        }
    }
    Ok(())
}

/// It is kept as comment lines, so each ends with a line break.
pub fn stored_description(text: &str) -> String {
    text.trim_end_matches('\n').lines().map(|line| format!("{line}\n")).collect()
}

/// A card that has no address gets a random one.
pub fn print_card(mut card: Properties) -> String {
    card.set("type", "veth");
    card.fields.entry("hwaddr".to_owned()).or_insert_with(random_mac_address);
    format!("name={card}")
}
