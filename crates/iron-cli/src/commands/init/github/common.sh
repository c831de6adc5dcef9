# The functions that iron's scripts for GitHub and GitLab share. The script that reads this file
# defines give_up, which reports an error and exits. It keeps to bash 3.2, which macOS runners have.
# shellcheck shell=bash

# These fit in what iron's report leaves of a comment's 65,536 characters.
readonly MOST_ERROR_LINES=10 MOST_ERROR_WIDTH=400

# usage: source_commit GIT_URL REF
source_commit() {
    local names=(HEAD)
    if [[ $2 =~ ^[0-9a-f]{40}$ ]]; then
        echo "$2"
        return
    fi
    # An annotated tag is listed twice, with its commit last.
    [[ -z $2 ]] || names=("refs/heads/$2" "refs/tags/$2" "refs/tags/$2^{}")
    git ls-remote -- "$1" "${names[@]}" |
        awk '$2 !~ /^refs\/remotes\// { commit = $1 } END { print commit }'
}

# usage: release_url GIT_URL COMMIT
# Prints where this machine's archive would be, or nothing if no release is tagged at the commit.
release_url() {
    local tag
    tag=$(git ls-remote --tags -- "$1" 'v[0-9]*' | awk -v commit="$2" \
        '$1 == commit { tag = $2 } END { gsub(/^refs\/tags\/|\^[{][}]$/, "", tag); print tag }')
    [[ -z $tag ]] || archive_url "$1" "$tag"
}

# usage: archive_url GIT_URL TAG
# The archive's name is the one that `cargo xtask dist` gives it.
archive_url() {
    local repository=${1%/} chip system
    chip=$(uname -m) system=$(uname -s | tr '[:upper:]' '[:lower:]')
    printf '%s/releases/download/%s/iron-%s-%s-%s.tar.gz' "${repository%.git}" "$2" "${2#v}" \
        "${chip/arm64/aarch64}" "${system/darwin/macos}"
}

download() {
    curl --silent --show-error --fail --location --retry 2 --max-time 300 \
        --proto '=https,file' --proto-redir '=https' --output "$2" --url "$1"
}

sha256() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }

# usage: install_release BINARY ARCHIVE_URL PINNED_DIGEST SCRATCH_FOLDER
# Installs nothing where the release has no binary for this machine, so that the caller builds one.
# With a pinned digest that is an error, since nothing else is to be run.
install_release() {
    local expected=$3 archive="$4/iron.tar.gz" name=${2##*/} found
    if [[ $2 && -z $expected ]] && download "$2.sha256" "$archive.sha256"; then
        expected=$(awk '{ print $1; exit }' "$archive.sha256")
    fi
    if [[ $2 && $expected ]] && download "$2" "$archive"; then
        found=$(sha256 <"$archive")
        [[ ${found%% *} == "$(tr A-F a-f <<<"${expected#sha256:}")" ]] ||
            give_up "$name has the SHA-256 digest ${found%% *}, which is not the expected one," \
                "so it was not installed"
        name="${name%.tar.gz}/iron"
        # The binary may need a newer C library than this machine has.
        if tar -xzf "$archive" -C "$4" "$name" && "$4/$name" --version; then
            mkdir -p "${1%/*}"
            mv "$4/$name" "$1"
            return
        fi
    fi
    [[ -z $3 ]] ||
        give_up "a digest of iron is pinned, but no release has a binary for this commit and machine"
    echo "No release has a binary of iron for this commit and machine."
}

# usage: build_iron BINARY SCRATCH_FOLDER FOLDER CARGO_ARGUMENT...
# FOLDER is away from the project, whose rust-toolchain.toml and cargo settings are not for iron.
build_iron() {
    command -v cargo >/dev/null ||
        give_up "installing iron needs cargo; set up Rust, or install iron, in an earlier step"
    (cd "$3" && cargo install --locked --root "${1%/bin/iron}" --target-dir "$2/build" "${@:4}") ||
        give_up "cargo could not install iron"
    rm -rf "$2/build"
}

# usage: fetch_history BASE [REFSPEC]
# Deepens a shallow clone until it has every commit since the merge-base of HEAD and BASE.
fetch_history() {
    local fetch=(git fetch --quiet --no-tags --no-recurse-submodules origin "${@:2}") more depth
    if [[ $(git rev-parse --is-shallow-repository) == false ]]; then
        (($# == 1)) || "${fetch[@]}"
        return
    fi
    for more in 10 100 1000; do
        depth=$(($(git rev-list --count HEAD) + more))
        "${fetch[@]}" "$(git rev-parse HEAD)" --depth "$depth" || break
        if has_history_since "$1"; then return; fi
    done
    [[ $(git rev-parse --is-shallow-repository) == false ]] || fetch+=(--unshallow)
    (($# > 1)) || fetch+=("$(git rev-parse HEAD)")
    "${fetch[@]}"
}

# A history that is cut off above the common commit could hide a nearer one, or a commit's trailer.
has_history_since() {
    local common shallow
    common=$(git merge-base HEAD "$1" 2>/dev/null) || return
    shallow=$(git rev-parse --git-path shallow)
    [[ ! -s $shallow ]] || ! git rev-list HEAD "$1" "^$common" | grep -Fxf "$shallow" >/dev/null
}

# usage: split_arguments TEXT SCRATCH_FOLDER
# Sets the array `words`. Quotes group words, and nothing is expanded.
split_arguments() {
    local word
    words=()
    [[ $1 == *[![:space:]]* ]] || return 0
    printf '%s\n' "$1" | xargs printf '%s\0' >"$2/words" || return
    while IFS= read -rd '' word; do words+=("$word"); done <"$2/words"
}

# Prints what --fail-on names among `words`, since a JSON report does not record it.
fail_on_list() {
    local word previous='' list=''
    for word in ${words[@]+"${words[@]}"}; do
        if [[ $previous == --fail-on || $word == --fail-on=* ]]; then list+=",${word#*=}"; fi
        previous=$word
    done
    echo "${list#,}"
}

# Prints only iron's own lines of a log, since secrets are hidden in a log but not in a comment.
own_errors() { grep -aE '^(error|hint): ' "$1" || true; }

# usage: has_news EXIT_CODE JSON_REPORT
has_news() {
    (($1 > 0)) || grep -qE '"gate": ?"undecided"|"verdict": ?"(regression|improvement|missing|new)"' "$2"
}

# usage: describe EXIT_CODE EXIT_CODE_OF_THE_REPORT MARKDOWN ERROR_FILE...
describe() {
    if (($1 == 2)); then
        printf '**Error: iron reached no verdict.** This is not a pass. The log has the details.\n\n'
        # Indented text is code, which can neither end its block nor mention anyone.
        cat /dev/null "${@:4}" | tr -d '\000-\011\013-\037\177' |
            awk -v most="$MOST_ERROR_LINES" -v width="$MOST_ERROR_WIDTH" \
                '!seen[$0]++ && n++ < most { print "    " substr($0, 1, width) }'
    elif (($1 > $2)); then
        printf '**Fail: a benchmark failed, or a row has a verdict that --fail-on names.**\n'
    fi
    if [[ -s $3 ]] && (($1 == 2 || $1 > $2)); then
        printf '\n<details><summary>The rows that were judged</summary>\n\n%s\n\n</details>\n' "$(<"$3")"
    elif [[ -s $3 ]]; then
        cat "$3"
    fi
}
