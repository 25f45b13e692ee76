//! The options of a VM, as parameters.

use std::sync::LazyLock;

use super::formats::{CPU, HOTPLUG};
use crate::proxmox::{
    format::{
        ADDRESS_4, ADDRESS_6, CONFIG_ID, DISK_SIZE, DNS_NAME, Format, GATEWAY_4, GATEWAY_6,
        MAC_ADDRESS, TAG, VOLUME, is_made_of,
    },
    schema::Param,
};

pub const BUSES: [(&str, u32); 4] = [("ide", 4), ("scsi", 31), ("virtio", 16), ("sata", 6)];
pub const FORMATS: &[&str] = &["raw", "qcow2", "vmdk"];
const ALL_FORMATS: &[&str] = &["raw", "qcow", "qed", "qcow2", "vmdk", "cloop"];
const RANGES: &str = r"(?^:\d+(?:-\d+)?(?:;\d+(?:-\d+)?)*)";
pub const CARDS: &[&str] = &[
    "e1000",
    "e1000-82540em",
    "e1000-82544gc",
    "e1000-82545em",
    "e1000e",
    "i82551",
    "i82557b",
    "i82559er",
    "ne2k_isa",
    "ne2k_pci",
    "pcnet",
    "rtl8139",
    "virtio",
    "vmxnet3",
];

const URL_ENCODED: Format = Format::new(
    "urlencoded",
    |text| is_made_of(text, "-%_.!~*'()"),
    "invalid urlencoded string: {}",
);
/// Each option that holds a drive, and then `unused0` to `unused255`.
static SLOTS: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let families = BUSES.into_iter().chain([("efidisk", 1), ("tpmstate", 1), ("unused", 256)]);
    let slots = families.flat_map(|(name, count)| (0..count).map(move |at| format!("{name}{at}")));
    slots.map(|slot| &*slot.leak()).collect()
});

pub fn drive_slot(name: &'static str) -> Param {
    Param::choice(name, &SLOTS[..SLOTS.len() - 256])
}

pub fn any_slot(name: &'static str) -> Param {
    Param::choice(name, &SLOTS)
}

/// A property string whose format Proxmox's schema gives only by name.
fn named(
    name: &'static str,
    format: &'static str,
    fields: impl IntoIterator<Item = Param>,
) -> Param {
    Param::formatted(name, Format::unchecked(format)).holding(fields)
}

fn unnamed(name: &'static str, fields: impl IntoIterator<Item = Param>) -> Param {
    Param::string(name).holding(fields)
}

fn each<const N: usize>(names: [&'static str; N], kind: fn(&'static str) -> Param) -> Vec<Param> {
    names.map(kind).into()
}

pub fn options() -> Vec<Param> {
    let switches = [
        "acpi",
        "allow-ksm",
        "autostart",
        "ciupgrade",
        "freeze",
        "keephugepages",
        "kvm",
        "localtime",
        "numa",
        "onboot",
        "protection",
        "reboot",
        "tablet",
        "tdf",
    ];
    let unsimulated = [
        "bootdisk",
        "cdrom",
        "intel-tdx",
        "migrate_downtime",
        "migrate_speed",
        "parallel[n]",
        "smp",
        "spice_enhancements",
        "startdate",
        "unused[n]",
        "vmstatestorage",
    ];
    [
        each(switches, Param::boolean),
        each(unsimulated, Param::unsimulated),
        general(),
        compute(),
        devices(),
        passthrough(),
        cloud_init(),
        drives(),
    ]
    .concat()
}

fn general() -> Vec<Param> {
    let layouts = &[
        "de", "de-ch", "da", "en-gb", "en-us", "es", "fi", "fr", "fr-be", "fr-ca", "fr-ch", "hu",
        "is", "it", "ja", "lt", "mk", "nl", "no", "pl", "pt", "pt-br", "sv", "sl", "tr",
    ];
    let systems = &[
        "other", "wxp", "w2k", "w2k3", "w2k8", "wvista", "win7", "win8", "win10", "win11", "l24",
        "l26", "solaris",
    ];
    let locks = &[
        "backup",
        "clone",
        "create",
        "migrate",
        "rollback",
        "snapshot",
        "snapshot-delete",
        "suspending",
        "suspended",
    ];
    let machines = r"(pc|pc(-i440fx)?-\d+(\.\d+)+(\+pve\d+)?(\.pxe)?|q35|pc-q35-\d+(\.\d+)+(\+pve\d+)?(\.pxe)?|virt(?:-\d+(\.\d+)+)?(\+pve\d+)?)";
    let smbios = ["family", "manufacturer", "product", "serial", "sku", "version"]
        .map(|name| Param::string(name).pattern(r"[A-Za-z0-9+/]+={0,2}"));
    let uuid =
        Param::string("uuid").pattern("[a-fA-F0-9]{8}(?:-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}");
    vec![
        Param::formatted("name", DNS_NAME),
        Param::string("description").max_length(8192),
        Param::formatted("tags", TAG.list()),
        Param::boolean("template"),
        Param::choice("lock", locks),
        Param::string("args"),
        Param::formatted("hookscript", VOLUME),
        Param::formatted("hotplug", HOTPLUG),
        Param::choice("bios", &["seabios", "ovmf"]),
        Param::choice("keyboard", layouts),
        Param::choice("ostype", systems),
        Param::string("vmgenid")
            .pattern("(?:[a-fA-F0-9]{8}(?:-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}|[01])"),
        named(
            "boot",
            "pve-qm-boot",
            [Param::string("legacy").default_key(), Param::string("order")],
        ),
        named("smbios1", "pve-qm-smbios1", smbios)
            .holding([uuid, Param::boolean("base64")])
            .max_length(512),
        named("startup", "pve-startup-order", [Param::integer("order").default_key()])
            .holding(each(["up", "down"], Param::integer)),
        unnamed("machine", each(["enable-s3", "enable-s4"], Param::boolean)).holding([
            Param::string("type").default_key().max_length(40).pattern(machines),
            Param::number("aw-bits").minimum(32).maximum(64),
            Param::choice("viommu", &["intel", "virtio"]),
        ]),
        unnamed("agent", each(["freeze-fs", "fstrim_cloned_disks"], Param::boolean)).holding([
            Param::boolean("enabled").default_key().required(),
            Param::choice("type", &["virtio", "isa"]),
            Param::string("freeze-fs-on-backup").alias_of("freeze-fs"),
            Param::string("guest-fsfreeze").alias_of("freeze-fs"),
        ]),
    ]
}

fn compute() -> Vec<Param> {
    let sev = ["allow-smt", "kernel-hashes", "no-debug", "no-key-sharing"];
    vec![
        Param::choice("arch", &["x86_64", "aarch64"]),
        Param::formatted("affinity", Format::unchecked("pve-cpuset")),
        Param::integer("cores").minimum(1),
        Param::integer("sockets").minimum(1),
        Param::integer("vcpus").minimum(1),
        Param::number("cpulimit").minimum(0).maximum(128),
        Param::integer("cpuunits").minimum(1).maximum(262_144),
        Param::formatted("cpu", CPU)
            .holding(each(["flags", "hv-vendor-id", "phys-bits"], Param::string))
            .holding([Param::string("cputype").default_key(), Param::boolean("hidden")]),
        unnamed("memory", [Param::integer("current").default_key().minimum(16).required()]),
        Param::integer("balloon").minimum(0),
        Param::integer("shares").minimum(0).maximum(50_000),
        Param::choice("hugepages", &["any", "2", "1024"]),
        unnamed("ivshmem", [Param::integer("size").minimum(1).required()])
            .holding([Param::string("name").pattern(r"[a-zA-Z0-9\-]+")]),
        unnamed("numa[n]", [Param::string("cpus").pattern(RANGES).required()]).times(8).holding([
            Param::string("hostnodes").pattern(RANGES),
            Param::number("memory"),
            Param::choice("policy", &["preferred", "bind", "interleave"]),
        ]),
        named("amd-sev", "pve-qemu-sev-fmt", each(sev, Param::boolean)).holding([Param::choice(
            "type",
            &["std", "es", "snp"],
        )
        .default_key()
        .required()]),
    ]
}

fn devices() -> Vec<Param> {
    let graphics = &[
        "cirrus",
        "qxl",
        "qxl2",
        "qxl3",
        "qxl4",
        "none",
        "serial0",
        "serial1",
        "serial2",
        "serial3",
        "std",
        "virtio",
        "virtio-gl",
        "vmware",
    ];
    let actions = &["reset", "shutdown", "poweroff", "pause", "debug", "none"];
    let sources = &["/dev/urandom", "/dev/random", "/dev/hwrng"];
    let by_model =
        CARDS.iter().map(|model| Param::string(model).alias_of("macaddr").setting("model"));
    vec![
        unnamed("net[n]", by_model).times(32).holding([
            Param::choice("model", CARDS).default_key().required(),
            Param::formatted("macaddr", MAC_ADDRESS),
            Param::formatted("bridge", Format::unchecked("pve-bridge-id")),
            Param::boolean("firewall"),
            Param::boolean("link_down"),
            Param::integer("mtu").minimum(1).maximum(65_520),
            Param::integer("queues").minimum(0).maximum(64),
            Param::number("rate").minimum(0),
            Param::integer("tag").minimum(1).maximum(4094),
            Param::string("trunks").pattern(RANGES),
        ]),
        unnamed("vga", [Param::choice("type", graphics).default_key()]).holding([
            Param::integer("memory").minimum(4).maximum(512),
            Param::choice("clipboard", &["vnc"]),
        ]),
        unnamed("audio0", [Param::choice("driver", &["spice", "none"])]).holding([Param::choice(
            "device",
            &["ich9-intel-hda", "intel-hda", "AC97"],
        )
        .required()]),
        Param::string("serial[n]").times(4).pattern("(/dev/.+|socket)"),
        named("rng0", "pve-qm-rng", each(["max_bytes", "period"], Param::integer))
            .holding([Param::choice("source", sources).default_key().required()]),
        named("watchdog", "pve-qm-watchdog", [Param::choice("action", actions)])
            .holding([Param::choice("model", &["i6300esb", "ib700"]).default_key()]),
    ]
}

fn passthrough() -> Vec<Param> {
    let usb = r"(?^:(?:(?:(?^:(0x)?([0-9A-Fa-f]{4}):(0x)?([0-9A-Fa-f]{4})))|(?:(?^:(\d+)\-(\d+(\.\d+)*)))|[Ss][Pp][Ii][Cc][Ee]))";
    let mapping = || Param::formatted("mapping", CONFIG_ID);
    vec![
        named("hostpci[n]", "pve-qm-hostpci", [Param::string("host").default_key(), mapping()])
            .times(16)
            .holding(each(["pcie", "rombar", "x-vga", "legacy-igd"], Param::boolean))
            .holding(each(["mdev", "romfile", "vendor-id", "device-id"], Param::string)),
        unnamed("usb[n]", [Param::string("host").default_key().pattern(usb), mapping()])
            .times(14)
            .holding([Param::boolean("usb3")]),
        unnamed("virtiofs[n]", each(["direct-io", "expose-acl", "expose-xattr"], Param::boolean))
            .times(10)
            .holding([
                Param::formatted("dirid", CONFIG_ID).default_key().required(),
                Param::choice("cache", &["auto", "always", "metadata", "never"]),
            ]),
    ]
}

fn cloud_init() -> Vec<Param> {
    let snippets = ["meta", "network", "user", "vendor"].map(|name| Param::formatted(name, VOLUME));
    vec![
        Param::string("ciuser"),
        Param::string("cipassword"),
        Param::formatted("sshkeys", URL_ENCODED),
        Param::string("searchdomain"),
        Param::formatted("nameserver", Format::unchecked("address").list()),
        Param::choice("citype", &["configdrive2", "nocloud", "opennebula"]),
        named("cicustom", "pve-qm-cicustom", snippets),
        named("ipconfig[n]", "pve-qm-ipconfig", []).times(32).holding([
            Param::formatted("ip", ADDRESS_4),
            Param::formatted("ip6", ADDRESS_6),
            Param::formatted("gw", GATEWAY_4).requires("ip"),
            Param::formatted("gw6", GATEWAY_6).requires("ip6"),
        ]),
    ]
}

fn volume() -> [Param; 4] {
    [
        Param::formatted("file", Format::unchecked("pve-volume-id-or-qm-path"))
            .default_key()
            .required(),
        Param::string("volume").alias_of("file"),
        Param::formatted("import-from", Format::unchecked("pve-volume-id-or-absolute-path")),
        Param::formatted("size", DISK_SIZE),
    ]
}

/// A drive with the fields that every bus has.
fn drive(name: &'static str) -> Param {
    let rates = [
        "bps",
        "bps_rd",
        "bps_wr",
        "iops",
        "iops_rd",
        "iops_wr",
        "iops_max",
        "iops_rd_max",
        "iops_wr_max",
    ];
    let megabytes = ["mbps", "mbps_rd", "mbps_wr", "mbps_max", "mbps_rd_max", "mbps_wr_max"];
    let bursts = [
        "bps_max_length",
        "bps_rd_max_length",
        "bps_wr_max_length",
        "iops_max_length",
        "iops_rd_max_length",
        "iops_wr_max_length",
    ];
    let count = BUSES.iter().find(|(bus, _)| name.starts_with(bus)).map_or(0, |(_, count)| *count);
    unnamed(name, volume())
        .times(count)
        .holding(each(
            ["backup", "detect_zeroes", "replicate", "shared", "snapshot"],
            Param::boolean,
        ))
        .holding(each(rates, Param::integer))
        .holding(each(megabytes, Param::number))
        .holding(bursts.map(|name| Param::integer(name).minimum(1)))
        .holding([
            Param::string("bps_rd_length").alias_of("bps_rd_max_length"),
            Param::string("bps_wr_length").alias_of("bps_wr_max_length"),
            Param::string("iops_rd_length").alias_of("iops_rd_max_length"),
            Param::string("iops_wr_length").alias_of("iops_wr_max_length"),
            Param::choice("aio", &["native", "threads", "io_uring"]),
            Param::choice("cache", &["none", "writethrough", "writeback", "unsafe", "directsync"]),
            Param::choice("discard", &["ignore", "on"]),
            Param::choice("format", ALL_FORMATS),
            Param::choice("media", &["cdrom", "disk"]),
            Param::choice("rerror", &["ignore", "report", "stop"]),
            Param::choice("werror", &["enospc", "ignore", "report", "stop"]),
            Param::formatted("serial", URL_ENCODED).max_length(60),
        ])
}

fn drives() -> Vec<Param> {
    let controllers =
        &["lsi", "lsi53c810", "virtio-scsi-pci", "virtio-scsi-single", "megasas", "pvscsi"];
    let solid = || [Param::boolean("ssd"), Param::unsimulated("wwn")];
    vec![
        Param::choice("scsihw", controllers),
        drive("ide[n]").holding(solid()).holding([Param::unsimulated("model")]),
        drive("sata[n]").holding(solid()),
        drive("scsi[n]")
            .holding(solid())
            .holding(each(["iothread", "ro", "scsiblock"], Param::boolean))
            .holding(each(["product", "vendor"], Param::unsimulated))
            .holding([Param::integer("queues").minimum(2)]),
        drive("virtio[n]").holding(each(["iothread", "ro"], Param::boolean)),
        unnamed("efidisk0", volume()).holding([
            Param::choice("efitype", &["2m", "4m"]),
            Param::choice("format", ALL_FORMATS),
            Param::choice("ms-cert", &["2011", "2023", "2023w", "2023k"]),
            Param::boolean("pre-enrolled-keys"),
        ]),
        unnamed("tpmstate0", volume()).holding([
            Param::choice("format", FORMATS),
            Param::choice("version", &["v1.2", "v2.0"]),
        ]),
    ]
}
