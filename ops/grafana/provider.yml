apiVersion: 1
providers:
  - name: qfarm
    type: file
    options: {path: /etc/grafana/dashboards}
