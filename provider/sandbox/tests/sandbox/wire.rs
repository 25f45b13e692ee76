//! Proxmox's HTTP rules, and the life of the listener.

use libtest_mimic::Trial;
use reqwest::{Body, RequestBuilder};

use crate::{
    client::{Api, RESOURCES, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        bodies_that_proxmox_refuses,
        forms_decode_as_in_proxmox,
        a_json_body_is_understood,
        errors_and_the_hundredth_request_close_the_connection,
        unknown_and_unsimulated_routes_differ,
        the_certificate_is_for_localhost_and_this_start_only,
        a_dropped_sandbox_stops_serving,
    ]
}

fn raw_form(api: &Api, body: impl Into<Body>) -> RequestBuilder {
    api.request("POST", RESOURCES, &[]).body(body)
}

async fn bodies_that_proxmox_refuses() {
    let api = Api::start().await;
    let chunked = api.manage("vm:100").header("Transfer-Encoding", "chunked");
    send(chunked).await.assert_refused(501, "chunked transfer encoding not supported");
    for method in ["GET", "DELETE"] {
        let with_body = api.request(method, &format!("{RESOURCES}/vm:100"), &[]).body("purge=1");
        send(with_body).await.assert_refused(501, "Unexpected content");
    }
    let of_length =
        |length: usize| raw_form(&api, format!("sid=100&_dc={}", "0".repeat(length - 12)));
    send(of_length(512 * 1024 + 1)).await.assert_refused(501, "for data too large");
    assert!(api.managed().await.is_empty());
    send(of_length(512 * 1024)).await.data();
}

async fn forms_decode_as_in_proxmox() {
    let api = Api::start().await;
    send(raw_form(&api, "sid=vm%3A100;comment=a+b%3Dc=lost")).await.data();
    assert_eq!(api.get(RESOURCES).await[0]["comment"], "a b=c");
    send(raw_form(&api, "sid=101&sid=102")).await.assert_refused(400, "got ARRAY");
    send(raw_form(&api, "sid=101&max_restart=1.5")).await.assert_refused(400, "('integer') failed");
}

async fn a_json_body_is_understood() {
    let api = Api::start().await;
    let body = serde_json::json!({ "sid": 100, "failback": false });
    let content_type = [("content-type".parse().unwrap(), "application/json".parse().unwrap())];
    send(raw_form(&api, body.to_string()).headers(content_type.into_iter().collect())).await.data();
    assert_eq!(api.get(&format!("{RESOURCES}/vm:100")).await["failback"], 0);
}

async fn errors_and_the_hundredth_request_close_the_connection() {
    let api = Api::start().await;
    let closes = async |path| api.call("GET", path, &[]).await.headers.contains_key("connection");
    assert!(closes("/cluster/ha/rules/missing").await);
    let mut kept_open = 0;
    while !closes("/version").await {
        kept_open += 1;
        assert!(kept_open < 1000, "no connection was closed");
    }
    // More if the client happened to open a second connection.
    assert!(kept_open >= 99, "closed after {kept_open} requests");
}

async fn unknown_and_unsimulated_routes_differ() {
    let api = Api::start().await;
    api.call("GET", "/nodes/pve1/ceph", &[]).await.assert_refused(501, "is not simulated");
    api.call("GET", "/bogus", &[]).await.assert_refused(501, "Method 'GET /bogus' not implemented");
    api.call("PATCH", "/version", &[]).await.assert_refused(501, "method 'PATCH' not available");
}

async fn the_certificate_is_for_localhost_and_this_start_only() {
    let (mut api, other) = (Api::start().await, Api::start().await);
    api.endpoint = api.endpoint.replace("127.0.0.1", "localhost");
    api.get("/version").await;
    api.http = other.http.clone();
    let error = api.request("GET", "/version", &[]).send().await.unwrap_err();
    assert!(format!("{error:?}").contains("InvalidCertificate"), "{error:?}");
}

async fn a_dropped_sandbox_stops_serving() {
    let api = Api::start().await;
    api.get("/version").await;
    let on_the_open_connection = api.request("GET", "/version", &[]);
    drop(api.sandbox);
    on_the_open_connection.send().await.unwrap_err();
}
