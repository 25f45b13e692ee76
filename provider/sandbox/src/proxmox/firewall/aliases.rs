//! Aliases, which are found by their name in any case.

use http::Method;
use serde_json::json;

use super::{
    File, Scope,
    addresses::{IP_OR_CIDR, as_stored},
    check_digest, digest_param, in_each_scope, name_param, settle_comment, with_digest,
};
use crate::proxmox::{
    Version,
    error::{Error, Result},
    route::{Context, Outcome, Route},
    schema::{Param, Params, Scalar},
};

pub fn routes(version: Version) -> Vec<Route> {
    let name = || name_param("name", 64).required();
    let alias = |requires_cidr: bool| {
        let cidr = Param::formatted("cidr", IP_OR_CIDR);
        [name(), if requires_cidr { cidr.required() } else { cidr }, Param::string("comment")]
    };
    let in_scope = |(all, one)| {
        [
            Route::new(Method::GET, all, list),
            Route::new(Method::POST, all, create).takes(alias(true)),
            Route::new(Method::GET, one, read).takes([name()]),
            Route::new(Method::PUT, one, update)
                .takes(alias(version < Version::V9_3))
                .takes([name_param("rename", 64), digest_param()]),
            Route::new(Method::DELETE, one, delete).takes([name(), digest_param()]),
        ]
    };
    let paths = in_each_scope!("aliases").into_iter().zip(in_each_scope!("aliases/{name}"));
    paths.flat_map(in_scope).collect()
}

fn no_such_alias() -> Error {
    Error::parameter("name", "no such alias")
}

fn key(params: &Params) -> String {
    params.text("name").unwrap_or_default().to_lowercase()
}

fn list(context: &Context, mut params: Params) -> Result<Outcome> {
    let file = context.cluster.firewalls.file(&Scope::of(&mut params));
    Ok(Outcome::Data(with_digest(&Vec::from_iter(file.aliases.values())).into()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let file = context.cluster.firewalls.file(&Scope::of(&mut params));
    Ok(Outcome::Data(json!(file.aliases.get(&key(&params)).ok_or_else(no_such_alias)?)))
}

fn insert(file: &mut File, mut alias: Params) -> Result<()> {
    let (name, cidr) = (alias.text("name").unwrap_or_default().to_owned(), alias.take("cidr"));
    alias.set("cidr", as_stored(&cidr));
    alias.0.insert("ipversion".into(), Scalar::Number(if cidr.contains(':') { 6 } else { 4 }));
    settle_comment(&mut alias)?;
    match file.aliases.insert(key(&alias), alias) {
        Some(_) => Err(Error::parameter("name", format!("alias '{name}' already exists"))),
        None => Ok(()),
    }
}

fn take(file: &mut File, params: &mut Params) -> Result<Option<Params>> {
    check_digest(&Vec::from_iter(file.aliases.values()), &params.take("digest"))?;
    Ok(file.aliases.remove(&key(params)))
}

fn create(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, _| insert(file, params))
}

fn update(context: &Context, mut params: Params) -> Result<Outcome> {
    let keeps_omitted_values = context.version >= Version::V9_3;
    Scope::of(&mut params).write(move |file, _| {
        let old_alias = take(file, &mut params)?.ok_or_else(no_such_alias)?;
        if keeps_omitted_values {
            params.0 = old_alias.0.into_iter().chain(params.0).collect();
        }
        let new_name = params.take("rename");
        if !new_name.is_empty() && new_name.to_lowercase() != key(&params) {
            params.set("name", new_name);
        }
        insert(file, params)
    })
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    Scope::of(&mut params).write(move |file, _| take(file, &mut params).map(drop))
}
