//! Answers that many objects of one plan, or many types of one import, have need of.

use std::sync::Arc;

use ironbridge_core::Kept;
use ironbridge_core::prelude::*;
use serde_json::Value as Json;

use super::{Api, Kind, Query};

impl Api<'_> {
    /// [`Api::all`], asked once for all who ask the same.
    pub async fn all_shared(self, kind: &Kind, query: &Query) -> Result<Arc<Vec<Json>>> {
        let question = format!("{} {query:?}", kind.list_path);
        self.shared(&question, Box::pin(self.all(kind, query))).await
    }

    /// Whether an object exists, found out once and without a list.
    pub async fn has(self, kind: &Kind, id: &str) -> Result<bool> {
        let alone = async { Ok(Vec::from_iter(self.read_alone(kind, id).await?)) };
        Ok(!self.shared(&kind.at(id)?, Box::pin(alone)).await?.is_empty())
    }

    async fn shared(self, question: &str, fetch: Pending<'_, Vec<Json>>) -> Result<Arc<Vec<Json>>> {
        let key =
            format!("{:?}", (self.service, self.region, self.microversion, self.parent, question));
        self.client.kept.named::<Kind, Kept<Vec<Json>>>(&key).get(self.call, fetch).await
    }
}
