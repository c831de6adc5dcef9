//! Finds a chip's benchmark baseline at the git merge-base, and checks that commit out.
