import type { IncomingMessage } from 'node:http';
import type { onRequestHookHandler } from 'fastify';
import { z } from 'zod';
import { AddressLimits, createAddressLimits, followCertificate, TOO_FAST, type Workers } from '../net/index.js';
import { Health, throttledLog, withTimeout, type Module, type Plugin, type Scope } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { callerOf } from './callers.js';
import { NotServing, reject } from './failures.js';
import { redirectToFolder } from './folder-redirect.js';
import { bytesOf, forward } from './forward.js';
import { Http, type Mount, type Post, type Route } from './http.js';
import { readBody } from './read-body.js';
import { takeRequest, takingRequests } from './requests-under-way.js';
import type { HttpConfig } from './settings.js';
import { sendFile } from './send-file.js';
import { HttpServer } from './server.js';

const filePath = z.object({ '*': z.string() });

/** How long a request waits for a start that is under way. */
const START_WAIT_MS = 3000;
/** The kind of socket that `giveUpgrade` gives away. */
const UPGRADE = 'upgrade';
const PAGE_POLICY =
  "default-src 'self'; script-src 'self' blob:; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";

interface InWorker {
  workers: Workers;
  /** Of a worker's roles, only the front one serves the public ports. */
  sharesPorts: boolean;
}

/** The HTTP listener. It opens in `init`, so that `/readyz` can say what a slow start is waiting for. */
export function httpPlugin(config: HttpConfig, names: string[] = [], inWorker?: InWorker): Plugin {
  const workers = inWorker?.sharesPorts ? inWorker.workers : undefined;
  const module: Module = (context) => {
    const { provide, use, log } = context;
    const limitsOf = createAddressLimits(config.limits, log, inWorker?.workers);
    const addressLimits = limitsOf('http');
    const rate = addressLimits.requestRate();
    const logError = throttledLog(log, 'error');
    const options = { config, names, addressLimits, isStarted: () => isStarted, whenStarted, logError };
    const main = new HttpServer({ ...options, bind: config.listen });
    const admin = config.listen.admin ? new HttpServer({ ...options, bind: config.listen.admin }) : main;
    const servers = new Set([main, admin]);
    let isStarted = false;

    function whenStarted({ url }: IncomingMessage): Promise<void> {
      const health = use(Health);
      return withTimeout(START_WAIT_MS, health.started).then(() => {
        if (isStarted) return;
        const message = health.problems().join(' ');
        throw url === '/lobby/tickets' ? new NotServing(message) : new RealmgateError('unavailable', message);
      });
    }

    const limit: onRequestHookHandler = ({ raw }, reply, done) => {
      if (rate.take(callerOf(raw))) return done();
      reply.header('retry-after', 1);
      done(new RealmgateError('limit', TOO_FAST.message));
    };

    function service(scope: Scope): Http {
      function route({ forAdmin, unlimited, onRequest = [], ...rest }: Route): () => void {
        const hooks = [unlimited ? [] : limit, scope.isBuiltIn ? [] : takingRequests(scope), onRequest].flat();
        const handler = scope.meter(rest.handler);
        return scope.register(() => (forAdmin ? admin : main).router.add({ ...rest, handler, onRequest: hooks }));
      }
      return {
        get url() {
          return main.url;
        },
        get adminUrl() {
          return admin.url;
        },
        get privateUrl() {
          return main.privateUrl;
        },
        route,
        post(path, bodyBytes, handler) {
          const serve = scope.meter(async (post: Post) => handler(post));
          scope.register(() => {
            main.posts.set(path, (request, response, caller) =>
              readBody(request, response, bodyBytes, (body) => {
                serve({ body, response, caller }).catch((error: unknown) => reject(response, error));
              }),
            );
            return () => main.posts.delete(path);
          });
        },
        giveUpgrade(process, request, head) {
          if (config.tls || !workers?.urlOf(process)) return false;
          request.socket.unshift(bytesOf(request, head));
          return workers.give(process, UPGRADE, request.socket);
        },
        forward(process, request, answer) {
          const url = workers?.urlOf(process);
          if (url) forward(url, request, answer);
          return url !== undefined;
        },
        callerOf,
        gatewayUrlOf: (request) => main.callers.gatewayUrlOf(request),
        allow: (caller) => rate.take(caller),
        files(prefix, folder, where) {
          const common = { ...where, method: 'GET', unlimited: true };
          route({ ...common, ...redirectToFolder(prefix) });
          route({
            ...common,
            url: `${prefix}*`,
            handler({ params }, reply) {
              reply.headers({ 'content-security-policy': PAGE_POLICY, 'x-content-type-options': 'nosniff' });
              return sendFile(reply, folder, filePath.parse(params)['*']);
            },
          });
        },
        mount(prefix, given) {
          const serve = given.request && scope.meter(given.request.bind(given));
          const mount: Mount = {
            request:
              serve &&
              ((request, response, caller) => {
                takeRequest(scope, response);
                serve(request, response, caller);
              }),
            upgrade: given.upgrade && scope.meter(given.upgrade.bind(given)),
            duringStart: given.duringStart,
          };
          scope.register(() => {
            if (main.mounts.has(prefix)) throw new RealmgateError('plugin', `Two plugins mount ${prefix}.`);
            main.mounts.set(prefix, mount);
            return () => main.mounts.delete(prefix);
          });
        },
      };
    }

    return {
      awake() {
        provide(Http, service);
        provide(AddressLimits, ({ plugin }) => limitsOf(plugin));
      },
      async init() {
        const health = use(Health);
        void health.started.then(() => (isStarted = true));
        for (const { router } of servers) {
          router.add({ method: 'GET', url: '/healthz', handler: () => ({ alive: true }) });
          router.add({
            method: 'GET',
            url: '/readyz',
            handler(_, reply) {
              const problems = health.problems();
              return reply.code(problems.length ? 503 : 200).send({ ready: !problems.length, problems });
            },
          });
        }
        if (config.tls)
          await followCertificate(config.tls, context, (pem) => servers.forEach((s) => s.useCertificate(pem)));
        await main.listen('The gateway', workers);
        if (admin !== main) await admin.listen('The admin port', workers);
        workers?.take(UPGRADE, (socket) => main.adopt(socket));
      },
      shut: () => Promise.all([...servers].map((server) => server.close())),
    };
  };
  return { name: 'http', modules: [module] };
}
