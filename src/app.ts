// Where the centre is handed the list of features.
import { createCatalog, withModules, type Catalog } from './catalog/catalog.js';
import { checkDeployment } from './catalog/deployment-settings.js';
import type { App } from './core/definitions/app.js';
import type { Deployment } from './core/deployment.js';
import type { Module } from './core/definitions/module.js';
import type { Services } from './core/ports.js';
import { features } from './features/index.js';
import { serve, type Server } from './server.js';
import { cached } from './core/cache.js';

const wholeCatalogOf = cached((app: App) => createCatalog(app, features));

/** The app's catalog. `modules` switches modules on or off by name, in any letter case. */
export function catalogOf(app: App, modules: Readonly<Record<string, boolean>> = {}): Catalog {
  return withModules(wholeCatalogOf(app), modules);
}

/** Defines an app, and throws on a mistake in any of its definitions. It does no I/O. */
export function defineApp<const Modules extends readonly Module[]>(app: App<Modules>): App<Modules> {
  catalogOf(app);
  return app;
}

/** Hosts an app anywhere: it takes plain requests, opens no socket and knows nothing of AWS. */
export function createServer(app: App, deployment: Deployment, services: Services = {}): Server {
  checkDeployment(deployment);
  return serve(catalogOf(app, deployment.modules), deployment, services);
}
