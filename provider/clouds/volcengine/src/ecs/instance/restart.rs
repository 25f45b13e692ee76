//! The changes that need the instance stopped. They share one stop, and an instance that was
//! running runs again afterwards, even if a change fails.

use ironbridge_core::{Error, Result};
use serde_json::Value as Json;

use super::update::Update;
use super::{Instance, RUNNING, STOPPED};
use crate::client::{ECS, text};
use crate::object::wait_for_rest;

/// A note in private state, so that the update after an interrupted one starts the instance.
const OWES_START: &str = "stopped for an update";

impl Update<'_> {
    pub async fn while_stopped(&self, described: &Json) -> Result<()> {
        let Self { prior, planned, .. } = self;
        let set = planned.deployment_set_id.as_deref().unwrap_or_default();
        let new_set = Some(set).filter(|&set| {
            planned.deployment_set_id != prior.deployment_set_id
                && text(&described["DeploymentSetId"]) != set
        });
        let needs_stop = planned.instance_type != prior.instance_type
            || planned.image_id != prior.image_id
            || new_set.is_some()
            || self.new_password().is_some();
        let changed = match needs_stop {
            true => self.stop_and_change(described, new_set).await,
            false => Ok(()),
        };
        match (changed, self.start_if_owed().await) {
            (changed, Ok(())) => changed,
            (Err(error), Err(_)) | (Ok(()), Err(error)) => Err(left_stopped(&error)),
        }
    }

    async fn stop_and_change(&self, described: &Json, new_set: Option<&str>) -> Result<()> {
        let Self { prior, planned, .. } = self;
        if described["Status"] == RUNNING {
            self.api.call.remember(OWES_START, Some(String::new()));
            self.change("StopInstance", self.target(), |it| it["Status"] == STOPPED).await?;
        }
        if planned.instance_type != prior.instance_type {
            let params = self.target().with("InstanceTypeId", &planned.instance_type);
            let shows = |it: &Json| it["InstanceTypeId"] == planned.instance_type;
            let changed = self.change("ModifyInstanceSpec", params, shows).await;
            changed.map_err(|error| error.at("instance_type"))?;
        }
        if let Some(set) = new_set {
            let params = self.target().with("DeploymentSetId", set);
            let shows = |it: &Json| text(&it["DeploymentSetId"]) == set;
            let changed = self.change("ModifyInstanceDeployment", params, shows).await;
            changed.map_err(|error| error.at("deployment_set_id"))?;
        }
        // Last, since the cloud starts the instance after it.
        if planned.image_id != prior.image_id {
            self.install_image().await.map_err(|error| error.at("image_id"))?;
        }
        Ok(())
    }

    async fn install_image(&self) -> Result<()> {
        let image = &self.planned.image_id;
        // The new system gets only the user data that is sent along.
        let reported = self.api.read(ECS, "DescribeUserData", self.target()).await?;
        let user_data = Some(text(&reported["UserData"])).filter(|data| !data.is_empty());
        let params = self.target().with("ImageId", image).with_some("UserData", user_data);
        let shows = |it: &Json| it["ImageId"] == *image && it["Status"] == RUNNING;
        self.change("ReplaceSystemVolume", self.planned.with_logins(params), shows).await
    }

    async fn start_if_owed(&self) -> Result<()> {
        if self.api.call.recall(OWES_START).is_some() {
            if wait_for_rest::<Instance>(self.api, self.id).await?["Status"] == STOPPED {
                self.change("StartInstance", self.target(), |it| it["Status"] == RUNNING).await?;
            }
            self.api.call.remember(OWES_START, None);
        }
        Ok(())
    }
}

fn left_stopped(error: &Error) -> Error {
    error.clone().next_step(
        "The instance was stopped for this change, and may still be. Apply again; if that plans \
         no change, start it in the console.",
    )
}
