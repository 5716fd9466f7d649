import type { Http } from '../http/index.js';
import { ROOMS_PATH } from '../wire/index.js';
import { frontPage } from './front-page.js';
import type { JoinRouter } from './join-router.js';
import type { Pages } from './pages.js';
import { roomQueryIn, statusOf } from './requests.js';

/** The front page, and the lobby's lists without Socket.IO. */
export function addRoutes(http: Http, router: JoinRouter, pages: Pages, countConnections: () => number): void {
  const { directory, admission } = router;

  http.route({
    method: 'GET',
    url: '/',
    handler({ headers }, reply) {
      reply.header('vary', 'Accept, Origin');
      if (!headers.accept?.includes('text/html')) return reply.send({ connections: countConnections() });
      return reply.type('text/html; charset=utf-8').send(frontPage(pages.list()));
    },
  });

  http.route({
    method: 'GET',
    url: '/lobby/servers',
    handler: ({ raw }, reply) =>
      reply
        .type('application/json')
        .header('cache-control', 'no-cache')
        .send(directory.listText(http.callerOf(raw).name)),
  });

  http.route({
    method: 'GET',
    url: `/${ROOMS_PATH}*`,
    async handler({ url }, reply) {
      const query = roomQueryIn(url);
      if ('status' in query) {
        admission.countRefusal(query);
        return reply.code(statusOf(query)).send(query);
      }
      return reply
        .type('application/json')
        .header('cache-control', 'no-cache')
        .send(await router.rooms.listText(query));
    },
  });
}
