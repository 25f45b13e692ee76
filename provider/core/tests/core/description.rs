//! The configuration that describes an imported object.

use ironbridge_core::prelude::*;
use ironbridge_core::{Description, Instance, Private, SecretUse};
use serde_json::{Value as Json, json};

use crate::{planned_only, provider};

#[derive(Serialize, Deserialize, JsonSchema)]
struct Server {
    name: String,
    #[schemars(range(max = 8), transform = default_to(1))]
    cores: Option<i64>,
    note: Option<String>,
    #[schemars(transform = output)]
    status: Option<String>,
    #[schemars(transform = computed, transform = conflicts_with(&["image_name"]))]
    image_id: Option<String>,
    #[schemars(transform = computed, transform = conflicts_with(&["image_id"]))]
    image_name: Option<String>,
    #[schemars(transform = computed, transform = deprecated("Use image_id."))]
    image: Option<String>,
    #[schemars(transform = computed, transform = one_of(&["ssd"]))]
    tier: Option<String>,
    #[schemars(transform = computed)]
    dhcp: Option<bool>,
    #[serde(default)]
    nic: Vec<Nic>,
    #[schemars(transform = not_read_back)]
    password: Secret,
    #[schemars(transform = same_if(|_, theirs| theirs.as_str() == Some("***")))]
    key: Option<Secret>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Nic {
    bridge: Option<String>,
    #[schemars(transform = computed)]
    mac: Option<String>,
}

planned_only!(Server, (), {
    fn definition() -> Definition {
        Definition::new("server", "test_server", "test:index:Server")
            .legacy()
            .unwritten(|_| vec!["nic.mac", "nic.bridge"])
            .spelled_out(&["dhcp"])
    }

    fn plan(_: Option<&()>, draft: &mut Draft) -> Result<()> {
        if draft.prior["status"].as_str() == Some("down") {
            draft.set("status", "up");
        }
        Ok(())
    }
});

fn describe(mut state: Json) -> Description {
    let provider = provider(|cloud| cloud.resource::<Server>());
    let resource = &provider.cloud.resources[0];
    for (name, value) in [("id", json!("1")), ("name", json!("web")), ("cores", json!(1))] {
        state.as_object_mut().unwrap().entry(name).or_insert(value);
    }
    let value = resource.schema().conform(state.into()).unwrap();
    provider.describe(resource, &Instance { value, private: Private::of_import(resource.schema()) })
}

/// What is written besides the required attributes.
fn written(state: Json) -> Json {
    let description = describe(state);
    assert_eq!(description.obstacle, None);
    let mut config = Json::from(&description.config);
    let entries = config.as_object_mut().unwrap();
    assert_eq!(
        [entries.remove("name"), entries.remove("password")],
        [Some(json!("web")), Some(json!(""))]
    );
    entries.retain(|_, value| !value.is_null() && *value != json!([]));
    config
}

#[test]
fn defaults_zeros_outputs_and_deprecated_duplicates_are_left_out() {
    assert_eq!(written(json!({ "note": "", "status": "up", "image": "debian" })), json!({}));
}

#[test]
fn what_differs_from_the_default_is_written_even_if_it_is_zero_or_computed() {
    let state = json!({ "cores": 0, "note": "x", "tier": "ssd", "dhcp": false });
    assert_eq!(written(state.clone()), state);
}

#[test]
fn what_the_validator_refuses_is_left_to_the_cloud() {
    let state = json!({ "image_id": "1", "image_name": "debian", "tier": "tape" });
    assert_eq!(written(state), json!({ "image_id": "1" }));
}

#[test]
fn an_unwritten_input_stays_if_the_plan_needs_it() {
    let state = json!({ "nic": [{ "bridge": "br0", "mac": "aa" }, { "bridge": "", "mac": "bb" }] });
    let nics = json!([{ "bridge": "br0", "mac": null }, { "bridge": null, "mac": null }]);
    assert_eq!(written(state), json!({ "nic": nics }));
}

#[test]
fn an_object_that_no_configuration_fits_says_why() {
    assert_eq!(
        describe(json!({ "cores": 9 })).obstacle.unwrap(),
        "no valid configuration describes it (Invalid cores: It must be at most 8)"
    );
    let obstacle = describe(json!({ "status": "down" })).obstacle.unwrap();
    assert_eq!(obstacle, "any configuration would change its status");
}

#[test]
fn each_secret_is_told_by_what_the_plan_needs_of_it() {
    let unreported = ("password".into(), SecretUse::Unreported);
    assert_eq!(describe(json!({})).secrets, std::slice::from_ref(&unreported));
    for (key, usage) in [("***", SecretUse::Optional), ("hunter2", SecretUse::Needed)] {
        let description = describe(json!({ "key": key }));
        assert_eq!(description.secrets, [unreported.clone(), ("key".into(), usage)]);
        assert_eq!(description.config["key"].is_null(), usage == SecretUse::Optional);
    }
}
