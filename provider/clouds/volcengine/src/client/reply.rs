//! Reads the envelope of a reply, and the objects in it.

use heck::ToSnakeCase;
use ironbridge_core::http::Reply;
use ironbridge_core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::Value as Json;

/// The reply's `Result`. A refusal can come under any status, or beside one item of a bulk call.
pub fn result(action: &str, reply: &Reply) -> Result<Json> {
    let mut body = match reply.json::<Json>() {
        Ok(body) if body["ResponseMetadata"].is_object() => body,
        _ => {
            let (status, is_success) = (reply.status, reply.status.is_success());
            let error =
                Error::new(format!("{action} got a reply ({status}) that is not the API's."))
                    .next_step("Check the endpoint and any proxy.");
            return Err(if is_success { error.uncertain() } else { reply.classify(error) });
        }
    };
    let metadata = &body["ResponseMetadata"];
    let of_items = items(&body["Result"]["OperationDetails"]).iter().map(|item| &item["Error"]);
    let has_code = |error: &&Json| !text(&error["Code"]).is_empty();
    let refusal = [&metadata["Error"]].into_iter().chain(of_items).find(has_code);
    let request = text(&metadata["RequestId"]);
    match refusal {
        Some(error) => {
            let (code, message) = (text(&error["Code"]), text(&error["Message"]));
            let reason = format!("{action} failed with {code}: {message} (request {request})");
            Err(classify(code, reply.classify(Error::new(reason).with_code(code))))
        }
        None if reply.status.is_success() => Ok(body["Result"].take()),
        None => {
            let reason = format!("{action} failed with {} (request {request})", reply.status);
            Err(reply.classify(Error::new(reason)))
        }
    }
}

fn classify(code: &str, error: Error) -> Error {
    match code {
        "IdempotentProcessing" | "OperationDenied.ResourceLocked" | "RequestConflict" => {
            error.throttled()
        }
        // A network object is busy with somebody else's change.
        _ if code.ends_with("FlowLimitExceeded") || code.ends_with(".InvalidStatus") => {
            error.throttled()
        }
        "InternalError" | "InternalServiceError" | "InternalServiceTimeout" => error.uncertain(),
        "InvalidAccessKey" | "SignatureDoesNotMatch" => {
            error.next_step("Check access_key and secret_key.")
        }
        "AccessDenied" => error.out_of_reach(),
        "InvalidTimestamp" => error.next_step("Check this machine's clock."),
        _ => error,
    }
}

/// A string of a reply; empty if it is absent.
pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// A list of a reply. The API writes an empty one as null.
pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

/// Reads an object into a struct whose fields have the API's names in snake case.
pub fn parse<T: DeserializeOwned>(described: Json) -> Result<T> {
    serde_json::from_value(in_snake_case(described)).map_err(|error| {
        Error::new(format!("The API describes the object in an unexpected way: {error}."))
    })
}

fn in_snake_case(json: Json) -> Json {
    match json {
        Json::Array(all) => all.into_iter().map(in_snake_case).collect(),
        Json::Object(fields) => {
            let present = fields.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(name, value)| (name.to_snake_case(), in_snake_case(value))).collect()
        }
        plain => plain,
    }
}
