use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use ironbridge_core::Batch;
use ironbridge_core::prelude::*;

use super::SecurityGroup;
use super::rule_key::{ID_FORM, RuleKey};
use super::security_group::is_service_managed;
use crate::client::{Api, Client, Listed, Params, VPC, items, text};
use crate::object::{self, Object};

/// How many groups a listing asks for their rules at a time.
const GROUPS_AT_ONCE: usize = 8;

/// Lets one kind of traffic pass a security group, or stops it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rule {
    /// Group that holds the rule.
    #[schemars(transform = identity)]
    security_group_id: String,
    /// `ingress` for traffic to the group's instances, `egress` for traffic from them.
    #[schemars(transform = identity, transform = one_of(&["ingress", "egress"]))]
    direction: String,
    /// Protocol that the rule applies to.
    #[schemars(transform = identity, transform = one_of(&["tcp", "udp", "icmp", "all", "icmpv6"]))]
    protocol: String,
    /// Lowest port: 1 to 65535 for `tcp` and `udp`, and -1 otherwise.
    #[schemars(transform = identity)]
    port_start: i64,
    /// Highest port, likewise.
    #[schemars(transform = identity)]
    port_end: i64,
    /// IPv4 or IPv6 range at the other end. Set either this or `source_group_id`.
    #[schemars(transform = identity, transform = exactly_one_of(&["cidr_ip", "source_group_id"]))]
    cidr_ip: Option<String>,
    /// Security group at the other end.
    #[schemars(transform = identity)]
    source_group_id: Option<String>,
    /// What happens to the traffic.
    #[schemars(transform = identity, transform = one_of(&["accept", "drop"]))]
    #[schemars(transform = default_to("accept"))]
    policy: Option<String>,
    /// Where rules disagree, the lowest number wins.
    #[schemars(transform = identity, transform = default_to(1), range(min = 1, max = 100))]
    priority: Option<i64>,
    /// A note for people.
    description: Option<String>,
    /// Status of the group.
    #[schemars(transform = output)]
    status: Option<String>,
}

/// What the cloud says of a rule.
#[derive(Clone)]
struct Found {
    /// In the cloud's own spelling.
    key: RuleKey,
    description: String,
    group_status: String,
}

#[async_trait]
impl Resource for Rule {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        let noun = "security group rule";
        object::definition(noun, "security_group_rule", "vpc", "SecurityGroupRule")
            .imported_as(&[ID_FORM])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        let Some(protocol) = config["protocol"].as_str() else { return };
        let (ports, words) = match protocol {
            "tcp" | "udp" => (1..=65_535, "1 to 65535"),
            _ => (-1..=-1, "-1"),
        };
        for name in ["port_start", "port_end"] {
            if config[name].as_i64().is_some_and(|port| !ports.contains(&port)) {
                problems.refuse(name, format!("must be {words} for the protocol {protocol}"));
            }
        }
    }

    /// Also those of a VPC's default group, which are the user's although the group is not.
    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.during(call);
        let all = api.everything::<SecurityGroup>().await?;
        let groups = Vec::from_iter(all.iter().filter(|group| !is_service_managed(group)));
        let reads = groups.iter().map(|group| rules_of(api, text(&group["SecurityGroupId"])));
        let read = stream::iter(Vec::from_iter(reads)).buffered(GROUPS_AT_ONCE);
        let rules: Vec<HashMap<_, _>> = read.try_collect().await?;
        let mut listing = Listing::default();
        for (group, rules) in groups.iter().zip(rules) {
            for Found { key, .. } in rules.into_values() {
                let name = format!("{} {}", text(&group[SecurityGroup::NAME]), key.label());
                match key.cidr.is_empty() && key.source_group.is_empty() {
                    true => listing.skip(name, "it names neither an address range nor a group"),
                    false => listing.add(key.to_string(), name),
                }
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let (api, key) = (client.during(call), planned.key());
        let params = key.params().with_some("Description", planned.description.as_ref());
        let turn = client.locks.take(call, &key.group).await?;
        let sent = api.create(VPC, &key.action("AuthorizeSecurityGroup"), params).await;
        sent.map_err(|error| match error.code() {
            Some("InvalidSecurityRule.Conflict") => error.importable_as(key.to_string()),
            _ => error,
        })?;
        call.created(key.to_string());
        drop(turn);
        wait_for(api, &key).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        _: Option<&Self>,
    ) -> Result<Option<Self>> {
        let key = id.parse()?;
        Ok(find(client.during(call), &key).await?.map(|found| Self::new(key, found)))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _: Self,
        planned: Self,
    ) -> Result<Self> {
        let (api, key) = (client.during(call), id.parse::<RuleKey>()?);
        let params = key.params().with("Description", planned.description.as_deref().unwrap_or(""));
        let turn = client.locks.take(call, &key.group).await?;
        api.write(VPC, &key.action("ModifySecurityGroupRuleDescriptions"), params).await?;
        drop(turn);
        wait_for(api, &key).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, _: Self) -> Result<()> {
        let (api, key) = (client.during(call), id.parse::<RuleKey>()?);
        let turn = client.locks.take(call, &key.group).await?;
        let revoked = api.write(VPC, &key.action("RevokeSecurityGroup"), key.params()).await;
        drop(turn);
        let is_gone = || async { Ok(find(api, &key).await?.is_none().then_some(())) };
        match revoked {
            Ok(_) => api.poll("the rule to go", is_gone).await,
            Err(refusal) => is_gone().await.ok().flatten().ok_or(refusal),
        }
    }
}

impl Rule {
    fn new(key: RuleKey, found: Found) -> Self {
        Self {
            security_group_id: key.group,
            direction: key.direction,
            protocol: key.protocol,
            port_start: key.ports.0,
            port_end: key.ports.1,
            cidr_ip: Some(key.cidr),
            source_group_id: Some(key.source_group),
            policy: Some(key.policy),
            priority: Some(key.priority),
            description: Some(found.description),
            status: Some(found.group_status),
        }
    }

    fn key(&self) -> RuleKey {
        RuleKey {
            group: self.security_group_id.clone(),
            protocol: self.protocol.clone(),
            ports: (self.port_start, self.port_end),
            cidr: self.cidr_ip.clone().unwrap_or_default(),
            source_group: self.source_group_id.clone().unwrap_or_default(),
            direction: self.direction.clone(),
            policy: self.policy.clone().unwrap_or_default(),
            priority: self.priority.unwrap_or_default(),
        }
    }
}

async fn wait_for(api: Api<'_>, key: &RuleKey) -> Result<Rule> {
    let in_force = || async {
        let found = find(api, key).await?;
        Ok(found.filter(|it| it.group_status.is_empty() || it.group_status == "Available"))
    };
    Ok(Rule::new(key.clone(), api.poll("the rule to be in force", in_force).await?))
}

async fn find(api: Api<'_>, key: &RuleKey) -> Result<Option<Found>> {
    // One request gives all the rules of a group.
    let batch = api.client.per_type.named::<Rule, Batch<Found>>(&key.group);
    let id = key.canonical();
    let one = || async { Ok(rules_of(api, &key.group).await?.remove(&id)) };
    let all = |_| async { rules_of(api, &key.group).await.map(Some) };
    batch.read(api.call, &id, one, all).await
}

async fn rules_of(api: Api<'_>, group: &str) -> Result<HashMap<String, Found>> {
    let params = Params::of("SecurityGroupId", group);
    let described = match api.read(VPC, "DescribeSecurityGroupAttributes", params).await {
        Err(error) if SecurityGroup::LISTING.is_not_found(&error) => return Ok(HashMap::new()),
        Ok(other) if other["SecurityGroupId"] != group => {
            return Err(Error::new(format!("The reply does not describe {group}.")));
        }
        result => result?,
    };
    let entry = |rule| {
        let key = RuleKey::of_described(group, rule);
        let (description, group_status) = (text(&rule["Description"]), text(&described["Status"]));
        (
            key.canonical(),
            Found { key, description: description.into(), group_status: group_status.into() },
        )
    };
    Ok(items(&described["Permissions"]).iter().map(entry).collect())
}
