//! The ways in which a run depends on a path.

use std::time::{Duration, SystemTime};

use crate::sides::Sides;

fn changed() -> Sides {
    Sides::with(&[("same", "1"), ("data/steps", "20")]).edit("data/steps", "20", "40")
}

#[test]
fn a_file_counts_however_its_path_is_spelled() {
    changed()
        .build("ln -s data/steps link; ln -s \"$PWD/data\" folder; ln -s \"$PWD\" ../alias$SIDE")
        .spares("cat same; ls data; cd folder; cat ../same")
        .reaches("cat data/steps", "data/steps")
        .reaches("cd data; cat ./../data/steps", "data/steps")
        .reaches("cat link", "data/steps")
        .reaches("cat folder/steps", "data/steps")
        .reaches("cat ../alias0/data/steps", "data/steps")
        .reaches("cat /proc/self/cwd/data/steps", "data/steps")
        .reaches("test -s data/steps", "data/steps")
        .reaches("ln data/steps hard; cat hard; rm hard", "data/steps")
        .reaches("mv data moved; cat moved/steps; mv moved data", "moves a folder");
}

#[test]
fn a_file_that_only_one_side_has_counts_when_it_is_looked_for() {
    changed()
        .edit("data/slow", "", "")
        .spares("test -e data/fast || true")
        .reaches("test -e data/slow || true", "data/slow")
        .reaches("echo data/*", "lists data/");
}

#[test]
fn a_new_readme_reaches_only_what_looks_for_it() {
    changed()
        .edit("README.md", "", "words")
        .spares("cat same")
        .reaches("cat README.md || true", "README.md")
        .reaches("echo *", "lists ./");
}

#[test]
fn a_link_counts_by_where_it_leads() {
    Sides::with(&[("0/size", "1"), ("1/size", "1000")])
        .build("ln -s $SIDE chosen; ln -s ${SIDE}00 count")
        .reaches("cd chosen; cat size", "chosen")
        .reaches("readlink count", "count");
}

#[test]
fn a_script_counts_with_its_interpreter() {
    Sides::with(&[("job", "#!./tool\n")])
        .build("echo \"#!/bin/sh\necho $SIDE\" > tool; chmod +x job tool")
        .reaches("./job", "tool");
}

#[test]
fn what_a_run_writes_is_its_own_unless_it_read_it_first() {
    changed().spares("echo $$ > data/steps; cat data/steps; mkdir new; echo $$ > new/x; ls new");
    changed().reaches("read -r old < data/steps || true; rm data/steps", "data/steps");
}

#[test]
fn a_run_depends_on_another_whose_output_it_reads() {
    let sides = Sides::with(&[("packed", "1"), ("other", "1")]);
    let [_, (_, reader)] = sides.watch("cat packed");
    let [_, (_, writer)] = sides.watch("echo 2 > packed");
    let [_, (_, bystander)] = sides.watch("cat other");
    assert!(reader.footprint.depends_on(&writer.footprint).is_some());
    assert_eq!(bystander.footprint.depends_on(&writer.footprint), None);
}

#[test]
fn a_generated_file_may_name_its_own_tree() {
    changed().build("echo \"root=$PWD/data\" > settings").spares("cat settings");
}

#[test]
fn a_shared_folder_is_the_same_unless_a_build_wrote_to_it() {
    let mut sides = changed()
        .edit("shared/weights", "", "1")
        .build("[ $SIDE = 1 ] || ln -s ../newer/shared shared");
    sides.spares("cat shared/weights; ls shared");
    sides.builds_began = Some(SystemTime::now() - Duration::from_secs(60));
    sides.reaches("cat shared/weights", "weights, which is outside");
}

#[test]
fn a_file_outside_counts_if_only_one_side_reads_it() {
    changed()
        .build("echo $SIDE > \"$PWD.built\"; echo 1 > ../common")
        .spares("cat ../common; file=$(mktemp); echo 1 > $file; cat $file; rm $file")
        .spares("echo $$ >> ../log")
        .reaches("cat \"$PWD.built\"", ".built, which is outside");
}
