import type { Client, ModelRef } from './host.js';
import { dataOf } from './reply.js';

/** OpenCode asks no model for a longer answer. */
const MOST_OUTPUT_TOKENS = 32_000;
/** For a model whose config names no limit. */
const ASSUMED_CONTEXT_TOKENS = 128_000;

export function modelName({ providerID, modelID }: ModelRef): string {
  return `${providerID}/${modelID}`;
}

/** A model's own id may hold slashes. */
export function modelRef(name: string): ModelRef {
  const [providerID = '', ...rest] = name.split('/');
  return { providerID, modelID: rest.join('/') };
}

/** What is left for the request. OpenCode always asks for its longest answer, which providers count against the window. */
export async function windowOf(client: Client, model: ModelRef): Promise<number> {
  const { providers } = await dataOf(client.config.providers());
  const limit = providers.find(({ id }) => id === model.providerID)?.models[model.modelID]?.limit;
  if (!limit) throw new Error(`OpenCode has no model ${modelName(model)}; \`opencode models\` lists those it has`);
  const context = limit.context || ASSUMED_CONTEXT_TOKENS;
  const output = Math.min(limit.output || Infinity, MOST_OUTPUT_TOKENS, Math.floor(context / 2));
  return limit.input || context - output;
}
