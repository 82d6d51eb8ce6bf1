# Named jobs beside a script, which end with it. Sourced after common.sh.

declare -A job_ids=()

# start_job NAME COMMAND...: its output is kept in build/NAME.log.
start_job() {
  mkdir -p "$root/build"
  # Job control gives it a process group.
  set -m
  "${@:2}" </dev/null >"$root/build/$1.log" 2>&1 &
  job_ids[$1]=$!
  set +m
}

# finish_job NAME: waits for it and shows its output. Fails if it did.
finish_job() {
  local status=0
  say "Waiting for $1"
  wait "${job_ids[$1]}" || status=$?
  unset "job_ids[$1]"
  cat "$root/build/$1.log" >&2
  ((status == 0)) || fail "$1 failed"
}

stop_jobs() {
  local id
  for id in "${job_ids[@]}"; do
    kill -- "-$id" 2>/dev/null || true
  done
}
trap stop_jobs EXIT
