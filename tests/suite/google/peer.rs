//! The official provider runs against the sandbox, and each provider takes over the other's state.

use ironbridge_tests::{Cli, Declaration, Engine, Terraform, name_of, with_peer};
use libtest_mimic::Trial;
use serde_json::json;

use super::configs::*;
use super::{cloud, declare, world};

pub fn trials() -> Vec<Trial> {
    vec![
        with_peer(
            name_of!(its_state_plans_no_change_here),
            cloud(),
            its_state_plans_no_change_here,
        ),
        with_peer(
            name_of!(our_state_plans_no_change_there),
            cloud(),
            our_state_plans_no_change_there,
        ),
    ]
}

/// Every type in full, and with little more than it must have.
pub fn every_type(note: &str) -> Vec<Declaration> {
    let small_pool =
        json!({ "bare_metal_cluster": "${small.name}", "node_pool_config": few_machines() });
    let small_vms =
        json!({ "vmware_cluster": "${small_vms.name}", "config": { "image_type": "cos" } });
    let all = [
        declare("admin", ADMIN_CLUSTER, admin_cluster("admin")),
        declare("small_admin", ADMIN_CLUSTER, named("small")),
        declare("user", CLUSTER, cluster("user")),
        declare("small", CLUSTER, small_cluster("small")),
        declare("pool", NODE_POOL, node_pool("pool", "${user.name}")),
        declare("small_pool", NODE_POOL, with(named("small"), small_pool)),
        declare("vm_admin", VMWARE_ADMIN_CLUSTER, vmware_admin_cluster("admin")),
        declare("vms", VMWARE_CLUSTER, vmware_cluster("user")),
        declare("small_vms", VMWARE_CLUSTER, small_vmware_cluster("small")),
        declare("vm_pool", VMWARE_NODE_POOL, vmware_node_pool("pool", "${vms.name}")),
        declare("small_vm_pool", VMWARE_NODE_POOL, with(named("small"), small_vms)),
    ];
    all.map(|each| each.with(json!({ "annotations": { "note": note } }))).into()
}

fn its_state_plans_no_change_here() {
    hand_over(|project| project.switch_to_peer(), |project| project.switch_to_ours());
}

fn our_state_plans_no_change_there() {
    hand_over(|project| project.switch_to_ours(), |project| project.switch_to_peer());
}

fn hand_over(first: fn(&Terraform), second: fn(&Terraform)) {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&every_type("created"));
    first(&project);
    project.apply();

    second(&project);
    project.expect_no_changes();
    project.declare(&every_type("updated"));
    project.apply().says("0 added, 11 changed, 0 destroyed");

    first(&project);
    project.expect_no_changes();
    project.destroy();
    let left = world.sandbox().google().objects();
    assert_eq!(left.len(), 3, "only the admin clusters stay: {left:?}");
    assert!(left.values().all(|cluster| cluster["annotations"]["note"] == "updated"));
}
