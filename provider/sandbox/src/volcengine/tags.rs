//! Tags, which the compute and network services keep alike under different actions.

use serde_json::{Value, json};

use super::{
    account::kind_named,
    error::{Result, require},
    region::{Region, items},
    request::Request,
};

const MOST: usize = 50;

pub fn add(object: &mut Value, request: &Request) -> Result<()> {
    let mut tags = items(&object["Tags"]).to_vec();
    for member in request.members("Tags") {
        let key = request.required(&format!("{member}.Key"))?;
        check_key(key)?;
        let value = request.get(&format!("{member}.Value")).unwrap_or_default();
        tags.retain(|tag| tag["Key"] != key);
        tags.push(json!({ "Key": key, "Value": value }));
    }
    require(tags.len() <= MOST, "LimitExceeded.Tags", "An object has at most 50 tags.")?;
    tags.sort_by_key(|tag| tag["Key"].to_string());
    object["Tags"] = json!(tags);
    Ok(())
}

pub fn create(region: &mut Region, request: &Request) -> Result<Value> {
    on_each_target(region, request, |object| add(object, request))
}

pub fn delete(region: &mut Region, request: &Request) -> Result<Value> {
    on_each_target(region, request, |object| {
        for key in request.list("TagKeys") {
            check_key(key)?;
            let kept = items(&object["Tags"]).iter().filter(|tag| tag["Key"] != key);
            object["Tags"] = kept.cloned().collect();
        }
        Ok(())
    })
}

fn on_each_target(
    region: &mut Region,
    request: &Request,
    change: impl Fn(&mut Value) -> Result<()>,
) -> Result<Value> {
    let kind = kind_named(&request.service, request.required("ResourceType")?)?;
    request.required("ResourceIds.1")?;
    for id in request.list("ResourceIds") {
        change(region.get_mut(kind, id)?)?;
    }
    Ok(json!({}))
}

fn check_key(key: &str) -> Result<()> {
    let is_reserved = ["sys:", "volc:"].iter().any(|it| key.to_lowercase().starts_with(it));
    let message = "A key has at most 128 characters, and starts with neither sys: nor volc:.";
    require(!is_reserved && key.chars().count() <= 128, "InvalidTagKey.Malformed", message)
}
