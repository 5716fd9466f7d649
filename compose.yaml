# A gateway, two game servers and their database. docs/guides/clustering.md has the steps.
x-realmgate: &realmgate
  build: .
  restart: unless-stopped
  depends_on: [db]
  stop_grace_period: 30s
  environment:
    DB: ${DB:-rethinkdb} # or postgres
    DB_PASSWORD: ${DB_PASSWORD:?set it to the output of openssl rand -hex 24}
    REALMGATE_ADMIN_TOKEN: ${REALMGATE_ADMIN_TOKEN:?set it to the output of openssl rand -hex 24}

services:
  db:
    extends: { file: examples/cluster/databases.yaml, service: '${DB:-rethinkdb}' }
    restart: unless-stopped

  gateway:
    <<: *realmgate
    command: [start, --config, config/gateway.yaml]
    ports: ['44500:44500', '127.0.0.1:44510:44510']
    volumes: [./examples/cluster:/realmgate/config:ro, gateway:/realmgate/data]

  game-1:
    <<: *realmgate
    command: [start, --config, config/game-1.yaml]
    ports: ['4501:4501']
    volumes: [./examples/cluster:/realmgate/config:ro, game-1:/realmgate/data]

  game-2:
    <<: *realmgate
    command: [start, --config, config/game-2.yaml]
    ports: ['4502:4502']
    volumes: [./examples/cluster:/realmgate/config:ro, game-2:/realmgate/data]

volumes:
  db:
  postgres:
  gateway:
  game-1:
  game-2:
