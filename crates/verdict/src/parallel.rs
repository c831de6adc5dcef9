//! Shares the work on a large suite between two threads.

use std::ops::Range;
use std::thread;

/// With fewer rows, a second thread saves less time than it takes to start.
const WORTH_TWO_THREADS: usize = 2000;

/// Does the work on each half of `0..count` at once. A small suite is all in the first half.
pub(crate) fn in_halves<T: Send>(count: usize, work: impl Fn(Range<usize>) -> T + Sync) -> [T; 2] {
    if count < WORTH_TWO_THREADS {
        return [work(0..count), work(count..count)];
    }
    thread::scope(|scope| {
        let helper = scope.spawn(|| work(count / 2..count));
        [work(0..count / 2), helper.join().expect("the work does not panic")]
    })
}
