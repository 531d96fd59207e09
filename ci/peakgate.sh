#!/usr/bin/env bash
set -euo pipefail

usage() {
  cat <<'TEXT'
Usage: ci/peakgate.sh STEP [CMAKE OPTION...]

One step of a performance gate, run from the root of your repository. Text comes in through
variables alone, so that no branch name or reason is ever read as shell.

  install   installs PERF_DEB, the path or URL of peakgate's .deb; without it, does nothing
  history   fetches what a shallow clone lacks, and the branch PERF_TARGET_BRANCH
  build     configures, with the options given, and builds in PERF_BUILD_DIR (default: build)
  gate      runs the perf tests; against PERF_TARGET_BRANCH or PEAKGATE_BASE if one is set
  summary   prints the report, and writes it to perf-report/ as Markdown, HTML and JUnit
  accept    records HEAD with PERF_REASON, and pushes the record to PERF_BRANCH of PERF_REMOTE
            (default: origin); PERF_TESTS, a GoogleTest filter, picks some tests

Exit status: 0 fine; 1 a perf test failed (gate, accept); 2 an error.
TEXT
}

build_dir=${PERF_BUILD_DIR:-build}
target=${PERF_TARGET_BRANCH-}

fail() {
  printf 'ci/peakgate.sh: %s\n' "$1" >&2
  exit 2
}

check_branch() {
  git check-ref-format "refs/heads/$2" || fail "$1 must name a branch, but is '$2'"
}

# A project that builds peakgate itself uses its own tool.
tool() {
  local own
  own=$(find "$(realpath -- "$build_dir")" -type f -path '*/bin/peakgate' -print -quit)
  "${own:-peakgate}" "$@" --build-dir "$build_dir"
}

step_install() {
  [[ -n ${PERF_DEB-} ]] || return 0
  local as_root=(env DEBIAN_FRONTEND=noninteractive) deb
  (($(id -u) == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  if [[ $PERF_DEB == https://* ]]; then
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends ca-certificates curl
    deb=$(mktemp --suffix=.deb)
    curl --fail --silent --show-error --location --output "$deb" --url "$PERF_DEB"
  else
    deb=$(realpath --canonicalize-existing -- "$PERF_DEB")
  fi
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "$deb"
}

step_history() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    git fetch --quiet --unshallow origin
  fi
  [[ -n $target ]] || return 0
  check_branch PERF_TARGET_BRANCH "$target"
  git fetch --quiet origin "+refs/heads/$target:refs/remotes/origin/$target"
}

step_build() {
  cmake -S . -B "$build_dir" -DCMAKE_BUILD_TYPE=Release "$@"
  cmake --build "$build_dir" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

step_gate() {
  [[ -z $target ]] || export PEAKGATE_BASE=refs/remotes/origin/$target
  # A runner that keeps its workspace still has the last job's.
  rm -rf -- "$build_dir/peakgate/results"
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

step_accept() {
  [[ -n ${PERF_REASON-} ]] || fail "set PERF_REASON to why these timings are accepted"
  check_branch PERF_BRANCH "${PERF_BRANCH-}"
  local store=${PEAKGATE_BASELINES:-baselines}
  tool record "--reason=$PERF_REASON" "--tests=${PERF_TESTS:-*}" || exit "$(($? == 1 ? 1 : 2))"
  git add -- "$store"
  git -c "user.name=${PERF_AUTHOR:-peakgate}" -c "user.email=${PERF_EMAIL:-peakgate@localhost}" \
    commit --quiet --message 'Accept a new performance baseline' --message "$PERF_REASON" -- "$store"
  git push --quiet -- "${PERF_REMOTE:-origin}" "HEAD:refs/heads/$PERF_BRANCH"
}

set -E
trap 'exit 2' ERR
case ${1-} in
  install) step_install ;;
  history) step_history ;;
  build) step_build "${@:2}" ;;
  gate) step_gate ;;
  summary) step_summary ;;
  accept) step_accept ;;
  -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
