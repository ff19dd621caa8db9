# shellcheck shell=bash
# Slurm on one node runs the script to the right perft 6, and the job is stopped three times on the way.

prepare() { unpack_debian slurm slurmctld slurmd slurm-client munge; }

node_is_idle() { [[ $(sinfo --noheader --format %t) == idle ]]; }
state_is() { scontrol show job 1 | grep "JobState=$1"; }
are_frozen() { (($(grep -ls '^State:.T' /proc/[0-9]*/status | wc -l) >= 2)); }
saved() { jq 'select(.answers) | .answers.votes[0].time_ms' qfarm-1/export.jsonl | sort; }

has_new_answers() {
  http --oauth2-bearer "$(<qfarm-1/view.token)" http://node1:20003/metrics | grep '^qfarm_answers_total.* [0-9][0-9]'
}

start_slurm() {
  local root=${tools:?}/slurm lib
  lib=$(dirname "$root"/usr/lib/*/slurm-wlm)
  export PATH=$root/usr/bin:$root/usr/sbin:$PATH LD_LIBRARY_PATH=$lib:$lib/slurm-wlm SLURM_CONF=$PWD/slurm.conf
  hostname node1
  hosts '127.0.0.1 node1'
  # Slurm's look-ups fail on a machine whose only address is 127.0.0.1.
  ip address add 127.0.0.2/8 dev lo
  mkdir state spool
  cat >slurm.conf <<CONF
ClusterName=check
SlurmctldHost=node1(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge.socket
PluginDir=$lib/slurm-wlm
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
MailProg=/bin/true
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=node1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=2048
PartitionName=normal Nodes=node1 PriorityTier=1 GraceTime=5 Default=YES
PartitionName=urgent Nodes=node1 PriorityTier=2
CONF
  (umask 077 && openssl rand -out munge.key 128)
  start munged munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge.socket" \
    --pid-file "$PWD/munge.pid" --seed-file "$PWD/munge.seed"
  await "munge is up" test -S munge.socket
  start slurmctld slurmctld-wlm -D -c
  start slurmd slurmd-wlm -D -d "$root/usr/sbin/slurmstepd-wlm"
  await "the node is idle" node_is_idle
}

# interrupt HOW COMMAND...: once the job has new answers, the command must send it back to the queue
# with those answers exported, and with no store left to start from.
interrupt() {
  await "the job makes progress" has_new_answers
  # Frozen workers cannot finish the job before Slurm acts. It thaws them when it stops them.
  scancel --signal STOP 1
  await "the workers are frozen" are_frozen >/dev/null
  "${@:2}" &>interrupt.log
  await "$1 sends it back to the queue" state_is PENDING
  [[ -s qfarm-1/export.jsonl ]] || fail "$1 left no export"
  holds 'select(.job) | .job.state != "done"' <qfarm-1/export.jsonl || fail "$1 came after the job's end"
  saved >now
  (($(wc -l <now) > $(wc -l <kept))) || fail "$1 lost the new answers"
  ok "$(wc -l <now) answers are exported"
  mv now kept
  expect "the node's disk is left clean" "" "$(ls local)"
  # Slurm would hold the job for two minutes. It refuses a start within the second of the last stop.
  sleep 2
  scontrol update JobId=1 StartTime=now
}

check() {
  start_slurm
  mkdir local
  touch kept
  QFARM_LOCAL=$PWD/local sbatch --ntasks 2 --mem-per-cpu 512 "${ops:?}/slurm/qfarm.sbatch" \
    perft 6 --method tree --json >sbatch.log

  interrupt "a requeue" scontrol requeue 1
  interrupt "preemption" sbatch --partition urgent --ntasks 2 --mem-per-cpu 1 --wrap true
  interrupt "the time limit's warning" scancel --batch --signal USR1 1

  await "the job completes" state_is COMPLETED
  expect "perft 6" "${PERFT[6]}" "$(jq -r .nodes qfarm-1/result)"
  expect "no exported answer was computed again" "" "$(saved | comm -13 - kept)"
}
