//! The life cycle of everything that is one named section of a cluster configuration file.

use std::collections::{HashMap, HashSet};
use std::marker::PhantomData;

use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::Mutex;

use crate::client::{ApiError, Client, Entry, Form, Lock, NO_SUCH_ROUTE};
use crate::creation::Creation;
use crate::foresight::Needs;

/// What the list at a section's `PATH` holds.
#[derive(PartialEq)]
pub enum Extent {
    /// Every section, whole.
    Complete,
    /// Whole sections, but silently only those that the user has a privilege on.
    Filtered,
    /// Less than a direct read gives.
    Summaries,
}

/// A struct that Proxmox lists at `PATH` and serves at `PATH/name`.
pub trait ConfigSection: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const PATH: &str;
    const LOCK: Lock;
    /// The parameter that holds the section's name.
    const KEY: &str;
    /// The first major version that has such sections, if older ones are still in use.
    const SINCE: Option<u8> = None;
    /// The first major version that rejects every request about such sections.
    const REMOVED_IN: Option<u32> = None;
    const LIST_EXTENT: Extent = Extent::Complete;
    /// Whether one section is served at `PATH?KEY=name`, as a list of one.
    const NAMED_BY_PARAMETER: bool = false;

    fn definition() -> Definition;

    fn validate(_config: &Value, _problems: &mut Diagnostics) {}

    /// Sees each plan, also that of a replacement, before [`ConfigSection::foresee`] does.
    fn note_plan(_client: &Client, _draft: &Draft) {}

    /// See [`Resource::validate_plan`].
    fn validate_plan(
        _client: &Client,
        _change: &PlannedChange<'_>,
        _diagnostics: &mut Diagnostics,
    ) {
    }

    /// Plan-time checks, beside that of the nodes which the section names.
    fn foresee(
        _client: &Client,
        _call: &Call,
        _proposal: &Proposal<'_>,
        _findings: &mut Diagnostics,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Why a listed section is not the user's to manage, if it is not.
    fn why_not_imported(_entry: &Entry) -> Option<&'static str> {
        None
    }

    fn name(&self) -> &str;

    /// The section's options, without its name. Those that are left out get deleted.
    fn to_form(&self) -> Form;

    /// What a create sends, or with `prior` an update. It may add options that are not read back.
    fn to_request(&self, prior: Option<&Self>) -> Form {
        prior.iter().fold(self.to_form(), |form, prior| form.replacing(&prior.to_form()))
    }

    /// What makes the list give whole sections.
    fn list_query() -> Form {
        Form::default()
    }

    fn from_entry(entry: &Entry) -> Result<Self>;

    /// Runs `write`, which creates or updates the section. A type may retry or explain a rejection.
    fn run_write<F: Future<Output = Result<()>> + Send>(
        &self,
        _client: &Client,
        _call: &Call,
        write: impl Fn() -> F + Send + Sync,
    ) -> impl Future<Output = Result<()>> + Send {
        write()
    }

    /// Writes the attributes that Proxmox keeps outside the section, once that has been written.
    fn write_rest(
        &self,
        _client: &Client,
        _call: &Call,
        _prior: Option<&Self>,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Reads those attributes. An import leaves them out.
    fn read_rest(
        self,
        _client: &Client,
        _call: &Call,
        _prior: &Self,
    ) -> impl Future<Output = Result<Self>> + Send {
        async { Ok(self) }
    }

    /// Fills in what Proxmox derives from the options, which saves reading a write back.
    fn complete(self) -> Self {
        self
    }
}

/// The [`Resource`] for a [`ConfigSection`].
pub struct Section<S>(PhantomData<S>);

/// What a client keeps for one kind of section.
#[derive(Default)]
struct Kept {
    reads: Batch<Entry>,
    /// The names that were taken before our first create, kept current with our own writes.
    taken: Mutex<Option<HashSet<String>>>,
}

#[async_trait]
impl<S: ConfigSection> Resource for Section<S> {
    type Client = Client;
    type Model = S;

    fn definition() -> Definition {
        S::definition()
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        S::validate(config, problems);
    }

    fn plan(client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        client.inspect(|client| S::note_plan(client, draft));
        Ok(())
    }

    fn validate_plan(client: &Client, change: &PlannedChange<'_>, diagnostics: &mut Diagnostics) {
        S::validate_plan(client, change, diagnostics);
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let mut own = Diagnostics::default();
        let (nodes, looked) = tokio::join!(
            Needs::NODES.check(client, call, proposal, findings),
            S::foresee(client, call, proposal, &mut own),
        );
        findings.0.extend(own.0);
        nodes.and(looked)
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let entries = match Self::entries(client, call).await {
            Err(error) if error.is_rejection() && Self::is_removed(client, call).await => {
                HashMap::new()
            }
            entries => entries?,
        };
        let mut listing = Listing::default();
        for (name, entry) in entries {
            match S::why_not_imported(&entry) {
                Some(reason) => listing.skip(name, reason),
                None => listing.add(&name, &name),
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: S) -> Result<S> {
        // Proxmox would make a role called `..`, which no later request could name.
        path_segment(planned.name())?;
        let was_taken = Self::was_taken(client, call, planned.name()).await?;
        Self::add(client, call, &planned, was_taken).await?;
        call.created(planned.name());
        if let Some(taken) = client.kept.of::<S, Kept>().taken.lock().await.as_mut() {
            taken.insert(planned.name().to_owned());
        }
        planned.write_rest(client, call, None).await?;
        Ok(planned.complete())
    }

    async fn read(client: &Client, call: &Call, id: &str, prior: Option<&S>) -> Result<Option<S>> {
        let all = |_| async {
            match S::LIST_EXTENT {
                Extent::Summaries => Ok(None),
                _ => Self::entries(client, call).await.map(Some),
            }
        };
        let kept = client.kept.of::<S, Kept>();
        let entry = kept.reads.read(call, id, || Self::get(client, call, id), all).await?;
        if let Some(errors) = entry.as_ref().and_then(|entry| entry.get("errors")) {
            let reasons = Value::from(errors.clone());
            let summary = format!("Proxmox finds {} '{id}' invalid", S::definition().noun);
            call.warn(summary, reasons.strings().join("\n"));
        }
        let Some(section) = entry.as_ref().map(S::from_entry).transpose()? else { return Ok(None) };
        match (section.name(), prior) {
            // Proxmox also answers for `100` with `vm:100`, but lists only the latter.
            (name, _) if name != id => {
                Err(Error::new(format!("Its id is {name:?}.")).importable_as(name))
            }
            (_, Some(prior)) => section.read_rest(client, call, prior).await.map(Some),
            (_, None) => Ok(Some(section)),
        }
    }

    async fn update(client: &Client, call: &Call, id: &str, prior: S, planned: S) -> Result<S> {
        // Every option is sent: deleting a guest earlier in this apply may have edited the section.
        let mut prior = Some(&prior);
        let form = planned.to_request(prior);
        let write = || Self::write(client, call, Method::PUT, id, form.clone());
        if let Err(error) = planned.run_write(client, call, write).await {
            if !Self::is_missing(client, call, id, &error).await {
                return Err(error);
            }
            // The same deletion removes a section that it leaves empty. The plan wants it there.
            Self::add(client, call, &planned, false).await?;
            prior = None;
        }
        planned.write_rest(client, call, prior).await?;
        Ok(planned.complete())
    }

    async fn delete(client: &Client, call: &Call, id: &str, _prior: S) -> Result<()> {
        if let Err(error) = Self::write(client, call, Method::DELETE, id, Form::default()).await
            && !Self::is_missing(client, call, id, &error).await
        {
            return Err(error);
        }
        if let Some(taken) = client.kept.of::<S, Kept>().taken.lock().await.as_mut() {
            taken.remove(id);
        }
        Ok(())
    }
}

impl<S: ConfigSection> Section<S> {
    async fn add(client: &Client, call: &Call, section: &S, was_taken: bool) -> Result<()> {
        let id = section.name();
        let form = &section.to_request(None).with(S::KEY, id);
        let is_as_sent = |entry: Entry| {
            S::from_entry(&entry).is_ok_and(|found| found.to_form() == section.to_form())
        };
        let look = |call| async move { Ok(Self::get(client, &call, id).await?.map(is_as_sent)) };
        let creation =
            Creation { id, lock: S::LOCK, method: Method::POST, path: S::PATH, form, was_taken };
        let write = || async { creation.send::<IgnoredAny, _>(client, call, look).await.map(drop) };
        section.run_write(client, call, write).await
    }

    async fn is_removed(client: &Client, call: &Call) -> bool {
        let Some(removed_in) = S::REMOVED_IN else { return false };
        client.get_release(call).await.is_ok_and(|[major, _]| major >= removed_in)
    }

    /// Whether a fresh list lacks the section, after Proxmox has rejected a direct read of it. That
    /// read passed its permission check, so even a filtered list would include the section.
    async fn is_unlisted(client: &Client, call: &Call, name: &str) -> Result<bool> {
        let entries: Vec<Entry> = client.get(call, S::PATH, &Form::default()).await?;
        Ok(entries.iter().all(|entry| entry.text(S::KEY).is_some_and(|listed| listed != name)))
    }

    /// After a lost reply, only this can tell a section that we made from one that was there.
    async fn was_taken(client: &Client, call: &Call, name: &str) -> Result<bool> {
        if S::LIST_EXTENT != Extent::Complete {
            return Ok(Self::get(client, call, name).await?.is_some());
        }
        let kept = client.kept.of::<S, Kept>();
        let mut taken = kept.taken.lock().await;
        if taken.is_none() {
            *taken = Some(Self::entries(client, call).await?.into_keys().collect());
        }
        Ok(taken.as_ref().is_some_and(|taken| taken.contains(name)))
    }

    /// Whether a write was refused because the section is gone. The words for that vary with the
    /// operation and the version, so this asks.
    async fn is_missing(client: &Client, call: &Call, name: &str, refusal: &Error) -> bool {
        refusal.code().is_some() && matches!(Self::get(client, call, name).await, Ok(None))
    }

    async fn write(
        client: &Client,
        call: &Call,
        method: Method,
        name: &str,
        form: Form,
    ) -> Result<()> {
        let (path, form) = Self::address(name, form)?;
        client.write(call, S::LOCK, method, &path, &form).await.map_err(Self::explain)
    }

    async fn get(client: &Client, call: &Call, name: &str) -> Result<Option<Entry>> {
        let (path, query) = Self::address(name, Form::default())?;
        let found = match S::NAMED_BY_PARAMETER {
            true => client.get(call, &path, &query).await.map(|[entry]: [Entry; 1]| entry),
            false => client.get(call, &path, &query).await,
        };
        match found {
            Ok(entry) => Ok(Some(entry.or_with(S::KEY, name))),
            Err(error) if error.is_rejection() => {
                match Self::is_unlisted(client, call, name).await {
                    Ok(true) => Ok(None),
                    Err(list_error) if !list_error.is_rejection() => Err(list_error),
                    _ => Err(error),
                }
            }
            Err(error) => Err(Self::explain(error)),
        }
    }

    async fn entries(client: &Client, call: &Call) -> Result<HashMap<String, Entry>> {
        let entries: Vec<Entry> =
            client.get(call, S::PATH, &S::list_query()).await.map_err(Self::explain)?;
        entries.into_iter().map(|entry| Ok((entry.required(S::KEY)?, entry))).collect()
    }

    /// The path and parameters of a request about one section.
    fn address(name: &str, form: Form) -> Result<(String, Form)> {
        Ok(match S::NAMED_BY_PARAMETER {
            true => (S::PATH.to_owned(), form.with(S::KEY, name)),
            false => (format!("{}/{}", S::PATH, path_segment(name)?), form),
        })
    }

    fn explain(error: Error) -> Error {
        match (error.code(), S::SINCE) {
            (Some(NO_SUCH_ROUTE), Some(major)) => error.next_step(format!(
                "{}s need Proxmox VE {major} or later. Upgrade the cluster to use them.",
                S::definition().noun
            )),
            _ => error,
        }
    }
}

/// Checks a name against Proxmox's rule for naming sections.
pub fn check_section_name(name: &str) -> Result<(), String> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '-' | '_');
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphabetic());
    if name.len() >= 2 && starts_well && name.chars().all(is_allowed) {
        return Ok(());
    }
    Err(format!("must be a letter and then one or more letters, digits, - or _, not {name:?}"))
}
