use iron_envelope::Benchmark;
use iron_verdict::Row;
use iron_verdict::Verdict::{self, Missing, New, NoChange, Regression, Unknown};

use crate::{named, rows, times};

fn kernel(variant: Option<&str>, time: f64) -> Benchmark {
    let mut result = named("unary", times(&[time]));
    result.variant = variant.map(String::from);
    result
}

fn outcome(rows: &[Row]) -> Vec<(&str, Verdict)> {
    rows.iter().map(|row| (row.benchmark.as_str(), row.verdict)).collect()
}

#[test]
fn rows_that_share_a_key_pair_in_order_and_get_labels_of_their_own() {
    let rows = rows(
        vec![kernel(None, 1.0), kernel(None, 5.0)],
        vec![kernel(None, 1.0), kernel(None, 6.0)],
    );
    assert_eq!(outcome(&rows), [("unary #2", Regression), ("unary", NoChange)]);
}

#[test]
fn unequal_numbers_of_them_are_all_kept_and_get_no_delta() {
    let rows = rows(vec![kernel(None, 1.0); 2], vec![kernel(None, 9.0); 3]);
    assert_eq!(rows.len(), 5);
    assert!(
        rows.iter()
            .all(|row| row.verdict == Unknown && row.delta_abs.is_none() && row.caveats.len() == 1)
    );
}

#[test]
fn a_variant_counts_only_where_both_sides_have_them() {
    let both = |order: [&str; 2]| {
        order.map(|variant| kernel(Some(variant), variant.len() as f64)).to_vec()
    };
    let reordered = rows(both(["exp", "sqrt"]), both(["sqrt", "exp"]));
    assert_eq!(outcome(&reordered), [("unary (exp)", NoChange), ("unary (sqrt)", NoChange)]);
    let one_sided = rows(vec![kernel(None, 3.0), kernel(None, 4.0)], both(["exp", "sqrt"]));
    assert_eq!(outcome(&one_sided), outcome(&reordered));
}

#[test]
fn other_params_are_other_rows() {
    let sized = |tokens: &str| {
        let mut result = kernel(None, 1.0);
        result.params.insert("tokens".into(), tokens.into());
        vec![result]
    };
    let rows = rows(sized("8"), sized("64"));
    assert_eq!(outcome(&rows), [("unary tokens=8", Missing), ("unary tokens=64", New)]);
    assert!(rows[0].caveats[0].message.contains("params differ"));
}
