//! The core through its public face, with small types of its own.

mod description;
mod foresight;

use ironbridge_core::prelude::*;
use ironbridge_core::{Cloud, CloudBuilder, Provider, Realm, Upstream};

#[derive(Deserialize, JsonSchema)]
struct Settings {}

/// A configured provider of the types that `with_types` adds.
fn provider<C: Default + Send + Sync + 'static>(
    with_types: impl FnOnce(CloudBuilder<C>) -> CloudBuilder<C>,
) -> Provider {
    let upstream =
        Upstream { source: "test/test", pulumi_package: "test", pulumi_version: "1.0.0" };
    let builder = Cloud::builder("test", upstream, |_: Settings, _| Ok(C::default()));
    let provider = Provider::new(Box::leak(Box::new(with_types(builder).build())), Realm::Real);
    assert_eq!(provider.configure(&Value::Map([].into())).to_string(), "");
    provider
}

/// Implements [`Resource`] with the given items, for a type that is only ever planned.
macro_rules! planned_only {
    ($type:ty, $client:ty, { $($items:tt)* }) => {
        #[async_trait]
        impl Resource for $type {
            type Client = $client;
            type Model = Self;

            $($items)*

            async fn create(_: &$client, _: &Call, _: Self) -> Result<Self> {
                Err(Error::new("It is only planned."))
            }

            async fn read(_: &$client, _: &Call, _: &str, _: Option<&Self>) -> Result<Option<Self>> {
                unreachable!()
            }

            async fn update(_: &$client, _: &Call, _: &str, _: Self, _: Self) -> Result<Self> {
                unreachable!()
            }

            async fn delete(_: &$client, _: &Call, _: &str, _: Self) -> Result<()> {
                unreachable!()
            }
        }
    };
}
use planned_only;
