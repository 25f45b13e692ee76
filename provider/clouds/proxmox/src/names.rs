//! Upstream serves its newer types under a short name and a deprecated long one.

use ironbridge_core::Definition;

/// `name` is the Terraform name without its prefix, `pulumi` the type or function in `index`.
pub fn short_and_long(noun: &'static str, name: &str, pulumi: &str) -> Definition {
    short_and_long_in("index", noun, name, pulumi)
}

/// The same for a type in another of Pulumi's modules.
pub fn short_and_long_in(module: &str, noun: &'static str, name: &str, pulumi: &str) -> Definition {
    Definition::new(noun, format!("proxmox_{name}"), token(module, pulumi))
        .formerly(long(name), token(module, &format!("{pulumi}Legacy")))
}

/// An older type, which upstream serves from SDKv2 and under the long name alone.
pub fn long_only(noun: &'static str, name: &str, pulumi: &str) -> Definition {
    Definition::new(noun, long(name), token("index", &format!("{pulumi}Legacy"))).legacy()
}

fn long(name: &str) -> String {
    format!("proxmox_virtual_environment_{name}")
}

fn token(module: &str, pulumi: &str) -> String {
    format!("proxmoxve:{module}/{}{}:{pulumi}", pulumi[..1].to_lowercase(), &pulumi[1..])
}
