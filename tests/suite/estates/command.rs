//! `ironbridge import`, apart from what it finds in each cloud.

use std::fs;
use std::path::Path;

use ironbridge_core::NameFilter;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{
    Cli, Direct, Run, Terraform, World, block_on, programs, read_file, trials, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::Estate;
use super::estate::code_in;
use crate::proxmox::{Api, world};

const GROUP: &str = "proxmox_virtual_environment_group";
const VM: &str = "proxmox_virtual_environment_vm";
const AWKWARD: [&str; 7] = [
    "say \"hi\" \\n \\",
    "${x} %{ if y } $${z} %%{ $$${ $ %",
    "two\nlines\r\n\tand a tab",
    "Zürich 北京 👩‍👩‍👧",
    "1st",
    "twin",
    "twin",
];

pub fn trials() -> Vec<Trial> {
    trials![
        every_importable_type_is_listed,
        a_new_folder_works_as_it_stands_under_the_sandbox as Engines,
        a_folder_keeps_its_providers_and_names as Engines,
        types_and_names_choose_what_is_written,
        wrong_arguments_are_named,
        no_file_is_overwritten,
        a_failure_writes_nothing_and_a_refusal_is_skipped,
        awkward_text_gives_the_same_valid_code_each_time as Engines,
        a_masked_secret_becomes_a_variable as Engines,
        a_required_secret_that_is_never_reported_is_asked_for as Engines,
    ]
}

fn import(world: &World, folder: &Path, arguments: &[&str]) -> Run {
    let mut command = world.ironbridge(&["import", world.cloud.name]);
    command.args(arguments).arg("--out").arg(folder);
    Run::of(command)
}

fn files_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// Makes an object, and gives its id.
fn make(world: &World, type_name: &str, config: Json) -> String {
    let resource = world.cloud.resource(type_name).unwrap();
    Direct::new(world).apply(resource, None, &config.into()).unwrap().1.id().to_owned()
}

/// The group `ops` and two guests under HA, one of which a rule names.
pub fn small_estate() -> World {
    let world = world();
    let api = Api::of(&world);
    api.post("access/groups", &[("groupid", "ops")]);
    for guest in ["vm:100", "vm:101"] {
        api.post("cluster/ha/resources", &[("sid", guest)]);
    }
    let rule = [("type", "node-affinity"), ("resources", "vm:100"), ("nodes", "pve1")];
    api.post("cluster/ha/rules", &[&[("rule", "web")], &rule[..]].concat());
    world
}

fn every_importable_type_is_listed() {
    for cloud in ironbridge::clouds() {
        let world = World::new(cloud);
        let direct = Direct::new(&world);
        for resource in cloud.resources.iter().filter(|each| each.is_importable()) {
            // The sandbox lacks much of OpenStack, which only a type's own `list` can find out.
            let listing = block_on(direct.provider.list(resource, &NameFilter::new(["*"])));
            let reason = listing.err().map(|error| error.to_string()).unwrap_or_default();
            assert_ne!(reason, "This type cannot be listed.", "{}", resource.name.terraform);
        }
    }
}

fn a_new_folder_works_as_it_stands_under_the_sandbox() {
    let mut world = World::reaching(crate::proxmox::cloud(), [].into());
    // The user's own settings count for nothing there.
    world.variables.insert("PROXMOX_VE_ENDPOINT".to_owned(), "not an address".to_owned());
    let run = |arguments: &[&str]| {
        Run::of(world.ironbridge(&[&["sandbox", "--"], arguments].concat())).succeeded()
    };
    run(&[programs::ironbridge().to_str().unwrap(), "import", "proxmox", "--type", VM])
        .says("Read 6 of 6 objects")
        .says("Wrote 6 objects to 2 files");
    assert!(code_in(&world.home()).contains("\"ironbridge.local/ironbridge/proxmox\""));
    run(&["terraform", "fmt", "-check", "-diff"]);
    run(&["terraform", "init"]);
    run(&["terraform", "plan", "-no-color"])
        .says("6 to import, 0 to add, 0 to change, 0 to destroy");
}

fn a_folder_keeps_its_providers_and_names() {
    let world = small_estate();
    Run::of(world.ironbridge(&["install"])).succeeded();
    let required =
        |entry: &str| format!("terraform {{\n required_providers {{\n {entry}\n }}\n}}\n");
    let ours = "{ source = \"ironbridge.local/ironbridge/proxmox\" }";
    let own_group = format!("resource \"{GROUP}\" \"ops\" {{\n group_id = \"new\"\n}}\n");
    for (main, added, code, planned) in [
        (required("") + &own_group, &["proxmox_override.tf"][..], "\"ops_2\"", Some("1 to add")),
        (required(&format!("pve = {ours}")), &[], "provider = pve", Some("0 to add")),
        (required("proxmox = { source = \"bpg/proxmox\" }"), &[], "\"ops\" {\n  group_id", None),
        (
            required("proxmox = { source = \"telmate/proxmox\" }"),
            &["proxmox_override.tf"],
            "provider = ironbridge-proxmox",
            None,
        ),
    ] {
        let folder = world.new_folder("project");
        // As some editors on Windows save it.
        write_file(&folder.join("main.tf"), format!("\u{feff}{}", main.replace('\n', "\r\n")));
        let run = import(&world, &folder, &["--type", GROUP]).succeeded();
        assert_eq!(run.mentions("ironbridge adopt"), main.contains("bpg"), "{run}");
        assert_eq!(files_in(&folder), [&["main.tf"], added, &[&format!("{GROUP}.tf")]].concat());
        let written = read_file(&folder.join(format!("{GROUP}.tf")));
        assert!(written.contains(code), "{written}");
        let terraform = |verb| {
            let mut command = world.command("terraform");
            command.args([verb, "-no-color"]).current_dir(&folder);
            Run::of(command).succeeded()
        };
        if let Some(planned) = planned {
            terraform("init");
            terraform("plan").says(&format!("1 to import, {planned}, 0 to change"));
        }
    }
}

fn types_and_names_choose_what_is_written() {
    let world = small_estate();
    let written = |arguments: &[&str]| {
        let folder = world.new_folder("project").join("new/folder");
        import(&world, &folder, arguments).succeeded();
        let code = code_in(&folder);
        (code.lines().filter(|line| line.starts_with("resource ")).count(), code)
    };
    let (count, code) = written(&["--type", "proxmox_ha*"]);
    assert!(count == 3 && code.contains("= [proxmox_haresource."), "{code}");
    // A former name and a token name one type, and what is left out is named by a literal.
    let (count, code) =
        written(&["--type", "proxmox_virtual_environment_harule,proxmoxve:*:Harule"]);
    assert!(count == 1 && code.contains("\"proxmox_harule\" \"web\""), "{code}");
    assert!(code.contains("= [\"vm:100\"]"), "{code}");
    let (count, code) =
        written(&["--name", "o?s", "--name", "pve?/105", "--type", VM, "--type", GROUP]);
    assert_eq!(count, 2, "{code}");

    let folder = world.new_folder("project");
    import(&world, &folder, &["--type", GROUP, "--name", "op"])
        .succeeded()
        .says("nothing to import");
    assert_eq!(files_in(&folder), [""; 0]);
}

fn wrong_arguments_are_named() {
    let world = world();
    let folder = world.new_folder("project");
    Run::of(world.ironbridge(&["import", "aws"])).failed().says("proxmox, openstack, google");
    import(&world, &folder, &["--type", GROUP, "--type", "proxmox_harul"])
        .failed()
        .says("\"proxmox_harul\" matches no proxmox type")
        .says("proxmox_harule");
    write_file(&folder.join("main.tf"), "password = \"hunter2\" {");
    import(&world, &folder.join("main.tf"), &[]).failed().says("main.tf is not a folder");
    import(&world, &folder, &[]).failed().says("main.tf:1").never_says("hunter2");
    assert_eq!(world.sandbox().requests(), []);
}

fn no_file_is_overwritten() {
    let world = small_estate();
    for (file, option) in [("proxmox_harule.tf", "--name=*"), ("import.json", "--pulumi")] {
        let folder = world.new_folder("project");
        write_file(&folder.join(file), "# mine\n");
        import(&world, &folder, &["--type", "proxmox_ha*", option])
            .failed()
            .says(&format!("already holds {file}"));
        assert_eq!(files_in(&folder), [file]);
        assert_eq!(read_file(&folder.join(file)), "# mine\n");
    }
}

fn a_failure_writes_nothing_and_a_refusal_is_skipped() {
    let mut world = small_estate();
    let folder = world.new_folder("project");
    let answer = |world: &World, status, reason, path| {
        let answer = Answer::status(status).reason(reason).body("{\"data\":null}");
        world.sandbox().clear_faults();
        world.sandbox().inject(Fault::new(Effect::AnswerBefore(answer)).matching(path).times(99));
    };
    let both = ["--type", GROUP, "--type", "proxmox_harule"];
    answer(&world, 400, "out of order", "rules/web");
    import(&world, &folder, &both).failed().says("cannot read proxmox_harule \"web\"");
    answer(&world, 403, "Permission check failed (/, Sys.Audit)", "ha/rules");
    import(&world, &folder, &both[2..]).failed().says("none of these types could be listed");
    import(&world, &world.new_folder("project"), &both)
        .succeeded()
        .says("Skipped every proxmox_harule: it cannot be listed")
        .says("Sys.Audit")
        .says("Wrote 1 object");

    world.sandbox().clear_faults();
    world.variables.insert("PROXMOX_VE_API_TOKEN".into(), "root@pam!x=wrong-secret".into());
    import(&world, &folder, &[]).failed().says("cannot list").never_says("wrong-secret");
    // Nothing listens on a port that was ours a moment ago.
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    world.variables.insert("PROXMOX_VE_ENDPOINT".into(), format!("https://{closed}/"));
    import(&world, &folder, &[]).failed().says("Cannot connect");
    world.variables.clear();
    import(&world, &folder, &[]).failed().says("PROXMOX_VE_ENDPOINT");
    assert_eq!(files_in(&folder), [""; 0]);
}

fn awkward_text_gives_the_same_valid_code_each_time() {
    const VOLUME: &str = "openstack_blockstorage_volume_v3";
    let world = World::new(&ironbridge_openstack::CLOUD);
    let keys = AWKWARD.iter().chain(&["for", "null"]);
    let metadata = Json::from_iter(keys.map(|&key| (key, key)));
    for name in AWKWARD.into_iter().chain([""]) {
        make(&world, VOLUME, json!({ "name": name, "size": 1, "metadata": metadata }));
    }
    let estate = Estate::of(&world).with_options(&["--type", VOLUME]);
    let imported = estate.import();
    assert_eq!(imported.count(VOLUME), 8);
    imported.has("\"say_hi_n\"").has("\"volume_1st\"").has("\"twin\" {").has("\"twin_2\"");
    let again = estate.import_into(&Terraform::new(&world, Cli::Tofu));
    assert_eq!(again.code, imported.code);
}

fn a_masked_secret_becomes_a_variable() {
    let world = world();
    let login = [("vmid", "300"), ("name", "db"), ("ciuser", "admin"), ("cipassword", "hunter2-x")];
    let form = [&login[..], &[("ide2", "local-lvm:cloudinit")]].concat();
    Api::of(&world).post("nodes/pve1/qemu", &form);
    let imported = Estate::of(&world).with_options(&["--type", VM, "--name", "db"]).import();
    imported.has("password = var.db_password").has("sensitive = true default = null");
    let token = world.variables["PROXMOX_VE_API_TOKEN"].rsplit('=').next().unwrap();
    for secret in ["hunter2", "*****", token] {
        imported.lacks(secret).run.clone().never_says(secret);
    }
}

fn a_required_secret_that_is_never_reported_is_asked_for() {
    const USER: &str = "openstack_db_user_v1";
    let world = World::new(&ironbridge_openstack::CLOUD);
    let mysql = json!({ "type": "mysql", "version": "8.0" });
    let instance = json!({ "name": "db", "flavor_id": "1", "size": 1, "datastore": mysql });
    let instance = make(&world, "openstack_db_instance_v1", instance);
    make(&world, USER, json!({ "instance_id": instance, "name": "app", "password": "hunter2-x" }));
    let estate = Estate::of(&world).with_options(&["--type", USER]);
    let imported = estate.import();
    imported.has("password = var.").has("ignore_changes = [password]").lacks("default =");
    imported.lacks("hunter2").run.clone().says("Set these secret variables").never_says("hunter2");
    estate.import_with_pulumi().lacks("hunter2");
}
