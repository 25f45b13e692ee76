//! Downloads and uploads: what reaches the storage, and what a change means for guests.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use ironbridge_sandbox::{Answer, Effect, Fault, Options};
use ironbridge_tests::{
    Cli, Declaration, Engine, EngineKind, Run, Terraform, Tier, World, engine_trials, name_of,
    trials, with_peer, write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::containers::{container, template};
use super::{Api, cloud, declare, world};

pub const FILE: &str = "proxmox_virtual_environment_file";

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_changed_snippet_gets_a_new_id,
        a_download_never_takes_or_loses_a_file_unasked,
        a_download_that_times_out_is_stopped,
        lost_replies_leave_one_file_in_state,
        a_hidden_file_is_not_taken_for_gone,
        a_large_file_is_uploaded_whole,
        a_url_is_fetched_and_held_to_its_checksum,
        create_before_destroy_keeps_the_new_file,
    ]);
    all.extend(
        engine_trials![EngineKind::MAIN; an_image_that_changes_size_leaves_its_guests_alone],
    );
    all.push(with_peer(
        name_of!(upstream_leaves_the_same_files),
        cloud(),
        upstream_leaves_the_same_files,
    ));
    all
}

pub fn snippet(name: &str, data: &str) -> Declaration {
    let config = json!({
        "node_name": "pve2", "datastore_id": "local", "content_type": "snippets",
        "source_raw": { "file_name": name, "data": data },
    });
    declare("snippet", FILE, config)
}

pub fn sha256(data: impl AsRef<[u8]>) -> String {
    hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, data.as_ref()))
}

pub fn count(world: &World, method: &str, end: &str) -> usize {
    let requests = world.sandbox().requests();
    requests.iter().filter(|it| it.method == method && it.path.ends_with(end)).count()
}

fn image(source: Json) -> Declaration {
    declare(
        "image",
        FILE,
        json!({ "node_name": "pve2", "datastore_id": "local", "source_file": source }),
    )
}

fn an_image_that_changes_size_leaves_its_guests_alone(kind: EngineKind) {
    let world = world();
    let (project, program) = (kind.project(&world), [template(), container("web", 300)]);
    project.converge(&program);
    let larger = Answer::status(200).body(r#"{"data":{"size":999999999}}"#);
    let fault = Fault::new(Effect::AnswerBefore(larger)).matching("query-url-metadata");
    world.sandbox().inject(fault.times(usize::MAX));

    Run::of(project.refresh_command()).succeeded();
    Run::of(project.apply_command()).succeeded().says("999999999");
    project.expect_no_changes();
    assert_eq!(count(&world, "POST", "download-url"), 2);
    assert_eq!(count(&world, "POST", "/lxc"), 1);
}

/// Users count on that to have cloud-init run again.
fn a_changed_snippet_gets_a_new_id() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let vm = json!({
        "node_name": "pve2", "started": false,
        "initialization": { "user_data_file_id": "${snippet.id}" },
    });
    let vm = declare("vm", "proxmox_virtual_environment_vm", vm);
    project.converge(&[snippet("user.yaml", "first"), vm.clone()]);
    project.declare(&[snippet("user.yaml", "second"), vm.clone()]);
    project.plan().expect(&[(&format!("{FILE}.snippet"), "replace"), (&vm.address(), "replace")]);
}

fn a_download_never_takes_or_loses_a_file_unasked() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let stored =
        || world.sandbox().proxmox_file("pve1", "shared:vztmpl/debian.tar.zst").unwrap().sha256;
    let form =
        [("content", "vztmpl"), ("filename", "debian.tar.zst"), ("url", "https://a.example/b")];
    Api::of(&world).post("nodes/pve1/storage/shared/download-url", &form);
    project.declare(&[template()]);
    project
        .try_apply()
        .failed()
        .says("on the storage already")
        .says("pve1/shared:vztmpl/debian.tar.zst");
    assert_eq!(project.ids(), [""; 0]);

    let theirs = stored();
    let ours =
        template().with(json!({ "overwrite_unmanaged": true, "file_name": "debian.tar.zst" }));
    project.converge(std::slice::from_ref(&ours));
    let downloaded = stored();
    assert_ne!(downloaded, theirs);

    project.declare(&[ours.with(json!({ "url": "https://dead.invalid/debian.tar.zst" }))]);
    project.try_apply().failed().says("invalid server response");
    assert_eq!(stored(), downloaded);
}

fn a_download_that_times_out_is_stopped() {
    let world = World::with_sandbox(
        cloud(),
        Options { task_time: Duration::from_mins(10), ..Options::default() },
    );
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&[template().with(json!({ "upload_timeout": 5 }))]);
    project.try_apply().failed().says("Timed out");
    assert_eq!(world.sandbox().failed_proxmox_tasks(), ["got interrupted by signal"]);
}

fn lost_replies_leave_one_file_in_state() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    write_file(&project.folder.join("my disk.qcow2"), "disk");
    for (method, path) in [("POST", "download-url"), ("POST", "upload"), ("DELETE", "content")] {
        world.sandbox().inject(Fault::new(Effect::LoseReply).method(method).matching(path));
    }
    project.converge(&[template(), image(json!({ "path": "my disk.qcow2" }))]);
    assert_eq!(project.ids(), ["shared:vztmpl/debian.tar.zst", "local:import/my_disk.qcow2"]);
    assert_eq!(count(&world, "POST", "download-url"), 1);
    project.destroy_all();
    assert_eq!(Api::of(&world).get("nodes/pve2/storage/local/content"), json!([]));
    assert_eq!(Api::of(&world).get("nodes/pve2/storage/shared/content"), json!([]));
}

/// Proxmox leaves out of a storage's list what the user may not see.
fn a_hidden_file_is_not_taken_for_gone() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.converge(&[snippet("user.yaml", "text")]);
    let sandbox = world.sandbox();
    let refused = Answer::status(403).reason("Permission check failed");
    sandbox.inject(Fault::new(Effect::AnswerBefore(refused)).matching("user.yaml"));
    let empty = Answer::status(200).body(r#"{"data":[]}"#);
    sandbox.inject(Fault::new(Effect::AnswerBefore(empty)).matching("/content"));
    project.run(&["refresh"]).failed().says("403");
    assert_eq!(project.ids(), ["local:snippets/user.yaml"]);
}

fn a_large_file_is_uploaded_whole() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    // More than a window of SSH, and than the sandbox keeps of a request.
    let data = Vec::from_iter((0..5 << 20).map(|at: u32| (at % 251) as u8));
    write_file(&project.folder.join("large.tar"), &data);
    for (content, mode) in [("vztmpl", "stream"), ("backup", "stream"), ("snippets", "sftp")] {
        let values = json!({ "content_type": content, "upload_mode": mode });
        project.declare(&[image(json!({ "path": "large.tar" })).with(values)]);
        project.apply();
        let file =
            world.sandbox().proxmox_file("pve2", &format!("local:{content}/large.tar")).unwrap();
        assert_eq!(file.size, data.len() as u64);
        assert!(content == "vztmpl" || file.sha256 == sha256(&data), "{content}");
    }
}

/// Serves `/disk.img`, and redirects everything else to it. Returns its origin.
fn web_server(contents: &'static str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            let lines = BufReader::new(&socket).lines().map_while(Result::ok);
            let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
            let body = if head.starts_with("GET") { contents } else { "" };
            let status = if head.contains(" /disk.img") {
                "200 OK"
            } else {
                "302 Found\r\nLocation: /disk.img"
            };
            let headers =
                format!("ETag: \"v1\"\r\nContent-Length: {}\r\nConnection: close", contents.len());
            write!(socket, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").ok();
        }
    });
    origin
}

fn a_url_is_fetched_and_held_to_its_checksum() {
    let mut world = world();
    let folder = world.home().join("transfers");
    world.variables.insert("PROXMOX_VE_TMPDIR".into(), folder.display().to_string());
    let project = Terraform::new(&world, Cli::Terraform);
    let url = format!("{}/latest.img?signed=1", web_server("the image"));
    project.declare(&[image(json!({ "path": url, "checksum": sha256("another") }))]);
    project.try_apply().failed().says("transfers").says("tmp_dir");
    std::fs::create_dir(&folder).unwrap();
    project.try_apply().failed().says(&sha256("the image"));
    assert_eq!(count(&world, "POST", "upload"), 0);

    project.converge(&[image(json!({ "path": url, "checksum": sha256("the image") }))]);
    let file = world.sandbox().proxmox_file("pve2", "local:iso/latest.img").unwrap();
    assert_eq!(file.sha256, sha256("the image"));
    assert_eq!(project.state()[&format!("{FILE}.image")]["file_tag"], "v1");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
}

fn create_before_destroy_keeps_the_new_file() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    for data in ["first", "second"] {
        let config = json!({
            "node_name": "pve2", "datastore_id": "local", "lifecycle": { "create_before_destroy": true },
            "source_raw": { "file_name": "user.yaml", "data": data },
        });
        project.write_json(&json!({ "resource": { FILE: { "it": config } } }));
        project.apply();
        let file = world.sandbox().proxmox_file("pve2", "local:snippets/user.yaml");
        assert_eq!(file.map(|file| file.sha256), Some(sha256(data)));
    }
    project.destroy();
    assert!(world.sandbox().proxmox_file("pve2", "local:snippets/user.yaml").is_none());
}

/// Also holds the sandbox's SSH, shell, SFTP and uploads to a client that is not ours.
fn upstream_leaves_the_same_files() {
    let named = |name: &str, declaration| Declaration { name: name.to_owned(), ..declaration };
    let program = [
        named("streamed", snippet("a.sh", "é\r\n").with(json!({ "file_mode": "0750" }))),
        named("by_sftp", snippet("b.yaml", "b").with(json!({ "upload_mode": "sftp" }))),
        named(
            "padded",
            snippet("c.img", "c")
                .with(json!({ "content_type": "iso", "source_raw": { "resize": 9 } })),
        ),
    ];
    let [ours, theirs] = [false, true].map(|is_peer| {
        let world = world();
        let project = Terraform::new(&world, Cli::Terraform);
        if is_peer {
            project.switch_to_peer();
        }
        project.converge(&program);
        let stored =
            |id: &String| format!("{id} {:?}", world.sandbox().proxmox_file("pve2", id).unwrap());
        Vec::from_iter(project.ids().iter().map(stored))
    });
    assert_eq!(ours.len(), program.len());
    assert_eq!(ours, theirs);
}
