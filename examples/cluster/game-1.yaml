store: rethinkdb://admin:${DB_PASSWORD}@db:28015/realmgate
data: ../data
plugins: [./world-chat.ts]
channels:
  - { id: aurora-1, host: Aurora, name: Channel 1, port: 4501, max_connections: 500 }
