//! The options of the cluster's firewall and of a guest's. A node's are not simulated.

use http::Method;
use serde_json::json;

use super::{Scope, check_digest, digest_of, digest_param, in_each_scope};
use crate::proxmox::{
    error::{Error, Result},
    format::{CONFIG_ID, split_list},
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

pub const LOG_LEVELS: &[&str] =
    &["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug", "nolog"];
const POLICIES: &[&str] = &["ACCEPT", "REJECT", "DROP"];

fn params(is_of_guest: bool) -> Vec<Param> {
    let mut params = Vec::from(["policy_in", "policy_out"].map(|it| Param::choice(it, POLICIES)));
    if is_of_guest {
        params
            .extend(["enable", "dhcp", "ndp", "radv", "macfilter", "ipfilter"].map(Param::boolean));
        params.extend(["log_level_in", "log_level_out"].map(|it| Param::choice(it, LOG_LEVELS)));
    } else {
        params.extend([
            Param::integer("enable").minimum(0),
            Param::boolean("ebtables"),
            Param::choice("policy_forward", &["ACCEPT", "DROP"]),
            Param::string("log_ratelimit").holding([
                Param::boolean("enable").default_key().required(),
                Param::integer("burst").minimum(0),
                Param::string("rate").pattern(r"[1-9][0-9]*\/(second|minute|hour|day)"),
            ]),
        ]);
    }
    params
}

pub fn routes() -> Vec<Route> {
    let both = |path: &'static str| {
        [
            Route::new(Method::GET, path, read),
            Route::new(Method::PUT, path, update)
                .takes(params(path.contains("{vmid}")))
                .takes([Param::formatted("delete", CONFIG_ID.list()), digest_param()]),
        ]
    };
    in_each_scope!("options").into_iter().flat_map(both).collect()
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let options = context.cluster.firewalls.file(&Scope::of(&mut params)).options;
    let mut described = json!(options);
    described["digest"] = digest_of(&options).into();
    Ok(Outcome::Data(described))
}

fn update(_: &Context, mut sent: Params) -> Result<Outcome> {
    let scope = Scope::of(&mut sent);
    let known = params(matches!(scope, Scope::Guest(_)));
    scope.write(move |file, _| {
        check_digest(&file.options, &sent.take("digest"))?;
        for name in split_list(&sent.take("delete")) {
            if !known.iter().any(|param| param.name == name) {
                return Err(Error::parameter("delete", format!("no such option '{name}'")));
            }
            file.options.0.remove(name);
        }
        file.options.0.extend(sent.0);
        Ok(())
    })
}
