# Redis, an S3 server and workers on one host. docs/cluster.md has the commands.
# It does not start without REDIS_PASSWORD and S3_SECRET_KEY, and listens on loopback unless LISTEN_ON is set.
name: speechgrid

x-keys: &keys
  AWS_ACCESS_KEY_ID: speechgrid
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?set it, for instance with openssl rand -hex 16}

x-speechgrid: &speechgrid
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  depends_on: [redis, s3]
  environment:
    <<: *keys
    AWS_EC2_METADATA_DISABLED: "true"
    SPEECHGRID_BROKER: redis://:${REDIS_PASSWORD:?set it, for instance with openssl rand -hex 16}@redis:6379/0
    SPEECHGRID_STORE: s3://speechgrid/store?endpoint_url=http://s3:8333

services:
  redis:
    image: redis:7-alpine
    command: [redis-server, /etc/redis.conf]
    configs: [{source: redis, target: /etc/redis.conf}]
    ports: ["${LISTEN_ON:-127.0.0.1}:6379:6379"]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Its master, volume and filer ports ask for no key, so they stay on the container's loopback.
    command: [server, -dir=/data, -ip=127.0.0.1, -master.peers=none, -s3, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0]
    environment: *keys
    volumes: [store:/data]
    ports: ["${LISTEN_ON:-127.0.0.1}:8333:8333"]
    restart: unless-stopped

  worker:
    <<: *speechgrid
    command: [worker, --concurrency, "1"]
    stop_grace_period: 30s
    restart: unless-stopped

  # For `docker compose run coordinator ...`. It works in the folder that the command is given in.
  coordinator:
    <<: *speechgrid
    profiles: [tools]
    entrypoint: [coordinator]
    volumes: ["${PWD}:/project"]
    working_dir: /project

configs:
  redis:
    content: |
      requirepass ${REDIS_PASSWORD:?}
      save ""

volumes:
  store:
