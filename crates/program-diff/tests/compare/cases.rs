//! What particular edits give.

use iron_program_diff::{Cause, Difference, Unknown};
use object::{Object, ObjectSection};

use crate::build::{Build, run};

const CC: &str = "cc -O1 -g -Wl,--build-id -o program $PWD/main.c && : main.c";
const SOURCE: &str = "
int weights[4] = {1, 2, 3, 4};
const char *place(void) { return __FILE__; }
int weigh(int at) { return weights[at]; }
int spin(int steps) { return steps * 1000; }
int main(void) { return 0; }
";

fn edited(command: &str, source: &str, old: &str, new: &str) -> Difference {
    assert!(source.contains(old));
    Build::new(command, source).compare(&Build::new(command, &source.replace(old, new)))
}

/// The trapped functions of the baseline and of the candidate.
fn trapped(difference: Difference) -> [Vec<(String, Cause)>; 2] {
    let Difference::Code(sides) = difference else { panic!("{difference:?}") };
    sides.map(|side| {
        let mut functions =
            Vec::from_iter(side.traps.into_iter().map(|trap| (trap.function, trap.cause)));
        functions.dedup();
        functions
    })
}

#[test]
fn paths_build_ids_and_line_numbers_are_no_difference() {
    assert_eq!(
        edited(CC, SOURCE, "int weights", "// One.\n// Two.\nint weights"),
        Difference::Same
    );
}

#[test]
fn an_edit_traps_only_the_function_that_holds_or_reads_it() {
    assert_eq!(trapped(edited(CC, SOURCE, "1000", "2000"))[1], [("spin".into(), Cause::Code)]);
    assert_eq!(
        trapped(edited(CC, SOURCE, "3, 4", "3, 5"))[1],
        [("weigh".into(), Cause::Data("weights".into()))]
    );
}

#[test]
#[ignore = "needs c++"]
fn a_new_function_is_trapped_on_its_side_under_its_readable_name() {
    let added = "namespace shapes { int cube(int side) { return side * side * side; } }\nint main";
    let [old, new] = trapped(edited("c++ -O1 -o program main.cc", SOURCE, "int main", added));
    assert_eq!((old, new), (vec![], vec![("shapes::cube(int)".into(), Cause::Unmatched)]));
}

#[test]
fn a_library_is_compared_by_function_unless_data_that_it_exports_differs() {
    let command = "cc -O1 -fPIC -shared -o program main.c";
    assert_eq!(trapped(edited(command, SOURCE, "1000", "2000"))[0], [("spin".into(), Cause::Code)]);
    assert_eq!(
        edited(command, SOURCE, "3, 4", "3, 5"),
        Difference::Unknown(Unknown::Pervasive("weights".into()))
    );
}

#[test]
fn a_stripped_program_is_the_same_or_unknown() {
    let command = "cc -O1 -s -Wl,--build-id=uuid -o program main.c";
    assert_eq!(edited(command, SOURCE, "int weights", "\nint weights"), Difference::Same);
    assert!(matches!(
        edited(command, SOURCE, "1000", "2000"),
        Difference::Unknown(Unknown::Opaque(_))
    ));
}

#[test]
#[ignore = "needs a current Go, as `go` or in the variable CURRENT_GO"]
fn a_new_go_test_reaches_no_benchmark() {
    let command = "\"${CURRENT_GO:-go}\" test -c -vet=off -ldflags=-w -o program main_test.go";
    let source = "package p\nimport \"testing\"\n// More.\nfunc BenchmarkIdle(b *testing.B) { b.Cleanup(func() {}) }\n";
    let added = "func TestNew(t *testing.T) {\n\tt.Fatal(\"a new text\")\n}";
    let builds =
        [source, &source.replace("// More.", added)].map(|source| Build::new(command, source));
    let Difference::Code(sides) = builds[0].compare(&builds[1]) else { panic!("no traps") };
    assert!(sides[1].traps.iter().any(|trap| trap.function.ends_with(".TestNew")));
    for (build, traps) in builds.iter().zip(&sides) {
        let output =
            run(&build.with_traps(traps), &["-test.run=^$", "-test.bench=.", "-test.benchtime=1x"]);
        assert!(output.status.success(), "{output:?}");
    }
}

const GO_SOURCE: &str = "package main
var weights = []int{1, 2, 3, 4}
//go:noinline
func weigh(at int) int { return weights[at] }
//go:noinline
func spin(steps int) int { return steps + 1000 }
func main() { println(spin(weigh(1))) }
";

/// A number that looks like an address cuts the table, which lies elsewhere in each build.
#[test]
#[ignore = "needs go"]
fn a_go_table_that_a_number_seems_to_point_into_is_compared_whole() {
    let command = "go build -ldflags=-w -o program main.go";
    let source = |before: usize, number: u64, last: u32| {
        format!(
            "package main\nvar before = [{before}]int{{1}}\n\
             var keeper = struct {{ p *int; number uint64 }}{{nil, {number}}}\n\
             var weights = []int{{{}3999: {last}}}\n\
             //go:noinline\nfunc weigh(at int) int {{ return weights[at] }}\n\
             func main() {{ println(weigh(1), &before, &keeper) }}\n",
            "7, ".repeat(2000)
        )
    };
    let bytes = std::fs::read(Build::new(command, &source(40, 1, 9)).program()).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let data = file.section_by_name(".noptrdata").unwrap();
    let sevens = 7_u64.to_le_bytes().repeat(2000);
    let table =
        data.address() + memchr::memmem::find(data.data().unwrap(), &sevens).unwrap() as u64;
    for offset in [8003, 24003] {
        let number = table + offset;
        let old = Build::new(command, &source(40, number, 9));
        let is_trapped = |last| {
            let [_, new] = trapped(old.compare(&Build::new(command, &source(48, number, last))));
            new.iter().any(|(function, _)| function == "main.weigh")
        };
        assert_eq!([9, 10].map(is_trapped), [false, true], "{offset}");
    }
}

fn go_for(target: &str) -> String {
    format!("{target} go build -trimpath -ldflags=\"-w -buildid=${{PWD##*.}}\" -o program main.go")
}

#[test]
#[ignore = "needs go"]
fn aarch64_code_is_compared_on_any_machine() {
    let command = go_for("GOOS=linux GOARCH=arm64");
    assert_eq!(
        trapped(edited(&command, GO_SOURCE, "1000", "2000"))[1],
        [("main.spin".into(), Cause::Code)]
    );
    let reader = ("main.weigh".into(), Cause::Data("main.weights".into()));
    assert_eq!(trapped(edited(&command, GO_SOURCE, "3, 4", "3, 5"))[1], [reader]);
}

#[test]
#[ignore = "needs go"]
fn a_program_for_macos_or_windows_is_the_same_but_for_stamps_or_unknown() {
    for command in ["GOOS=darwin GOARCH=arm64", "GOOS=windows GOARCH=amd64"].map(go_for) {
        assert_eq!(edited(&command, GO_SOURCE, "1000", "1000"), Difference::Same, "{command}");
        assert!(matches!(
            edited(&command, GO_SOURCE, "1000", "2000"),
            Difference::Unknown(Unknown::Opaque(_))
        ));
    }
}
