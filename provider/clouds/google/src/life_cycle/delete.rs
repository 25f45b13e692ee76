//! Carries out an object's deletion policy.

use ironbridge_core::prelude::*;
use reqwest::Method;
use serde_json::Value as Json;

use super::Job;
use crate::client::{NOT_FOUND, Request};
use crate::kind::Role;

impl Job<'_> {
    pub(super) async fn delete(&self, prior: Json) -> Result<()> {
        let (role, written) = (self.kind.role, prior["deletion_policy"].as_str());
        let policy = match role {
            Role::AdminCluster => written,
            _ => written.or(Some(&self.client.deletion_policy)),
        };
        match (policy, role) {
            (Some("PREVENT"), _) => Err(Error::new("Its deletion policy is PREVENT.")
                .at("deletion_policy")
                .next_step("Apply another policy first, then destroy again.")),
            (Some("UNENROLL"), Role::AdminCluster) => {
                self.remove(Request::new(Method::DELETE, &format!("{}:unenroll", self.name))).await
            }
            (_, Role::AdminCluster) => {
                if policy != Some("ABANDON") {
                    self.warn_that_it_stays();
                }
                let mut left = self.client.left_running.lock().expect("nothing panics under it");
                left.insert(self.name.to_owned(), prior);
                Ok(())
            }
            (Some("ABANDON"), _) => Ok(()),
            _ => {
                let mut request = Request::new(Method::DELETE, self.name);
                if role == Role::UserCluster {
                    // Takes the cluster's node pools with it.
                    request.query.push(("force", "true".to_owned()));
                }
                self.remove(request).await
            }
        }
    }

    async fn remove(&self, request: Request<'_>) -> Result<()> {
        let (client, call) = (self.client, self.call);
        client.await_earlier_operation(call).await?;
        match call.retry(Effect::Repeatable, || client.start(call, &request)).await {
            Ok(operation) => client.finish(call, operation).await?.outcome().map(drop),
            Err(error) if error.code() == Some(NOT_FOUND) => Ok(()),
            Err(error) => Err(error),
        }
    }

    fn warn_that_it_stays(&self) {
        self.call.warn(
            format!("The {} {} still exists", self.kind.noun, self.name),
            "Google cannot delete an admin cluster, so it has only left the state. To manage it \
             again, import it. To have a destroy remove Google's record of a cluster, apply the \
             deletion policy UNENROLL first; ABANDON keeps it without this warning.",
        );
    }
}
