//! What Proxmox sets up inside a container: its name, addresses, DNS and root's login.

use ironbridge_core::prelude::*;

use super::system::is_one_line;
use crate::client::{Entry, Form};
use crate::guest::options::{Fields, Options, read_each};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Initialization {
    /// Host name of the container. If not set, `CT` and its number, or a clone's source's.
    #[schemars(transform = check(is_host_name), transform = same_if(is_given_by_proxmox))]
    pub hostname: String,
    /// Command to run as the first process, instead of the image's own. Needs Proxmox VE 9.1.
    #[schemars(transform = check(is_one_line))]
    entrypoint: String,
    /// Name resolution. If not set, the container uses the node's.
    #[schemars(transform = same_if(same_dns))]
    dns: Option<Dns>,
    /// Addresses, for each `network_interface` in turn.
    #[schemars(length(max = 10))]
    pub ip_config: Vec<IpConfig>,
    /// Root's login. Proxmox sets it only when it unpacks the template file.
    #[schemars(transform = replaces, transform = not_read_back)]
    user_account: Option<UserAccount>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Dns {
    /// Domains to search, with spaces between them.
    domain: String,
    /// Address of a name server.
    #[schemars(transform = deprecated("Use `servers`."))]
    server: String,
    /// Addresses of the name servers.
    servers: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct IpConfig {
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
    /// An address with its prefix length, or `dhcp`, or `manual`; for IPv6 also `auto`.
    address: String,
    /// The default gateway, for a fixed address.
    gateway: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct UserAccount {
    /// Public SSH keys that may log in as root.
    keys: Vec<String>,
    /// Root's password, of five characters or more.
    #[schemars(transform = same_if(is_masked))]
    password: Secret,
}

fn is_host_name(name: &str) -> Result<(), String> {
    let is_label = |label: &str| {
        let is_plain = label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        is_plain && !label.is_empty() && label.trim_matches('-') == label
    };
    let fits = name.is_empty() || name.split('.').all(is_label);
    fits.then_some(()).ok_or_else(|| "must be a DNS name, in letters, digits, - and .".to_owned())
}

pub fn is_given_by_proxmox(ours: &Value, theirs: &Value) -> bool {
    let number = theirs.as_str().and_then(|name| name.strip_prefix("CT"));
    ours.is_zero() && number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// `server` and `servers` are one option, and an empty block is none.
fn same_dns(ours: &Value, theirs: &Value) -> bool {
    let meaning = |blocks: &Value| {
        let text = |key: &str| blocks[0][key].as_str().unwrap_or_default().to_owned();
        let servers = blocks[0]["servers"].strings().into_iter().map(str::to_owned).collect();
        (
            text("domain"),
            Dns { domain: String::new(), server: text("server"), servers }.nameserver(),
        )
    };
    meaning(ours) == meaning(theirs)
}

/// Old versions of upstream stored stars in place of the password.
fn is_masked(_: &Value, theirs: &Value) -> bool {
    theirs.as_str().is_some_and(|stored| !stored.is_empty() && stored.chars().all(|c| c == '*'))
}

impl IpConfig {
    pub const NONE: Self = Self { ipv4: None, ipv6: None };

    fn is_empty(&self) -> bool {
        self.ipv4.iter().chain(&self.ipv6).all(|address| *address == Address::default())
    }

    pub fn added_to(&self, card: Fields) -> Fields {
        let [v4, v6] = [&self.ipv4, &self.ipv6].map(|it| it.clone().unwrap_or_default());
        (card.with("ip", &v4.address).with("gw", &v4.gateway))
            .with("ip6", &v6.address)
            .with("gw6", &v6.gateway)
    }
}

impl Initialization {
    pub fn read(config: &Entry) -> Result<Self> {
        let text = |key| config.text(key).unwrap_or_default();
        let servers = text("nameserver").split_whitespace().map(str::to_owned).collect();
        let dns = Dns { domain: text("searchdomain"), server: String::new(), servers };
        let mut ip_config = read_each(config, ("net", ""), |_, card| {
            let read = |address, gateway| {
                let found =
                    Address { address: card.or_zero(address)?, gateway: card.or_zero(gateway)? };
                Ok::<_, Error>(Some(found).filter(|it| *it != Address::default()))
            };
            Ok(IpConfig { ipv4: read("ip", "gw")?, ipv6: read("ip6", "gw6")? })
        })?;
        while ip_config.pop_if(|last| last.is_empty()).is_some() {}
        Ok(Self {
            hostname: text("hostname"),
            entrypoint: text("entrypoint"),
            dns: Some(dns).filter(|dns| *dns != Dns::default()),
            ip_config,
            user_account: None,
        })
    }

    /// Leaves out what `prior` leaves to others, and puts back what Proxmox has no way to say.
    pub fn fit(&mut self, prior: &Self, cards: usize, is_clone: bool) {
        let is_given =
            is_given_by_proxmox(&prior.hostname.as_str().into(), &self.hostname.as_str().into());
        if is_given || (is_clone && prior.hostname.is_empty()) {
            self.hostname.clear();
        }
        // An application image brings its own.
        if prior.entrypoint.is_empty() {
            self.entrypoint.clear();
        }
        if is_clone && prior.ip_config.is_empty() {
            self.ip_config.clear();
        }
        let rest = prior.ip_config.iter().enumerate().skip(self.ip_config.len());
        let unsaid = rest.take_while(|(at, known)| *at >= cards || known.is_empty());
        self.ip_config.extend(unsaid.map(|(_, known)| known.clone()));
        let known = prior.dns.clone().unwrap_or_default();
        if let Some(dns) = &mut self.dns {
            if is_clone && known.domain.is_empty() {
                dns.domain.clear();
            }
            if is_clone && known.nameserver().is_empty() {
                dns.servers.clear();
            }
        }
        self.dns.take_if(|dns| *dns == Dns::default());
        self.user_account = prior.user_account.clone();
    }

    /// All but the addresses, which go with the cards.
    pub fn write(&self, id: u32, options: &mut Options) {
        let (dns, none) = (self.dns.clone().unwrap_or_default(), String::new());
        if options.decides(self.hostname.is_empty()) {
            let name = Some(self.hostname.clone()).filter(|name| !name.is_empty());
            options.set("hostname", &name.unwrap_or(format!("CT{id}")));
        }
        options.set_own("entrypoint", &self.entrypoint, &none);
        options.set_own("searchdomain", &dns.domain, &none);
        options.set_own("nameserver", &dns.nameserver(), &none);
    }

    /// Adds root's login to a create.
    pub fn with_login(&self, form: Form) -> Form {
        let UserAccount { keys, password } = self.user_account.clone().unwrap_or_default();
        // A key that comes from `file()` may have a byte-order mark and any line ending.
        let lines =
            keys.iter().flat_map(|key| key.trim_start_matches('\u{feff}').split(['\r', '\n']));
        let keys = Vec::from_iter(lines.map(str::trim).filter(|line| !line.is_empty())).join("\n");
        form.with_some("ssh-public-keys", Some(keys).filter(|keys| !keys.is_empty()))
            .with_some("password", Some(password.expose()).filter(|it| !it.is_empty()))
    }
}

impl Dns {
    fn nameserver(&self) -> String {
        if self.servers.is_empty() { self.server.clone() } else { self.servers.join(" ") }
    }
}
