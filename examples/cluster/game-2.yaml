store: ${DB}://admin:${DB_PASSWORD}@db/realmgate
data: ../data
plugins: [./world-chat.ts]
channels:
  - { id: aurora-2, host: Aurora, name: Channel 2, port: 4502, max_connections: 500 }
