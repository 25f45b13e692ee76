//! The ways in which Proxmox refuses a request.

use std::collections::BTreeMap;

use http::StatusCode;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// Nearly every failure, not-found included: 500 with a message.
    Failed(String),
    /// 400, with a complaint for each parameter.
    Parameters(BTreeMap<String, String>),
    /// Another status from the API, with its message exactly as sent.
    Status(StatusCode, String),
    /// From the HTTP server in front of the API, which answers in plain text.
    Http(StatusCode, String),
    /// 401 with this reason phrase and no body.
    Unauthenticated(&'static str),
    /// A failure in the last step of a change, whose earlier steps are saved.
    AfterCommit(Box<Error>),
}

/// Returns [`Error::Failed`] with a formatted message.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::proxmox::error::Error::Failed(format!($($message)+)))
    };
}
pub(super) use fail;

impl Error {
    /// For what Proxmox does, or may do, and the sandbox does not.
    pub fn not_simulated(what: &str) -> Error {
        let message = format!("{what} is not simulated by the Ironbridge sandbox");
        Error::Status(StatusCode::NOT_IMPLEMENTED, message)
    }

    /// 400, for one parameter.
    pub fn parameter(name: &str, complaint: impl Into<String>) -> Error {
        Error::Parameters([(name.to_owned(), complaint.into())].into())
    }

    /// Marks the change that returns this error as saved, not rolled back.
    pub fn after_commit(self) -> Error {
        match self {
            Error::AfterCommit(_) => self,
            other => Error::AfterCommit(Box::new(other)),
        }
    }

    pub fn is_after_commit(&self) -> bool {
        matches!(self, Error::AfterCommit(_))
    }

    /// The error in one line, as a task ends with it.
    pub fn text(&self) -> String {
        match self {
            Error::Failed(text) | Error::Http(_, text) => text.clone(),
            Error::Status(status, text) => format!("{} {}", status.as_u16(), text.trim_end()),
            Error::Unauthenticated(text) => (*text).to_owned(),
            Error::AfterCommit(error) => error.text(),
            Error::Parameters(errors) => {
                let each = errors.iter().map(|(name, why)| format!(" {name}: {}", why.trim()));
                format!("400 Parameter verification failed.{}", String::from_iter(each))
            }
        }
    }

    /// Puts what was being done in front of a failure's message.
    pub fn within(self, action: &str) -> Error {
        match self {
            Error::Failed(message) if !action.is_empty() => {
                Error::Failed(format!("{action}: {message}"))
            }
            other => other,
        }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Error {
        Error::Failed(format!("{error:#}"))
    }
}
