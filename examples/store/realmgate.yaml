# realmgate start --config examples/store/realmgate.yaml
channels:
  - { id: tavern, host: Aurora, name: Tavern, port: 4501 }
plugins: [./json-store.ts]
