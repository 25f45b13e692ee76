use std::collections::HashMap;

use ironbridge_core::Batch;
use ironbridge_core::http::path_segment;
use ironbridge_core::prelude::*;
use reqwest::Method;

use super::User;
use super::expiry::{self, check_date, same_date};
use super::text::{check_token_name, check_user_id, kept, same_text, split_token_id};
use crate::client::{ApiError, Client, Entry, Form, Lock, ROOT_USER};
use crate::creation::{Creation, name_is_taken};
use crate::names::short_and_long_in;
use crate::root_only;
use crate::section::{ConfigSection, Section};

/// An API token of a user.
///
/// Destroying it also removes its ACLs.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Token {
    /// The user whom the token acts for, such as `alice@pve`.
    #[schemars(transform = identity, transform = check(check_user_id))]
    user_id: String,
    /// Name of the token among those of its user.
    #[schemars(transform = identity, transform = check(check_token_name))]
    token_name: String,
    /// Limits the token to what its own ACLs grant. If false, it may do all that its user may.
    #[serde(default)]
    #[schemars(transform = default_to(true))]
    privileges_separation: bool,
    /// When the token stops working, such as `2030-01-31T18:00:00Z`.
    #[schemars(transform = check(check_date), transform = same_if(same_date))]
    expiration_date: Option<String>,
    /// A note for people.
    #[schemars(transform = same_if(same_text))]
    comment: Option<String>,
    /// The whole credential, `user@realm!name=secret`, as `api_token` takes it. Proxmox gives it
    /// only once, so an imported token has none.
    #[schemars(transform = output)]
    value: Option<Secret>,
}

#[derive(Deserialize)]
struct Issued {
    value: Secret,
}

#[async_trait]
impl Resource for Token {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        short_and_long_in("user", "API token", "user_token", "Token")
            .imported_as(&["{user_id}!{token_name}"])
            .referred_to(&[Reference { attribute: "id", held_by: &["token_id"] }])
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let is_for_root = proposal.planned["user_id"].as_str() == Some(ROOT_USER);
        let error = || root_only::create_error("user_id", "create or change its own API tokens");
        root_only::report_since_9_3(client, call, is_for_root.then(error), findings).await
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let mut listing = Listing::default();
        for id in list(client, call).await?.into_keys() {
            listing.add(&id, &id);
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let id = format!("{}!{}", planned.user_id, planned.token_name);
        if get(client, call, &id).await?.is_some() {
            return Err(name_is_taken(Error::new("The user has such a token already."), &id));
        }
        let value = call.retry(Effect::Once, || planned.issue(client, call, &id)).await?;
        Ok(Self { value: Some(value), ..planned })
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let all = |_| async { list(client, call).await.map(Some) };
        let batch = client.kept.of::<Self, Batch<Entry>>();
        let entry = batch.read(call, id, || get(client, call, id), all).await?;
        let value = prior.and_then(|prior| prior.value.clone());
        entry.map(|entry| Ok(Self { value, ..Self::from_entry(id, &entry)? })).transpose()
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        // Only a token whose secret never reached us is left unfinished.
        if call.is_unfinished() && prior.value.is_none() {
            remove(client, call, id).await?;
            return Self::create(client, call, planned).await;
        }
        client.write(call, Lock::Access, Method::PUT, &path(id)?, &planned.to_form()).await?;
        Ok(planned)
    }

    async fn delete(client: &Client, call: &Call, id: &str, _prior: Self) -> Result<()> {
        remove(client, call, id).await
    }
}

impl Token {
    /// Makes the token, whose name is free. If the reply is lost the secret is too, so it then
    /// removes the token and fails in a way that asks for another try.
    async fn issue(&self, client: &Client, call: &Call, id: &str) -> Result<Secret> {
        let (path, form) = (&path(id)?, &self.to_form());
        let look = |call| async move {
            let found = get(client, &call, id).await?;
            found.map(|entry| Ok(Self::from_entry(id, &entry)?.to_form() == *form)).transpose()
        };
        let (lock, method) = (Lock::Access, Method::POST);
        let creation = Creation { id, lock, method, path, form, was_taken: false };
        let issued = match creation.send(client, call, look).await {
            Ok(issued) => issued,
            // An import could not bring the secret back. In state, the next apply replaces it.
            Err(error) if error.is_uncertain() => {
                call.created(id);
                return Err(Error::new(error).next_step("Apply again to get a new token."));
            }
            Err(_) if lacks_user(client, call, &self.user_id).await => {
                return Err(Error::new("There is no such user.").at("user_id"));
            }
            Err(error) => return Err(error.certain()),
        };
        call.created(id);
        if let Some(Issued { value }) = issued {
            return Ok(format!("{id}={}", value.expose()).into());
        }
        remove(client, &call.for_recovery(), id).await.map_err(Error::certain)?;
        call.nothing_was_created();
        Err(Error::new("The reply with the token's secret was lost, so it was removed.")
            .transient())
    }

    fn to_form(&self) -> Form {
        Form::default()
            .with("privsep", u8::from(self.privileges_separation))
            .with("expire", expiry::seconds(self.expiration_date.as_deref()))
            .with("comment", kept(self.comment.as_deref().unwrap_or_default()))
    }

    fn from_entry(id: &str, entry: &Entry) -> Result<Self> {
        let (user, name) = split(id)?;
        Ok(Self {
            user_id: user.to_owned(),
            token_name: name.to_owned(),
            privileges_separation: entry.flag("privsep").unwrap_or(true),
            expiration_date: expiry::date(entry),
            comment: entry.text("comment"),
            value: None,
        })
    }
}

fn split(id: &str) -> Result<(&str, &str)> {
    split_token_id(id).ok_or_else(|| Error::new("The id must be like alice@pve!ci."))
}

fn path(id: &str) -> Result<String> {
    let (user, name) = split(id)?;
    Ok(format!("{}/{}/token/{}", User::PATH, path_segment(user)?, path_segment(name)?))
}

async fn get(client: &Client, call: &Call, id: &str) -> Result<Option<Entry>> {
    let (user, name) = split(id)?;
    match client.get(call, &path(id)?, &Form::default()).await {
        Err(error) if error.is_rejection() && is_unlisted(client, call, user, name).await => {
            Ok(None)
        }
        Err(_) if lacks_user(client, call, user).await => Ok(None),
        other => other.map(Some),
    }
}

/// Whether the user's list of tokens lacks `name`. Proxmox does not filter that list.
async fn is_unlisted(client: &Client, call: &Call, user: &str, name: &str) -> bool {
    let list_tokens = async {
        let path = format!("{}/{}/token", User::PATH, path_segment(user)?);
        client.get::<Vec<Entry>>(call, &path, &Form::default()).await
    };
    let is_other = |token: &Entry| token.text("tokenid").is_some_and(|listed| listed != name);
    list_tokens.await.is_ok_and(|tokens| tokens.iter().all(is_other))
}

/// About a token of a user who is gone, Proxmox answers all but root with a bare 403.
async fn lacks_user(client: &Client, call: &Call, user: &str) -> bool {
    matches!(Section::<User>::read(client, call, user, None).await, Ok(None))
}

async fn list(client: &Client, call: &Call) -> Result<HashMap<String, Entry>> {
    let users: Vec<Entry> = client.get(call, User::PATH, &User::list_query()).await?;
    let mut tokens = HashMap::new();
    for user in &users {
        for token in user.entries("tokens") {
            let id = format!("{}!{}", user.required(User::KEY)?, token.required("tokenid")?);
            tokens.insert(id, token);
        }
    }
    Ok(tokens)
}

async fn remove(client: &Client, call: &Call, id: &str) -> Result<()> {
    match client.write(call, Lock::Access, Method::DELETE, &path(id)?, &Form::default()).await {
        Err(error) if !matches!(get(client, call, id).await, Ok(None)) => Err(error),
        _ => Ok(()),
    }
}
