use serde_json::{Value, json};

use super::{INSTANCE, zone};
use crate::volcengine::{
    error::{Result, require},
    listing,
    region::{Kind, Region, copy_fields, new_object, text},
    request::Request,
};

pub const HPC_CLUSTER: Kind = Kind { prefix: "hpcCluster", id: "HpcClusterId", noun: "HpcCluster" };

pub fn create(region: &mut Region, request: &Request) -> Result<Value> {
    let now = request.timestamp();
    let fields = json!({
        "Name": request.required("Name")?, "ZoneId": zone(request)?, "CreatedAt": now, "UpdatedAt": now,
    });
    Ok(json!({ "HpcClusterId": region.insert(HPC_CLUSTER, new_object(request, fields)?) }))
}

pub fn describe(region: &Region, request: &Request) -> Result<Value> {
    let (filters, all) = (["ZoneId", "Name", "ProjectName"], region.all(HPC_CLUSTER));
    let page = listing::describe(request, HPC_CLUSTER, "HpcClusters", &filters, all)?;
    Ok(listing::amend(page, "HpcClusters", |cluster| {
        let member = region.having(INSTANCE, "HpcClusterId", text(&cluster["HpcClusterId"])).next();
        cluster["VpcId"] = member.map_or(json!(""), |instance| instance["VpcId"].clone());
    }))
}

pub fn modify(region: &mut Region, request: &Request) -> Result<Value> {
    let cluster = region.get_mut(HPC_CLUSTER, request.required("HpcClusterId")?)?;
    if let Some(name) = request.given("HpcClusterName") {
        cluster["Name"] = json!(name);
    }
    copy_fields(cluster, request, &["Description"]);
    cluster["UpdatedAt"] = json!(request.timestamp());
    Ok(json!({}))
}

pub fn delete(region: &mut Region, request: &Request) -> Result<Value> {
    let id = request.required("HpcClusterId")?;
    region.get(HPC_CLUSTER, id)?;
    let is_empty = region.having(INSTANCE, "HpcClusterId", id).next().is_none();
    require(is_empty, "InvalidHpcCluster.InUse", "The cluster still has instances.")?;
    region.remove(id);
    Ok(json!({}))
}
