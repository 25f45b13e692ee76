//! The lists of rules: of the cluster, a node, a guest or a security group.

use http::Method;
use serde_json::Value;

use super::{
    File, Scope, check_digest, digest_param,
    groups::{group_param, no_such_group},
    in_each_scope,
    rule::{self, Surroundings, settled},
    with_digest,
};
use crate::proxmox::{
    error::{Error, Result, fail},
    format::{CONFIG_ID, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

pub fn routes() -> Vec<Route> {
    let others = [
        ("/nodes/{node}/firewall/rules", "/nodes/{node}/firewall/rules/{pos}"),
        ("/cluster/firewall/groups/{group}", "/cluster/firewall/groups/{group}/{pos}"),
    ];
    let lists =
        in_each_scope!("rules").into_iter().zip(in_each_scope!("rules/{pos}")).chain(others);
    let position = || Param::integer("pos").minimum(0);
    let of_list = |(all, one): (&'static str, &'static str)| {
        let routes = [
            Route::new(Method::GET, all, list),
            Route::new(Method::POST, all, create)
                .takes(rule::params(Param::required))
                .takes([position(), digest_param()]),
            Route::new(Method::GET, one, read).takes([position()]),
            Route::new(Method::PUT, one, update).takes(rule::params(|param| param)).takes([
                position(),
                digest_param(),
                Param::integer("moveto").minimum(0),
                Param::formatted("delete", CONFIG_ID.list()),
            ]),
            Route::new(Method::DELETE, one, delete).takes([position(), digest_param()]),
        ];
        routes.map(|route| route.takes(all.contains("{group}").then(group_param)))
    };
    lists.flat_map(of_list).collect()
}

/// The parameters of a request that are not the rule's own.
struct Target {
    scope: Scope,
    /// Empty for the firewall's own list.
    group: String,
    position: usize,
    digest: String,
}

impl Target {
    fn of(params: &mut Params) -> Target {
        let position = params.number("pos").unwrap_or_default() as usize;
        params.0.remove("pos");
        let (group, digest) = (params.take("group"), params.take("digest"));
        Target { scope: Scope::of(params), group, position, digest }
    }

    fn list<'a>(&self, file: &'a mut File) -> Result<&'a mut Vec<Params>> {
        if self.group.is_empty() {
            return Ok(&mut file.rules);
        }
        let group = file.groups.get_mut(&self.group).ok_or_else(|| no_such_group(&self.group))?;
        Ok(&mut group.members)
    }

    fn described(&self, context: &Context) -> Result<Vec<Value>> {
        let firewalls = &context.cluster.firewalls;
        let mut file = firewalls.file(&self.scope);
        let rules = self.list(&mut file)?.clone();
        let around = self.get_surroundings(&file, &firewalls.cluster);
        let mut described_rules = with_digest(&rules);
        for (position, (described, rule)) in described_rules.iter_mut().zip(&rules).enumerate() {
            described["pos"] = position.into();
            if let Some((_, version)) = rule::get_ip_versions(rule, &around).first() {
                described["ipversion"] = (*version).into();
            }
            // A stored rule becomes invalid when its alias or IP set is renamed or deleted.
            if let Some((option, message)) = rule::complaint(rule, &around) {
                described["errors"][option] = message.into();
            }
        }
        Ok(described_rules)
    }

    fn get_surroundings<'a>(&'a self, file: &'a File, cluster: &'a File) -> Surroundings<'a> {
        Surroundings {
            scope: &self.scope,
            is_in_group: !self.group.is_empty(),
            files: [file, cluster],
        }
    }

    /// Takes the rule that the request is about out of its list.
    fn take(&self, file: &mut File) -> Result<Params> {
        let list = self.list(file)?;
        check_digest(list, &self.digest)?;
        if self.position >= list.len() {
            fail!("no rule at position {}", self.position);
        }
        Ok(list.remove(self.position))
    }

    fn insert(&self, at: usize, rule: Params, file: &mut File, cluster: &File) -> Result<()> {
        let rule = settled(rule, &self.get_surroundings(file, cluster))?;
        self.list(file).map(|list| list.insert(at, rule))
    }
}

fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    Ok(Outcome::Data(Target::of(&mut params).described(context)?.into()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let target = Target::of(&mut params);
    match target.described(context)?.into_iter().nth(target.position) {
        Some(mut rule) => {
            // Proxmox echoes it from the path, as text.
            rule["pos"] = target.position.to_string().into();
            Ok(Outcome::Data(rule))
        }
        None => fail!("no rule at position {}", target.position),
    }
}

/// Proxmox takes `pos` and `digest` here, and heeds neither.
fn create(_: &Context, mut params: Params) -> Result<Outcome> {
    let target = Target::of(&mut params);
    target.scope.clone().write(move |file, cluster| target.insert(0, params, file, cluster))
}

fn update(_: &Context, mut params: Params) -> Result<Outcome> {
    let target = Target::of(&mut params);
    target.scope.clone().write(move |file, cluster| {
        let (mut rule, from) = (target.take(file)?, target.position);
        // `moveto` names the rule to go in front of, by its position before the move.
        if let Some(before) = params.number("moveto").map(|it| it as usize).filter(|it| *it != from)
        {
            let list = target.list(file)?;
            list.insert((before - usize::from(before > from)).min(list.len()), rule);
            return Ok(());
        }
        params.0.remove("moveto");
        let deleted = params.take("delete");
        rule.0.extend(params.0);
        for name in split_list(&deleted) {
            if matches!(name, "type" | "action") {
                let complaint = format!("unable to delete required property '{name}'");
                return Err(Error::parameter("delete", complaint));
            }
            rule.0.remove(name);
        }
        target.insert(from, rule, file, cluster)
    })
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    let target = Target::of(&mut params);
    target.scope.clone().write(move |file, _| target.take(file).map(drop))
}
