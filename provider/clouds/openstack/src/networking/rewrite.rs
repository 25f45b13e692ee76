//! Changes one entry of a list that Neutron only replaces whole.

use reqwest::Method;
use reqwest::header::IF_MATCH;

use crate::client::Api;
use crate::prelude::*;

const STALE: &str = "412";

/// Reads the object, and writes what `edit` makes of it unless that is nothing. If somebody else
/// writes in between, it starts again, so that their entry is not lost. Gives the object as it ends up.
pub async fn rewrite(
    api: Api<'_>,
    kind: &Kind,
    id: &str,
    edit: impl Fn(&Json) -> Result<Option<Json>>,
) -> Result<Json> {
    let path = kind.at(id)?;
    let _turn = api.client.locks.take(api.call, &path).await?;
    let attempt = || async {
        let object = api.existing(kind, id).await.map_err(Error::certain)?;
        let Some(changes) = edit(&object)? else { return Ok(object) };
        let body = kind.wrap(changes);
        let revision = object["revision_number"].as_u64().map(|it| format!("revision_number={it}"));
        let sent = api.send(Effect::Once, Method::PUT, &path, |request| {
            revision.iter().fold(request.json(&body), |it, revision| it.header(IF_MATCH, revision))
        });
        match sent.await {
            Err(error) if error.code() == Some(STALE) => Err(error.throttled()),
            reply => kind.unwrap(reply?),
        }
    };
    // After a lost reply, the next read shows whether there is anything left to do.
    api.call.retry(Effect::Repeatable, attempt).await
}
