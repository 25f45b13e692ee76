use ironbridge_core::prelude::*;
use reqwest::Method;

use super::edits::{Edit, edits, most_edits};
use super::rule::Rule;
use super::scope::{Scope, bad_import_id, last_segment};
use super::survey::{Owner, survey};
use crate::client::{ApiError, Client, Entry, Form, Lock};
use crate::foresight::Needs;

/// How often others may undo our work, or Proxmox store a rule otherwise, before we give up.
const FRESH_STARTS: usize = 3;

/// The whole list of rules of the cluster, a node or a guest. With `node_name` alone, the node's.
///
/// While the list is being changed, each packet is treated as either the old or the new list would.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Rules {
    #[serde(flatten)]
    scope: Scope,
    /// The rules in order. The first that matches a packet decides.
    #[serde(default)]
    rule: Vec<Rule>,
}

#[async_trait]
impl Resource for Rules {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        super::definition("firewall rules", "firewall_rules", "firewall/rulesLegacy:RulesLegacy")
            .imported_as(&[
                "vm/{node_name}/{vm_id}",
                "container/{node_name}/{container_id}",
                "node/{node_name}",
                "cluster",
            ])
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        Rule::validate_all(config, problems);
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        Scope::plan(draft);
        Ok(())
    }

    fn import_id(_: &Client, given: &str) -> Result<String> {
        let scope = Scope::parse(given).ok_or_else(|| bad_import_id(given, &Self::definition()))?;
        Ok(format!("{given}/{}", scope.hashed_id("rule", "rules")?))
    }

    fn id_after_import(import_id: &str) -> &str {
        last_segment(import_id)
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        Needs::NODES.check(client, call, proposal, findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let add = |listing: &mut Listing, scope: &Scope, owner: &str, rules: Vec<Entry>| {
            if !rules.is_empty() {
                listing.add(scope.import_prefix(), owner);
            }
            Ok(())
        };
        survey(client, call, (&[Owner::Cluster, Owner::Node, Owner::Guest], "rules"), add).await
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let list = RuleList::of(client, &planned.scope)?;
        let _turn = client.turn(call, &Lock::FirewallPart(list.path.clone())).await?;
        if !list.read(call).await?.is_empty() {
            return Err(Error::new("This firewall has rules already.")
                .next_step("Import them, or remove them. A clone starts with its template's rules.")
                .importable_as(planned.scope.import_prefix()));
        }
        call.created(planned.scope.hashed_id("rule", "rules")?);
        let made = list.set(call, &planned.rule).await;
        if made.is_err() && list.read(&call.for_recovery()).await.is_ok_and(|it| it.is_empty()) {
            call.nothing_was_created();
        }
        Ok(Self { rule: made?, ..planned })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let scope = prior.map(|prior| prior.scope.clone()).or_else(|| Scope::of_import(id));
        let scope = scope.ok_or_else(|| bad_import_id(id, &Self::definition()))?;
        let rules = RuleList::of(client, &scope)?.read(call).await;
        let rules = scope.ignore_missing_guest(client, call, rules).await?;
        Ok(rules.map(|rule| Self { scope, rule }))
    }

    async fn update(client: &Client, call: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        let list = RuleList::of(client, &planned.scope)?;
        let _turn = client.turn(call, &Lock::FirewallPart(list.path.clone())).await?;
        Ok(Self { rule: list.set(call, &planned.rule).await?, ..planned })
    }

    async fn delete(client: &Client, call: &Call, _: &str, prior: Self) -> Result<()> {
        let list = RuleList::of(client, &prior.scope)?;
        let _turn = client.turn(call, &Lock::FirewallPart(list.path.clone())).await?;
        // Rules that others have added since the last refresh were in no plan, and stay.
        let rules = list.read(call).await;
        let rules = prior.scope.ignore_missing_guest(client, call, rules).await?;
        let Some(mut others) = rules else { return Ok(()) };
        for ours in &prior.rule {
            if let Some(at) = others.iter().rposition(|rule| rule.acts_like(ours)) {
                others.remove(at);
            }
        }
        list.set(call, &others).await.map(drop)
    }
}

/// A list of rules in Proxmox. Whoever writes to it must hold its [`Lock::FirewallPart`].
pub struct RuleList<'a> {
    client: &'a Client,
    path: String,
    file: Lock,
}

impl<'a> RuleList<'a> {
    fn of(client: &'a Client, scope: &Scope) -> Result<Self> {
        Ok(Self { client, path: scope.path("rules")?, file: scope.lock() })
    }

    pub fn of_group(client: &'a Client, path: String) -> Self {
        Self { client, path, file: Scope::default().lock() }
    }

    pub async fn read(&self, call: &Call) -> Result<Vec<Rule>> {
        self.entries(call).await?.iter().map(Rule::from_entry).collect()
    }

    /// Makes the list hold `wanted`, and returns it as Proxmox then has it.
    ///
    /// Rules have no names, only positions. So each write rests on a fresh read, which also tells
    /// whether one whose reply was lost has arrived.
    pub async fn set(&self, call: &Call, wanted: &[Rule]) -> Result<Vec<Rule>> {
        let advance = || self.advance(call, wanted);
        let (mut limit, mut rounds, mut additions) = (None, 0, 0);
        while additions < FRESH_STARTS && limit.is_none_or(|limit| rounds <= limit) {
            let (held, next) = call.retry(Effect::Repeatable, advance).await?;
            let Some(made) = next else { return Ok(held) };
            limit.get_or_insert(FRESH_STARTS * most_edits(&held, wanted));
            rounds += 1;
            additions += usize::from(matches!(made, Edit::Add { .. }));
        }
        Err(Error::new("The rules in Proxmox do not stay as they are written.")
            .at("rule")
            .next_step("See that nothing else manages this list of rules, and apply again."))
    }

    /// Reads the list and makes the next edit. Returns what it read, and that edit.
    async fn advance(&self, call: &Call, wanted: &[Rule]) -> Result<(Vec<Rule>, Option<Edit>)> {
        let entries = self.entries(call).await.map_err(Error::certain)?;
        let held: Vec<_> = entries.iter().map(Rule::from_entry).collect::<Result<_>>()?;
        let edits = edits(&held, wanted);
        // Additions name no position, so one read serves them all.
        let additions = edits.iter().take_while(|edit| matches!(edit, Edit::Add { .. })).count();
        let digest = get_digest(&entries);
        for &edit in edits.iter().take(additions.max(1)) {
            let (method, position, form) = match edit {
                Edit::Add { wanted: rule, enabled } => {
                    // There is no attribute for it, so only the rule that this one succeeds knows.
                    let twin = held.iter().position(|held| held.acts_like(&wanted[rule]));
                    let icmp_type = twin.and_then(|at| entries[at].text("icmp-type"));
                    let form = Rule { enabled, ..wanted[rule].clone() }.to_form();
                    (Method::POST, None, form.with_some("icmp-type", icmp_type))
                }
                Edit::Move { from, before } => {
                    (Method::PUT, Some(from), Form::default().with("moveto", before))
                }
                Edit::Amend { at, wanted: rule } => {
                    (Method::PUT, Some(at), wanted[rule].details().replacing(&held[at].details()))
                }
                Edit::Delete { at } => (Method::DELETE, Some(at), Form::default()),
            };
            // With the digest, a write that arrives late cannot hit another rule.
            let form = form.with_some("digest", position.and(digest.as_ref()));
            let path = position.map_or(self.path.clone(), |at| format!("{}/{at}", self.path));
            let sent = self.client.write_once::<()>(call, &self.file, method, &path, &form);
            if let Err(error) = sent.await {
                let is_stale = error.is_rejection()
                    && form.get("digest").is_some()
                    && self.entries(call).await.is_ok_and(|now| get_digest(&now) != digest);
                let error = if is_stale { error.transient() } else { error };
                return Err(match edit {
                    Edit::Add { wanted, .. } | Edit::Amend { wanted, .. } => {
                        error.at(format!("rule.{wanted}").as_str())
                    }
                    _ => error,
                });
            }
        }
        Ok((held, edits.first().copied()))
    }

    async fn entries(&self, call: &Call) -> Result<Vec<Entry>> {
        self.client.get(call, &self.path, &Form::default()).await
    }
}

/// Every rule carries the digest of the whole list.
fn get_digest(entries: &[Entry]) -> Option<String> {
    entries.first()?.text("digest")
}
