export { historianMiddleware, type HistorianMiddleware, type MiddlewareOptions } from './middleware.js';
export { type AiSdkTool, historianTools } from './tools.js';
