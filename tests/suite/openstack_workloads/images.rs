//! An image's data, from a file or from a web server of the test's own.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use ironbridge_tests::{Cli, Terraform, Tier, lab, programs, trials, write_file};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::project::{Project, assert_says, kind, with};

pub fn trials() -> Vec<Trial> {
    Tier::OpenStack.assign_all(trials![
        each_format_is_unpacked_and_downloaded_once,
        a_source_that_fails_leaves_no_image_and_no_file,
        an_image_larger_than_the_providers_memory_goes_through,
        a_protected_image_keeps_its_id_and_is_not_deleted,
        glance_is_asked_to_download,
    ])
}

const IMAGE: &str = "images_image_v2";
/// The MD5 of `disk`.
const CHECKSUM: &str = "75688b0220ad16c4e02152b6c2b56424";
/// `di` and `sk`, packed apart by each format's own tool and then joined.
const PACKED: [(&str, &str); 4] = [
    ("gzip", "H4sIAAAAAAAAA0vJBACgZSZ0AgAAAB+LCAAAAAAAAAMrzgYAGoCrnwIAAAA="),
    (
        "bzip2",
        "QlpoOTFBWSZTWVXl1tkAAAABAAQgIAAhAIKxdyRThQkFXl1tkEJaaDkxQVkmU1l7+QjeAAAAgYAACAgAIAAhAIKxdyRThQkHv5CN4A==",
    ),
    (
        "xz",
        "/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQABZGkAAACo2ODaML76mQABGgLcLqV+H7bzfQEAAAAABFla/Td6WFoAAATm1rRGAgAhARYAAAB0L+WjAQABc2sAAACb5rdkbzB8cQABGgLcLqV+H7bzfQEAAAAABFla",
    ),
    ("zstd", "KLUv/QRYEQAAZGlseuaMKLUv/QRYEQAAc2udb+t0"),
];

/// Serves `body` to the user `ada` at `/file`, to which `/moved` redirects. `/cut` breaks off.
struct WebServer {
    origin: String,
    paths: Arc<Mutex<Vec<String>>>,
}

impl WebServer {
    fn start(body: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            origin: format!("http://{}", listener.local_addr().unwrap()),
            paths: Arc::default(),
        };
        let paths = server.paths.clone();
        std::thread::spawn(move || {
            for mut socket in listener.incoming().flatten() {
                let lines = BufReader::new(&socket).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap_or_default();
                let is_ada =
                    head.iter().any(|line| line.ends_with(&BASE64_STANDARD.encode("ada:sesame")));
                let (status, sent) = match path {
                    "/moved" => ("302 Found\r\nLocation: /file", &body[..]),
                    "/file" if is_ada => ("200 OK", &body[..]),
                    "/cut" => ("200 OK", &body[..1]),
                    _ => ("401 Unauthorized", &body[..]),
                };
                paths.lock().unwrap().push(path.to_owned());
                let head = format!(
                    "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                );
                let _ = socket.write_all(&[head.as_bytes(), sent].concat());
            }
        });
        server
    }

    fn image(&self, path: &str, extra: Json) -> Json {
        let source = json!({
            "image_source_url": format!("{}{path}", self.origin),
            "image_source_username": "ada", "image_source_password": "sesame",
        });
        with(&image(source), extra)
    }
}

fn image(extra: Json) -> Json {
    with(&json!({ "name": "own", "container_format": "bare", "disk_format": "raw" }), extra)
}

fn each_format_is_unpacked_and_downloaded_once() {
    let mut project = Project::on_lab();
    let extra =
        json!({ "decompress": true, "image_cache_path": project.world.new_folder("cache") });
    for (format, packed) in PACKED {
        let web = WebServer::start(BASE64_STANDARD.decode(packed).unwrap());
        for _ in 0..2 {
            let made = project.create(IMAGE, web.image("/moved", extra.clone()));
            assert_eq!(made.value["checksum"].as_str(), Some(CHECKSUM), "in {format}");
        }
        assert_eq!(*web.paths.lock().unwrap(), ["/moved", "/file"]);
    }
}

fn a_source_that_fails_leaves_no_image_and_no_file() {
    let (mut project, web) = (Project::on_lab(), WebServer::start(b"disk".to_vec()));
    let cache = project.world.new_folder("cache");
    for (config, reason) in [
        (web.image("/file", json!({ "image_source_password": "wrong" })), "401 Unauthorized"),
        (
            web.image("/file", json!({ "decompress": true })),
            "not in gzip, bzip2, xz or zstd format",
        ),
        (web.image("/cut", json!({ "timeouts": { "create": "2s" } })), "The download broke off"),
        (image(json!({ "local_file_path": cache.join("missing") })), "No such file"),
        (image(json!({ "local_file_path": cache })), "is not a file"),
    ] {
        let (made, problems) =
            project.try_create(IMAGE, with(&config, json!({ "image_cache_path": cache })));
        assert_eq!(made, None);
        assert_says(&problems, reason);
    }
    assert_eq!(project.api.get("image", "v2/images?name=own")["images"], json!([]));
    assert_eq!(fs::read_dir(cache).unwrap().count(), 0);
}

fn an_image_larger_than_the_providers_memory_goes_through() {
    const MEBIBYTES: u64 = 96;
    let mut member = GzEncoder::new(Vec::new(), Compression::fast());
    io::copy(&mut io::repeat(7).take(1 << 20), &mut member).unwrap();
    let web = WebServer::start(member.finish().unwrap().repeat(MEBIBYTES as usize));

    let mut world = lab::member_world();
    // Each thread's stack counts against the limit.
    world.variables.insert("TOKIO_WORKER_THREADS".to_owned(), "2".to_owned());
    let (project, launcher) =
        (Terraform::new(&world, Cli::Terraform), world.home().join("limited"));
    write_file(
        &launcher,
        format!(
            "#!/bin/sh\nulimit -d 65536\nexec {:?} provider openstack\n",
            programs::ironbridge()
        ),
    );
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    project.switch_to_binary(&launcher);
    let config = web.image("/file", json!({ "decompress": true }));
    project
        .write_json(&json!({ "resource": { "openstack_images_image_v2": { "large": config } } }));
    project.apply();
    assert_eq!(project.state()["openstack_images_image_v2.large"]["size_bytes"], MEBIBYTES << 20);
    assert_eq!(fs::read_dir(world.home().join(".terraform/image_cache")).unwrap().count(), 1);
    project.destroy();
}

fn a_protected_image_keeps_its_id_and_is_not_deleted() {
    let mut project = Project::on_lab();
    let file = project.world.home().join("disk");
    write_file(&file, "disk");
    let id = format!("0b1c2d3e-0000-4000-8000-{}", &project.api.project_id()[..12]);
    let config = image(json!({ "local_file_path": file, "image_id": id }));
    let made = project.create(IMAGE, with(&config, json!({ "protected": true })));
    assert_eq!((made.id(), made.value["checksum"].as_str()), (&*id, Some(CHECKSUM)));
    let refusal = project.direct.delete(kind(IMAGE), &made).unwrap_err();
    assert_says(&refusal.to_string(), "Apply `protected = false` first");
    let unprotected = project.update(IMAGE, &made, config).unwrap();
    project.direct.delete(kind(IMAGE), &unprotected).unwrap();
}

/// The lab's Glance has this method turned off, so that it never fetches anything.
fn glance_is_asked_to_download() {
    let (mut project, web) = (Project::on_lab(), WebServer::start(b"disk".to_vec()));
    let (made, problems) =
        project.try_create(IMAGE, web.image("/file", json!({ "web_download": true })));
    assert_says(&problems, "web-download");
    assert_eq!(made.expect("it is in state").value["status"].as_str(), Some("queued"));
    assert!(web.paths.lock().unwrap().is_empty());
}
