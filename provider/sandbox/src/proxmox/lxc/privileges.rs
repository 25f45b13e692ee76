//! The privileges that a container's options need, and the options that only `root@pam` may change.

use crate::proxmox::{
    Version,
    access::{Caller, forbidden},
    error::Result,
    guest::{Update, family},
    properties::Properties,
    schema::Params,
};

/// Checks what `caller` may do to the container `id`.
#[derive(Clone, Copy)]
pub struct Authorizer<'a> {
    pub caller: Caller<'a>,
    pub id: u32,
    /// The pool that the container is being created in, whose privileges count as its own.
    pub pool: Option<&'a str>,
    pub is_unprivileged: bool,
}

fn deny_non_root(action: &str) -> Result<()> {
    Err(forbidden(&format!("{action} is only allowed for root@pam")))
}

impl Authorizer<'_> {
    pub fn check_create(self, options: &Params) -> Result<()> {
        options.0.keys().try_for_each(|key| self.check_option(key, None, options.text(key)))
    }

    /// Reverting an option needs the same privileges as deleting it.
    pub fn check_update(self, update: &Update, old_options: &Params) -> Result<()> {
        let mut keys = update.delete.iter().chain(&update.revert).chain(update.values.0.keys());
        keys.try_for_each(|key| {
            self.check_option(key, old_options.text(key), update.values.text(key))
        })
    }

    fn require(self, privilege: &str) -> Result<()> {
        self.caller.require_on_guest(self.id, self.pool, privilege)
    }

    fn check_option(
        self,
        key: &str,
        old_value: Option<&str>,
        new_value: Option<&str>,
    ) -> Result<()> {
        match family(key) {
            _ if self.caller.is_root() => Ok(()),
            "cores" | "cpulimit" | "cpuunits" => self.require("VM.Config.CPU"),
            "memory" | "swap" => self.require("VM.Config.Memory"),
            "hostname" | "nameserver" | "searchdomain" => self.require("VM.Config.Network"),
            "net" => {
                self.require("VM.Config.Network")?;
                old_value
                    .into_iter()
                    .chain(new_value)
                    .try_for_each(|card| self.caller.require_bridge(card))
            }
            "rootfs" | "mp" => {
                self.require("VM.Config.Disk")?;
                new_value.map_or(Ok(()), |mount| self.check_mount_point(mount))
            }
            "unused" if self.caller.version >= Version::V9_3 => self.require("VM.Config.Disk"),
            "features" => self.check_features(old_value, new_value),
            "dev" => deny_non_root("configuring device passthrough"),
            "hookscript" => deny_non_root("changing the hookscript"),
            // Privileges on the pool of a new container do not count for its tags.
            "tags" => self.caller.require_on_guest(self.id, None, "VM.Config.Options"),
            _ => self.require("VM.Config.Options"),
        }
    }

    fn check_mount_point(self, mount: &str) -> Result<()> {
        let volume = Properties::parse("volume", mount).remove("volume").unwrap_or_default();
        match volume.split_once(':') {
            _ if volume.starts_with("/dev/") => deny_non_root("mount point type device"),
            _ if volume.starts_with('/') => deny_non_root("mount point type bind"),
            Some((storage, size)) if size.parse::<f64>().is_ok() => {
                self.caller.require_space(storage)
            }
            _ => self.caller.require_volume(Some(self.id), &volume),
        }
    }

    /// An absent flag differs from one that is `0`.
    fn check_features(self, old_value: Option<&str>, new_value: Option<&str>) -> Result<()> {
        if !self.is_unprivileged {
            return deny_non_root("changing feature flags for privileged container");
        }
        let [mut old, mut new] =
            [old_value, new_value].map(|value| Properties::parse("", value.unwrap_or_default()));
        let changes_nesting = old.remove("nesting") != new.remove("nesting");
        if old != new {
            return deny_non_root("changing feature flags (except nesting)");
        }
        if changes_nesting { self.require("VM.Allocate") } else { Ok(()) }
    }
}
