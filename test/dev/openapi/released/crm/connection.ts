import { defineConnection } from 'gatehouse-mcp';

export const connection = defineConnection({
  name: 'crm',
  title: 'CRM',
  baseUrl: 'https://crm.example/v2',
  auth: { kind: 'secret', header: 'X-Key' },
});
