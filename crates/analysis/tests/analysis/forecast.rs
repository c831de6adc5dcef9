//! Forecasts of made-up pairs, whose truth is known.

use fastrand::Rng;
use iron_analysis::chance_to_decide;
use iron_envelope::{Envelope, Method, Pairing};
use iron_verdict::{Options, compare, compare_so_far};

use crate::{named, normal, times};

/// One side of live pairs, in a suite of 20 rows.
fn side(runs: &[f64]) -> Envelope {
    let (mut pairing, method) = (Pairing::default(), Method::default());
    pairing.order = "AB".chars().cycle().take(runs.len()).collect();
    pairing.looks = iron_stats::sequential::analyses(100);
    (pairing.rows, pairing.method) = (20, Some(method));
    let mut result = named("b", times(runs));
    result.pairing = Some(pairing.into());
    Envelope::new(vec![result])
}

#[test]
fn the_chance_to_decide_foretells_how_often_rows_are_decided() {
    let (mut rng, options) = (Rng::with_seed(8), Options::default());
    // For rows with a low, a middling and a high chance: their number, and how many were decided.
    let mut tallies = [[0_u32; 2]; 3];
    for _ in 0..1500 {
        let (noise, ratio) = (0.01 * 30_f64.powf(rng.f64()), 1.0 + 0.05 * f64::from(rng.bool()));
        let [old, new] =
            [1.0, ratio].map(|level| [(); 60].map(|()| level * (noise * normal(&mut rng)).exp()));
        let early = compare_so_far(&side(&old[..14]), &side(&new[..14]), &options).metrics;
        if early[0].is_open() {
            let chance = chance_to_decide(&early[0], 60, 20);
            let last = compare(&side(&old), &side(&new), &options).metrics;
            let tally = &mut tallies[usize::from(chance > 0.1) + usize::from(chance > 0.8)];
            tally[0] += 1;
            tally[1] += u32::from(!last[0].is_open());
        }
    }
    let [low, middling, high] = tallies.map(|[all, decided]| f64::from(decided) / f64::from(all));
    assert!(low < 0.1 && (0.1..0.8).contains(&middling) && high > 0.8, "{tallies:?}");
}
