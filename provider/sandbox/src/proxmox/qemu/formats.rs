//! The formats of VM options whose valid values Proxmox's schema does not list.

use crate::proxmox::{
    error::{Result, fail},
    format::{Format, is_digits, split_list},
    properties::Properties,
};

pub const CPU: Format = Format::with_validator("pve-vm-cpu-conf", validate_cpu);
pub const HOTPLUG: Format = Format::with_validator("pve-hotplug-features", validate_hotplug);

const HOTPLUG_FEATURES: [&str; 6] = ["network", "disk", "cpu", "memory", "usb", "cloudinit"];
const CPU_FLAGS: &str = "aes, amd-no-ssb, amd-ssbd, hv-evmcs, hv-tlbflush, ibpb, md-clear, \
    nested-virt, pcid, pdpe1gb, spec-ctrl, ssbd, virt-ssbd";
/// QEMU's models without their `-vN` suffixes, which are not checked.
const CPU_MODELS: &str = "\
    486 Broadwell Broadwell-IBRS Broadwell-noTSX Broadwell-noTSX-IBRS Cascadelake-Server \
    Cascadelake-Server-noTSX ClearwaterForest Conroe Cooperlake EPYC EPYC-Genoa EPYC-IBPB \
    EPYC-Milan EPYC-Rome EPYC-Turin GraniteRapids Haswell Haswell-IBRS Haswell-noTSX \
    Haswell-noTSX-IBRS Icelake-Client Icelake-Client-noTSX Icelake-Server Icelake-Server-noTSX \
    IvyBridge IvyBridge-IBRS KnightsMill Nehalem Nehalem-IBRS Opteron_G1 Opteron_G2 Opteron_G3 \
    Opteron_G4 Opteron_G5 Penryn SandyBridge SandyBridge-IBRS SapphireRapids SierraForest \
    Skylake-Client Skylake-Client-IBRS Skylake-Client-noTSX-IBRS Skylake-Server \
    Skylake-Server-IBRS Skylake-Server-noTSX-IBRS Westmere Westmere-IBRS a64fx athlon core2duo \
    coreduo cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a710 cortex-a72 cortex-a76 host \
    kvm32 kvm64 max neoverse-n1 neoverse-n2 neoverse-v1 pentium pentium2 pentium3 phenom qemu32 \
    qemu64 x86-64-v2 x86-64-v2-AES x86-64-v3 x86-64-v4";

/// Every `custom-` model is accepted, since the sandbox cannot define one.
fn validate_cpu(text: &str) -> std::result::Result<(), String> {
    let cpu = Properties::parse("cputype", text);
    let model = cpu.get("cputype").ok_or("CPU is missing cputype")?;
    let unversioned = model.rsplit_once("-v").filter(|(_, number)| is_digits(number));
    let is_model = |known| known == model || unversioned.is_some_and(|(name, _)| name == known);
    if !model.starts_with("custom-") && !split_list(CPU_MODELS).any(is_model) {
        return Err(format!(
            "Built-in cputype '{model}' is not defined (missing 'custom-' prefix?)"
        ));
    }
    let is_supported = |flag: &str| {
        flag.strip_prefix(['+', '-']).is_some_and(|name| split_list(CPU_FLAGS).any(|it| it == name))
    };
    if cpu.get("flags").is_some_and(|flags| !flags.split(';').all(is_supported)) {
        return Err(format!("VM-specific CPU flags must be a subset of: {CPU_FLAGS}"));
    }
    Ok(())
}

fn validate_hotplug(text: &str) -> std::result::Result<(), String> {
    match split_list(text).find(|feature| !HOTPLUG_FEATURES.contains(feature)) {
        Some(feature) if !matches!(text, "0" | "1") => {
            Err(format!("invalid hotplug feature '{feature}'"))
        }
        _ => Ok(()),
    }
}

/// Checks the constraints between the fields of the option `machine`.
pub fn check_machine(text: &str) -> Result<()> {
    let machine = Properties::parse("type", text);
    let is_q35 = machine.get("type").is_some_and(|name| name.contains("q35"));
    match (machine.get("viommu"), machine.get("aw-bits")) {
        (Some("intel"), _) if !is_q35 => {
            fail!("to use Intel vIOMMU please set the machine type to q35")
        }
        (Some("intel"), Some(width)) if !matches!(width, "39" | "48") => {
            fail!("Intel vIOMMU supports only 39 or 48 bits as address width")
        }
        (None, Some(_)) => fail!("cannot set aw-bits if no vIOMMU is configured"),
        _ => Ok(()),
    }
}
