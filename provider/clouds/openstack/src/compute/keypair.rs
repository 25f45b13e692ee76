use ironbridge_core::http::path_segment;
use reqwest::Method;

use crate::client::{Api, Client, List, Query, Refusal};
use crate::prelude::*;

const KEY_PAIRS: Kind = Kind::new(Service::Compute, "keypair", "keypairs").under("os-keypairs");

/// An SSH key that servers can be given at their first boot.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct KeyPair {
    #[serde(flatten)]
    region: Region,
    /// Name of the key pair, unique for its user.
    #[schemars(transform = identity)]
    name: String,
    /// Public key in OpenSSH's format. Without it Nova generates a pair.
    #[schemars(transform = computed, transform = replaces, transform = same_if(same_key))]
    public_key: Option<String>,
    /// User to make it for. Only an admin may name another than the login's.
    #[schemars(transform = computed, transform = replaces)]
    user_id: Option<String>,
    #[serde(flatten)]
    value_specs: ValueSpecs,
    /// The private key, if Nova generated the pair. It is kept in state and nowhere else.
    #[schemars(transform = output)]
    private_key: Option<Secret>,
    /// Fingerprint of the public key.
    #[schemars(transform = output)]
    fingerprint: Option<String>,
}

#[async_trait]
impl Resource for KeyPair {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        definition("key pair", "compute_keypair_v2", "compute/Keypair")
            .referred_to(&[Reference { attribute: "name", held_by: &["key_pair"] }])
            .imported_as(&["{name}"])
    }

    /// An import leaves the user open: it can only have found the login's own.
    fn plan(_client: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if draft.is_imported && draft.prior["user_id"].is_zero() {
            draft.replace_on_change("user_id", false);
        }
        Ok(())
    }

    async fn list(client: &Client, call: &Call) -> Result<Listing> {
        let api = client.api(call, Service::Compute, None);
        let mut listing = Listing::default();
        for entry in api.at("2.10").all(&KEY_PAIRS, &Query::default()).await? {
            let name = text(&entry[KEY_PAIRS.singular]["name"]);
            listing.add(name, name);
        }
        Ok(listing)
    }

    async fn create(client: &Client, call: &Call, planned: Self) -> Result<Self> {
        let api = planned.region.api(client, call, Service::Compute);
        let mut fields = only_set([
            ("name", json!(planned.name)),
            ("public_key", json!(planned.public_key)),
            ("user_id", json!(planned.user_id)),
        ]);
        planned.value_specs.add_to(&mut fields);
        // 2.10 takes `user_id` and `type`, and still generates pairs.
        let reply = api.at("2.10").post(KEY_PAIRS.path, &KEY_PAIRS.wrap(fields)).await;
        let made = reply.and_then(|reply| KEY_PAIRS.unwrap(reply));
        let made = made.map_err(|error| may_exist_as(error, &planned.name))?;
        call.created(&planned.name);
        let private_key = made["private_key"].as_str().map(Secret::from);
        Ok(Self { private_key, ..planned.with(api, &made) })
    }

    async fn read(
        client: &Client,
        call: &Call,
        name: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let known = prior.cloned().unwrap_or_default();
        let api = known.region.api(client, call, Service::Compute);
        let user_id = known.user_id.as_deref();
        let query = Query::default().with_each("user_id", user_id);
        let list = List { path: KEY_PAIRS.path.into(), plural: KEY_PAIRS.plural, query };
        // Each entry of this list is wrapped, as a single pair is.
        let alone = send(api, Effect::Read, Method::GET, name, user_id);
        let name_in_list = |entry: &Json| Some(entry[KEY_PAIRS.singular]["name"].as_str()?.into());
        let found = api.at("2.10").read_among(name, alone, &list, name_in_list).await?;
        found.map(|entry| Ok(known.with(api, &KEY_PAIRS.unwrap(entry)?))).transpose()
    }

    /// Only records the user of an imported pair.
    async fn update(
        client: &Client,
        call: &Call,
        name: &str,
        prior: Self,
        planned: Self,
    ) -> Result<Self> {
        let api = prior.region.api(client, call, Service::Compute);
        match find(api, name, planned.user_id.as_deref()).await? {
            Some(found) if found["fingerprint"] == json!(prior.fingerprint) => Ok(planned),
            _ => Err(Error::new("The imported key pair is not that user's.").at("user_id")),
        }
    }

    async fn delete(client: &Client, call: &Call, name: &str, prior: Self) -> Result<()> {
        let api = prior.region.api(client, call, Service::Compute);
        send(api, Effect::Repeatable, Method::DELETE, name, prior.user_id.as_deref())
            .await
            .map(drop)
    }
}

impl KeyPair {
    fn with(&self, api: Api, found: &Json) -> Self {
        Self {
            region: api.into(),
            name: text(&found["name"]).to_owned(),
            public_key: found["public_key"].as_str().map(str::to_owned),
            fingerprint: found["fingerprint"].as_str().map(str::to_owned),
            ..self.clone()
        }
    }
}

async fn find(api: Api<'_>, name: &str, user_id: Option<&str>) -> Result<Option<Json>> {
    let reply = send(api, Effect::Read, Method::GET, name, user_id).await?;
    reply.map(|reply| KEY_PAIRS.unwrap(reply)).transpose()
}

async fn send(
    api: Api<'_>,
    effect: Effect,
    method: Method,
    name: &str,
    user_id: Option<&str>,
) -> Result<Option<Json>> {
    let path = format!("{}/{}", KEY_PAIRS.path, path_segment(name)?);
    let query = Query::default().with_each("user_id", user_id);
    api.at("2.10").send(effect, method, &path, |it| it.query(&query)).await.unless_missing()
}

/// `file()` keeps the line end that a key's file has, which differs between checkouts.
fn same_key(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().map(str::trim) == theirs.as_str().map(str::trim)
}

/// Finds a key pair by its name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct KeyPairLookup {
    /// Region of the key pair. The default is the provider's.
    #[schemars(transform = computed)]
    region: Option<String>,
    /// Name of the key pair.
    name: String,
    /// Whose it is. Only an admin may name another user than the login's.
    #[schemars(transform = computed)]
    user_id: Option<String>,
    /// The public key.
    #[schemars(transform = output)]
    public_key: Option<String>,
    /// Fingerprint of the public key.
    #[schemars(transform = output)]
    fingerprint: Option<String>,
}

#[async_trait]
impl DataSource for KeyPairLookup {
    type Client = Client;

    fn definition() -> Definition {
        definition("key pair", "compute_keypair_v2", "compute/getKeypair")
    }

    async fn read(self, client: &Client, call: &Call) -> Result<Self> {
        let api = client.api(call, Service::Compute, self.region.as_deref());
        let found = find(api, &self.name, self.user_id.as_deref()).await?;
        let found =
            found.ok_or_else(|| Error::new("The user has none of that name.").at("name"))?;
        crate::collection::Wire::of(client).model(api, found, None)
    }

    fn id(&self) -> String {
        self.name.clone()
    }
}
