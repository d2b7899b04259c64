export { McpService } from './mcp-service.js';
export type { CognitoProps, DomainProps, FunctionSettings, McpServiceProps } from './props.js';
