//! A region's objects, each kept as the JSON that describes it.

use std::{collections::BTreeMap, time::SystemTime};

use aws_lc_rs::digest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    ecs,
    error::{Refusal, Result, require},
    request::Request,
};

/// The field of an object for what it was given but the API never reports.
pub const UNREPORTED: &str = "Unreported";

/// A kind of object.
#[derive(Clone, Copy)]
pub struct Kind {
    /// What its ids start with, before a hyphen.
    pub prefix: &'static str,
    /// The field that holds its id.
    pub id: &'static str,
    /// Its name in error codes.
    pub noun: &'static str,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Region {
    objects: BTreeMap<String, Value>,
    last_numbers: BTreeMap<String, u32>,
    tasks: Vec<Task>,
    /// By action and client token.
    answered: BTreeMap<String, Answered>,
    /// What the write in progress has changed, as it was before.
    #[serde(skip)]
    undo: BTreeMap<String, Option<Value>>,
}

/// A slow operation.
#[derive(Clone, Serialize, Deserialize)]
struct Task {
    id: String,
    ends: SystemTime,
    /// The status that the object then has. Without one, it is an instance that is then gone.
    status: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Answered {
    /// A digest, since parameters can hold a password.
    params: String,
    result: Value,
}

impl Region {
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Value> {
        // A full stop is the character that follows the hyphen.
        let ids = format!("{}-", kind.prefix)..format!("{}.", kind.prefix);
        self.objects.range(ids).map(|(_, object)| object)
    }

    /// Those whose field is, or is a list that holds, `value`.
    pub fn having<'a>(
        &'a self,
        kind: Kind,
        field: &'a str,
        value: &'a str,
    ) -> impl Iterator<Item = &'a Value> {
        self.all(kind).filter(move |it| it[field] == value || texts(&it[field]).contains(&value))
    }

    pub fn ids_having(&self, kind: Kind, field: &str, value: &str) -> Vec<String> {
        self.having(kind, field, value).map(|it| text(&it[kind.id]).to_owned()).collect()
    }

    pub fn get(&self, kind: Kind, id: &str) -> Result<&Value> {
        let is_of_kind = id.split('-').next() == Some(kind.prefix);
        self.objects.get(id).filter(|_| is_of_kind).ok_or_else(|| Refusal::not_found(kind.noun, id))
    }

    pub fn get_mut(&mut self, kind: Kind, id: &str) -> Result<&mut Value> {
        self.get(kind, id)?;
        self.remember(id);
        Ok(self.objects.get_mut(id).expect("it was just found"))
    }

    /// Gives the object the next id of its kind.
    pub fn insert(&mut self, kind: Kind, mut object: Value) -> String {
        let number = self.last_numbers.entry(kind.prefix.to_owned()).or_default();
        *number += 1;
        let id = format!("{}-{number:06}", kind.prefix);
        object[kind.id] = json!(id);
        self.remember(&id);
        self.objects.insert(id.clone(), object);
        id
    }

    pub fn remove(&mut self, id: &str) {
        self.remember(id);
        self.objects.remove(id);
    }

    /// Shows the object as `during` for the length of a task, and then as `after` or not at all.
    pub fn start_task(&mut self, request: &Request, id: &str, during: &str, after: Option<&str>) {
        self.set_status(id, during);
        let (ends, status) = (request.now + request.task_time, after.map(str::to_owned));
        self.tasks.push(Task { id: id.to_owned(), ends, status });
    }

    pub fn fail_last_task(&mut self) {
        self.tasks.last_mut().into_iter().for_each(|task| task.status = Some("ERROR".into()));
    }

    pub fn has_due(&self, now: SystemTime) -> bool {
        self.tasks.iter().any(|task| task.ends <= now)
    }

    pub fn settle(&mut self, now: SystemTime) -> Result<()> {
        for task in Vec::from_iter(self.tasks.extract_if(.., |task| task.ends <= now)) {
            match task.status {
                Some(status) => self.set_status(&task.id, &status),
                None => ecs::release_instance(self, &task.id)?,
            }
        }
        self.undo.clear();
        Ok(())
    }

    /// Runs a write whole or not at all, and once for each client token.
    pub fn write(
        &mut self,
        request: &Request,
        handler: fn(&mut Region, &Request) -> Result<Value>,
    ) -> Result<Value> {
        let token = request.given("ClientToken");
        let is_fit = token.is_none_or(|token| token.is_ascii() && token.len() <= 64);
        require(is_fit, "InvalidClientToken.Malformed", "A token is at most 64 ASCII characters.")?;
        let key = token.map(|token| format!("{} {token}", request.params["Action"]));
        let params = fingerprint(&json!(request.params).to_string());
        if let Some(earlier) = key.as_ref().and_then(|key| self.answered.get(key)) {
            let message = "The token was used with other parameters.";
            require(earlier.params == params, "IdempotentParameterMismatch", message)?;
            return Ok(earlier.result.clone());
        }

        let before = (self.last_numbers.clone(), self.tasks.clone());
        let outcome = handler(self, request).and_then(|it| request.refuse_unread().map(|()| it));
        match &outcome {
            Ok(result) => {
                self.answered
                    .extend(key.map(|key| (key, Answered { params, result: result.clone() })));
                self.settle(request.now)?;
            }
            Err(_) => {
                (self.last_numbers, self.tasks) = before;
                for (id, object) in std::mem::take(&mut self.undo) {
                    self.objects.remove(&id);
                    self.objects.extend(object.map(|object| (id, object)));
                }
            }
        }
        outcome
    }

    pub fn snapshot(&self) -> BTreeMap<String, Value> {
        self.objects.clone()
    }

    fn set_status(&mut self, id: &str, status: &str) {
        self.remember(id);
        if let Some(object) = self.objects.get_mut(id) {
            object["Status"] = json!(status);
        }
    }

    fn remember(&mut self, id: &str) {
        self.undo.entry(id.to_owned()).or_insert_with(|| self.objects.get(id).cloned());
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn texts(value: &Value) -> Vec<&str> {
    items(value).iter().map(text).collect()
}

pub fn fingerprint(secret: &str) -> String {
    hex::encode(digest::digest(&digest::SHA256, secret.as_bytes()))
}

/// Copies the parameters that the request has into the fields of the same names.
pub fn copy_fields(object: &mut Value, request: &Request, names: &[&str]) {
    for &name in names {
        if let Some(value) = request.get(name) {
            object[name] = json!(value);
        }
    }
}

/// The fields that every new object in a project has.
pub fn new_object(request: &Request, mut fields: Value) -> Result<Value> {
    let description = request.get("Description").unwrap_or_default();
    require(description.chars().count() <= 255, "InvalidDescription.Malformed", "It is too long.")?;
    fields["Description"] = json!(description);
    fields["ProjectName"] = json!(request.given("ProjectName").unwrap_or("default"));
    fields["Tags"] = json!([]);
    super::tags::add(&mut fields, request).map(|()| fields)
}
