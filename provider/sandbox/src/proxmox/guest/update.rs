//! The parameters of a request that changes a guest's options.

use super::{Guest, family};
use crate::proxmox::{
    error::{Error, Result, fail},
    format::split_list,
    schema::{Param, Params},
};

pub struct Update {
    pub values: Params,
    pub delete: Vec<String>,
    /// The options whose pending change is dropped.
    pub revert: Vec<String>,
    pub digest: Option<String>,
}

impl Update {
    /// Splits `values`, and checks `delete` and `revert` against the guest's `options`.
    pub fn parse(mut values: Params, options: &[Param]) -> Result<Update> {
        let digest = Some(values.take("digest")).filter(|digest| !digest.is_empty());
        let [delete, revert] = ["delete", "revert"]
            .map(|name| Vec::from_iter(split_list(&values.take(name)).map(str::to_owned)));
        if values.0.is_empty() && delete.is_empty() && revert.is_empty() {
            fail!("no options specified");
        }
        for (parameter, keys) in [("revert", &revert), ("delete", &delete)] {
            for key in keys {
                let is_known = options.iter().any(|option| option.answers_to(key));
                let conflict = match parameter {
                    _ if !is_known && family(key) != "unused" => {
                        return Err(Error::parameter(parameter, format!("unknown option '{key}'")));
                    }
                    "revert" if values.0.contains_key(key) => format!("'-{key}' and '-revert"),
                    "delete" if values.0.contains_key(key) => format!("'-{key}' and -delete"),
                    "delete" if revert.contains(key) => format!("'-delete {key}' and '-revert"),
                    _ => continue,
                };
                let message = format!("you can't use {conflict} {key}' at the same time");
                return Err(Error::parameter(parameter, message));
            }
        }
        Ok(Update { values, delete, revert, digest })
    }

    /// The options that are deleted or set.
    pub fn get_modified_keys(&self) -> Vec<String> {
        self.delete.iter().chain(self.values.0.keys()).cloned().collect()
    }

    /// Drops the pending changes in `revert` from `guest`, whose id is `guest_id`.
    pub fn revert_pending(&self, guest: &mut Guest, guest_id: u32) {
        for key in &self.revert {
            guest.set_pending(guest_id, key, guest.config.0.get(key).cloned());
        }
    }
}
