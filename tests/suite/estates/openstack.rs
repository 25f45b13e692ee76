//! A project that the `openstack` client has built on the lab, and one that plain API calls have
//! built in the sandbox, which has Trove.

use ironbridge_openstack::CLOUD;
use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{
    Direct, Run, Tier, World, items, lab, name_of, programs, trial, trials, wait_for, write_file,
};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::Estate;
use super::estate::Imported;

const PUBLIC_KEY: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl alex\n";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_project_is_imported as OpenStack,
        databases_are_imported as Engines,
        an_imported_port_keeps_what_its_configuration_leaves_out as OpenStack,
        a_missing_service_is_skipped_and_a_wrong_region_is_an_error as OpenStack,
    ];
    let as_admin =
        Tier::OpenStack.assign(trial(name_of!(an_admin_imports_more), an_admin_imports_more));
    all.push(as_admin.with_ignored_flag(!is_exhaustive()));
    all
}

/// Runs the `openstack` client on each line, in one process: it is slow to start.
fn run_client(world: &World, commands: &str) {
    const EACH_LINE: &str = "import shlex, sys; from openstackclient.shell import main; \
        sys.exit(next((line for line in sys.argv[1:] if main(shlex.split(line))), 0))";
    write_file(&world.home().join("key.pub"), PUBLIC_KEY);
    let mut command = world.command(programs::get_tool_path("openstack-lab/venv/bin/python"));
    command.args(["-c", EACH_LINE]).args(commands.lines());
    Run::of(command).succeeded();
}

#[track_caller]
fn expect_exactly(imported: &Imported, counts: &[(&str, usize)]) {
    let count = |name| imported.count(&format!("openstack_{name}"));
    let found = Vec::from_iter(counts.iter().map(|(name, _)| (*name, count(name))));
    assert_eq!(found, counts, "{}", imported.run);
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    assert_eq!(imported.addresses.len(), total, "{:#?}", imported.addresses);
}

/// What Terraform has `imported`, Pulumi and a query must find too.
fn expect_the_same_by_other_ways(estate: &Estate, counts: &[(&str, usize)]) {
    let total: usize = counts.iter().map(|(_, count)| count).sum();
    assert_eq!(estate.import_with_pulumi().addresses.len(), total);
    // Terraform leaves secrets out of what it generates, and a database user requires one.
    let counts = Vec::from_iter(counts.iter().copied().filter(|(name, _)| *name != "db_user_v1"));
    let types = Vec::from_iter(counts.iter().map(|(name, _)| format!("openstack_{name}")));
    expect_exactly(&estate.query(&Vec::from_iter(types.iter().map(String::as_str))), &counts);
}

/// Frees what the lab has little of, however the test ends.
struct Tidy(lab::Api);

impl Drop for Tidy {
    fn drop(&mut self) {
        for (service, path, plural) in
            [("compute", "servers", "servers"), ("network", "v2.0/floatingips", "floatingips")]
        {
            for object in items(&self.0.get(service, path)[plural]) {
                let path = format!("{path}/{}", object["id"].as_str().unwrap());
                self.0.send(Method::DELETE, service, &path, Json::Null);
            }
        }
    }
}

fn a_project_is_imported() {
    let world = lab::member_world();
    let _tidy = Tidy(lab::Api::of(&world));
    run_client(&world, include_str!("openstack_project.txt"));
    let counts = [
        ("blockstorage_volume_v3", 2),
        ("compute_instance_v2", 2),
        ("compute_keypair_v2", 1),
        ("compute_servergroup_v2", 1),
        ("compute_volume_attach_v2", 1),
        ("identity_application_credential_v3", 1),
        ("images_image_v2", 1),
        ("networking_floatingip_v2", 1),
        ("networking_network_v2", 3),
        ("networking_port_v2", 1),
        ("networking_router_interface_v2", 1),
        ("networking_router_route_v2", 1),
        ("networking_router_v2", 1),
        ("networking_secgroup_rule_v2", 4),
        ("networking_secgroup_v2", 1),
        ("networking_subnet_route_v2", 1),
        ("networking_subnet_v2", 2),
    ];
    let estate = Estate::of(&world);
    let imported = estate.import();
    expect_exactly(&imported, &counts);
    for code in [
        r#"cidr = "10.1.0.0/24""#,
        r#"remote_ip_prefix = "192.0.2.0/24""#,
        r#"flavor_name = "m1.tiny""#,
        r#"ip_address = "10.1.0.20""#,
        "port_security_enabled = false",
        "uuid = openstack_networking_network_v2.app.id",
        "port = openstack_networking_port_v2.front_door.id",
        "security_group_ids = [openstack_networking_secgroup_v2.web.id]",
        "volume_id = openstack_blockstorage_volume_v3.data.id",
    ] {
        imported.has(code);
    }
    for reason in [
        "another project owns it",
        "its server owns it",
        "the server that boots from it owns it",
        "Neutron makes it with its group",
        "Only an admin may manage them",
    ] {
        assert!(imported.run.mentions(reason), "{reason:?} is missing from {}", imported.run);
    }
    if is_exhaustive() {
        expect_the_same_by_other_ways(&estate, &counts);
    }
}

fn an_admin_imports_more() {
    let world = lab::admin_world();
    let prefix = &world.variables["OS_PROJECT_NAME"];
    run_client(&world, &include_str!("openstack_admin.txt").replace("PREFIX", prefix));
    let api = lab::Api::of(&world);
    let volume = || api.get("volumev3", "volumes/detail")["volumes"][0].take();
    wait_for(|| (volume()["status"] == "available").then_some(())).expect("the volume is made");
    let export = json!({ "os-attach": { "host_name": "backup", "mountpoint": "/dev/sdb" } });
    api.post("volumev3", &format!("volumes/{}/action", volume()["id"].as_str().unwrap()), export);

    // An admin is shown the networks of every project, and must take only its own.
    let networks = Estate::of(&world)
        .with_options(&["--type", "openstack_networking_network_v2"])
        .with_options(&["--type", "openstack_networking_rbac_policy_v2"]);
    let counts = [("networking_network_v2", 1), ("networking_rbac_policy_v2", 1)];
    expect_exactly(&networks.import(), &counts);

    // What belongs to no project is there for other tests too.
    let pattern = format!("*{prefix}*");
    let estate = Estate::of(&world).with_options(&["--name", &pattern]);
    let counts = [
        ("blockstorage_quotaset_v3", 1),
        ("blockstorage_volume_attach_v3", 1),
        ("blockstorage_volume_type_v3", 1),
        ("blockstorage_volume_v3", 1),
        ("compute_flavor_access_v2", 1),
        ("compute_flavor_v2", 1),
        ("compute_quotaset_v2", 1),
        ("identity_group_v3", 1),
        ("identity_project_v3", 3),
        ("identity_role_assignment_v3", 2),
        ("identity_role_v3", 2),
        ("identity_user_membership_v3", 1),
        ("identity_user_v3", 2),
        ("images_image_v2", 1),
        ("networking_network_v2", 1),
        ("networking_quota_v2", 1),
    ];
    let imported = estate.import();
    expect_exactly(&imported, &counts);
    imported.has("instances = 3");
    assert_eq!(estate.import_with_pulumi().addresses.len(), imported.addresses.len());
}

fn databases_are_imported() {
    let world = World::new(&CLOUD);
    let api = lab::Api::of(&world);
    let datastore = json!({ "type": "mysql", "version": "8.0" });
    let values = json!({ "max_connections": 200, "sql_mode": "ANSI", "wait_timeout": "60" });
    let group = json!({ "name": "größer ${x}", "datastore": datastore, "values": values });
    let group = api.post("database", "configurations", json!({ "configuration": group }));
    let user = |host| json!({ "name": "app", "password": "hunter2", "host": host, "databases": [{ "name": "shop" }] });
    let instance = json!({
        "name": "the \"main\" one", "flavorRef": "1", "volume": { "size": 2 },
        "datastore": datastore, "configuration": group["configuration"]["id"],
        "databases": [{ "name": "shop" }], "users": [user("%"), user("10.0.0.%")],
    });
    api.post("database", "instances", json!({ "instance": instance }));

    let counts = [
        ("db_configuration_v1", 1),
        ("db_database_v1", 1),
        ("db_instance_v1", 1),
        ("db_user_v1", 2),
        // The sandbox's project starts with these.
        ("images_image_v2", 1),
        ("networking_network_v2", 1),
        ("networking_subnet_v2", 1),
    ];
    let estate = Estate::of(&world);
    let imported = estate.import();
    expect_exactly(&imported, &counts);
    imported.has("instance_id = openstack_db_instance_v1.");
    imported.has("configuration_id = openstack_db_configuration_v1.");
    expect_the_same_by_other_ways(&estate, &counts);
}

fn an_imported_port_keeps_what_its_configuration_leaves_out() {
    let world = lab::member_world();
    let (api, direct) = (lab::Api::of(&world), Direct::new(&world));
    let network = api.post("network", "v2.0/networks", json!({ "network": {} }));
    let plain = json!({ "network_id": network["network"]["id"] });
    let made = api.post("network", "v2.0/ports", json!({ "port": plain }));
    let resource = CLOUD.resource("openstack_networking_port_v2").unwrap();
    let mut state = direct.import(resource, made["port"]["id"].as_str().unwrap()).unwrap();
    assert_eq!(state.value["security_group_ids"].items().len(), 1);

    for (name, has_no_groups, groups) in [("a", false, 1), ("b", false, 1), ("b", true, 0)] {
        let mut config = plain.clone();
        (config["name"], config["no_security_groups"]) = (json!(name), json!(has_no_groups));
        state = direct.apply(resource, Some(&state), &config.into()).unwrap().1;
        let port = api.get("network", &format!("v2.0/ports/{}", state.id()));
        assert_eq!(items(&port["port"]["security_groups"]).len(), groups);
    }
}

fn a_missing_service_is_skipped_and_a_wrong_region_is_an_error() {
    let mut world = lab::member_world();
    let import = ["import", "openstack", "--type", "*_db_instance_v1", "--type", "*_keypair_v2"];
    let skipped = "Skipped every openstack_db_instance_v1";
    Run::of(world.ironbridge(&import)).succeeded().says(skipped).says("The catalog has no");
    world.variables.insert("OS_REGION_NAME".into(), "Atlantis".into());
    Run::of(world.ironbridge(&import)).failed().says("Atlantis").never_says(skipped);
}
