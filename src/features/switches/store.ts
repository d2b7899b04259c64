import type { Key, Table } from '../../core/ports.js';
import { randomId } from '../../json/identifiers.js';

/** What a switch can turn off. */
export const switchKinds = ['operation', 'module', 'client', 'subject', 'tenant'] as const;

/** Names one switch. */
export interface SwitchName {
  readonly kind: (typeof switchKinds)[number];
  readonly name: string;
}

/** A switch that is off. One that is on is not stored. */
export interface Switch extends SwitchName {
  /** Callers who are refused read it. */
  readonly reason?: string;
  /** The operator's subject. */
  readonly by: string;
  /** In ISO 8601. */
  readonly at: string;
}

/** All switches share a partition, so that one query reads them. Each has its own item, so that no two writes race. */
const partition = 'switches';

/** Stands for a switch, in the table and in memory. */
export const switchKey = ({ kind, name }: SwitchName): string => `${kind}#${name}`;

const keyOf = (name: SwitchName): Key => ({ partition, sort: switchKey(name) });

/** Every switch that is off. */
export async function listSwitches(table: Table): Promise<Switch[]> {
  return (await table.query(partition, {})).map(({ data }) => data as Switch);
}

/** Turns a switch off, or changes its reason. */
export async function putSwitch(table: Table, off: Switch): Promise<void> {
  await table.put({ ...keyOf(off), data: off, revision: randomId() });
}

/** Turns a switch on again. */
export async function deleteSwitch(table: Table, name: SwitchName): Promise<void> {
  await table.delete(keyOf(name));
}
