import { paths } from '../../catalog/catalog.js';
import type { Feature } from '../../feature.js';
import { routesAt, type Endpoint } from '../../routes.js';
import { needsConsent } from './in-app.js';

const pages: Endpoint = {
  access: 'open',
  surface: 'connections',
  serve: async (...request) => (await import('../../pages/endpoint.js')).servePage(...request, 'connections'),
};

/** Connections: the other systems that a handler calls, with a key, OAuth or its caller's consent. */
export const connections: Feature = (_app, entries) => {
  if (!entries.some(needsConsent)) return undefined;
  const consent = `${paths.connections}/{connection}/{ticket}`;
  return {
    needs: ['consent', 'page', 'pageForAll', 'pageCaller', 'secretKey'],
    routes: [
      ...routesAt('GET POST', paths.connections, pages),
      ...routesAt('GET POST', consent, pages),
      ...routesAt('GET', `${consent}/{proxy+}`, pages),
    ],
  };
};
