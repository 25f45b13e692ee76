//! Servers, where upstream goes wrong and where the harness cannot look.

use ironbridge_core::{Action, Instance};
use ironbridge_sandbox::openstack::NETWORK_ID;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{block_on, lab, trials, wait_for};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::project::{Project, SERVER, VOLUME, assert_says, kind, server, with};

pub fn trials() -> Vec<Trial> {
    trials![
        a_failed_server_shows_novas_reason as OpenStack,
        hints_reach_novas_scheduler as OpenStack,
        every_hint_is_sent_beside_the_server,
        tags_need_no_network_block_and_others_tags_stay as OpenStack,
        groups_given_by_id_plan_no_change as OpenStack,
        a_server_in_any_status_plans_and_is_destroyed as OpenStack,
        a_server_goes_through_every_power_state as OpenStack,
        a_new_image_is_an_update_that_warns as OpenStack,
        new_files_rebuild_once_whatever_is_lost,
        a_deleted_image_or_flavor_changes_nothing as OpenStack,
        an_admin_chooses_the_host_and_an_ipv6_address as OpenStack,
        an_admin_keeps_key_pairs_for_others as OpenStack,
        a_generated_private_key_stays_in_state as OpenStack,
        a_volume_is_detached_before_it_is_deleted as OpenStack,
        what_only_other_clouds_take_is_sent,
        a_refresh_of_many_servers_is_one_list,
    ]
}

fn seen(project: &Project, server: &Instance) -> Json {
    project.api.get("compute", &format!("servers/{}", server.id()))["server"].take()
}

fn a_failed_server_shows_novas_reason() {
    let mut project = Project::on_lab();
    let hints = json!({ "scheduler_hints": [{ "query": ["=", "$host", "nowhere"] }] });
    let (made, problems) = project.try_create(SERVER, server(hints));
    assert_says(&problems, "Nova says: No valid host was found");
    project.direct.delete(kind(SERVER), &made.expect("it is in state")).unwrap();
    assert_eq!(project.api.get("compute", "servers")["servers"], json!([]));
}

fn hints_reach_novas_scheduler() {
    let mut project = Project::of(lab::admin_world());
    let place = |project: &mut Project, hints: Json| {
        let made = project.create(SERVER, server(json!({ "scheduler_hints": [hints] })));
        (made.id().to_owned(), seen(project, &made)["OS-EXT-SRV-ATTR:host"].take())
    };
    // Upstream quotes the number, and refuses the one-element form.
    place(&mut project, json!({ "query": [">=", "$free_ram_mb", "1024"] }));
    let (first, host) = place(&mut project, json!({ "query": [r#"["=", "$host", "node-2"]"#] }));
    assert_eq!(host, "node-2");
    assert_eq!(place(&mut project, json!({ "same_host": [first] })).1, "node-2");
    let elsewhere =
        json!({ "different_host": [first], "query": ["in", "$host", "node-2", "node-3"] });
    assert_eq!(place(&mut project, elsewhere).1, "node-3");

    let group =
        project.create("compute_servergroup_v2", json!({ "name": "g", "policies": ["affinity"] }));
    let (member, _) = place(&mut project, json!({ "group": group.id() }));
    let group = project.refresh("compute_servergroup_v2", &group).unwrap();
    assert_eq!(group.value["members"], json!([member]).into());
}

/// No filter of the lab's reads these.
fn every_hint_is_sent_beside_the_server() {
    let mut project = Project::in_sandbox();
    let hints = json!({
        "target_cell": "one", "different_cell": ["two"], "build_near_host_ip": "10.0.0.5/24",
        "additional_properties": { "rack": "a", "target_cell": "three" },
    });
    project.create(SERVER, server(json!({ "scheduler_hints": [hints] })));
    assert_eq!(
        project.sent_to("/servers")[0]["os:scheduler_hints"],
        json!({
            "target_cell": "three", "different_cell": ["two"], "build_near_host_ip": "10.0.0.5",
            "cidr": "/24", "rack": "a",
        })
    );
}

fn tags_need_no_network_block_and_others_tags_stay() {
    let mut project = Project::on_lab();
    project.network(json!({ "cidr": "10.1.0.0/24" }));
    let config =
        server(json!({ "network_mode": null, "tags": ["ours"], "metadata": { "a": "1" } }));
    let made = project.create(SERVER, config.clone());
    assert_says(made.value["access_ip_v4"].as_str().unwrap(), "10.1.0.");

    let theirs = json!({ "metadata": { "theirs": "2" } });
    project.api.post("compute", &format!("servers/{}/metadata", made.id()), theirs);
    let state = project.expect_settled(SERVER, &made, config.clone());
    // Another state of the same server, which knows nothing of the first one's tag.
    let mut other = state.clone();
    other.value.insert("tags", json!([]));
    let changed = with(&config, json!({ "tags": ["new"], "metadata": {} }));
    let updated = project.update(SERVER, &other, changed).unwrap();
    assert_eq!(updated.value["all_tags"], json!(["new", "ours"]).into());
    assert_eq!(updated.value["all_metadata"], json!({ "theirs": "2" }).into());
}

fn groups_given_by_id_plan_no_change() {
    let mut project = Project::on_lab();
    let network = project.network(json!({ "cidr": "10.1.0.0/24" }));
    let group = project.create("networking_secgroup_v2", json!({ "name": "web" }));
    let config = |group: &str| {
        server(json!({
            "network_mode": null, "network": [{ "uuid": network }], "security_groups": [group],
        }))
    };
    let made = project.create(SERVER, config(group.id()));
    project.expect_settled(SERVER, &made, config(group.id()));
    let renamed = project.update(SERVER, &made, config("web")).unwrap();
    project.update(SERVER, &renamed, config(group.id())).unwrap();
    assert_eq!(seen(&project, &made)["security_groups"], json!([{ "name": "web" }]));
}

fn a_server_in_any_status_plans_and_is_destroyed() {
    let mut project = Project::on_lab();
    let resize = json!({
        "flavorRef": project.api.get("compute", "flavors/detail?minRam=1024&limit=1")["flavors"][0]["id"],
    });
    for (action, arguments, status, expected) in [
        ("rescue", json!({}), "rescue", Action::NoChange),
        ("suspend", json!(null), "suspended", Action::Update),
        ("resize", resize, "verify_resize", Action::Update),
    ] {
        let made = project.create(SERVER, server(json!({})));
        project.api.post(
            "compute",
            &format!("servers/{}/action", made.id()),
            json!({ action: arguments }),
        );
        let has_status = |state: &Instance| state.value["power_state"].as_str() == Some(status);
        let state = wait_for(|| project.refresh(SERVER, &made).filter(has_status)).expect(status);
        let plan = project.direct.plan(kind(SERVER), Some(&state), &server(json!({})).into());
        assert_eq!(plan.unwrap().action, expected, "in {status}");
        project.direct.delete(kind(SERVER), &state).unwrap();
    }
}

fn a_server_goes_through_every_power_state() {
    let mut project = Project::on_lab();
    let mut state = project.create(SERVER, server(json!({ "power_state": "paused" })));
    assert_eq!(seen(&project, &state)["status"], "PAUSED");
    for wanted in ["SHUTOFF", "SHELVED_OFFLOADED", "ACTIVE"] {
        let config = server(json!({ "power_state": wanted.to_lowercase() }));
        state = project.update(SERVER, &state, config.clone()).unwrap();
        assert_eq!(seen(&project, &state)["status"], wanted);
        project.expect_settled(SERVER, &state, config);
    }
}

fn own_image(project: &mut Project, name: &str) -> Instance {
    let file = project.world.home().join("disk");
    ironbridge_tests::write_file(&file, "data");
    let image = json!({
        "name": name, "container_format": "bare", "disk_format": "raw", "local_file_path": file,
    });
    project.create("images_image_v2", image)
}

fn a_new_image_is_an_update_that_warns() {
    let mut project = Project::on_lab();
    let image = own_image(&mut project, "newer");
    let mut state = project.create(SERVER, server(json!({})));
    let with_file =
        json!({ "image_name": "newer", "personality": [{ "file": "/etc/motd", "content": "hi" }] });
    for (rebuilds, change) in [(1, json!({ "image_name": "newer" })), (2, with_file)] {
        let plan = project.direct.plan(kind(SERVER), Some(&state), &server(change).into()).unwrap();
        assert_eq!(plan.action, Action::Update);
        assert_says(&plan.warnings.to_string(), "wipes its root disk");
        let outcome =
            block_on(project.direct.provider.update(kind(SERVER), &state, &plan.planned, None));
        assert_eq!(outcome.diagnostics.to_string(), "");
        state = outcome.instance.unwrap();
        assert_eq!(state.value["image_id"].as_str(), Some(image.id()));
        let events =
            project.api.get("compute", &format!("servers/{}/os-instance-actions", state.id()));
        let events = ironbridge_tests::items(&events["instanceActions"]).iter();
        assert_eq!(events.filter(|event| event["action"] == "rebuild").count(), rebuilds);
    }
}

fn new_files_rebuild_once_whatever_is_lost() {
    let action = |effect| Fault::new(effect).method("POST").matching("/action");
    let no_history = Fault::new(Effect::AnswerBefore(Answer::status(403))).matching("-actions");
    for (faults, succeeds) in [
        (vec![action(Effect::LoseReply)], true),
        (vec![action(Effect::DropRequest)], true),
        // The stop that follows the rebuild.
        (vec![action(Effect::LoseReply).skip(1)], true),
        (vec![no_history.method("GET"), action(Effect::LoseReply)], false),
    ] {
        let mut project = Project::in_sandbox();
        let state = project.create(SERVER, server(json!({})));
        faults.into_iter().for_each(|fault| project.world.sandbox().inject(fault));
        let file = json!({ "file": "/etc/motd", "content": "hi" });
        let config = server(json!({ "personality": [file], "power_state": "shutoff" }));
        let plan = project.direct.plan(kind(SERVER), Some(&state), &config.into()).unwrap();
        let outcome =
            block_on(project.direct.provider.update(kind(SERVER), &state, &plan.planned, None));
        match succeeds {
            true => assert_eq!(outcome.diagnostics.to_string(), ""),
            false => assert_says(&outcome.diagnostics.to_string(), "may have been rebuilt"),
        }
        let history = format!("servers/{}/os-instance-actions", state.id());
        let rebuilds = project.api.get("compute", &history)["instanceActions"].take();
        assert_eq!(ironbridge_tests::items(&rebuilds).len(), 1);
        assert!(outcome.instance.unwrap().private.notes.is_empty());
    }
}

fn a_deleted_image_or_flavor_changes_nothing() {
    let mut project = Project::of(lab::admin_world());
    let name = format!("old-{}", project.api.project_id());
    let image = own_image(&mut project, &name);
    let flavor = project
        .create("compute_flavor_v2", json!({ "name": name, "ram": 64, "vcpus": 1, "disk": 1 }));
    let config = server(json!({ "image_name": name, "flavor_name": name }));
    let made = project.create(SERVER, config.clone());
    project.direct.delete(kind("images_image_v2"), &image).unwrap();
    project.direct.delete(kind("compute_flavor_v2"), &flavor).unwrap();
    let mut state = project.expect_settled(SERVER, &made, config.clone());
    // What upstream would have stored by now.
    state.value.insert("image_name", "Image not found");
    project.expect_settled(SERVER, &state, config);
}

fn an_admin_chooses_the_host_and_an_ipv6_address() {
    let mut project = Project::of(lab::admin_world());
    let network = project.network(json!({ "cidr": "fd00:1::/64", "ip_version": 6 }));
    let networks = json!([{ "uuid": network, "fixed_ip_v6": "fd00:1:0::9" }]);
    let config = server(
        json!({ "hypervisor_hostname": "node-3", "network_mode": null, "network": networks }),
    );
    let made = project.create(SERVER, config.clone());
    assert_eq!(seen(&project, &made)["OS-EXT-SRV-ATTR:host"], "node-3");
    assert_eq!(made.value["access_ip_v6"].as_str(), Some("fd00:1::9"));
    project.expect_settled(SERVER, &made, config);

    let config = server(json!({ "availability_zone": "nova:node-1" }));
    let made = project.create(SERVER, config.clone());
    assert_eq!(seen(&project, &made)["OS-EXT-SRV-ATTR:host"], "node-1");
    project.expect_settled(SERVER, &made, config);
}

fn an_admin_keeps_key_pairs_for_others() {
    let (user, mut admin) = (Project::on_lab(), Project::of(lab::admin_world()));
    let config = json!({ "name": "gift", "user_id": user.api.login["user"]["id"] });
    let made = admin.create("compute_keypair_v2", config.clone());
    assert_eq!(user.api.get("compute", "os-keypairs/gift")["keypair"]["name"], "gift");
    admin.expect_settled("compute_keypair_v2", &made, config);
    admin.direct.delete(kind("compute_keypair_v2"), &made).unwrap();
    assert_eq!(user.api.get("compute", "os-keypairs")["keypairs"], json!([]));
}

fn a_generated_private_key_stays_in_state() {
    let mut project = Project::on_lab();
    let config = json!({ "name": "generated" });
    let made = project.create("compute_keypair_v2", config.clone());
    let state = project.expect_settled("compute_keypair_v2", &made, config.clone());
    assert_says(state.value["private_key"].as_str().unwrap(), "PRIVATE KEY");
    assert_eq!(project.try_create("compute_keypair_v2", config).0, None);
}

fn a_volume_is_detached_before_it_is_deleted() {
    let mut project = Project::on_lab();
    let (made, volume) =
        (project.create(SERVER, server(json!({}))), project.create(VOLUME, json!({ "size": 1 })));
    let config = json!({ "instance_id": made.id(), "volume_id": volume.id() });
    let attachment = project.create("compute_volume_attach_v2", config.clone());
    project.expect_settled(
        "compute_volume_attach_v2",
        &attachment,
        with(&config, json!({ "device": "/dev/vdq" })),
    );
    project.direct.delete(kind(VOLUME), &volume).unwrap();
    assert_eq!(project.refresh("compute_volume_attach_v2", &attachment), None);
    project.api.send(Method::DELETE, "compute", &format!("servers/{}", made.id()), json!(null));
}

/// Today's services refuse or ignore these, so all that can be shown is that they are asked.
fn what_only_other_clouds_take_is_sent() {
    let mut project = Project::in_sandbox();
    let group = json!({ "name": "g", "policies": ["affinity"], "value_specs": { "tier": "1" } });
    assert_says(&project.try_create("compute_servergroup_v2", group).1, "'tier' was unexpected");

    let limits = json!({
        "fixed_ips": 1, "floating_ips": 2, "security_groups": 3, "security_group_rules": 4,
    });
    project.try_create("compute_quotaset_v2", with(&limits, json!({ "project_id": "p" })));
    assert_eq!(project.sent_to("/os-quota-sets/p"), [json!({ "quota_set": limits })]);

    let instance = json!({
        "name": "db", "flavor_id": "1", "size": 1,
        "datastore": { "type": "mysql", "version": "8.0" },
        "network": [{ "uuid": NETWORK_ID, "port": "p", "fixed_ip_v6": "fd00::9" }],
    });
    assert_says(&project.try_create("db_instance_v1", instance).1, "'port-id' was unexpected");
    let nics = json!([{ "net-id": NETWORK_ID, "port-id": "p", "v6-fixed-ip": "fd00::9" }]);
    assert_eq!(project.sent_to("/instances")[0]["instance"]["nics"], nics);
}

fn a_refresh_of_many_servers_is_one_list() {
    let mut project = Project::in_sandbox();
    let servers: Vec<_> =
        (0..30).map(|_| project.create(SERVER, server(json!({ "network_mode": null })))).collect();
    let before = project.world.sandbox().requests().len();
    let next_run = ironbridge_tests::Direct::new(&project.world);
    for made in &servers {
        assert_eq!(next_run.refresh(kind(SERVER), made).unwrap().as_ref(), Some(made));
    }
    // The login, three single reads, and the list.
    assert_eq!(project.world.sandbox().requests().len() - before, 5);
}
