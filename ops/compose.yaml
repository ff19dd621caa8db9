# A farm on one machine, with Prometheus and Grafana. In this folder:
#
#   (umask 077; for name in QFARM_TOKEN QFARM_WORKER_TOKEN QFARM_VIEW_TOKEN GRAFANA_PASSWORD; do
#     echo "$name=$(openssl rand -hex 32)"; done > .env)
#   docker compose up --detach --build
#   docker compose exec coordinator qfarm perft 10
name: qfarm

x-qfarm: &qfarm
  build: {context: .., dockerfile: ops/Dockerfile}
  restart: unless-stopped
  cap_drop: [ALL]

services:
  coordinator:
    <<: *qfarm
    command: [coordinator, --store=/var/lib/qfarm/store, "--listen=0.0.0.0:7410", "--http=0.0.0.0:7411"]
    environment:
      QFARM_TOKEN: ${QFARM_TOKEN:?}
      QFARM_WORKER_TOKEN: ${QFARM_WORKER_TOKEN:?}
      QFARM_VIEW_TOKEN: ${QFARM_VIEW_TOKEN:?}
      QFARM_COORDINATOR: http://127.0.0.1:7410 # for `docker compose exec`
    ports: ["127.0.0.1:7410:7410", "127.0.0.1:7411:7411"]
    volumes: ["store:/var/lib/qfarm"]

  worker:
    <<: *qfarm
    command: [worker, --name=compose, --scratch=/var/cache/qfarm, "--http=0.0.0.0:7412"]
    environment:
      QFARM_COORDINATOR: http://coordinator:7410
      QFARM_WORKER_TOKEN: ${QFARM_WORKER_TOKEN:?}
    volumes: ["scratch:/var/cache/qfarm"]

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    secrets: [{source: view-token, target: /etc/prometheus/view.token}]
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:11.6.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/qfarm.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/qfarm.yml:ro
      - ./grafana/provider.yml:/etc/grafana/provisioning/dashboards/qfarm.yml:ro
      - ./grafana/qfarm.json:/etc/grafana/dashboards/qfarm.json:ro
      - grafana:/var/lib/grafana

secrets:
  view-token: {environment: QFARM_VIEW_TOKEN}

volumes: {store: {}, scratch: {}, prometheus: {}, grafana: {}}
