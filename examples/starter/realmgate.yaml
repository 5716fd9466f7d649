channels:
  - { id: tavern, host: Aurora, name: Tavern, port: 4501, max_connections: 100 }
plugins: [./plugins]
