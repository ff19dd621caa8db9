#!/usr/bin/env bash
# Runs one qfarm job, with a coordinator on the first node and a worker in each task:
#
#   sbatch --ntasks 16 --cpus-per-task 32 qfarm.sbatch perft 12
#
# The store lives on the first node's own disk. It is exported to the shared folder every few minutes and
# whenever the script is stopped, and imported when it starts again, on whichever node.
#
#   QFARM             the program, at the same path on every node [qfarm]
#   QFARM_SHARED      the shared folder; name an earlier one to carry on from it [./qfarm-JOBID]
#   QFARM_LOCAL       a folder on the node's own disk [TMPDIR, or /tmp]
#   QFARM_SCRATCH     where workers keep checkpoints [in QFARM_LOCAL]
#   QFARM_SAVE_EVERY  seconds between exports: the most that a node's crash loses [300]
#
#SBATCH --job-name=qfarm
#SBATCH --output=qfarm-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -euo pipefail

say() { echo "qfarm.sbatch: $*" >&2; }
(($#)) || { say "name a job, such as: perft 12"; exit 2; }

qfarm=${QFARM:-qfarm}
shared=${QFARM_SHARED:-$PWD/qfarm-$SLURM_JOB_ID}
disk=${QFARM_LOCAL:-${TMPDIR:-/tmp}}
host=$(hostname)
port=$((20000 + SLURM_JOB_ID % 5000 * 2))

case $(stat --file-system --format %T "$disk") in
  nfs* | lustre | gpfs | fhgfs | ceph | panfs | cifs | smb* | fuse*)
    say "$disk is a network file system: set QFARM_LOCAL"
    exit 2
    ;;
esac

umask 077
mkdir -p "$shared"
private=$(mktemp -d "$disk/qfarm.XXXXXX")
store=$private/store
trap 'rm -rf "$private"' EXIT
if [[ -e $shared/export.jsonl ]]; then
  "$qfarm" store import "$shared/export.jsonl" --store "$store"
fi

# Every start has its own tokens and certificate. Only the view token lasts, for an open dashboard.
"$qfarm" token >"$private/admin.token"
"$qfarm" token >"$shared/worker.token"
[[ -s $shared/view.token ]] || "$qfarm" token >"$shared/view.token"
openssl ecparam -name prime256v1 -genkey -noout -out "$private/tls.key"
openssl req -x509 -new -config /dev/null -days 365 -subj /CN=qfarm -addext "subjectAltName=DNS:$host" \
  -key "$private/tls.key" -out "$shared/tls.pem"
farm=(--coordinator "https://$host:$port" --tls-ca "$shared/tls.pem")

save() { "$qfarm" store export "$shared/export.jsonl" --store "$store"; }

# The last export waits until the coordinator has let go of the store, but never for a worker, which may hang.
# It is tried twice, since Slurm signals every process and may hit the first try.
finish() {
  local status=$?
  trap '' TERM USR1
  kill ${client:+"$client"} ${coordinator:+"$coordinator"} 2>/dev/null || true
  wait ${coordinator:+"$coordinator"} || true
  save || save || { say "the export failed, so the store stays in $host:$store"; exit 3; }
  rm -rf "$private"
  if [[ ${requeue-} ]]; then
    scontrol requeue "$SLURM_JOB_ID"
  elif timeout 2 scancel --quiet --signal TERM "$SLURM_JOB_ID"; then
    sleep 1 # The workers leave at once. The timeout is for a job that Slurm is stopping, when scancel would block.
  fi
  exit "$status"
}
trap finish EXIT
trap 'exit 143' TERM
trap 'requeue=1; exit 143' USR1

"$qfarm" coordinator --store "$store" --listen "0.0.0.0:$port" --http "0.0.0.0:$((port + 1))" \
  --blobs "$shared/qfarm-00000000" \
  --token-file "$private/admin.token" --worker-token-file "$shared/worker.token" \
  --view-token-file "$shared/view.token" --tls-cert "$shared/tls.pem" --tls-key "$private/tls.key" &
coordinator=$!
say "dashboard at http://$host:$((port + 1))/, with the password in $shared/view.token"
tries=0
until "$qfarm" jobs "${farm[@]}" --token-file "$private/admin.token" &>/dev/null; do
  if ! kill -0 "$coordinator" 2>/dev/null || ((++tries > 600)); then
    say "the coordinator did not come up"
    exit 3
  fi
  sleep 1
done

# A worker is named after its node, and takes half of its task's share of the memory: of --mem-per-cpu,
# or else of --mem or of the whole node, by its share of the CPUs.
cpus=${SLURM_CPUS_PER_TASK:-1}
# shellcheck disable=SC2016 # the node is known only in the task
task='cpus=$1; shift
if [ "${SLURM_MEM_PER_CPU:-0}" -gt 0 ]; then
  share=$((SLURM_MEM_PER_CPU * cpus))
elif [ "${SLURM_MEM_PER_NODE:-0}" -gt 0 ]; then
  share=$((SLURM_MEM_PER_NODE * cpus / ${SLURM_CPUS_ON_NODE:-$cpus}))
else
  share=$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE) / 1048576 * cpus / $(getconf _NPROCESSORS_CONF)))
fi
exec "$@" --name "$SLURMD_NODENAME" --threads "$cpus" --memory "$((share / 2))M"'
srun --cpus-per-task "$cpus" --kill-on-bad-exit=0 --wait=0 sh -c "$task" sh "$cpus" \
  "$qfarm" worker "${farm[@]}" --token-file "$shared/worker.token" \
  --scratch "${QFARM_SCRATCH:-$disk/qfarm-scratch-$SLURM_JOB_ID}" &
workers=$!

# A solve is planned for the largest worker that has joined. After a minute, one is enough to begin.
joined() { "$qfarm" workers --json "${farm[@]}" --token-file "$private/admin.token" | grep -c '"silent_ms"' || true; }
for ((waited = 0; $(joined) < (waited < 60 ? ${SLURM_NTASKS:-1} : 1); waited++)); do
  kill -0 "$workers" 2>/dev/null || { say "every worker ended before it had joined"; exit 3; }
  sleep 1
done

"$qfarm" "$@" "${farm[@]}" --token-file "$private/admin.token" >"$shared/result" &
client=$!

while kill -0 "$client" 2>/dev/null; do
  kill -0 "$coordinator" 2>/dev/null || { say "the coordinator ended before the job"; exit 3; }
  if ! kill -0 "$workers" 2>/dev/null; then
    say "every worker ended before the job"
    # Preemption with a GraceTime stops only the tasks, and Slurm would take this exit for a failure.
    if [[ $(squeue --jobs "$SLURM_JOB_ID" --noheader --Format PreemptTime) == *[0-9]* ]]; then requeue=1; fi
    exit 3
  fi
  if ((SECONDS - ${saved_at:-0} >= ${QFARM_SAVE_EVERY:-300})); then
    save || say "the export failed, and will be tried again"
    saved_at=$SECONDS
  fi
  sleep 1
done
cat "$shared/result"
wait "$client"
