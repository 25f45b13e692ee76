//! Talks to the GKE On-Prem API. Objects are its JSON, and go by their full resource names.

mod failure;
mod key_file;
mod login;
mod operation;
mod validation;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use std::time::Duration;

pub use failure::{ALREADY_EXISTS, NOT_FOUND};
use ironbridge_core::http::{Http, Reply, path_segment};
use ironbridge_core::prelude::*;
use ironbridge_core::{Batch, PerType, Realm};
use login::Login;
pub use operation::Operation;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Method, StatusCode, Url};
use serde_json::Value as Json;
pub use validation::{Foresight, Verdict};

use crate::settings::{Settings, duration};

const QUOTA_PROJECT: &str = "x-goog-user-project";
const REQUEST_REASON: &str = "x-goog-request-reason";
const LARGEST_PAGE: usize = 1000;
/// These end a list that would never end by itself.
const MOST_OBJECTS: usize = 200_000;
const MOST_PAGES: usize = 1000;

pub struct Client {
    pub project: Option<String>,
    pub deletion_policy: String,
    /// The last state of each admin cluster that this process dropped and left running, by name.
    pub left_running: Mutex<HashMap<String, Json>>,
    pub foresight: Foresight,
    http: Http,
    /// Ends in a slash.
    endpoint: Url,
    login: Login,
    quota: Quota,
    request_reason: Option<String>,
    poll_interval: Duration,
    request_timeout: Duration,
    kept: PerType,
}

/// Whose quota a request uses.
enum Quota {
    OfCredentials,
    OfResource,
    Of(String),
}

#[derive(Default)]
pub struct Listed {
    pub objects: Vec<Json>,
    /// The locations whose objects are missing, since Google could not reach them.
    pub unreachable: BTreeSet<String>,
}

pub struct Request<'a> {
    pub method: Method,
    /// The name of an object or a collection.
    pub name: &'a str,
    pub query: Vec<(&'a str, String)>,
    pub body: Option<Json>,
}

impl<'a> Request<'a> {
    pub fn new(method: Method, name: &'a str) -> Self {
        Self { method, name, query: Vec::new(), body: None }
    }

    fn has(&self, parameter: &str) -> bool {
        self.query.iter().any(|(key, _)| *key == parameter)
    }
}

impl Client {
    pub fn new(settings: Settings, realm: &Realm) -> Result<Self> {
        let quota = match (settings.user_project_override, &settings.billing_project) {
            (true, project) => project.clone().map_or(Quota::OfResource, Quota::Of),
            (false, _) => {
                realm.variable("GOOGLE_CLOUD_QUOTA_PROJECT").map_or(Quota::OfCredentials, Quota::Of)
            }
        };
        let request_timeout = duration(&settings.request_timeout).map_err(Error::new)?;
        Ok(Self {
            endpoint: endpoint(&settings)?,
            project: settings.project,
            deletion_policy: settings.deletion_policy,
            left_running: Mutex::default(),
            foresight: Foresight::default(),
            http: Http::new(realm, move |builder| builder.read_timeout(request_timeout)),
            login: Login::new(settings.login, realm),
            quota,
            request_reason: settings.request_reason,
            poll_interval: duration(&settings.poll_interval).map_err(Error::new)?,
            request_timeout,
            kept: PerType::default(),
        })
    }

    /// Reads an object, perhaps from a list that others share.
    pub fn read<'r>(&'r self, call: &'r Call, name: &'r str) -> Pending<'r, Option<Json>> {
        Box::pin(async move {
            // Lists give only names unless asked for more.
            self.read_among(call, name, &[("view", "FULL")], usize::MAX).await
        })
    }

    /// Reads an object by a request of its own.
    pub async fn get(&self, call: &Call, name: &str) -> Result<Option<Json>> {
        match self.fetch(call, &Request::new(Method::GET, name)).await {
            Err(error) if error.code() == Some(NOT_FOUND) => Ok(None),
            found => found.map(Some),
        }
    }

    pub async fn poll<T, F>(&self, call: &Call, what: &str, look: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        call.poll(what, self.poll_interval, look).await
    }

    /// `longest` bounds the lists that are worth sharing.
    async fn read_among(
        &self,
        call: &Call,
        name: &str,
        list_options: &[(&str, &str)],
        longest: usize,
    ) -> Result<Option<Json>> {
        let (collection, id) = name.rsplit_once('/').unwrap_or_default();
        let batch = self.kept.named::<Self, Batch<Json>>(collection);
        let all = |worth: usize| async move {
            let listed =
                self.list_up_to(call, collection, list_options, worth.min(longest)).await?;
            let keyed = |item: Json| Some((last_part(item["name"].as_str()?).to_owned(), item));
            Ok(listed.map(|listed| listed.objects.into_iter().filter_map(keyed).collect()))
        };
        batch.read(call, id, || self.get(call, name), all).await
    }

    /// A whole collection, of whose objects only the names are sure to be there.
    pub fn list<'r>(&'r self, call: &'r Call, collection: &'r str) -> Pending<'r, Listed> {
        Box::pin(async move {
            let listed = self.list_up_to(call, collection, &[], MOST_OBJECTS).await?;
            listed.ok_or_else(|| Error::new(format!("The pages of {collection} never end.")))
        })
    }

    /// A collection, unless it holds more than `most`.
    async fn list_up_to(
        &self,
        call: &Call,
        collection: &str,
        options: &[(&str, &str)],
        most: usize,
    ) -> Result<Option<Listed>> {
        let (mut listed, mut token, mut tokens) = (Listed::default(), None, HashSet::new());
        loop {
            let mut request = Request::new(Method::GET, collection);
            request.query.extend(options.iter().map(|&(key, value)| (key, value.to_owned())));
            request.query.push(("pageSize", most.min(LARGEST_PAGE).to_string()));
            request.query.extend(token.map(|token| ("pageToken", token)));
            let mut page = self.fetch(call, &request).await?;

            if let Some(Json::Array(items)) = page.get_mut(last_part(collection)).map(Json::take) {
                listed.objects.extend(items);
            }
            listed
                .unreachable
                .extend(Vec::<String>::deserialize(&page["unreachable"]).unwrap_or_default());
            token = page["nextPageToken"].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
            let Some(next) = token.clone() else { return Ok(Some(listed)) };
            // A page may be empty without being the last.
            if listed.objects.len() >= most || !tokens.insert(next) || tokens.len() > MOST_PAGES {
                return Ok(None);
            }
        }
    }

    async fn fetch(&self, call: &Call, request: &Request<'_>) -> Result<Json> {
        call.retry(Effect::Read, || self.send(call, request)).await
    }

    /// Sends the request once.
    fn send<'r>(&'r self, call: &'r Call, request: &'r Request<'r>) -> Pending<'r, Json> {
        Box::pin(async move {
            let mut headers = self.headers(call, request.name).await?;
            let mut reply = self.exchange(call, request, &headers).await?;
            if reply.status == StatusCode::UNAUTHORIZED
                && call.waiting_for("the login", self.login.renew(&headers)).await?
            {
                headers = self.headers(call, request.name).await?;
                reply = self.exchange(call, request, &headers).await?;
            }
            if !reply.status.is_success() {
                return Err(failure::of_reply(&reply, &headers));
            }
            // Every object and operation has a name. Anything else would read as an object with no
            // attributes, and so plan changes.
            let json = Json::Object(reply.json()?);
            let may_be_nameless = request.has("pageSize") || request.has(validation::PARAMETER);
            if !may_be_nameless && !json["name"].is_string() {
                return Err(Error::new("The reply is not from the GKE On-Prem API.").uncertain());
            }
            Ok(json)
        })
    }

    async fn exchange(
        &self,
        call: &Call,
        request: &Request<'_>,
        headers: &HeaderMap,
    ) -> Result<Reply> {
        let segments = request.name.split('/').map(path_segment).collect::<Result<Vec<_>>>()?;
        let mut builder = (self.http.client()?)
            .request(request.method.clone(), format!("{}{}", self.endpoint, segments.join("/")))
            .query(&request.query)
            .headers(headers.clone())
            .timeout(self.request_timeout);
        if let Some(body) = &request.body {
            builder = builder.json(body);
        }
        let only_reads = request.method == Method::GET || request.has(validation::PARAMETER);
        let effect = if only_reads { Effect::Read } else { Effect::Once };
        self.http.send(call, effect, builder.build()).await
    }

    async fn headers(&self, call: &Call, name: &str) -> Result<HeaderMap> {
        let mut headers = call.waiting_for("the login", self.login.headers()).await??;
        let quota_project = match &self.quota {
            Quota::OfCredentials => None,
            Quota::OfResource => name.split('/').nth(1),
            Quota::Of(project) => Some(project.as_str()),
        };
        for (header, text) in
            [(QUOTA_PROJECT, quota_project), (REQUEST_REASON, self.request_reason.as_deref())]
        {
            let Some(text) = text else { continue };
            let value = HeaderValue::try_from(text)
                .map_err(|_| Error::new(format!("{text:?} cannot be sent as {header}.")))?;
            headers.insert(header, value);
        }
        Ok(headers)
    }
}

pub fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or_default()
}

fn endpoint(settings: &Settings) -> Result<Url> {
    let domain = settings.login.universe_domain.as_deref().unwrap_or("googleapis.com");
    let (setting, text) = match &settings.gkeonprem_custom_endpoint {
        Some(custom) => ("gkeonprem_custom_endpoint", format!("{}/", custom.trim_end_matches('/'))),
        None => ("universe_domain", format!("https://gkeonprem.{domain}/v1/")),
    };
    let is_fit = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && url.path() != "/"
            && url.query().or(url.fragment()).is_none()
    };
    Url::parse(&text).ok().filter(is_fit).ok_or_else(|| {
        Error::new(format!(
            "`{setting}` does not give an address like https://gkeonprem.googleapis.com/v1/."
        ))
        .at(setting)
    })
}
