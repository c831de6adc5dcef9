//! One iron at a time in a working tree.

use iron_baseline::TreeLock;

use crate::repo::repo;

#[test]
fn a_working_tree_has_one_holder_from_whichever_folder_and_a_linked_one_has_its_own() {
    let (folder, repo) = repo();
    repo.commit("inner/code", "");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let held = TreeLock::try_take(&repo.path.join("inner")).unwrap();
    assert!(TreeLock::try_take(&repo.path).is_none());
    assert!(TreeLock::try_take(&folder.path().join("linked")).is_some());
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    drop(held);
    assert!(TreeLock::try_take(&repo.path).is_some());
}
