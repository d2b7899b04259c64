import type { CatalogHooks } from '../catalog/hooks.js';
import type { RoutedRequest } from '../wire/http.js';
import type { Page } from './flow.js';

/** What a feature adds to the hosted pages. */
export interface PageHooks extends CatalogHooks {
  /** A page whose name takes the place of a question's ticket, and so needs no route. Undefined for any other ticket. */
  readonly page?: (request: RoutedRequest) => Promise<Page | undefined>;
}
