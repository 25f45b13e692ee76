//! IP sets and their members.

use http::Method;

use super::{
    File, Scope,
    addresses::{IP_OR_CIDR_OR_ALIAS, alias_name, as_stored, network},
    check_digest, digest_param, headings, in_each_scope, name_param, put_heading, settle_comment,
    with_digest,
};
use crate::proxmox::{
    error::{Error, Result, fail},
    route::{Context, Outcome, Route},
    schema::{Param, Params, Scalar},
};

pub fn routes() -> Vec<Route> {
    let name = || name_param("name", 64).required();
    let member = || [name(), Param::formatted("cidr", IP_OR_CIDR_OR_ALIAS).required()];
    let options = || [Param::boolean("nomatch"), Param::string("comment")];
    let in_scope = |((all, one), in_one)| {
        [
            Route::new(Method::GET, all, list),
            Route::new(Method::POST, all, put).takes([
                name(),
                name_param("rename", 64),
                Param::string("comment"),
                digest_param(),
            ]),
            Route::new(Method::GET, one, read).takes([name()]),
            Route::new(Method::DELETE, one, delete).takes([name(), Param::boolean("force")]),
            Route::new(Method::POST, one, add_member).takes(member()).takes(options()),
            Route::new(Method::PUT, in_one, update_member)
                .takes(member())
                .takes(options())
                .takes([digest_param()]),
            Route::new(Method::DELETE, in_one, delete_member)
                .takes(member())
                .takes([digest_param()]),
        ]
    };
    let sets = in_each_scope!("ipset").into_iter().zip(in_each_scope!("ipset/{name}"));
    sets.zip(in_each_scope!("ipset/{name}/{cidr}")).flat_map(in_scope).collect()
}

/// The members of the set that the request names, once its digest is found to be theirs.
fn members<'a>(file: &'a mut File, params: &mut Params) -> Result<&'a mut Vec<Params>> {
    let name = params.take("name");
    let Some(set) = file.ipsets.get_mut(&name) else { fail!("no such IPSet '{name}'") };
    check_digest(&set.members, &params.take("digest"))?;
    Ok(&mut set.members)
}

fn settled(mut member: Params) -> Result<Params> {
    member.0.retain(|_, value| *value != Scalar::Number(0));
    settle_comment(&mut member).map(|()| member)
}

fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    let file = context.cluster.firewalls.file(&Scope::of(&mut params));
    Ok(Outcome::Data(with_digest(&headings(&file.ipsets, "name")).into()))
}

fn put(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(|file, _| put_heading(&mut file.ipsets, ("name", "IPSet"), params))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let mut file = context.cluster.firewalls.file(&Scope::of(&mut params));
    Ok(Outcome::Data(with_digest(members(&mut file, &mut params)?).into()))
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, _| {
        let name = params.text("name").unwrap_or_default().to_owned();
        if !members(file, &mut params)?.is_empty() && params.flag("force") != Some(true) {
            fail!("IPSet '{name}' is not empty");
        }
        file.ipsets.remove(&name);
        Ok(())
    })
}

fn add_member(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, cluster| {
        let sent = params.take("cidr");
        let is_known = |alias: &str| {
            [&*file, cluster].iter().any(|file| file.aliases.contains_key(&alias.to_lowercase()))
        };
        if let Some(alias) = alias_name(&sent).filter(|alias| !is_known(alias)) {
            fail!("no such alias '{alias}'");
        }
        let cleaned =
            network(&sent).filter(|_| sent.contains('/')).map(|it| it.trunc().to_string());
        let cidr = as_stored(cleaned.as_deref().unwrap_or(&sent));
        let members = members(file, &mut params)?;
        if members.iter().any(|member| member.text("cidr") == Some(cidr)) {
            return Err(Error::parameter("cidr", format!("address '{cidr}' already exists")));
        }
        if cidr.ends_with("/0") {
            return Err(Error::parameter("cidr", "a zero prefix is not allowed in ipset entries"));
        }
        params.set("cidr", cidr);
        members.push(settled(params)?);
        members.sort_by(|a, b| a.text("cidr").cmp(&b.text("cidr")));
        Ok(())
    })
}

fn update_member(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, _| {
        let mut members = members(file, &mut params)?.iter_mut();
        let member = members.find(|member| member.text("cidr") == params.text("cidr"));
        *member.ok_or_else(|| Error::parameter("cidr", "no such IP/Network"))? = settled(params)?;
        Ok(())
    })
}

fn delete_member(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, _| {
        members(file, &mut params)?.retain(|member| member.text("cidr") != params.text("cidr"));
        Ok(())
    })
}
