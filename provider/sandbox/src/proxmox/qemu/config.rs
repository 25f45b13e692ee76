//! Creating a VM, and the form in which its options are stored.

use percent_encoding::percent_decode_str;
use uuid::Uuid;

use super::{address, drives, formats::check_machine, params, privileges::Authorizer};
use crate::proxmox::{
    Version,
    cluster::Cluster,
    error::{Error, Result},
    format::split_list,
    guest::{Guest, GuestKind, check_keys, family, normal_tags, random_mac_address},
    properties::Properties,
    route::{Context, Outcome},
    schema::{Params, Scalar},
};

/// The version that a Windows guest's machine is pinned to.
const QEMU_VERSION: &str = "10.1";

pub fn create(context: &Context, mut params: Params) -> Result<Outcome> {
    let vm = address(&mut params);
    let pool = params.text("pool").map(str::to_owned);
    let starts = params.flag("start").unwrap_or_default();
    params.0.retain(|key, _| !["pool", "start", "bwlimit"].contains(&key.as_str()));
    let (caller, version) = (context.caller, context.version);
    caller.require_guest_creation(vm.id, pool.as_deref())?;
    match version {
        Version::V9_2 if starts => caller.require_on_guest(vm.id, None, "VM.PowerMgmt")?,
        Version::V9_3 if starts => {
            caller.require_on_guest(vm.id, pool.as_deref(), "VM.PowerMgmt")?
        }
        _ => {}
    }
    if version >= Version::V9_3 {
        vm.check_unused(context.cluster)?;
    }
    Authorizer { caller, id: vm.id, pool: pool.as_deref() }.check_create(&params)?;
    let identity = caller.to_identity();
    normalise(&mut params, version)?;
    let (storages, failure) =
        (drives::allocating_storages(&params), format!("unable to create VM {}", vm.id));
    let explain = move |error: Error| Error::Failed(format!("{failure} - {}", error.text()));

    let (early, late, explain_early) = (vm.clone(), vm.id, explain.clone());
    let reserve = move |cluster: &mut Cluster| {
        early.check_unused(cluster).map_err(explain_early)?;
        let mut guest = Guest::new(GuestKind::Vm, &early.node);
        guest.config.set("lock", "create");
        cluster.guests.insert(early.id, guest);
        Ok(())
    };
    let task = vm.task("qmcreate", move |vm, cluster| {
        drives::allocate_all(vm, cluster, &mut params).map_err(&explain)?;
        // The VM is not in its pool yet, so privileges on the pool do not count.
        if version >= Version::V9_3 && params.text("tags").is_some() {
            let caller = identity.to_caller(cluster);
            caller.require_on_guest(vm.id, None, "VM.Config.Options").map_err(&explain)?;
        }
        if params.text("boot").is_none() {
            params.set("boot", default_boot_order(&params));
        }
        if params.text("smbios1").is_none() {
            params.set("smbios1", format!("uuid={}", Uuid::new_v4()));
        }
        if params.text("vmgenid").is_none() && params.text("arch") != Some("aarch64") {
            params.set("vmgenid", Uuid::new_v4().to_string());
        }
        if let Some(machine) = pinned_machine(params.text("machine"), params.text("ostype")) {
            params.set("machine", machine);
        }
        params.set("meta", format!("creation-qemu={QEMU_VERSION}.0"));
        vm.find_mut(cluster)?.config = params;
        cluster.assign_initial_pool(vm.id, pool.as_deref());
        // That the VM does not start is only a warning.
        if starts {
            vm.boot(cluster).ok();
        }
        Ok(())
    });
    let undo = move |cluster: &mut Cluster| {
        cluster.guests.remove(&late);
        Ok(())
    };
    Ok(Outcome::Task(
        task.with_a_start(starts).after(reserve).allocating_on(storages).undone_by(undo),
    ))
}

/// Puts the values that Proxmox rewrites into its own form.
pub fn normalise(params: &mut Params, version: Version) -> Result<()> {
    for (key, value) in &mut params.0 {
        let Scalar::Text(text) = value else { continue };
        match family(key) {
            "net" => *text = print_card(parse_card(text)),
            "machine" => check_machine(text)?,
            "tags" => *text = normal_tags(text),
            "description" => *text = text.trim_end().to_owned(),
            "vmgenid" if text == "1" => *text = Uuid::new_v4().to_string(),
            "sshkeys" => check_keys(&percent_decode_str(text).decode_utf8_lossy())?,
            // Proxmox keeps a hash, and never shows that either.
            "cipassword" => *text = "**********".to_owned(),
            "watchdog" if version >= Version::V9_3 && text.contains("ib700") => {
                let reason = "invalid format - format error\nwatchdog.model: value 'ib700' does \
                              not have a value in the enumeration 'i6300esb'\n";
                return Err(Error::parameter(key, reason));
            }
            _ if drives::is_drive(key) => check_burst_limits(key, text)?,
            _ => {}
        }
    }
    Ok(())
}

/// A bandwidth limit for bursts requires the sustained limit.
fn check_burst_limits(key: &str, drive: &str) -> Result<()> {
    let drive = Properties::parse("file", drive);
    let is_set = |name: &str| drive.get(name).is_some_and(|value| value != "0");
    if ["mbps", "mbps_rd", "mbps_wr"]
        .iter()
        .any(|name| is_set(&format!("{name}_max")) && !is_set(name))
    {
        return Err(Error::parameter(key, "unable to parse drive options"));
    }
    Ok(())
}

/// A card with `model` and, if it has one, `macaddr`.
pub fn parse_card(text: &str) -> Properties {
    let mut card = Properties::parse("model", text);
    if let Some((model, address)) = params::CARDS.iter().find_map(|it| Some((it, card.remove(it)?)))
    {
        card.set("model", model);
        card.set("macaddr", address);
    }
    card
}

/// A card that has no address gets a random one.
pub fn print_card(mut card: Properties) -> String {
    let address = card.remove("macaddr").unwrap_or_else(random_mac_address);
    let model = card.remove("model").unwrap_or_default();
    format!("{model}={address},{card}").trim_end_matches(',').to_owned()
}

pub fn boot_order(boot: Option<&str>) -> Vec<String> {
    let boot = Properties::parse("legacy", boot.unwrap_or_default());
    split_list(boot.get("order").unwrap_or_default()).map(str::to_owned).collect()
}

/// The first disk, the first CD-ROM drive and the first network card.
fn default_boot_order(config: &Params) -> String {
    let first = |is_wanted: &dyn Fn(&str, &str) -> bool| {
        config.0.keys().find(|key| is_wanted(key, config.text(key).unwrap_or_default())).cloned()
    };
    let is_on_bus = |key: &str| params::BUSES.iter().any(|(bus, _)| *bus == family(key));
    let devices = [
        first(&|key, value| is_on_bus(key) && !value.contains("media=cdrom")),
        first(&|key, value| is_on_bus(key) && value.contains("media=cdrom")),
        first(&|key, _| family(key) == "net"),
    ];
    print_boot_order(&Vec::from_iter(devices.into_iter().flatten()))
}

pub fn print_boot_order(devices: &[String]) -> String {
    if devices.is_empty() { " ".to_owned() } else { format!("order={}", devices.join(";")) }
}

/// Windows takes a new machine version for new hardware, so Proxmox names the present one.
pub fn pinned_machine(machine: Option<&str>, system: Option<&str>) -> Option<String> {
    let chipset = match machine {
        None | Some("pc") => "i440fx",
        Some("q35") => "q35",
        Some(_) => return None,
    };
    system?.starts_with('w').then(|| format!("pc-{chipset}-{QEMU_VERSION}"))
}
