import { defineModule } from 'gatehouse-mcp';
import { record, welcome } from './content.js';
import { importClients } from './import.js';
import { deleteClient, setApiKey, suggestName } from './questions.js';
import { get, list, search } from './reads.js';
import { create, update } from './writes.js';

/** A register of clients, shared by all callers. */
export const clients = defineModule({
  name: 'clients',
  storage: true,
  operations: {
    create,
    get,
    update,
    list,
    search,
    delete: deleteClient,
    import: importClients,
    setApiKey,
    suggestName,
  },
  resources: { record },
  prompts: { welcome },
});
