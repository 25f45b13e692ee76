//! Proxmox's HTTP server: what it accepts, how it decodes parameters, and how it replies.

use std::collections::BTreeMap;

use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::error::{Error, Result};
use crate::server::{Call, Reply};

/// Parameters before validation. A name that was sent several times has several values.
pub type Sent = BTreeMap<String, Vec<String>>;

fn not_implemented(message: impl Into<String>) -> Error {
    Error::Http(StatusCode::NOT_IMPLEMENTED, message.into())
}

/// Checks the request's head, and returns its path below `/api2/json`.
pub fn api_path(call: &Call) -> Result<&str> {
    if !matches!(call.method, Method::GET | Method::POST | Method::PUT | Method::DELETE) {
        return Err(not_implemented(format!("method '{}' not available", call.method)));
    }
    if call.header("transfer-encoding").is_some() {
        return Err(not_implemented("chunked transfer encoding not supported"));
    }
    let path = call.path.strip_prefix("/api2/json");
    path.filter(|path| path.is_empty() || path.starts_with('/'))
        .ok_or_else(|| Error::not_simulated(&format!("'{}', outside /api2/json,", call.path)))
}

/// The parameters of the body and of the query, which wins.
pub fn decode_params(call: &Call) -> Result<Sent> {
    let multipart = call.header("content-type").filter(|it| it.starts_with("multipart/form-data"));
    if let Some((_, boundary)) = multipart.and_then(|kind| kind.split_once("boundary=")) {
        return super::storage::decode_upload(call, boundary);
    }
    let mut sent = match call.body.as_deref() {
        Some([]) => Sent::new(),
        _ if !matches!(call.method, Method::POST | Method::PUT) => {
            return Err(not_implemented(format!(
                "Unexpected content for method '{}'",
                call.method
            )));
        }
        None => return Err(not_implemented("for data too large")),
        Some(body) => decode_body(call.header("content-type").unwrap_or_default(), body)?,
    };
    sent.extend(decode_form(&call.query));
    // The web interface adds this to defeat caches, so every route takes it.
    sent.remove("_dc");
    Ok(sent)
}

fn decode_body(content_type: &str, body: &[u8]) -> Result<Sent> {
    match content_type.split([';', ',']).next().unwrap_or_default().trim() {
        "" | "application/x-www-form-urlencoded" => Ok(decode_form(&String::from_utf8_lossy(body))),
        "application/json" => {
            let object: Map<String, Value> = serde_json::from_slice(body)
                .map_err(|error| not_implemented(format!("malformed JSON string: {error}")))?;
            let values = object.into_iter().map(|(name, value)| (name, json_as_texts(value)));
            Ok(values.filter(|(_, texts)| !texts.is_empty()).collect())
        }
        _ => Err(Error::Http(
            StatusCode::VARIANT_ALSO_NEGOTIATES,
            format!("upload 'Content-Type '{content_type}' not implemented"),
        )),
    }
}

/// Unlike a standard decoder, Proxmox also splits at `;`, and cuts a value at its first `=`.
fn decode_form(form: &str) -> Sent {
    let decode =
        |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let mut sent = Sent::new();
    for pair in form.split(['&', ';']) {
        let mut parts = pair.split('=').map(decode);
        if let (Some(name), Some(value)) = (parts.next(), parts.next()) {
            sent.entry(name).or_default().push(value);
        }
    }
    sent
}

fn json_as_texts(value: Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Bool(flag) => vec![u8::from(flag).to_string()],
        Value::String(text) => vec![text],
        Value::Array(items) => items.into_iter().flat_map(json_as_texts).collect(),
        other => vec![other.to_string()],
    }
}

pub fn reply(result: Result<Value>) -> Reply {
    match result {
        Ok(data) => {
            let body = Value::Object(Map::from_iter([("data".to_owned(), data)]));
            Reply::json(StatusCode::OK, &body)
        }
        Err(Error::Failed(message)) => {
            api_error(StatusCode::INTERNAL_SERVER_ERROR, &format!("{message}\n"), None)
        }
        Err(Error::Parameters(errors)) => {
            let message = "Parameter verification failed.\n";
            api_error(StatusCode::BAD_REQUEST, message, Some(json!(errors)))
        }
        Err(Error::AfterCommit(error)) => reply(Err(*error)),
        Err(Error::Status(status, message)) => api_error(status, &message, None),
        Err(Error::Http(status, message)) => Reply {
            status,
            reason: Some(message.clone()),
            body: message.into(),
            ..Reply::default()
        },
        Err(Error::Unauthenticated(reason)) => Reply {
            status: StatusCode::UNAUTHORIZED,
            reason: Some(reason.to_owned()),
            ..Reply::default()
        },
    }
}

fn api_error(status: StatusCode, message: &str, errors: Option<Value>) -> Reply {
    let mut body = json!({ "data": null, "message": message });
    if let Some(errors) = errors {
        body["errors"] = errors;
    }
    Reply { reason: message.lines().next().map(str::to_owned), ..Reply::json(status, &body) }
}
