/** Where `gatehouse login` waits for the issuer's redirect. Some issuers match the port too, so it is fixed. */
export const staffRedirect = 'http://127.0.0.1:33419/callback';
