//! Programs on upstream's published SDKs, the old and the current, run unchanged.

use ironbridge_openstack::CLOUD;
use ironbridge_tests::{World, lab, trials, write_file};
use libtest_mimic::Trial;
use serde_json::json;

use super::project::{Project, assert_says};
use crate::sdk_programs::program;

pub fn trials() -> Vec<Trial> {
    trials![
        typescript_on_version_3_exports_and_places as Engines,
        inputs_that_only_version_3_has_name_their_replacement as Engines,
        python_runs_a_stack_on_the_lab as OpenStack,
    ]
}

fn typescript_on_version_3_exports_and_places() {
    let cloud = Project::in_sandbox();
    let project = program(&cloud.world, "openstack-exports-typescript");
    let created =
        ["web", "backup", "scratch", "tape", "vault", "shop"].map(|name| (name, "create"));
    project.deploy(&["up", "--yes"]).expect(&created).run.never_says("warning").never_says("chap-");
    assert_eq!(project.outputs()["protocol"], "iscsi");
    let stored = project.run(&["stack", "export"]).succeeded();
    stored.never_says("chap-").never_says("change-me-1");
    project.expect_no_changes();

    let query = |path: &str, hints: &str| cloud.sent_to(path)[0][hints]["query"].clone();
    assert_eq!(query("/servers", "os:scheduler_hints"), r#"[">=","$free_ram_mb",1024]"#);
    assert_eq!(
        query("/volumes", "OS-SCH-HNT:scheduler_hints"),
        r#"[">=","$free_capacity_gb",5000]"#
    );
    assert_eq!(cloud.sent_to("/instances")[0]["instance"]["users"][0]["host"], "10.0.0.%");
    project.destroy();
    assert_eq!(cloud.api.get("volumev3", "volumes/detail")["volumes"], json!([]));
}

fn inputs_that_only_version_3_has_name_their_replacement() {
    let world = World::new(&CLOUD);
    let project = program(&world, "openstack-exports-typescript");
    let preview = |code: &str| {
        let imports =
            r#"import { blockstorage, compute, images, networking } from "@pulumi/openstack";"#;
        write_file(&project.folder.join("index.ts"), format!("{imports}\n{code}"));
        project.run(&["preview"])
    };
    preview(r#"new blockstorage.Volume("a", { size: 1, multiattach: false });"#).succeeded();
    // The engine stops at the first resource that is refused.
    for (code, replacements) in [
        (r#"new blockstorage.Volume("a", { size: 1, multiattach: true });"#, &["`volumeType`"][..]),
        (
            r#"new compute.Instance("a", {
                volumes: [{ volumeId: "v" }], accessIpV4: "a", networks: [{ floatingIp: "f" }],
            });"#,
            &["compute.VolumeAttach", "`accessNetwork`", "networking.FloatingIpAssociate"],
        ),
        (r#"images.getImage({ sortKey: "name" });"#, &["`sort`"]),
    ] {
        let run = preview(code).failed();
        replacements.iter().for_each(|name| assert_says(&run.to_string(), name));
    }
    for input in CLOUD.dropped_inputs {
        let mut served = ironbridge_tests::Served::all(&CLOUD);
        assert!(served.any(|it| it.info().name.pulumi[0] == input.token), "{input:?}");
    }
}

fn python_runs_a_stack_on_the_lab() {
    let world = lab::member_world();
    let project = program(&world, "openstack-server-python");
    project.deploy(&["up", "--yes"]).run.never_says("warning");
    assert_says(project.outputs()["address"].as_str().unwrap(), "10.1.0.");
    let api = lab::Api::of(&world);
    assert_eq!(api.get("volumev3", "volumes/detail")["volumes"][0]["status"], "in-use");
    project.expect_no_changes();
    project.destroy();
    assert_eq!(api.get("compute", "servers")["servers"], json!([]));
    assert_eq!(api.get("volumev3", "volumes")["volumes"], json!([]));
}
