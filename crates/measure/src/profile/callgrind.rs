//! valgrind's callgrind, which counts instructions and needs no permission.

use super::names;
use iron_harness::Sample;

/// The words that come before a command to record it, with one file in `folder` for each process.
/// Each function is counted apart for each chain of callers, which gives whole stacks.
pub(crate) fn record(folder: &str) -> Vec<String> {
    let flags = "valgrind -q --tool=callgrind --trace-children=yes --demangle=no \
                 --compress-strings=no --separate-callers=64 --separate-recs=1";
    let file = format!("--callgrind-out-file={folder}/%p");
    flags.split(' ').map(String::from).chain([file]).collect()
}

/// The own cost of each function in each chain of callers.
pub(crate) fn parse(text: &str) -> Vec<Sample> {
    let (mut samples, mut file, mut lines) = (Vec::<Sample>::new(), "", text.lines());
    while let Some(line) = lines.next() {
        if let Some(object) = line.strip_prefix("ob=") {
            file = object;
        } else if let Some(chain) = line.strip_prefix("fn=") {
            samples.push(Sample { stack: stack_of(chain, file), cost: 0.0, time: 0.0 });
        } else if line.starts_with("calls=") {
            // The next line has the cost of the function that was called.
            lines.next();
        } else if line.starts_with(|c: char| c.is_ascii_digit() || "+-*".contains(c)) {
            let cost = line.split(' ').nth(1).and_then(|cost| cost.parse::<f64>().ok());
            samples.last_mut().into_iter().for_each(|last| last.cost += cost.unwrap_or_default());
        }
    }
    samples.retain(|sample| sample.cost > 0.0);
    samples
}

/// A chain is `FUNCTION'CALLER'ITS CALLER`, with an address in place of a name that is not known.
fn stack_of(chain: &str, file: &str) -> Vec<String> {
    let name = |(depth, symbol): (usize, &str)| match symbol.starts_with("0x") {
        true => (depth == 0).then(|| names::of_file(file)),
        false => Some(names::of_symbol(symbol)),
    };
    let mut stack: Vec<String> = chain.split('\'').enumerate().filter_map(name).collect();
    stack.reverse();
    stack
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_not_part_of_its_callers_own_cost() {
        let text = "events: Ir\nob=/no/app\nfn=main\n3 10\ncfn=f'main\ncalls=2 7\n* 500\n+1 5\n\n\
                    fn=f'main\n7 400\nob=/no/libz.so\nfn=0x0012'f'0x0040\n0 100\ntotals: 515\n";
        let seen: Vec<_> = parse(text).iter().map(|s| (s.stack.join(";"), s.cost)).collect();
        let expected = [("main", 15.0), ("main;f", 400.0), ("f;[libz.so]", 100.0)];
        assert_eq!(seen, expected.map(|(stack, cost)| (stack.to_owned(), cost)));
    }
}
