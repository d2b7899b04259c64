import { defineModule } from 'gatehouse-mcp';
import * as operations from './operations.js';

export const crm = defineModule({ name: 'crm', operations });
