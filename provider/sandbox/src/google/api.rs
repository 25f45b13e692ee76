//! The methods of the GKE On-Prem API.

use std::{collections::BTreeMap, time::SystemTime};

use serde_json::{Value, json};

use super::collection::{Collection, fill};
use super::error::{Error, Result};
use super::records::{Change, Records, Work, type_url};
use super::{Google, message};
use crate::server::lock;

const DEFAULT_PAGE: usize = 50;
const LARGEST_PAGE: usize = 1000;

/// Parameters under their names in camel case. The API also takes them in snake case.
pub struct Query(pub Vec<(String, String)>);

impl Query {
    pub fn parse(text: &str) -> Query {
        let camel = |name: &str| {
            let mut words = name.split('_');
            let first = words.next().unwrap_or_default().to_owned();
            words.fold(first, |name, word| {
                let mut letters = word.chars();
                name + &letters.next().map(|it| it.to_uppercase().to_string()).unwrap_or_default()
                    + letters.as_str()
            })
        };
        let pairs = form_urlencoded::parse(text.as_bytes());
        Query(pairs.map(|(name, value)| (camel(&name), value.into_owned())).collect())
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    fn only_validates(&self) -> Result<bool> {
        let given = self.get("validateOnly").unwrap_or("false");
        given.parse().map_err(|_| Error::invalid("validateOnly must be true or false."))
    }

    /// Ignoring a parameter such as `allowMissing` would do what the client asked not to.
    fn allow(&self, known: &[&str]) -> Result<()> {
        let is_known = |name: &str| known.contains(&name) || ["alt", "prettyPrint"].contains(&name);
        match self.0.iter().find(|(name, _)| !is_known(name)) {
            Some((name, _)) => Err(Error::not_simulated(&format!("The parameter {name}"))),
            None => Ok(()),
        }
    }
}

impl Google {
    /// `name` is the path below the version.
    pub(super) fn answer(
        &self,
        method: &str,
        name: &str,
        query: &Query,
        body: &Value,
    ) -> Result<Value> {
        self.finish_due_operations()?;
        let (parent, last) = name.rsplit_once('/').unwrap_or_default();
        let is_operations = |name: &str| {
            let parts: Vec<_> = name.split('/').collect();
            matches!(parts[..], ["projects", _, "locations", _, "operations"])
        };
        match (method, Collection::named(name), Collection::named(parent), last.split_once(':')) {
            ("GET", ..) if is_operations(name) => {
                self.records.read(|records| page(&records.operations, name, query))
            }
            ("GET", .., None) if is_operations(parent) => {
                query.allow(&[])?;
                let found = self.records.read(|records| records.operations.get(name).cloned());
                found.ok_or_else(|| Error::not_found(name))
            }
            ("GET", Some(_), ..) => self.list(name, query),
            ("POST", Some(collection), ..) => self.create(collection, name, query, body),
            ("GET", _, Some(_), None) => {
                query.allow(&[])?;
                self.records.read(|records| records.get(name).cloned())
            }
            ("PATCH", _, Some(collection), None) => self.patch(collection, name, query, body),
            ("DELETE", _, Some(collection), None) if !collection.is_admin() => {
                self.delete(collection, name, query)
            }
            ("DELETE", _, Some(collection), Some((id, "unenroll"))) => {
                self.delete(collection, &format!("{parent}/{id}"), query)
            }
            _ => Err(Error::not_simulated(&format!("{method} /v1/{name}"))),
        }
    }

    pub(super) fn finish_due_operations(&self) -> Result<()> {
        let now = SystemTime::now();
        if lock(&self.script).is_holding || !self.records.read(|records| records.has_due(now)) {
            return Ok(());
        }
        self.records.change(|records| {
            records.finish_due(now);
            Ok(())
        })
    }

    fn list(&self, name: &str, query: &Query) -> Result<Value> {
        let mut page = self.records.read(|records| page(&records.objects, name, query))?;
        if query.get("view") != Some("FULL") {
            let lists =
                page.as_object_mut().into_iter().flatten().filter_map(|it| it.1.as_array_mut());
            lists.flatten().for_each(|object| *object = json!({ "name": object["name"] }));
        }
        Ok(page)
    }

    fn create(
        &self,
        collection: &Collection,
        at: &str,
        query: &Query,
        body: &Value,
    ) -> Result<Value> {
        let parameter = collection.id_parameter();
        allow_on_write(collection, query, &parameter)?;
        let id = query.get(&parameter).unwrap_or_default();
        let is_fit = |letter: u8| matches!(letter, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if id.is_empty() || id.len() > 63 || !id.bytes().all(is_fit) {
            return Err(Error::invalid(format!(
                "{parameter} must be 1 to 63 lower-case letters, digits and hyphens, not \"{id}\"."
            )));
        }
        let name = format!("{at}/{id}");
        let mut object = message::parse(collection.message, body)?;
        message::check_required(collection.message, &object, "")?;
        let outputs = collection.first_outputs(&name, &object);
        fill(&mut object, &outputs);
        collection.complete(&mut object, &lock(&self.script).defaults);
        let check = |records: &Records| {
            if let (Some(_), Some((cluster, _))) = (collection.parent, at.rsplit_once('/')) {
                records.get(cluster)?;
            }
            if records.objects.contains_key(&name) {
                return Err(Error::already_exists(&name));
            }
            Ok(())
        };
        if query.only_validates()? {
            return self.validate(collection, &name, check);
        }
        self.begin(collection, &name, |records| {
            check(records)?;
            records.objects.insert(name.clone(), object);
            Ok(Change::Create)
        })
    }

    fn patch(
        &self,
        collection: &Collection,
        name: &str,
        query: &Query,
        body: &Value,
    ) -> Result<Value> {
        allow_on_write(collection, query, "updateMask")?;
        let written = message::parse(collection.message, body)?;
        let mask: Vec<_> = match query.get("updateMask").filter(|mask| !mask.is_empty()) {
            Some(mask) => mask.split(',').collect(),
            None => written.as_object().into_iter().flatten().map(|(key, _)| &**key).collect(),
        };
        match mask.iter().find(|field| !message::has_field(collection.message, field)) {
            Some(path) if path.contains('.') => return Err(Error::not_simulated("A nested mask")),
            Some(path) => {
                return Err(Error::invalid(format!("Invalid updateMask path \"{path}\".")));
            }
            None => {}
        }
        let defaults = lock(&self.script).defaults.clone();
        let change = |records: &Records| {
            let mut object = records.get_for_change(name, body["etag"].as_str())?.clone();
            mask.iter().for_each(|&field| object[field] = written[field].clone());
            message::check_required(collection.message, &object, "")?;
            collection.complete(&mut object, &defaults);
            Ok(Change::Update(object))
        };
        match query.only_validates()? {
            true => self.validate(collection, name, |records| change(records).map(drop)),
            false => self.begin(collection, name, |records| change(records)),
        }
    }

    fn delete(&self, collection: &Collection, name: &str, query: &Query) -> Result<Value> {
        let may_have_pools = collection.parent.is_none() && !collection.is_admin();
        query.allow(if may_have_pools { &["etag", "force"] } else { &["etag"] })?;
        self.begin(collection, name, |records| {
            records.get_for_change(name, query.get("etag"))?;
            let has_pools = Records::below(&records.objects, name).next().is_some();
            if has_pools && query.get("force") != Some("true") {
                return Err(Error::precondition(format!("'{name}' still has node pools")));
            }
            Ok(Change::Delete)
        })
    }

    /// Answers a write that is only to be validated. It is done at once and leaves no trace, unless
    /// a test has the machines on the premises check it.
    fn validate(
        &self,
        collection: &Collection,
        name: &str,
        check: impl FnOnce(&Records) -> Result<()>,
    ) -> Result<Value> {
        self.records.read(check)?;
        let Some(failure) = lock(&self.script).failing_validations.get(name).cloned() else {
            return Ok(
                json!({ "done": true, "response": { "@type": type_url(collection.message) } }),
            );
        };
        let mut operation = Value::Null;
        self.records.change::<Error>(|records| {
            operation = records.start(Work {
                target: name.to_owned(),
                message: collection.message.to_owned(),
                change: Change::Nothing,
                ends: SystemTime::now() + self.task_time,
                failure: Some(failure),
            });
            Ok(())
        })?;
        Ok(operation)
    }

    /// Starts an operation for the change that `accept` agrees to.
    fn begin(
        &self,
        collection: &Collection,
        name: &str,
        accept: impl FnOnce(&mut Records) -> Result<Change>,
    ) -> Result<Value> {
        let mut operation = Value::Null;
        let mut script = lock(&self.script);
        self.records.change::<Error>(|records| {
            let change = accept(records)?;
            operation = records.start(Work {
                target: name.to_owned(),
                message: collection.message.to_owned(),
                change,
                ends: SystemTime::now() + self.task_time,
                failure: script.next_failure.take(),
            });
            Ok(())
        })?;
        Ok(operation)
    }
}

fn allow_on_write(collection: &Collection, query: &Query, own: &str) -> Result<()> {
    match collection.message {
        "VmwareCluster" | "VmwareAdminCluster" => {
            query.allow(&[own, "validateOnly", "skipValidations"])
        }
        _ => query.allow(&[own, "validateOnly"]),
    }
}

/// One page of the collection `name`, in which the location `-` stands for all. A page's token is
/// the last name on the one before.
fn page(all: &BTreeMap<String, Value>, name: &str, query: &Query) -> Result<Value> {
    query.allow(&["pageSize", "pageToken", "view"])?;
    let size = match query.get("pageSize").map_or(Ok(0), str::parse::<usize>) {
        Ok(0) => DEFAULT_PAGE,
        Ok(size) => size.min(LARGEST_PAGE),
        Err(_) => return Err(Error::invalid("pageSize must be a whole number.")),
    };
    let after = query.get("pageToken").unwrap_or_default();
    let (fixed, below_location) = name.split_once("/-/").unwrap_or((name, ""));
    let is_member = |key: &str| {
        let collection = key.rsplit_once('/').unwrap_or_default().0;
        let is_anywhere = collection.splitn(5, '/').nth(4) == Some(below_location);
        (collection == name || is_anywhere) && key > after
    };
    let mut members = Records::below(all, fixed).filter(|(key, _)| is_member(key));
    let listed: Vec<_> = members.by_ref().take(size).map(|(_, object)| object).collect();
    let mut page = json!({});
    if let Some(last) = listed.last() {
        page[name.rsplit('/').next().unwrap_or_default()] = json!(listed);
        if members.next().is_some() {
            page["nextPageToken"] = last["name"].clone();
        }
    }
    Ok(page)
}
