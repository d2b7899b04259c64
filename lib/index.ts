export { McpService } from './mcp-service.js';
export type {
  CanaryProps,
  CognitoProps,
  DomainProps,
  FirewallProps,
  FunctionSettings,
  IdentityProviderProps,
  McpServiceProps,
} from './props.js';
