use ironbridge_core::{Effect, Error, Result};
use serde_json::{Value as Json, json};

use super::parts::Eip;
use super::{Instance, PREPAID};
use crate::client::{Action, Api, BILLING, ECS, Encoding, Params, VPC, text};
use crate::ecs::instance_types;
use crate::object::Deletion;

/// Billing has no code for this refusal.
const WRONG_PRODUCT: &str = "The product code does not match";

impl Instance {
    pub(super) async fn release(&self, api: Api<'_>, id: &str) -> Result<Deletion> {
        let Some(described) = api.find::<Self>(id).await? else {
            return Ok(Deletion::NothingToWaitFor);
        };
        let is_attached = |eip: &&String| described["EipAddress"]["AllocationId"] == **eip;
        if let Some(eip) = self.eip_id.as_ref().filter(is_attached) {
            let params = Params::of("AllocationId", eip).with("InstanceId", id);
            api.write(VPC, "DisassociateEipAddress", params.with_token()).await?;
            let what = format!("{eip} to be detached");
            api.wait_until::<Eip>(eip, &what, |it| it["Status"] == "Available").await?;
        }
        if described["InstanceChargeType"] == PREPAID {
            // The cloud keeps such an instance for a day before it goes.
            return unsubscribe(api, &described).await.map(|()| Deletion::NothingToWaitFor);
        }
        api.write(ECS, "DeleteInstance", Params::of("InstanceId", id).with_token()).await?;
        Ok(Deletion::Started)
    }
}

/// No call tells which product an instance was sold as, so the likeliest is tried first.
async fn unsubscribe(api: Api<'_>, described: &Json) -> Result<()> {
    let hardware = instance_types::describe(api, text(&described["InstanceTypeId"])).await?;
    let products = match (hardware["Gpu"].is_object(), hardware["Rdma"].is_object()) {
        (true, true) => ["HPC_GPU", "ECS", "ECS_BareMetal", "GPU_Server"],
        (true, false) => ["GPU_Server", "ECS", "ECS_BareMetal", "HPC_GPU"],
        (false, _) => ["ECS", "ECS_BareMetal", "GPU_Server", "HPC_GPU"],
    };
    for product in products {
        let body = json!({
            "InstanceID": described["InstanceId"],
            "Product": product,
            "UnsubscribeRelatedInstance": true,
            "ClientToken": uuid::Uuid::new_v4().to_string(),
        });
        let action = Action::new(BILLING, "UnsubscribeInstance", Params::default());
        let action = Action { encoding: Encoding::Json(body), ..action };
        match api.send(Effect::Repeatable, &action).await {
            Err(error) if error.to_string().contains(WRONG_PRODUCT) => {}
            result => return result.map(drop),
        }
    }
    Err(Error::new(format!("Billing knows it as none of {}.", products.join(", ")))
        .next_step("Cancel the subscription in the console."))
}
