# The databases of compose.yaml, which runs the one that DB names.
services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: admin
      POSTGRES_PASSWORD: ${DB_PASSWORD}
      POSTGRES_DB: realmgate
    volumes: [postgres:/var/lib/postgresql/data]

  rethinkdb:
    image: rethinkdb:2.4
    # Only the driver port leaves the container: RethinkDB's cluster port asks for no password.
    command: [rethinkdb, --bind-driver, all, --no-http-admin, --no-update-check, --initial-password, '${DB_PASSWORD}']
    volumes: [db:/data]
