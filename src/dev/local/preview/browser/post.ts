/** The path of the page, which its other routes are under. */
export const basePath = location.pathname.replace(/\/$/, '');

/** Posts JSON to one of the preview's routes, and gives its answer. */
export async function post(route: string, body: object): Promise<unknown> {
  const response = await fetch(`${basePath}/${route}`, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`gatehouse dev answered ${response.status}.`);
  return response.json();
}
