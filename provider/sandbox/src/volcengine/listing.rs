//! What the `Describe` actions share: filters and pages.

use serde_json::{Value, json};

use super::{
    error::{Refusal, Result, require},
    region::{Kind, UNREPORTED, items, text},
    request::Request,
};

const LARGEST_PAGE: usize = 100;

/// One page, under the name `field`, of the objects that pass the filters by id, by tag, and by
/// each of the fields in `filters`.
pub fn describe<'a>(
    request: &Request,
    kind: Kind,
    field: &str,
    filters: &[&str],
    objects: impl IntoIterator<Item = &'a Value>,
) -> Result<Value> {
    let ids = request.list(&format!("{}s", kind.id));
    require(ids.len() <= LARGEST_PAGE, "LimitExceeded.Ids", "At most 100 ids may be named.")?;
    let filters = Vec::from_iter(filters.iter().filter_map(|&it| Some((it, request.given(it)?))));
    let tag_filter = |member: String| {
        (request.get(&format!("{member}.Key")), request.list(&format!("{member}.Values")))
    };
    let tag_filters = Vec::from_iter(request.members("TagFilters").into_iter().map(tag_filter));
    let passes = |object: &&Value| {
        let has_tag = |(key, values): &(Option<&str>, Vec<&str>)| {
            let mut tags = items(&object["Tags"]).iter().filter(|tag| tag["Key"].as_str() == *key);
            tags.any(|tag| values.is_empty() || values.contains(&text(&tag["Value"])))
        };
        (ids.is_empty() || ids.contains(&text(&object[kind.id])))
            && filters.iter().all(|(name, value)| object[*name] == *value)
            && tag_filters.iter().all(has_tag)
    };
    let found = Vec::from_iter(objects.into_iter().filter(passes));

    let by_token = request.service == "ecs" || request.params.contains_key("MaxResults");
    let size = request.parsed(if by_token { "MaxResults" } else { "PageSize" })?.unwrap_or(10);
    require((1..=LARGEST_PAGE).contains(&size), "InvalidParameter", "A page holds 1 to 100.")?;
    let mut result = json!({});
    let start = if by_token {
        let token = request.given("NextToken");
        let start = token.map_or(Some(0), |token| token.strip_prefix("from-")?.parse().ok());
        let start: usize = start.ok_or_else(|| Refusal::malformed("NextToken"))?;
        let next = Some(start.saturating_add(size)).filter(|&next| next < found.len());
        result["NextToken"] = json!(next.map_or(String::new(), |next| format!("from-{next}")));
        start
    } else {
        let number: usize = request.parsed("PageNumber")?.unwrap_or(1);
        require(number >= 1, "InvalidParameter", "Pages count from 1.")?;
        result = json!({ "PageNumber": number, "PageSize": size, "TotalCount": found.len() });
        (number - 1).saturating_mul(size)
    };
    result[field] = found.into_iter().skip(start).take(size).map(reported).collect();
    Ok(result)
}

pub fn reported(object: &Value) -> Value {
    let fields = object.as_object().into_iter().flatten().filter(|(name, _)| *name != UNREPORTED);
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Adds to each object of a page what follows from other objects.
pub fn amend(mut page: Value, field: &str, amend: impl Fn(&mut Value)) -> Value {
    page[field].as_array_mut().into_iter().flatten().for_each(amend);
    page
}
