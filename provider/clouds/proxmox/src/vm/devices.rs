//! Emulated devices: graphics, serial ports, sound, randomness and the watchdog.

use ironbridge_core::prelude::*;

use super::options::{Fields, Options, numbers, read_each, requiring};
use super::{Vm, checks};
use crate::client::Entry;
use crate::properties::Properties;

const GRAPHICS_CARDS: &[&str] = &[
    "cirrus",
    "none",
    "qxl",
    "qxl2",
    "qxl3",
    "qxl4",
    "serial0",
    "serial1",
    "serial2",
    "serial3",
    "std",
    "virtio",
    "virtio-gl",
    "vmware",
];

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Vga {
    /// Model of the card. `serial0` makes that serial port the console, and `qxl` enables SPICE.
    #[schemars(transform = one_of(GRAPHICS_CARDS))]
    r#type: String,
    /// Mebibytes of video memory.
    #[schemars(range(min = 4, max = 512))]
    memory: u32,
    /// `vnc` shares the clipboard with the VNC console.
    #[schemars(transform = one_of(&["vnc"]))]
    clipboard: String,
}

impl Default for Vga {
    fn default() -> Self {
        Self { r#type: "std".to_owned(), memory: 16, clipboard: String::new() }
    }
}

impl Vga {
    pub fn read(config: &Entry) -> Result<Self> {
        let vga = config.properties("vga", "type").unwrap_or(Properties::new("type"));
        Ok(Self {
            r#type: vga.get("type")?.unwrap_or(Self::default().r#type),
            memory: vga.get("memory")?.unwrap_or(Self::default().memory),
            clipboard: vga.or_zero("clipboard")?,
        })
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Serial {
    /// `socket` for a port that the console can attach to, or a device of the node under `/dev`,
    /// which only `root@pam` may set.
    #[schemars(transform = check(|it| checks::pattern(it, "socket|/dev/.+", "socket or in /dev")))]
    device: String,
}

impl Default for Serial {
    fn default() -> Self {
        Self { device: "socket".to_owned() }
    }
}

impl Serial {
    /// A port that is missing before a later one reads as empty.
    pub fn read(config: &Entry) -> Vec<Self> {
        let count = numbers(config, "serial").last().map_or(0, |last| last + 1);
        let device = |number| config.text(&format!("serial{number}")).unwrap_or_default();
        (0..count).map(|number| Self { device: device(number) }).collect()
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Audio {
    /// Model of the card.
    #[schemars(transform = one_of(&["AC97", "ich9-intel-hda", "intel-hda"]))]
    device: String,
    /// Where the sound goes: to a SPICE client.
    #[schemars(transform = one_of(&["spice"]))]
    driver: String,
    /// Without it, the VM has no sound card.
    enabled: bool,
}

impl Default for Audio {
    fn default() -> Self {
        Self { device: "intel-hda".to_owned(), driver: "spice".to_owned(), enabled: true }
    }
}

impl Audio {
    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(audio) = config.properties("audio0", "") else { return Ok(None) };
        let driver = audio.get("driver")?.unwrap_or(Self::default().driver);
        Ok(Some(Self { device: audio.or_zero("device")?, driver, enabled: true }))
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(transform = requiring(&["source"]))]
pub struct Rng {
    /// The node's device to read, usually `/dev/urandom`.
    #[schemars(length(min = 1))]
    source: String,
    /// Most bytes that the guest may take in each period; 1024 if not set.
    #[schemars(range(min = 1), transform = computed)]
    max_bytes: Option<u64>,
    /// Length of that period in milliseconds; 1000 if not set.
    #[schemars(range(min = 1), transform = computed)]
    period: Option<u64>,
}

impl Rng {
    pub fn read(config: &Entry) -> Result<Vec<Self>> {
        read_each(config, ("rng", "source"), |_, rng| {
            let (max_bytes, period) = (rng.get("max_bytes")?, rng.get("period")?);
            Ok(Self { source: rng.or_zero("source")?, max_bytes, period })
        })
    }

    fn fields(&self) -> Fields {
        let or = |number: Option<u64>, default| number.filter(|it| *it > 0).unwrap_or(default);
        Fields::new("source")
            .with("source", &self.source)
            .with("max_bytes", &or(self.max_bytes, 1024))
            .with("period", &or(self.period, 1000))
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Watchdog {
    /// Without it, the VM has no watchdog.
    enabled: bool,
    /// Model of the watchdog. Proxmox VE 9.3 has only `i6300esb`.
    #[schemars(transform = one_of(&["i6300esb", "ib700"]))]
    model: String,
    /// What happens to the VM when the watchdog fires.
    #[schemars(transform = one_of(&["debug", "none", "pause", "poweroff", "reset", "shutdown"]))]
    action: String,
}

impl Default for Watchdog {
    fn default() -> Self {
        Self { enabled: false, model: "i6300esb".to_owned(), action: "none".to_owned() }
    }
}

impl Watchdog {
    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(watchdog) = config.properties("watchdog", "model") else { return Ok(None) };
        Ok(Some(Self {
            enabled: true,
            model: watchdog.get("model")?.unwrap_or(Self::default().model),
            action: watchdog.get("action")?.unwrap_or(Self::default().action),
        }))
    }
}

/// For `same_if`: a device that is not enabled is no device.
pub fn both_disabled(ours: &Value, theirs: &Value) -> bool {
    [ours, theirs].iter().all(|block| block[0]["enabled"].is_zero())
}

pub fn write(vm: &Vm, options: &mut Options) {
    if let Some(Vga { r#type, memory, clipboard }) = &vm.vga {
        let vga = Fields::new("type").with("type", r#type).with("memory", memory);
        options.set_fields("vga", vga.with("clipboard", clipboard));
    }
    if options.decides(vm.serial_device.is_empty()) {
        options.clear_family("serial");
        for (number, port) in vm.serial_device.iter().enumerate() {
            options.set(&format!("serial{number}"), &port.device);
        }
    }
    if options.decides(vm.audio_device.is_none()) {
        let card =
            |it: &Audio| Fields::new("").with("device", &it.device).with("driver", &it.driver);
        options.set_fields("audio0", vm.audio_device.as_ref().filter(|it| it.enabled).map(card));
    }
    if options.decides(vm.rng.is_empty()) {
        options.set_fields("rng0", vm.rng.first().map(Rng::fields));
    }
    if options.decides(vm.watchdog.is_none()) {
        let fields = |it: &Watchdog| {
            Fields::new("model").with("model", &it.model).with("action", &it.action)
        };
        options.set_fields("watchdog", vm.watchdog.as_ref().filter(|it| it.enabled).map(fields));
    }
}
