store: ${DB}://admin:${DB_PASSWORD}@db/realmgate
data: ../data
plugins: [./world-chat.ts]
channels:
  - { id: aurora-1, host: Aurora, name: Channel 1, port: 4501, max_connections: 500 }
