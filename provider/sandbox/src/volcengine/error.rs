//! Refusals, in the API's terms.

use std::fmt::Display;

use http::StatusCode;

pub type Result<T> = std::result::Result<T, Refusal>;

pub struct Refusal {
    pub status: StatusCode,
    pub code: String,
    pub message: String,
}

impl Refusal {
    pub fn new(status: u16, code: impl Display, message: impl Display) -> Refusal {
        let status = StatusCode::from_u16(status).expect("an HTTP status has three digits");
        Refusal { status, code: code.to_string(), message: message.to_string() }
    }

    pub fn malformed(what: &str) -> Refusal {
        Refusal::new(400, format!("Invalid{what}.Malformed"), format!("The {what} is malformed."))
    }

    pub fn not_found(what: &str, id: &str) -> Refusal {
        Refusal::new(404, format!("Invalid{what}.NotFound"), format!("{id} does not exist."))
    }

    pub fn not_simulated(what: impl Display) -> Refusal {
        Refusal::new(501, "NotSimulated", format!("{what} is not simulated by the sandbox."))
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Refusal {
        Refusal::new(507, "SandboxFailure", format!("{error:#}"))
    }
}

/// Refuses with status 400 unless the condition holds.
pub fn require(holds: bool, code: &str, message: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Refusal::new(400, code, message)) }
}
