# realmgate start --config examples/legacy/realmgate.yaml
# node examples/legacy/client.js
channels:
  - id: changan-1
    host: Chang'an
    port: 4502
    admission: open # a stock client knows no lobby and no tickets
    protocol: { in: lines, out: feather }
auth: {} # everyone must log in, and the plugin says how
plugins: [./legacy.ts]
