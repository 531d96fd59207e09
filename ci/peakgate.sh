#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage: ci/peakgate.sh STEP [CMAKE OPTION...]

One step of a performance gate, run from the root of your repository. Text comes in through
variables alone, so that no branch name or reason is ever read as shell.

  install   installs PERF_PACKAGE (or PERF_DEB), the path or https URL of peakgate's .tar.gz, .whl
            or .deb, checked against PERF_PACKAGE_SHA256 if that is set; and PERF_APT_PACKAGES
  history   fetches what a shallow clone lacks, the branch PERF_TARGET_BRANCH, and the trend
  build     configures PERF_SOURCE_DIR (default: .) with the options given and those in
            PERF_CMAKE_OPTIONS, one a line; and builds with -g
  gate      runs the perf tests; against PERF_TARGET_BRANCH or PEAKGATE_BASE if one is set
  summary   prints the report, and writes it to perf-report/ as Markdown, HTML and JUnit
  comment   on GitHub, keeps that report in one comment on pull request PERF_PULL_REQUEST, using
            PERF_TOKEN; each PERF_NAME has its own comment, and PERF_COMMIT is named in it
  trend     on the main branch, adds the gate's results to the trend, as those of the job
            PERF_NAME, and pushes it to PERF_REMOTE (default: origin)
  improved  on the main branch, records what the gate found faster, and pushes it to PERF_BRANCH
  cache     prints a line that changes when the cache is worth saving again
  accept    records HEAD with PERF_REASON, and pushes the record to PERF_BRANCH of PERF_REMOTE;
            PERF_TESTS, a GoogleTest filter, picks some tests; with PERF_TARGET_BRANCH, only what
            is slower than that branch is recorded

All steps build in PERF_BUILD_DIR. The default is build, or build-perf if git tracks files there.
If the peakgate.json in PERF_SOURCE_DIR lists "suites", CMake is not used: that file says how and
where to build, and `gate` and `accept` do so.

Exit status: 0 fine; 1 a perf test failed (gate, accept); 2 an error.
TEXT
}

say() {
  printf 'ci/peakgate.sh: %s\n' "$1" >&2
}

fail() {
  say "$1"
  exit 2
}

has() {
  command -v "$1" >/dev/null
}

check_branch() {
  git check-ref-format "refs/heads/$2" || fail "$1 must name a branch, but is '$2'"
}

# Prints what follows the key $1 of the project's peakgate.json, or fails. The file may have
# comments, and a runner need not have jq.
after_key() {
  [[ -f $source_dir/peakgate.json ]] && tr -d '\0\r' <"$source_dir/peakgate.json" |
    LC_ALL=C sed -E 's#^(("([^"\\]|\\.)*"|[^"/]|/[^/"])*)//.*#\1#' | tr '\n' ' ' |
    LC_ALL=C sed -E 's#("([^"\\]|\\.)*")|/\*([^*]|\*+[^*/])*\*+/#\1#g' |
    LC_ALL=C sed -nE "s/.*[{,]\s*\"$1\"\s*:\s*/=/p" | LC_ALL=C grep -a =
}

lists_suites() {
  after_key suites >/dev/null
}

# Some projects keep sources or a script under that name. A placeholder file does not count.
default_build_dir() {
  local tracked listed
  if lists_suites; then
    listed=$(after_key build_dir | cut -d '"' -f 2) || listed=build
    [[ $listed == /* ]] || listed=$source_dir/$listed
    echo "${listed#./}"
    return
  fi
  tracked=$(git ls-files -- build ':!build/.gitignore' ':!build/.gitkeep' 2>/dev/null) || true
  if [[ -n $tracked ]]; then echo build-perf; else echo build; fi
}

make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf -- "$scratch"' EXIT
}

# A project that builds peakgate itself uses its own tool.
tool() {
  local own=''
  lists_suites || own=$(find "$(realpath -- "$build_dir")" -type f -path '*/bin/peakgate' -print -quit)
  "${own:-peakgate}" "$@" --build-dir "$build_dir"
}

# The first argument says what needs the packages.
apt_install() {
  has apt-get || fail "$1 needs apt-get, which this runner does not have"
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  (($(id -u) == 0)) || as_root=(sudo "${as_root[@]}")
  [[ -n ${apt_updated-} ]] || "${as_root[@]}" apt-get update -qq ||
    fail "$1 needs apt-get update, as root or through sudo, and that failed"
  apt_updated=1
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends -- "${@:2}" ||
    fail "apt-get could not install the packages for $1"
}

# Copies the package that variable $1 names to the file $2. A URL may hold a token, so no message
# shows it.
fetch_package() {
  local source=${!1} wanted=${PERF_PACKAGE_SHA256-} sum
  if [[ $source == https://* ]]; then
    has curl || apt_install "the download of $1" ca-certificates curl
    curl --fail --silent --show-error --location --proto-redir =https --retry 3 \
      --output "$2" --url "$source" || fail "$1 could not be downloaded"
  elif [[ $source == *://* ]]; then
    fail "$1 must be a path or an https URL, but starts with ${source%%://*}://"
  else
    [[ -f $source ]] || fail "$1 is '$source', but there is no such file"
    cp -- "$source" "$2"
  fi
  [[ -n $wanted ]] || return 0
  sum=$(sha256sum <"$2")
  [[ ${sum%% *} == "${wanted,,}" ]] ||
    fail "the SHA-256 of $1 is ${sum%% *}, but PERF_PACKAGE_SHA256 is '$wanted'"
}

unpack_archive() {
  mkdir -- "$scratch/unpacked"
  tar --extract --gzip --no-same-owner --strip-components=1 --directory "$scratch/unpacked" \
    --file "$2" || fail "$1 is neither a .deb nor a wheel nor a whole .tar.gz archive"
}

# Not with pip, which a runner may lack, and which may refuse to change the system's Python.
unpack_wheel() {
  has python3 || apt_install "the wheel in $1" python3
  python3 -I -m zipfile --extract "$2" "$scratch/wheel" || fail "$1 is not a whole wheel"
  local data=("$scratch"/wheel/peakgate-*.data)
  [[ -f ${data[0]}/scripts/peakgate ]] || fail "$1 is not a wheel of peakgate"
  mv -- "${data[0]}/data" "$scratch/unpacked"
  mv -- "${data[0]}/scripts" "$scratch/unpacked/bin"
  chmod +x -- "$scratch"/unpacked/bin/*
}

install_unpacked() {
  [[ -f $scratch/unpacked/bin/peakgate ]] || fail "the archive in $1 holds no bin/peakgate"
  mkdir -p -- "${install_dir%/*}" || fail "cannot unpack $1; set XDG_DATA_HOME to a writable folder"
  mv -- "$scratch/unpacked" "$install_dir"
  "$install_dir/bin/peakgate" --version ||
    fail "the peakgate in $1 does not run on this $(uname -m) runner"
  [[ -z ${GITHUB_PATH-} ]] || echo "$install_dir/bin" >>"$GITHUB_PATH"
}

step_install() {
  local setting=PERF_PACKAGE names
  [[ -n ${PERF_PACKAGE-} ]] || setting=PERF_DEB
  # A runner that keeps its home folder still has the last job's.
  rm -rf -- "$install_dir"
  read -rd '' -a names <<<"${PERF_APT_PACKAGES-}" || true
  ((${#names[@]} == 0)) || apt_install PERF_APT_PACKAGES "${names[@]}"
  if [[ -z ${!setting-} ]]; then
    has peakgate || say "PERF_PACKAGE is empty and peakgate is not on PATH: CMake must supply it"
    return 0
  fi
  make_scratch
  fetch_package "$setting" "$scratch/package"
  # By its content, since a URL need not end in the file's name.
  case $(head -c 7 "$scratch/package" | tr -d '\0') in
    '!<arch>')
      mv -- "$scratch/package" "$scratch/peakgate.deb"
      apt_install "$setting" "$scratch/peakgate.deb"
      return
      ;;
    PK*) unpack_wheel "$setting" "$scratch/package" ;;
    *) unpack_archive "$setting" "$scratch/package" ;;
  esac
  install_unpacked "$setting"
}

# Runs a command that fetches or pushes. On GitHub it gets the token that the checkout did not keep,
# through variables, since any user can read a command line.
with_token() {
  if [[ -z ${PERF_TOKEN-} || -z ${GITHUB_SERVER_URL-} ]] ||
    git config --get-urlmatch http.extraheader "$GITHUB_SERVER_URL/" >/dev/null; then
    "$@"
    return
  fi
  (
    local index=${GIT_CONFIG_COUNT:-0} login
    login=$(printf 'x-access-token:%s' "$PERF_TOKEN" | base64 --wrap=0)
    export GIT_CONFIG_COUNT=$((index + 1)) \
      "GIT_CONFIG_KEY_$index=http.$GITHUB_SERVER_URL/.extraheader" \
      "GIT_CONFIG_VALUE_$index=Authorization: basic $login"
    "$@"
  )
}

step_history() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    with_token git fetch --quiet --unshallow origin
  fi
  # A pattern, since there may be none yet. Not by force, since a runner may have unpushed notes.
  with_token git fetch --quiet origin 'refs/notes/peakgate*:refs/notes/peakgate*' ||
    say "the trend was not fetched, so the report may lack its latest runs"
  [[ -n $target ]] || return 0
  check_branch PERF_TARGET_BRANCH "$target"
  with_token git fetch --quiet origin "+refs/heads/$target:refs/remotes/origin/$target"
}

step_build() {
  local options=() line
  while read -r line; do
    [[ -z $line ]] || options+=("$line")
  done <<<"${PERF_CMAKE_OPTIONS-}"
  options+=("$@")
  if lists_suites; then
    ((${#options[@]} == 0)) || fail "peakgate.json lists the suites, so CMake options have no effect"
    has peakgate || fail "peakgate is not on PATH; set PERF_PACKAGE for the step install"
    say "peakgate.json lists the suites, so the steps gate and accept build them"
    return
  fi
  # An -S among the options outranks ours.
  [[ -f $source_dir/CMakeLists.txt || " ${options[*]}" == *' -S'* ]] ||
    fail "'$source_dir' has no CMakeLists.txt; set PERF_SOURCE_DIR to the folder that has it, \
or list the \"suites\" in peakgate.json"
  # With -g, a failure names its source lines. It comes first, so that your own -g0 outranks it.
  local i
  for i in "${!options[@]}"; do
    [[ ! ${options[i]} =~ ^(-DCMAKE_(C|CXX)_FLAGS(:STRING)?=)(.*)$ ]] ||
      options[i]="${BASH_REMATCH[1]}-g ${BASH_REMATCH[4]}"
  done
  CFLAGS="-g${CFLAGS:+ $CFLAGS}" CXXFLAGS="-g${CXXFLAGS:+ $CXXFLAGS}" \
    cmake -S "$source_dir" -B "$build_dir" -DCMAKE_BUILD_TYPE=Release "${options[@]}"
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

step_gate() {
  [[ -z $target ]] || export PEAKGATE_BASE=refs/remotes/origin/$target
  # A runner that keeps its workspace still has the last job's.
  rm -rf -- "$build_dir/peakgate/results"
  if lists_suites; then
    tool run || exit $(($? == 1 ? 1 : 2))
    return
  fi
  ctest --test-dir "$build_dir" -L '^perf$' --no-tests=error --output-on-failure && return
  [[ -d $build_dir/peakgate/results ]] || fail "no perf test ran in $build_dir"
  exit 1
}

# A failed result is the gate's to report, so only an error fails this.
report() {
  tool report "$@" || (($? == 1))
}

step_summary() {
  rm -rf perf-report
  mkdir perf-report
  report --format text
  report --format markdown --output perf-report/report.md --no-annotations
  report --format html --output perf-report/report.html
  report --format junit --output perf-report/junit.xml
  [[ -z ${GITHUB_STEP_SUMMARY-} ]] || cat perf-report/report.md >>"$GITHUB_STEP_SUMMARY"
}

# Takes a method, a path and options for curl. Sets `http_status`, and leaves the body in
# $scratch/reply. The token goes through a pipe, since any user can read a command line.
ask_github() {
  http_status=$(printf 'Authorization: Bearer %s\n' "$PERF_TOKEN" |
    curl --silent --show-error --max-time 60 --request "$1" --header @- \
      --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' \
      --output "$scratch/reply" --write-out '%{http_code}' "${@:3}" \
      --url "$GITHUB_API_URL/$2") || fail "GitHub did not answer at GITHUB_API_URL"
}

# A fork's pull request gets a read-only token, and that must not fail its job.
require_success() {
  [[ $http_status != 2?? ]] || return 0
  local answer
  answer="HTTP $http_status $(jq '.message' "$scratch/reply" 2>/dev/null || true)"
  [[ $http_status == 40[34] ]] || fail "GitHub refused the comment: $answer"
  say "no comment was posted: $answer. The token needs 'pull-requests: write', which a fork's \
pull request does not get. The report is in the job's summary."
  exit 0
}

# Sets `comment_id` to that of our comment that starts with $2, if the list at $1 has one. Anyone can
# paste the marker, so the author counts too. A job's own token is no user, and posts as a bot.
find_comment() {
  local login='' page
  ask_github GET user
  [[ $http_status != 200 ]] || login=$(jq -r '.login' "$scratch/reply")
  for ((page = 1; ; page++)); do
    ask_github GET "$1?per_page=100&page=$page"
    require_success
    comment_id=$(jq -r --arg marker "$2" --arg login "$login" '
      map(select(if $login == "" then .user.type == "Bot" else .user.login == $login end)
          | select(.body // "" | startswith($marker)))
      | .[0].id // empty' "$scratch/reply")
    [[ -z $comment_id && $(jq length "$scratch/reply") == 100 ]] || return 0
  done
}

# Without a report it says so, or an earlier commit's pass would stay on show.
comment_text() {
  printf '%s\n\n' "$1"
  if [[ -s perf-report/report.md ]]; then
    cat perf-report/report.md
  else
    echo 'peakgate has no report for this commit: the job failed before the tests were judged.'
  fi
  # shellcheck disable=SC2016 # the backticks are Markdown
  printf '\n\n`%s` for %s ([log and artifacts](%s))\n' "$2" "${PERF_COMMIT:-$(git rev-parse HEAD)}" \
    "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
}

step_comment() {
  local name=${PERF_NAME:-perf-report} needed
  [[ -n ${PERF_PULL_REQUEST-} ]] || return 0
  [[ $PERF_PULL_REQUEST =~ ^[0-9]+$ ]] ||
    fail "PERF_PULL_REQUEST must be a number, but is '$PERF_PULL_REQUEST'"
  [[ $name =~ ^[A-Za-z0-9._-]{1,64}$ ]] ||
    fail "PERF_NAME must be at most 64 letters, digits, '.', '_' or '-', but is '$name'"
  for needed in PERF_TOKEN GITHUB_API_URL GITHUB_SERVER_URL GITHUB_REPOSITORY GITHUB_RUN_ID; do
    [[ -n ${!needed-} ]] || fail "set $needed to post a comment"
  done
  for needed in curl jq; do
    has "$needed" || fail "install $needed to post a comment"
  done
  make_scratch
  local marker="<!-- peakgate: $name -->" issues=repos/$GITHUB_REPOSITORY/issues
  comment_text "$marker" "$name" | jq --raw-input --slurp '{body: .}' >"$scratch/request"
  find_comment "$issues/$PERF_PULL_REQUEST/comments" "$marker"
  if [[ -n $comment_id ]]; then
    ask_github PATCH "$issues/comments/$comment_id" --data-binary "@$scratch/request"
  elif [[ -s perf-report/report.md ]]; then
    ask_github POST "$issues/$PERF_PULL_REQUEST/comments" --data-binary "@$scratch/request"
  fi
  require_success
}

# Sets `status`, which is 1 if a test failed, and `records` to the files to commit. They are found by
# HEAD's id in their path, since several settings may move their folder.
record() {
  make_scratch
  status=0
  tool record "$@" | tee "$scratch/output" || status=$?
  ((status <= 1)) || exit 2
  git ls-files -z --others --modified --exclude-standard -- \
    ":(glob)**/$(git rev-parse HEAD)/*.json" >"$scratch/records"
  mapfile -d '' records <"$scratch/records"
  ((${#records[@]} > 0)) || ! grep -aq '^Recorded ' "$scratch/output" ||
    fail "nothing was pushed: git ignores the folder of the records, or it is outside the repository"
}

# Takes the subject and the body.
commit_record() {
  git --literal-pathspecs add -- "${records[@]}"
  git -c "user.name=${PERF_AUTHOR:-peakgate}" -c "user.email=${PERF_EMAIL:-peakgate@localhost}" \
    --literal-pathspecs commit --quiet --message "$1" --message "$2" -- "${records[@]}"
}

push_record() {
  with_token git push --quiet -- "$remote" "HEAD:refs/heads/$PERF_BRANCH"
}

step_trend() {
  local name=${PERF_NAME-}
  [[ $name != perf-report ]] || name=''
  with_token tool trend add "--push=$remote" ${name:+"--name=$name"}
}

# A gain that is not pushed is not lost: the branch's next run finds it again.
step_improved() {
  check_branch PERF_BRANCH "${PERF_BRANCH-}"
  if ! grep -qrs '"verdict": "improved"' -- "$build_dir/peakgate/results"; then
    say "no test got faster"
    return
  fi
  local tip
  tip=$(with_token git ls-remote -- "$remote" "refs/heads/$PERF_BRANCH")
  if [[ $tip != *"$(git rev-parse HEAD)"* ]]; then
    say "$PERF_BRANCH has moved on, so its next run keeps the gain"
    return
  fi
  record --improved '--reason=a gain, kept by CI'
  ((${#records[@]} > 0)) || return 0
  commit_record 'Keep a performance gain' "Some tests got faster at $(git rev-parse HEAD)."
  push_record || say "the gain was not pushed: $PERF_BRANCH has moved on, or this job may not push"
  # Later steps are about the commit that was measured.
  git reset --quiet --keep HEAD^
}

step_cache() {
  local cache=${PEAKGATE_CACHE:-${XDG_CACHE_HOME:-${HOME-}/.cache}/peakgate} state
  state=$({ stat --format='%n %Y' -- "$cache"/{rebuilds,snapshots}/*/manifest 2>/dev/null || true; } |
    sha256sum)
  echo "state=${state%% *}"
}

step_accept() {
  [[ -n ${PERF_REASON-} ]] || fail "set PERF_REASON to why these timings are accepted"
  check_branch PERF_BRANCH "${PERF_BRANCH-}"
  # A branch accepts what it made slower, and not what its target has lost.
  if [[ -n $target && $target != "$PERF_BRANCH" ]]; then
    step_history
    export PEAKGATE_BASE=refs/remotes/origin/$target
  fi
  record "--reason=$PERF_REASON" "--tests=${PERF_TESTS:-*}"
  if ((${#records[@]} == 0)); then
    say "nothing was pushed: there is no new record"
    if [[ -n ${PEAKGATE_BASE-} ]] && ! git merge-base --is-ancestor "$PEAKGATE_BASE" HEAD; then
      say "$target has moved on. If the merge fails its tests, update this branch and accept again"
    fi
    exit "$status"
  fi
  commit_record 'Accept a new performance baseline' "$PERF_REASON"
  push_record
  ((status == 0)) || say "the baseline was pushed, but without the tests that failed above"
  exit "$status"
}

set -E
trap 'exit 2' ERR

source_dir=${PERF_SOURCE_DIR:-.}
build_dir=${PERF_BUILD_DIR:-$(default_build_dir)}
target=${PERF_TARGET_BRANCH-}
remote=${PERF_REMOTE:-origin}
# The project's own programs have no need of a token.
export -n PERF_TOKEN PERF_REMOTE
# Outside the checkout, so that it is not taken for a part of the project. One for each workspace,
# so that jobs that share a runner do not replace each other's.
workspace_id=$(pwd -P | sha256sum)
install_dir=${XDG_DATA_HOME:-${HOME-}/.local/share}/peakgate-ci/${workspace_id:0:16}
[[ ! -d $install_dir ]] || PATH=$install_dir/bin:$PATH

case ${1-} in
  install) step_install ;;
  history) step_history ;;
  build) step_build "${@:2}" ;;
  gate) step_gate ;;
  summary) step_summary ;;
  comment) step_comment ;;
  trend) step_trend ;;
  improved) step_improved ;;
  cache) step_cache ;;
  accept) step_accept ;;
  -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
