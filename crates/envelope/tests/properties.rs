//! What holds for any envelope.

use std::collections::BTreeMap;
use std::path::Path;

use iron_envelope::signature::{self, PrivateKey};
use iron_envelope::{
    Benchmark, Better, Caveat, CaveatKind, Envelope, Failure, Kind, Metric, Pairing, Reference,
    Shard, Summary,
};
use jiff::Timestamp;
use proptest::collection::{btree_map, vec};
use proptest::option::of as maybe;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn text() -> BoxedStrategy<String> {
    vec(any::<char>(), 0..6).prop_map(String::from_iter).boxed()
}

fn text_map() -> impl Strategy<Value = BTreeMap<String, String>> {
    btree_map(text(), text(), 0..3)
}

/// Finite and not negative, down to the subnormals.
fn size() -> impl Strategy<Value = f64> {
    any::<f64>().prop_map(f64::abs)
}

fn runs() -> impl Strategy<Value = Vec<Vec<f64>>> {
    vec(vec(prop_oneof![proptest::num::f64::ANY, 0.0..1e3], 0..4), 0..4)
}

fn caveats() -> impl Strategy<Value = Vec<Caveat>> {
    let kind = select(&[CaveatKind::Dirty, CaveatKind::BusyMachine, CaveatKind::Other]);
    vec((kind, text()).prop_map(|(kind, message)| Caveat::new(kind, message)), 0..2)
}

prop_compose! {
    fn summary()(
        centre in -1e300..1e300, deviation in 0.0..1e300, count in maybe(0..1u64 << 53),
        processes: bool,
    ) -> Summary {
        let mut summary = Summary::new(centre, deviation, count);
        summary.processes = processes;
        summary
    }
}

prop_compose! {
    fn metric()(
        mut metric in prop_oneof![
            runs().prop_map(|runs| Metric::from_runs("", runs)),
            summary().prop_map(|summary| Metric::from_summary("", summary)),
            text().prop_map(|text| Metric::from_text("", text)),
        ],
        unit in maybe(text()),
        better in maybe(select(&[Better::Lower, Better::Higher])),
        kind in select(&[Kind::Measure, Kind::Count]),
        info: bool,
        reference in maybe(runs().prop_map(Reference::new)),
        sizes in [maybe(size()), maybe(size()), maybe(size())],
    ) -> Metric {
        (metric.unit, metric.better, metric.kind, metric.info) = (unit, better, kind, info);
        metric.reference = reference;
        [metric.noise, metric.tolerance, metric.resolution] = sizes;
        metric
    }
}

prop_compose! {
    fn pairing()(
        id in text(), order in "[AB]{0,6}", looks in vec(0..100usize, 0..3), rows in 0..999usize,
    ) -> Box<Pairing> {
        let mut pairing = Box::<Pairing>::default();
        (pairing.id, pairing.order, pairing.looks, pairing.rows) = (id, order, looks, rows);
        pairing
    }
}

prop_compose! {
    fn benchmark()(
        name in text(),
        texts in [maybe(text()), maybe(text())],
        maps in [text_map(), text_map()],
        failure in maybe(select(&[Failure::Exit, Failure::NoResult, Failure::Other])),
        unimplemented: bool,
        correct: Option<bool>,
        metrics in btree_map(text(), metric().boxed(), 0..4),
        pairing in maybe(pairing()),
        caveats in caveats(),
    ) -> Benchmark {
        let mut result = Benchmark::new(name);
        [result.variant, result.workload] = texts;
        [result.params, result.checks] = maps;
        (result.failure, result.unimplemented, result.correct) = (failure, unimplemented, correct);
        (result.pairing, result.caveats) = (pairing, caveats);
        // Reversed, so that sorting the metrics on the way would show.
        for (name, mut metric) in metrics.into_iter().rev() {
            metric.name = name;
            result.metrics.push(metric);
        }
        result
    }
}

prop_compose! {
    fn envelope()(
        results in vec(benchmark().boxed(), 0..4),
        texts in [maybe(text()), maybe(text()), maybe(text()), maybe(text())],
        flags: [bool; 2],
        nanoseconds: Option<i64>,
        (index, count) in (0..4u32, 0..4u32),
        context in text_map(),
        caveats in caveats(),
    ) -> Envelope {
        let mut envelope = Envelope::new(results);
        [envelope.device, envelope.gpu_family, envelope.git_sha, envelope.note] = texts;
        [envelope.dirty, envelope.partial] = flags;
        envelope.timestamp = nanoseconds.map(|n| Timestamp::from_nanosecond(n.into()).unwrap());
        envelope.shard = Shard::new(index, count);
        (envelope.context, envelope.caveats) = (context, caveats);
        envelope
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(128)
    })]

    #[test]
    fn it_survives_saving_and_loading(envelope in envelope()) {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("result.json");
        envelope.save(&path)?;
        let text = std::fs::read_to_string(path)?;
        let loaded = Envelope::from_json(&text)?;
        prop_assert_eq!(loaded.to_json(), text);
        prop_assert_eq!(loaded, envelope);
    }

    #[test]
    fn it_survives_signing(envelope in envelope()) {
        let key = PrivateKey::load(Path::new("tests/samples/throwaway"))?;
        let signed = signature::sign(&envelope.to_json(), &key)?;
        prop_assert!(signature::verify(&signed, &[key.public_key()])?.trusted);
        prop_assert_eq!(Envelope::from_json(&signed)?, envelope);
    }

    #[test]
    fn a_file_cut_short_is_never_read(envelope in envelope(), cut: Index) {
        let text = envelope.to_json();
        let end = text.floor_char_boundary(cut.index(text.trim_end().len()));
        prop_assert!(Envelope::from_json(&text[..end]).is_err());
    }
}
