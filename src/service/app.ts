import { defineApp, defineModule } from 'gatehouse-mcp';
import { clients } from './clients/module.js';
import { identity } from './identity.js';
import * as system from './system/operations.js';

/** The reference service, which this repository deploys. */
export const app = defineApp({
  ...identity,
  title: 'Gatehouse reference service',
  rpc: true,
  modules: [defineModule({ name: 'system', operations: system }), clients],
});
