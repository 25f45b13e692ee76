//! What sets one of the six types apart from the others, and how its objects are named.

use ironbridge_core::prelude::*;
use ironbridge_core::schema::Object;
use serde_json::{Value as Json, json};

use crate::client::last_part;
use crate::wire::camel_case;

/// A struct of attributes that is one of the API's collections.
pub trait Collection: JsonSchema + Send + Sync + 'static {
    const KIND: Kind;
}

pub struct Kind {
    pub noun: &'static str,
    /// The Terraform name without its prefix. The API's names follow from it.
    pub name: &'static str,
    pub pulumi: &'static str,
    pub role: Role,
    pub timeouts: Timeouts,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    AdminCluster,
    UserCluster,
    /// `cluster` is the [`Kind::name`] of its parent, and the attribute that names it.
    NodePool {
        cluster: &'static str,
    },
}

impl Kind {
    pub fn definition(&self) -> Definition {
        let file = self.pulumi[..1].to_lowercase() + &self.pulumi[1..];
        let token = format!("gcp:gkeonprem/{file}:{}", self.pulumi);
        let import_forms: &[_] = match self.role {
            Role::NodePool { .. } => {
                &["{id}", "{project}/{location}/{cluster}/{name}", "{location}/{cluster}/{name}"]
            }
            _ => &["{id}", "{project}/{location}/{name}", "{location}/{name}"],
        };
        Definition::new(self.noun, self.terraform_name(), token)
            .legacy()
            .imported_as(import_forms)
            .identity_version(1)
            .referred_to(self.references())
            .timeouts(self.timeouts)
    }

    pub fn schema(&self) -> &'static Object {
        crate::CLOUD.resource(&self.terraform_name()).expect("every kind is served").schema()
    }

    /// The query parameter that names a new object.
    pub fn id_parameter(&self) -> String {
        camel_case(self.name) + "Id"
    }

    /// The full name of the object with these attributes.
    pub fn name_of(&self, attributes: &Json) -> Result<String> {
        let text = |attribute: &str| attributes[attribute].as_str().unwrap_or_default();
        if let Role::NodePool { cluster } = self.role {
            check_cluster(cluster, text(cluster), text("project"), text("location"))?;
        }
        let ids = self.levels().into_iter().map(|level| match level {
            "project" | "location" => text(level),
            _ if level == self.name => text("name"),
            cluster => last_part(text(cluster)),
        });
        Ok(self.join(&ids.collect::<Vec<_>>()))
    }

    /// The attributes that a full name stands for.
    pub fn attributes_in(&self, name: &str) -> Json {
        let ids = self.levels().into_iter().zip(name.split('/').skip(1).step_by(2));
        ids.map(|(level, id)| (if level == self.name { "name" } else { level }, json!(id)))
            .collect()
    }

    /// Takes a full name, its ids alone, or those without the project.
    pub fn import_id(&self, given: &str, default_project: Result<&str>) -> Result<String> {
        let depth = self.levels().len();
        let mut ids: Vec<_> = given.trim().split('/').collect();
        let is_full = |parts: &[&str]| {
            let ids: Vec<_> = parts.iter().copied().skip(1).step_by(2).collect();
            ids.len() == depth && self.join(&ids) == parts.join("/")
        };
        // An identity may name a node pool's cluster in full, after the project and location.
        if let [before @ .., "projects", _, "locations", _, _, cluster, pool] = &ids[..]
            && !before.is_empty()
        {
            ids = [before, &[cluster, pool]].concat();
        }
        if is_full(&ids) {
            ids = ids.into_iter().skip(1).step_by(2).collect();
        } else if ids.len() + 1 == depth {
            ids.insert(0, default_project?);
        }
        match ids.split_first() {
            Some((project, rest))
                if ids.len() == depth
                    && !project.is_empty()
                    && rest.iter().all(|id| check_id(id).is_ok()) =>
            {
                Ok(self.join(&ids))
            }
            _ => Err(self.unfit_import_id()),
        }
    }

    fn references(&self) -> &'static [Reference] {
        match (self.role, self.name) {
            (Role::AdminCluster, _) => &[Reference {
                attribute: "fleet.0.membership",
                held_by: &["admin_cluster_membership"],
            }],
            (Role::UserCluster, "vmware_cluster") => {
                &[Reference { attribute: "name", held_by: &["vmware_cluster"] }]
            }
            (Role::UserCluster, _) => {
                &[Reference { attribute: "name", held_by: &["bare_metal_cluster"] }]
            }
            (Role::NodePool { .. }, _) => &[],
        }
    }

    fn unfit_import_id(&self) -> Error {
        let mut ids = vec!["PROJECT", "LOCATION", "CLUSTER", "NAME"];
        ids.retain(|id| *id != "CLUSTER" || matches!(self.role, Role::NodePool { .. }));
        let (full, medium, short) = (self.join(&ids), ids.join("/"), ids[1..].join("/"));
        Error::new(format!("The id must read {full}, {medium} or {short}."))
    }

    fn terraform_name(&self) -> String {
        format!("google_gkeonprem_{}", self.name)
    }

    /// What each id in a full name stands for, the outermost first.
    fn levels(&self) -> Vec<&'static str> {
        match self.role {
            Role::NodePool { cluster } => vec!["project", "location", cluster, self.name],
            _ => vec!["project", "location", self.name],
        }
    }

    fn join(&self, ids: &[&str]) -> String {
        let levels = self.levels().into_iter().zip(ids);
        let parts: Vec<_> = levels.map(|(of, id)| format!("{}/{id}", collection_id(of))).collect();
        parts.join("/")
    }
}

/// What stands before the id of such an object in a full name.
pub fn collection_id(level: &str) -> String {
    camel_case(level) + "s"
}

/// In a URL, a slash would name another object and a colon another method, such as `:unenroll`.
pub fn check_id(id: &str) -> Result<(), String> {
    match id.is_empty() || id.contains(['/', ':']) {
        true => Err(format!("must be a short name without \"/\" or \":\", not {id:?}")),
        false => Ok(()),
    }
}

/// Only the last part of a cluster's full name is used, so the rest must not say otherwise.
fn check_cluster(attribute: &str, cluster: &str, project: &str, location: &str) -> Result<()> {
    match cluster.split('/').collect::<Vec<_>>()[..] {
        [.., "projects", its_project, "locations", its_location, _, _]
            if its_location != location || !may_be_same_project(its_project, project) =>
        {
            Err(Error::new(format!("{cluster} is not in project {project} at {location}."))
                .at(attribute)
                .next_step("Give the node pool the project and location of its cluster."))
        }
        _ => Ok(()),
    }
}

/// Google reports projects by number, and only another API could tell which id has which number.
pub fn may_be_same_project(one: &str, other: &str) -> bool {
    let is_number = |project: &str| project.parse::<u64>().is_ok();
    one == other || is_number(one) != is_number(other)
}
