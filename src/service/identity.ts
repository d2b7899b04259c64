/** The reference service's name and version. */
export const identity = { name: 'gatehouse', version: '0.1.0' } as const;
