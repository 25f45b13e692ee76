//! Cloud-init: a drive that Proxmox fills from the VM's options each time the VM starts.

use ironbridge_core::prelude::*;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::checks;
use super::drive::{DEFAULT_DATASTORE, Drive, Kind, Volume};
use super::options::{Fields, Options, check_file_id, check_slot, family, numbers};
use crate::client::Entry;
use crate::properties::Properties;

const ESCAPED_IN_KEYS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Initialization {
    /// Datastore that holds the drive.
    datastore_id: String,
    /// Where the drive is attached. If not set, it stays where it is, and a new one is `ide2`.
    #[schemars(transform = check(|it| check_slot(it, checks::CDROM_BUSES)))]
    interface: String,
    /// Format of the drive, on a datastore that keeps files.
    #[schemars(transform = computed, transform = one_of(checks::FORMATS))]
    file_format: Option<String>,
    /// Layout of the drive. If not set, it is `configdrive2` for Windows and else `nocloud`.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = one_of(&["configdrive2", "nocloud"]))]
    r#type: Option<String>,
    /// Upgrades the guest's packages at its first boot, as Proxmox does if this is not set.
    #[schemars(transform = computed)]
    upgrade: Option<bool>,
    /// Name resolution in the guest. What is not set is taken from the node.
    #[schemars(transform = omitted_when_empty)]
    dns: Option<Dns>,
    /// Addresses of each network card, in the order of the cards.
    #[schemars(length(max = 8), transform = omitted_when_empty)]
    ip_config: Vec<IpConfig>,
    /// The guest's first user. `user_data_file_id` overrides it.
    #[schemars(transform = omitted_when_empty)]
    user_account: Option<UserAccount>,
    /// A snippet to use as the user data. A change replaces the VM, so that cloud-init runs anew.
    #[schemars(transform = computed, transform = replaces, transform = check(check_file_id))]
    user_data_file_id: Option<String>,
    /// A snippet to use as the vendor data, which adds to the user data. A change replaces the VM.
    #[schemars(transform = computed, transform = replaces, transform = check(check_file_id))]
    vendor_data_file_id: Option<String>,
    /// A snippet to use instead of `ip_config` and `dns`. A change replaces the VM.
    #[schemars(transform = computed, transform = replaces, transform = check(check_file_id))]
    network_data_file_id: Option<String>,
    /// A snippet to use as the meta data. A change replaces the VM.
    #[schemars(transform = computed, transform = replaces, transform = check(check_file_id))]
    meta_data_file_id: Option<String>,
}

impl Default for Initialization {
    fn default() -> Self {
        Self {
            datastore_id: DEFAULT_DATASTORE.to_owned(),
            interface: String::new(),
            file_format: None,
            r#type: None,
            upgrade: None,
            dns: None,
            ip_config: Vec::new(),
            user_account: None,
            user_data_file_id: None,
            vendor_data_file_id: None,
            network_data_file_id: None,
            meta_data_file_id: None,
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Dns {
    /// Domain to search for short names.
    domain: String,
    /// Addresses of the name servers.
    #[schemars(transform = each(check(check_address)))]
    servers: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct IpConfig {
    /// The card's IPv4 address.
    #[schemars(transform = omitted_when_empty)]
    ipv4: Option<Address>,
    /// The card's IPv6 address.
    #[schemars(transform = omitted_when_empty)]
    ipv6: Option<Address>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Address {
    /// An address with its prefix length, such as `192.0.2.10/24`; `dhcp`; or for IPv6 `auto`.
    address: String,
    /// The default gateway, for a fixed address.
    #[schemars(transform = required_with(&["address"]))]
    gateway: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct UserAccount {
    /// Name of the user. If not set, it is the image's default user.
    username: String,
    /// The user's password, or a hash of it.
    #[schemars(transform = same_if(|_, theirs| theirs.as_str().is_some_and(is_masked)))]
    password: Secret,
    /// Public SSH keys that may log in as the user.
    #[schemars(transform = same_if(|ours, theirs| lines(&ours.strings()) == lines(&theirs.strings())))]
    keys: Vec<String>,
}

impl Initialization {
    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let drive = Volume::all(config).into_iter().find(|drive| drive.kind() == Kind::CloudInit);
        if drive.is_none() && !config.keys().any(Self::has_option) {
            return Ok(None);
        }
        let text = |key| config.text(key).unwrap_or_default();
        let files = Properties::parse("", &text("cicustom"));
        let servers = text("nameserver").split_whitespace().map(str::to_owned).collect();
        let keys = percent_decode_str(&text("sshkeys")).decode_utf8_lossy().into_owned();
        let (username, password) = (text("ciuser"), text("cipassword").into());
        let cards = numbers(config, "ipconfig").last().map_or(0, |last| last + 1);
        Ok(Some(Self {
            datastore_id: drive.as_ref().map(|it| it.datastore().to_owned()).unwrap_or_default(),
            interface: drive.as_ref().map(|it| it.key.clone()).unwrap_or_default(),
            file_format: drive.and_then(|drive| drive.format()),
            r#type: config.text("citype"),
            upgrade: Some(config.flag("ciupgrade").unwrap_or(true)),
            dns: unless_empty(Dns { domain: text("searchdomain"), servers }),
            ip_config: (0..cards).map(|number| IpConfig::read(config, number)).collect(),
            user_account: unless_empty(UserAccount { username, password, keys: lines(&[&keys]) }),
            user_data_file_id: files.get("user")?,
            vendor_data_file_id: files.get("vendor")?,
            network_data_file_id: files.get("network")?,
            meta_data_file_id: files.get("meta")?,
        }))
    }

    /// Whether an option's value goes onto the drive.
    pub fn has_option(key: &str) -> bool {
        ["cicustom", "cipassword", "citype", "ciupgrade", "ciuser"].contains(&key)
            || ["ipconfig", "nameserver", "searchdomain", "sshkeys"].contains(&family(key))
    }

    /// Leaves out what a clone inherits, and puts back what Proxmox cannot hold.
    pub fn fit(&mut self, prior: &Self, inherits: bool) {
        let written = prior.ip_config.iter().skip(self.ip_config.len());
        self.ip_config.extend(written.take_while(|card| card.is_empty()).cloned());
        if !inherits {
            return;
        }
        fn hide<T: Default + PartialEq>(value: &mut T, prior: &T) {
            if *prior == T::default() {
                *value = T::default();
            }
        }
        hide(&mut self.ip_config, &prior.ip_config);
        let (mut dns, known) =
            (self.dns.take().unwrap_or_default(), prior.dns.clone().unwrap_or_default());
        hide(&mut dns.domain, &known.domain);
        hide(&mut dns.servers, &known.servers);
        self.dns = unless_empty(dns);
        let mut user = self.user_account.take().unwrap_or_default();
        let known = prior.user_account.clone().unwrap_or_default();
        hide(&mut user.username, &known.username);
        hide(&mut user.password, &known.password);
        hide(&mut user.keys, &known.keys);
        self.user_account = unless_empty(user);
    }

    pub fn write(block: Option<&Self>, options: &mut Options) {
        if !options.decides(block.is_none()) {
            return;
        }
        let (this, none) = (block.cloned().unwrap_or_default(), String::new());
        let files = this.files();
        if block.is_none() {
            ["cicustom", "citype", "ciupgrade"].into_iter().for_each(|key| options.clear(key));
        } else if ["user", "vendor", "network", "meta"].iter().any(|key| files.get(key).is_some()) {
            options.set_fields("cicustom", files);
        }
        this.r#type.iter().for_each(|layout| options.set("citype", layout));
        this.upgrade.iter().for_each(|upgrade| options.set("ciupgrade", upgrade));

        let dns = this.dns.unwrap_or_default();
        options.set_own("searchdomain", &dns.domain, &none);
        options.set_own("nameserver", &dns.servers.join(" "), &none);
        let user = this.user_account.unwrap_or_default();
        let keys = utf8_percent_encode(&lines(&user.keys).join("\n"), ESCAPED_IN_KEYS).to_string();
        options.set_own("ciuser", &user.username, &none);
        options.set_own("cipassword", &user.password.expose().to_owned(), &none);
        options.set_own("sshkeys", &keys, &none);
        if options.decides(this.ip_config.is_empty()) {
            options.clear_family("ipconfig");
            for (number, card) in this.ip_config.iter().enumerate() {
                options.set_fields(&format!("ipconfig{number}"), card.fields());
            }
        }
    }

    fn files(&self) -> Fields {
        let id = |file: &Option<String>| file.clone().unwrap_or_default();
        Fields::new("")
            .with("user", &id(&self.user_data_file_id))
            .with("vendor", &id(&self.vendor_data_file_id))
            .with("network", &id(&self.network_data_file_id))
            .with("meta", &id(&self.meta_data_file_id))
    }

    pub fn drive(&self, config: &Entry) -> Drive {
        let held = Volume::all(config).into_iter().find(|drive| drive.kind() == Kind::CloudInit);
        let key = match self.interface.as_str() {
            "" => held.as_ref().map_or("ide2", |drive| &drive.key),
            chosen => chosen,
        };
        let drive = Drive::new(Kind::CloudInit, key, &self.datastore_id);
        Drive { format: self.file_format.clone(), ..drive }
    }
}

impl IpConfig {
    fn read(config: &Entry, number: u32) -> Self {
        let card =
            Properties::parse("", &config.text(&format!("ipconfig{number}")).unwrap_or_default());
        let text = |key| card.text(key).unwrap_or_default().to_owned();
        let address =
            |ip, gateway| unless_empty(Address { address: text(ip), gateway: text(gateway) });
        Self { ipv4: address("ip", "gw"), ipv6: address("ip6", "gw6") }
    }

    fn fields(&self) -> Fields {
        let [v4, v6] = [&self.ipv4, &self.ipv6].map(|it| it.clone().unwrap_or_default());
        let fields = Fields::new("").with("ip", &v4.address).with("gw", &v4.gateway);
        fields.with("ip6", &v6.address).with("gw6", &v6.gateway)
    }

    fn is_empty(&self) -> bool {
        self.fields() == Self::default().fields()
    }
}

fn unless_empty<T: Default + PartialEq>(block: T) -> Option<T> {
    Some(block).filter(|block| *block != T::default())
}

/// Proxmox shows stars for any password, and upstream keeps those in state.
fn is_masked(password: &str) -> bool {
    !password.is_empty() && password.chars().all(|letter| letter == '*')
}

/// Keys come from files, with whatever line ends and byte-order mark those have.
fn lines(keys: &[impl AsRef<str>]) -> Vec<String> {
    let lines = keys.iter().flat_map(|text| text.as_ref().lines());
    let trimmed = lines.map(|line| line.trim_start_matches('\u{feff}').trim());
    trimmed.filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

fn check_address(text: &str) -> Result<(), String> {
    let parsed = text.parse::<std::net::IpAddr>();
    parsed.map(drop).map_err(|_| format!("must be an IP address, not {text:?}"))
}
