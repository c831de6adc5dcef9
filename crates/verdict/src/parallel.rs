//! Shares the work on a large suite between two threads.

use std::ops::Range;
use std::thread;

/// With fewer rows, a second thread saves less time than it takes to start.
const WORTH_TWO_THREADS: usize = 2000;

/// Does the work on both sides of a suite of `count` rows at once.
pub(crate) fn on_both<S: Copy + Send, T: Send>(
    [one, other]: [S; 2],
    count: usize,
    work: impl Fn(S) -> T + Sync,
) -> [T; 2] {
    if count < WORTH_TWO_THREADS {
        return [work(one), work(other)];
    }
    thread::scope(|scope| {
        let work = &work;
        let helper = scope.spawn(move || work(other));
        [work(one), helper.join().expect("the work does not panic")]
    })
}

/// Does the work on each half of `0..count` at once. A small suite is all in the first half.
pub(crate) fn in_halves<T: Send>(count: usize, work: impl Fn(Range<usize>) -> T + Sync) -> [T; 2] {
    let middle = if count < WORTH_TWO_THREADS { count } else { count / 2 };
    on_both([(0, middle), (middle, count)], count, |(start, end)| work(start..end))
}
