//! A metric that is arithmetic on others.

use exmex::{BinOp, Express, FlatEx, MakeOperators, Operator};
use iron_envelope::{Benchmark, Kind};

/// The library's own set has functions and constants, which would shadow a metric called `e`.
#[derive(Debug, Clone)]
struct Arithmetic;

impl MakeOperators<f64> for Arithmetic {
    fn make<'a>() -> Vec<Operator<'a, f64>> {
        let binary = |prio, apply| BinOp { apply, prio, is_commutative: false };
        vec![
            Operator::make_bin("+", binary(0, |a, b| a + b)),
            Operator::make_bin_unary("-", binary(0, |a, b| a - b), |a: f64| -a),
            Operator::make_bin("*", binary(1, |a, b| a * b)),
            Operator::make_bin("/", binary(1, |a, b| a / b)),
        ]
    }
}

#[derive(Debug)]
pub(super) struct Formula(Box<FlatEx<f64, Arithmetic>>);

impl Formula {
    pub(super) fn new(text: &str) -> Result<Self, String> {
        let parsed = FlatEx::parse(text).map_err(|_| {
            format!("`{text}` is not made of names, plain numbers, + - * / and matching brackets")
        });
        Ok(Self(Box::new(parsed?)))
    }

    pub(super) fn inputs(&self) -> &[String] {
        self.0.var_names()
    }

    /// The value in this run. It is a count if all that went into it was.
    pub(super) fn apply(&self, run: &Benchmark) -> Result<(f64, Kind), String> {
        let mut kind = Kind::Count;
        let input = |name: &String| {
            let value = match run.metric(name) {
                Some(metric) => {
                    kind = if metric.kind == Kind::Count { kind } else { Kind::Measure };
                    metric.centre()
                }
                None => run.params.get(name).and_then(|text| text.parse().ok()),
            };
            value.ok_or_else(|| format!("there is no number for {name}"))
        };
        let inputs = self.inputs().iter().map(input).collect::<Result<Vec<_>, _>>()?;
        let value = self.0.eval(&inputs).ok().filter(|value| value.is_finite());
        Ok((value.ok_or("it divides by zero")?, kind))
    }
}

#[cfg(test)]
mod tests {
    use iron_envelope::Metric;

    use super::*;

    #[test]
    fn follows_the_usual_order_of_operations() {
        let mut run = Benchmark::new("").with_metric(Metric::from_value("e", 8.0));
        run.params.insert("tokens".into(), "2".into());
        for (text, value) in [
            ("1 - tokens / e", 0.75),
            ("e - 2 - 1", 5.0),
            ("e - 2 + 1", 7.0),
            ("e / 4 / 2", 1.0),
            ("e / 4 * 2", 4.0),
            ("-(e + tokens) * 0.5", -5.0),
        ] {
            assert_eq!(Formula::new(text).unwrap().apply(&run).unwrap().0, value, "{text}");
        }
        assert!(Formula::new("e / (tokens - 2)").unwrap().apply(&run).is_err());
        assert!(["", "e +", "(e", "e ^ 2"].iter().all(|text| Formula::new(text).is_err()));
    }
}
