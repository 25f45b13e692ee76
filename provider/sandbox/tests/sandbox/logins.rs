use ironbridge_sandbox::proxmox::{API_TOKEN, PASSWORD, USERNAME};
use libtest_mimic::Trial;
use reqwest::RequestBuilder;

use crate::{
    client::{Api, RESOURCES, Response, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        wrong_credentials_get_401_with_no_body,
        a_wrong_password_or_user_is_refused,
        a_ticket_reads_and_needs_a_csrf_token_to_write,
        a_ticket_renews_until_it_expires,
        the_log_holds_no_credential,
    ]
}

async fn log_in(api: &Api, username: &str, password: &str) -> Response {
    let params = [("username", username), ("password", password)];
    send(api.anonymous("POST", "/access/ticket", &params)).await
}

/// A ticket and its CSRF token.
async fn ticket(api: &Api, password: &str) -> [String; 2] {
    let login = log_in(api, USERNAME, password).await.data();
    ["ticket", "CSRFPreventionToken"].map(|key| login[key].as_str().unwrap().to_owned())
}

fn with_cookie(request: RequestBuilder, ticket: &str) -> RequestBuilder {
    request.header("Cookie", format!("other=1; PVEAuthCookie={ticket}"))
}

async fn wrong_credentials_get_401_with_no_body() {
    let api = Api::start().await;
    let version = || api.anonymous("GET", "/version", &[]);
    for request in [
        version(),
        version().header("Authorization", format!("PVEAPIToken={API_TOKEN}0")),
        with_cookie(version(), "PVE:root@pam:00000000::made-up"),
        with_cookie(api.request("GET", "/version", &[]), "stale"),
    ] {
        let response = send(request).await;
        assert_eq!((response.status, response.text.as_str()), (401, ""));
    }
    assert_eq!(api.get("/version").await["release"], "9.3");
}

async fn a_wrong_password_or_user_is_refused() {
    let api = Api::start().await;
    for (username, password) in [(USERNAME, "wrong"), ("other@pve", PASSWORD), ("root", PASSWORD)] {
        log_in(&api, username, password).await.assert_refused(401, "authentication failure");
    }
    let with_realm = [("username", "root"), ("realm", "pam"), ("password", PASSWORD)];
    let login = send(api.anonymous("POST", "/access/ticket", &with_realm)).await;
    assert_eq!(login.data()["username"], USERNAME);
}

async fn a_ticket_reads_and_needs_a_csrf_token_to_write() {
    let api = Api::start().await;
    let [ticket, csrf] = ticket(&api, PASSWORD).await;
    send(with_cookie(api.anonymous("GET", RESOURCES, &[]), &ticket)).await.data();
    let write = || with_cookie(api.anonymous("POST", RESOURCES, &[("sid", "vm:100")]), &ticket);
    assert_eq!(send(write()).await.status, 401);
    assert_eq!(send(write().header("CSRFPreventionToken", "wrong")).await.status, 401);
    send(write().header("CSRFPreventionToken", csrf)).await.data();
    assert_eq!(api.managed().await, ["vm:100"]);
}

async fn a_ticket_renews_until_it_expires() {
    let api = Api::start().await;
    let [first, _] = ticket(&api, PASSWORD).await;
    let [renewed, _] = ticket(&api, &first).await;
    assert_ne!(first, renewed);
    let read = || send(with_cookie(api.anonymous("GET", "/version", &[]), &renewed));
    assert_eq!(read().await.status, 200);

    api.sandbox.expire_logins();
    assert_eq!(read().await.status, 401);
    assert_eq!(log_in(&api, USERNAME, &renewed).await.status, 401);
    assert_eq!(log_in(&api, USERNAME, PASSWORD).await.status, 200);
    api.get("/version").await;
}

async fn the_log_holds_no_credential() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let log = Some(file.path().to_owned());
    let api = Api::with(ironbridge_sandbox::Options { log, ..Default::default() }).await;
    let [first, csrf] = ticket(&api, PASSWORD).await;
    ticket(&api, &first).await;
    api.call("GET", "/cluster/ha/resources/vm%3A100", &[("a b", "é&")]).await;

    let text = std::fs::read_to_string(file.path()).unwrap();
    for credential in [PASSWORD, API_TOKEN, &first, &csrf] {
        assert!(!text.contains(credential), "{text}");
    }
    let lines = Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()));
    assert_eq!(api.sandbox.requests(), lines);
    let expected = ironbridge_sandbox::Request {
        cloud: "proxmox".into(),
        method: "GET".into(),
        path: "/api2/json/cluster/ha/resources/vm:100".into(),
        params: [("a b".into(), "é&".into())].into(),
        status: 400,
        waited_for_lock: false,
    };
    assert_eq!(lines.last(), Some(&expected));
}
