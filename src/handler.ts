import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { app } from './service/app.js';

/** The reference service's Lambda entry. */
export const handler = lambdaHandler(app);
