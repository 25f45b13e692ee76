//! A sandbox with a client that trusts only its certificate.

use std::time::Duration;

use ironbridge_sandbox::{
    Options, Sandbox,
    proxmox::{PASSWORD, USERNAME},
};
use reqwest::{
    Certificate, Method, RequestBuilder,
    header::{AUTHORIZATION, HeaderMap},
};
use serde_json::Value;

const TASK_TIMEOUT: Duration = Duration::from_secs(30);

pub const RESOURCES: &str = "/cluster/ha/resources";
pub const RULES: &str = "/cluster/ha/rules";

pub struct Api {
    pub sandbox: Sandbox,
    pub http: reqwest::Client,
    /// Ends in a slash.
    pub endpoint: String,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    /// `None` for the standard phrase.
    pub reason: Option<String>,
    pub headers: HeaderMap,
    pub text: String,
}

impl Api {
    pub async fn start() -> Api {
        Api::with(Options::default()).await
    }

    pub async fn with(options: Options) -> Api {
        let sandbox = Sandbox::start(options).await.unwrap();
        let certificate = Certificate::from_pem(sandbox.certificate_pem().as_bytes()).unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([certificate]);
        let endpoint = sandbox.variables()["PROXMOX_VE_ENDPOINT"].clone();
        Api { sandbox, http: http.build().unwrap(), endpoint }
    }

    pub fn anonymous(&self, method: &str, path: &str, params: &[(&str, &str)]) -> RequestBuilder {
        let url = format!("{}api2/json{path}", self.endpoint);
        let request = self.http.request(Method::from_bytes(method.as_bytes()).unwrap(), url);
        if matches!(method, "POST" | "PUT") { request.form(params) } else { request.query(params) }
    }

    pub fn request(&self, method: &str, path: &str, params: &[(&str, &str)]) -> RequestBuilder {
        let token = &self.sandbox.variables()["PROXMOX_VE_API_TOKEN"];
        self.anonymous(method, path, params).header("Authorization", format!("PVEAPIToken={token}"))
    }

    pub async fn call(&self, method: &str, path: &str, params: &[(&str, &str)]) -> Response {
        send(self.request(method, path, params)).await
    }

    /// Like [`Api::call`], authenticated by the headers `credentials`.
    pub async fn call_as(
        &self,
        credentials: &HeaderMap,
        method: &str,
        path: &str,
        params: &[(&str, &str)],
    ) -> Response {
        send(self.anonymous(method, path, params).headers(credentials.clone())).await
    }

    /// Logs in as `root@pam` by password, and returns the headers of that ticket.
    pub async fn get_root_headers(&self) -> HeaderMap {
        let params = [("username", USERNAME), ("password", PASSWORD)];
        let login = send(self.anonymous("POST", "/access/ticket", &params)).await.data();
        let cookie = format!("PVEAuthCookie={}", login["ticket"].as_str().unwrap());
        let csrf_token = login["CSRFPreventionToken"].as_str().unwrap();
        let headers = [("cookie", cookie.as_str()), ("csrfpreventiontoken", csrf_token)];
        headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect()
    }

    /// Waits until `node` has no active task.
    pub async fn wait_for_tasks(&self, node: &str) {
        let path = format!("/nodes/{node}/tasks?source=active");
        let poll = async {
            while self.get(&path).await != Value::Array(Vec::new()) {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let result = tokio::time::timeout(TASK_TIMEOUT, poll).await;
        assert!(result.is_ok(), "expected the tasks on {node} to end within {TASK_TIMEOUT:?}");
    }

    /// If `response` holds a UPID, returns the final status of that task.
    pub async fn wait_for_task_status(&self, response: &Response) -> Option<Value> {
        let body: Value = serde_json::from_str(&response.text).ok()?;
        let upid = body["data"].as_str().filter(|text| text.starts_with("UPID:"))?;
        let node = upid.split(':').nth(1)?;
        self.wait_for_tasks(node).await;
        Some(self.get(&format!("/nodes/{node}/tasks/{upid}/status")).await)
    }

    pub async fn get(&self, path: &str) -> Value {
        self.call("GET", path, &[]).await.data()
    }

    /// The request that puts a guest under HA.
    pub fn manage(&self, sid: &str) -> RequestBuilder {
        self.request("POST", RESOURCES, &[("sid", sid)])
    }

    pub async fn managed(&self) -> Vec<String> {
        let resources = self.get(RESOURCES).await;
        let sids = resources.as_array().unwrap().iter().map(|resource| &resource["sid"]);
        sids.map(|sid| sid.as_str().unwrap().to_owned()).collect()
    }
}

/// The headers of the API token `credential`, which is `ID=SECRET`.
pub fn get_token_headers(credential: &str) -> HeaderMap {
    HeaderMap::from_iter([(AUTHORIZATION, format!("PVEAPIToken={credential}").parse().unwrap())])
}

/// The headers of the token whose creation returned `data`.
pub fn get_new_token_headers(data: &Value) -> HeaderMap {
    let [id, secret] = ["full-tokenid", "value"].map(|key| data[key].as_str().unwrap());
    get_token_headers(&format!("{id}={secret}"))
}

pub async fn send(request: RequestBuilder) -> Response {
    let response = request.send().await.unwrap();
    let reason = response.extensions().get::<hyper::ext::ReasonPhrase>();
    Response {
        status: response.status().as_u16(),
        reason: reason.map(|reason| String::from_utf8_lossy(reason.as_bytes()).into_owned()),
        headers: response.headers().clone(),
        text: response.text().await.unwrap(),
    }
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The result of a request that must have succeeded.
    #[track_caller]
    pub fn data(&self) -> Value {
        assert_eq!(self.status, 200, "{self:?}");
        self.json()["data"].take()
    }

    #[track_caller]
    pub fn assert_refused(&self, status: u16, message: &str) {
        assert!(self.status == status && self.text.contains(message), "{self:?}");
    }
}
