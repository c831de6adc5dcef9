use super::*;

#[test]
fn only_shell_syntax_gets_a_shell() {
    for direct in ["app --gen=64", "app 'a | b' \"c d\"", r"app a\;b", "./a=b/app", "app '$X'"] {
        assert_eq!(words(direct).unwrap(), shell_words::split(direct).unwrap());
    }
    for shell in ["a | b", "a > f", "X=1 app", "app \"$X\"", "app *.txt", "exit 3", "a\nb"] {
        assert_eq!(words(shell).unwrap().last().unwrap(), shell);
    }
    assert!(words("app 'open").is_err() && words(" ").is_err());
}

fn with_x(template: &str, value: &str) -> Result<Vec<String>, String> {
    words_with(template, |name| (name == "x").then(|| value.to_owned()))
}

const AWKWARD: [&str; 9] = [
    r#"a  b'c"d $(echo ran) `echo ran`; {x}\"#,
    "'; echo ran; '",
    "\"; echo ran; \"",
    "a\nEOF\necho ran\n#",
    "*",
    "$HOME",
    "EOF",
    "naïve",
    "",
];

#[test]
fn without_a_shell_a_value_stays_one_word_however_its_place_is_quoted() {
    for value in AWKWARD {
        for place in ["{x}", "'{x}'", "\"{x}\""] {
            let words = with_x(&format!("app {place} -{place}-{place}"), value).unwrap();
            assert_eq!(words, ["app", value, &format!("-{value}-{value}")]);
        }
    }
    assert_eq!(with_x("{x} 1", "a=b").unwrap(), ["a=b", "1"]);
}

/// What the command prints, which must be the same in the system's shell and in bash.
#[cfg(unix)]
fn printed(template: &str, value: &str) -> String {
    let words = with_x(template, value).unwrap();
    assert_eq!(words[..2], ["/bin/sh", "-c"], "{template}");
    let run = |shell: &str| std::process::Command::new(shell).args(&words[1..]).output();
    let output = run("/bin/sh").unwrap();
    if let Ok(bash) = run("bash") {
        assert_eq!(bash, output, "{template}");
    }
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg(unix)]
fn in_a_shell_a_value_arrives_as_one_word_of_text() {
    let templates = [
        "show {x}",
        "show '{x}'",
        r#"show "{x}""#,
        r#"printf %s "$(show {x})""#,
        r#"printf %s "$(show '{x}')""#,
        r#"printf %s "$(show "$(printf %s "{x}")")""#,
        r#"printf %s "$( (:); case a in a) show '{x}';; esac)""#,
        r#"printf %s "`show {x}`""#,
        r#"printf %s "`show '{x}'`""#,
        r#"printf %s "`show \"{x}\"`""#,
        r#"v=`show "{x}"`; printf %s "$v""#,
        r#"show "${absent:-{x}}""#,
        "# don't run {x}\nshow {x}",
        ": a#'b' $# \\' \"'\"; show '{x}'",
        "f() { show {x}; }; f other",
        "set -- other; IFS=a; show {x}",
        ": {x} {x} {x} {x} {x} {x} {x} {x} {x} {x}; show {x} \"$@\"",
        ": $((1 << 2))\nshow '{x}'",
        "((show {x}) | cat)",
        "printf %s \"$(cat <<EOF\n<{x}>\nEOF\n)\"",
        "v=$(cat <<EOF\n$(show '{x}')\nEOF\n); printf %s \"$v\"",
        ": <<-A <<'B'\n\tit's\n\tA\n\"\nB\nshow '{x}'",
    ];
    for template in templates {
        for value in AWKWARD {
            let script = format!("show() {{ printf '<%s>' \"$@\"; }}\n{template}");
            assert_eq!(printed(&script, value), format!("<{value}>"), "{template}");
        }
    }
    for value in AWKWARD {
        let expected = format!("{value}\n'{value}' \"{value}\"\n");
        assert_eq!(printed("cat <<EOF\n{x}\n'{x}' \"{x}\"\nEOF", value), expected);
    }
}

#[test]
#[cfg(unix)]
fn plain_values_work_where_a_variable_cannot() {
    assert_eq!(printed("echo $(( ({x}) * 2 )) \"$(({x}))\"", "-21"), "-42 -21\n");
    assert_eq!(printed("echo $(( $(printf %s {x} | wc -c) + 1 ))", "a b"), "4\n");
    assert_eq!(printed("cat <<'EOF'\n$a {x}\nEOF", "v1.2"), "$a v1.2\n");
    assert_eq!(printed("{x}=1 printenv {x}", "NAME"), "1\n");
}

#[test]
fn a_value_that_cannot_be_passed_safely_is_refused() {
    for template in ["echo $(({x}))", "echo \"$(( (1) + {x} ))\"", "((a = {x}))", "echo $[{x}]"] {
        for value in ["a[$(echo ran)]", "name", "1+name", ""] {
            assert!(with_x(template, value).unwrap_err().starts_with("{x} "), "{template}");
        }
    }
    for delimiter in ["'EOF'", "\"EOF\"", "\\EOF", "- 'EOF'"] {
        for value in ["a b", "EOF"] {
            assert!(with_x(&format!("cat <<{delimiter}\n{{x}}\nEOF"), value).is_err());
        }
    }
}

#[test]
fn unfinished_or_deeply_nested_syntax_is_left_to_the_shell() {
    let deep = "\"$(".repeat(10_000);
    for template in ["a <<", "a <<'é", "a <<é\n\\", "a $((", "a `", "a; \\", "a $[", &deep] {
        assert_eq!(words(template).unwrap()[2], template);
    }
}

#[test]
#[cfg(unix)]
fn the_program_of_a_script_can_be_found_behind_its_values() {
    let words = with_x("{x}/app > log", "my build").unwrap();
    assert_eq!(words_of_script(&words).unwrap(), ["my build/app", ">", "log"]);
}

#[test]
fn other_braces_are_left_alone() {
    let words = with_x(r"awk '{print {x}}' ${x} \{x} {y} {", "1").unwrap();
    assert_eq!(words[2], r"awk '{print 1}' ${x} \{x} {y} {");
}

#[test]
fn a_filter_matches_its_names_and_no_others() {
    let names = ["sort/1.5 (big)", "a|b", "v[0]{1}"];
    let filter = regex::Regex::new(&any_of(names.into_iter())).unwrap();
    assert!(names.iter().all(|name| filter.is_match(name)));
    assert!(!["a", "sort/1x5 (big)", "xa|b"].iter().any(|name| filter.is_match(name)));
}
