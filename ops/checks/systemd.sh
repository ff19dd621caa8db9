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
}
