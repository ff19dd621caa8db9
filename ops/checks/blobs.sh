# shellcheck shell=bash
# Two workers solve a board through a real S3 server, and a solve outlasts a full disk.

prepare() { install_conda seaweedfs seaweedfs; }

s3=http://127.0.0.1:8333
bucket() { http --aws-sigv4 aws:amz:us-east-1:s3 --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" "$@"; }
blobs() { "$QFARM" store stats --json | jq .blobs; }
has_no_blobs() { (($(blobs) == 0)); }
has_workers() { "$QFARM" workers | grep -c '^node[12] ' | grep -qx 2; }
moves() { "$QFARM" solve "$@" --all-moves --json 2>client.log | jq -c .moves; }

through_s3() {
  local n
  export AWS_ACCESS_KEY_ID=qfarm AWS_SECRET_ACCESS_KEY=not-a-secret AWS_ENDPOINT=$s3 AWS_REGION=us-east-1
  mkdir weed
  start weed "${tools:?}/seaweedfs/bin/weed" server -dir weed -ip 127.0.0.1 -s3 -master.telemetry=false \
    -master.volumeSizeLimitMB 64 -volume.max 20 -volume.minFreeSpace 1MiB
  await "the S3 server has a bucket" bucket --request PUT "$s3/farm"
  AWS_SECRET_ACCESS_KEY=wrong refuses "a wrong key" "cannot use the blobs at s3://farm" \
    "$QFARM" solve 3 3 1 --store other --blobs s3://farm/solves

  start coordinator "$QFARM" coordinator --store store --blobs s3://farm/solves
  await "the coordinator is up" http http://127.0.0.1:7411/healthz
  export QFARM_COORDINATOR=http://127.0.0.1:7410
  for n in 1 2; do start "node$n" nice "$QFARM" worker --name "node$n" --threads 1; done
  await "two workers are connected" has_workers

  expect "the values of a solve through S3" "$(moves 4 5 4 --no-store)" "$(moves 4 5 4 --keep --memory 8M)"
  expect "the workers went there themselves" 0 \
    "$(http http://127.0.0.1:7411/metrics | awk '/^qfarm_blob_carried/ { sum += $2 } END { print sum }')"
  expect "a lookup in its tables" win "$("$QFARM" lookup --board 4x5 --walls 4 --json | jq -r .proven)"
  expect "the same without the coordinator" win \
    "$("$QFARM" lookup --board 4x5 --walls 4 --store store --json | jq -r .proven)"
  "$QFARM" store check &>client.log
  ok "the tables are intact"

  bucket --request DELETE "$s3/$(bucket "$s3/farm?list-type=2" | grep -Po '(?<=<Key>)[^<]+' | sed -n '1s|^|farm/|p')"
  "$QFARM" solve 4 5 4 --keep --all-moves &>client.log
  "$QFARM" store check &>client.log
  ok "a blob that was deleted is made again"
  "$QFARM" tables remove 1 &>client.log
  await "no blob is left" has_no_blobs
  unset QFARM_COORDINATOR
}

on_a_full_disk() {
  local solve=(5 5 4 --method retrograde --memory 8M --store small/store)
  mkdir small
  mount -t tmpfs -o size=20m tmpfs small
  head -c 14M /dev/zero >small/filler
  refuses "a solve on a full disk" "is paused: .*the disk is full" "$QFARM" solve "${solve[@]}" --all-moves
  mount -o remount,size=200m small
  expect "the values once there is room" "$(moves 5 5 4 --no-store)" "$(moves "${solve[@]}")"
  grep -q "of them from the store" client.log || fail "it did not carry on from its shards"
}

check() {
  through_s3
  on_a_full_disk
}
