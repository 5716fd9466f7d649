# A process with no channels is a gateway. compose.yaml publishes its admin port to the Docker host alone.
store: ${DB}://admin:${DB_PASSWORD}@db/realmgate
data: ../data
listen:
  admin: { host: 0.0.0.0, port: 44510 }
