groups:
  - name: qfarm
    rules:
      # Raise the limit if your units take longer than this, as those of a deep proof may.
      - alert: QfarmJobStalled
        expr: qfarm_job_stalled_seconds > 600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.job_id }} has made no progress for ten minutes"

      # The second line catches a mismatch between the coordinator's start and its first scrape.
      - alert: QfarmMismatch
        expr: |
          increase(qfarm_mismatches_total[1h]) > 0
          or (qfarm_mismatches_total > 0 unless qfarm_mismatches_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: "Two answers to one unit differed in the last hour: see qfarm workers and qfarm jobs"

      - alert: QfarmNoWorkers
        expr: |
          sum without (state) (qfarm_workers{state=~"working|idle"}) == 0
          and sum without (state) (qfarm_jobs{state="running"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Jobs are waiting, and no worker can take them"

      # Without this one, a dead coordinator would silence the others.
      - alert: QfarmCoordinatorDown
        expr: up{job="qfarm-coordinator"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, or refuses the token"
