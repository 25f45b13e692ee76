//! Reads a VM, and shows of it what upstream would: a plan must not differ for having switched.

use ironbridge_core::prelude::*;

use super::agent::{Agent, Patience};
use super::cloud_init::Initialization;
use super::compute::{AmdSev, Cpu, Memory, NumaNode};
use super::devices::{Audio, Rng, Serial, Vga, Watchdog};
use super::disk::{Cdrom, Disk};
use super::drive::is_named_for;
use super::firmware::{EfiDisk, OperatingSystem, Smbios, TpmState};
use super::model::Vm;
use super::network::NetworkDevice;
use super::options::hide_default;
use super::passthrough::{HostPci, Usb, Virtiofs};
use crate::client::{Client, Entry};
use crate::guest::description::tidy;
use crate::guest::{Found, Guest, Kind, Startup, note_move, tags};

pub async fn read(client: &Client, call: &Call, id: u32, prior: Option<&Vm>) -> Result<Option<Vm>> {
    let guest = Guest::new(client, Kind::Vm, prior.map_or("", |prior| &prior.node_name), id);
    let wants_pool = prior.is_none_or(|prior| !prior.pool_id.is_empty());
    let Some(found) = guest.look_up(call, wants_pool).await? else { return Ok(None) };
    let pool = found.get_pool(call, prior.map_or("", |prior| &prior.pool_id)).await?;
    let Found { guest, config, runs, .. } = found;
    let mut vm = Vm::seen(&guest, &config, runs, prior)?;
    vm.pool_id = pool;
    if let Some(prior) = prior {
        note_move(call, &prior.node_name, &guest.node);
    }
    if runs && Agent::read(&config)?.enabled {
        vm.ask_agent(&guest, call, prior.unwrap_or(&Vm::default()), Patience::AskOnce).await;
    }
    Ok(Some(vm))
}

impl Vm {
    /// The VM once `planned` has been carried out. Without `patience`, the agent is not asked.
    pub async fn after_write(
        guest: &Guest<'_>,
        call: &Call,
        planned: &Self,
        runs: bool,
        patience: Option<Patience>,
    ) -> Result<Self> {
        let call = &call.for_recovery();
        let config = guest.get(call, "config").await?;
        let mut vm = Self::seen(guest, &config, runs, Some(planned))?;
        vm.pool_id = planned.pool_id.clone();
        if let Some(how) =
            patience.filter(|_| runs && Agent::read(&config).is_ok_and(|it| it.enabled))
        {
            vm.ask_agent(guest, call, planned, how).await;
        }
        vm.mac_addresses = planned.mac_addresses.clone().or(vm.mac_addresses);
        Ok(vm)
    }

    fn seen(guest: &Guest<'_>, config: &Entry, runs: bool, prior: Option<&Self>) -> Result<Self> {
        let mut vm = Self::from_config(config)?;
        (vm.node_name, vm.vm_id) = (guest.node.clone(), Some(guest.id.into()));
        vm.started = if vm.template { prior.is_none_or(|prior| prior.started) } else { runs };
        let cards = vm.network_device.iter().flatten();
        vm.mac_addresses =
            Some(cards.map(|it| it.mac_address.clone().unwrap_or_default()).collect());
        // Without the option a VM has an LSI controller, but few who leave it out have chosen that.
        let default = Self::default().scsi_hardware;
        if config.get("scsihw").is_none() && prior.is_none_or(|it| it.scsi_hardware == default) {
            vm.scsi_hardware = default;
        }
        vm.smbios.take_if(|it| it.has_only_uuid() && prior.is_none_or(|it| it.smbios.is_none()));
        vm.vga.take_if(|it| *it == Vga::default() && prior.is_none_or(|it| it.vga.is_none()));
        match prior {
            Some(prior) => vm.fit(config, prior),
            // A device of the node may have no size, and a configuration then leaves it out.
            None => vm.disk.iter_mut().for_each(|disk| disk.keep_spelling(&Disk::default())),
        }
        Ok(vm)
    }

    /// All that the options say, with every block that has defaults.
    pub fn from_config(config: &Entry) -> Result<Self> {
        let default = Self::default();
        let text = |key| config.text(key).unwrap_or_default();
        let boot = config.properties("boot", "legacy").map(|boot| boot.or_zero("order"));
        let system = config.text("ostype").map(|r#type| OperatingSystem { r#type });
        Ok(Self {
            name: text("name"),
            description: tidy(&text("description")),
            tags: tags::decode(config),
            template: config.flag("template").unwrap_or_default(),
            on_boot: config.flag("onboot").unwrap_or_default(),
            startup: Startup::from_config(config)?,
            protection: config.flag("protection").unwrap_or_default(),
            cpu: Some(Cpu::read(config)?),
            memory: Some(Memory::read(config)?),
            numa: NumaNode::read(config)?,
            amd_sev: AmdSev::read(config)?,
            bios: config.text("bios").unwrap_or(default.bios.clone()),
            machine: text("machine"),
            acpi: config.flag("acpi").unwrap_or(true),
            operating_system: Some(system.unwrap_or_default()),
            smbios: Some(Smbios::read(config)?),
            efi_disk: EfiDisk::read(config)?,
            tpm_state: TpmState::read(config)?,
            boot_order: Some(boot.transpose()?.unwrap_or_default()),
            hotplug: config.text("hotplug"),
            disk: Disk::read_all(config)?,
            cdrom: Cdrom::find(config),
            scsi_hardware: config.text("scsihw").unwrap_or("lsi".to_owned()),
            network_device: Some(NetworkDevice::read(config)?),
            initialization: Initialization::read(config)?,
            agent: Some(Agent::read(config)?),
            vga: Some(Vga::read(config)?),
            serial_device: Serial::read(config),
            audio_device: Audio::read(config)?,
            rng: Rng::read(config)?,
            watchdog: Watchdog::read(config)?,
            tablet_device: config.flag("tablet").unwrap_or(true),
            keyboard_layout: config.text("keyboard").unwrap_or(default.keyboard_layout.clone()),
            hostpci: HostPci::read(config)?,
            usb: Usb::read(config)?,
            virtiofs: Virtiofs::read(config)?,
            kvm_arguments: text("args").trim().to_owned(),
            hook_script_file_id: text("hookscript"),
            ..default
        })
    }

    /// Leaves out what `prior` leaves to others, and puts back what Proxmox has no way to say.
    fn fit(&mut self, config: &Entry, prior: &Self) {
        // Whoever attached a disk that we never listed, such as Kubernetes, manages it.
        if !prior.disk.is_empty() {
            self.disk.retain_mut(|disk| {
                let known = prior.disk.iter().find(|known| known.interface == disk.interface);
                known.inspect(|known| disk.keep_spelling(known)).is_some()
            });
        }
        order_as(&mut self.disk, &prior.disk, |disk| &disk.interface);
        order_as(&mut self.hostpci, &prior.hostpci, |pci| &pci.device);
        order_as(&mut self.numa, &prior.numa, |node| &node.device);
        self.cdrom = Cdrom::read(config, &prior.cdrom.clone().unwrap_or_default().interface);
        if let (Some(cards), Some(known)) = (&mut self.network_device, &prior.network_device) {
            let last = known.iter().skip(cards.len()).take_while(|card| !card.enabled);
            cards.extend(last.cloned());
        }
        if let (Some(block), Some(known)) = (&mut self.initialization, &prior.initialization) {
            block.fit(known, prior.clone.is_some());
        }
        self.virtiofs
            .iter_mut()
            .zip(&prior.virtiofs)
            .for_each(|(it, known)| it.keep_spelling(known));
        self.startup = self
            .startup
            .take()
            .or(prior.startup.clone().filter(|it| it.to_properties().is_empty()));
        if self.is_pinned_from(&prior.machine) {
            self.machine = prior.machine.clone();
        }

        // Upstream does not count these two as a reason to show the block.
        let is_plain = |cpu: &Cpu| {
            Cpu { numa: false, affinity: String::new(), ..cpu.clone() } == Cpu::default()
        };
        self.cpu.take_if(|it| prior.cpu.is_none() && is_plain(it));
        self.efi_disk.take_if(|it| prior.efi_disk.is_none() && it.is_default());
        hide_default(&mut self.memory, &prior.memory);
        hide_default(&mut self.agent, &prior.agent);
        hide_default(&mut self.operating_system, &prior.operating_system);
        hide_default(&mut self.tpm_state, &prior.tpm_state);
        hide_default(&mut self.amd_sev, &prior.amd_sev);
        if prior.clone.is_some() {
            self.hide_inherited(prior);
        }
    }

    /// Proxmox pins the machine of a Windows guest to the version that it was made with.
    fn is_pinned_from(&self, written: &str) -> bool {
        let pinned = match written {
            "" | "pc" => "pc-i440fx-",
            "q35" => "pc-q35-",
            _ => return false,
        };
        let is_windows =
            self.operating_system.as_ref().is_some_and(|it| it.r#type.starts_with('w'));
        is_windows && self.machine.starts_with(pinned)
    }

    /// A clone has what its source had wherever the configuration says nothing.
    fn hide_inherited(&mut self, prior: &Self) {
        let default = Self::default();
        macro_rules! hide {
            (values: $($value:ident),*; blocks: $($block:ident),*; lists: $($list:ident),*) => {
                $(if prior.$value == default.$value { self.$value = default.$value; })*
                $(self.$block.take_if(|_| prior.$block.is_none());)*
                $(self.$list.retain(|_| !prior.$list.is_empty());)*
            };
        }
        hide! {
            values: name, description, protection, bios, machine, acpi, scsi_hardware,
                tablet_device, keyboard_layout, kvm_arguments, hook_script_file_id;
            blocks: startup, cpu, memory, amd_sev, operating_system, smbios, efi_disk, tpm_state,
                cdrom, initialization, agent, audio_device, watchdog;
            lists: tags, numa, disk, serial_device, rng, hostpci, usb, virtiofs
        }
        if let (Some(cpu), Some(prior)) = (&mut self.cpu, &prior.cpu) {
            cpu.hide_inherited(prior);
        }
        if let (Some(memory), Some(prior)) = (&mut self.memory, &prior.memory) {
            memory.hide_inherited(prior);
        }
    }
}

/// What code for an imported VM leaves out. A named volume is one to attach, so with the names of
/// its own the VM could never be made again.
pub fn only_reported(vm: &Value) -> Vec<&'static str> {
    let id = vm["vm_id"].as_i64().and_then(|id| id.try_into().ok()).unwrap_or_default();
    let is_own = |disk: &Value| {
        let path = disk["path_in_datastore"].as_str().unwrap_or_default();
        !disk["datastore_id"].is_zero() && is_named_for(path, id)
    };
    let names = vm["disk"].items().iter().all(is_own).then_some("disk.path_in_datastore");
    ["mac_addresses"].into_iter().chain(names).collect()
}

/// Puts blocks in the order in which they were written, and others after them.
fn order_as<T>(blocks: &mut [T], written: &[T], key: fn(&T) -> &String) {
    blocks.sort_by_key(|block| written.iter().take_while(|other| key(other) != key(block)).count());
}
