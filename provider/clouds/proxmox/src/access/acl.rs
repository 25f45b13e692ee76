use ironbridge_core::prelude::*;
use reqwest::Method;
use serde::de::IgnoredAny;

use super::grants::{self, ACL_PATH, Grant, Principal, same_path};
use super::text::{check_name, check_token_id, check_user_id, split_token_id};
use crate::client::{Client, Lock};
use crate::creation::Creation;
use crate::names::short_and_long;

const PRINCIPALS: &[&str] = &["user_id", "group_id", "token_id"];

/// Grants a role on a path to one user, group or API token.
///
/// Do not use it for a user or group that has `acl` blocks: those remove every other entry.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Acl {
    /// What the role applies to, such as `/`, `/vms/100`, `/pool/lab` or `/storage/local`.
    #[schemars(length(min = 1), transform = identity, transform = same_if(same_path))]
    path: String,
    /// The role to grant, such as `PVEAuditor`.
    #[schemars(transform = identity, transform = check(check_name))]
    role_id: String,
    /// The user who gets the role, such as `alice@pve`.
    #[schemars(transform = identity, transform = check(check_user_id))]
    #[schemars(transform = exactly_one_of(PRINCIPALS))]
    user_id: Option<String>,
    /// The group whose members get the role.
    #[schemars(transform = identity, transform = check(check_name))]
    group_id: Option<String>,
    /// The API token that gets the role, such as `alice@pve!ci`. It never has more than its user.
    #[schemars(transform = identity, transform = check(check_token_id))]
    token_id: Option<String>,
    /// Also grants the role on everything below the path.
    #[schemars(transform = default_to(true))]
    #[serde(default)]
    propagate: bool,
}

#[async_trait]
impl Resource for Acl {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        short_and_long("ACL", "acl", "Acl").imported_as(&[
            "{path}?{user_id}?{role_id}",
            "{path}?{group_id}?{role_id}",
            "{path}?{token_id}?{role_id}",
        ])
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let (mut listing, all) = (Listing::default(), grants::list(client, call).await?);
        for (principal, grants) in all.iter() {
            for Grant { path, role_id, .. } in grants {
                let name = format!("{principal} {role_id} {path}");
                listing.add(format!("{path}?{principal}?{role_id}"), name);
            }
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let (principal, grant) = (planned.principal(), &planned.grant());
        let id = &format!("{}?{}?{}", grant.path, principal.name(), grant.role_id);
        // Whoever may write an entry also sees it in the list.
        let look = |call| async move {
            let listed = principal.listed(client, &call).await?;
            Ok(listed
                .iter()
                .find(|it| it.is_entry(grant))
                .map(|it| it.propagate == grant.propagate))
        };
        // Proxmox would overwrite it, and our destroy would then revoke somebody else's grant.
        if look(call.clone()).await?.is_some() {
            let error = Error::new("The role is granted there already.");
            return Err(error.next_step("Import the ACL to manage it here.").importable_as(id));
        }
        let (lock, method, form) = (Lock::Access, Method::PUT, &principal.form(grant));
        let creation = Creation { id, lock, method, path: ACL_PATH, form, was_taken: false };
        creation.send::<IgnoredAny, _>(client, call, look).await?;
        call.created(id);
        Ok(planned)
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let acl = Self::from_id(id, prior.is_none_or(|prior| prior.propagate))?;
        let found = acl.principal().find(client, call, &acl.grant()).await?;
        Ok(found.map(|found| Self { propagate: found.propagate, ..acl }))
    }

    async fn update(client: &Client, call: &Call, _: &str, _: Self, planned: Self) -> Result<Self> {
        planned.principal().grant(client, call, &planned.grant()).await?;
        Ok(planned)
    }

    async fn delete(client: &Client, call: &Call, _id: &str, prior: Self) -> Result<()> {
        prior.principal().revoke(client, call, &prior.grant()).await
    }
}

impl Acl {
    fn from_id(id: &str, propagate: bool) -> Result<Self> {
        let split =
            id.split_once('?').and_then(|(path, rest)| Some((path, rest.rsplit_once('?')?)));
        let Some((path, (name, role))) = split else {
            return Err(Error::new("The id must be like /vms/100?alice@pve?PVEAuditor."));
        };
        let (is_group, is_token) = (!name.contains('@'), split_token_id(name).is_some());
        Ok(Self {
            path: path.to_owned(),
            role_id: role.to_owned(),
            user_id: (!is_group && !is_token).then(|| name.to_owned()),
            group_id: is_group.then(|| name.to_owned()),
            token_id: is_token.then(|| name.to_owned()),
            propagate,
        })
    }

    fn principal(&self) -> Principal<'_> {
        match (&self.group_id, &self.token_id) {
            (Some(group), _) => Principal::Group(group),
            (_, Some(token)) => Principal::Token(token),
            _ => Principal::User(self.user_id.as_deref().unwrap_or_default()),
        }
    }

    fn grant(&self) -> Grant {
        Grant { path: self.path.clone(), role_id: self.role_id.clone(), propagate: self.propagate }
    }
}
