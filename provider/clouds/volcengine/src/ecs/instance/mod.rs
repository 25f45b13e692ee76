//! An instance. `attributes` has its schema, and each step of its life has a file.

mod attributes;
mod create;
mod delete;
mod foresee;
mod parts;
mod plan;
mod read;
mod restart;
mod update;
mod user_data;

pub use attributes::Instance;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use crate::client::{Api, ECS, Listed, Listing};
use crate::object::{self, Deletion, Object};
use crate::tags::Tags;

const RUNNING: &str = "RUNNING";
const STOPPED: &str = "STOPPED";
const PREPAID: &str = "PrePaid";

impl Listed for Instance {
    const LISTING: Listing =
        Listing { service: ECS, action: "DescribeInstances", field: "Instances", id: "InstanceId" };
}

#[async_trait]
impl Object for Instance {
    const RESOURCE_TYPE: &str = "instance";
    const NAME: &str = "InstanceName";
    const AT_REST: &[&str] = &[RUNNING, STOPPED];

    fn definition() -> Definition {
        object::definition("instance", "ecs_instance", "ecs", "Instance")
            .timeouts(Timeouts::minutes(60, 60, 60))
    }

    fn validate(config: &Value, problems: &mut Diagnostics) {
        plan::validate(config, problems);
    }

    fn plan(draft: &mut Draft) {
        plan::adjust(draft);
    }

    async fn foresee_update(
        api: Api<'_>,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        foresee::update(api, proposal, findings).await
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn project(&self) -> Option<&str> {
        self.project_name.as_deref()
    }

    async fn create(&self, api: Api<'_>) -> Result<String> {
        self.run(api).await
    }

    async fn finish(&self, api: Api<'_>, described: &Json) -> Result<bool> {
        self.add_addresses(api, described).await
    }

    async fn modify(&self, api: Api<'_>, id: &str, prior: &Self) -> Result<()> {
        update::Update { api, id, prior, planned: self }.apply().await
    }

    async fn delete(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        self.release(api, id).await
    }

    async fn decode(api: Api<'_>, described: Json, known: Option<&Self>) -> Result<Self> {
        read::instance(api, described, known).await
    }
}
