//! Turns one action into one signed request.

use std::collections::BTreeMap;
use std::time::SystemTime;

use ironbridge_core::http::{Http, secret_header};
use ironbridge_core::{Call, Effect, Error, Realm, Result, Secret};
use reqwest::header::{HeaderName, HeaderValue};
use reqwest::{Method, Proxy};
use serde_json::Value as Json;

use super::endpoints::{Endpoints, Service};
use super::signing::{self, Key};
use super::{Params, reply};
use crate::settings::{Settings, pairs};

pub struct Action {
    pub service: Service,
    pub name: String,
    pub params: Params,
    pub encoding: Encoding,
}

pub enum Encoding {
    /// A GET, whether it reads or writes.
    Query,
    Form,
    /// A POST of this body.
    Json(Json),
}

impl Action {
    pub fn new(service: Service, name: impl Into<String>, params: Params) -> Self {
        Self { service, name: name.into(), params, encoding: Encoding::Query }
    }
}

pub struct Wire {
    pub endpoints: Endpoints,
    http: Http,
    extra_headers: BTreeMap<String, String>,
}

impl Wire {
    pub fn new(settings: &Settings, realm: &Realm) -> Result<Self> {
        let proxy = settings.proxy_url.as_ref().map(|url| Proxy::all(url.expose().trim()));
        let not_a_url = |_| Error::new("proxy_url is not the URL of a proxy.").at("proxy_url");
        let proxy = proxy.transpose().map_err(not_a_url)?;
        Ok(Self {
            endpoints: Endpoints::new(settings)?,
            http: Http::new(realm, move |client| match proxy.clone() {
                Some(proxy) => client.proxy(proxy),
                None => client,
            }),
            extra_headers: extra_headers(settings.customer_headers.as_ref())?,
        })
    }

    /// Sends the action once, and gives the reply's `Result`.
    pub async fn send(
        &self,
        call: &Call,
        effect: Effect,
        action: &Action,
        key: &Key,
    ) -> Result<Json> {
        let mut headers = self.extra_headers.clone();
        let (method, in_query, body) = match &action.encoding {
            Encoding::Query => (Method::GET, action.params.clone(), String::new()),
            Encoding::Form => (Method::POST, Params::default(), signing::encode(&action.params.0)),
            Encoding::Json(body) => {
                headers.insert("content-type".into(), "application/json; charset=utf-8".into());
                (Method::POST, action.params.clone(), body.to_string())
            }
        };
        let in_query =
            in_query.with("Action", &action.name).with("Version", action.service.version);
        let query = signing::encode(&in_query.0);
        let mut url = self.endpoints.of(action.service);
        url.set_query(Some(&query));
        headers.entry("host".to_owned()).or_insert_with(|| url.authority().to_owned());
        let unsigned = signing::Request {
            method: method.as_str(),
            query: &query,
            headers,
            body: body.as_bytes(),
            region: &self.endpoints.region,
            service: action.service.name,
            time: SystemTime::now(),
        };
        let headers = unsigned.signed_headers(key);
        let mut request = self.http.client()?.request(method, url).body(body);
        for (name, value) in headers {
            request = request.header(name, secret_header("", &value.into())?);
        }
        log::debug!("{} {}", action.service.name, action.name);
        let reply = self.http.send(call, effect, request.build()).await?;
        reply::result(&action.name, &reply).map_err(|error| {
            // The core knows the secrets of the settings, but not those of a role.
            let of_key = [&key.id, &key.secret].into_iter().chain(&key.session_token);
            let oidc_token = action.params.0.get("OIDCToken").map(String::as_str);
            error.masking(of_key.map(Secret::expose).chain(oidc_token))
        })
    }
}

fn extra_headers(setting: Option<&Secret>) -> Result<BTreeMap<String, String>> {
    let header = |(name, value): (&str, &str)| match (
        HeaderName::try_from(name),
        HeaderValue::try_from(value),
    ) {
        (Ok(name), Ok(_)) => Ok((name.to_string(), value.to_owned())),
        _ => Err(Error::new("customer_headers holds a character that no header may have.")
            .at("customer_headers")),
    };
    pairs("customer_headers", setting.map(Secret::expose))?.into_iter().map(header).collect()
}
