//! What the guest finds before it boots: its kind, its identity, UEFI's variables and the TPM.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ironbridge_core::prelude::*;

use super::drive::{DEFAULT_DATASTORE, Drive, Kind, Volume};
use super::options::{Fields, Options};
use super::{Vm, checks};
use crate::client::Entry;

const SYSTEMS: &[&str] = &[
    "l24", "l26", "other", "solaris", "w2k", "w2k3", "w2k8", "win7", "win8", "win10", "win11",
    "wvista", "wxp",
];

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OperatingSystem {
    /// `l26` for any current Linux, `win11` for Windows 11 or Server 2022 and later, and so on.
    #[schemars(transform = one_of(SYSTEMS))]
    pub r#type: String,
}

impl Default for OperatingSystem {
    fn default() -> Self {
        Self { r#type: "other".to_owned() }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Smbios {
    /// The machine's UUID. If not set, it is a random one that stays.
    #[schemars(transform = computed)]
    pub uuid: Option<String>,
    /// Maker of the machine.
    manufacturer: String,
    /// Name of the product.
    product: String,
    /// Version of the product.
    version: String,
    /// Serial number. cloud-init also reads its data source from here.
    serial: String,
    /// Stock-keeping unit of the product.
    sku: String,
    /// Family of the product.
    family: String,
}

impl Smbios {
    pub fn read(config: &Entry) -> Result<Self> {
        let Some(smbios) = config.properties("smbios1", "") else { return Ok(Self::default()) };
        let is_encoded: bool = smbios.or_zero("base64")?;
        let text = |key| {
            let text = smbios.text(key).unwrap_or_default();
            let decoded = BASE64_STANDARD.decode(text).ok().filter(|_| is_encoded);
            decoded.map_or(text.to_owned(), |bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok(Self {
            uuid: smbios.get("uuid")?,
            manufacturer: text("manufacturer"),
            product: text("product"),
            version: text("version"),
            serial: text("serial"),
            sku: text("sku"),
            family: text("family"),
        })
    }

    /// Every VM has a UUID, whether its configuration has this block or not.
    pub fn has_only_uuid(&self) -> bool {
        Self { uuid: None, ..self.clone() } == Self::default()
    }

    fn fields(&self) -> Fields {
        let texts = [
            ("manufacturer", &self.manufacturer),
            ("product", &self.product),
            ("version", &self.version),
            ("serial", &self.serial),
            ("sku", &self.sku),
            ("family", &self.family),
        ];
        let add = |fields: Fields, (key, text)| fields.with(key, &BASE64_STANDARD.encode(text));
        let fields = texts.into_iter().fold(Fields::new("").inseparable(), add);
        fields.nonzero("base64", &!self.has_only_uuid()).with_some("uuid", self.uuid.as_ref())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EfiDisk {
    /// Datastore that holds the disk. A change moves it.
    datastore_id: String,
    /// Format of the disk; `raw` if not set.
    #[schemars(transform = computed, transform = one_of(checks::FORMATS))]
    file_format: Option<String>,
    /// Size of the variable store. Secure Boot needs `4m`. A change replaces the VM.
    #[schemars(transform = one_of(&["2m", "4m"]))]
    r#type: String,
    /// Starts with Secure Boot on and the keys of Microsoft and the distributions. A change gives
    /// the VM a new EFI disk and detaches the old one.
    pre_enrolled_keys: bool,
}

impl Default for EfiDisk {
    fn default() -> Self {
        let (datastore_id, r#type) = (DEFAULT_DATASTORE.to_owned(), "2m".to_owned());
        Self { datastore_id, file_format: None, r#type, pre_enrolled_keys: false }
    }
}

impl EfiDisk {
    const KEY: &str = "efidisk0";

    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(volume) = Volume::at(config, Self::KEY) else { return Ok(None) };
        Ok(Some(Self {
            datastore_id: volume.datastore().to_owned(),
            file_format: volume.format(),
            r#type: volume.fields.get("efitype")?.unwrap_or(Self::default().r#type),
            pre_enrolled_keys: volume.fields.or_zero("pre-enrolled-keys")?,
        }))
    }

    pub fn is_default(&self) -> bool {
        *self == Self { file_format: Some("raw".to_owned()), ..Self::default() }
    }

    pub fn drive(&self) -> Drive {
        let fields = Fields::new("file").with("efitype", &self.r#type);
        Drive {
            format: self.file_format.clone(),
            fields: fields.with("pre-enrolled-keys", &self.pre_enrolled_keys),
            ..Drive::new(Kind::Efi, Self::KEY, &self.datastore_id)
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TpmState {
    /// Datastore that holds the state. A change moves it, for which the VM must be off.
    datastore_id: String,
    /// Version of the TPM. A change replaces the VM.
    #[schemars(transform = one_of(&["v1.2", "v2.0"]))]
    version: String,
}

impl Default for TpmState {
    fn default() -> Self {
        Self { datastore_id: DEFAULT_DATASTORE.to_owned(), version: "v2.0".to_owned() }
    }
}

impl TpmState {
    const KEY: &str = "tpmstate0";

    pub fn read(config: &Entry) -> Result<Option<Self>> {
        let Some(volume) = Volume::at(config, Self::KEY) else { return Ok(None) };
        let version = volume.fields.get("version")?.unwrap_or(Self::default().version);
        Ok(Some(Self { datastore_id: volume.datastore().to_owned(), version }))
    }

    pub fn drive(&self) -> Drive {
        let fields = Fields::new("file").with("version", &self.version);
        Drive { fields, ..Drive::new(Kind::Tpm, Self::KEY, &self.datastore_id) }
    }
}

pub fn write(vm: &Vm, options: &mut Options) {
    if options.decides(vm.operating_system.is_none()) {
        options.set("ostype", &vm.operating_system.clone().unwrap_or_default().r#type);
    }
    if options.decides(vm.smbios.is_none()) {
        options.set_fields("smbios1", vm.smbios.clone().unwrap_or_default().fields());
    }
}
