# realmgate dev --config examples/rpg/realmgate.yaml
auth: { accounts: true }
channels:
  - { id: town, host: Aurora, name: Town, port: 4501 }
  - { id: forest, host: Aurora, name: Forest, port: 4502 }
rooms:
  - { kind: dungeon, host: Aurora, max_connections: 8 }
  - { kind: arena, host: Aurora, max_connections: 4 }
config_path: ./game-data
plugins: [./server]
