//! A guest's pool, which Proxmox reports only to a login with `Pool.Audit` on that pool.

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::{Found, Guest};
use crate::client::{ApiError, Form, Lock, error_text};
use crate::inventory::get_privilege;

impl Guest<'_> {
    /// Adds the guest to `pool`, which takes it out of any other.
    pub async fn move_to_pool(&self, call: &Call, pool: &str) -> Result<()> {
        let is_member = || async {
            Ok::<_, Error>(self.listed(call).await?.is_some_and(|listed| listed.pool == pool))
        };
        if is_member().await? {
            return Ok(());
        }
        let form = Form::default().with("poolid", pool).with("vms", self.id).with("allow-move", 1);
        let written = self.client.write(call, Lock::Access, Method::PUT, "pools", &form).await;
        // Proxmox refuses to add a member twice, as a resent write does.
        match written {
            Err(_) if is_member().await? => Ok(()),
            Err(error) if error.is_rejection() && self.is_pool_hidden(call, pool).await? => {
                if error_text::is_already_pool_member(&error) {
                    return Ok(());
                }
                Err(error.at("pool_id").next_step(format!(
                    "Grant Pool.Audit on /pool/{pool}. Without it, Proxmox does not report \
                     whether the guest is in that pool."
                )))
            }
            written => written,
        }
    }

    async fn is_pool_hidden(&self, call: &Call, pool: &str) -> Result<bool> {
        let path = format!("/pool/{pool}");
        Ok(get_privilege(self.client, call, &path, &["Pool.Audit"]).await?.is_none())
    }
}

impl Found<'_> {
    /// The pool for state. If Proxmox reports none and would hide `prior_pool`, that one is kept.
    pub async fn get_pool(&self, call: &Call, prior_pool: &str) -> Result<String> {
        let is_hidden = self.listed_pool.is_empty()
            && !prior_pool.is_empty()
            && self.guest.is_pool_hidden(call, prior_pool).await?;
        Ok(if is_hidden { prior_pool } else { &self.listed_pool }.to_owned())
    }
}
