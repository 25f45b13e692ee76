//! A VM's volumes: allocating, importing, growing and moving them, and making them a template's.

use super::{address, params::BUSES};
use crate::proxmox::{
    cluster::Cluster,
    error::{Error, Result, fail},
    guest::{Address, family, is_cloud_init, volume_in},
    properties::{Properties, format_size, parse_size},
    route::{Context, Outcome},
    schema::Params,
    volumes::Volume,
};

/// The size of a cloud-init drive, of a TPM's state and of an LVM extent.
const SMALL: u64 = 4 << 20;

pub fn is_drive(key: &str) -> bool {
    matches!(key, "efidisk0" | "tpmstate0") || BUSES.iter().any(|(bus, _)| *bus == family(key))
}

/// The storage and size in `STORAGE:GIBIBYTES`, which asks for a new volume.
pub fn asked_for(file: &str) -> Option<(&str, f64)> {
    let (storage, size) = file.split_once(':')?;
    Some((storage, if size == "cloudinit" { 0.0 } else { size.parse().ok()? }))
}

pub fn allocating_storages(options: &Params) -> Vec<String> {
    let files = options.0.keys().filter_map(|key| volume_in(key, options.text(key)?));
    files.filter_map(|file| Some(asked_for(&file)?.0.to_owned())).collect()
}

/// Makes the volumes that `options` ask for, and rewrites each drive as Proxmox stores it.
pub fn allocate_all(vm: &Address, cluster: &mut Cluster, options: &mut Params) -> Result<()> {
    for key in Vec::from_iter(options.0.keys().filter(|key| is_drive(key)).cloned()) {
        let mut drive = Properties::parse("file", &options.take(&key));
        allocate(vm, cluster, &key, &mut drive)?;
        options.set(&key, drive.to_string());
    }
    Ok(())
}

fn allocate(vm: &Address, cluster: &mut Cluster, key: &str, drive: &mut Properties) -> Result<()> {
    let file = drive.remove("volume").or(drive.get("file").map(str::to_owned)).unwrap_or_default();
    drive.set("file", &file);
    let source = drive.remove("import-from");
    let asked = asked_for(&file);
    if source.is_some() && asked.is_none_or(|(_, size)| size != 0.0) {
        let syntax =
            "'import-from' requires special syntax - use <storage ID>:0,import-from=<source>";
        return Err(Error::parameter(key, syntax));
    }
    let Some((storage, gibibytes)) = asked else { return attach(vm, cluster, key, drive) };
    let format = drive.remove("format");
    let mut volume = image(vm.id, format.as_deref().unwrap_or("raw"), SMALL);
    if is_cloud_init(&file) {
        let held = vm.find(cluster)?.with_pending();
        let holds_one = |other: &&String| {
            volume_in(other, held.text(other).unwrap_or_default())
                .is_some_and(|id| is_cloud_init(&id))
        };
        if let Some(other) = held.0.keys().filter(|other| *other != key).find(holds_one) {
            fail!("{key} - cloud-init drive is already attached at '{other}'");
        }
        if format.is_none() && cluster.storages.get(storage)?.path.is_some() {
            volume.format = "qcow2".to_owned();
        }
        let name = format!("vm-{}-cloudinit", vm.id);
        drive.set("file", cluster.storages.allocate_as(&vm.node, storage, &name, volume)?);
        drive.set("media", "cdrom");
        return Ok(());
    }
    match (key, source) {
        (_, Some(source)) => {
            let Some(found) = cluster.storages.volume(&vm.node, &source) else {
                fail!("cannot import from '{source}' - volume does not exist")
            };
            volume.size = found.size;
            volume.format = copy_format(cluster, storage, format.as_deref())?;
        }
        // LVM rounds up to its extent size.
        ("efidisk0", _) if cluster.storages.get(storage)?.path.is_none() => {}
        ("efidisk0", _) => {
            volume.size = if drive.get("efitype") == Some("4m") { 528 << 10 } else { 128 << 10 }
        }
        ("tpmstate0", _) => {}
        _ => volume.size = (gibibytes * f64::from(1 << 30)) as u64,
    }
    drive.set("size", format_size(volume.size));
    drive.set("file", cluster.storages.allocate(&vm.node, storage, volume)?);
    Ok(())
}

/// Checks a drive that names what it holds, and gives it the size of that.
fn attach(vm: &Address, cluster: &Cluster, key: &str, drive: &mut Properties) -> Result<()> {
    let Some(id) = volume_in(key, &drive.to_string()) else {
        drive.remove("size");
        return Ok(());
    };
    let volume = cluster.storages.get_volume(&vm.node, &id)?;
    if volume.content == "iso" && drive.get("media") != Some("cdrom") {
        return Err(Error::parameter(key, "explicit 'media=cdrom' is required for iso images"));
    }
    drive.set("size", format_size(volume.size));
    Ok(())
}

pub fn image(owner: u32, format: &str, size: u64) -> Volume {
    let (content, format) = ("images".to_owned(), format.to_owned());
    Volume { content, format, size, owner: Some(owner), ..Volume::default() }
}

/// Unlike an allocation, a copy falls back to the format that the storage can hold.
pub fn copy_format(cluster: &Cluster, storage: &str, wanted: Option<&str>) -> Result<String> {
    let keeps_files = cluster.storages.get(storage)?.path.is_some();
    Ok(wanted.filter(|_| keeps_files).unwrap_or("raw").to_owned())
}

/// The drive in force at `key`, and its volume.
pub fn held(vm: &Address, cluster: &Cluster, key: &str) -> Result<(Properties, String, Volume)> {
    let Some(text) = vm.find(cluster)?.config.text(key) else {
        fail!("disk '{key}' does not exist")
    };
    let drive = Properties::parse("file", text);
    let id = drive.get("file").unwrap_or_default().to_owned();
    let Some(volume) = cluster.storages.volume(&vm.node, &id) else {
        fail!("unable to parse volume ID '{id}'")
    };
    Ok((drive, id, volume.clone()))
}

pub fn resize(context: &Context, mut params: Params) -> Result<Outcome> {
    let identity = context.caller.to_identity();
    Ok(Outcome::Task(address(&mut params).task("resize", move |vm, cluster| {
        let (key, asked) = (params.take("disk"), params.take("size"));
        vm.find(cluster)?.check_digest(params.text("digest"))?;
        vm.find(cluster)?.check_unlocked()?;
        let (mut drive, id, mut volume) = held(vm, cluster, &key)?;
        if drive.get("media") == Some("cdrom") {
            fail!("you can't resize a cdrom");
        }
        identity.to_caller(cluster).require_space(id.split(':').next().unwrap_or_default())?;
        let size = parse_size(asked.trim_start_matches('+')).unwrap_or_default();
        let size = if asked.starts_with('+') { volume.size.saturating_add(size) } else { size };
        if size < volume.size {
            fail!("shrinking disks is not supported");
        }
        volume.size = size;
        drive.set("size", format_size(size));
        vm.find_mut(cluster)?.config.set(&key, drive.to_string());
        cluster.storages.put(&vm.node, &id, volume)
    })))
}

pub fn move_disk(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let (key, storage) = (params.take("disk"), params.take("storage"));
    context.caller.require_space(&storage)?;
    let guest = vm.find(context.cluster)?;
    guest.check_unlocked()?;
    guest.check_digest(params.text("digest"))?;
    let (drive, id, volume) = held(&vm, context.cluster, &key)?;
    if drive.get("media") == Some("cdrom") && !is_cloud_init(&id) {
        fail!("you can't move a cdrom");
    }
    let format = params.text("format").unwrap_or(&volume.format);
    if id.starts_with(&format!("{storage}:")) && format == volume.format {
        fail!("you can't move to the same storage with same format");
    }
    let (format, storages) =
        (copy_format(context.cluster, &storage, Some(format))?, [storage.clone()]);
    let task = vm.task("qmmove", move |vm, cluster| {
        if key == "tpmstate0" && vm.find(cluster)?.running {
            fail!("storage migration failed: cannot move TPM state while VM is running");
        }
        let (mut drive, old, volume) = held(vm, cluster, &key)?;
        drive.set("file", copy(vm, cluster, &old, &storage, Volume { format, ..volume })?);
        let guest = vm.find_mut(cluster)?;
        guest.config.set(&key, drive.to_string());
        match params.flag("delete") {
            Some(true) => drop(cluster.storages.remove(&vm.node, &old)),
            _ => guest.add_unused(&old),
        }
        Ok(())
    });
    Ok(Outcome::Task(task.allocating_on(storages)))
}

/// Makes `volume` anew for the VM at `to`, as a whole copy of the volume `id`.
pub fn copy(
    to: &Address,
    cluster: &mut Cluster,
    id: &str,
    storage: &str,
    volume: Volume,
) -> Result<String> {
    let volume = Volume { owner: Some(to.id), base: None, ..volume };
    match is_cloud_init(id) {
        true => cluster.storages.allocate_as(
            &to.node,
            storage,
            &format!("vm-{}-cloudinit", to.id),
            volume,
        ),
        false => cluster.storages.allocate(&to.node, storage, volume),
    }
}

pub fn make_template(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let guest = vm.find(context.cluster)?;
    guest.check_unlocked()?;
    if guest.is_template() {
        fail!("you can't convert a template to a template");
    }
    if guest.running {
        fail!("you can't convert a VM to template if VM is running");
    }
    Ok(Outcome::Task(vm.task("qmtemplate", |vm, cluster| {
        let is_disk = |(key, id): &(String, String)| is_drive(key) && !is_cloud_init(id);
        for (key, _) in vm.find(cluster)?.volumes().into_iter().filter(is_disk) {
            let (mut drive, id, volume) = held(vm, cluster, &key)?;
            if volume.owner == Some(vm.id) {
                let base = id.replace(&format!("vm-{}-", vm.id), &format!("base-{}-", vm.id));
                cluster.storages.remove(&vm.node, &id);
                cluster.storages.put(&vm.node, &base, volume)?;
                drive.set("file", base);
                vm.find_mut(cluster)?.config.set(&key, drive.to_string());
            }
        }
        vm.find_mut(cluster)?
            .config
            .0
            .insert("template".to_owned(), crate::proxmox::schema::Scalar::Number(1));
        Ok(())
    })))
}
