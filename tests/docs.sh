# What test_docs.py puts before a page's examples.
set -Eeo pipefail
trap 'echo "Failed: $BASH_COMMAND" >&2' ERR

running=()
awaited=

# Starts a command, and returns once it has logged that it is at work, or has ended.
begin() {
  local log ready='"level": "info"'
  log=$(mktemp ./.log.XXXXXX)
  [[ " $* " =~ \ (--)?serve\  ]] && ready='The page is at'
  python -m streamterm "$@" <&0 2> >(tee "$log" >&2) &
  running+=($!)
  while kill -0 $! 2>/dev/null && ! grep -q "$ready" "$log"; do sleep 0.1; done
  if kill -0 $! 2>/dev/null; then sleep 0.7; else wait $!; fi
}

# Marks the start of a block in the page's output. $2 is the last line that the page shows for it.
block() {
  heading=$1 awaited=$2
  echo "$heading"
}

# Stops the commands that are running, once they have had time to print what the page shows.
finish() {
  local pid deadline=$((SECONDS + 60))
  while [[ $awaited && ${running[*]} ]] && ((SECONDS < deadline)); do
    grep -qF -- "$awaited" <(sed -n "/^$heading\$/,\$p" .output) && break
    sleep 0.1
  done
  for pid in "${running[@]}"; do
    kill -TERM "$pid" 2>/dev/null || true
    wait "$pid" || return
  done
  running=()
}

streamterm() {
  if [[ " $* " =~ \ (watch|serve|run|consume|score)\  && ! " $* " =~ \ --(drain|once)\  ]]; then
    local running=()
    begin "$@" && finish
  else
    command streamterm "$@"
  fi
}

.venv/bin/streamterm() { streamterm "$@"; }

