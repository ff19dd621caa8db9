# shellcheck shell=bash
# systemd accepts the units, and their command lines make a farm. systemd itself starts nothing.

prepare() { install_debian systemd-analyze:systemd; }

verify() { systemd-analyze verify --recursive-errors=no "$@"; }

# Runs a unit's ExecStart with only the variables and credentials that the unit asks for.
as_service() {
  local unit=${ops:?}/systemd/qfarm-$1.service home=$PWD/$1 name file variables
  mkdir -p "$home"/{credentials,state,cache}
  while IFS=: read -r name file; do
    cp "${file#/etc/qfarm/}" "$home/credentials/$name"
  done < <(sed -n 's/^LoadCredential=//p' "$unit")
  mapfile -t variables < <(sed -n -e 's/^Environment=//p' \
    -e "s|^StateDirectory=.*|STATE_DIRECTORY=$home/state|p" -e "s|^CacheDirectory=.*|CACHE_DIRECTORY=$home/cache|p" "$unit")
  start "$1" env -i "${variables[@]}" CREDENTIALS_DIRECTORY="$home/credentials" \
    sh -uc "$(sed -n '/^ExecStart=/,/[^\\]$/{s/^ExecStart=/exec /; s/%H/node1/; p}' "$unit")"
}

# The service's user must still have its store after root has used it.
check_upkeep_by_root() {
  local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
  mount -t tmpfs -o mode=755 tmpfs /mnt
  install -d -o 65534 /mnt/store
  "${nobody[@]}" "$QFARM" perft 2 --store /mnt/store &>nobody.log
  (umask 077 && "$QFARM" store prune --store /mnt/store &>prune.log)
  expect "root's prune leaves the store to its owner" true \
    "$("${nobody[@]}" "$QFARM" perft 2 --json --store /mnt/store 2>nobody.log | jq '.units_reused == 1')"
}

check_full_disks() {
  local size status
  for size in {100..900..100}; do
    mount -t tmpfs -o size="${size}k" tmpfs /mnt
    status=0
    timeout --signal KILL 60 "$QFARM" analyze --depth 30 --store /mnt/store &>full.log || status=$?
    ((status == 3)) || fail "with a disk of ${size}k the status is $status"
    umount /mnt
  done
  ok "a full disk ends a command with 3"
}

check() {
  # The units name the program's usual place.
  mkdir bin
  cp "$QFARM" bin/qfarm
  mount --bind bin /usr/local/bin
  QFARM=/usr/local/bin/qfarm

  verify "$ops"/systemd/*.service
  ok "systemd-analyze accepts the units"
  sed 's/^Restart=/Restrat=/' "$ops/systemd/qfarm-worker.service" >misspelt.service
  refuses "a misspelt key" Restrat verify ./misspelt.service

  hosts '127.0.0.1 head'
  credentials
  as_service coordinator
  await "the coordinator is up" http http://head:7411/healthz
  as_service worker
  await "the worker is up" http http://127.0.0.1:7412/healthz
  counts 5 --coordinator https://head:7410 --token-file admin.token --tls-ca ca.pem
  check_upkeep_by_root
  check_full_disks
}
