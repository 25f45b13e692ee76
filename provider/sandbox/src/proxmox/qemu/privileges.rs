//! The privileges that a VM's options need. An option that has none is for `root@pam` only.

use super::drives::{asked_for, is_drive};
use crate::proxmox::{
    Version,
    access::Caller,
    error::{Error, Result, fail},
    guest::{Guest, Update, family, is_cloud_init},
    properties::Properties,
    schema::Params,
    volumes::VolumeId,
};

/// Checks what `caller` may do to the VM `id`.
#[derive(Clone, Copy)]
pub struct Authorizer<'a> {
    pub caller: Caller<'a>,
    pub id: u32,
    /// The pool that the VM is being created in, whose privileges count as the VM's.
    pub pool: Option<&'a str>,
}

/// The privileges of which one allows setting or deleting `key`, or `None` if only root may.
fn get_option_privileges(key: &str, version: Version) -> Option<&'static str> {
    let is_9_3 = version >= Version::V9_3;
    Some(match family(key) {
        "cores" | "cpu" | "cpulimit" | "cpuunits" | "numa" | "smp" | "sockets" | "vcpus" => {
            "VM.Config.CPU"
        }
        "allow-ksm" | "balloon" | "memory" | "shares" => "VM.Config.Memory",
        "acpi" | "audio" | "hotplug" | "kvm" | "machine" | "rng" | "scsihw" | "smbios"
        | "tablet" | "vga" | "watchdog" => "VM.Config.HWType",
        "template" if is_9_3 => "VM.Allocate",
        "agent" | "autostart" | "bios" | "description" | "keyboard" | "localtime"
        | "migrate_downtime" | "migrate_speed" | "name" | "onboot" | "ostype" | "protection"
        | "reboot" | "startdate" | "startup" | "tdf" | "template" => "VM.Config.Options",
        "freeze" => "VM.PowerMgmt",
        "boot" | "bootdisk" | "vmstatestorage" => "VM.Config.Disk",
        "net" => "VM.Config.Network",
        "nameserver" | "searchdomain" => "VM.Config.Cloudinit|VM.Config.Network",
        "cicustom" | "cipassword" | "citype" | "ciupgrade" | "ciuser" | "ipconfig" | "sshkeys" => {
            if is_9_3 {
                "VM.Config.Cloudinit"
            } else {
                "VM.Config.Cloudinit|VM.Config.Network"
            }
        }
        _ => return None,
    })
}

/// Each option that has a text value, with that value.
fn get_text_options(options: &Params) -> impl Iterator<Item = (&str, &str)> {
    options.0.keys().filter_map(|key| Some((key.as_str(), options.text(key)?)))
}

impl Authorizer<'_> {
    /// The checks on the `options` of a new VM.
    pub fn check_create(self, options: &Params) -> Result<()> {
        self.check_storages(options)?;
        options.0.keys().try_for_each(|key| self.check_key(key))?;
        get_text_options(options)
            .try_for_each(|(key, value)| self.check_device(key, value, "set"))?;
        self.check_cpu_model(options, None)
    }

    /// The checks of an update that precede its task and do not read the VM.
    pub fn check_update_request(self, update: &Update) -> Result<()> {
        update.get_modified_keys().iter().try_for_each(|key| self.check_key(key))?;
        self.check_storages(&update.values)?;
        let mut cards = get_text_options(&update.values).filter(|(key, _)| family(key) == "net");
        cards.try_for_each(|(_, card)| self.caller.require_bridge(card))
    }

    /// The checks of an update that depend on the values that it replaces in `guest`.
    pub fn check_update(self, update: &Update, guest: &Guest) -> Result<()> {
        self.check_cpu_model(&update.values, guest.config.text("cpu"))?;
        let pending = guest.with_pending();
        for key in &update.delete {
            if let Some(value) = guest.config.text(key).or(pending.text(key)) {
                self.check_modified_value(key, value, "delete")?;
            }
        }
        for (key, value) in get_text_options(&update.values) {
            for value in guest.config.text(key).into_iter().chain([value]) {
                self.check_modified_value(key, value, "modify")?;
            }
        }
        Ok(())
    }

    /// The checks on the `options` of a clone's source. `storage` is where its disks are copied to.
    pub fn check_clone(self, options: &Params, storage: Option<&str>) -> Result<()> {
        for (key, value) in get_text_options(options) {
            let drive = Properties::parse("file", value);
            match drive.get("file").filter(|_| is_drive(key)) {
                None => self.check_host_resource(key, value)?,
                Some("none") => {}
                Some("cdrom") => self.caller.require("/", "Sys.Console")?,
                Some(_) if drive.get("media") == Some("cdrom") => {}
                Some(file) => {
                    let Some(id) = VolumeId::parse(file) else {
                        fail!("unable to parse volume ID '{file}'")
                    };
                    self.caller.require_space(storage.unwrap_or(id.storage))?;
                }
            }
        }
        self.check_cpu_model(options, None)
    }

    fn require(self, privileges: &str) -> Result<()> {
        self.caller.require_on_guest(self.id, self.pool, privileges)
    }

    /// The check that is the same for every value of `key`, and for its deletion.
    fn check_key(self, key: &str) -> Result<()> {
        let is_checked_by_value = is_drive(key)
            || matches!(family(key), "hostpci" | "serial" | "tags" | "unused" | "usb" | "virtiofs");
        if is_checked_by_value || self.caller.is_root() {
            return Ok(());
        }
        let Some(privileges) = get_option_privileges(key, self.caller.version) else {
            fail!("only root can set '{key}' config")
        };
        self.require(privileges)?;
        // The start order affects the whole node.
        if key == "startup" { self.caller.require("/", "Sys.Modify") } else { Ok(()) }
    }

    /// `action` is the verb in the error message for a serial port.
    fn check_modified_value(self, key: &str, value: &str, action: &str) -> Result<()> {
        let drive = Properties::parse("file", value);
        let file = drive.get("file").or(drive.get("volume")).unwrap_or_default();
        match family(key) {
            "tags" => self.require("VM.Config.Options"),
            "unused" => {
                self.require("VM.Config.Disk")?;
                let own_volume = VolumeId::parse(file).filter(|id| id.owner == Some(self.id));
                own_volume.map_or(Ok(()), |id| self.caller.require_space(id.storage))
            }
            _ if !is_drive(key) => self.check_device(key, value, action),
            _ if is_cloud_init(file) => {
                self.require("VM.Config.Cloudinit")?;
                self.require("VM.Config.CDROM")
            }
            _ if drive.get("media") == Some("cdrom") => self.require("VM.Config.CDROM"),
            _ => self.require("VM.Config.Disk"),
        }
    }

    fn check_device(self, key: &str, value: &str, action: &str) -> Result<()> {
        if self.caller.is_root() {
            return Ok(());
        }
        self.check_host_resource(key, value)?;
        match family(key) {
            "serial" if value != "socket" => {
                fail!("only root can {action} '{key}' config for real devices")
            }
            // 9.2.3 predates this check, which was also added to version 8.
            "hostpci" if value.contains("romfile=") && self.caller.version != Version::V9_2 => {
                Err(Error::parameter(key, "only root@pam can set 'romfile' option"))
            }
            "hostpci" | "rng" | "serial" | "usb" => self.require("VM.Config.HWType"),
            "virtiofs" => self.require("VM.Config.Disk"),
            _ => Ok(()),
        }
    }

    /// Requires access to the bridge, device or directory of the node that an option refers to.
    fn check_host_resource(self, key: &str, value: &str) -> Result<()> {
        if self.caller.is_root() {
            return Ok(());
        }
        let get_field = |default_key, name| Properties::parse(default_key, value).remove(name);
        let mapping = match family(key) {
            "net" => return self.caller.require_bridge(value),
            bus @ ("hostpci" | "usb") => {
                match (bus, get_field("host", "host"), get_field("host", "mapping")) {
                    ("usb", Some(host), _) if host.eq_ignore_ascii_case("spice") => None,
                    ("usb", Some(_), _) => {
                        fail!("only root can set '{key}' config for real devices")
                    }
                    (_, Some(_), _) => {
                        fail!("only root can set '{key}' config for non-mapped devices")
                    }
                    (_, None, Some(name)) => {
                        Some(format!("{}/{name}", bus.trim_start_matches("host")))
                    }
                    (_, None, None) => fail!("either 'host' or 'mapping' must be set."),
                }
            }
            "rng" => get_field("source", "source")
                .filter(|source| source == "/dev/hwrng")
                .map(|_| "hwrng".to_owned()),
            "virtiofs" => get_field("dirid", "dirid").map(|name| format!("dir/{name}")),
            _ => None,
        };
        mapping
            .map_or(Ok(()), |path| self.caller.require(&format!("/mapping/{path}"), "Mapping.Use"))
    }

    /// A custom CPU model needs a privilege, unless it is already that of `old_cpu`.
    fn check_cpu_model(self, options: &Params, old_cpu: Option<&str>) -> Result<()> {
        let get_model = |cpu: &str| Properties::parse("cputype", cpu).remove("cputype");
        let model = options.text("cpu").and_then(get_model);
        let changed_model = model.as_deref().filter(|_| model != old_cpu.and_then(get_model));
        match changed_model.and_then(|model| model.strip_prefix("custom-")) {
            None => Ok(()),
            Some(_) if self.caller.version == Version::V8 => {
                self.caller.require("/nodes", "Sys.Audit")
            }
            Some(name) => self.caller.require(&format!("/mapping/cpu/{name}"), "Mapping.Use"),
        }
    }

    /// Requires access to the storages and volumes that `options` refer to.
    fn check_storages(self, options: &Params) -> Result<()> {
        for (key, value) in get_text_options(options).filter(|(key, _)| is_drive(key)) {
            let drive = Properties::parse("file", value);
            self.check_drive_volume(key, &drive)?;
            if let Some(source) = drive.get("import-from") {
                self.check_import_source(key, source)?;
            }
        }
        if self.caller.version >= Version::V9_3 {
            let snippets = Properties::parse("", options.text("cicustom").unwrap_or_default());
            snippets.fields.values().try_for_each(|volume| self.check_snippet(volume))?;
        }
        Ok(())
    }

    fn check_drive_volume(self, key: &str, drive: &Properties) -> Result<()> {
        let file = drive.get("file").or(drive.get("volume")).unwrap_or_default();
        let is_cdrom = drive.get("media") == Some("cdrom");
        match asked_for(file) {
            _ if matches!(file, "none" | "cloudinit") || file.ends_with(":cloudinit") => Ok(()),
            _ if is_cdrom && file == "cdrom" => self.caller.require("/", "Sys.Console"),
            Some((storage, _)) if !is_cdrom => {
                self.caller.require_space(storage)?;
                self.caller.cluster.storages.get(storage).map(drop)
            }
            _ => {
                self.caller.require_volume(Some(self.id), file)?;
                match VolumeId::parse(file).map(|id| id.content) {
                    None | Some("images" | "iso") => Ok(()),
                    _ => Err(Error::parameter(key, "content type needs to be 'images' or 'iso'")),
                }
            }
        }
    }

    fn check_import_source(self, key: &str, source: &str) -> Result<()> {
        match VolumeId::parse(source) {
            Some(VolumeId { content: "images", owner: Some(owner), .. }) => {
                self.caller.require_on_guest(owner, None, "VM.Clone")
            }
            None | Some(VolumeId { content: "images" | "import", .. }) => {
                self.caller.require_volume(Some(self.id), source)
            }
            Some(VolumeId { content, .. }) => Err(Error::parameter(
                key,
                format!("{source} has wrong type '{content}' - needs to be 'images' or 'import'"),
            )),
        }
    }

    fn check_snippet(self, volume: &str) -> Result<()> {
        let Some(id) = VolumeId::parse(volume).filter(|id| id.content == "snippets") else {
            fail!("unable to use volume {volume} - content type needs to be 'snippets'")
        };
        self.caller.cluster.storages.get(id.storage)?;
        let path = format!("/storage/{}", id.storage);
        self.caller.require(&path, "Datastore.Allocate").or(self.caller.require_space(id.storage))
    }
}
