#!/usr/bin/env bash
# The steps of action.yml. It keeps to bash 3.2, which macOS runners have.
#
# The steps share the folder ACTION_WORK. Its results/ is also a shard's artifact, and holds
# PART.json (the report), PART.code (the exit code), PART.errors (why there is no verdict) and
# PART.fail-on (the verdicts that also fail).
set -euo pipefail
shopt -s nullglob
# shellcheck source-path=SCRIPTDIR source=common.sh
source "$GITHUB_ACTION_PATH/common.sh"

# These differ from job to job, and iron builds the base again when a build's variables change.
# shellcheck disable=SC2163
export -n "${!ACTION_@}" "${!INPUT_@}"

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }
own_file() { printf '%s/results/%s.%s' "$ACTION_WORK" "$(<"$ACTION_WORK/part")" "$1"; }
has_ended() { [[ -e $(own_file code) ]]; }
is_key() { [[ $INPUT_COMMENT_KEY =~ ^[A-Za-z0-9_.-]{1,64}$ ]]; }

# Ends this step and skips those that would measure. The last step reports the cause.
give_up() {
    printf 'error: %s\n' "$*" | tee -a "$(own_file errors)" >&2
    echo 2 >"$(own_file code)"
    exit 0
}

# Runs a command whose output the runner must not take for workflow commands.
quoted() {
    local token="iron-$RANDOM$RANDOM$RANDOM$RANDOM" code=0
    echo "::stop-commands::$token"
    "$@" 2>&1 || code=$?
    echo "::$token::"
    return "$code"
}

# usage: run_iron REPORT ARGUMENT...
run_iron() {
    local report=$1
    shift
    "$ACTION_IRON" "$@" 2>&1 >"$report" | tee "$ACTION_WORK/log"
}

keep_errors() { own_errors "$ACTION_WORK/log" >>"$(own_file errors)"; }

# GitHub files a cache under the ref of the run. A pull request's own ref is private to it, but
# events such as pull_request_target run its code under the base branch's, which every run reads.
may_save_cache() {
    case $GITHUB_EVENT_NAME in
        pull_request) [[ $GITHUB_REF == refs/pull/* ]] ;;
        push | schedule) [[ $(git -C "$GITHUB_WORKSPACE" rev-parse HEAD) == "$GITHUB_SHA" ]] ;;
        *) false ;;
    esac
}

enter_project() {
    cd -- "$INPUT_WORKING_DIRECTORY" ||
        give_up "there is no folder $INPUT_WORKING_DIRECTORY; check the input working-directory"
}

step_prepare() {
    ACTION_WORK=$(mktemp -d "$RUNNER_TEMP/iron.XXXXXX")
    mkdir "$ACTION_WORK/results"
    echo whole >"$ACTION_WORK/part"
    output work "$ACTION_WORK"

    is_key || give_up "comment-key takes up to 64 letters, digits, dots, hyphens and underscores"
    if [[ $INPUT_SHARD ]]; then
        [[ $INPUT_SHARD =~ ^([0-9]+)/[0-9]+$ ]] || give_up "write the input shard as I/N, such as 2/4"
        echo "shard-${BASH_REMATCH[1]}" >"$ACTION_WORK/part"
        output artifact "iron-$INPUT_COMMENT_KEY-shard-${BASH_REMATCH[1]}"
        [[ $INPUT_MERGE != true ]] || give_up "a job takes shard or merge, not both"
    fi
    local value
    for value in "$INPUT_STRICT" "$INPUT_MERGE" "${INPUT_COMMENT/#changes/true}" "$INPUT_CACHE"; do
        [[ $value =~ ^(true|false)$ ]] ||
            give_up "strict, merge, comment and cache take true or false, not '$value'"
    done
    find_iron
}

find_iron() {
    local version checkout="$GITHUB_ACTION_PATH/../../.."
    if command -v iron >/dev/null; then
        output iron "$(command -v iron)"
        return
    elif [[ $INPUT_SOURCE ]]; then
        version=$(source_commit "$INPUT_SOURCE" "$INPUT_SOURCE_REF") || version=
        [[ $version ]] ||
            give_up "cannot find ${INPUT_SOURCE_REF:-HEAD} in iron's repository; check source and source-ref"
        output commit "$version"
        output archive "$(release_url "$INPUT_SOURCE" "$version")"
    elif grep -qsx 'name = "iron-cli"' "$checkout/crates/iron-cli/Cargo.toml"; then
        # An action is downloaded without its history, so its files stand in for the commit.
        version=$(cd "$checkout" && find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort |
            tr '\n' '\0' | xargs -0 git hash-object | git hash-object --stdin)
        if [[ $ACTION_REPOSITORY && $ACTION_REF == v[0-9]* ]]; then
            output archive "$(archive_url "$GITHUB_SERVER_URL/$ACTION_REPOSITORY" "$ACTION_REF")"
        fi
    else
        give_up "iron is not on the PATH. Set the repository variable IRON_SOURCE, or the input" \
            "source, to the git URL of iron's repository, or install iron in an earlier step"
    fi
    # A binary may need the C library of the image that it was built on.
    local key="iron-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-$version"
    output cache-key "$key"
    output iron "$RUNNER_TEMP/$key/bin/iron"
}

step_install() {
    if has_ended; then return; fi
    # A binary from the cache was built from source, so a pinned digest does not describe it.
    if [[ -x $ACTION_IRON && -z $INPUT_SHA256 ]]; then return; fi
    rm -f "$ACTION_IRON"
    install_release "$ACTION_IRON" "$ACTION_ARCHIVE" "$INPUT_SHA256" "$ACTION_WORK"
    if [[ -x $ACTION_IRON ]]; then return; fi

    local from=(--git "$INPUT_SOURCE" --rev "$ACTION_COMMIT" iron-cli) folder=$ACTION_WORK
    [[ $INPUT_SOURCE ]] || from=(--path crates/iron-cli) folder="$GITHUB_ACTION_PATH/../../.."
    build_iron "$ACTION_IRON" "$ACTION_WORK" "$folder" "${from[@]}"
    if may_save_cache; then output save true; fi
}

step_fetch() {
    if has_ended; then return; fi
    enter_project
    git rev-parse --quiet --verify HEAD >/dev/null ||
        give_up "there is no git checkout here; run actions/checkout first"
    lend_token_to_git
    # In a merge queue, the base is the commit of the entry ahead, which is on no branch yet.
    if [[ $INPUT_BASE =~ ^[0-9a-f]{40,64}$ ]]; then
        quoted fetch_history "$INPUT_BASE" || give_up "cannot fetch the history that leads to $INPUT_BASE"
        printf %s "$INPUT_BASE" >"$ACTION_WORK/base"
        return
    fi
    local branch=${INPUT_BASE#refs/heads/}
    git check-ref-format "refs/heads/$branch" || give_up "name a branch in the input base"
    local base="refs/remotes/origin/$branch"
    quoted fetch_history "$base" "+refs/heads/$branch:$base" ||
        give_up "cannot fetch the branch $branch from origin; check the input base, and that" \
            "the job has the permission contents: read"
    printf 'origin/%s' "$branch" >"$ACTION_WORK/base"
}

# For this step only, and only where the checkout kept no credentials of its own.
lend_token_to_git() {
    local key="http.$GITHUB_SERVER_URL/.extraheader" slot=${GIT_CONFIG_COUNT:-0} secret
    if [[ -z $INPUT_TOKEN ]] || git config --get "$key" >/dev/null; then return; fi
    secret=$(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64 | tr -d '\n')
    echo "::add-mask::$secret"
    export "GIT_CONFIG_KEY_$slot=$key" "GIT_CONFIG_VALUE_$slot=Authorization: Basic $secret"
    export GIT_CONFIG_COUNT=$((slot + 1))
}

# Names the cache of the base's build. An older entry with the same prefix saves most of a build.
step_locate() {
    if has_ended || [[ $INPUT_CACHE != true || ${IRON_CACHE_DIR:-} ]]; then return; fi
    enter_project
    local commit setting prefix
    commit=$(git merge-base HEAD "$(<"$ACTION_WORK/base")") || return 0
    # A build may be tuned to its chip and linked against its image, which no build tool notices.
    setting=$({
        "$ACTION_IRON" device --json | grep '"slug"' || true
        printf '%s\n' "${ImageOS:-}" "${ImageVersion:-}" "$PWD" "$INPUT_COMMENT_KEY" "$INPUT_SHARD"
    } | git hash-object --stdin)
    prefix="iron-base-$RUNNER_OS-$RUNNER_ARCH-$setting-"
    output prefix "$prefix"
    output key "$prefix$commit-$(git rev-parse --quiet --verify HEAD:./iron.toml || true)"
    output folder "$RUNNER_TEMP/iron-base-${setting:0:12}"
}

step_measure() {
    if has_ended; then return; fi
    enter_project
    # Always --strict, so that a job that informs says what a job that gates would.
    local args=(--strict --report json) code=0
    args+=("--baseline-ref=$(<"$ACTION_WORK/base")")
    [[ -z $INPUT_BUDGET ]] || args+=("--budget=$INPUT_BUDGET")
    [[ -z $INPUT_SHARD ]] || args+=("--shard=$INPUT_SHARD")
    split_arguments "$INPUT_ARGS" "$ACTION_WORK" ||
        give_up "the input args has a quote that is not closed"
    fail_on_list >"$(own_file fail-on)"
    # With no room to spare, iron drops every checkout but those that this job uses.
    [[ -z $ACTION_CACHE ]] || export IRON_CACHE_DIR=$ACTION_CACHE IRON_CACHE_GIB=0

    quoted run_iron "$(own_file json)" bench "${args[@]}" ${words[@]+"${words[@]}"} || code=$?
    ((code < 2)) || keep_errors
    [[ -s $(own_file json) ]] || rm -f "$(own_file json)"
    echo "$code" >"$(own_file code)"
    if ((code < 2)) && [[ -d $ACTION_CACHE && $ACTION_CACHE_HIT != true ]] && may_save_cache; then
        output save true
    fi
}

step_publish() {
    [[ $INPUT_STRICT != false ]] || trap 'exit 0' EXIT
    local results="$ACTION_WORK/results" code=0 verdict=0 file
    local reports=("$results"/*.json) markdown="$ACTION_WORK/report.md" body="$ACTION_WORK/body.md"

    for file in "$results"/*.code; do code=$(($(<"$file") > code ? $(<"$file") : code)); done
    if [[ $INPUT_SHARD ]]; then
        has_ended || code=2
    elif ((${#reports[@]})) && [[ $ACTION_IRON ]]; then
        quoted run_iron "$markdown" merge --strict --report markdown "${reports[@]}" || verdict=$?
        ((verdict < 2)) || keep_errors
        if "$ACTION_IRON" merge --report json "${reports[@]}" >"$ACTION_WORK/report.json" 2>/dev/null; then
            output report "$ACTION_WORK/report.json"
            write_junit
        else
            # The Markdown is then only the error, which has been kept from the log.
            rm -f "$markdown"
        fi
    elif ((code < 2)); then
        echo "error: no report was made, or no shard was uploaded with this comment-key" \
            >>"$(own_file errors)"
        code=2
    fi
    code=$((verdict > code ? verdict : code))
    code=$((code > 2 ? 2 : code))
    output exit-code "$code"

    summarise "$code" "$verdict" "$markdown" >"$body"
    cat "$body" >>"$GITHUB_STEP_SUMMARY"
    if [[ $INPUT_COMMENT != false && $ACTION_PULL_REQUEST && -z $INPUT_SHARD ]] && is_key; then
        local may_begin=true
        [[ $INPUT_COMMENT != changes ]] || has_news "$code" "$ACTION_WORK/report.json" || may_begin=false
        comment "$body" "$may_begin" || echo "::warning title=iron::The comment was not written; the report is" \
            "in the job summary. A comment needs gh and the permission pull-requests: write," \
            "which a pull request from a fork does not get."
    fi

    local level=error
    [[ $INPUT_STRICT != false ]] || level=warning
    case $code in
        1) echo "::$level title=iron::The benchmarks fail the gate; see the job summary." ;;
        2) echo "::$level title=iron::No verdict, because of an error; see the job summary." ;;
    esac
    exit "$code"
}

write_junit() {
    local junit="$ACTION_WORK/junit.xml" fail_on
    fail_on=$(cat /dev/null "$ACTION_WORK"/results/*.fail-on | xargs | tr ' ' ,)
    # It exits with the verdict, which is known already.
    "$ACTION_IRON" merge --report junit ${fail_on:+"--fail-on=$fail_on"} "$ACTION_WORK/report.json" \
        >"$junit" 2>/dev/null || true
    [[ ! -s $junit ]] || output junit "$junit"
}

# usage: summarise EXIT_CODE EXIT_CODE_OF_THE_REPORT MARKDOWN
summarise() {
    local footer=iron
    if [[ $INPUT_SHARD ]] && (($1 < 2)); then
        printf 'Shard %s ended with exit code %s. The job that merges the shards has the report.\n' \
            "$INPUT_SHARD" "$1"
    else
        describe "$@" "$ACTION_WORK"/results/*.errors
    fi
    ! is_key || footer+=" · $INPUT_COMMENT_KEY"
    [[ $INPUT_STRICT != false ]] || footer+=" · informs only"
    printf '\n<sub>%s · %s · [log](%s)</sub>\n' "$footer" "${ACTION_HEAD:0:7}" \
        "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
}

# usage: comment MARKDOWN MAY_BEGIN
# An earlier comment is always updated, so that it cannot go on accusing a branch that was mended.
comment() {
    local -x GH_TOKEN=$INPUT_TOKEN GH_ENTERPRISE_TOKEN=$INPUT_TOKEN
    local -x MARKER="<!-- iron: $INPUT_COMMENT_KEY -->" AUTHOR
    local issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues" file="$ACTION_WORK/comment.md" ids
    { printf '%s\n\n' "$MARKER" && cat "$1"; } >"$file"

    # Anyone can write the marker, so the author counts too. REST's /user refuses an app's token.
    AUTHOR=$(gh api "$GITHUB_GRAPHQL_URL" -f query='{viewer{login}}' --jq .data.viewer.login) || return
    ids=$(gh api --paginate "$issues/$ACTION_PULL_REQUEST/comments?per_page=100" --jq '.[]
        | select(.user.login == env.AUTHOR or .user.login == env.AUTHOR + "[bot]")
        | select(.body // "" | startswith(env.MARKER)) | .id') || return
    if [[ $ids ]]; then
        gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" -F "body=@$file"
    elif [[ $2 == true ]]; then
        gh api --silent --method POST "$issues/$ACTION_PULL_REQUEST/comments" -F "body=@$file"
    fi
}

"step_$1"
