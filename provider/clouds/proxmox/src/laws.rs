//! The codecs' laws, on random text.

use percent_encoding::percent_decode_str;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::ha::comment::{encode_for_rule, repair_from_resource};
use crate::properties::{Properties, Property, Size};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_property_string_means_the_same_once_written_back(text in "[ab=,; é\n]{0,16}") {
        let parsed = Properties::parse("a", &text);
        let mut again = Properties::parse("a", &parsed.encode().unwrap());
        // A field with no text is no field.
        if parsed.text("a") == Some("") {
            again = Properties::parse("a", &format!("a=,{}", again.encode().unwrap()));
        }
        prop_assert_eq!(again, parsed);
    }

    #[test]
    fn a_value_is_one_field_or_is_refused(key in "a|b", value in "[ab=,;é\n]{1,8}") {
        if let Ok(text) = Properties::new("a").set(&key, &value).encode() {
            prop_assert!(Properties::parse("a", &text).keys().all(|read| read == key));
        }
    }

    #[test]
    fn a_size_reads_back(bytes in 0..1u64 << 50, text in "[0-9.e+-]{0,24}[KMGTé]?") {
        let size = Size::decode(&text).filter(|size| size.0 < 1 << 50).unwrap_or(Size(bytes));
        prop_assert_eq!(Size::decode(&size.encode()), Some(size));
    }

    #[test]
    fn a_comment_survives_its_encodings(comment in "(?s).{0,12}") {
        let encoded = encode_for_rule(&comment);
        prop_assert_eq!(percent_decode_str(&encoded).decode_utf8().unwrap(), &*comment);
        let garbled = String::from_iter(comment.bytes().map(char::from));
        prop_assert_eq!(repair_from_resource(&garbled), repair_from_resource(&comment));
    }
}
