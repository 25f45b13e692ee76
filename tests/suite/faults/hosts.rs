//! Credentials go to the configured host and no other, by the proxy that the environment names.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{Cli, Engine, Run, Terraform, Tier, World, name_of, trial, trials};
use libtest_mimic::Trial;

use super::cloud;
use super::engines::one_object;

pub fn trials() -> Vec<Trial> {
    let redirects = ironbridge::clouds().into_iter().map(|cloud| {
        let name = format!("{}::{}", name_of!(no_redirect_is_followed), cloud.name);
        Tier::Engines.assign(trial(name, || no_redirect_is_followed(cloud.name)))
    });
    redirects.chain(trials![https_proxy_carries_all_but_loopback as Engines]).collect()
}

/// Another host, which notes the first line of each request and tunnels a CONNECT to `behind`.
fn bystander(behind: String) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, heard) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<_>>>::default());
    let lines = heard.clone();
    let serve = move |mut client: TcpStream| {
        let head = BufReader::new(&client).lines().map_while(Result::ok);
        let head = Vec::from_iter(head.take_while(|line| !line.is_empty()));
        lines.lock().unwrap().extend(head.first().cloned());
        if head.first().is_some_and(|line| line.starts_with("CONNECT")) {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            let mut server = TcpStream::connect(&behind)?;
            let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            thread::spawn(move || io::copy(&mut server, &mut client));
        }
        io::Result::Ok(())
    };
    thread::spawn(move || listener.incoming().flatten().map(serve).count());
    (format!("http://{address}"), heard)
}

/// The first request is redirected, which for OpenStack holds the password; then the second.
fn no_redirect_is_followed(name: &str) {
    let (world, (elsewhere, heard)) = (World::new(cloud(name)), bystander(String::new()));
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&one_object(name));
    for skipped in 0..2 {
        let redirect = Effect::AnswerBefore(Answer::status(307).location(&elsewhere));
        world.sandbox().inject(Fault::new(redirect).skip(skipped).times(usize::MAX));
        project.try_apply().failed().says("307");
        world.sandbox().clear_faults();
    }
    assert_eq!(*heard.lock().unwrap(), [""; 0]);
}

fn https_proxy_carries_all_but_loopback() {
    let world = World::new(cloud("proxmox"));
    let endpoint = &world.variables["PROXMOX_VE_ENDPOINT"];
    let (proxy, heard) = bystander(endpoint.replace("https://", "").replace('/', ""));
    let project = Terraform::new(&world, Cli::Terraform);
    project.write(r#"data "proxmox_version" "it" {}"#);
    let plan_at = |endpoint: &str| {
        let mut plan = project.plan_command();
        plan.env("https_proxy", &proxy).env("NO_PROXY", "pve.test:443,*.other.test");
        plan.env("PROXMOX_VE_ENDPOINT", endpoint);
        Run::of(plan).succeeded();
    };

    plan_at(endpoint);
    assert_eq!(*heard.lock().unwrap(), [""; 0]);
    plan_at("https://pve.test:8006/");
    assert_eq!(*heard.lock().unwrap(), ["CONNECT pve.test:8006 HTTP/1.1"]);
}
