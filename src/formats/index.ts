export { fromAnthropicMessages } from './anthropic-messages.js';
export { fromOpenAIChat } from './openai-chat.js';
export { fromOpenAIResponses } from './openai-responses.js';
export { fromOpenCodeMessage } from './opencode.js';
export { parseTranscript } from './parse-transcript.js';
export { fromPiMessage } from './pi.js';
export { readTranscript } from './read-transcript.js';
export type { Transcript, TranscriptFormat, TranscriptProblem, TranscriptUsage } from './transcript.js';
