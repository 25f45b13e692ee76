//! Looks at plan time, and the answers that they share. The clock is simulated.

use std::cell::Cell;
use std::future::pending;
use std::time::Duration;

use ironbridge_core::prelude::*;
use ironbridge_core::{Instance, Kept, Provider};
use serde_json::json;
use tokio::time::{Instant, sleep};

use crate::{planned_only, provider};

thread_local! {
    /// Each test has a thread, and so a count, of its own.
    static REQUESTS: Cell<usize> = const { Cell::new(0) };
}

#[derive(Default)]
struct Client {
    nodes: Kept<()>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Guest {
    /// How the cloud behaves when it is asked about this guest.
    cloud: String,
    password: Option<Secret>,
}

planned_only!(Guest, Client, {
    fn definition() -> Definition {
        Definition::new("guest", "test_guest", "test:index:Guest")
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        findings.warn("cloud".into(), "Local", proposal.planned["password"].strings().concat());
        let behaviour = proposal.planned["cloud"].as_str().unwrap_or_default();
        let looked = match behaviour {
            "failing" | "silent" | "passed over" => ask(call, behaviour).await,
            _ => client.nodes.get(call, ask(call, behaviour)).await.map(drop),
        };
        if behaviour != "passed over" {
            looked?;
            findings.warn("cloud".into(), "Asked", "");
        }
        Ok(())
    }
});

async fn ask(call: &Call, behaviour: &str) -> Result<()> {
    let request = || async {
        call.waiting_for("the start", async {}).await?;
        REQUESTS.set(REQUESTS.get() + 1);
        sleep(Duration::from_millis(20)).await;
        match behaviour {
            "sound" => Ok(()),
            "refusing" => Err(Error::new("Forbidden.")),
            "failing" => Err(Error::new("Bad gateway.").uncertain()),
            "passed over" => call.waiting_for("a reply", pending()).await?,
            "panicking" => panic!("on purpose"),
            // As a login does, this pays no heed to the call's limit.
            _ => pending().await,
        }
    };
    call.retry(Effect::Read, request).await
}

fn guests() -> Provider {
    provider(|cloud| cloud.resource::<Guest>())
}

fn guest(cloud: &str) -> Value {
    json!({ "id": null, "cloud": cloud, "password": "hunter2" }).into()
}

async fn findings(provider: &Provider, prior: Option<&Instance>, cloud: &str) -> String {
    let resource = &provider.cloud.resources[0];
    let plan = provider.plan(resource, prior, &guest(cloud)).unwrap();
    provider.foresee(resource, prior, &plan).await.to_string()
}

const LOCAL: &str = "Local: [secret]\n";
const BOTH: &str = "Local: [secret]\nAsked: \n";

#[tokio::test(start_paused = true)]
async fn looks_share_an_answer_for_a_few_seconds() {
    let provider = guests();
    let look = || findings(&provider, None, "sound");
    assert_eq!(tokio::join!(look(), look()), (BOTH.to_owned(), BOTH.to_owned()));
    assert_eq!((look().await.as_str(), REQUESTS.get()), (BOTH, 1));
    sleep(Duration::from_secs(5)).await;
    assert_eq!((look().await.as_str(), REQUESTS.get()), (BOTH, 2));
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_silent_and_shared_and_ends_no_later_look() {
    let provider = guests();
    for _ in 0..20 {
        assert_eq!(findings(&provider, None, "refusing").await, LOCAL);
    }
    assert_eq!(REQUESTS.get(), 1);
    sleep(Duration::from_secs(5)).await;
    assert_eq!(findings(&provider, None, "sound").await, BOTH);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_no_refresh_keeps_nothing() {
    let call = Call::new(Default::default(), Duration::from_mins(1), Default::default());
    let kept = Kept::default();
    for answer in [1, 2] {
        assert_eq!(*kept.get(&call, async { Ok(answer) }).await.unwrap(), answer);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cloud_in_trouble_holds_up_one_look_only() {
    for trouble in ["failing", "silent", "passed over", "silent when shared"] {
        let (provider, started) = (guests(), Instant::now());
        assert_eq!(findings(&provider, None, trouble).await, LOCAL, "{trouble}");
        let requests = REQUESTS.get();
        for _ in 0..100 {
            assert_eq!(findings(&provider, None, trouble).await, LOCAL, "{trouble}");
        }
        assert!(started.elapsed() < Duration::from_secs(11), "{trouble}");
        assert_eq!(REQUESTS.get(), requests, "{trouble}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_look_that_panics_does_not_fail_the_plan() {
    assert_eq!(findings(&guests(), None, "panicking").await, "");
}

#[tokio::test(start_paused = true)]
async fn nothing_is_asked_without_a_change_or_after_a_write() {
    let provider = guests();
    let prior = Instance { value: guest("sound"), ..Instance::default() };
    assert_eq!(findings(&provider, Some(&prior), "sound").await, "");
    provider.create(&provider.cloud.resources[0], &prior.value, None).await;
    assert_eq!(findings(&provider, None, "sound").await, "");
    assert_eq!(REQUESTS.get(), 0);
}
