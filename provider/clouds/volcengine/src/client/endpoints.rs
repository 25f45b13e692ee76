//! The services, and the host of each.

use std::collections::BTreeMap;

use ironbridge_core::{Error, Result};
use reqwest::Url;

use crate::settings::{Settings, pairs};

const DOMAIN: &str = "volcengineapi.com";
/// The shared host does not serve these.
const REGIONS_WITH_OWN_HOSTS: [&str; 4] =
    ["ap-southeast-3", "cn-beijing-autodriving", "cn-beijing-selfdrive", "cn-shanghai-autodriving"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Service {
    pub name: &'static str,
    pub version: &'static str,
    is_global: bool,
}

pub const ECS: Service = Service { name: "ecs", version: "2020-04-01", is_global: false };
pub const VPC: Service = Service { name: "vpc", ..ECS };
pub const EBS: Service = Service { name: "storage_ebs", ..ECS };
pub const STS: Service = Service { name: "sts", version: "2018-01-01", is_global: false };
pub const IAM: Service = Service { name: "iam", version: "2021-08-01", is_global: true };
pub const BILLING: Service = Service { name: "billing", version: "2022-01-01", is_global: true };

pub struct Endpoints {
    pub region: String,
    by_service: BTreeMap<String, Url>,
    for_all: Option<Url>,
    scheme: &'static str,
    has_own_hosts: bool,
}

impl Endpoints {
    pub fn new(settings: &Settings) -> Result<Self> {
        let region = settings.region.as_deref().map(str::trim).ok_or_else(|| {
            Error::new("No region is set.").next_step("Set region, or VOLCENGINE_REGION.")
        })?;
        // It becomes part of a host name.
        if region.is_empty() || !region.chars().all(|it| it.is_ascii_alphanumeric() || it == '-') {
            let reason = format!("{region:?} is not the name of a region, such as cn-beijing.");
            return Err(Error::new(reason).at("region"));
        }
        let scheme = if settings.disable_ssl { "http" } else { "https" };
        let entry = |(service, host): (&str, &str)| {
            // Without this, an entry that lacks its service would pass as one for `https`.
            if !service.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
                || host.starts_with("//")
                || host.parse::<u16>().is_ok()
            {
                let reason = "Each entry of customer_endpoints must start with a service, as in \
                              ecs:ecs.example.com.";
                return Err(Error::new(reason).at("customer_endpoints"));
            }
            Ok((service.replace('-', "_"), origin("customer_endpoints", scheme, host)?))
        };
        let entries = pairs("customer_endpoints", settings.customer_endpoints.as_deref())?;
        pairs("customer_endpoint_suffix", settings.customer_endpoint_suffix.as_deref())?;
        let for_all = settings.endpoint.as_deref().map(|host| origin("endpoint", scheme, host));
        Ok(Self {
            region: region.to_owned(),
            by_service: entries.into_iter().map(entry).collect::<Result<_>>()?,
            for_all: for_all.transpose()?,
            scheme,
            has_own_hosts: settings.enable_standard_endpoint != Some(false)
                || REGIONS_WITH_OWN_HOSTS.contains(&region),
        })
    }

    pub fn of(&self, service: Service) -> Url {
        if let Some(named) = self.by_service.get(service.name).or(self.for_all.as_ref()) {
            return named.clone();
        }
        let name = service.name.replace('_', "-");
        let host = match (self.has_own_hosts, service) {
            (true, Service { is_global: false, .. }) => format!("{name}.{}", self.region),
            (true, _) | (false, STS) => name,
            (false, _) => "open".to_owned(),
        };
        // Tokens and keys pass to and from STS, so they never cross the internet in clear.
        let scheme = if service == STS { "https" } else { self.scheme };
        Url::parse(&format!("{scheme}://{host}.{DOMAIN}/")).expect("the region is a host's label")
    }
}

fn origin(setting: &str, scheme: &str, text: &str) -> Result<Url> {
    let text = text.trim();
    let whole = if text.contains("://") { text.to_owned() } else { format!("{scheme}://{text}") };
    let is_bare = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && url.as_str() == format!("{}/", url.origin().ascii_serialization())
    };
    Url::parse(&whole).ok().filter(is_bare).ok_or_else(|| {
        Error::new(format!("{setting} must name a host, with at most a scheme and a port."))
            .at(setting)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn url(mut settings: Json, service: Service) -> String {
        settings["region"] = settings.get("region").cloned().unwrap_or("cn-beijing".into());
        Endpoints::new(&serde_json::from_value(settings).unwrap()).unwrap().of(service).into()
    }

    #[test]
    fn each_service_has_its_own_host_by_default() {
        assert_eq!(url(json!({}), ECS), "https://ecs.cn-beijing.volcengineapi.com/");
        assert_eq!(url(json!({}), EBS), "https://storage-ebs.cn-beijing.volcengineapi.com/");
        assert_eq!(url(json!({}), IAM), "https://iam.volcengineapi.com/");
    }

    #[test]
    fn the_shared_host_serves_only_the_regions_that_it_knows() {
        let shared = json!({ "enable_standard_endpoint": false });
        assert_eq!(url(shared, VPC), "https://open.volcengineapi.com/");
        let apart = json!({ "enable_standard_endpoint": false, "region": "ap-southeast-3" });
        assert_eq!(url(apart, VPC), "https://vpc.ap-southeast-3.volcengineapi.com/");
    }

    #[test]
    fn a_named_host_wins_and_keeps_its_port() {
        let named = json!({ "endpoint": "all.test", "customer_endpoints": "vpc:vpc.test:8443" });
        assert_eq!(url(named.clone(), VPC), "https://vpc.test:8443/");
        assert_eq!(url(named, ECS), "https://all.test/");
    }

    #[test]
    fn the_public_token_service_is_never_reached_in_clear() {
        let plain = json!({ "disable_ssl": true });
        assert_eq!(url(plain.clone(), ECS), "http://ecs.cn-beijing.volcengineapi.com/");
        assert_eq!(url(plain, STS), "https://sts.cn-beijing.volcengineapi.com/");
    }
}
