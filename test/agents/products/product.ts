import type { OfferedTool } from '../model/apis.js';
import type { Model, Turn } from '../model/model.js';
import type { Terminal } from '../terminal.js';

/** The products accept it because the model that they reach is ours. */
export const dummyKey = 'dummy-key-for-the-scripted-model';

/** What every product is asked. The script decides what happens, so the words do not matter. */
export const prompt = 'Use the desk';

/** What a product's settings are made from. The server is always named `desk`. */
export interface Setting {
  /** The MCP URL. */
  readonly url: string;
  /** Without one, the product must sign in. */
  readonly token?: string;
  readonly modelUrl: string;
  /** The folder that it works in. */
  readonly project: string;
}

/** An agent product: how it is installed, set up and driven. */
export interface Product {
  readonly title: string;
  /** Its maker's package on npm. */
  readonly package: string;
  readonly version: string;
  /** Its program, under `node_modules`. */
  readonly program: string;
  /** The files of its home folder. An object is written as JSON. */
  files(setting: Setting): Record<string, object | string>;
  environment(setting: Setting): Record<string, string>;
  /** The arguments that send `prompt` with no user there. */
  readonly headless: readonly string[];
  /** The arguments that open its terminal, and what that shows once it takes a prompt. */
  readonly terminal: { readonly args: readonly string[]; readonly ready: RegExp };
  /** The arguments that sign in, or else what a user does for that in its terminal. */
  readonly signIn: readonly string[] | ((terminal: Terminal) => Promise<void>);
  /** Answers yes in its form for the example's confirmation. A product without this shows no forms. */
  confirm?(terminal: Terminal): Promise<void>;
  /** Has the model call one of the server's tools, and gives the turn in which it is shown the result. */
  call(model: Model, tool: string, input: object): Promise<Turn>;
}

/** The `headers` of a server's entry, in the products whose settings are JSON. */
export const bearer = (token?: string): object => (token ? { headers: { Authorization: `Bearer ${token}` } } : {});

/** Has the model use a tool. Like a real model, it can use only one that the product offers. */
export async function use(model: Model, name: string, input: object | string): Promise<Turn> {
  const { tools } = await model.turn();
  const tool: OfferedTool | undefined = tools.find((one) => one.name === name);
  if (!tool) throw new Error(`The model is offered ${tools.length} tools, and ${name} is not among them.`);
  return model.play({ tool, input });
}
