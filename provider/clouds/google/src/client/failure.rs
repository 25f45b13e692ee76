//! Google's refusals and failed operations, as errors.

use ironbridge_core::Error;
use ironbridge_core::http::Reply;
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::Value as Json;

use crate::wire::items;

pub const NOT_FOUND: &str = "NOT_FOUND";
pub const ALREADY_EXISTS: &str = "ALREADY_EXISTS";
pub const PERMISSION_DENIED: &str = "PERMISSION_DENIED";
/// The etag is stale, or another operation is running on the object.
const ABORTED: &str = "ABORTED";

/// Only Google's own error document gives a code, so a proxy's 404 never means "gone".
pub fn of_reply(reply: &Reply, sent: &HeaderMap) -> Error {
    let body: Json = reply.json().unwrap_or_default();
    let Some(code) = body["error"]["status"].as_str() else {
        let error = Error::new(format!("The server answered {} and gave no reason.", reply.status));
        return reply.classify(error.next_step("Check the endpoint, and any proxy on the way."));
    };
    let mut reason = format!("Google answered {code}: {}", describe(&body["error"]));
    let bearer = sent.get(AUTHORIZATION).and_then(|header| header.to_str().ok());
    if let Some((_, token)) = bearer.and_then(|bearer| bearer.split_once(' ')) {
        reason = reason.replace(token, "[secret]");
    }
    let error = reply.classify(Error::new(reason).with_code(code));
    match code {
        ABORTED => error.throttled(),
        "UNAUTHENTICATED" => error.next_step(
            "Check the credentials. An access token lasts about an hour and is not renewed.",
        ),
        PERMISSION_DENIED => error.out_of_reach().next_step(
            "Check the project, that gkeonprem.googleapis.com is enabled, and the account's roles.",
        ),
        _ => error,
    }
}

/// The message of a `google.rpc.Status`, then a line for each preflight finding and faulty field.
pub fn describe(status: &Json) -> String {
    let line = |entry: &Json, keys: &[&str]| {
        let parts = keys.iter().filter_map(|key| entry[key].as_str());
        format!("\n- {}", parts.collect::<Vec<_>>().join(": "))
    };
    let mut text = status["message"].as_str().unwrap_or("no reason was given").to_owned();
    for detail in items(&status["details"]) {
        for finding in items(&detail["validationCheck"]["status"]["result"]) {
            text += &line(finding, &["state", "category", "description", "reason", "details"]);
        }
        for violation in items(&detail["fieldViolations"]) {
            text += &line(violation, &["field", "description"]);
        }
        if let Some(id) = detail["requestId"].as_str() {
            text += &format!("\nRequest id: {id}");
        }
    }
    text
}
