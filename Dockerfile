FROM node:24-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-slim
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --from=build /app/examples /app/examples
RUN chmod +x /app/dist/node/main.js && ln -s /app/dist/node/main.js /usr/local/bin/realmgate \
  && install -d -o node -g node /realmgate /realmgate/data

# Mount realmgate.yaml and the game's plugins here. With none, the image runs the example world.
WORKDIR /realmgate
VOLUME /realmgate/data
USER node
ENV NODE_ENV=production REALMGATE_HOST=0.0.0.0
EXPOSE 44500

# Set HEALTH_URL where the configuration changes the port.
ENV HEALTH_URL=http://127.0.0.1:44500/healthz
HEALTHCHECK --interval=10s --timeout=5s --start-period=20s \
  CMD ["node", "-e", "fetch(process.env.HEALTH_URL).then(({ ok }) => process.exit(ok ? 0 : 1), () => process.exit(1))"]

ENTRYPOINT ["realmgate"]
CMD ["start"]
