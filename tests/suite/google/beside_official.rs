//! The examples of a project that has both Ironbridge and the official provider.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use ironbridge_tests::{
    Pulumi, Run, Tier, copy_project, name_of, programs, read_file, trial, with_peer, write_file,
};
use libtest_mimic::Trial;

use super::{cloud, sent, world};

pub fn trials() -> Vec<Trial> {
    vec![
        with_peer(name_of!(terraform), cloud(), terraform),
        Tier::Engines.assign(trial(name_of!(pulumi), pulumi)),
    ]
}

fn example(engine: &str) -> PathBuf {
    programs::repository().join("examples/beside-official-google").join(engine)
}

/// The sandbox has no buckets, so the official provider only plans its resource.
fn terraform() {
    let world = world();
    let (folder, mirror) = (world.new_folder("project"), world.home().join(".terraform.d/plugins"));
    copy_project(&example("terraform"), &folder);
    Run::of(world.ironbridge(&["install"])).succeeded();
    let ours = fs::read_dir(
        mirror.join("ironbridge.local/ironbridge/google").join(env!("CARGO_PKG_VERSION")),
    );
    let platform = ours.unwrap().next().unwrap().unwrap().file_name();
    let official = mirror.join("registry.terraform.io/hashicorp/google/7.33.0").join(platform);
    fs::create_dir_all(&official).unwrap();
    symlink(programs::peer(cloud()).unwrap(), official.join("terraform-provider-google")).unwrap();

    let terraform = |arguments: &[&str]| {
        let mut command = world.command("terraform");
        command.args(arguments).arg("-no-color").current_dir(&folder);
        Run::of(command).succeeded()
    };
    terraform(&["init"]);
    terraform(&["apply", "-auto-approve", "-target=google_gkeonprem_vmware_admin_cluster.admin"]);
    assert!(
        read_file(&folder.join("terraform.tfstate")).contains("ironbridge.local/ironbridge/google")
    );
    let (_, cluster) = world.sandbox().google().objects().pop_first().unwrap();
    let bucket = format!("backups-{}", cluster["uid"].as_str().unwrap());
    terraform(&["plan"]).says("1 to add, 0 to change").says(&bucket);
}

/// Pulumi's official plugin is not at hand. In its place in the plugin cache is an Ironbridge that
/// marks its requests, and a second cluster takes the place of the bucket.
fn pulumi() {
    let world = world();
    let mut project = Pulumi::new(&world);
    copy_project(&example("pulumi"), &project.folder);
    make_executable(&project.folder.join("plugin/pulumi-resource-gcp"));
    let mut path = programs::ironbridge().with_file_name("").into_os_string();
    path.extend([":".into(), programs::search_path()]);
    project.variables.insert("PATH".into(), path);

    let cached = world.home().join(".pulumi/plugins/resource-gcp-v9.35.0/pulumi-resource-gcp");
    let stand_in = "CLOUDSDK_CORE_REQUEST_REASON=official exec ironbridge provider google \"$@\"";
    write_file(&cached, format!("#!/bin/sh\n{stand_in}\n"));
    make_executable(&cached);
    let program = project.folder.join("Pulumi.yaml");
    let cluster = "gkeonprem/bareMetalAdminCluster:BareMetalAdminCluster";
    write_file(&program, read_file(&program).replace("storage/bucket:Bucket", cluster));

    project.up().expect(&[("admin", "create"), ("backups", "create")]);
    let creates = sent(&world, "POST");
    let reasons =
        creates.iter().map(|it| it.params.get("x-goog-request-reason").map(String::as_str));
    assert_eq!(Vec::from_iter(reasons), [None, Some("official")]);
    assert!(creates.iter().all(|it| it.path.starts_with("/v1/projects/my-project/")));
    project.expect_no_changes();
}

fn make_executable(path: &Path) {
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}
