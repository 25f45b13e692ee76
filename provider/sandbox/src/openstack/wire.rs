//! What the services share on the wire: paths, microversions, paging and the shape of errors.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use http::{HeaderValue, StatusCode};
use serde_json::{Value, json};

use super::{
    keystone::PROJECT_ID,
    state::{Status, new_id},
};
use crate::server::{Call, Reply};

pub type Result<T> = std::result::Result<T, Error>;

/// Below the real default of 1,000, so that clients meet a second page in a test's time.
const LARGEST_PAGE: usize = 100;

#[derive(Debug)]
pub struct Error {
    pub status: u16,
    pub message: String,
}

/// Returns an [`Error`] with a status and a formatted message.
macro_rules! refuse {
    ($status:literal, $($message:tt)+) => {
        return Err($crate::openstack::wire::Error::new($status, format!($($message)+)))
    };
}
pub(super) use refuse;

impl Error {
    pub fn new(status: u16, message: impl Into<String>) -> Error {
        Error { status, message: message.into() }
    }

    /// For what OpenStack does, or may do, and the sandbox does not.
    pub fn not_simulated(what: &str) -> Error {
        Error::new(501, format!("{what} is not simulated by the Ironbridge sandbox"))
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::new(500, format!("{error:#}"))
    }
}

pub struct Answer {
    status: u16,
    body: Option<Value>,
    pub token: Option<String>,
}

impl Answer {
    pub fn new(status: u16, body: Value) -> Answer {
        Answer { status, body: Some(body), token: None }
    }

    pub fn ok(body: Value) -> Answer {
        Answer::new(200, body)
    }

    pub fn empty(status: u16) -> Answer {
        Answer { status, body: None, token: None }
    }
}

pub struct Request<'a> {
    pub call: &'a Call,
    pub service: &'a str,
    /// What follows the service's version and the project's id.
    pub path: Vec<&'a str>,
    pub query: Vec<(String, String)>,
    pub body: Value,
    /// The minor part of the microversion: 52 for Nova's 2.52.
    pub version: u32,
    task_time: Duration,
}

impl<'a> Request<'a> {
    pub fn decode(call: &'a Call, task_time: Duration) -> Result<Request<'a>> {
        let mut segments = call.path.split('/').filter(|segment| !segment.is_empty()).peekable();
        let service = segments.next().unwrap_or_default();
        segments.next_if(|segment| ["v1.0", "v2", "v2.0", "v2.1", "v3"].contains(segment));
        segments.next_if_eq(&PROJECT_ID);
        let body = match call.body.as_deref() {
            None => refuse!(413, "Request is too large."),
            Some([]) => Value::Null,
            Some(bytes) => serde_json::from_slice(bytes)
                .map_err(|_| Error::new(400, "Malformed request body"))?,
        };
        let asked = call.header("openstack-api-version").and_then(|it| it.rsplit_once('.'));
        let version = asked.and_then(|(_, minor)| minor.parse().ok()).unwrap_or_default();
        let (path, query) = (segments.collect(), query(call));
        Ok(Request { call, service, path, query, body, version, task_time })
    }

    pub fn check_microversion(&self) -> Result<()> {
        match (self.service, self.version) {
            ("compute", 101..) | ("volume", 72..) => {
                refuse!(406, "The version asked for is not supported by the API.")
            }
            _ => Ok(()),
        }
    }

    pub fn route(&self) -> (&str, &[&'a str]) {
        (self.call.method.as_str(), &self.path)
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.call.header("host").unwrap_or_default())
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// The name and the arguments of the action that the body asks for.
    pub fn action(&self) -> Result<(&str, &Value)> {
        let first = self.body.as_object().and_then(|body| body.iter().next());
        let action = first.map(|(name, arguments)| (name.as_str(), arguments));
        action.ok_or_else(|| Error::new(400, "Malformed request body"))
    }

    /// A slow operation that starts now.
    pub fn task(&self, meanwhile: &str, afterwards: &str) -> Status {
        Status::changing(meanwhile, afterwards, self.task_time)
    }

    pub fn not_simulated(&self) -> Error {
        Error::not_simulated(&format!("'{} {}'", self.call.method, self.call.path))
    }

    /// Keeps the objects whose fields equal the query's values for `filters`. A parameter that is
    /// neither a filter, nor about paging, nor `handled` by the caller must not pass unnoticed.
    pub fn filtered(
        &self,
        mut objects: Vec<Value>,
        filters: &[&str],
        handled: &[&str],
    ) -> Result<Vec<Value>> {
        for (name, _) in &self.query {
            let wanted = self.query.iter().filter(|(key, _)| key == name).map(|(_, value)| value);
            if filters.contains(&name.as_str()) {
                objects.retain(|object| wanted.clone().any(|it| *it == as_text(&object[name])));
            } else if !handled.iter().chain(&["limit", "marker"]).any(|known| known == name) {
                return Err(Error::not_simulated(&format!("The query parameter '{name}'")));
            }
        }
        Ok(objects)
    }

    /// One page of a collection, with the link to the next.
    pub fn page(&self, plural: &str, objects: Vec<Value>) -> Result<Answer> {
        let start = match self.param("marker") {
            None => 0,
            Some(marker) => match objects.iter().position(|object| object["id"] == marker) {
                Some(position) => position + 1,
                None if self.service == "volume" => refuse!(404, "Marker {marker} not found."),
                None => refuse!(400, "marker [{marker}] not found"),
            },
        };
        let asked = self.param("limit").and_then(|limit| limit.parse().ok());
        let limit = asked.filter(|limit| *limit > 0).unwrap_or(usize::MAX).min(LARGEST_PAGE);
        let page: Vec<_> = objects.into_iter().skip(start).take(limit).collect();
        let mut body = json!({ plural: page });
        if page.len() == limit {
            let query = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(self.query.iter().filter(|(name, _)| name != "marker"))
                .append_pair("marker", &as_text(&page[limit - 1]["id"]))
                .finish();
            let href = format!("{}{}?{query}", self.origin(), self.call.path);
            body[format!("{plural}_links")] = json!([{ "rel": "next", "href": href }]);
        }
        Ok(Answer::ok(body))
    }
}

fn query(call: &Call) -> Vec<(String, String)> {
    form_urlencoded::parse(call.query.as_bytes()).into_owned().collect()
}

/// A string as it is, null as nothing, and anything else as JSON.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn optional_text(value: &Value) -> Option<String> {
    Some(as_text(value)).filter(|text| !text.is_empty())
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A list of strings, or one bare string.
pub fn texts(value: &Value) -> Vec<String> {
    value.as_str().map(str::to_owned).into_iter().chain(items(value).iter().map(as_text)).collect()
}

/// Metadata, whose values must be strings.
pub fn text_map(value: &Value) -> Result<BTreeMap<String, String>> {
    let map = serde_json::from_value::<Option<_>>(value.clone());
    map.map(Option::unwrap_or_default).map_err(|_| invalid("metadata", "It must hold strings"))
}

pub fn required<'a>(object: &'a Value, name: &str) -> Result<&'a Value> {
    let value = object.get(name).filter(|value| !value.is_null());
    value.ok_or_else(|| invalid(name, &format!("'{name}' is a required property")))
}

pub fn invalid(field: &str, reason: &str) -> Error {
    Error::new(400, format!("Invalid input for field/attribute {field}. {reason}"))
}

/// Refuses a field that the service lacks, or has only from a later microversion than `version`.
pub fn only_fields(object: &Value, known: &[(&str, u32)], version: u32) -> Result<()> {
    let is_known = |name: &&String| known.iter().any(|(it, since)| it == name && *since <= version);
    match object.as_object().into_iter().flat_map(|it| it.keys()).find(|name| !is_known(name)) {
        Some(name) => Err(invalid(
            name,
            &format!("Additional properties are not allowed ('{name}' was unexpected)"),
        )),
        None => Ok(()),
    }
}

/// Answers "not simulated" if any of these fields has a value.
pub fn none_of(object: &Value, fields: &[&str]) -> Result<()> {
    let given = fields.iter().find(|field| optional_text(&object[**field]).is_some());
    given.map_or(Ok(()), |field| Err(Error::not_simulated(&format!("The field '{field}'"))))
}

/// `2027-01-02T03:51:18Z`
pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

/// The query, and under `body` the JSON with its credentials masked.
pub fn logged_params(call: &Call) -> BTreeMap<String, String> {
    fn mask(value: &mut Value) {
        const HIDDEN: [&str; 5] = ["password", "adminPass", "token", "secret", "user_data"];
        match value {
            Value::Array(items) => items.iter_mut().for_each(mask),
            Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| {
                if HIDDEN.contains(&name.as_str()) { *value = "***".into() } else { mask(value) }
            }),
            _ => {}
        }
    }
    let body = call.body.as_ref().and_then(|body| serde_json::from_slice(body).ok());
    let body = body.map(|mut body: Value| {
        mask(&mut body);
        ("body".to_owned(), body.to_string())
    });
    query(call).into_iter().chain(body).collect()
}

pub fn reply(call: &Call, result: Result<Answer>) -> Reply {
    let answer = result.unwrap_or_else(|error| Answer::new(error.status, error_body(call, &error)));
    let status = StatusCode::from_u16(answer.status).expect("statuses here have three digits");
    let mut reply = match &answer.body {
        Some(body) => Reply::json(status, body),
        None => Reply { status, ..Reply::default() },
    };
    let request_id = Some(format!("req-{}", new_id()));
    for (name, value) in [("x-openstack-request-id", request_id), ("x-subject-token", answer.token)]
    {
        if let Some(value) = value.and_then(|value| HeaderValue::try_from(value).ok()) {
            reply.headers.insert(name, value);
        }
    }
    reply
}

fn error_body(call: &Call, Error { status, message }: &Error) -> Value {
    let kind = match status {
        _ if call.path.starts_with("/network/") => {
            return json!({ "NeutronError": { "type": "", "message": message, "detail": "" } });
        }
        _ if call.path.starts_with("/identity/") => "error",
        401 => "error",
        400 => "badRequest",
        403 => "forbidden",
        404 => "itemNotFound",
        409 => "conflictingRequest",
        413 => "overLimit",
        501 => "notImplemented",
        _ => "computeFault",
    };
    json!({ kind: { "code": status, "message": message } })
}
