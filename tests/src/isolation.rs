//! Runs programs that call outside hosts where there is no network but loopback.

use std::process::{Command, Stdio};
use std::sync::LazyLock;

use ironbridge_core::Cloud;

use crate::programs;

/// The clouds whose upstream provider is known to call nothing but its endpoint.
const WELL_BEHAVED_PEERS: [&str; 2] = ["proxmox", "openstack"];
const IS_INSIDE: &str = "IRONBRIDGE_LOOPBACK_ONLY";

pub fn is_needed_for_peer(cloud: &Cloud) -> bool {
    !WELL_BEHAVED_PEERS.contains(&cloud.name)
}

/// Whether this process was started by [`this_program`].
pub fn is_in_force() -> bool {
    programs::is_on(IS_INSIDE)
}

/// Whether this user may have such a network. It takes Linux, `unshare` and `ip`, and for anyone
/// but root also user namespaces.
pub fn is_possible() -> bool {
    static IS_POSSIBLE: LazyLock<bool> = LazyLock::new(|| {
        let status = launcher().arg("true").stderr(Stdio::null()).status();
        status.is_ok_and(|status| status.success())
    });
    is_in_force() || *IS_POSSIBLE
}

/// The running program once more. Its sandbox, engines and providers share the new network.
pub fn this_program() -> Command {
    let mut command = launcher();
    command.arg(std::env::current_exe().expect("the running program has a path"));
    command.env(IS_INSIDE, "1");
    command
}

/// Makes calls to outside hosts fail at once, by a proxy on a port that is closed in our network.
/// Google's provider would otherwise retry a failed name lookup for five minutes.
pub(crate) fn variables() -> impl Iterator<Item = (&'static str, &'static str)> {
    let variables = [("HTTPS_PROXY", "http://127.0.0.1:1"), ("NO_PROXY", "127.0.0.1,localhost")];
    variables.into_iter().filter(|_| is_in_force())
}

fn launcher() -> Command {
    let mut command = Command::new("unshare");
    if !rustix::process::geteuid().is_root() {
        command.arg("--map-root-user");
    }
    // Most users' PATH lacks the folders that hold `ip`.
    let script = r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@""#;
    command.args(["--net", "sh", "-c", script, "sh"]);
    command
}
