//! Plan-time errors for what Proxmox permits only to `root@pam`, by password or ticket. No
//! privilege can grant it, and root's API tokens do not count.

use ironbridge_core::Diagnostic;
use ironbridge_core::prelude::*;

use crate::client::Client;

/// The error at the attribute `path`. `action` completes "Proxmox lets only root@pam ...".
pub fn create_error(path: &str, action: &str) -> Diagnostic {
    create_error_with_alternative(path, action, "")
}

/// `alternative` is a sentence on how to do without root, or empty.
pub fn create_error_with_alternative(path: &str, action: &str, alternative: &str) -> Diagnostic {
    let advice = format!("Log in as root@pam with `username` and `password`. {alternative}");
    Error::new(format!(
        "Proxmox lets only root@pam {action}. No privilege grants that, and an API token does not \
         count even if it is root's."
    ))
    .at(path)
    .next_step(advice.trim_end())
    .diagnostic(format!("{} needs a login as root@pam", ironbridge_core::Path::from(path)))
}

/// Reports restrictions that every Proxmox VE 9.3 has. Earlier releases have them only with
/// certain package updates, so there the apply decides.
pub async fn report_since_9_3(
    client: &Client,
    call: &Call,
    errors: impl IntoIterator<Item = Diagnostic>,
    diagnostics: &mut Diagnostics,
) -> Result<()> {
    let errors = Vec::from_iter(errors);
    if !errors.is_empty() && !client.login.is_root() && client.get_release(call).await? >= [9, 3] {
        diagnostics.0.extend(errors);
    }
    Ok(())
}
