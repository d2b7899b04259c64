import type { Question, Questions } from '../core/definitions/asks.js';
import type { Schema } from '../core/schema.js';
import { readSchema } from '../schema/built.js';
import type { SchemaRole } from '../schema/reading/read-schema.js';

function readQuestion(question: Question, place: string): Question {
  const read = (schema: object, role: SchemaRole, at = place): Schema => readSchema(schema, role, at);
  if ('form' in question) return { ...question, form: read(question.form, 'fields') };
  if ('page' in question)
    return { ...question, page: { ...question.page, fields: read(question.page.fields, 'fields') } };
  if ('url' in question) return { ...question, answer: read(question.answer, 'answer') };
  if (!('sampling' in question) || !question.sampling.tools) return question;
  const tools = Object.entries(question.sampling.tools).map(
    ([name, tool]) => [name, { ...tool, input: read(tool.input, 'arguments', `${place} ${name}`) }] as const,
  );
  return { ...question, sampling: { ...question.sampling, tools: Object.fromEntries(tools) } };
}

/** A definition's questions, with each of their schemas as JSON Schema 2020-12. */
export function readQuestions(asks: Questions, place: string): Questions {
  return Object.fromEntries(
    Object.entries(asks).map(([name, question]) => [name, readQuestion(question, `${place} asks.${name}`)]),
  );
}
