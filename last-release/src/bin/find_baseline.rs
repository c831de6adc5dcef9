fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chip = std::env::args().nth(1).ok_or("give a chip's name")?;
    let stored = iron_gate::find_baseline(".".as_ref(), &chip, None)?;
    println!("{} results in {}", stored.envelope.results.len(), stored.description);
    Ok(())
}
