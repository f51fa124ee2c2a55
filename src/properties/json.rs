//! The JSON reader against `serde_json`.

use proptest::prelude::*;

const REVIEW: &str = include_str!("../../benches/data/reviews/update-ingress.json");
const ODD: &str =
    r#" { "a" : [ -0, 1.5e3, 18446744073709551615, null, true ], "é\"\\\u00e9\ud83d\ude00" : { }, "": [[]] } "#;

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn each_small_change_of_a_text_is_read_as_serde_reads_it(place in 0usize..100_000, piece in r#"[\[\]{}",:\\ \n0-9+.eu\x01é-]{0,2}"#) {
        for text in [REVIEW, ODD] {
            let place = text.floor_char_boundary(place % text.len());
            let (before, after) = text.split_at(place);
            for after in [after, &after[after.ceil_char_boundary(1)..], ""] {
                crate::fuzzing::json(&[before, &piece, after].concat());
            }
        }
    }
}
