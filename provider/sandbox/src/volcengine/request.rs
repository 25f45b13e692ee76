//! A request's parameters, and a record of which of them have been heeded.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
    time::{Duration, SystemTime},
};

use serde_json::Value;

use super::{
    access,
    error::{Refusal, Result},
};
use crate::server::Call;

pub struct Request {
    pub service: String,
    pub region: String,
    pub now: SystemTime,
    pub task_time: Duration,
    pub params: BTreeMap<String, String>,
    heeded: RefCell<BTreeSet<String>>,
}

/// The parameters of the query, and of a body that is a form or a flat JSON object.
pub fn decode_params(call: &Call) -> BTreeMap<String, String> {
    let mut params =
        BTreeMap::from_iter(form_urlencoded::parse(call.query.as_bytes()).into_owned());
    let body = call.body.as_deref().unwrap_or_default();
    if call.header("content-type").is_some_and(|it| it.starts_with("application/json")) {
        let fields = serde_json::from_slice::<BTreeMap<String, Value>>(body).unwrap_or_default();
        let as_text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        params.extend(fields.into_iter().map(|(name, value)| (name, as_text(&value))));
    } else {
        params.extend(form_urlencoded::parse(body).into_owned());
    }
    params
}

impl Request {
    pub fn new(call: &Call, task_time: Duration) -> Request {
        // One port serves every service, so only the signature's scope tells them apart.
        let scope = access::Signature::of(call).map(|it| (it.service, it.region));
        let (service, region) = scope.unwrap_or(("sts", ""));
        Request {
            service: service.to_owned(),
            region: region.to_owned(),
            now: SystemTime::now(),
            task_time,
            params: decode_params(call),
            heeded: RefCell::default(),
        }
    }

    /// The parameter, even if it is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.heeded.borrow_mut().insert(name.to_owned());
        self.params.get(name).map(String::as_str)
    }

    /// The parameter, unless it is empty.
    pub fn given(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// A parameter that has an older name too.
    pub fn either(&self, name: &str, older: &str) -> Option<&str> {
        self.given(name).or(self.given(older))
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.given(name).ok_or_else(|| missing(name))
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let last_word = name.rsplit('.').next().unwrap_or(name);
        let parse =
            |text: &str| text.to_lowercase().parse().map_err(|_| Refusal::malformed(last_word));
        self.given(name).map(parse).transpose()
    }

    pub fn required_as<T: FromStr>(&self, name: &str) -> Result<T> {
        self.parsed(name)?.ok_or_else(|| missing(name))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.parsed(name)?.unwrap_or(false))
    }

    /// One of the choices; the first unless the request names another.
    pub fn choice<'a>(&self, name: &str, choices: &[&'a str]) -> Result<&'a str> {
        let given = self.given(name).unwrap_or(choices[0]);
        choices.iter().copied().find(|it| *it == given).ok_or_else(|| Refusal::malformed(name))
    }

    /// The names `NAME.1`, `NAME.2` and so on that parameters have or start with, in order.
    /// Upstream counts some lists from 0.
    pub fn members(&self, name: &str) -> Vec<String> {
        let prefix = format!("{name}.");
        let position = |key: &String| key.strip_prefix(&prefix)?.split('.').next()?.parse().ok();
        let positions: BTreeSet<u32> = self.params.keys().filter_map(position).collect();
        positions.into_iter().map(|at| format!("{prefix}{at}")).collect()
    }

    pub fn list(&self, name: &str) -> Vec<&str> {
        self.members(name).iter().filter_map(|member| self.given(member)).collect()
    }

    /// Passes over parameters that upstream sends although the API has no use for them.
    pub fn pass_over(&self, names: &[&str]) {
        let is_named = |key: &&String| names.contains(&key.split('.').next().unwrap_or_default());
        self.heeded.borrow_mut().extend(self.params.keys().filter(is_named).cloned());
    }

    pub fn refuse_unread(&self) -> Result<()> {
        match self.params.keys().find(|name| !self.heeded.borrow().contains(*name)) {
            Some(name) => Err(Refusal::not_simulated(format_args!("The parameter {name}"))),
            None => Ok(()),
        }
    }

    /// The time of the request, as the API writes times.
    pub fn timestamp(&self) -> String {
        timestamp(self.now)
    }
}

pub fn timestamp(time: SystemTime) -> String {
    let in_beijing = time + Duration::from_hours(8);
    humantime::format_rfc3339_seconds(in_beijing).to_string().replace('Z', "+08:00")
}

pub fn missing(name: &str) -> Refusal {
    Refusal::new(400, format!("MissingParameter.{name}"), format!("{name} is required."))
}
