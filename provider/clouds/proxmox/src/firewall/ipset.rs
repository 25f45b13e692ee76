use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use ipnet::IpNet;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;

use super::named::Item;
use super::scope::Scope;
use super::text::{check_lower_case_name, kept, network, one_line_comment};
use crate::client::{Client, Entry, Form};
use crate::section::check_section_name;

pub const IMPORT_FORMS: &[&str] = &[
    "vm/{node_name}/{vm_id}/{name}",
    "container/{node_name}/{container_id}/{name}",
    "cluster/{name}",
];

/// The note on a set to which we have given members. A set that was always configured without any
/// is filled by something else, and upstream leaves that alone.
const HAS_OUR_MEMBERS: &str = "has_our_members";

/// A named set of addresses and networks, which a rule refers to as `+name`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct IpSet {
    /// Name of the set. A change renames it, but not the references to it.
    #[schemars(length(max = 64), transform = check(check_lower_case_name))]
    name: String,
    /// A note for people, on one line.
    #[serde(default)]
    #[schemars(transform = one_line_comment)]
    comment: String,
    /// The members, in any order. They change in place, so the set is never empty in between.
    /// A set that was never given any here keeps those that others add.
    #[serde(default)]
    #[schemars(transform = same_if(same_members))]
    cidr: Vec<Member>,
    #[serde(flatten)]
    scope: Scope,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct Member {
    /// An address, a network or the name of an alias.
    #[schemars(transform = pairing_key, transform = check(check_member))]
    #[schemars(transform = same_if(|ours, theirs| key_of(ours) == key_of(theirs)))]
    name: String,
    /// Excludes it from a wider network in the set.
    #[serde(default)]
    nomatch: bool,
    /// A note for people, on one line.
    #[serde(default)]
    #[schemars(transform = one_line_comment)]
    comment: String,
}

/// What tells members apart. Proxmox respells addresses, and clears a network's host bits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Alias(String),
    /// Sorts the narrowest first.
    Network(Reverse<u8>, IpNet),
}

fn key(name: &str) -> Key {
    match network(name) {
        Some(network) => Key::Network(Reverse(network.prefix_len()), network.trunc()),
        None => Key::Alias(name.to_owned()),
    }
}

fn key_of(name: &Value) -> Key {
    key(name.as_str().unwrap_or_default())
}

impl Member {
    fn options(&self) -> Form {
        Form::default().with("nomatch", u8::from(self.nomatch)).with("comment", kept(&self.comment))
    }
}

#[async_trait]
impl Item for IpSet {
    const FOLDER: &str = "ipset";

    fn definition() -> Definition {
        super::definition("IP set", "firewall_ipset", "firewall/ipsetLegacy:IpsetLegacy")
            .imported_as(IMPORT_FORMS)
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        Scope::refuse_node_alone(config, problems);
        let mut seen = BTreeSet::new();
        let names = config["cidr"].items().iter().filter_map(|member| member["name"].as_str());
        for name in names.filter(|name| !seen.insert(key(name))) {
            problems.refuse("cidr", format!("must not hold {name:?} twice"));
        }
    }

    fn plan(draft: &mut Draft) {
        let is_new = draft.prior.is_null();
        if !is_new && draft.config["cidr"].is_zero() && draft.recall(HAS_OUR_MEMBERS).is_none() {
            draft.set("cidr", draft.prior["cidr"].clone());
        }
    }

    fn leaves_members(&self, call: &Call, prior: &Self) -> bool {
        self.cidr == prior.cidr && call.recall(HAS_OUR_MEMBERS).is_none()
    }

    fn scope(&self) -> Scope {
        self.scope.clone()
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn heading(&self) -> Form {
        Form::default().with("comment", kept(&self.comment))
    }

    fn from_heading(scope: Scope, entry: &Entry) -> Result<Self> {
        let comment = entry.text("comment").unwrap_or_default();
        Ok(Self { name: entry.required("name")?, comment, cidr: Vec::new(), scope })
    }

    async fn read_members(&mut self, client: &Client, call: &Call, path: String) -> Result<()> {
        self.cidr = members(client, call, &path).await?;
        Ok(())
    }

    /// The narrowest network that holds an address decides on it. So narrow ones come first and go
    /// last, and no address is in or out of the set that is neither before nor after.
    async fn write_members(&mut self, client: &Client, call: &Call, path: String) -> Result<()> {
        let wanted = BTreeMap::from_iter(self.cidr.iter().map(|it| (key(&it.name), it)));
        let lock = self.scope.lock();
        let attempt = || async {
            let held = members(client, call, &path).await.map_err(Error::certain)?;
            let mut held = BTreeMap::from_iter(held.into_iter().map(|it| (key(&it.name), it)));
            let own_path = |it: &Member| path_segment(&it.name).map(|it| format!("{path}/{it}"));
            let mut writes = Vec::new();
            for (key, member) in &wanted {
                let options = member.options();
                match held.remove(key) {
                    Some(old) if old.options() == options => {}
                    Some(old) => writes.push((Method::PUT, own_path(&old)?, options)),
                    None => {
                        writes.push((
                            Method::POST,
                            path.clone(),
                            options.with("cidr", &member.name),
                        ));
                    }
                }
            }
            for old in held.values().rev() {
                writes.push((Method::DELETE, own_path(old)?, Form::default()));
            }
            for (method, path, form) in writes {
                let sent = client.write_once::<()>(call, &lock, method, &path, &form);
                sent.await.map_err(|error| error.at("cidr"))?;
            }
            Ok(())
        };
        // Each attempt reads the set, and so knows what an earlier one has done.
        call.retry(Effect::Repeatable, attempt).await?;
        call.remember(HAS_OUR_MEMBERS, (!wanted.is_empty()).then(String::new));
        Ok(())
    }

    async fn before_deleting(_: &Client, _: &Call, _: String) -> Result<Form> {
        Ok(Form::default().with("force", 1))
    }
}

async fn members(client: &Client, call: &Call, path: &str) -> Result<Vec<Member>> {
    let entries: Vec<Entry> = client.get(call, path, &Form::default()).await?;
    let member = |entry: &Entry| {
        Ok(Member {
            name: entry.required("cidr")?,
            nomatch: entry.flag("nomatch").unwrap_or_default(),
            comment: entry.text("comment").unwrap_or_default(),
        })
    };
    entries.iter().map(member).collect()
}

fn same_members(ours: &Value, theirs: &Value) -> bool {
    let meaning = |member: &Value| {
        let comment = kept(member["comment"].as_str().unwrap_or_default()).to_owned();
        (key_of(&member["name"]), member["nomatch"].as_bool().unwrap_or_default(), comment)
    };
    let [ours, theirs] =
        [ours, theirs].map(|it| BTreeSet::from_iter(it.items().iter().map(meaning)));
    ours == theirs
}

fn check_member(name: &str) -> Result<(), String> {
    let alias = name.strip_prefix("dc/").or(name.strip_prefix("guest/")).unwrap_or(name);
    match network(name) {
        Some(all) if all.prefix_len() == 0 => {
            Err("must not be the network of all addresses, which no IP set can hold".to_owned())
        }
        None if check_section_name(alias).is_err() => {
            Err(format!("must be an address, a network or the name of an alias, not {name:?}"))
        }
        _ => Ok(()),
    }
}
