//! Chooses a proxy by the environment as Go does, so that a user's variables mean what they did
//! upstream. The HTTP library's own rules differ: it would send loopback through the proxy, follow
//! `ALL_PROXY`, and ignore ports and `*.` in `NO_PROXY`.

use std::net::IpAddr;

use ipnet::IpNet;
use reqwest::{Proxy, Url};

use crate::{Error, Realm, Result};

pub(crate) fn from_environment(realm: &Realm) -> Result<Proxy> {
    let rules = Rules::of(realm)?;
    Ok(Proxy::custom(move |url| rules.proxy_for(url).cloned()))
}

struct Rules {
    http: Option<Url>,
    https: Option<Url>,
    no_proxy: String,
}

impl Rules {
    fn of(realm: &Realm) -> Result<Self> {
        let variable = |name: &str| realm.variable(name).or(realm.variable(&name.to_lowercase()));
        let proxy = |name: &str| {
            let Some(text) = variable(name) else { return Ok(None) };
            let scheme = if text.contains("://") { "" } else { "http://" };
            // The text may hold a password.
            let misfit = |_| Error::new(format!("{name} is not the URL of a proxy."));
            Url::parse(&format!("{scheme}{}", text.trim())).map(Some).map_err(misfit)
        };
        let no_proxy = variable("NO_PROXY").unwrap_or_default().to_lowercase();
        Ok(Self { http: proxy("HTTP_PROXY")?, https: proxy("HTTPS_PROXY")?, no_proxy })
    }

    fn proxy_for(&self, url: &Url) -> Option<&Url> {
        let (host, port) = (url.host_str()?, url.port_or_known_default()?);
        let is_local = host == "localhost" || address(host).is_some_and(|it| it.is_loopback());
        let is_exempt = self.no_proxy.split(',').any(|entry| exempts(entry.trim(), host, port));
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        proxy.as_ref().filter(|_| !is_local && !is_exempt)
    }
}

fn exempts(entry: &str, host: &str, port: u16) -> bool {
    if let Ok(range) = entry.parse::<IpNet>() {
        return address(host).is_some_and(|address| range.contains(&address));
    }
    let name = match entry.rsplit_once(':').filter(|_| address(entry).is_none()) {
        Some((name, only)) if only == port.to_string() => name,
        Some(_) => return false,
        None => entry,
    };
    match (address(host), name.trim_start_matches('*')) {
        _ if entry == "*" => true,
        (Some(ours), _) => address(name) == Some(ours),
        (None, "") => false,
        (None, below) if below.starts_with('.') => host.ends_with(below),
        (None, domain) => host == domain || host.ends_with(&format!(".{domain}")),
    }
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn proxy(variables: &[(&str, &str)], url: &str) -> Option<String> {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let rules = Rules::of(&Realm::Sandbox(Arc::new(variables.collect()))).unwrap();
        rules.proxy_for(&url.parse().unwrap()).map(Url::to_string)
    }

    #[test]
    fn each_scheme_has_its_own_variable_and_loopback_has_none() {
        let variables = [("https_proxy", "gate:3128"), ("ALL_PROXY", "http://other:1")];
        assert_eq!(proxy(&variables, "https://pve:8006/").unwrap(), "http://gate:3128/");
        for direct in ["http://pve/", "https://localhost/", "https://127.0.0.2/", "https://[::1]/"]
        {
            assert_eq!(proxy(&variables, direct), None, "{direct}");
        }
    }

    #[test]
    fn no_proxy_takes_names_ports_and_ranges() {
        let table = [
            ("*", "a.test", true),
            ("a.test", "a.test", true),
            ("x, A.test ", "b.a.test", true),
            ("a.test", "ba.test", false),
            (".a.test", "a.test", false),
            ("*.a.test", "b.a.test", true),
            ("a.test:8006", "a.test:8006", true),
            ("a.test:8006", "a.test", false),
            ("192.0.2.0/24", "192.0.2.7", true),
            ("192.0.2.7:443", "192.0.2.7", true),
            ("2.7", "192.0.2.7", false),
            ("2001:db8::1", "[2001:db8::1]:8006", true),
            ("[2001:db8::1]:1", "[2001:db8::1]", false),
            (",", "a.test", false),
        ];
        for (no_proxy, host, is_direct) in table {
            let variables = [("HTTPS_PROXY", "http://gate:3128"), ("NO_PROXY", no_proxy)];
            let chosen = proxy(&variables, &format!("https://{host}/"));
            assert_eq!(chosen.is_none(), is_direct, "{host} with NO_PROXY={no_proxy}");
        }
    }
}
