//! Serves providers from this process, for engines to attach to. That beats any installed or
//! locked provider, and leaves the project's files alone.

use std::io;

use ironbridge_core::{Cloud, Realm};

use crate::install;

/// The hosts that Terraform and OpenTofu assume for an address without one.
pub const REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// The variables that tell Terraform or OpenTofu, and Pulumi, where to attach.
pub const VARIABLES: [&str; 2] = ["TF_REATTACH_PROVIDERS", "PULUMI_DEBUG_PROVIDERS"];

/// Starts serving, under upstream's addresses and our own, and gives the environment for engines.
pub async fn serve(
    clouds: &[&'static Cloud],
    realm: &Realm,
) -> io::Result<Vec<(&'static str, String)>> {
    let mut for_terraform = serde_json::Map::new();
    let mut for_pulumi = Vec::new();
    for &cloud in clouds {
        let terraform = ironbridge_terraform::Attachable::bind()?;
        let upstream = REGISTRIES.map(|host| format!("{host}/{}", cloud.upstream.source));
        for address in
            upstream.into_iter().chain([format!("{}/{}", install::NAMESPACE, cloud.name)])
        {
            for_terraform.insert(address, terraform.reattach_entry());
        }
        tokio::spawn(terraform.serve(cloud, realm.clone()));

        let pulumi = ironbridge_bridge::Attachable::bind().await?;
        for_pulumi.push(format!("{}:{}", cloud.upstream.pulumi_package, pulumi.port()?));
        tokio::spawn(pulumi.serve(cloud, realm.clone()));
    }
    let values = [serde_json::Value::Object(for_terraform).to_string(), for_pulumi.join(",")];
    Ok(VARIABLES.into_iter().zip(values).collect())
}
