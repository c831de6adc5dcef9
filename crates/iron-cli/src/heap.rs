//! Makes glibc's heap cheaper to fill. A quarter of a large diff is otherwise spent on page faults.

use std::alloc::{GlobalAlloc, Layout, System};

const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// The system's allocator, which asks for huge pages within each large block.
struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

// SAFETY: each call is passed on to the system's allocator, and the advice changes no contents.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` needs.
        let block = unsafe { System.alloc(layout) };
        if layout.size() >= 2 * HUGE_PAGE && !block.is_null() {
            let start = block.map_addr(|address| address & !(PAGE - 1));
            let length = block.addr() - start.addr() + layout.size();
            // SAFETY: it is only advice, which the kernel refuses where its pages are larger.
            unsafe { libc::madvise(start.cast(), length, libc::MADV_HUGEPAGE) };
        }
        block
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// glibc grows a thread's heap a few pages at a time, and each step stalls the other thread. Pages
/// that are never touched cost no memory.
pub(crate) fn grow_in_large_steps() {
    // SAFETY: it takes integers, and no other thread is running yet.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 32 << 20) };
}
