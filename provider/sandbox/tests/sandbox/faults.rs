use ironbridge_sandbox::{Answer, Effect, Fault, Gate};
use libtest_mimic::Trial;

use crate::{
    client::{Api, RESOURCES, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        a_connection_drops_before_or_after_the_write,
        an_answer_comes_before_or_after_the_write,
        a_stall_lasts_until_released,
        a_write_outlives_its_client,
        a_fault_picks_its_requests,
    ]
}

async fn with_fault(effect: Effect) -> Api {
    let api = Api::start().await;
    api.sandbox.inject(Fault::new(effect));
    api
}

async fn a_connection_drops_before_or_after_the_write() {
    for (effect, written) in [(Effect::DropRequest, 0), (Effect::LoseReply, 1)] {
        let api = with_fault(effect).await;
        api.manage("vm:100").send().await.unwrap_err();
        assert_eq!(api.sandbox.requests()[0].status, 0);
        assert_eq!(api.managed().await.len(), written);
    }
}

async fn an_answer_comes_before_or_after_the_write() {
    let answer = || Answer::status(503).reason("Busy").retry_after(7).body("<html>");
    for (effect, written) in
        [(Effect::AnswerBefore(answer()), 0), (Effect::AnswerAfter(answer()), 1)]
    {
        let api = with_fault(effect).await;
        let response = send(api.manage("vm:100")).await;
        response.assert_refused(503, "<html>");
        assert_eq!(response.reason.as_deref(), Some("Busy"));
        assert_eq!(response.headers["retry-after"], "7");
        assert_eq!(api.managed().await.len(), written);
    }
}

async fn a_stall_lasts_until_released() {
    for (stall, written) in
        [(Effect::StallBefore as fn(Gate) -> Effect, 0), (Effect::StallAfter, 1)]
    {
        let gate = Gate::new();
        let api = with_fault(stall(gate.clone())).await;
        assert!(!gate.is_reached());
        let write = tokio::spawn(send(api.manage("vm:100")));
        gate.reached().await;
        assert_eq!(api.managed().await.len(), written);
        assert!(!write.is_finished());
        gate.release();
        write.await.unwrap().data();
        assert_eq!(api.managed().await, ["vm:100"]);
    }
}

async fn a_write_outlives_its_client() {
    let gate = Gate::new();
    let api = with_fault(Effect::StallBefore(gate.clone())).await;
    let write = tokio::spawn(send(api.manage("vm:100")));
    gate.reached().await;
    write.abort();
    assert!(api.managed().await.is_empty());
    gate.release();
    // The abandoned write takes the lock first, so the same write again must find its result.
    send(api.manage("vm:100")).await.assert_refused(500, "already defined");
}

async fn a_fault_picks_its_requests() {
    let api = Api::start().await;
    let answer = |status| Fault::new(Effect::AnswerBefore(Answer::status(status)));
    api.sandbox.inject(answer(502).cloud("google"));
    api.sandbox.inject(answer(503).method("DELETE"));
    api.sandbox.inject(answer(504).cloud("proxmox").matching("/ha/").skip(1).times(2));
    api.sandbox.inject(answer(429).method("get").matching("type=ct").times(usize::MAX));
    let status = async |path, params| api.call("GET", path, params).await.status;

    assert_eq!(status("/version", &[]).await, 200);
    for expected in [200, 504, 504, 200] {
        assert_eq!(status(RESOURCES, &[]).await, expected);
    }
    assert_eq!(status(RESOURCES, &[("type", "ct")]).await, 429);
    api.sandbox.clear_faults();
    assert_eq!(status(RESOURCES, &[("type", "ct")]).await, 200);
}
