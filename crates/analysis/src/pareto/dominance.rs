//! Who is on the frontier, given who beats whom.

/// For each of `count` runs, the runs that beat it. A run on the frontier has none.
pub(super) fn beaten_by(
    count: usize,
    mut wins: impl FnMut(usize, usize) -> bool,
) -> Vec<Vec<usize>> {
    let all = || 0..count;
    let mut victors: Vec<Vec<usize>> =
        all().map(|at| all().filter(|&other| wins(other, at)).collect()).collect();

    // Ties do not chain, so on three axes A can beat B, B beat C, and C beat A. A circle that no
    // outsider beats is a tie for the frontier, which would otherwise be empty.
    let mut is_decided: Vec<bool> = victors.iter().map(Vec::is_empty).collect();
    while let Some(start) = decide_beaten(&victors, &mut is_decided) {
        let mut circle = above(&victors, start);
        while let Some(higher) = (circle.iter().map(|&at| above(&victors, at)))
            .find(|higher| higher.len() < circle.len())
        {
            circle = higher;
        }
        for at in circle {
            victors[at].clear();
            is_decided[at] = true;
        }
    }
    victors
}

/// Decides every run that a decided one beats, and gives a run that is still not.
fn decide_beaten(victors: &[Vec<usize>], is_decided: &mut [bool]) -> Option<usize> {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (at, victors) in victors.iter().enumerate() {
            if !is_decided[at] && victors.iter().any(|&other| is_decided[other]) {
                (is_decided[at], has_changed) = (true, true);
            }
        }
    }
    is_decided.iter().position(|&is_decided| !is_decided)
}

/// A run, the runs that beat it, those that beat them, and so on.
fn above(victors: &[Vec<usize>], start: usize) -> Vec<usize> {
    let (mut found, mut is_found) = (vec![start], vec![false; victors.len()]);
    is_found[start] = true;
    let mut next = 0;
    while let Some(&at) = found.get(next) {
        found.extend(victors[at].iter().filter(|&&v| !std::mem::replace(&mut is_found[v], true)));
        next += 1;
    }
    found
}
