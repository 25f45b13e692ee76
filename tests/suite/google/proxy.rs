//! An HTTPS proxy behind which the sandbox answers for Google's own host names. Google's library
//! has no setting for some of its addresses, but follows `HTTPS_PROXY` and `SSL_CERT_FILE`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use ironbridge_tests::{World, write_file};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::api::origin;

const HOSTS: [&str; 2] = ["*.googleapis.com", "*.sovereign.example"];

/// Routes the world through a new proxy. Returns the hosts that have been asked for, in order.
pub fn install(world: &mut World) -> impl Fn() -> Vec<String> + use<> {
    let issued = rcgen::generate_simple_self_signed(HOSTS.map(String::from)).unwrap();
    let authority = world.home().join("proxy.pem");
    let der = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, issued.cert.der());
    write_file(
        &authority,
        format!("-----BEGIN CERTIFICATE-----\n{der}\n-----END CERTIFICATE-----\n"),
    );
    let key = PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
    let builder = ServerConfig::builder_with_provider(Arc::new(
        rustls::crypto::aws_lc_rs::default_provider(),
    ));
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let tls = Arc::new(builder.with_single_cert(vec![issued.cert.der().clone()], key).unwrap());

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let sandbox = origin(world).replace("http://", "");
    world.variables.remove("GOOGLE_GKEONPREM_CUSTOM_ENDPOINT");
    world.variables.extend([
        ("HTTPS_PROXY".into(), format!("http://{}", listener.local_addr().unwrap())),
        ("SSL_CERT_FILE".into(), authority.display().to_string()),
    ]);
    let hosts = Arc::<Mutex<Vec<String>>>::default();
    let asked = hosts.clone();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            // A client that fails sees that itself.
            let _ = relay(client, &tls, &sandbox, &asked);
        }
    });
    move || {
        let mut hosts = hosts.lock().unwrap().clone();
        hosts.dedup();
        hosts
    }
}

/// Passes on one request, and closes the connection.
fn relay(
    mut client: TcpStream,
    tls: &Arc<ServerConfig>,
    sandbox: &str,
    hosts: &Mutex<Vec<String>>,
) -> io::Result<()> {
    let connect = head(&mut BufReader::new(&client))?;
    hosts.lock().unwrap().extend(connect.split([' ', ':']).nth(1).map(str::to_owned));
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;

    let connection = ServerConnection::new(tls.clone()).map_err(io::Error::other)?;
    let mut client = BufReader::new(StreamOwned::new(connection, client));
    let request = head(&mut client)?;
    let length =
        request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut server = TcpStream::connect(sandbox)?;
    write!(server, "{request}connection: close\r\n\r\n")?;
    io::copy(&mut client.by_ref().take(length.unwrap_or(0)), &mut server)?;
    io::copy(&mut server, client.get_mut())?;
    client.get_mut().flush()
}

/// The request line and headers, without the empty line after them.
fn head(reader: &mut impl BufRead) -> io::Result<String> {
    let lines = reader.lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    lines.map(|line| Ok(line? + "\r\n")).collect()
}
