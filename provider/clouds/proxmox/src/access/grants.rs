//! Entries of the access control list, for the ACL resource and the `acl` blocks of users and groups.

use std::collections::HashMap;
use std::sync::Arc;

use ironbridge_core::Batch;
use ironbridge_core::prelude::*;
use reqwest::Method;

use super::text::check_name;
use crate::client::{Client, Entry, Form, Lock};

pub const ACL_PATH: &str = "access/acl";
pub const PREFER_ACL: &str = "Use a `proxmox_acl` resource for each entry instead.";
/// Noted while blocks are being written, so that a read finds what a failed write left.
const WRITING_NOTE: &str = "writing_acl";

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    /// What the role applies to, such as `/`, `/vms/100`, `/pool/lab` or `/storage/local`.
    #[schemars(transform = same_if(same_path))]
    pub path: String,
    /// The role to grant, such as `PVEAuditor`.
    #[schemars(transform = check(check_name))]
    pub role_id: String,
    /// Also grants the role on everything below the path.
    #[serde(default)]
    pub propagate: bool,
}

/// Proxmox adds the first slash and drops doubled and trailing ones.
fn normal(path: &str) -> String {
    format!("/{}", Vec::from_iter(path.split('/').filter(|part| !part.is_empty())).join("/"))
}

pub fn same_path(ours: &Value, theirs: &Value) -> bool {
    // No path at all must not pass for the root.
    let meaning = |path: &Value| path.as_str().filter(|path| !path.is_empty()).map(normal);
    meaning(ours) == meaning(theirs)
}

impl Grant {
    /// Whether the two are one entry of the list, however they propagate.
    pub fn is_entry(&self, other: &Self) -> bool {
        self.role_id == other.role_id && normal(&self.path) == normal(&other.path)
    }
}

/// Who is granted a role.
#[derive(Clone, Copy)]
pub enum Principal<'a> {
    User(&'a str),
    Group(&'a str),
    Token(&'a str),
}

impl<'a> Principal<'a> {
    /// The three kinds of name cannot be mistaken for each other.
    pub fn name(self) -> &'a str {
        let (Self::User(name) | Self::Group(name) | Self::Token(name)) = self;
        name
    }

    pub fn form(self, grant: &Grant) -> Form {
        let key = match self {
            Self::User(_) => "users",
            Self::Group(_) => "groups",
            Self::Token(_) => "tokens",
        };
        Form::default()
            .with(key, self.name())
            .with("path", &grant.path)
            .with("roles", &grant.role_id)
            .with("propagate", u8::from(grant.propagate))
    }

    pub async fn grant(self, client: &Client, call: &Call, grant: &Grant) -> Result<()> {
        client.write(call, Lock::Access, Method::PUT, ACL_PATH, &self.form(grant)).await
    }

    pub async fn revoke(self, client: &Client, call: &Call, grant: &Grant) -> Result<()> {
        let form = self.form(grant).with("delete", 1);
        match client.write(call, Lock::Access, Method::PUT, ACL_PATH, &form).await {
            // Proxmox refuses if the role or the principal is gone, and the entry with it.
            Err(error) if error.code().is_some() => {
                self.find(client, call, grant).await?.map_or(Ok(()), |_| Err(error))
            }
            other => other,
        }
    }

    /// The entry for the path and role of `wanted`. `None` means that there is none.
    pub async fn find(self, client: &Client, call: &Call, wanted: &Grant) -> Result<Option<Grant>> {
        let held = self.held(client, call, std::slice::from_ref(wanted)).await?;
        Ok(held.into_iter().find(|held| held.is_entry(wanted)))
    }

    /// The entries that the list shows. It leaves out the paths that we may not manage.
    pub async fn listed(self, client: &Client, call: &Call) -> Result<Vec<Grant>> {
        // There is no direct read, so the whole list is the one object that readers share.
        let one = || async { list(client, call).await.map(Some) };
        let all =
            |_| async { Ok(Some(HashMap::from([(String::new(), list(client, call).await?)]))) };
        let batch = client.kept.of::<Grant, Batch<ByPrincipal>>();
        Ok(self.among(&batch.read(call, "", one, all).await?.unwrap_or_default()))
    }

    fn among(self, all: &ByPrincipal) -> Vec<Grant> {
        all.get(self.name()).cloned().unwrap_or_default()
    }

    /// Like [`Principal::listed`], but one of `expected` that is not in the result is truly gone.
    async fn held(self, client: &Client, call: &Call, expected: &[Grant]) -> Result<Vec<Grant>> {
        // Proxmox accepts entries for root and stores none: root holds every role everywhere.
        if self.name() == "root@pam" {
            return Ok(expected.to_vec());
        }
        let listed = self.listed(client, call).await?;
        let is_missing = |grant: &&Grant| !listed.iter().any(|it| it.is_entry(grant));
        let missing = Vec::from_iter(expected.iter().filter(is_missing));
        if missing.is_empty() {
            return Ok(listed);
        }
        for grant in missing {
            require_sight_of(client, call, &normal(&grant.path)).await?;
        }
        Ok(self.among(&list(client, call).await?))
    }

    /// Without blocks, the principal's entries are left to other resources.
    pub async fn read_blocks(
        self,
        client: &Client,
        call: &Call,
        prior: &[Grant],
    ) -> Result<Vec<Grant>> {
        if prior.is_empty() && call.recall(WRITING_NOTE).is_none() {
            return Ok(Vec::new());
        }
        self.held(client, call, prior).await
    }

    /// Grants before it revokes, so that nobody is locked out in between.
    pub async fn write_blocks(
        self,
        client: &Client,
        call: &Call,
        before: &[Grant],
        wanted: &[Grant],
    ) -> Result<()> {
        if !wanted.is_empty() {
            call.remember(WRITING_NOTE, Some("yes".to_owned()));
        }
        for grant in wanted.iter().filter(|it| call.is_unfinished() || !before.contains(it)) {
            self.grant(client, call, grant).await.map_err(|error| error.at("acl"))?;
        }
        for grant in before.iter().filter(|old| !wanted.iter().any(|it| it.is_entry(old))) {
            self.revoke(client, call, grant).await.map_err(|error| error.at("acl"))?;
        }
        call.remember(WRITING_NOTE, None);
        Ok(())
    }
}

type ByPrincipal = Arc<HashMap<String, Vec<Grant>>>;

pub async fn list(client: &Client, call: &Call) -> Result<ByPrincipal> {
    let entries: Vec<Entry> = client.get(call, ACL_PATH, &Form::default()).await?;
    let mut all = HashMap::<_, Vec<_>>::new();
    for entry in entries {
        all.entry(entry.required("ugid")?).or_default().push(Grant {
            path: entry.required("path")?,
            role_id: entry.required("roleid")?,
            propagate: entry.flag("propagate").unwrap_or(true),
        });
    }
    Ok(Arc::new(all))
}

/// Fails unless the list shows us the entries on `path`.
async fn require_sight_of(client: &Client, call: &Call, path: &str) -> Result<()> {
    let mut enough = vec![("/access", "Sys.Audit"), (path, "Permissions.Modify")];
    for (below, privilege) in
        [("/vms/", "VM.Allocate"), ("/storage/", "Datastore.Allocate"), ("/pool/", "Pool.Allocate")]
    {
        enough.extend(path.starts_with(below).then_some((path, privilege)));
    }
    for (path, privilege) in enough {
        let query = Form::default().with("path", path);
        let ours: HashMap<String, Entry> = client.get(call, "access/permissions", &query).await?;
        if ours.values().any(|privileges| privileges.get(privilege).is_some()) {
            return Ok(());
        }
    }
    Err(Error::new(format!("Proxmox hides the ACLs on {path} from this login.")).next_step(
        "Grant it Sys.Audit on /access, or Permissions.Modify on that path, so that a hidden ACL \
         can be told from a removed one.",
    ))
}
