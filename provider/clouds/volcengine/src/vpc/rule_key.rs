//! A rule has no id in the API. Everything but its description names it.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;
use ironbridge_core::{Error, Result};
use serde_json::Value as Json;

use crate::client::{Params, text};

pub const ID_FORM: &str = "{security_group_id}:{protocol}:{port_start}:{port_end}:{cidr_ip}:\
                           {source_group_id}:{direction}:{policy}:{priority}";

#[derive(Clone)]
pub struct RuleKey {
    pub group: String,
    pub protocol: String,
    pub ports: (i64, i64),
    /// One of these two is empty.
    pub cidr: String,
    pub source_group: String,
    pub direction: String,
    pub policy: String,
    pub priority: i64,
}

impl RuleKey {
    pub fn of_described(group: &str, rule: &Json) -> Self {
        let [protocol, cidr, source_group, direction, policy] =
            ["Protocol", "CidrIp", "SourceGroupId", "Direction", "Policy"]
                .map(|name| text(&rule[name]).to_owned());
        let [start, end, priority] = ["PortStart", "PortEnd", "Priority"]
            .map(|name| rule[name].as_i64().unwrap_or_default());
        let (group, ports) = (group.to_owned(), (start, end));
        Self { group, protocol, ports, cidr, source_group, direction, policy, priority }
    }

    /// The same text for every spelling of the address range.
    pub fn canonical(&self) -> String {
        let range = self.cidr.parse().or_else(|_| self.cidr.parse::<IpAddr>().map(IpNet::from));
        let cidr = range.map_or_else(|_| self.cidr.clone(), |range: IpNet| range.to_string());
        Self { cidr, ..self.clone() }.to_string()
    }

    /// Such as `ingress tcp 22`.
    pub fn label(&self) -> String {
        let ports = match self.ports {
            (..=0, _) => String::new(),
            (start, end) if start == end => format!(" {start}"),
            (start, end) => format!(" {start}-{end}"),
        };
        format!("{} {}{ports}", self.direction, self.protocol)
    }

    /// The name of the action for this rule's direction.
    pub fn action(&self, stem: &str) -> String {
        format!("{stem}{}", if self.direction == "egress" { "Egress" } else { "Ingress" })
    }

    pub fn params(&self) -> Params {
        Params::of("SecurityGroupId", &self.group)
            .with("Protocol", &self.protocol)
            .with("PortStart", self.ports.0)
            .with("PortEnd", self.ports.1)
            .with_some("CidrIp", Some(&self.cidr).filter(|it| !it.is_empty()))
            .with_some("SourceGroupId", Some(&self.source_group).filter(|it| !it.is_empty()))
            .with("Policy", &self.policy)
            .with("Priority", self.priority)
    }
}

impl fmt::Display for RuleKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, protocol, ports: (start, end), cidr, source_group, .. } = self;
        write!(f, "{group}:{protocol}:{start}:{end}:{cidr}:{source_group}:")?;
        write!(f, "{}:{}:{}", self.direction, self.policy, self.priority)
    }
}

impl FromStr for RuleKey {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let misfit = || Error::new(format!("The id of a rule has the form {ID_FORM}."));
        let number = |text: &str| text.parse().map_err(|_| misfit());
        // An IPv6 range holds colons itself, so it is whatever the two ends leave.
        match Vec::from_iter(id.split(':'))[..] {
            [group, protocol, start, end, ref cidr @ .., source, direction, policy, priority]
                if !cidr.is_empty() =>
            {
                Ok(Self {
                    group: group.to_owned(),
                    protocol: protocol.to_owned(),
                    ports: (number(start)?, number(end)?),
                    cidr: cidr.join(":"),
                    source_group: source.to_owned(),
                    direction: direction.to_owned(),
                    policy: policy.to_owned(),
                    priority: number(priority)?,
                })
            }
            _ => Err(misfit()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::RuleKey;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_id_is_refused_or_reads_back(id in "((-?[1-9]{1,2}|é/|):){6,12}[1-9]{1,20}") {
            if let Ok(key) = id.parse::<RuleKey>() {
                prop_assert_eq!(key.to_string(), id);
                prop_assert!(key.canonical().parse::<RuleKey>().is_ok());
            }
        }
    }
}
