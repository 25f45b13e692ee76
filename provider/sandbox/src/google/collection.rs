//! The six collections, and what the server adds to their objects.

use serde_json::{Value, json};

use super::message;

const PROJECT_NUMBER: &str = "123456789012";
const PLATFORM_VERSION: &str = "1.31.0-gke.889";

pub struct Collection {
    /// As in a resource name.
    pub id: &'static str,
    pub message: &'static str,
    /// The collection that holds this one, if it is not a location's own.
    pub parent: Option<&'static str>,
}

static ALL: [Collection; 6] = [
    Collection { id: "bareMetalAdminClusters", message: "BareMetalAdminCluster", parent: None },
    Collection { id: "bareMetalClusters", message: "BareMetalCluster", parent: None },
    Collection {
        id: "bareMetalNodePools",
        message: "BareMetalNodePool",
        parent: Some("bareMetalClusters"),
    },
    Collection { id: "vmwareAdminClusters", message: "VmwareAdminCluster", parent: None },
    Collection { id: "vmwareClusters", message: "VmwareCluster", parent: None },
    Collection { id: "vmwareNodePools", message: "VmwareNodePool", parent: Some("vmwareClusters") },
];

impl Collection {
    /// The collection with this full name.
    pub fn named(name: &str) -> Option<&'static Collection> {
        let (parent, id) = match name.split('/').collect::<Vec<_>>()[..] {
            ["projects", _, "locations", _, id] => (None, id),
            ["projects", _, "locations", _, parent, _, id] => (Some(parent), id),
            _ => return None,
        };
        ALL.iter().find(|each| each.id == id && each.parent == parent)
    }

    pub fn is_admin(&self) -> bool {
        self.message.contains("Admin")
    }

    /// The parameter that names a new object.
    pub fn id_parameter(&self) -> String {
        format!("{}Id", self.id.trim_end_matches('s'))
    }

    /// What a new object reports from its start.
    pub fn first_outputs(&self, name: &str, written: &Value) -> Value {
        let id = name.rsplit('/').next().unwrap_or_default();
        let mut outputs = json!({ "name": name, "uid": uuid::Uuid::new_v4().to_string() });
        if self.parent.is_none() {
            let membership = format!("projects/{PROJECT_NUMBER}/locations/global/memberships/{id}");
            outputs["fleet"] = json!({ "membership": membership });
            outputs["localName"] = id.into();
            if let Some(vip) = written["loadBalancer"]["vipConfig"]["controlPlaneVip"].as_str() {
                outputs["endpoint"] = format!("{vip}:443").into();
            }
        }
        outputs
    }

    /// Brings what a client wrote into the form in which the API reports it.
    pub fn complete(&self, object: &mut Value, more_defaults: &Value) {
        let defaults = match self.message {
            "BareMetalNodePool" => json!({ "nodePoolConfig": { "operatingSystem": "LINUX" } }),
            "VmwareAdminCluster" => json!({ "imageType": "ubuntu_containerd" }),
            "VmwareCluster" => json!({ "vcenter": { "address": "vcenter.example.com" } }),
            _ => json!({}),
        };
        fill(object, &defaults);
        fill(object, more_defaults);
        if let Some(platform @ Value::Object(_)) = object.get_mut("platformConfig") {
            platform["platformVersion"] = PLATFORM_VERSION.into();
        }
        message::drop_defaults(self.message, object);
        let membership = object["adminClusterMembership"].as_str().unwrap_or_default();
        if let ["projects", _, rest] = membership.splitn(3, '/').collect::<Vec<_>>()[..] {
            object["adminClusterMembership"] = format!("projects/{PROJECT_NUMBER}/{rest}").into();
        }
    }
}

/// Adds what `object` lacks of `defaults`, at any depth.
pub fn fill(object: &mut Value, defaults: &Value) {
    for (name, default) in defaults.as_object().into_iter().flatten() {
        match &mut object[name] {
            absent @ Value::Null => *absent = default.clone(),
            nested @ Value::Object(_) => fill(nested, default),
            _ => {}
        }
    }
}
