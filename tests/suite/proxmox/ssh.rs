//! SSH to the nodes: host keys, logins, sudo and quoting. OpenSSH's tools make the keys and hashes.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use ironbridge_tests::{
    Cli, Engine, Run, Running, Terraform, Tier, World, name_of, read_file, trials, with_peer,
    write_file,
};
use libtest_mimic::Trial;
use serde_json::json;

use super::files::{sha256, snippet};
use super::{Api, cloud, containers, declare, world};

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_new_host_is_recorded_and_a_changed_key_is_refused,
        a_name_full_of_shell_syntax_stays_a_name,
        keys_log_in_however_they_were_saved,
        the_agent_logs_in_and_a_refusal_names_what_was_tried,
        another_user_works_through_sudo,
        the_proxy_gets_its_login_and_the_node_its_address,
        the_sandbox_command_keeps_ssh_to_itself,
    ]);
    all.push(with_peer(
        name_of!(upstream_imports_a_disk_through_sudo),
        cloud(),
        upstream_imports_a_disk_through_sudo,
    ));
    all
}

fn known_hosts(world: &World) -> PathBuf {
    world.home().join(".ssh/known_hosts")
}

fn keygen(world: &World, arguments: &[&str]) -> String {
    let mut command = world.command("ssh-keygen");
    command.args(arguments);
    Run::of(command).succeeded().stdout
}

/// Makes a key in the world's home, and returns its public half.
fn new_key(world: &World, name: &str, kind: &[&str]) -> String {
    keygen(world, &[&["-q", "-N", "", "-f", name], kind].concat());
    read_file(&world.home().join(format!("{name}.pub")))
}

fn with_ssh<'a>(world: &'a World, settings: &str) -> Terraform<'a> {
    let project = Terraform::new(world, Cli::Terraform);
    write_file(
        &project.folder.join("provider.tf"),
        format!("provider \"proxmox\" {{\nssh {{\n{settings}\n}}\n}}"),
    );
    project
}

fn without_password() -> World {
    let mut world = world();
    world.variables.remove("PROXMOX_VE_SSH_PASSWORD");
    world
}

fn stored(world: &World, name: &str) -> Option<String> {
    world.sandbox().proxmox_file("pve2", &format!("local:snippets/{name}")).map(|file| file.sha256)
}

fn a_new_host_is_recorded_and_a_changed_key_is_refused() {
    let world = world();
    let (project, file) = (Terraform::new(&world, Cli::Terraform), known_hosts(&world));
    let path = file.to_str().unwrap();
    project.declare(&[snippet("a.yaml", "a")]);
    project.apply();
    let host = read_file(&file).split(' ').next().unwrap().to_owned();
    assert!(keygen(&world, &["-F", &host, "-f", path]).contains("ssh-ed25519"));

    // Hashed, it is still known, and so is not recorded again.
    keygen(&world, &["-H", "-f", path]);
    let hashed = read_file(&file);
    project.declare(&[snippet("b.yaml", "b")]);
    project.apply();
    assert_eq!(read_file(&file), hashed);

    project.declare(&[snippet("c.yaml", "c")]);
    for kind in ["ed25519", "ecdsa"] {
        let line = format!("{host} {}", new_key(&world, kind, &["-t", kind]));
        write_file(&file, &line);
        project
            .try_apply()
            .failed()
            .says("has changed")
            .says("known_hosts:1")
            .says("ssh-keygen -R");
        assert_eq!((stored(&world, "c.yaml"), read_file(&file)), (None, line));
    }
}

fn a_name_full_of_shell_syntax_stays_a_name() {
    let world = world();
    let project = Terraform::new(&world, Cli::Terraform);
    let name = "-a;$(id)`id`'c\"$HOME|d&e>f*\\g!#é%20.yaml";
    for mode in ["stream", "sftp"] {
        let values = json!({ "upload_mode": mode, "file_mode": "0600" });
        project.converge(&[snippet(name, mode).with(values)]);
        assert_eq!(stored(&world, name), Some(sha256(mode)));
        assert_eq!(
            Api::of(&world).get("nodes/pve2/storage/local/content").as_array().unwrap().len(),
            1
        );
    }
    project.destroy_all();
    assert_eq!(stored(&world, name), None);
    project.declare(&[snippet("../../../etc/motd", "text")]);
    project.try_apply().failed().says("must be a file's name");
}

fn keys_log_in_however_they_were_saved() {
    let world = without_password();
    let project = with_ssh(&world, "private_key = file(\"key\")");
    let kinds: [&[&str]; 3] =
        [&["-t", "ed25519"], &["-t", "ecdsa"], &["-t", "rsa", "-b", "2048", "-m", "PEM"]];
    for kind in kinds {
        new_key(&world, kind[1], kind);
        let from_windows =
            format!("\u{feff}{}", read_file(&world.home().join(kind[1])).replace('\n', "\r\n"));
        write_file(&project.folder.join("key"), from_windows);
        project.declare(&[snippet("a.yaml", kind[1])]);
        project.apply();
        assert_eq!(stored(&world, "a.yaml"), Some(sha256(kind[1])));
    }
}

fn the_agent_logs_in_and_a_refusal_names_what_was_tried() {
    let mut world = without_password();
    let socket = world.home().join("agent");
    world.variables.insert("SSH_AUTH_SOCK".into(), socket.display().to_string());
    let mut command = world.command("ssh-agent");
    command.args(["-D", "-a"]).arg(&socket);
    let mut agent = Running::start(command);
    agent.wait_until("the agent's socket", |_| socket.exists());

    let project = with_ssh(
        &world,
        "agent = true\npassword = \"not the password\"\nprivate_key = \"not a key\"",
    );
    project.declare(&[snippet("a.yaml", "a")]);
    let refused = project.try_apply().failed().never_says("not the password");
    refused
        .says("agent: It holds no key")
        .says("private_key: It is not")
        .says("password: The node refused");
    assert_eq!(project.ids(), [""; 0]);

    new_key(&world, "key", &["-t", "ed25519"]);
    let mut add = world.command("ssh-add");
    add.arg("key");
    Run::of(add).succeeded();
    project.apply();
    assert_eq!(stored(&world, "a.yaml"), Some(sha256("a")));
}

/// A snippet, a disk from an `iso` and an `idmap`, which is all that sudo is needed for.
fn uses_sudo(project: &Terraform, world: &World) {
    let image = json!({
        "node_name": "pve2", "datastore_id": "local", "content_type": "iso",
        "url": "https://images.example/debian.img",
    });
    let disk = json!({
        "interface": "scsi0", "datastore_id": "local-lvm", "file_id": "${image.id}", "size": 8,
        "file_format": "raw",
    });
    let vm = json!({ "node_name": "pve2", "vm_id": 400, "started": false, "disk": [disk] });
    let idmap = json!([{ "type": "uid", "container_id": 0, "host_id": 100_000, "size": 65536 }]);
    project.declare(&[
        snippet("a.yaml", "a"),
        declare("image", "proxmox_download_file", image),
        declare("vm", "proxmox_virtual_environment_vm", vm),
        containers::template(),
        containers::container("web", 300).with(json!({ "idmap": idmap })),
    ]);
    project.apply();
    assert_eq!(stored(world, "a.yaml"), Some(sha256("a")));
    let api = Api::of(world);
    let disk = &api.get("nodes/pve2/qemu/400/config")["scsi0"];
    assert!(disk.as_str().unwrap().starts_with("local-lvm:vm-400-disk-0,"), "{disk}");
    assert_eq!(
        api.get("nodes/pve1/lxc/300/config")["lxc"],
        json!([["lxc.idmap", "u 0 100000 65536"]])
    );
}

fn another_user_works_through_sudo() {
    let world = world();
    let project = with_ssh(&world, "username = \"terraform\"");
    uses_sudo(&project, &world);
    project.declare(&[snippet("b.yaml", "b").with(json!({ "upload_mode": "sftp" }))]);
    project.try_apply().failed().says("SFTP cannot use sudo");
}

fn upstream_imports_a_disk_through_sudo() {
    let world = world();
    let project = with_ssh(&world, "username = \"terraform\"");
    project.switch_to_peer();
    uses_sudo(&project, &world);
}

fn the_proxy_gets_its_login_and_the_node_its_address() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // It asks for a login, takes any, and then refuses the connection.
    let proxy = std::thread::spawn(move || {
        let (mut socket, mut heard) = (listener.accept().unwrap().0, [0; 256]);
        [&[5, 2][..], &[1, 0], &[5, 5, 0, 1, 0, 0, 0, 0, 0, 0]].map(|answer| {
            let length = socket.read(&mut heard).unwrap();
            socket.write_all(answer).unwrap();
            heard[..length].to_vec()
        })
    });
    let world = world();
    let settings = format!(
        "socks5_server = \"{address}\"\nsocks5_username = \"me\"\nsocks5_password = \"word\"\n\
         node {{\nname = \"pve2\"\naddress = \"two.example\"\nport = 2222\n}}"
    );
    let project = with_ssh(&world, &settings);
    project.declare(&[snippet("a.yaml", "a")]);
    project.try_apply().failed().says("Cannot reach [two.example]:2222 through the SOCKS5 proxy");
    let [_, login, target] = proxy.join().unwrap();
    assert_eq!(login, b"\x01\x02me\x04word");
    assert_eq!(target, b"\x05\x01\x00\x03\x0btwo.example\x08\xae");
}

fn the_sandbox_command_keeps_ssh_to_itself() {
    let mut world = world();
    let (outside, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), world.home().join("agent"));
    let agent = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    world.variables.insert("SSH_AUTH_SOCK".into(), socket.display().to_string());
    world.variables.insert("PROXMOX_VE_SSH_AGENT".into(), "true".into());
    let (address, port) = outside.local_addr().map(|it| (it, it.port())).unwrap();
    let settings = format!(
        "agent = true\nsocks5_server = \"{address}\"\n\
         node {{\nname = \"pve2\"\naddress = \"127.0.0.1\"\nport = {port}\n}}"
    );
    let mut project = with_ssh(&world, &settings);
    project.under_sandbox = true;
    project.converge(&[snippet("a.yaml", "a")]);
    outside.set_nonblocking(true).and(agent.set_nonblocking(true)).unwrap();
    assert!(outside.accept().is_err() && agent.accept().is_err());
    assert!(!known_hosts(&world).exists());
    assert_eq!(stored(&world, "a.yaml"), None);
}
