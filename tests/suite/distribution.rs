//! Each way of getting Ironbridge runs an apply, from an empty folder and an empty home.

use std::fs;
use std::path::{Path, PathBuf};

use ironbridge_tests::installed::install_as_the_readme_says;
use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{
    Engine, Pulumi, Run, Tier, World, name_of, programs, trial, trials, write_file,
};
use libtest_mimic::Trial;

use crate::proxmox::{Api, web_rule, world};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn trials() -> Vec<Trial> {
    let mut all = trials![the_release_files_work as Engines, completions_know_the_commands];
    // It builds the last commit in release mode, which takes minutes.
    let cargo_install = trial(name_of!(cargo_install_works), cargo_install_works);
    all.push(Tier::Engines.assign(cargo_install).with_ignored_flag(!is_exhaustive()));
    all
}

fn run_in(world: &World, folder: &Path, program: impl AsRef<Path>, arguments: &[&str]) -> Run {
    let mut command = world.command(program.as_ref());
    command.args(arguments).current_dir(folder);
    Run::of(command).succeeded()
}

/// Applies with whatever the home holds under our own address.
fn expect_terraform_applies(world: &World) {
    let folder = world.new_folder("project");
    let example = programs::repository().join("examples/resources/proxmox_harule/main.tf");
    write_file(&folder.join("main.tf"), fs::read(example).unwrap());
    run_in(world, &folder, "terraform", &["init"]);
    run_in(world, &folder, "terraform", &["apply", "-auto-approve"]);
    assert!(!Api::of(world).rule_names().is_empty());
}

fn expect_installed_binary_applies(world: &World, binary: &Path) {
    run_in(world, &world.home(), binary, &["--version"]).says(VERSION);
    run_in(world, &world.home(), binary, &["install"]);
    expect_terraform_applies(world);
}

fn cargo_install_works() {
    let world = world();
    expect_installed_binary_applies(
        &world,
        &install_as_the_readme_says(&world.new_folder("cargo")),
    );
}

fn the_release_files_work() {
    let [archive_user, zip_user, pulumi_user] = [world(), world(), world()];
    let dist = archive_user.new_folder("dist");
    let [python, script] = [
        programs::get_tool_path("python/bin/python"),
        programs::repository().join("tests/tools/dist.py"),
    ];
    run_in(
        &archive_user,
        &dist,
        python,
        &[script.to_str().unwrap(), programs::ironbridge().to_str().unwrap(), "."],
    );
    let files: Vec<PathBuf> =
        fs::read_dir(&dist).unwrap().map(|entry| entry.unwrap().path()).collect();
    let named = |start: &str, end: &str| {
        let fits = |name: &str| name.starts_with(start) && name.ends_with(end);
        let found = files.iter().find(|path| fits(path.file_name().unwrap().to_str().unwrap()));
        found.unwrap_or_else(|| panic!("no {start}*{end} in {files:?}")).to_str().unwrap()
    };
    for cloud in ironbridge::clouds() {
        let sums = named(&format!("terraform-provider-{}_", cloud.name), "SHA256SUMS");
        run_in(&archive_user, &dist, "sha256sum", &["--check", sums])
            .says("manifest.json: OK")
            .says(".zip: OK");
    }

    let unpacked = archive_user.new_folder("unpacked");
    run_in(&archive_user, &unpacked, "tar", &["-xf", named("ironbridge_", ".tar.gz")]);
    assert!(unpacked.join("LICENSE").exists());
    expect_installed_binary_applies(&archive_user, &unpacked.join("ironbridge"));

    // A mirror takes a registry's zips as they are.
    let zip = Path::new(named("terraform-provider-proxmox_", ".zip"));
    let mirror = zip_user.home().join(".terraform.d/plugins/ironbridge.local/ironbridge/proxmox");
    write_file(&mirror.join(zip.file_name().unwrap()), fs::read(zip).unwrap());
    expect_terraform_applies(&zip_user);

    let mut project = Pulumi::new(&pulumi_user);
    project.plugin = None;
    project.write(&serde_json::json!({}));
    let version = ironbridge_bridge::package::version(pulumi_user.cloud);
    let tarball = named("pulumi-resource-proxmoxve-", ".tar.gz");
    project
        .run(&["plugin", "install", "resource", "proxmoxve", &version, "--file", tarball])
        .succeeded();
    project.converge(&web_rule());
    assert_eq!(Api::of(&pulumi_user).rule_names(), ["web"]);
}

fn completions_know_the_commands() {
    let world = world();
    let script = world.home().join("ironbridge.bash");
    write_file(&script, Run::of(world.ironbridge(&["completions", "bash"])).succeeded().stdout);
    let press_tab = r#". "$0"; COMP_WORDS=(ironbridge adopt --un); COMP_CWORD=2
                       _ironbridge ironbridge --un adopt; echo "${COMPREPLY[@]}""#;
    let completed =
        run_in(&world, &world.home(), "bash", &["-c", press_tab, script.to_str().unwrap()]);
    assert_eq!(completed.stdout, "--undo\n");
}
