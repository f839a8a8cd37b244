# Temporal on PostgreSQL, its Web UI, an S3 store and workers: see docs/cluster.md.
# Its Temporal has no authentication, so ports are published on loopback only.
name: wattflow

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 36

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${WATTFLOW_S3_KEY:?choose one, as docs/cluster.md shows}
  AWS_SECRET_ACCESS_KEY: ${WATTFLOW_S3_SECRET:?choose one, as docs/cluster.md shows}

services:
  postgres:
    image: postgres:16.4
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: &postgres-password ${WATTFLOW_POSTGRES_PASSWORD:?choose one, as docs/cluster.md shows}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *probe
      # Over TCP, since the server that first makes the database has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, temporal]

  schema:
    image: &admin-tools temporalio/admin-tools:1.31.0
    restart: on-failure:3
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PASSWORD: *postgres-password
    entrypoint: [/bin/sh, -euc]
    command:
      - |
        for pair in temporal:temporal temporal_visibility:visibility; do
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db $${pair%:*}"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema --schema-name "postgresql/v12/$${pair#*:}"
        done

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *postgres-password
      BIND_ON_IP: 0.0.0.0 # inside the container
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/wattflow.yaml
      TEMPORAL_VERSION_CHECK_DISABLED: "true"
    configs:
      - {source: temporal, target: /etc/temporal/wattflow.yaml}
    ports: ["127.0.0.1:7233:7233"]
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]

  namespace:
    image: *admin-tools
    restart: on-failure:10
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [/bin/sh, -euc]
    command:
      - temporal operator namespace describe -n default || temporal operator namespace create -n default --retention 30d

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CSRF_COOKIE_INSECURE: "true"
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8233:8080"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # SeaweedFS binds its S3 port beside a gRPC port that asks for no keys, so all of it
    # stays on this container's loopback, and s3-door passes the S3 port alone.
    command: server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0 -s3 -s3.port=8334 -s3.port.iceberg=0
    environment: *s3-keys
    volumes: ["s3:/data"]
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8334/healthz"]

  s3-door:
    image: haproxy:3.0.11-alpine
    restart: unless-stopped
    network_mode: service:s3
    depends_on:
      s3: {condition: service_healthy, restart: true}
    configs:
      - {source: s3-door, target: /usr/local/etc/haproxy/haproxy.cfg}
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  worker:
    build: .
    restart: unless-stopped
    depends_on:
      namespace: {condition: service_completed_successfully}
      s3-door: {condition: service_healthy}
    deploy:
      replicas: 2
    stop_grace_period: 30s
    environment:
      <<: *s3-keys
      WATTFLOW_ADDRESS: temporal:7233
      WATTFLOW_STORE: s3://wattflow/store?endpoint=http://s3:8333
      WATTFLOW_THREADS: ${WATTFLOW_WORKER_THREADS:-2}
      WATTFLOW_ALLOW_COMMANDS: ${WATTFLOW_WORKER_ALLOW_COMMANDS:-false}
      WATTFLOW_LISTEN: 127.0.0.1:9090
    healthcheck:
      <<: *probe
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9090/healthz')"]

configs:
  temporal:
    content: |
      history.transferProcessorMaxPollRPS: [{value: 500}]
  s3-door:
    content: |
      global
        maxconn 1024
      listen s3
        bind 0.0.0.0:8333
        timeout connect 5s
        timeout client 10m
        timeout server 10m
        server seaweedfs 127.0.0.1:8334

volumes:
  postgres:
  s3:
