//! The options of a container, as parameters.

use std::net::IpAddr;

use crate::proxmox::{
    format::{
        ADDRESS_4, ADDRESS_6, DISK_SIZE, DNS_NAME, Format, GATEWAY_4, GATEWAY_6, MAC_ADDRESS, TAG,
        VOLUME,
    },
    schema::Param,
};

pub const MOUNT_POINTS: u32 = 256;
const ARCHITECTURES: &[&str] = &["amd64", "i386", "arm64", "armhf", "riscv32", "riscv64"];
const SYSTEMS: &[&str] = &[
    "debian",
    "devuan",
    "ubuntu",
    "centos",
    "fedora",
    "opensuse",
    "archlinux",
    "alpine",
    "gentoo",
    "nixos",
    "unmanaged",
];
const MOUNT_OPTIONS: &str = "(?^:(?^:(discard|lazytime|noatime|nodev|noexec|nosuid))\
                             (;(?^:(discard|lazytime|noatime|nodev|noexec|nosuid)))*)";
const VARIABLES: &str =
    r"(?^:(?:\w+=[^\x00-\x08\x10-\x1F\x7F]*)(?:\0\w+=[^\x00-\x08\x10-\x1F\x7F]*)*)";

const PATH: Format = Format::new(
    "pve-lxc-mp-string",
    |text| !text.split('/').any(|part| part == "." || part == ".."),
    "{} contains illegal character sequences",
);
const DEVICE: Format =
    Format::new("pve-lxc-dev-string", |text| text.starts_with("/dev/"), "{} is not a device");
const NAME_SERVER: Format = Format::new(
    "lxc-ip-with-ll-iface",
    |text| text.split('%').next().is_some_and(|address| address.parse::<IpAddr>().is_ok()),
    "value does not look like a valid IP address",
);

pub fn options() -> Vec<Param> {
    let switches = ["console", "debug", "onboot", "protection", "template", "unprivileged"];
    let mut options = Vec::from(switches.map(Param::boolean));
    options.extend(["lock", "timezone", "unused[n]"].map(Param::unsimulated));
    options.extend([
        Param::choice("arch", ARCHITECTURES),
        Param::choice("cmode", &["shell", "console", "tty"]),
        Param::choice("ostype", SYSTEMS),
        Param::integer("cores").minimum(1).maximum(8192),
        Param::number("cpulimit").minimum(0).maximum(8192),
        Param::integer("cpuunits").minimum(0).maximum(500_000),
        Param::integer("memory").minimum(16),
        Param::integer("swap").minimum(0),
        Param::integer("tty").minimum(0).maximum(6),
        Param::string("description").max_length(8192),
        Param::string("entrypoint").pattern(r"(?^:[^\x00-\x08\x10-\x1F\x7F]+)"),
        Param::string("env").pattern(VARIABLES),
        Param::formatted("hookscript", VOLUME),
        Param::formatted("hostname", DNS_NAME).max_length(255),
        Param::formatted("nameserver", NAME_SERVER.list()),
        Param::formatted("searchdomain", DNS_NAME.list()),
        Param::formatted("startup", Format::unchecked("pve-startup-order")),
        Param::formatted("tags", TAG.list()),
        Param::string("features")
            .holding(["force_rw_sys", "fuse", "keyctl", "mknod", "nesting"].map(Param::boolean))
            .holding([Param::string("mount").pattern("(?^:[a-zA-Z0-9_; ]+)")]),
        Param::string("rootfs").holding(volume()),
        Param::string("mp[n]").times(MOUNT_POINTS).holding(volume()).holding([
            Param::formatted("mp", PATH).required(),
            Param::boolean("backup"),
            Param::boolean("keepattrs"),
        ]),
        Param::string("dev[n]").times(256).holding([
            Param::formatted("path", DEVICE).default_key(),
            Param::string("mode").pattern("0[0-7]{3}"),
            Param::integer("uid").minimum(0),
            Param::integer("gid").minimum(0),
            Param::boolean("deny-write"),
        ]),
        Param::string("net[n]").times(32).holding(card()),
    ]);
    options
}

fn volume() -> Vec<Param> {
    let mut fields = Vec::from(["acl", "quota", "replicate", "ro", "shared"].map(Param::boolean));
    fields.extend([
        Param::formatted("volume", PATH).default_key().required(),
        Param::formatted("size", DISK_SIZE),
        Param::string("mountoptions").pattern(MOUNT_OPTIONS),
    ]);
    fields
}

fn card() -> Vec<Param> {
    let mut fields = Vec::from(["firewall", "host-managed", "link_down"].map(Param::boolean));
    fields.extend([
        Param::string("name").pattern(r"[-_.\w\d]+").required(),
        Param::string("bridge").pattern(r"[-_.\w\d]+"),
        Param::formatted("hwaddr", MAC_ADDRESS),
        Param::formatted("ip", ADDRESS_4),
        Param::formatted("ip6", ADDRESS_6),
        Param::formatted("gw", GATEWAY_4),
        Param::formatted("gw6", GATEWAY_6),
        Param::integer("mtu").minimum(64).maximum(65535),
        Param::number("rate"),
        Param::integer("tag").minimum(1).maximum(4094),
        Param::string("trunks").pattern(r"(?^:\d+(?:;\d+)*)"),
        Param::choice("type", &["veth"]),
    ]);
    fields
}
