import type { IncomingMessage, ServerResponse } from 'node:http';
import fastify, { type FastifyInstance, type RouteOptions } from 'fastify';
import type { ThrottledLog } from '../plugins/index.js';
import { RealmgateError } from '../wire/index.js';
import { failureOf, reject } from './failures.js';

const BODY_BYTES = 64 * 1024;
const NOT_JSON = 'The body is not JSON, or sets a prototype.';

/** Routes validate their own input, which spares every start the loading of Fastify's schema compilers. */
function noSchemas(): never {
  throw new RealmgateError('plugin', 'A route cannot have a Fastify schema. Validate its input in its handler.');
}

interface Serving {
  app: FastifyInstance;
  /** Set until it is ready. */
  starting?: PromiseLike<unknown>;
}

/** Routes that come and go. Fastify takes none once it is ready, so a change is served by a fresh instance. */
export class Router {
  readonly #routes = new Set<RouteOptions>();
  readonly #logError: ThrottledLog;
  /** An instance with every route that has not served yet, and so can take more. */
  #draft?: FastifyInstance;
  #serving?: Serving;

  constructor(logError: ThrottledLog) {
    this.#logError = logError;
  }

  /** Throws if the route is malformed or taken. */
  add(route: RouteOptions): () => void {
    const draft = this.#takeDraft();
    this.#draft = draft.route({ ...route });
    this.#routes.add(route);
    this.#serving = undefined;
    return () => {
      this.#routes.delete(route);
      this.#draft = this.#serving = undefined;
    };
  }

  serve(request: IncomingMessage, response: ServerResponse): void {
    const { app, starting } = (this.#serving ??= this.#start());
    if (!starting) return app.routing(request, response);
    starting.then(
      () => app.routing(request, response),
      (error: unknown) => reject(response, error),
    );
  }

  #start(): Serving {
    const serving: Serving = { app: this.#takeDraft() };
    serving.starting = serving.app.ready().then(() => (serving.starting = undefined));
    return serving;
  }

  #takeDraft(): FastifyInstance {
    const draft = this.#draft ?? this.#build();
    this.#draft = undefined;
    return draft;
  }

  #build(): FastifyInstance {
    const app = fastify({
      bodyLimit: BODY_BYTES,
      schemaController: { compilersFactory: { buildValidator: noSchemas, buildSerializer: noSchemas } },
      routerOptions: { maxParamLength: 2048 },
      frameworkErrors: (error, _, { raw }) => reject(raw, error),
    });
    // Every body is JSON whatever its label, since curl and Unity label it as a form unless told otherwise.
    const parseJson = app.getDefaultJsonParser('error', 'error');
    app.removeAllContentTypeParsers();
    app.addContentTypeParser<string>('*', { parseAs: 'string' }, (request, body, done) => {
      if (!body) return done(null);
      void parseJson(request, body, (error, value) => done(error && new RealmgateError('invalid', NOT_JSON), value));
    });
    app.setNotFoundHandler(({ method, url }, reply) =>
      reply.code(404).send({ code: 'not_found', message: `There is no ${method} ${url}.` }),
    );
    app.setErrorHandler((err, request, reply) => {
      const { status, ...body } = failureOf(err);
      if (body.code === 'internal') this.#logError({ err, route: request.routeOptions.url }, 'A route failed');
      return reply.code(status).send(body);
    });
    for (const route of this.#routes) app.route({ ...route });
    return app;
  }
}
