export { listContacts } from './operations/list-contacts.js';
export { updateContact } from './operations/update-contact.js';
export { getPhoto } from './operations/get-photo.js';
export { setPhoto } from './operations/set-photo.js';
