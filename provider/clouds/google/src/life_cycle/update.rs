//! Changes an object by one PATCH, whose mask names the top-level fields to write.

use ironbridge_core::prelude::*;
use ironbridge_core::schema::Attribute;
use reqwest::Method;
use serde_json::Value as Json;

use super::{Job, annotations, gone, server_defaults, skipped_validations};
use crate::client::Request;
use crate::wire::{self, field_name, is_sent};

type Attributes = Vec<&'static Attribute>;

impl Job<'_> {
    /// Writes what the plan changes, and so leaves alone what others have changed since.
    pub(super) async fn update(&self, prior: &Json, planned: &Json) -> Result<Json> {
        let changed = self.changed(prior, planned);
        let object = self.patch(prior, planned, |_| changed.clone()).await?;
        Ok(self.state_after_writing(&changed, planned, &object))
    }

    pub(super) fn changed(&self, prior: &Json, planned: &Json) -> Attributes {
        let schema = self.kind.schema();
        let [before, after] = [prior, planned].map(|attributes| wire::to_api(schema, attributes));
        self.sent(|it| before[field_name(it)] != after[field_name(it)])
    }

    /// Writes whatever the object lacks. One that has failed is written whole if it lacks nothing,
    /// so that Google tries again.
    pub(super) async fn repair(&self, prior: &Json, planned: &Json) -> Result<Json> {
        let schema = self.kind.schema();
        let to_write = |current: &Json| {
            let gaps = server_defaults::gaps(schema, planned, &wire::from_api(schema, current));
            match current["state"] == "ERROR" && gaps.iter().all(|gap| gap.is_addition) {
                true => self.sent(|it| {
                    !it.replaces
                        && (!planned[&it.name].is_null() || gaps.iter().any(|gap| gap.is_in(it)))
                }),
                false => self.sent(|it| gaps.iter().any(|gap| gap.is_in(it))),
            }
        };
        self.patch(prior, planned, to_write).await
    }

    pub(super) fn state_after_writing(
        &self,
        written: &[&Attribute],
        planned: &Json,
        object: &Json,
    ) -> Json {
        let schema = self.kind.schema();
        server_defaults::learn(
            self.call,
            schema,
            written,
            planned,
            &wire::from_api(schema, object),
        );
        self.state_of(object)
    }

    /// Each try reads the object again and sends its etag, so that no one's annotation is lost.
    async fn patch(
        &self,
        prior: &Json,
        planned: &Json,
        to_write: impl Fn(&Json) -> Attributes,
    ) -> Result<Json> {
        let attempt = || async {
            // The read has had its own retries.
            let current = self.client.read(self.call, self.name).await.map_err(Error::certain)?;
            let current = current.ok_or_else(gone)?;
            let operation = match self.update_request(prior, planned, &current, &to_write(&current))
            {
                Some(request) => Some(self.client.start(self.call, &request).await?),
                None => None,
            };
            Ok((current, operation))
        };
        match self.call.retry(Effect::Repeatable, attempt).await? {
            (_, Some(operation)) => self.outcome(operation).await,
            (current, None) => Ok(current),
        }
    }

    /// `None` if there is nothing to write: with an empty mask the API would write every field.
    pub(super) fn update_request(
        &self,
        prior: &Json,
        planned: &Json,
        current: &Json,
        to_write: &Attributes,
    ) -> Option<Request<'_>> {
        let mut mask: Vec<_> = to_write.iter().map(|attribute| field_name(attribute)).collect();
        let [held, before, after] =
            [current, prior, planned].map(|each| Value::from(each["annotations"].clone()));
        let annotations = annotations::merged(&held, &before, &after);
        if annotations.entries() != held.entries() {
            mask.push("annotations".to_owned());
        }
        if mask.is_empty() {
            return None;
        }
        let mut body = wire::to_api(self.kind.schema(), planned);
        wire::keep_foreign_fields(self.kind.schema(), &mut body, current);
        body["annotations"] = (&annotations).into();
        if let Some(etag) = current.get("etag") {
            body["etag"] = etag.clone();
        }
        let mut query = skipped_validations(planned);
        query.push(("updateMask", mask.join(",")));
        Some(Request { method: Method::PATCH, name: self.name, query, body: Some(body) })
    }

    fn sent(&self, is_chosen: impl Fn(&Attribute) -> bool) -> Attributes {
        self.kind.schema().attributes.iter().filter(|it| is_sent(it) && is_chosen(it)).collect()
    }
}
