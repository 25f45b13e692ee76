use ironbridge_sandbox::Options;
use libtest_mimic::Trial;

use crate::{
    client::{Api, send},
    trials,
};

pub fn all() -> Vec<Trial> {
    trials![
        a_write_gives_up_on_a_held_lock,
        racing_writes_wait_and_succeed,
        writes_in_turn_never_wait
    ]
}

async fn with_spare_vms() -> Api {
    Api::with(Options { guests: 100, ..Options::default() }).await
}

fn any_waited(api: &Api) -> bool {
    api.sandbox.requests().iter().any(|request| request.waited_for_lock)
}

async fn a_write_gives_up_on_a_held_lock() {
    let api = Api::start().await;
    let held = api.sandbox.hold_proxmox_ha_lock().await;
    let timeout = "create resource failed: cfs-lock 'domain-ha' error: got lock request timeout";
    send(api.manage("vm:100")).await.assert_refused(500, timeout);
    assert!(any_waited(&api));
    assert!(api.managed().await.is_empty());
    drop(held);
    send(api.manage("vm:100")).await.data();
}

async fn racing_writes_wait_and_succeed() {
    let api = with_spare_vms().await;
    let mut written = 0;
    // On a busy machine one pair may happen not to overlap.
    while !any_waited(&api) {
        assert!(written < 100, "no racing write met the lock");
        let write = |offset: usize| send(api.manage(&format!("vm:{}", 1000 + written + offset)));
        let (first, second) = tokio::join!(write(0), write(1));
        assert_eq!((first.status, second.status), (200, 200));
        written += 2;
    }
    assert_eq!(api.managed().await.len(), written);
}

async fn writes_in_turn_never_wait() {
    let api = with_spare_vms().await;
    for id in 1000..1100 {
        send(api.manage(&format!("vm:{id}"))).await.data();
    }
    assert!(!any_waited(&api));
    send(api.manage("vm:1100")).await.assert_refused(500, "does not exist in cluster");
}
