//! The attributes of a container, and the options of those that have no file of their own.

use std::collections::BTreeMap;

use ironbridge_core::prelude::*;

use super::addresses::WaitForIp;
use super::clone::CloneFrom;
use super::devices::Device;
use super::idmap::IdMap;
use super::initialization::Initialization;
use super::network::{self, NetworkInterface};
use super::system::{self, Console, Cpu, Features, Memory, OperatingSystem};
use super::volumes::{Disk, MountPoint};
use crate::client::Entry;
use crate::guest::options::{Options, check_file_id, check_guest_id, requiring};
use crate::guest::{Startup, description, tags};

/// An LXC container, made from a template file or cloned from another.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["node_name"]))]
pub struct Container {
    /// Node to create the container on. If HA or a person moves it later, it is left there.
    #[schemars(transform = replaces)]
    pub node_name: String,
    /// Number of the container, unique in the cluster. If not set, a free one is taken.
    #[schemars(transform = computed, transform = identity, transform = check_value(check_guest_id))]
    pub vm_id: Option<i64>,
    /// Notes that Proxmox shows on the container's summary, in Markdown.
    #[schemars(transform = same_if(description::same))]
    pub description: String,
    /// Labels of the container. Their order and case mean nothing.
    #[schemars(transform = same_if(tags::same), inner(length(min = 1)))]
    pub tags: Vec<String>,
    /// Pool to put the container in. If not set, it stays in whichever pool it is in.
    #[schemars(transform = same_if(|ours, _| ours.is_zero()))]
    pub pool_id: String,
    /// Makes the container a copy of another, which keeps whatever this configuration leaves out.
    #[schemars(transform = replaces, transform = not_read_back)]
    pub clone: Option<CloneFrom>,
    /// What the container is made from. It is needed unless there is a `clone`.
    pub operating_system: Option<OperatingSystem>,
    /// Maps the container's root to a user without rights on the node, which is far safer.
    #[schemars(transform = replaces)]
    pub unprivileged: bool,
    /// Converts the container to a template, which can be cloned but never started.
    #[schemars(transform = replaces)]
    pub template: bool,
    /// Whether the container runs. A template ignores it.
    pub started: bool,
    /// Starts the container when its node boots.
    pub start_on_boot: bool,
    /// The container's turn when its node boots or shuts down.
    pub startup: Option<Startup>,
    /// Has Proxmox refuse to destroy the container or to change its volumes.
    pub protection: bool,
    /// A snippet that the node runs when the container starts and stops. Only `root@pam` may set it.
    #[schemars(transform = check(check_file_id))]
    pub hook_script_file_id: String,

    /// Processors.
    pub cpu: Option<Cpu>,
    /// Memory and swap.
    pub memory: Option<Memory>,
    /// Consoles and terminals.
    pub console: Option<Console>,
    /// Extra rights. A change takes effect at the container's next start.
    pub features: Option<Features>,
    /// Variables for the container's first process. Others, such as an image's own, are left alone.
    #[schemars(transform = check_keys(system::is_variable_name))]
    #[schemars(transform = each(check(system::is_one_line)))]
    pub environment_variables: BTreeMap<String, String>,
    /// The root file system. If not set, a new container gets 4 GiB on `local`.
    pub disk: Option<Disk>,
    /// Further volumes, and folders of the node. One that is removed is detached and keeps its data.
    #[schemars(length(max = 256))]
    pub mount_point: Vec<MountPoint>,
    /// Devices of the node that the container may use. Only `root@pam` may set them.
    #[schemars(length(max = 128))]
    pub device_passthrough: Vec<Device>,
    /// How the container's users and groups map to the node's. Setting it needs SSH.
    pub idmap: Vec<IdMap>,
    /// Network cards.
    #[schemars(length(max = 10))]
    pub network_interface: Vec<NetworkInterface>,
    /// What Proxmox sets up inside: name, addresses, DNS and root's login.
    pub initialization: Option<Initialization>,
    /// Which addresses to wait for, up to ten seconds, after a start. If not set, any one will do.
    #[schemars(transform = local)]
    pub wait_for_ip: Option<WaitForIp>,

    /// Seconds that creating the container from a template file may take.
    #[schemars(transform = local)]
    pub timeout_create: u32,
    /// Seconds that cloning may take.
    #[schemars(transform = local)]
    pub timeout_clone: u32,
    /// Seconds that an update may take.
    #[schemars(transform = local)]
    pub timeout_update: u32,
    /// Seconds that the container gets to shut down before it is stopped by force.
    #[schemars(transform = local)]
    pub timeout_delete: u32,
    /// Seconds that a start may take.
    #[schemars(transform = local, transform = deprecated("The default suits nearly every container."))]
    pub timeout_start: u32,

    /// The first IPv4 address of each interface of the running container, by the interface's name.
    #[schemars(transform = output)]
    pub ipv4: BTreeMap<String, String>,
    /// The first IPv6 address of each interface of the running container, by the interface's name.
    #[schemars(transform = output)]
    pub ipv6: BTreeMap<String, String>,
}

impl Default for Container {
    fn default() -> Self {
        Self {
            node_name: String::new(),
            vm_id: None,
            description: String::new(),
            tags: Vec::new(),
            pool_id: String::new(),
            clone: None,
            operating_system: None,
            unprivileged: false,
            template: false,
            started: true,
            start_on_boot: true,
            startup: None,
            protection: false,
            hook_script_file_id: String::new(),
            cpu: None,
            memory: None,
            console: None,
            features: None,
            environment_variables: BTreeMap::new(),
            disk: None,
            mount_point: Vec::new(),
            device_passthrough: Vec::new(),
            idmap: Vec::new(),
            network_interface: Vec::new(),
            initialization: None,
            wait_for_ip: None,
            timeout_create: 1800,
            timeout_clone: 1800,
            timeout_update: 1800,
            timeout_delete: 60,
            timeout_start: 300,
            ipv4: BTreeMap::new(),
            ipv6: BTreeMap::new(),
        }
    }
}

/// What options depend on besides the attributes.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub id: u32,
    /// What Proxmox holds.
    pub current: &'a Entry,
    /// Whether Proxmox is new enough to know a card's `host-managed`.
    pub knows_host_managed: bool,
}

impl Container {
    pub fn runs(&self) -> bool {
        self.started && !self.template
    }

    pub fn seconds_to_shut_down(&self) -> u32 {
        self.timeout_delete.saturating_sub(5).max(1)
    }

    /// All options but for volumes and `env`. With `inherits`, only those that are configured.
    pub fn options<'a>(&self, setting: Setting<'a>, inherits: bool) -> Options<'a> {
        let (mut options, none) = (Options::new(setting.current, inherits), String::new());
        options.set_own("description", &description::tidy(&self.description), &none);
        options.set_own("tags", &tags::encode(&self.tags), &none);
        options.set_own("hookscript", &self.hook_script_file_id, &none);
        options.set("onboot", &self.start_on_boot);
        options.set("protection", &self.protection);
        let startup = self.startup.as_ref().and_then(|it| it.to_properties().encode().ok());
        options.set_own("startup", &startup.unwrap_or_default(), &none);
        system::write(self, &mut options);
        if options.decides(self.device_passthrough.is_empty()) {
            options.set_devices("dev", self.device_passthrough.iter().map(Device::fields));
        }
        let initialization = self.initialization.clone().unwrap_or_default();
        initialization.write(setting.id, &mut options);
        network::write(&self.network_interface, &initialization.ip_config, setting, &mut options);
        options
    }
}
