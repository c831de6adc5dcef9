use iron_verdict::{Options, Verdict, compare};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = |at| std::env::args_os().nth(at).ok_or("give two files");
    let (old, new) = (iron_ingest::read(path(1)?)?, iron_ingest::read(path(2)?)?);
    for row in compare(&old, &new, &Options::default()).metrics {
        if row.verdict == Verdict::Regression {
            println!("{} {}: {:?} → {:?}", row.benchmark, row.name, row.baseline, row.candidate);
        }
    }
    Ok(())
}
