/** The page's element for a selector, which must be of this class. */
export function element<T extends Element>(selector: string, type: new () => T): T {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`The page has no ${selector}.`);
  return found;
}

/** Puts text in an element. Any other value is shown as JSON. */
export function show(selector: string, value: unknown): void {
  element(selector, HTMLElement).textContent = typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}
