//! The databases and users of an instance. A user is the pair of a name and a host.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Instance;
use crate::openstack::wire::{
    Answer, Error, Request, Result, as_text, invalid, items, refuse, required,
};

/// Trove's default, for both lists.
const PAGE_SIZE: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct User {
    name: String,
    host: String,
    pub databases: BTreeSet<String>,
}

pub fn read(instance: &Instance, request: &Request) -> Result<Answer> {
    match request.path[2..] {
        ["databases"] => {
            let all = instance.databases.iter().map(|name| (name.clone(), json!({ "name": name })));
            Ok(page(request, "databases", all))
        }
        ["users"] => {
            Ok(page(request, "users", instance.users.iter().map(|it| (it.key(), it.view()))))
        }
        ["users", user] => {
            Ok(Answer::ok(json!({ "user": instance.users[position(instance, user)?].view() })))
        }
        ["users", user, "databases"] => {
            let view = instance.users[position(instance, user)?].view();
            Ok(Answer::ok(json!({ "databases": view["databases"] })))
        }
        _ => Err(request.not_simulated()),
    }
}

pub fn write(instance: &mut Instance, request: &Request) -> Result<()> {
    match (request.route().0, &request.path[2..]) {
        ("POST", ["databases"]) => add_databases(instance, required(&request.body, "databases")?),
        ("POST", ["users"]) => add_users(instance, required(&request.body, "users")?),
        ("DELETE", ["databases", name]) => remove_database(&mut instance.databases, name),
        ("DELETE", ["users", user]) => {
            instance.users.remove(position(instance, user)?);
            Ok(())
        }
        ("PUT", ["users", user, "databases"]) => {
            let at = position(instance, user)?;
            instance.users[at].databases.extend(names(required(&request.body, "databases")?)?);
            Ok(())
        }
        ("DELETE", ["users", user, "databases", name]) => {
            let at = position(instance, user)?;
            remove_database(&mut instance.users[at].databases, name)
        }
        _ => Err(request.not_simulated()),
    }
}

pub fn add_databases(instance: &mut Instance, databases: &Value) -> Result<()> {
    for name in names(databases)? {
        if !instance.databases.insert(name.clone()) {
            refuse!(400, "A database with the name \"{name}\" already exists.");
        }
    }
    Ok(())
}

pub fn add_users(instance: &mut Instance, users: &Value) -> Result<()> {
    for fields in items(users) {
        let name = as_text(required(fields, "name")?);
        let host = fields.get("host").map_or("%".to_owned(), as_text);
        if !as_text(required(fields, "password")?).contains(|it: char| it.is_ascii_alphanumeric()) {
            return Err(invalid("password", "It needs a letter or a digit"));
        }
        if !is_host(&host) {
            return Err(invalid("host", &format!("'{host}' does not match Trove's pattern")));
        }
        if name == "root" {
            refuse!(400, "User \"root\" is on the reserved list.");
        }
        let user = User { name, host, databases: names(&fields["databases"])? };
        if instance.users.iter().any(|other| other.key() == user.key()) {
            refuse!(400, "A user with the name \"{}\" already exists.", user.name);
        }
        instance.users.push(user);
    }
    instance.users.sort_by_key(User::key);
    Ok(())
}

/// `%` may only lead or end it.
fn is_host(host: &str) -> bool {
    let inner = host.strip_prefix('%').unwrap_or(host);
    let inner = inner.strip_suffix('%').unwrap_or(inner);
    !host.is_empty() && inner.chars().all(|it| it.is_alphanumeric() || "_().".contains(it))
}

fn names(databases: &Value) -> Result<BTreeSet<String>> {
    items(databases).iter().map(|database| required(database, "name").map(as_text)).collect()
}

fn remove_database(databases: &mut BTreeSet<String>, name: &str) -> Result<()> {
    if !databases.remove(name) {
        refuse!(404, "Database {name} cannot be found on the instance.");
    }
    Ok(())
}

/// Trove decodes the path segment a second time, and takes a bare name to mean host `%`.
fn position(instance: &Instance, segment: &str) -> Result<usize> {
    let user = percent_decode_str(segment).decode_utf8_lossy();
    let key = if user.contains('@') { user.to_string() } else { format!("{user}@%") };
    let found = instance.users.iter().position(|each| each.key() == key);
    found.ok_or_else(|| Error::new(404, format!("User {user} cannot be found on the instance.")))
}

/// `all` is sorted by the keys, which serve as markers.
fn page(request: &Request, plural: &str, all: impl Iterator<Item = (String, Value)>) -> Answer {
    let mut rest = all.filter(|(key, _)| Some(key.as_str()) > request.param("marker"));
    let (keys, objects): (Vec<_>, Vec<_>) = rest.by_ref().take(PAGE_SIZE).unzip();
    let mut body = json!({ plural: objects });
    if let Some(last) = rest.next().and(keys.last()) {
        let marker: String = form_urlencoded::byte_serialize(last.as_bytes()).collect();
        let href = format!("{}{}?marker={marker}", request.origin(), request.call.path);
        body["links"] = json!([{ "rel": "next", "href": href }]);
    }
    Answer::ok(body)
}

impl User {
    fn key(&self) -> String {
        format!("{}@{}", self.name, self.host)
    }

    fn view(&self) -> Value {
        let databases: Value = self.databases.iter().map(|name| json!({ "name": name })).collect();
        json!({ "name": self.name, "host": self.host, "databases": databases })
    }
}
