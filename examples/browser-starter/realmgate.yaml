channels:
  - { id: field, host: Aurora, name: Field, port: 4501, max_connections: 100 }
plugins: [./plugins]
