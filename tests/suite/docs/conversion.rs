//! What an example may use is converted faithfully, and the rest is refused.

use ironbridge_docs::convert::to_pulumi;
use ironbridge_proxmox::CLOUD;
use ironbridge_tests::trials;
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    trials![names_types_and_comments_carry_over, what_has_no_translation_is_refused_by_name]
}

fn names_types_and_comments_carry_over() {
    let hcl = r#"
        locals { guest = 100 }
        # Keeps it running.
        resource "proxmox_haresource" "web" {
          resource_id = "vm:${local.guest}"
          max_restart = "2" # Then it moves.
          comment     = 7
          group       = null
        }
        data "proxmox_haresources" "web" { type = proxmox_haresource.web.type }
        output "first_id" { value = tolist(data.proxmox_haresources.web.resource_ids)[0] }
    "#;
    let program = to_pulumi(&CLOUD, hcl).unwrap();
    let expected = json!({
        "name": "example",
        "runtime": "yaml",
        "variables": { "webHaresourcesLookup": { "fn::invoke": {
            "function": "proxmoxve:index/getHaresources:getHaresources",
            "arguments": { "type": "${webHaresource.type}" },
        }}},
        "resources": { "webHaresource": {
            "type": "proxmoxve:index/haresource:Haresource",
            "properties": { "resourceId": "vm:100", "maxRestart": 2, "comment": "7" },
        }},
        "outputs": { "firstId": "${webHaresourcesLookup.resourceIds[0]}" },
    });
    assert_eq!(serde_saphyr::from_str::<Json>(&program.yaml).unwrap(), expected);
    let comment = "  # Keeps it running.\n  # maxRestart: Then it moves.\n  webHaresource:";
    assert!(program.yaml.contains(comment), "{}", program.yaml);
}

fn what_has_no_translation_is_refused_by_name() {
    let inside = |line: &str| format!("resource \"proxmox_haresource\" \"web\" {{\n{line}\n}}");
    let cases = [
        (inside("count = 2"), "`count`"),
        (inside("lifecycle { prevent_destroy = true }"), "`lifecycle`"),
        (inside("comment = upper(\"a\")"), "`upper(\"a\")`"),
        (inside("comment = true ? \"a\" : \"b\""), "`true ? \"a\" : \"b\"`"),
        (inside("comment = \"%{if true}a%{endif}\""), "`%{ }`"),
        (inside("comment = proxmox_haresource.web[*].id"), "`proxmox_haresource.web[*].id`"),
        (inside("comment = path.module"), "`path.module`"),
        ("data \"proxmox_version\" \"it\" { depends_on = [] }".to_owned(), "`depends_on`"),
        ("module \"ha\" {}".to_owned(), "the block `module`"),
    ];
    for (hcl, culprit) in cases {
        let error = format!("{:#}", to_pulumi(&CLOUD, &hcl).err().expect(&hcl));
        assert!(error.contains(&format!("{culprit} ")), "{error}");
        assert!(error.contains("has no translation"), "{error}");
    }
}
