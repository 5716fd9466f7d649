# realmgate dev --config examples/chat/realmgate.yaml
store: memory
channels:
  - { id: tavern, host: Aurora, name: Tavern, port: 4501 }
plugins: [./chat.ts]
