#!/usr/bin/env bash
# The job of template.yml. It measures once, reports in three forms, and exits with iron's code.
set -euo pipefail
# shellcheck source-path=SCRIPTDIR source=../github/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# GitLab keeps only caches and artifacts that are inside the project's folder.
readonly OWN="$CI_PROJECT_DIR/.iron-ci"
readonly TOOLS="$OWN/tools" REPORT="$OWN/report"

# Builds and benchmarks do not inherit the token.
token=${IRON_GITLAB_TOKEN:-}
export -n token
unset IRON_GITLAB_TOKEN

# Ends the job with an error, which the reports then quote.
give_up() {
    printf 'error: %s\n' "$*" | tee -a "$work/errors" >&2
    finish 2
}

find_iron() {
    local commit
    iron=$(command -v iron) && return
    [[ ${IRON_SOURCE:-} ]] ||
        give_up "iron is not on the PATH. Set the CI/CD variable IRON_SOURCE to the git URL of" \
            "iron's repository, or install iron in before_script"
    commit=$(source_commit "$IRON_SOURCE" "${IRON_SOURCE_REF:-}") || commit=
    [[ $commit ]] || give_up "cannot find ${IRON_SOURCE_REF:-HEAD} in iron's repository; check" \
        "IRON_SOURCE and IRON_SOURCE_REF"
    iron="$work/bin/iron"
    install_release "$iron" "$(release_url "$IRON_SOURCE" "$commit")" "${IRON_SHA256:-}" "$work"
    [[ ! -x $iron ]] || return 0

    # The cache may be from another image, on which the binary does not start.
    iron="$TOOLS/$commit/bin/iron"
    if "$iron" --version &>/dev/null; then return; fi
    rm -rf "$TOOLS"
    build_iron "$iron" "$work" "$work" --git "$IRON_SOURCE" --rev "$commit" iron-cli
}

# A merged-results pipeline or a merge train builds on the first of these commits, and any other
# merge request pipeline on the second. Both are ancestors of HEAD, so even a fork has them.
fetch_base() {
    local branch=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH} refspec=()
    base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
    if [[ -z $base ]]; then
        base="origin/$branch"
        refspec=("+refs/heads/$branch:refs/remotes/$base")
    fi
    fetch_history "$base" ${refspec[@]+"${refspec[@]}"} ||
        give_up "cannot fetch the history that leads to $base from origin"
}

# Moves the base's build out of the project, where its tools would find the project's own files. A build
# may be tuned to its chip, so it is dropped on another.
restore_base() {
    [[ -z ${IRON_CACHE_DIR:-} ]] || return 0
    local chip
    chip=$({ "$iron" device --json | grep '"slug"' || true; echo "${CI_JOB_IMAGE:-}"; } | git hash-object --stdin)
    export IRON_CACHE_DIR="$CI_PROJECT_DIR.iron" IRON_CACHE_GIB=0
    kept="$OWN/base/$chip"
    rm -rf "$IRON_CACHE_DIR"
    [[ ! -d $kept ]] || mv "$kept" "$IRON_CACHE_DIR"
    rm -rf "$OWN/base"
    mkdir -p "$OWN/base" "$IRON_CACHE_DIR"
}

measure() {
    local code=0 kept='' fail_on form
    split_arguments "${IRON_ARGS:-}" "$work" || give_up "IRON_ARGS has a quote that is not closed"
    restore_base
    "$iron" bench --strict --report json "--baseline-ref=$base" ${words[@]+"${words[@]}"} \
        2>&1 >"$work/report.json" | tee "$work/log" || code=$?
    [[ -z $kept ]] || mv "$IRON_CACHE_DIR" "$kept" || true
    ((code < 2)) || own_errors "$work/log" >>"$work/errors"
    if [[ -s $work/report.json ]]; then
        mv "$work/report.json" "$REPORT/report.json"
        fail_on=$(fail_on_list)
        # These exit with the verdict, which is known already.
        for form in junit:junit.xml markdown:report.md; do
            "$iron" merge --report "${form%:*}" ${fail_on:+"--fail-on=$fail_on"} \
                "$REPORT/report.json" >"$REPORT/${form#*:}" 2>/dev/null || true
        done
        "$iron" merge "$REPORT/report.json" 2>/dev/null || true
    fi
    finish $((code > 2 ? 2 : code))
}

# usage: finish EXIT_CODE
finish() {
    local verdict=0
    if (($1 > 0)) && ! grep -qsE '<(failure|error) ' "$REPORT/junit.xml"; then
        junit_error >"$REPORT/junit.xml"
    fi
    if [[ -s $REPORT/report.json ]]; then
        "$iron" merge --strict "$REPORT/report.json" &>/dev/null || verdict=$?
    fi
    {
        describe "$1" "$verdict" "$REPORT/report.md" "$work/errors"
        printf '\n<sub>iron · %s · [log](%s)</sub>\n' \
            "$(printf %.8s "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}")" "$CI_JOB_URL"
    } >"$work/body.md"
    cp "$work/body.md" "$REPORT/report.md"

    if [[ -z $token || -z ${CI_MERGE_REQUEST_IID:-} ]]; then
        echo "No note was written, since that takes a merge request and IRON_GITLAB_TOKEN."
    elif ! write_note "$1"; then
        echo "warning: the note was not written; the report is in the job's artifacts. A note" \
            "needs curl, jq, and a token with the api scope in IRON_GITLAB_TOKEN." >&2
    fi
    exit "$1"
}

# Stands in for a report that is absent or shows no failure, so that the widget is not green.
junit_error() {
    local message="iron did not pass. The log of the job says why."
    printf '%s\n' '<testsuites><testsuite name="iron" tests="1" failures="0" errors="1">' \
        "<testcase classname=\"iron\" name=\"gate\"><error message=\"$message\">$message</error>" \
        '</testcase></testsuite></testsuites>'
}

# usage: api PATH CURL_ARGUMENT...
# The token goes through standard input, since anyone on the runner can read a command line.
api() {
    curl --silent --show-error --fail --max-time 60 --header @- \
        ${CI_SERVER_TLS_CA_FILE:+--cacert "$CI_SERVER_TLS_CA_FILE"} \
        "$CI_API_V4_URL/$1" "${@:2}" <<<"PRIVATE-TOKEN: $token"
}

# usage: write_note EXIT_CODE
write_note() {
    local marker="<!-- iron: $CI_JOB_NAME_SLUG -->" method=POST page author listed id
    # In a fork's pipeline, CI_PROJECT_ID is the fork, which does not hold the merge request.
    local notes="projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
    # GitLab runs a line that starts with a slash, such as /merge, as a quick action.
    { printf '%s\n\n' "$marker" && sed 's|^/|\&#47;|' "$work/body.md"; } |
        jq --raw-input --slurp '{body: .}' >"$work/note.json" || return

    # Anyone can write the marker, so the author counts too.
    author=$(api user | jq --exit-status .id) || return
    for ((page = 1; ; page++)); do
        listed=$(api "$notes?sort=asc&per_page=100&page=$page") || return
        id=$(jq --argjson author "$author" --arg marker "$marker" 'first(.[]
            | select(.author.id == $author and (.body | startswith($marker))) | .id)' \
            <<<"$listed") || return
        if [[ $id || $(jq length <<<"$listed") -eq 0 ]]; then break; fi
    done
    # An earlier note is always updated, so that it cannot go on accusing a branch that was mended.
    [[ $id || ${IRON_NOTE:-} != changes ]] || has_news "$1" "$REPORT/report.json" || return 0
    [[ -z $id ]] || method=PUT notes+="/$id"
    api "$notes" --request "$method" --header 'Content-Type: application/json' \
        --data-binary "@$work/note.json" >/dev/null
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
touch "$work/errors"
rm -rf "$REPORT"
mkdir -p "$REPORT"
# The folder ignores itself, so that the tree stays clean.
echo '*' >"$OWN/.gitignore"

cd -- "$CI_PROJECT_DIR/${IRON_WORKING_DIRECTORY:-.}" ||
    give_up "there is no folder $IRON_WORKING_DIRECTORY; check IRON_WORKING_DIRECTORY"
find_iron
fetch_base
measure
