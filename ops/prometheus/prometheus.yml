# Put your own hosts in the targets, and the coordinator's view token in view.token beside this file.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: qfarm-coordinator
    authorization: {credentials_file: view.token}
    static_configs:
      - targets: ["coordinator:7411"]

  - job_name: qfarm-worker
    static_configs:
      - targets: ["worker:7412"]
