//! Neutron attributes that the life-cycle cases cannot vary, because the lab lacks the extension or
//! no read returns the value. The requests are checked instead.

use ironbridge_openstack::CLOUD;
use ironbridge_tests::config::at;
use ironbridge_tests::faults::Proxy;
use ironbridge_tests::{Direct, block_on, lab, trials};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    trials![each_is_sent as OpenStack]
}

fn each_is_sent() {
    let mut world = lab::member_world();
    let api = lab::Api::of(&world);
    let network = api.post("network", "v2.0/networks", json!({ "network": { "name": "app" } }));
    let network_id = &network["network"]["id"];
    let proxy = Proxy::before(&mut world);
    let direct = Direct::new(&world);
    // Neutron may reject the create. Returns the body of each write that it was sent.
    let record_create = |type_name: &str, config: Json| {
        let resource = CLOUD.resource(&format!("openstack_networking_{type_name}_v2")).unwrap();
        let planned = direct.plan(resource, None, &config.into()).unwrap().planned;
        let create = || block_on(direct.provider.create(resource, &planned, None));
        let (outcome, script) = proxy.during(None, create);
        outcome.instance.iter().for_each(|state| direct.delete(resource, state).unwrap());
        Vec::from_iter(script.writes().map(|it| serde_json::from_slice::<Json>(&it.body).unwrap()))
    };
    let (public_network, public_subnet) =
        (lab::seeded("PUBLIC_NETWORK"), lab::seeded("PUBLIC_SUBNET"));
    let segment_id = "6f1c0c5e-3f0a-4f55-9d67-2b1b5f1f0a01";
    for (type_name, config, expected) in [
        (
            "network",
            json!({
                "availability_zone_hints": ["east"], "transparent_vlan": true, "shared": true,
                "segments": [{ "network_type": "vxlan", "segmentation_id": 77 }],
            }),
            json!({
                "availability_zone_hints": ["east"], "vlan_transparent": true, "shared": true,
                "provider:segmentation_id": 77,
            }),
        ),
        (
            "subnet",
            json!({
                "network_id": network_id, "cidr": "10.0.0.0/24", "dns_publish_fixed_ip": true,
                "segment_id": segment_id,
            }),
            json!({ "dns_publish_fixed_ip": true, "segment_id": segment_id }),
        ),
        (
            "port",
            json!({ "network_id": network_id, "no_security_groups": true }),
            json!({ "security_groups": [] }),
        ),
        (
            "router",
            json!({ "availability_zone_hints": ["east"] }),
            json!({ "availability_zone_hints": ["east"] }),
        ),
        (
            "floatingip",
            json!({
                "pool": "public", "dns_name": "web", "dns_domain": "app.test.",
                "subnet_id": public_subnet,
            }),
            json!({ "dns_name": "web", "dns_domain": "app.test.", "subnet_id": public_subnet }),
        ),
    ] {
        let body = record_create(type_name, config).remove(0);
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&body[type_name][field], value, "{field} in {body}");
        }
    }

    for is_after_create in [false, true] {
        let options = json!([{ "set_router_gateway_after_create": is_after_create }]);
        let config = json!({ "external_network_id": public_network, "vendor_options": options });
        let has_gateway = |body: Json| at(&body.into(), "router.external_gateway_info").is_set();
        let index = record_create("router", config).into_iter().position(has_gateway);
        assert_eq!(index, Some(usize::from(is_after_create)));
    }
}
