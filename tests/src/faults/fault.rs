//! What can go wrong with a request, and what may come of it.

use ironbridge_sandbox::TASK_FAILURE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The connection closes before the cloud has the request.
    Dropped,
    /// The cloud acts, and the connection closes with no reply.
    LostReply,
    /// 429 with `Retry-After`.
    Throttled,
    /// This status, and the cloud does nothing.
    Before(u16),
    /// This status, though the cloud has acted.
    After(u16),
    /// The cloud no longer takes the login that the request carries.
    ExpiredLogin,
    /// A proxy's HTML page with this status.
    Page(u16),
    /// The connection closes halfway through the reply's body.
    CutConnection,
    /// Half of the reply's body arrives as if it were all.
    CutBody,
    /// The cloud acts, and no reply ever comes.
    Stall,
    /// The task or operation that the request starts fails.
    FailedTask,
    /// The user presses Ctrl-C while the request is under way.
    Interrupt,
}

impl Fault {
    pub const ALL: [Self; 19] = [
        Self::Dropped,
        Self::LostReply,
        Self::Throttled,
        Self::Before(500),
        Self::Before(503),
        Self::Before(504),
        Self::After(500),
        Self::After(503),
        Self::After(504),
        Self::Before(401),
        Self::Before(403),
        Self::ExpiredLogin,
        Self::Page(502),
        Self::Page(404),
        Self::CutConnection,
        Self::CutBody,
        Self::Stall,
        Self::FailedTask,
        Self::Interrupt,
    ];

    /// Such as `before_503`.
    pub fn name(self) -> String {
        heck::AsSnakeCase(format!("{self:?}")).to_string()
    }

    /// For a fault that an operation need not ride out, the words of which its error must have one.
    pub fn causes(self) -> Option<&'static [&'static str]> {
        match self {
            Self::Before(401) => Some(&["401", "token", "login"]),
            Self::Before(403) => Some(&["403"]),
            Self::Page(404) => Some(&["404"]),
            Self::FailedTask => Some(&[TASK_FAILURE, "ERROR", "Cinder says"]),
            Self::Interrupt => Some(&["Interrupted"]),
            _ => None,
        }
    }

    /// Whether the cloud carries the request out.
    pub fn reaches_cloud(self) -> bool {
        !matches!(self, Self::Dropped | Self::Throttled | Self::Before(_) | Self::Page(_))
    }
}
