//! Reads a refusal, which every service words in its own way.

use ironbridge_core::http::Reply;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::Service;

/// The code of a service's own "this object does not exist".
pub const NOT_FOUND: &str = "404";
pub const CONFLICT: &str = "409";
/// A 404 from a proxy or for an unknown route, which says nothing about the object.
const NO_SUCH_ROUTE: &str = "no such route";

/// How the services' web frameworks start a 404 when no handler was reached.
const STOCK_PHRASES: [&str; 2] = ["The resource could not be found", "The requested URL was not"];
const LONGEST_REASON: usize = 2_000;

/// The error for a reply that is no success. Its code is the status, such as [`CONFLICT`].
pub fn refusal(service: Service, reply: &Reply) -> Error {
    let body = reply.json::<Json>().unwrap_or_default();
    // Glance has the message at the top; the others have it one level down, under varying names.
    let mut holders =
        [&body].into_iter().chain(body.as_object().into_iter().flat_map(|it| it.values()));
    let message = holders.find_map(|holder| holder["message"].as_str());
    let is_own = message.is_some_and(|text| !STOCK_PHRASES.iter().any(|it| text.starts_with(it)));

    let raw = String::from_utf8_lossy(&reply.body);
    let reason = plain_text(message.unwrap_or(&raw), message.is_none());
    let id = request_id(reply).map(|id| format!(" (request {id})")).unwrap_or_default();
    let (name, status) = (service.project(), reply.status);
    let error = reply.classify(Error::new(format!("{name} answered {status}{id}: {reason}")));
    match status.as_u16() {
        404 if !is_own => error.with_code(NO_SUCH_ROUTE).out_of_reach().next_step(
            "Check the endpoint, that the cloud has this feature, and that the login may use it.",
        ),
        403 => (error.with_code("403").out_of_reach())
            .next_step("Check the login's roles and the project's quota."),
        501 => error.with_code("501").out_of_reach(),
        _ => error.with_code(status.as_str()),
    }
}

pub fn request_id(reply: &Reply) -> Option<&str> {
    let names = ["x-openstack-request-id", "x-compute-request-id"];
    names.into_iter().find_map(|name| reply.headers.get(name)?.to_str().ok())
}

/// One line of bounded length. A proxy's page loses its tags.
fn plain_text(text: &str, is_page: bool) -> String {
    let text = text.replace("<br />", " ");
    let parts: Vec<_> = match is_page {
        true => text.split('<').map(|part| part.split_once('>').map_or(part, |it| it.1)).collect(),
        false => vec![&text],
    };
    let words: Vec<_> = parts.into_iter().flat_map(str::split_whitespace).collect();
    words.join(" ").chars().filter(|letter| !letter.is_control()).take(LONGEST_REASON).collect()
}

pub trait Refusal<T> {
    /// Turns the service's own not-found into `None`.
    fn unless_missing(self) -> Result<Option<T>>;
}

impl<T> Refusal<T> for Result<T> {
    fn unless_missing(self) -> Result<Option<T>> {
        match self {
            Err(error) if error.code() == Some(NOT_FOUND) => Ok(None),
            other => other.map(Some),
        }
    }
}
