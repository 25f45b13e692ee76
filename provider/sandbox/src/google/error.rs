//! Refusals, in the form that all of Google's APIs share.

use http::StatusCode;
use serde_json::{Value, json};

pub type Result<T> = std::result::Result<T, Error>;

pub struct Error {
    pub http: StatusCode,
    status: &'static str,
    message: String,
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Error {
        Error::new(StatusCode::BAD_REQUEST, "INVALID_ARGUMENT", message)
    }

    pub fn precondition(message: impl Into<String>) -> Error {
        Error::new(StatusCode::BAD_REQUEST, "FAILED_PRECONDITION", message)
    }

    pub fn unauthenticated() -> Error {
        let message = "Request had invalid authentication credentials.";
        Error::new(StatusCode::UNAUTHORIZED, "UNAUTHENTICATED", message)
    }

    pub fn not_found(name: &str) -> Error {
        Error::new(StatusCode::NOT_FOUND, "NOT_FOUND", format!("Resource '{name}' was not found"))
    }

    pub fn already_exists(name: &str) -> Error {
        let message = format!("Resource '{name}' already exists");
        Error::new(StatusCode::CONFLICT, "ALREADY_EXISTS", message)
    }

    pub fn aborted(message: impl Into<String>) -> Error {
        Error::new(StatusCode::CONFLICT, "ABORTED", message)
    }

    pub fn not_simulated(what: &str) -> Error {
        Error::new(StatusCode::NOT_IMPLEMENTED, "UNIMPLEMENTED", format!("{what} is not simulated"))
    }

    pub fn to_json(&self) -> Value {
        let code = self.http.as_u16();
        json!({ "error": { "code": code, "message": self.message, "status": self.status } })
    }

    fn new(http: StatusCode, status: &'static str, message: impl Into<String>) -> Error {
        Error { http, status, message: message.into() }
    }
}

/// The sandbox's own trouble, such as a full disk.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::new(StatusCode::INTERNAL_SERVER_ERROR, "INTERNAL", format!("{error:#}"))
    }
}
