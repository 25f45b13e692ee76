use std::collections::BTreeSet;

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::expiry::{self, NEVER, check_date, same_date};
use super::grants::{Grant, PREFER_ACL, Principal};
use super::text::{check_name, check_user_id, kept, same_text};
use crate::client::{Client, Entry, Form, Lock, ROOT_USER};
use crate::names::long_only;
use crate::root_only;
use crate::section::{ConfigSection, Extent};

/// An account in Proxmox, for a person or a program.
///
/// Destroying it also removes its API tokens, ACLs and second factors.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct User {
    /// Name and realm, such as `alice@pve`. A user in `pam` must also exist on the nodes.
    #[schemars(transform = identity, transform = check(check_user_id))]
    user_id: String,
    /// Password of 8 to 64 characters. Proxmox lets an API token set it at creation, but changes it
    /// only for a login by password or ticket. Removing it here leaves the password as it is.
    #[schemars(transform = not_read_back)]
    password: Option<Secret>,
    /// Whether the user and the user's API tokens may log in.
    #[serde(default = "yes")]
    enabled: bool,
    /// When logins end, such as `2030-01-31T18:00:00Z`. The default stands for never.
    #[schemars(transform = default_to(NEVER))]
    #[schemars(transform = check(check_date), transform = same_if(same_date))]
    expiration_date: Option<String>,
    /// Groups that the user is in. The user leaves all others.
    #[serde(default)]
    #[schemars(transform = each(check(check_name)))]
    groups: BTreeSet<String>,
    /// Given name, which the web interface shows.
    #[serde(default)]
    #[schemars(transform = same_if(same_text))]
    first_name: String,
    /// Family name, which the web interface shows.
    #[serde(default)]
    #[schemars(transform = same_if(same_text))]
    last_name: String,
    /// Where notifications for the user are sent.
    #[serde(default)]
    email: String,
    /// A note for people.
    #[serde(default)]
    #[schemars(transform = same_if(same_text))]
    comment: String,
    /// Key ids for a realm that demands a YubiKey.
    #[serde(default)]
    #[schemars(transform = same_if(same_keys))]
    keys: String,
    /// Roles of the user. With one block or more, ACLs of the user that are not here are removed.
    #[serde(default)]
    #[schemars(transform = set, transform = deprecated(PREFER_ACL))]
    acl: Vec<Grant>,
}

fn yes() -> bool {
    true
}

/// Proxmox writes `x` here once the user has set up a second factor, which is not ours to undo.
fn same_keys(ours: &Value, theirs: &Value) -> bool {
    ours.is_zero() && theirs.as_str() == Some("x")
}

impl ConfigSection for User {
    const PATH: &str = "access/users";
    const LOCK: Lock = Lock::Access;
    const KEY: &str = "userid";
    const LIST_EXTENT: Extent = Extent::Filtered;

    fn definition() -> Definition {
        long_only("user", "user", "User")
            .imported_as(&["{user_id}"])
            .referred_to(&[Reference { attribute: "user_id", held_by: &["user_id"] }])
    }

    fn validate_plan(client: &Client, change: &PlannedChange<'_>, diagnostics: &mut Diagnostics) {
        let [prior, planned] = [change.prior, change.planned].map(|user| &user["password"]);
        if change.prior.is_null() || !planned.is_set() || planned.is_zero() || planned == prior {
            return;
        }
        let user_id = change.planned["user_id"].as_str().unwrap_or_default();
        let is_permitted = client.login.is_root() || client.login.username() == Some(user_id);
        if is_in_pam_realm(user_id) && !is_permitted {
            let action = "change the password of another user in the `pam` realm";
            diagnostics.0.push(root_only::create_error("password", action));
        } else if client.login.is_by_token() {
            let error = create_token_login_error().at("password");
            diagnostics
                .0
                .push(error.diagnostic(format!("Cannot change the password of {user_id}")));
        }
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        let user_id = proposal.planned["user_id"].as_str().unwrap_or_default();
        let sets_password = proposal.is_create() && !proposal.planned["password"].is_zero();
        let error = if user_id == ROOT_USER {
            Some(root_only::create_error("user_id", "change the user root@pam"))
        } else {
            let action = "create a user in the `pam` realm with a password";
            (sets_password && is_in_pam_realm(user_id))
                .then(|| root_only::create_error("password", action))
        };
        root_only::report_since_9_3(client, call, error, findings).await
    }

    fn why_not_imported(entry: &Entry) -> Option<&'static str> {
        (entry.text(Self::KEY)? == ROOT_USER).then_some("it is built into Proxmox")
    }

    fn name(&self) -> &str {
        &self.user_id
    }

    fn list_query() -> Form {
        Form::default().with("full", 1)
    }

    fn to_form(&self) -> Form {
        Form::default()
            .with("enable", u8::from(self.enabled))
            .with("expire", expiry::seconds(self.expiration_date.as_deref()))
            .with_list("groups", &self.groups)
            .with("firstname", kept(&self.first_name))
            .with("lastname", kept(&self.last_name))
            .with("email", &self.email)
            .with("comment", kept(&self.comment))
    }

    fn to_request(&self, prior: Option<&Self>) -> Form {
        let has_new_keys = self.keys != prior.map_or("", |prior| &prior.keys);
        let password = self.password.as_ref().filter(|_| prior.is_none());
        self.to_form()
            .with_some("keys", has_new_keys.then_some(&self.keys))
            .with_some("password", password.map(Secret::expose))
    }

    fn from_entry(entry: &Entry) -> Result<Self> {
        let text = |key| entry.text(key).unwrap_or_default();
        Ok(Self {
            user_id: entry.required(Self::KEY)?,
            password: None,
            enabled: entry.flag("enable").unwrap_or(true),
            expiration_date: expiry::date(entry).or_else(|| Some(NEVER.to_owned())),
            groups: entry.list("groups").into_iter().collect(),
            first_name: text("firstname"),
            last_name: text("lastname"),
            email: text("email"),
            comment: text("comment"),
            keys: text("keys"),
            acl: Vec::new(),
        })
    }

    async fn write_rest(&self, client: &Client, call: &Call, prior: Option<&Self>) -> Result<()> {
        let before = prior.map_or(&[][..], |prior| &prior.acl);
        Principal::User(&self.user_id).write_blocks(client, call, before, &self.acl).await?;
        // Last, since no read can tell whether a failed update got as far as the password.
        match (&self.password, prior) {
            (Some(password), Some(prior)) if self.password != prior.password => {
                self.change_password(client, call, password).await.map_err(|it| it.at("password"))
            }
            _ => Ok(()),
        }
    }

    async fn read_rest(self, client: &Client, call: &Call, prior: &Self) -> Result<Self> {
        let acl = Principal::User(&self.user_id).read_blocks(client, call, &prior.acl).await?;
        Ok(Self { acl, ..self })
    }
}

impl User {
    async fn change_password(&self, client: &Client, call: &Call, password: &Secret) -> Result<()> {
        if client.login.is_by_token() {
            return Err(create_token_login_error());
        }
        let form = Form::default()
            .with(Self::KEY, &self.user_id)
            .with("password", password.expose())
            .with_some("confirmation-password", client.login.confirmation().map(Secret::expose));
        client.write(call, Self::LOCK, Method::PUT, "access/password", &form).await
    }
}

fn is_in_pam_realm(user_id: &str) -> bool {
    user_id.ends_with("@pam")
}

fn create_token_login_error() -> Error {
    Error::new("Proxmox does not let an API token change a password.").next_step(
        "Log in with `username` and `password` for this apply, or have the engine ignore changes \
         to `password`.",
    )
}
