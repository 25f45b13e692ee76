//! What goes wrong, first as resource code sees it and then as the user does.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use crate::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A boxed future. A client returns it from the functions that every request passes through, or
/// the compiler examines their whole call tree again for each resource, which takes minutes.
pub type Pending<'a, T> = std::pin::Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// What a failure says about the request, and so whether it may be sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Nature {
    Final,
    /// Nothing was done, and the trouble may pass.
    Transient,
    /// Nothing was done, and the cloud asked for patience.
    Throttled,
    /// The cloud may or may not have done it.
    Uncertain,
}

/// Why an operation failed. The life cycle adds what was being done to which object.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    nature: Nature,
    reason: String,
    code: Option<String>,
    status: Option<u16>,
    invalid_parameters: BTreeMap<String, String>,
    retry_after: Option<Duration>,
    path: Path,
    next_step: Option<String>,
    import_id: Option<String>,
    is_beyond_repair: bool,
    is_out_of_reach: bool,
}

impl Error {
    /// A failure that trying again will not cure.
    pub fn new(reason: impl fmt::Display) -> Self {
        Self(Box::new(Details {
            nature: Nature::Final,
            reason: reason.to_string(),
            code: None,
            status: None,
            invalid_parameters: BTreeMap::new(),
            retry_after: None,
            path: Path::default(),
            next_step: None,
            import_id: None,
            is_beyond_repair: false,
            is_out_of_reach: false,
        }))
    }

    /// Nothing was done, so a few more tries are safe.
    pub fn transient(self) -> Self {
        self.with(|details| details.nature = Nature::Transient)
    }

    /// Nothing was done and the cloud is busy: worth trying until the operation times out.
    pub fn throttled(self) -> Self {
        self.with(|details| details.nature = Nature::Throttled)
    }

    /// The request may have been carried out.
    pub fn uncertain(self) -> Self {
        self.with(|details| details.nature = Nature::Uncertain)
    }

    /// The matter is settled: there is no doubt left, and nothing to gain by trying again.
    pub fn certain(self) -> Self {
        self.with(|details| details.nature = Nature::Final)
    }

    pub fn retry_after(self, delay: Option<Duration>) -> Self {
        self.with(|details| details.retry_after = delay)
    }

    /// The cloud's own name for this failure, for resource code to match on.
    pub fn with_code(self, code: impl Into<String>) -> Self {
        self.with(|details| details.code = Some(code.into()))
    }

    /// The HTTP status of the response that reported this failure.
    pub fn with_status(self, status: u16) -> Self {
        self.with(|details| details.status = Some(status))
    }

    /// The request parameters that the API rejected, each with its message.
    pub fn with_invalid_parameters(self, parameters: BTreeMap<String, String>) -> Self {
        self.with(|details| details.invalid_parameters = parameters)
    }

    /// The attribute at fault, such as `"nodes"` or `"disk.0.size"`.
    pub fn at(self, path: impl Into<Path>) -> Self {
        self.with(|details| details.path = path.into())
    }

    /// What the user can do about it, as a full sentence.
    pub fn next_step(self, advice: impl Into<String>) -> Self {
        self.with(|details| details.next_step = Some(advice.into()))
    }

    /// The object exists outside state; each engine shows its own command to import it.
    pub fn importable_as(self, import_id: impl Into<String>) -> Self {
        self.with(|details| details.import_id = Some(import_id.into()))
    }

    /// The cloud has given the object up. If it is a new one, the next apply replaces it, also
    /// under Pulumi, which would otherwise try to finish it for ever.
    pub fn beyond_repair(self) -> Self {
        self.with(|details| details.is_beyond_repair = true)
    }

    /// The login is good, but it may not do this, or this cloud has no such service. An import of
    /// a whole estate skips what fails so, and stops at any other failure.
    pub fn out_of_reach(self) -> Self {
        self.with(|details| details.is_out_of_reach = true)
    }

    /// Hides secrets that the life cycle cannot know of, such as a session's keys.
    pub fn masking<S: AsRef<str>>(self, secrets: impl IntoIterator<Item = S>) -> Self {
        let mut shown = Diagnostics::from(Self::new(&self).diagnostic(""));
        shown.mask(secrets);
        self.with(|details| details.reason = shown.0.remove(0).detail)
    }

    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    pub fn invalid_parameters(&self) -> &BTreeMap<String, String> {
        &self.0.invalid_parameters
    }

    pub fn is_uncertain(&self) -> bool {
        self.0.nature == Nature::Uncertain
    }

    pub fn is_out_of_reach(&self) -> bool {
        self.0.is_out_of_reach
    }

    pub(crate) fn is_beyond_repair(&self) -> bool {
        self.0.is_beyond_repair
    }

    pub(crate) fn import_id(&self) -> Option<&str> {
        self.0.import_id.as_deref()
    }

    pub(crate) fn nature(&self) -> Nature {
        self.0.nature
    }

    pub(crate) fn asked_delay(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The error as the user sees it, under a summary such as "Cannot create HA rule 'web'".
    pub fn diagnostic(self, summary: impl Into<String>) -> Diagnostic {
        let Details { reason, path, next_step, import_id, .. } = *self.0;
        let detail = match next_step {
            Some(advice) => format!("{reason}\n\n{advice}"),
            None => reason,
        };
        Diagnostic { severity: Severity::Error, summary: summary.into(), detail, path, import_id }
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(&mut self.0);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.reason)
    }
}

impl std::error::Error for Error {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    /// Empty when no single attribute is at fault.
    pub path: Path,
    /// Set when importing the object under this id is the way out.
    pub import_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Refuses an attribute's value. `reason` completes a sentence about it: "must be set".
    pub fn refuse(&mut self, path: impl Into<Path>, reason: impl fmt::Display) {
        let path = path.into();
        let summary = format!("Invalid {path}");
        self.0.push(Error::new(format!("It {reason}.")).at(path).diagnostic(summary));
    }

    pub fn warn(&mut self, path: Path, summary: impl Into<String>, detail: impl fmt::Display) {
        let diagnostic = Error::new(detail).at(path).diagnostic(summary);
        self.0.push(Diagnostic { severity: Severity::Warning, ..diagnostic });
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Masks secrets, which clouds like to quote back in their refusals.
    pub fn mask<S: AsRef<str>>(&mut self, secrets: impl IntoIterator<Item = S>) {
        // Masking a one-letter password would garble every word, and give the letter away.
        const SHORTEST: usize = 4;
        if self.0.is_empty() {
            return;
        }
        let mut spellings = Vec::new();
        for secret in secrets.into_iter().filter(|secret| secret.as_ref().len() >= SHORTEST) {
            let secret = secret.as_ref();
            let in_form = String::from_iter(form_urlencoded::byte_serialize(secret.as_bytes()));
            spellings.extend([secret.to_owned(), secret.escape_debug().to_string()]);
            spellings.extend([in_form.replace('+', "%20"), in_form]);
        }
        // Longest first, or a secret that contains another would be left half visible.
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        for Diagnostic { summary, detail, import_id, .. } in &mut self.0 {
            for text in [summary, detail].into_iter().chain(import_id) {
                for spelling in &spellings {
                    *text = text.replace(spelling, "[secret]");
                }
            }
        }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|each| writeln!(f, "{}: {}", each.summary, each.detail))
    }
}

impl std::error::Error for Diagnostics {}
