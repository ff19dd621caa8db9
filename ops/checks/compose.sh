# shellcheck shell=bash
# Compose accepts the file, and its commands and variables make a farm. No image is built or run.

prepare() { install_conda compose docker-compose; }

config() {
  "$(find "${tools:?}/compose" -name docker-compose -type f -print -quit)" \
    --file "${ops:?}/compose.yaml" --env-file "$1" config --format json
}

as_service() { as_container "$1" < <(jq ".services.$1 | {env: .environment, args: .command}" config.json); }

check() {
  local file
  hosts '127.0.0.2 coordinator worker'
  credentials
  printf '%s\n' "QFARM_TOKEN=$(<admin.token)" "QFARM_WORKER_TOKEN=$(<worker.token)" \
    "QFARM_VIEW_TOKEN=$(<view.token)" "GRAFANA_PASSWORD=$("$QFARM" token)" >tokens.env
  config tokens.env >config.json
  ok "Compose accepts the file"
  refuses "a start without tokens" 'required variable' config /dev/null
  while read -r file; do
    [[ -f $file ]] || fail "$file does not exist"
  done < <(jq -r '.services[] | (.volumes[] | select(.type == "bind").source),
    (.build | values | "\(.context)/\(.dockerfile)")' config.json)
  ok "the files that it names exist"

  as_service coordinator
  await "the view token opens the metrics" http --oauth2-bearer "$(<view.token)" http://coordinator:7411/metrics
  as_service worker
  await "the worker serves its metrics" http http://worker:7412/metrics
  counts 5 --coordinator http://127.0.0.1:7410 --token-file admin.token
}
