//! The way of one request: latency, a fault if one picks it, the cloud, the log.

use std::sync::Arc;

use super::{Call, Cloud, Reply, Shared, fault::Effect, log::Request};

/// Returns `None` where the connection is to be dropped with no reply.
pub(super) async fn run(call: Call, cloud: Arc<dyn Cloud>, shared: Arc<Shared>) -> Option<Reply> {
    // Even a zero sleep would wait for the timer's next millisecond.
    if !shared.latency.is_zero() {
        tokio::time::sleep(shared.latency).await;
    }
    let effect = shared.faults.take(cloud.name(), &call);

    if let Some(Effect::StallBefore(gate)) = &effect {
        gate.wait().await;
    }
    let handled = match effect {
        Some(Effect::DropRequest | Effect::AnswerBefore(_)) => None,
        _ => Some(cloud.handle(&call).await),
    };
    let waited_for_lock = handled.as_ref().is_some_and(|reply| reply.waited_for_lock);
    let reply = match &effect {
        Some(Effect::LoseReply) => None,
        Some(Effect::AnswerBefore(answer) | Effect::AnswerAfter(answer)) => Some(answer.to_reply()),
        _ => handled,
    };

    shared.log.record(Request {
        cloud: cloud.name().to_owned(),
        method: call.method.to_string(),
        params: cloud.params(&call),
        path: call.path,
        status: reply.as_ref().map_or(0, |reply| reply.status.as_u16()),
        waited_for_lock,
    });
    if let Some(Effect::StallAfter(gate)) = &effect {
        gate.wait().await;
    }
    reply
}
