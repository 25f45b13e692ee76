//! Many of an instance's attributes mean something only along with another, or with its change.

use ironbridge_core::{Diagnostics, Draft, Value};

use super::PREPAID;
use super::parts::is_bare_metal;
use crate::planning::{expect_new, keep, keep_and_explain};

pub fn validate(config: &Value, problems: &mut Diagnostics) {
    let is_prepaid = config["instance_charge_type"].as_str() == Some(PREPAID);
    if is_prepaid && config["period"].as_i64().is_some_and(|months| months < 1) {
        problems.refuse("period", "must be at least 1 for a PrePaid instance");
    }
}

pub fn adjust(draft: &mut Draft) {
    billing(draft);
    keep_and_explain(draft, "install_run_command_agent", "when the instance is created");
    if draft.changes("image_id") {
        let outputs = ["os_name", "os_type", "key_pair_id", "system_volume_id", "volume_ids"];
        expect_new(draft, &outputs);
        // The cloud starts the instance once the system is installed.
        expect_new(draft, &["status", "stopped_mode"]);
    } else {
        keep_and_explain(draft, "key_pair_name", "together with a change of image_id");
        keep(draft, "keep_image_credential");
    }
    if draft.changes("instance_type") {
        expect_new(draft, &["cpus", "memory_size", "is_gpu", "gpu_devices"]);
    }
    if draft.changes("deployment_set_id") {
        let set = draft.planned()["deployment_set_id"].clone();
        draft.set("deployment_set_id_computed", if set.is_null() { "".into() } else { set });
    }
    if !draft.planned()["instance_type"].as_str().is_some_and(is_bare_metal) {
        keep(draft, "cpu_options");
    }
}

fn billing(draft: &mut Draft) {
    let may_be = |value: &Value, wanted| value.is_unknown() || value.as_str() == Some(wanted);
    // Left to the cloud, a new instance is paid by use.
    let is_left_out = draft.prior.is_null() && draft.config["instance_charge_type"].is_zero();
    let is_prepaid = !is_left_out && may_be(&draft.planned()["instance_charge_type"], PREPAID);
    let is_converted = draft.changes("instance_charge_type");

    if !is_converted {
        keep(draft, "include_data_volumes");
    }
    if !is_prepaid {
        for name in ["period", "auto_renew", "auto_renew_period"] {
            keep(draft, name);
        }
    } else if !is_converted {
        for name in ["auto_renew", "auto_renew_period"] {
            keep_and_explain(draft, name, "when the instance becomes PrePaid");
        }
        // Each automatic renewal lengthens the subscription beyond what was written.
        let months = [draft.planned(), draft.prior].map(|it| it["period"].as_i64());
        let is_fulfilled = matches!(months, [Some(wanted), Some(paid)] if wanted < paid);
        // Nobody means to buy months by leaving the attribute out.
        if is_fulfilled || draft.config["period"].is_null() {
            keep(draft, "period");
        }
    }
    if !may_be(&draft.planned()["spot_strategy"], "SpotWithPriceLimit") {
        keep(draft, "spot_price_limit");
    }
}
