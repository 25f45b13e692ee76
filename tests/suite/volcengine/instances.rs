//! What an instance's attributes do, where no read shows it.

use std::time::Duration;

use ironbridge_core::Action;
use ironbridge_sandbox::Options;
use ironbridge_tests::{block_on, trials};

use super::*;

pub fn trials() -> Vec<Trial> {
    trials![
        several_changes_share_one_restart_and_wait_for_each_task,
        a_stopped_instance_stays_stopped,
        a_failed_change_leaves_the_instance_running,
        the_system_volume_grows_but_never_shrinks,
        a_new_image_gets_the_logins_and_the_user_data,
        a_new_key_pair_alone_is_explained_and_changes_nothing,
        a_subscription_is_bought_and_renewed_only_as_written,
        the_renewal_period_is_sent,
        a_subscription_is_cancelled_under_the_right_product,
        volumes_in_another_order_replace_nothing,
        an_update_finishes_a_create_that_failed_halfway,
        a_cluster_in_use_stays_in_state_with_the_reason,
    ]
}

struct Node {
    world: World,
    direct: Direct,
    declared: Declaration,
    state: Instance,
}

impl Node {
    fn with(values: Json) -> Self {
        Self::in_world(world(), values)
    }

    fn in_world(world: World, values: Json) -> Self {
        let direct = Direct::new(&world);
        let declared = network(&direct).with(values);
        let state = apply(&direct, None, &declared).unwrap();
        Self { world, direct, declared, state }
    }

    fn change(&mut self, values: Json) -> Result<(), String> {
        let declared = self.declared.with(values);
        self.state = apply(&self.direct, Some(&self.state), &declared)?;
        self.declared = declared;
        Ok(())
    }

    fn plan(&self, values: Json) -> ironbridge_core::Plan {
        let (resource, config) = (self.declared.resource(), self.declared.with(values).config);
        let state = self.direct.refresh(resource, &self.state).unwrap();
        self.direct.plan(resource, state.as_ref(), &config).unwrap()
    }

    fn in_cloud(&self) -> Json {
        objects(&self.world, "i-")[self.state.id()].clone()
    }

    fn volumes(&self, field: &str) -> Vec<Json> {
        objects(&self.world, "vol-").values().map(|volume| volume[field].clone()).collect()
    }
}

fn several_changes_share_one_restart_and_wait_for_each_task() {
    let options = Options { task_time: Duration::from_millis(100), ..Options::default() };
    let mut node = Node::in_world(World::with_sandbox(cloud(), options), json!({}));
    let before = node.in_cloud()["Unreported"]["PasswordDigest"].clone();
    let values = json!({
        "instance_type": "ecs.g3i.xlarge", "password": "Another-1", "deployment_set_id": "dps-000001",
        "system_volume_size": 50,
    });
    node.change(values).unwrap();

    let after = node.in_cloud();
    assert_eq!([&after["Status"], &after["DeploymentSetId"]], ["RUNNING", "dps-000001"]);
    assert_eq!(after["Unreported"]["Boots"], 2);
    assert_ne!(after["Unreported"]["PasswordDigest"], before);
    assert_eq!(node.state.value["cpus"].as_i64(), Some(4));
    node.direct.delete(node.declared.resource(), &node.state).unwrap();
    assert_eq!(objects(&node.world, "i-").len(), 0);
    assert!(node.world.sandbox().requests().iter().all(|request| request.status == 200));
}

fn a_stopped_instance_stays_stopped() {
    let mut node = Node::with(json!({}));
    Api::of(&node.world).ecs("StopInstance", &[("InstanceId", node.state.id())]);
    node.change(json!({ "instance_type": "ecs.g3i.xlarge" })).unwrap();
    let after = node.in_cloud();
    assert_eq!([&after["Status"], &after["InstanceTypeId"]], ["STOPPED", "ecs.g3i.xlarge"]);
}

fn a_failed_change_leaves_the_instance_running() {
    let mut node = Node::with(json!({}));
    expect_error(
        node.change(json!({ "instance_type": "ecs.none" })),
        "InvalidInstanceType.NotFound",
    );
    assert_eq!(sent(&node.world, "StopInstance").len(), 1);
    assert_eq!(node.in_cloud()["Status"], "RUNNING");
}

fn the_system_volume_grows_but_never_shrinks() {
    let mut node = Node::with(json!({}));
    node.change(json!({ "system_volume_size": 60 })).unwrap();
    let smaller = json!({ "system_volume_size": 50, "instance_name": "renamed" });
    expect_error(node.change(smaller), "cannot shrink from 60 to 50 GiB");
    assert_eq!(node.volumes("Size"), ["60"]);
    assert_ne!(node.in_cloud()["InstanceName"], "renamed");
}

fn a_new_image_gets_the_logins_and_the_user_data() {
    // The plain text of this user data is valid base64 too.
    let mut node =
        Node::with(json!({ "user_data": "dGVzdA==", "install_run_command_agent": true }));
    let mut before = node.in_cloud()["Unreported"].take();
    assert_eq!(before["InstallRunCommandAgent"], true);
    node.change(json!({ "image_id": "image-velinux" })).unwrap();
    before["Boots"] = json!(2);
    assert_eq!(node.in_cloud()["Unreported"], before);

    let custom =
        json!({ "image_id": "image-custom", "keep_image_credential": true, "password": null });
    node.change(custom).unwrap();
    assert_eq!(node.in_cloud()["Unreported"]["KeepImageCredential"], true);
}

fn a_new_key_pair_alone_is_explained_and_changes_nothing() {
    let plan = Node::with(json!({})).plan(json!({ "key_pair_name": "another" }));
    assert_eq!(plan.action, Action::NoChange);
    assert!(plan.warnings.to_string().contains("change of image_id"), "{}", plan.warnings);
}

fn a_subscription_is_bought_and_renewed_only_as_written() {
    let mut node = Node::with(json!({ "data_volumes": [{ "volume_type": "PTSSD", "size": 20 }] }));
    let prepaid = json!({
        "instance_charge_type": "PrePaid", "period": 2, "auto_renew": false,
        "include_data_volumes": true,
    });
    node.change(prepaid).unwrap();
    assert_eq!(sent(&node.world, "ModifyInstanceChargeType")[0].params["Period"], "2");
    assert_eq!(node.in_cloud()["Unreported"]["AutoRenewPeriod"], Json::Null);
    assert_eq!(node.volumes("PayType"), ["pre", "pre"]);
    assert_eq!(node.plan(json!({ "period": null })).action, Action::NoChange);

    let renewal = [("InstanceId", node.state.id()), ("Period", "1"), ("PeriodUnit", "Month")];
    Api::of(&node.world).ecs("RenewInstance", &renewal);
    assert_eq!(node.plan(json!({})).action, Action::NoChange);

    node.world.sandbox().inject(on("RenewInstance", Effect::LoseReply));
    node.change(json!({ "period": 7 })).unwrap();
    let imported = node.direct.import(node.declared.resource(), node.state.id()).unwrap();
    assert_eq!(imported.value["period"].as_i64(), Some(7));

    node.change(json!({ "instance_charge_type": "PostPaid", "include_data_volumes": false }))
        .unwrap();
    assert_eq!(node.volumes("PayType"), ["post", "pre"]);
}

fn the_renewal_period_is_sent() {
    let node = Node::with(json!({ "instance_charge_type": "PrePaid", "auto_renew_period": 3 }));
    assert_eq!(node.in_cloud()["Unreported"]["AutoRenewPeriod"], 3);
}

fn a_subscription_is_cancelled_under_the_right_product() {
    let values =
        json!({ "instance_type": "ecs.ebmg3i.48xlarge", "instance_charge_type": "PrePaid" });
    let node = Node::with(values);
    assert_eq!(node.in_cloud()["Unreported"]["AutoRenewPeriod"], 1);
    node.direct.delete(node.declared.resource(), &node.state).unwrap();
    let tried = sent(&node.world, "UnsubscribeInstance");
    assert_eq!(
        Vec::from_iter(tried.iter().map(|it| &it.params["Product"])),
        ["ECS", "ECS_BareMetal"]
    );
    assert_eq!(objects(&node.world, "i-").len(), 0);
}

fn volumes_in_another_order_replace_nothing() {
    let volume =
        |size| json!({ "volume_type": "PTSSD", "size": size, "delete_with_instance": true });
    let mut node = Node::with(json!({ "data_volumes": [volume(20), volume(30)] }));
    let reversed = json!([volume(30), volume(20)]);
    node.state.value.insert("data_volumes", reversed.clone());
    assert_eq!(node.plan(json!({ "data_volumes": reversed })).action, Action::NoChange);
}

/// As under Pulumi, which does not taint.
fn an_update_finishes_a_create_that_failed_halfway() {
    let world = world();
    let direct = Direct::new(&world);
    let node = network(&direct).with(json!({ "eip_id": "eip-000001" }));
    world.sandbox().inject(on("AssociateEipAddress", refusal(403, "AccessDenied", "Not yet.")));
    let planned = direct.plan(node.resource(), None, &node.config).unwrap().planned;
    let outcome = block_on(direct.provider.create(node.resource(), &planned, None));
    assert!(outcome.diagnostics.has_errors());

    let state = apply(&direct, outcome.instance.as_ref(), &node).unwrap();
    assert_eq!(objects(&world, "i-").len(), 1);
    assert_eq!(objects(&world, "eip-")["eip-000001"]["InstanceId"], state.id());
}

fn a_cluster_in_use_stays_in_state_with_the_reason() {
    let world = world();
    let direct = Direct::new(&world);
    let state = apply(&direct, None, &cluster()).unwrap();
    let values = json!({ "instance_type": "ecs.hpcpni2.28xlarge", "hpc_cluster_id": state.id() });
    apply(&direct, None, &network(&direct).with(values)).unwrap();

    let timeout = Some(Duration::from_secs(2));
    let outcome = block_on(direct.provider.delete(resource(CLUSTER), &state, timeout));
    assert!(outcome.instance.is_some());
    assert!(outcome.diagnostics.to_string().contains("InUse"), "{}", outcome.diagnostics);
    assert!(
        sent(&world, "DeleteHpcCluster").len() > 1,
        "it did not wait for the cluster to be free"
    );
}
