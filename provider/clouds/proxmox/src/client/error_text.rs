//! Every decision that reads the text of a Proxmox error.
//!
//! The wording changes between versions, so a status, a parameter name or a second request decides
//! wherever one can. Each function here says why none can, and what happens to a message that it
//! does not recognize: never the loss of an object from state, and never a destructive request.
//! The messages are the same in Proxmox VE 8, 9.2 and 9.3 unless a function says otherwise.

use ironbridge_core::Error;

/// Whether a request or task timed out on a cluster or file lock.
///
/// It has status 500 like any other failure, and no request reports who holds such a lock.
/// Unrecognized: the operation fails without a retry.
pub fn is_lock_timeout(message: &str) -> bool {
    message.ends_with("got lock request timeout")
        || (message.contains("can't lock file") && message.ends_with("got timeout"))
}

/// Whether a network reload failed because another `ifreload` is running.
///
/// The task's exit status is the only place that has the command's exit code.
/// Unrecognized: the operation fails without a retry.
pub fn is_reload_busy(error: &Error) -> bool {
    get_message(error).ends_with("exit code 89")
}

/// Whether `cluster/nextid` rejected an id that no guest has, because the `next-id` datacenter
/// option forbids it. Only 9.3 has this check.
///
/// An id in use is rejected with the same status and parameter, and reading that option needs
/// `Sys.Audit` on `/`. Unrecognized: the id counts as in use.
pub fn is_id_forbidden_by_policy(error: &Error) -> bool {
    let message = error.invalid_parameters().get("vmid").map_or("", String::as_str);
    message.contains("was used before") || message.contains("next-id range")
}

/// Whether a guest could not join a pool because it is in that pool.
///
/// Without `Pool.Audit`, no request shows a pool's members or a guest's pool.
/// Unrecognized: the operation fails with an error that names that privilege.
pub fn is_already_pool_member(error: &Error) -> bool {
    get_message(error).ends_with("is already a pool member")
}

/// Why the VM option `key` was not hot-plugged, if `error` reports that option.
///
/// A response has a message for each parameter, but a task joins them in its exit status.
/// Unrecognized: the pending changes are reverted and the update fails.
pub fn get_hotplug_failure<'a>(error: &'a Error, key: &str) -> Option<&'a str> {
    const MARKER: &str = ": hotplug problem";
    if let Some(message) = error.invalid_parameters().get(key) {
        return Some(message);
    }
    let (_, rest) = get_message(error).split_once(&format!(" {key}{MARKER}"))?;
    rest.split(MARKER).next()
}

/// Whether replacing a device of a running VM failed because the old device was not unplugged.
///
/// A failure to plug the new device has the same status, parameter and pending change.
/// Unrecognized: the pending changes are reverted and the update fails.
pub fn is_unplug_failure(hotplug_failure: &str) -> bool {
    hotplug_failure.contains("hot-unplugging") || hotplug_failure.contains("can't unplug")
}

/// Whether the server at a download's URL rejected the method HEAD, as signed links do.
///
/// Proxmox reports that server's status only inside its own message.
/// Unrecognized: the operation fails before any file is changed.
pub fn is_head_rejected(error: &Error) -> bool {
    let status = get_message(error).strip_prefix("invalid server response: '").unwrap_or_default();
    ["403", "405", "501"].iter().any(|rejection| status.starts_with(rejection))
}

/// Whether reading a file that its storage does not list failed because it has no bytes.
///
/// A missing file has the same status. Unrecognized: the storage's list decides.
pub fn is_empty_volume(error: &Error) -> bool {
    get_message(error).ends_with("has size zero")
}

/// Whether a file's name has no extension that its content type allows.
///
/// A missing file has the same status. Unrecognized: the storage's list decides.
pub fn is_invalid_volume_name(error: &Error) -> bool {
    get_message(error).starts_with("unable to parse directory volume name")
}

fn get_message(error: &Error) -> &str {
    error.code().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_error(message: &str) -> Error {
        Error::new(message).with_code(message)
    }

    fn create_parameter_error(name: &str, message: &str) -> Error {
        let parameters = [(name.to_owned(), message.to_owned())];
        create_error("Parameter verification failed.").with_invalid_parameters(parameters.into())
    }

    #[test]
    fn each_function_recognizes_its_message_and_no_other() {
        type Predicate = fn(&Error) -> bool;
        let is_lock: Predicate = |error| is_lock_timeout(get_message(error));
        let cases: [(Predicate, &str); 6] = [
            (is_lock, "cfs-lock 'domain-ha' error: got lock request timeout"),
            (is_reload_busy, "command 'ifreload -a' failed: exit code 89"),
            (is_already_pool_member, "update pools failed: VM 300 is already a pool member"),
            (is_head_rejected, "invalid server response: '405 Method Not Allowed'"),
            (is_empty_volume, "volume 'local:snippets/a.yaml' has size zero"),
            (is_invalid_volume_name, "unable to parse directory volume name 'iso/a.txt'"),
        ];
        for (index, (predicate, _)) in cases.iter().enumerate() {
            for (message_index, (_, message)) in cases.iter().enumerate() {
                assert_eq!(predicate(&create_error(message)), index == message_index, "{message}");
            }
        }
        assert!(is_lock_timeout("can't lock file '/run/lock/lock-100.conf' - got timeout"));
        assert!(!is_lock_timeout("command 'qemu-img' failed: got timeout"));
        assert!(!is_head_rejected(&create_error("invalid server response: '404 Not Found'")));
    }

    #[test]
    fn only_a_policy_message_means_that_a_rejected_id_has_no_guest() {
        for (message, expected) in [
            ("VM 107 already exists", false),
            ("guest ID 107 is already in use", false),
            ("guest ID 107 was used before", true),
            ("guest ID 107 is below the lower boundary 200 of the next-id range", true),
        ] {
            let error = create_parameter_error("vmid", message);
            assert_eq!(is_id_forbidden_by_policy(&error), expected, "{message}");
        }
    }

    #[test]
    fn a_task_exit_status_is_split_by_option() {
        let error = create_error(
            "400 Parameter verification failed. net1: hotplug problem - bridge 'x' does not exist \
             net10: hotplug problem - error on hot-unplugging device 'net10' - still busy in guest?",
        );
        let classify = |key| get_hotplug_failure(&error, key).map(is_unplug_failure);
        assert_eq!(["net1", "net10", "net0"].map(classify), [Some(false), Some(true), None]);
    }
}
