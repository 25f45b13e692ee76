//! One rule, as the cluster, nodes, guests and security groups have them.

use ironbridge_core::prelude::*;

use super::options::{LOG_LEVELS, POLICIES};
use super::text::{is_given, kept, one_line_comment};
use crate::client::{Entry, Form};

/// The type of a rule that hands packets to a security group, whose name is then its action.
const GROUP: &str = "group";

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// Its place in the list, from 0.
    #[schemars(transform = output)]
    pub pos: Option<u32>,
    /// Applies this security group's rules. Only `iface`, `comment` and `enabled` go with it.
    #[serde(default)]
    pub security_group: String,
    /// Direction of the traffic. Needed unless there is a `security_group`.
    #[serde(default)]
    #[schemars(transform = one_of(&["in", "out", "forward"]))]
    pub r#type: String,
    /// What becomes of matching packets. Needed unless there is a `security_group`.
    #[serde(default)]
    #[schemars(transform = one_of(POLICIES))]
    pub action: String,
    /// Senders: an address, network, range `a-b`, comma-separated list, alias or `+ipset`.
    #[serde(default)]
    #[schemars(transform = check(check_condition))]
    pub source: String,
    /// Recipients, written as for `source`.
    #[serde(default)]
    #[schemars(transform = check(check_condition))]
    pub dest: String,
    /// IP protocol, by name or number, such as `tcp`. Ports need one.
    #[serde(default)]
    #[schemars(transform = check(check_condition))]
    pub proto: String,
    /// Source ports: numbers, service names or ranges such as `8000:8080`, separated by commas.
    #[serde(default)]
    #[schemars(transform = check(check_condition))]
    pub sport: String,
    /// Destination ports, written as for `sport`.
    #[serde(default)]
    #[schemars(transform = check(check_condition))]
    pub dport: String,
    /// One of Proxmox's names for a service's protocols and ports, such as `SSH`.
    #[serde(default)]
    #[schemars(transform = check(check_condition), transform = same_if(same_macro))]
    pub r#macro: String,
    /// Only traffic on this interface; for a guest, `net0` and so on.
    #[serde(default)]
    pub iface: String,
    /// Level at which matches are logged, from `emerg` to `debug`, or `nolog`.
    #[serde(default)]
    #[schemars(transform = check(check_log_level))]
    pub log: String,
    /// A note for people, on one line.
    #[serde(default)]
    #[schemars(transform = one_line_comment)]
    pub comment: String,
    /// Set to false to keep the rule without enforcing it.
    #[serde(default = "super::yes")]
    pub enabled: bool,
}

impl Rule {
    /// Checks the `rule` blocks of a configuration.
    pub fn validate_all(config: &Value, problems: &mut Diagnostics) {
        for (at, rule) in config["rule"].items().iter().enumerate() {
            if rule.is_unknown() || rule["security_group"].is_unknown() {
                continue;
            }
            let has_ports =
                ["sport", "dport"].iter().any(|it| rule[*it].is_set() && is_given(&rule[*it]));
            if has_ports && !is_given(&rule["proto"]) {
                problems.refuse(
                    format!("rule.{at}.proto").as_str(),
                    "must be set on a rule with ports",
                );
            }
            let (names, is_wrong, reason): (&[&str], fn(&Value) -> bool, _) =
                match is_given(&rule["security_group"]) {
                    // Proxmox would drop the condition, and apply the group to all traffic.
                    true => (
                        &[
                            "type", "action", "source", "dest", "proto", "sport", "dport", "macro",
                            "log",
                        ],
                        |value| value.is_set() && is_given(value),
                        "must not be set on a rule that names a `security_group`",
                    ),
                    false => (
                        &["type", "action"],
                        |value| !is_given(value),
                        "must be set, unless the rule names a `security_group`",
                    ),
                };
            for name in names.iter().filter(|name| is_wrong(&rule[**name])) {
                problems.refuse(format!("rule.{at}.{name}").as_str(), reason);
            }
        }
    }

    pub fn from_entry(entry: &Entry) -> Result<Self> {
        let text = |key| entry.text(key).unwrap_or_default();
        let common = Self {
            pos: entry.number("pos")?,
            iface: text("iface"),
            comment: text("comment"),
            enabled: entry.flag("enable").unwrap_or_default(),
            ..Self::default()
        };
        if text("type") == GROUP {
            return Ok(Self { security_group: text("action"), ..common });
        }
        Ok(Self {
            r#type: text("type"),
            action: text("action"),
            source: text("source"),
            dest: text("dest"),
            proto: text("proto"),
            sport: text("sport"),
            dport: text("dport"),
            r#macro: text("macro"),
            log: text("log"),
            ..common
        })
    }

    /// Whether the two, if enabled, do the same to the same packets.
    pub fn acts_like(&self, other: &Self) -> bool {
        self.effect() == other.effect() && self.r#macro.eq_ignore_ascii_case(&other.r#macro)
    }

    /// Whether the two agree in what [`Rule::details`] holds.
    pub fn has_details_of(&self, other: &Self) -> bool {
        (self.enabled, &self.log, kept(&self.comment))
            == (other.enabled, &other.log, kept(&other.comment))
    }

    pub fn to_form(&self) -> Form {
        let given = self.effect().into_iter().chain([("macro", self.r#macro.as_str())]);
        given.fold(self.details(), |form, (key, value)| form.with_some(key, filled(value)))
    }

    /// The options that an existing rule is edited for.
    pub fn details(&self) -> Form {
        Form::default()
            .with("enable", u8::from(self.enabled))
            .with_some("log", filled(&self.log))
            .with_some("comment", filled(kept(&self.comment)))
    }

    fn effect(&self) -> [(&'static str, &str); 8] {
        let (kind, action) = match filled(&self.security_group) {
            Some(group) => (GROUP, group),
            None => (self.r#type.as_str(), self.action.as_str()),
        };
        [
            ("dport", &self.dport),
            ("source", &self.source),
            ("dest", &self.dest),
            ("type", kind),
            ("action", action),
            ("proto", &self.proto),
            ("sport", &self.sport),
            ("iface", &self.iface),
        ]
    }
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn same_macro(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().zip(theirs.as_str()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
}

fn check_condition(text: &str) -> Result<(), String> {
    match text {
        "0" | "-" => Err(format!("must not be {text:?}, which Proxmox takes to match everything")),
        _ => Ok(()),
    }
}

/// Modules pass an empty string for no level, which upstream lets through.
fn check_log_level(level: &str) -> Result<(), String> {
    match level.is_empty() || LOG_LEVELS.contains(&level) {
        true => Ok(()),
        false => Err(format!("must be one of {}, not {level:?}", LOG_LEVELS.join(", "))),
    }
}
