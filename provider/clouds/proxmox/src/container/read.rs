//! Reads a container, and shows of it what upstream would: a plan must not differ for having switched.

use ironbridge_core::prelude::*;

use super::Container;
use super::addresses::Addresses;
use super::devices::Device;
use super::idmap::IdMap;
use super::initialization::Initialization;
use super::network::NetworkInterface;
use super::system::{self, Console, Cpu, Features, Memory, OperatingSystem};
use super::volumes::{Disk, MountPoint};
use crate::client::Entry;
use crate::guest::options::hide_default;
use crate::guest::{Guest, Startup, description, note_move, tags};

pub async fn read(
    guest: Guest<'_>,
    call: &Call,
    prior: Option<&Container>,
) -> Result<Option<Container>> {
    let wants_pool = prior.is_none_or(|prior| !prior.pool_id.is_empty());
    let Some(found) = guest.look_up(call, wants_pool).await? else { return Ok(None) };
    let mut container = Container::seen(&found.guest, &found.config, found.runs, prior)?;
    container.pool_id = found.get_pool(call, prior.map_or("", |prior| &prior.pool_id)).await?;
    if let Some(prior) = prior {
        note_move(call, &prior.node_name, &found.guest.node);
    }
    if found.runs && found.config.keys().any(|key| key.starts_with("net")) {
        match (Addresses::ask(&found.guest, call).await, prior) {
            (Ok(addresses), _) => addresses.report(&mut container),
            // Proxmox has to enter the container for them, which can fail while all else is well.
            (_, Some(prior)) => {
                (container.ipv4, container.ipv6) = (prior.ipv4.clone(), prior.ipv6.clone())
            }
            (_, None) => {}
        }
    }
    Ok(Some(container))
}

impl Container {
    /// The container once this plan has been carried out.
    pub async fn after_write(&self, guest: &Guest<'_>, call: &Call, runs: bool) -> Result<Self> {
        let call = &call.for_recovery();
        let config = guest.get(call, "config").await?;
        let mut container = Self::seen(guest, &config, runs, Some(self))?;
        container.pool_id = self.pool_id.clone();
        let cards = NetworkInterface::read(&config)?;
        // Addresses that the plan knows cannot change, so there is nothing to wait for.
        let addresses =
            match runs && !cards.is_empty() && self.ipv4.is_empty() && self.ipv6.is_empty() {
                false => None,
                true if cards.iter().all(|card| !card.enabled) => {
                    Addresses::ask(guest, call).await.ok()
                }
                true => {
                    Addresses::wait(guest, call, &self.wait_for_ip.clone().unwrap_or_default())
                        .await
                }
            };
        addresses.iter().for_each(|addresses| addresses.report(&mut container));
        Ok(container)
    }

    fn seen(guest: &Guest<'_>, config: &Entry, runs: bool, prior: Option<&Self>) -> Result<Self> {
        let mut seen = Self::from_config(config)?;
        (seen.node_name, seen.vm_id) = (guest.node.clone(), Some(guest.id.into()));
        seen.started = if seen.template { prior.is_none_or(|prior| prior.started) } else { runs };
        if let Some(prior) = prior {
            seen.fit(prior);
        }
        Ok(seen)
    }

    /// All that the options say, with every block that has defaults.
    pub fn from_config(config: &Entry) -> Result<Self> {
        let flag = |key| config.flag(key).unwrap_or_default();
        let system = |r#type| OperatingSystem { r#type, ..OperatingSystem::default() };
        Ok(Self {
            description: description::tidy(&config.text("description").unwrap_or_default()),
            tags: tags::decode(config),
            operating_system: Some(config.text("ostype").map(system).unwrap_or_default()),
            unprivileged: flag("unprivileged"),
            template: flag("template"),
            start_on_boot: flag("onboot"),
            startup: Startup::from_config(config)?,
            protection: flag("protection"),
            hook_script_file_id: config.text("hookscript").unwrap_or_default(),
            cpu: Some(Cpu::read(config)?),
            memory: Some(Memory::read(config)?),
            console: Some(Console::read(config)?),
            features: Some(Features::read(config)?),
            environment_variables: system::read_environment(config),
            disk: Disk::read(config)?,
            mount_point: MountPoint::read(config)?,
            device_passthrough: Device::read(config)?,
            idmap: IdMap::read(config),
            network_interface: NetworkInterface::read(config)?,
            initialization: Some(Initialization::read(config)?),
            ..Self::default()
        })
    }

    /// Leaves out what `prior` leaves to others, and puts back what Proxmox has no way to say.
    fn fit(&mut self, prior: &Self) {
        self.environment_variables.retain(|name, _| prior.environment_variables.contains_key(name));
        let is_hollow = |startup: &Startup| startup.to_properties().is_empty();
        self.startup = self.startup.take().or(prior.startup.clone().filter(is_hollow));
        if let Some(block) = &mut self.initialization {
            let known = prior.initialization.clone().unwrap_or_default();
            block.fit(&known, self.network_interface.len(), prior.clone.is_some());
        }
        for mount in &mut self.mount_point {
            let known = prior.mount_point.iter().find(|known| known.is(mount));
            known.into_iter().for_each(|known| mount.keep_size_of(known));
        }
        self.operating_system.take_if(|_| prior.operating_system.is_none());
        self.disk.take_if(|disk| prior.disk.is_none() && disk.is_default());
        hide_default(&mut self.cpu, &prior.cpu);
        hide_default(&mut self.memory, &prior.memory);
        hide_default(&mut self.console, &prior.console);
        hide_default(&mut self.features, &prior.features);
        hide_default(&mut self.initialization, &prior.initialization);
        if prior.clone.is_some() {
            self.hide_inherited(prior);
        }
    }

    /// A clone has what its source had wherever the configuration says nothing.
    fn hide_inherited(&mut self, prior: &Self) {
        let default = Self::default();
        macro_rules! hide {
            ($($name:ident if $is_unset:ident),*) => {
                $(if prior.$name.$is_unset() { self.$name = default.$name; })*
            };
        }
        hide! {
            description if is_empty, tags if is_empty, hook_script_file_id if is_empty,
            startup if is_none, cpu if is_none, memory if is_none, console if is_none,
            features if is_none, disk if is_none, initialization if is_none,
            device_passthrough if is_empty, idmap if is_empty, network_interface if is_empty
        }
        self.unprivileged &= prior.unprivileged;
        self.protection &= prior.protection;
        self.template &= prior.template;
        self.mount_point.retain(|mount| prior.mount_point.iter().any(|known| known.is(mount)));
        if let (Some(disk), Some(known)) = (&mut self.disk, &prior.disk)
            && known.size == Disk::default().size
        {
            disk.size = known.size;
        }
    }
}
