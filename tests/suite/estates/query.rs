//! List resources, and the identity that they bring into state.

use ironbridge_tests::{
    Cli, Terraform, Tier, World, items, name_of, read_file, trials, with_peer, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::Estate;
use super::command::small_estate;
use crate::proxmox::Api;

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_list_honours_its_limit_and_name_and_reads_only_when_asked_to,
        a_failed_list_is_an_error,
        only_an_import_by_identity_stores_one_and_it_survives_a_move,
    ]);
    let name = name_of!(upstream_opens_state_that_holds_our_identity);
    all.push(with_peer(
        name,
        &ironbridge_openstack::CLOUD,
        upstream_opens_state_that_holds_our_identity,
    ));
    all
}

/// The results of one `list` block with these arguments.
fn found(project: &Terraform, arguments: &str) -> Vec<Json> {
    let list =
        format!("list \"proxmox_haresource\" \"it\" {{\nprovider = proxmox\n{arguments}\n}}\n");
    write_file(&project.folder.join("it.tfquery.hcl"), list);
    let run = project.run(&["query", "-json"]).succeeded();
    let lines = run.stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    lines.filter_map(|line| line.get("list_resource_found").cloned()).collect()
}

/// Each stored identity, in the order of addresses.
fn identities(project: &Terraform) -> Vec<Json> {
    let state: Json = serde_json::from_str(&read_file(&project.state_file())).unwrap();
    items(&state["resources"]).iter().map(|it| it["instances"][0]["identity"].clone()).collect()
}

fn a_list_honours_its_limit_and_name_and_reads_only_when_asked_to() {
    let world = small_estate();
    let project = Terraform::new(&world, Cli::Terraform);
    let before = world.sandbox().requests().len();
    let [first] = &found(&project, "limit = 1")[..] else { panic!("the limit is 1") };
    assert_eq!(first["identity"], json!({ "id": "vm:100" }));
    assert!(world.sandbox().requests()[before..].iter().all(|it| !it.path.contains("vm:")));

    let named = found(&project, "include_resource = true\nconfig {\nname = \"*101\"\n}");
    let [only] = &named[..] else { panic!("{named:?}") };
    assert_eq!(only["resource_object"]["resource_id"], "vm:101");
}

fn a_failed_list_is_an_error() {
    let mut world = small_estate();
    world.variables.insert("PROXMOX_VE_API_TOKEN".into(), "root@pam!x=wrong-secret".into());
    let project = Terraform::new(&world, Cli::Terraform);
    let list = "list \"proxmox_harule\" \"it\" {\nprovider = proxmox\n}\n";
    write_file(&project.folder.join("it.tfquery.hcl"), list);
    project.run(&["query"]).failed().says("Cannot list proxmox_harule").never_says("wrong-secret");
}

fn only_an_import_by_identity_stores_one_and_it_survives_a_move() {
    const FORMER: &str = "proxmox_virtual_environment_haresource";
    let world = small_estate();
    let project = Terraform::new(&world, Cli::Terraform);
    let guests = |type_name: &str, comment: &str| {
        let guest = |(name, id)| {
            format!(
                "resource {type_name} {name} {{\nresource_id = \"vm:{id}\"\ncomment = {comment}\n}}\n"
            )
        };
        String::from_iter([("a", 100), ("b", 101), ("c", 102)].map(guest))
    };
    let imports = format!(
        "import {{\nto = {FORMER}.a\nidentity = {{ id = \"vm:100\" }}\n}}\n\
         import {{\nto = {FORMER}.b\nid = \"vm:101\"\n}}\n"
    );
    project.write(&(guests(FORMER, "null") + &imports));
    project.apply().says("2 imported, 1 added, 0 changed");
    assert_eq!(identities(&project), [json!({ "id": "vm:100" }), Json::Null, Json::Null]);

    let moved =
        |name| format!("moved {{\nfrom = {FORMER}.{name}\nto = proxmox_haresource.{name}\n}}\n");
    let config = guests("proxmox_haresource", "\"new\"");
    let tofu = Terraform::new(&world, Cli::Tofu);
    tofu.write(&guests(FORMER, "null"));
    take_state(&tofu, &project);
    tofu.expect_no_changes();

    project.write(&(config + &String::from_iter(["a", "b", "c"].map(moved))));
    project.apply().says("0 added, 3 changed, 0 destroyed");
    project.expect_no_changes();
    assert_eq!(Api::of(&world).get("cluster/ha/resources/vm:100")["comment"], "new");
}

fn take_state(project: &Terraform, from: &Terraform) {
    let state = read_file(&from.state_file());
    write_file(
        &project.state_file(),
        state.replace("registry.terraform.io", "registry.opentofu.org"),
    );
}

fn upstream_opens_state_that_holds_our_identity() {
    const GROUP: &str = "openstack_compute_servergroup_v2";
    let world = World::new(&ironbridge_openstack::CLOUD);
    let maker = Terraform::new(&world, Cli::Terraform);
    maker.switch_to_peer();
    maker.write(&format!("resource {GROUP} it {{\nname = \"web\"\npolicies = [\"affinity\"]\n}}"));
    maker.apply();

    let project = Terraform::new(&world, Cli::Terraform);
    Estate::of(&world).query_into(&project, &[GROUP]);
    project.apply_plan();
    assert_eq!(
        identities(&project),
        [json!({ "id": maker.state()[&format!("{GROUP}.it")]["id"] })]
    );
    // Upstream has no identity, so it refuses the blocks that import by one.
    let generated = project.folder.join("generated.tf");
    write_file(&generated, read_file(&generated).split("import {").next().unwrap());
    project.switch_to_peer();
    project.expect_no_changes();
    project.destroy().says("1 destroyed");
}
