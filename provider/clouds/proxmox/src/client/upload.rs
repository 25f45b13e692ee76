//! Sends a file to the API.

use std::time::Duration;

use ironbridge_core::http::Http;
use ironbridge_core::prelude::*;
use reqwest::{ClientBuilder, multipart};

use super::{Client, Task};

impl Client {
    /// Posts `form` once, and gives the task that moves its file into place. An upload that is
    /// interrupted is abandoned, since Proxmox drops what it has of it.
    pub async fn upload<F>(&self, call: &Call, path: &str, form: impl Fn() -> F) -> Result<Task>
    where
        F: Future<Output = Result<multipart::Form>>,
    {
        // The server is silent until it has the whole file, so only the call's own limit applies.
        let tls = self.tls;
        let patient = move |it: ClientBuilder| tls.apply(it).read_timeout(Duration::from_hours(24));
        let http = Http::new(&self.realm, patient);
        let (http, form) = (&http, &form);
        let send = |proof| async move {
            let request = http.client()?.post(format!("{}/{path}", self.api.base));
            let request = request.headers(proof).multipart(form().await?).build();
            http.send(call, Effect::Read, request).await
        };
        self.logged_in(call, send).await
    }
}
