use serde_json::{Value, json};

use super::INSTANCE;
use crate::volcengine::{
    error::{Refusal, Result, require},
    listing,
    region::{Kind, Region, UNREPORTED, copy_fields, fingerprint, new_object, text},
    request::Request,
};

pub const KEY_PAIR: Kind = Kind { prefix: "kp", id: "KeyPairId", noun: "KeyPair" };

/// The private key is a placeholder: there is nothing to log in to.
pub fn create(region: &mut Region, request: &Request) -> Result<Value> {
    let name = request.required("KeyPairName")?;
    let mut made = add(region, request, &format!("ssh-rsa {name}"))?;
    made["PrivateKey"] = json!(format!("Simulated private key of {}\n", text(&made["KeyPairId"])));
    Ok(made)
}

pub fn import(region: &mut Region, request: &Request) -> Result<Value> {
    let key = request.required("PublicKey")?.trim();
    let is_key = (key.starts_with("ssh-") || key.starts_with("ecdsa-")) && key.contains(' ');
    require(is_key, "InvalidPublicKey.Malformed", "It is not an OpenSSH public key.")?;
    add(region, request, key)
}

fn add(region: &mut Region, request: &Request, public_key: &str) -> Result<Value> {
    request.pass_over(&["KeyFile"]);
    let name = request.required("KeyPairName")?;
    if named(region, name).is_ok() {
        return Err(Refusal::new(409, "InvalidKeyPairName.Conflict", "A key pair has the name."));
    }
    let print = &fingerprint(public_key)[..32];
    let fields = json!({
        "KeyPairName": name, "FingerPrint": print, "CreatedAt": request.timestamp(),
        UNREPORTED: { "PublicKey": public_key },
    });
    let id = region.insert(KEY_PAIR, new_object(request, fields)?);
    Ok(json!({ "KeyPairId": id, "KeyPairName": name, "FingerPrint": print }))
}

pub fn named<'a>(region: &'a Region, name: &'a str) -> Result<&'a Value> {
    let found = region.having(KEY_PAIR, "KeyPairName", name).next();
    found.ok_or_else(|| Refusal::not_found(KEY_PAIR.noun, name))
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let filters = ["KeyPairName", "FingerPrint", "ProjectName"];
    listing::describe(request, KEY_PAIR, "KeyPairs", &filters, region.all(KEY_PAIR))
}

pub fn modify(region: &mut Region, request: &Request) -> Result<Value> {
    request.pass_over(&["ProjectName", "Tags"]);
    let pair = region.get_mut(KEY_PAIR, request.required("KeyPairId")?)?;
    copy_fields(pair, request, &["Description"]);
    Ok(json!({ "KeyPairName": pair["KeyPairName"] }))
}

pub fn delete(region: &mut Region, request: &Request) -> Result<Value> {
    let mut details = Vec::new();
    for name in request.list("KeyPairNames") {
        let id = text(&named(region, name)?["KeyPairId"]).to_owned();
        let is_unused = region.having(INSTANCE, "KeyPairId", &id).next().is_none();
        require(is_unused, "InvalidKeyPair.InUse", "An instance still accepts it.")?;
        region.remove(&id);
        details.push(json!({ "KeyPairName": name, "Error": null }));
    }
    Ok(json!({ "OperationDetails": details }))
}
