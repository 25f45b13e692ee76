//! A server that answers as a test says, for what the lab cannot be made to do.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value as Json;

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// In lower case.
    pub headers: String,
    pub body: Json,
}

/// A status and a body. `None` hangs up instead.
pub type Answer = Option<(u16, String)>;

pub struct Stub {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Stub {
    pub fn serve(
        tls: Option<ServerConfig>,
        answer: impl Fn(&Request) -> Answer + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let (requests, tls) = (Arc::new(Mutex::new(Vec::new())), tls.map(Arc::new));
        let seen = requests.clone();
        thread::spawn(move || {
            let answer = |request: Request| {
                seen.lock().unwrap().push(request.clone());
                answer(&request)
            };
            for socket in listener.incoming().flatten() {
                // A client that refuses the handshake is part of some tests.
                let _ = match tls.clone().map(|config| ServerConnection::new(config).unwrap()) {
                    Some(connection) => exchange(StreamOwned::new(connection, socket), answer),
                    None => exchange(socket, answer),
                };
            }
        });
        Self { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn exchange(stream: impl Read + Write, answer: impl Fn(Request) -> Answer) -> io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        if stream.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let headers = head.to_lowercase();
    let length = headers.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let mut words = head.split(' ').map(str::to_owned);
    let (method, path) = (words.next().unwrap(), words.next().unwrap());
    let body = serde_json::from_slice(&body).unwrap_or_default();
    let Some((status, body)) = answer(Request { method, path, headers, body }) else {
        return Ok(());
    };
    let fixed =
        "Connection: close\r\nX-Subject-Token: stub-token\r\nX-OpenStack-Request-Id: req-stub";
    let reply =
        format!("HTTP/1.1 {status} -\r\n{fixed}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.get_mut().write_all(reply.as_bytes())?;
    stream.get_mut().flush()
}
