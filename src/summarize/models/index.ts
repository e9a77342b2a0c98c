export { aiSdkSummarizer, type AiSdkModel, type ModelOptions } from './ai-sdk.js';
export { anthropicSummarizer, type AnthropicOptions } from './anthropic.js';
export { openAICompatibleSummarizer, type OpenAICompatibleOptions } from './openai-compatible.js';
