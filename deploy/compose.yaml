# weir, Prometheus and Grafana on one machine. Ports are published only on loopback.
services:
  weir:
    build: {context: .., dockerfile: deploy/Dockerfile}
    ports: ["127.0.0.1:5140:5140"]
    volumes:
      - ./container/weir.yaml:/etc/weir/weir.yaml:ro
      - ./rules.yaml:/etc/weir/rules.yaml:ro
      - weir:/var/lib/weir
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Time to process what is held, drain the sinks and save the state.
    stop_grace_period: 60s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:11.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: "${GRAFANA_PASSWORD:?choose a password for Grafana's admin}"
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/weir.yaml:ro
      - ./grafana/provider.yaml:/etc/grafana/provisioning/dashboards/weir.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/weir.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  weir: {}
  prometheus: {}
  grafana: {}
