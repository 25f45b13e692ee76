//! Plans for attributes that the cloud takes only along with some other change.

use ironbridge_core::{Draft, Value};

/// Plans no change for an existing object's attribute, whatever the configuration says.
pub fn keep(draft: &mut Draft, name: &str) {
    if !draft.prior.is_null() {
        draft.set(name, draft.prior[name].clone());
    }
}

/// As [`keep`], and tells a user who asks for another value `when` it would apply.
pub fn keep_and_explain(draft: &mut Draft, name: &str, when: &str) {
    if draft.changes(name) && draft.config[name].is_set() && draft.prior[name].is_set() {
        let summary = format!("{name} stays as it is");
        draft.warnings.warn(name.into(), summary, format!("A new value applies only {when}."));
    }
    keep(draft, name);
}

/// Plans that the cloud will give new values for these, unless the user does.
pub fn expect_new(draft: &mut Draft, names: &[&str]) {
    for &name in names {
        if draft.config[name].is_null() || draft.config[name].as_str() == Some("") {
            draft.set(name, Value::Unknown);
        }
    }
}

/// The IPv6 block of a VPC or subnet is fixed at the moment that IPv6 is turned on.
pub fn ipv6_block(draft: &mut Draft) {
    const BLOCK: &str = "ipv6_cidr_block";
    if !draft.changes("enable_ipv6") {
        keep_and_explain(draft, BLOCK, "when enable_ipv6 turns from false to true");
    } else if draft.planned()["enable_ipv6"] != Value::Bool(false) {
        expect_new(draft, &[BLOCK]);
    }
}
