use iron_catalog::OutlierKind::{self, Os, Speed};

use super::*;

fn flags(odd: Report, peers: &[Report]) -> Vec<(OutlierKind, Vec<Field>)> {
    let outliers = first(&[&[odd], peers].concat()).outliers;
    outliers.into_iter().map(|outlier| (outlier.kind, outlier.fields)).collect()
}

fn peers() -> [Report; 2] {
    [report("bo", "0.6.4", 99.0), report("cy", "0.6.4", 100.0)]
}

#[test]
fn a_row_far_from_the_median_is_flagged_with_what_differs() {
    let odd = |speed| report("ada", "0.6.4", speed).with(Field::Driver, "560.28");
    for (speed, is_far) in [(125.0, false), (125.1, true), (79.3, false), (79.1, true)] {
        let expected = Vec::from_iter(is_far.then(|| (Speed, vec![Field::Driver])));
        assert_eq!(flags(odd(speed), &peers()), expected, "{speed}");
    }
    assert_eq!(flags(odd(50.0), &peers()[..1]), [], "two rows are no cluster");
}

#[test]
fn a_row_on_another_os_is_flagged_at_any_speed() {
    let on = |os| report("ada", "0.6.4", 101.0).with(Field::Os, os);
    assert_eq!(flags(on("Windows 11"), &peers()), [(Os, vec![Field::Os])]);
    assert_eq!(flags(on("ubuntu-24.04 LTS"), &peers()), []);
    assert_eq!(flags(on("unknown"), &peers()), []);
    let [ubuntu, other] = peers();
    assert_eq!(flags(on("Windows 11"), &[ubuntu, other.with(Field::Os, "Arch")]), []);
}

#[test]
fn a_version_with_rows_enough_is_its_own_cluster() {
    let slow = |speed| report("ada", "0.7", speed);
    assert_eq!(flags(slow(50.0), &peers()), [(Speed, vec![Field::Runtime])]);
    let more = [101.0, 102.0].map(|speed| report("di", "0.6.4", speed));
    assert_eq!(flags(slow(50.0), &[peers(), more, [slow(51.0), slow(52.0)]].concat()), []);
}
