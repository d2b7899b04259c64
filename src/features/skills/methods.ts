// The Skills extension (SEP-2640). A request about one skill goes through the pipeline, as a resource's read does.
import { problems } from '../../core/problems.js';
import { quote } from '../../json/values.js';
import { performPlain } from '../../pipeline/pipeline.js';
import { audit } from '../../pipeline/trail.js';
import type { Skill, SkillFile } from './skill.js';
import type { HttpResponse } from '../../wire/http.js';
import { invalidParams } from '../../wire/rpc-error.js';
import { callFor, metadataOf, serveCall } from '../../surfaces/mcp/call.js';
import { answerList, listCacheSeconds } from '../../surfaces/mcp/methods/list.js';
import { reply, sendOutcome } from '../../surfaces/mcp/reply.js';
import { textParam, type McpRequest } from '../../surfaces/mcp/request.js';
import { skillEntries } from './entries.js';

function describeSkill({ uri, frontmatter, files }: Skill): object {
  return {
    uri,
    frontmatter,
    resources: files.map((file) => ({ uri: file.uri, size: file.size, digest: file.digest })),
  };
}

/** Answers with what `find` gives for the skill that `params.uri` lies in, once the caller has passed the gate. */
async function answerAbout(
  request: McpRequest,
  what: string,
  find: (skill: Skill, uri: string) => object | undefined,
): Promise<HttpResponse> {
  const { invocation } = request;
  const uri = textParam(request, 'uri');
  const missing = `There is no ${what} ${quote(uri)}. Call skills/list for the URIs.`;
  const [entry] = await skillEntries(invocation, uri);
  if (!entry) {
    audit(invocation, { verdict: 'unknown' });
    throw invalidParams(missing);
  }
  const run = (): object => find(entry.skill, uri) ?? problems.notFound(missing);
  const call = callFor(request, { ...entry, run }, { input: {} });
  const { outcome, durationMs } = await performPlain(call);
  if (outcome.kind === 'failed') return sendOutcome(request, entry, outcome, metadataOf(call, durationMs));
  return reply(request, outcome.data as object, listCacheSeconds(invocation.runtime.catalog.app));
}

/** `skills/list`. */
export async function listSkills(request: McpRequest): Promise<HttpResponse> {
  return answerList(request, 'skills', await skillEntries(request.invocation), ({ skill }) => describeSkill(skill));
}

/** `skills/get`. */
export function getSkill(request: McpRequest): Promise<HttpResponse> {
  return answerAbout(request, 'skill', (skill, uri) =>
    uri === skill.uri ? { skill: describeSkill(skill) } : undefined,
  );
}

/** The files and folders directly in a folder. */
function childrenOf(skill: Skill, folder: string): object[] {
  const children = new Map<string, object>();
  for (const { uri, mimeType, size } of skill.files.filter((file) => file.uri.startsWith(`${folder}/`))) {
    const [step = '', ...below] = uri.slice(folder.length + 1).split('/');
    const { name, frontmatter } = skill;
    const named =
      uri === skill.uri ? { name, description: frontmatter.description } : { name: decodeURIComponent(step) };
    const kind = below.length > 0 ? { mimeType: 'inode/directory' } : { mimeType, size };
    children.set(step, { uri: `${folder}/${step}`, ...named, ...kind });
  }
  return [...children.values()];
}

/** `resources/directory/read`. A skill has so few files that a folder always fits on one page. */
export function readDirectory(request: McpRequest): Promise<HttpResponse> {
  return answerAbout(request, 'directory', (skill, uri) => {
    const resources = childrenOf(skill, uri.replace(/\/$/, ''));
    return resources.length > 0 ? { resources } : undefined;
  });
}

/** A client that follows a link in a SKILL.md may escape a file's name otherwise than the list does. */
function fileAt({ files }: Skill, uri: string): SkillFile | undefined {
  const spellings = (file: SkillFile): string[] => [
    decodeURIComponent(file.uri),
    encodeURI(decodeURIComponent(file.uri)),
  ];
  return files.find((file) => file.uri === uri) ?? files.find((file) => spellings(file).includes(uri));
}

/** `resources/read` of a skill's file, or undefined if the URI lies in no skill. */
export async function readSkillFile(request: McpRequest, uri: string): Promise<HttpResponse | undefined> {
  const [entry] = await skillEntries(request.invocation, uri);
  if (!entry) return undefined;
  const file = fileAt(entry.skill, uri);
  const run = async (): Promise<unknown> =>
    file
      ? [{ uri, mimeType: file.mimeType, ...(await file.load()) }]
      : problems.notFound(`There is no resource ${quote(uri)}.`);
  return serveCall(request, callFor(request, { ...entry, run }, { input: {} }));
}
