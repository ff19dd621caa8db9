# shellcheck shell=bash
# Prometheus scrapes a busy farm with the shipped files, unchanged, and can answer all that Grafana asks.

prepare() { unpack_debian prometheus prometheus; }

query() { http http://127.0.0.1:9090/api/v1/query --data-urlencode "query=$1"; }

has_data() {
  echo "$1"
  query "$1" | holds 'any(.data.result[]; .value[1] != "NaN")'
}

all_have_data() {
  local expression
  for expression; do has_data "$expression" || return; done
}

check() {
  local worker queries names
  PATH=${tools:?}/prometheus/usr/bin:$PATH
  hosts '127.0.0.1 coordinator worker'
  credentials
  cp "${ops:?}"/prometheus/*.yml .

  start coordinator "$QFARM" coordinator --store store --http 0.0.0.0:7411 \
    --token-file admin.token --view-token-file view.token
  start prometheus prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:9090
  promtool check config prometheus.yml >promtool.log
  promtool test rules alerts.test.yml >promtool.log
  ok "promtool accepts the config, and the alerts pass their tests"

  await "the coordinator is up" http http://coordinator:7411/healthz
  refuses "a scrape without the token" 401 http http://coordinator:7411/metrics
  export QFARM_COORDINATOR=http://127.0.0.1:7410 QFARM_TOKEN_FILE=admin.token
  start worker nice "$QFARM" worker --threads 1 --memory 256M --http 127.0.0.1:7412
  worker=$!
  # Minutes of work, so the job outlasts the check.
  "$QFARM" perft 7 --method tree --detach &>client.log
  await "both targets are scraped" has_data 'sum(up) == 2'

  # shellcheck disable=SC2016 # Grafana's variable
  mapfile -t queries < <(jq -r '.. | .expr? // empty' "$ops/grafana/qfarm.json" | sed 's/$__rate_interval/1m/g')
  ((${#queries[@]})) || fail "the dashboard has no queries"
  await "all ${#queries[@]} queries of the dashboard return data" all_have_data "${queries[@]}"
  mapfile -t names < <(grep -Eo 'qfarm_[a-z_]+(\{[^}]*\})?' alerts.yml | sort -u)
  ((${#names[@]})) || fail "the alerts name no series"
  await "all ${#names[@]} series that the alerts name exist" all_have_data "${names[@]}"

  http --oauth2-bearer "$(<view.token)" http://coordinator:7411/metrics | promtool check metrics
  http http://worker:7412/metrics | promtool check metrics
  ok "promtool accepts the metrics of both"

  has_data 'absent(ALERTS{alertname="QfarmNoWorkers"})' >/dev/null || fail "a working farm is said to have no workers"
  kill "$worker"
  await "the alert sees the last worker leave" has_data 'ALERTS{alertname="QfarmNoWorkers"}'
}
