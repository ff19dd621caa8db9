# shellcheck shell=bash
# Three machines with tokens and TLS lose their network in the middle of a job. Each worker has a network
# namespace and a cable of its own, and the coordinator has this part's.

prepare() { :; }

# plug N: joins the machine nodeN to this one's bridge.
plug() {
  ip netns add "node$1"
  ip link add "cable$1" type veth peer name eth0 netns "node$1"
  ip link set "cable$1" master switch up
  ip -n "node$1" address add "192.0.2.1$1/24" dev eth0
  ip -n "node$1" link set eth0 up
}

# Off the bridge a cable keeps its carrier, so packets vanish and neither end is told.
cut_off() { ip link set "cable$1" nomaster; }
mend() { ip link set "cable$1" master switch; }

job() { "$QFARM" jobs show 1 --json; }
job_has() { job | holds "$1"; }
has_workers() { "$QFARM" workers | grep -c '^node[12] ' | grep -qx "$1"; }
leases_are_lost() { http http://127.0.0.1:7411/metrics | grep '^qfarm_units_lost_total [1-9]'; }

check() {
  local n client before
  mount -t tmpfs tmpfs /run
  hosts '192.0.2.1 head'
  ip link add switch address 02:00:00:00:00:01 type bridge
  ip address add 192.0.2.1/24 dev switch
  ip link set switch up
  credentials

  start coordinator "$QFARM" coordinator --store store --listen 0.0.0.0:7410 --lease 2s \
    --token-file admin.token --worker-token-file worker.token --tls-cert head.pem --tls-key head.key
  await "the coordinator is up" http http://127.0.0.1:7411/healthz
  export QFARM_COORDINATOR=https://head:7410 QFARM_TLS_CA=ca.pem
  for n in 1 2; do
    plug "$n"
    start "node$n" ip netns exec "node$n" nice "$QFARM" worker --name "node$n" --threads 1 --memory 256M \
      --token-file worker.token
  done
  refuses "a client without a token" token ip netns exec node1 "$QFARM" jobs
  export QFARM_TOKEN_FILE=admin.token
  await "two workers are connected" has_workers 2

  counts 6 --method tree &
  client=$!
  await "both have answered" job_has '[.tally.contributions[] | select(.computed > 0)] | length == 2'
  cut_off 1
  cut_off 2
  await "the coordinator takes their units back" leases_are_lost
  before=$(job | jq .tally.units_done)
  sleep 1
  job_has ".state == \"running\" and .tally.units_done == $before and .tally.units > $before" ||
    fail "the partition did not stop the job in its middle"
  ok "the job stands still after $before of $(job | jq .tally.units) units"

  mend 2
  wait "$client"

  # node1 comes back with answers to units that node2 has since done.
  mend 1
  "$QFARM" workers block node2 &>client.log
  counts 5 --method tree
  counts 6 --method tree
  "$QFARM" store check &>client.log
  ok "the store adds up"
}
