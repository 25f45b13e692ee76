//! Gets diagnostics to the user: warnings through the engine's log, errors as the call's status.

use std::sync::OnceLock;

use ironbridge_core::schema::Object;
use ironbridge_core::{Diagnostic, Diagnostics, Severity};
use prost::Message;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status};

use crate::names::property_path;
use crate::proto::engine_client::EngineClient;
use crate::proto::log_request::Severity as LogSeverity;
use crate::proto::{CheckFailure, ErrorResourceInitFailed, LogRequest, StatusDetails};
use crate::secrets::Marks;

/// The engine's log. It is dialled at the first warning.
#[derive(Default)]
pub struct EngineLog(OnceLock<Channel>);

impl EngineLog {
    pub fn attach(&self, address: &str) {
        if let Ok(endpoint) = Endpoint::from_shared(format!("http://{address}")) {
            self.0.get_or_init(|| endpoint.connect_lazy());
        }
    }

    async fn warn(&self, urn: &str, message: String) {
        let Some(channel) = self.0.get() else { return };
        let request =
            LogRequest { severity: LogSeverity::Warning.into(), message, urn: urn.to_owned() };
        // An engine that has gone has no use for the warning.
        let _ = EngineClient::new(channel.clone()).log(request).await;
    }
}

/// Reports on one call.
pub struct Report<'a> {
    pub log: &'a EngineLog,
    pub schema: &'a Object,
    /// Empty for an invoke.
    pub urn: &'a str,
    pub marks: Marks,
}

impl Report<'_> {
    /// Logs the warnings, and fails if there are errors.
    pub async fn finish(&self, diagnostics: Diagnostics) -> Result<(), Status> {
        let errors: Vec<_> =
            self.errors(diagnostics).await.iter().map(|each| self.text(each)).collect();
        if errors.is_empty() { Ok(()) } else { Err(Status::unknown(errors.join("\n\n"))) }
    }

    /// Logs the warnings, and returns the errors as failures of single properties.
    pub async fn failures(&self, diagnostics: Diagnostics) -> Vec<CheckFailure> {
        let failure = |error: Diagnostic| {
            let property = property_path(self.schema, &error.path);
            CheckFailure { reason: format!("Invalid {property}: {}", error.detail), property }
        };
        self.errors(diagnostics).await.into_iter().map(failure).collect()
    }

    async fn errors(&self, diagnostics: Diagnostics) -> Vec<Diagnostic> {
        let all = self.marks.mask(diagnostics).0.into_iter();
        let (warnings, errors): (Vec<_>, _) =
            all.partition(|each| each.severity == Severity::Warning);
        for warning in &warnings {
            self.log.warn(self.urn, self.text(warning)).await;
        }
        errors
    }

    fn text(&self, diagnostic: &Diagnostic) -> String {
        let mut text = diagnostic.summary.clone();
        if !diagnostic.path.0.is_empty() {
            text += &format!(" (at {})", property_path(self.schema, &diagnostic.path));
        }
        text += &format!(": {}", diagnostic.detail);
        if let (Some(id), Some(urn)) = (&diagnostic.import_id, Urn::parse(self.urn)) {
            let command = shlex::try_join(["pulumi", "import", urn.token, urn.name, id]);
            text += &format!("\n\n  {}", command.unwrap_or_default());
        }
        text
    }
}

/// A failure after which the engine still stores the resource, and updates it at the next `up`.
pub fn partial_failure(failure: &Status, resource: ErrorResourceInitFailed) -> Status {
    let message = failure.message().to_owned();
    let resource = ErrorResourceInitFailed { reasons: vec![message.clone()], ..resource };
    let detail = prost_types::Any {
        type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".to_owned(),
        value: resource.encode_to_vec(),
    };
    let details = StatusDetails {
        code: Code::Unknown.into(),
        message: message.clone(),
        details: vec![detail],
    };
    Status::with_details(Code::Unknown, message, details.encode_to_vec().into())
}

/// The parts that we need of `urn:pulumi:STACK::PROJECT::PARENT$TOKEN::NAME`.
pub struct Urn<'a> {
    pub token: &'a str,
    pub name: &'a str,
}

impl<'a> Urn<'a> {
    pub fn parse(urn: &'a str) -> Option<Self> {
        let mut parts = urn.splitn(4, "::").skip(2);
        Some(Self { token: parts.next()?.rsplit('$').next()?, name: parts.next()? })
    }
}
