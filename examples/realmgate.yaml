# A small world. `realmgate start` runs it where there is no realmgate.yaml.
channels:
  - { id: aurora-1, host: Aurora, name: Channel 1, port: 4501, max_connections: 500, relay: true }
  - { id: aurora-2, host: Aurora, name: Channel 2, port: 4502, max_connections: 1000, relay: true }
  - { id: borealis-1, host: Borealis, name: Channel 1, port: 4503, max_connections: 100, relay: true }
  - { id: borealis-test, host: Borealis, name: Test, port: 4504, max_connections: 10, relay: true, versions: [^2.0.0] }

  # The rest is the game at /demo/. In a copy of this file, delete it or put the demo folder beside it.
  - { id: grove, host: Borealis, name: The Grove, port: 4505, max_connections: 50, rule: fireflies >= 25 }
plugins: [./demo/plugin.ts]
