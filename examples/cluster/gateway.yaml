# A process with no channels is a gateway. compose.yaml publishes its admin port to the Docker host alone.
store: rethinkdb://admin:${DB_PASSWORD}@db:28015/realmgate
data: ../data
listen:
  admin: { host: 0.0.0.0, port: 44510 }
