//! Containers: their volumes, restarts and clones, and taking them over from upstream.

use std::collections::BTreeSet;
use std::time::Duration;

use ironbridge_sandbox::{Answer, Effect, Fault, Options};
use ironbridge_tests::{
    Cli, Declaration, Engine, Terraform, Tier, World, items, name_of, trials, wait_for, with_peer,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::files::count;
use super::{Api, cloud, create_root_world, declare, world};

pub const CONTAINER: &str = "proxmox_virtual_environment_container";
const WEB: &str = "proxmox_virtual_environment_container.web";

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        mount_points_keep_their_volumes_wherever_they_move,
        removed_blocks_reach_proxmox,
        only_what_needs_it_restarts_the_container,
        twenty_clones_of_one_template_wait_their_turn,
        lost_replies_double_nothing,
        a_failed_start_leaves_the_container_in_state,
        an_imported_clone_keeps_what_it_inherited,
        a_container_that_was_moved_stays,
        another_pool_takes_the_container_as_it_is,
    ]);
    all.push(with_peer(
        name_of!(each_provider_takes_over_from_the_other),
        cloud(),
        each_provider_takes_over_from_the_other,
    ));
    all
}

pub fn template() -> Declaration {
    let config = json!({
        "node_name": "pve1", "datastore_id": "shared", "content_type": "vztmpl",
        "url": "https://images.example/debian.tar.zst",
    });
    declare("template", "proxmox_download_file", config)
}

/// A running container on `pve1`, from [`template`].
pub fn container(name: &str, id: u32) -> Declaration {
    let config = json!({
        "node_name": "pve1", "vm_id": id, "unprivileged": true,
        "operating_system": { "template_file_id": "${template.id}", "type": "debian" },
        "disk": { "datastore_id": "local-lvm", "size": 8 },
        "network_interface": [{ "name": "eth0" }],
        "initialization": { "hostname": name, "ip_config": [{ "ipv4": { "address": "dhcp" } }] },
    });
    declare(name, CONTAINER, config)
}

fn web(values: Json) -> [Declaration; 2] {
    [template(), container("web", 300).with(values)]
}

fn config(world: &World, id: u32) -> Json {
    Api::of(world).get(&format!("nodes/pve1/lxc/{id}/config"))
}

fn mount(path: &str, size: &str) -> Json {
    json!({ "path": path, "volume": "local-lvm", "size": size })
}

fn mount_points_keep_their_volumes_wherever_they_move() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let [a, b, c] = [mount("/a", "1G"), mount("/b", "1G"), mount("/c", "512M")];
    let steps = [
        (json!([a, b]), "mp0 1 /a 1G; mp1 2 /b 1G"),
        (json!([b, a]), "mp0 2 /b 1G; mp1 1 /a 1G"),
        (json!([c, b, a]), "mp0 3 /c 512M; mp1 2 /b 1G; mp2 1 /a 1G"),
        (json!([c, mount("/moved", "2G"), a]), "mp0 3 /c 512M; mp1 2 /moved 2G; mp2 1 /a 1G"),
        (json!([a]), "mp0 1 /a 1G; unused 2; unused 3"),
    ];
    for (mounts, expected) in steps {
        project.converge(&web(json!({ "mount_point": mounts })));
        let config = config(&world, 300);
        let volumes = config.as_object().unwrap().iter();
        let volumes = volumes.filter(|(key, _)| key.starts_with("mp") || key.starts_with("unused"));
        // The index of an unused volume depends on the order in which Proxmox applies changes.
        let mut held = Vec::from_iter(volumes.map(|(key, value)| {
            let slot = if key.starts_with("unused") { "unused" } else { key };
            format!("{slot} {}", value.as_str().unwrap())
        }));
        held.sort();
        let short = held.join("; ").replace("local-lvm:vm-300-disk-", "");
        assert_eq!(short.replace(",mp=", " ").replace(",size=", " "), expected);
    }
    assert_eq!(count(&world, "POST", "/lxc"), 1);
    project.declare(&web(json!({ "mount_point": [mount("/a", "512M")] })));
    project.plan().expect(&[(WEB, "replace")]);
    project.declare(&web(json!({ "mount_point": [a], "disk": { "size": 4 } })));
    project.try_apply().failed().says("has 8 GiB, and cannot shrink");
    assert_eq!(count(&world, "DELETE", "/lxc/300"), 0);
}

fn removed_blocks_reach_proxmox() {
    let world = create_root_world();
    let project = Terraform::new(&world, Cli::Terraform);
    let lan = json!({ "name": "lan", "vlan_id": 7 });
    project.converge(&web(json!({
        "network_interface": [{ "name": "eth0" }, lan], "device_passthrough": [{ "path": "/dev/kvm" }],
        "startup": { "order": 1 }, "cpu": { "units": 50 }, "features": { "nesting": true },
        "environment_variables": { "A": "b" }, "tags": ["a"], "description": "Notes",
    })));
    let before = config(&world, 300);
    project.converge(&web(
        json!({ "network_interface": [lan], "initialization": { "ip_config": null } }),
    ));
    let after = config(&world, 300);
    assert_eq!(after["net0"], before["net1"], "a card keeps its MAC address");
    for key in ["net1", "dev0", "startup", "cpuunits", "features", "env", "tags", "description"] {
        assert!(!before[key].is_null() && after[key].is_null(), "{key}: {before} {after}");
    }
}

fn only_what_needs_it_restarts_the_container() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let [template, mut container] = web(json!({}));
    let fixed = json!({ "ip_config": [{ "ipv4": { "address": "192.0.2.20/24" } }] });
    for (values, restarts) in [
        (json!({}), 0),
        (
            json!({ "memory": { "dedicated": 2048 }, "cpu": { "cores": 2 }, "disk": { "size": 9 } }),
            0,
        ),
        (json!({ "mount_point": [mount("/a", "1G")], "network_interface": { "vlan_id": 7 } }), 0),
        (json!({ "features": { "nesting": true } }), 0),
        (json!({ "initialization": { "dns": { "servers": ["192.0.2.1"] } } }), 1),
        (json!({ "initialization": fixed }), 2),
    ] {
        container = container.with(values.clone());
        project.declare(&[template.clone(), container.clone()]);
        let is_told = project.apply().mentions("needs a restart");
        assert_eq!(
            (count(&world, "POST", "reboot"), is_told),
            (restarts, !values["features"].is_null()),
            "{values}"
        );
    }
    assert_eq!(project.state()[WEB]["ipv4"], json!({ "eth0": "192.0.2.20" }));
}

fn clone_of_300(name: &str, values: Json) -> Declaration {
    declare(name, CONTAINER, json!({ "node_name": "pve1", "clone": { "vm_id": 300 } })).with(values)
}

/// Makes container 300 outside any state, and has Proxmox convert it.
fn converted_template(world: &World) {
    let (project, api) = (Terraform::new(world, Cli::Terraform), Api::of(world));
    project.declare(&web(json!({
        "started": false, "memory": { "dedicated": 1024 }, "mount_point": [mount("/data", "1G")],
    })));
    project.apply();
    api.post("nodes/pve1/lxc/300/template", &[]);
    wait_for(|| config(world, 300).get("template").filter(|it| **it == 1).map(drop)).unwrap();
}

fn twenty_clones_of_one_template_wait_their_turn() {
    let world = World::with_sandbox(
        cloud(),
        Options { task_time: Duration::from_millis(50), ..Options::default() },
    );
    converted_template(&world);
    let project = Terraform::new(&world, Cli::Terraform);
    let clone =
        |at| clone_of_300(&format!("clone_{at}"), json!({ "clone": { "full": at % 2 == 0 } }));
    project.converge(&Vec::from_iter((0..20).map(clone)));
    assert_eq!(project.ids().len(), 20);
    let requests = world.sandbox().requests();
    let clones = Vec::from_iter(requests.iter().filter(|request| request.path.ends_with("/clone")));
    assert_eq!(Vec::from_iter(clones.iter().map(|request| request.status)), [200; 20]);
    assert_eq!(clones.iter().filter(|request| request.params["full"] == "0").count(), 10);
}

fn lost_replies_double_nothing() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let lose = |method, path| {
        world.sandbox().inject(Fault::new(Effect::LoseReply).method(method).matching(path))
    };
    lose("POST", "/lxc");
    project.converge(&web(json!({})));
    assert_eq!(config(&world, 300)["description"], Json::Null);
    lose("PUT", "/config");
    lose("PUT", "/resize");
    project.converge(&web(json!({ "mount_point": [mount("/a", "1G")], "disk": { "size": 9 } })));
    let volumes = Api::of(&world).get("nodes/pve1/storage/local-lvm/content");
    assert_eq!(
        Vec::from_iter(items(&volumes).iter().map(|it| it["size"].as_u64().unwrap() >> 30)),
        [9, 1]
    );
    assert_eq!(count(&world, "POST", "/lxc"), 1);
}

fn a_failed_start_leaves_the_container_in_state() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let refusal = Answer::status(500).reason("startup for container '300' failed");
    world.sandbox().inject(Fault::new(Effect::AnswerBefore(refusal)).matching("status/start"));
    project.declare(&web(json!({})));
    project.try_apply().failed().says("startup for container");
    assert_eq!(project.state()[WEB]["id"], "300");
    project.converge(&web(json!({})));
}

fn an_imported_clone_keeps_what_it_inherited() {
    let world = world();
    converted_template(&world);
    let program = [clone_of_300("web", json!({ "vm_id": 301 }))];
    Terraform::new(&world, Cli::Terraform).converge(&program);
    let before = config(&world, 301);

    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&program);
    project.import(WEB, "pve1/301");
    project.plan().expect(&[(WEB, "update")]);
    project.converge(&program);
    assert_eq!(config(&world, 301), before);
    assert_eq!(count(&world, "POST", "reboot"), 0);
}

fn a_container_that_was_moved_stays() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.converge(&web(json!({})));
    Api::of(&world).post("nodes/pve1/lxc/300/migrate", &[("target", "pve3"), ("restart", "1")]);
    project.converge(&web(json!({ "memory": { "dedicated": 1024 } })));
    assert_eq!(Api::of(&world).get("nodes/pve3/lxc/300/config")["memory"], 1024);
    project.destroy_all();
    assert_eq!(Api::of(&world).get("nodes/pve3/lxc"), json!([]));
}

fn another_pool_takes_the_container_as_it_is() {
    let world = world();
    let (project, api) = (Terraform::new(&world, Cli::Terraform), Api::of(&world));
    for pool in ["east", "west"] {
        api.post("pools", &[("poolid", pool)]);
        project.converge(&web(json!({ "pool_id": pool })));
        let guests = api.get("cluster/resources?type=vm");
        assert_eq!(items(&guests).iter().find(|it| it["vmid"] == 300).unwrap()["pool"], pool);
    }
    assert_eq!(count(&world, "POST", "/lxc"), 1);
}

/// A differing default would restart people's containers.
fn each_provider_takes_over_from_the_other() {
    let card = |id: u32| json!({ "name": "eth0", "mac_address": format!("BC:24:11:00:0{}:0{}", id / 100, id % 10) });
    let plain = |name, id| container(name, id).with(json!({ "network_interface": [card(id)] }));
    let full = plain("web", 301).with(json!({
        "description": "Notes\n", "tags": ["b", "a"], "start_on_boot": false, "startup": { "order": 3 },
        "cpu": { "cores": 2, "units": 50 }, "memory": { "dedicated": 1024, "swap": 512 },
        "features": { "nesting": true, "mount": ["nfs"] }, "environment_variables": { "A": "b c" },
        "disk": { "mount_options": ["noatime"] }, "device_passthrough": [{ "path": "/dev/net/tun" }],
        "mount_point": [mount("/data", "2G"), { "path": "/media", "volume": "/mnt/media", "read_only": true }],
        "network_interface": { "vlan_id": 30, "firewall": true },
        "idmap": [{ "type": "uid", "container_id": 0, "host_id": 100_000, "size": 65536 }],
        "initialization": {
            "dns": { "domain": "lab.example", "servers": ["192.0.2.1", "192.0.2.2"] },
            "ip_config": [{ "ipv4": { "address": "192.0.2.20/24", "gateway": "192.0.2.1" } }],
            "user_account": { "password": "a secret", "keys": ["ssh-ed25519 AAAA me"] },
        },
    }));
    let copy = json!({
        "vm_id": 302, "clone": { "vm_id": "${base.vm_id}" }, "network_interface": [card(302)],
        "initialization": { "hostname": "copy" }, "memory": { "dedicated": 768 },
    });
    let program = [
        template(),
        plain("base", 300).with(json!({ "template": true })),
        full,
        clone_of_300("copy", copy),
    ];
    let [ours, theirs] = [false, true].map(|peer_goes_first| {
        let world = create_root_world();
        let project = Terraform::new(&world, Cli::Terraform);
        let switch =
            |to_peer| if to_peer { project.switch_to_peer() } else { project.switch_to_ours() };
        switch(peer_goes_first);
        project.converge(&program);
        let configs = [300, 301, 302].map(|id| {
            let mut config = config(&world, id);
            config["digest"].take();
            // It holds the creation time.
            config["meta"].take();
            // Upstream does not convert a template's volumes, and writes a clone's default flag.
            config["rootfs"] = config["rootfs"].as_str().unwrap().replace(":base-", ":vm-").into();
            config["template"] = (config["template"] == 1).into();
            // Proxmox stores a device's fields in the order in which they were sent.
            let device = config["dev0"].as_str().map(|it| BTreeSet::from_iter(it.split(',')));
            config["dev0"] = json!(device);
            // Upstream spells this default out for a clone only.
            config["net0"] = config["net0"].as_str().unwrap().replace(",firewall=0", "").into();
            config
        });
        switch(!peer_goes_first);
        project.expect_no_changes();
        project.destroy_all();
        configs
    });
    assert_eq!(ours, theirs);
}
