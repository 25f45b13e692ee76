//! Reads Proxmox's replies, most of whose failures are a 500 with a sentence.

use std::collections::BTreeMap;

use ironbridge_core::http::Reply;
use ironbridge_core::prelude::*;
use serde::de::DeserializeOwned;

use super::error_text::is_lock_timeout;

/// The code of the error for a path that this version of Proxmox does not have.
pub const NO_SUCH_ROUTE: &str = "no such route";
/// A failed task is reported by a successful poll, and is the only error that has this status.
pub(super) const TASK_FAILURE_STATUS: u16 = 200;

#[derive(Deserialize)]
struct Success<T> {
    data: T,
}

#[derive(Default, Deserialize)]
struct Failure {
    message: Option<String>,
    /// By parameter.
    errors: Option<BTreeMap<String, String>>,
}

/// The reply's data. For a refusal by Proxmox itself, the error's code is its whole message.
pub fn data<T: DeserializeOwned>(reply: &Reply) -> Result<T> {
    if reply.status.is_success() {
        return reply.json().map(|success: Success<T>| success.data);
    }
    let failure: Failure = reply.json().unwrap_or_default();
    // Older servers say it only in the status line, which then holds just the first line.
    let message = failure.message.as_deref().unwrap_or(&reply.reason).trim();
    let details =
        failure.errors.iter().flatten().map(|(name, why)| format!("\n{name}: {}", why.trim()));
    let status = reply.status.as_u16();
    let error =
        Error::new(format!("Proxmox answered {status}: {message}{}", String::from_iter(details)));
    let parameters = (failure.errors.iter().flatten())
        .map(|(name, message)| (strip_variant(name).to_owned(), message.trim().to_owned()));
    let error = error.with_status(status).with_invalid_parameters(parameters.collect());
    let is_from_proxmox = Some(message) != reply.status.canonical_reason();
    Err(match status {
        500 if is_lock_timeout(message) => error.throttled(),
        400 | 500 if is_from_proxmox => error.with_code(message),
        403 => error
            .out_of_reach()
            .next_step("Grant that privilege to the user, and to the token if it has its own."),
        501 => error.out_of_reach().with_code(NO_SUCH_ROUTE),
        // The node's proxy could not reach its daemon, or lost it halfway.
        595 => error.transient(),
        596 | 597 => error.uncertain(),
        _ => reply.classify(error),
    })
}

/// 9.3 prefixes some parameter names with their variant, as in `oneOf[node-affinity].nodes`.
fn strip_variant(name: &str) -> &str {
    name.rsplit("].").next().unwrap_or(name)
}

/// Classifies an error of the client without reading its text.
pub trait ApiError {
    /// Whether Proxmox rejected the request with 400 or 500, after its permission check passed.
    fn is_rejection(&self) -> bool;

    fn is_forbidden(&self) -> bool;

    /// Whether a task ended with an error. A failure to poll it is not one: it may still run.
    fn is_task_failure(&self) -> bool;

    fn has_invalid_parameter(&self, name: &str) -> bool;
}

impl ApiError for Error {
    fn is_rejection(&self) -> bool {
        self.code().is_some() && matches!(self.status(), Some(400 | 500))
    }

    fn is_forbidden(&self) -> bool {
        self.status() == Some(403)
    }

    fn is_task_failure(&self) -> bool {
        self.status() == Some(TASK_FAILURE_STATUS)
    }

    fn has_invalid_parameter(&self, name: &str) -> bool {
        self.invalid_parameters().contains_key(name)
    }
}
