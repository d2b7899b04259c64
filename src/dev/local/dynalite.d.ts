declare module 'dynalite' {
  import type { Server } from 'node:http';

  /** A DynamoDB server that keeps its data in LevelDB at `path`, or in memory. */
  export default function dynalite(options: { path?: string; createTableMs?: number }): Server;
}
