# promtool test rules alerts.test.yml.
rule_files: [alerts.yml]

tests:
  - name: only the job that stands still is stalled, until it moves
    interval: 1m
    input_series:
      - {series: 'qfarm_job_stalled_seconds{job_id="1",kind="perft"}', values: 0+60x15 0}
      - {series: 'qfarm_job_stalled_seconds{job_id="2",kind="perft"}', values: 30x16}
    alert_rule_test:
      - {alertname: QfarmJobStalled, eval_time: 11m}
      - alertname: QfarmJobStalled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job_id: "1", kind: perft}
            exp_annotations: {summary: Job 1 has made no progress for ten minutes}
      - {alertname: QfarmJobStalled, eval_time: 16m}

  - name: a mismatch fires at once, and for an hour
    interval: 1m
    input_series:
      - {series: qfarm_mismatches_total, values: 0x69 1x70}
    alert_rule_test:
      - {alertname: QfarmMismatch, eval_time: 69m}
      - alertname: QfarmMismatch
        eval_time: 70m
        exp_alerts: &mismatch
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Two answers to one unit differed in the last hour: see qfarm workers and qfarm jobs"
      - {alertname: QfarmMismatch, eval_time: 125m, exp_alerts: *mismatch}
      - {alertname: QfarmMismatch, eval_time: 135m}

  - name: a mismatch before the first scrape fires too
    interval: 1m
    input_series:
      - {series: qfarm_mismatches_total, values: 1x70}
    alert_rule_test:
      - {alertname: QfarmMismatch, eval_time: 5m, exp_alerts: *mismatch}
      - {alertname: QfarmMismatch, eval_time: 65m}

  - name: a restart is no mismatch
    interval: 1m
    input_series:
      - {series: qfarm_mismatches_total, values: 3x69 0x10}
    alert_rule_test:
      - {alertname: QfarmMismatch, eval_time: 75m}

  - name: workers are missed only while a job runs, and a quarantined one is no help
    interval: 1m
    input_series:
      - {series: 'qfarm_jobs{state="running"}', values: 0x9 1x20}
      - {series: 'qfarm_jobs{state="paused"}', values: 1x30}
      - {series: 'qfarm_workers{state="working"}', values: 0x19 1x4 0x5}
      - {series: 'qfarm_workers{state="idle"}', values: 0x24 1x5}
      - {series: 'qfarm_workers{state="quarantined"}', values: 1x30}
    alert_rule_test:
      - {alertname: QfarmNoWorkers, eval_time: 9m}
      - {alertname: QfarmNoWorkers, eval_time: 11m}
      - alertname: QfarmNoWorkers
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Jobs are waiting, and no worker can take them"}
      - {alertname: QfarmNoWorkers, eval_time: 24m}
      - {alertname: QfarmNoWorkers, eval_time: 30m}

  - name: a coordinator may restart, and a worker may go
    interval: 1m
    input_series:
      - {series: 'up{job="qfarm-coordinator",instance="head:7411"}', values: 1 0 1 0x5}
      - {series: 'up{job="qfarm-worker",instance="node1:7412"}', values: 0x8}
    alert_rule_test:
      - {alertname: QfarmCoordinatorDown, eval_time: 1m}
      - alertname: QfarmCoordinatorDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: qfarm-coordinator, instance: "head:7411"}
            exp_annotations: {summary: "head:7411 is down, or refuses the token"}
