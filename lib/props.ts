import type { IHttpApi, ThrottleSettings } from 'aws-cdk-lib/aws-apigatewayv2';
import type { ICertificate } from 'aws-cdk-lib/aws-certificatemanager';
import type { IUserPool } from 'aws-cdk-lib/aws-cognito';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { FunctionOptions } from 'aws-cdk-lib/aws-lambda';
import type { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IHostedZone } from 'aws-cdk-lib/aws-route53';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Duration, SecretValue } from 'aws-cdk-lib/core';
import type { App } from '../src/core/definitions/app.js';
import type { Deployment } from '../src/core/deployment.js';

/** What `McpService` takes. Only `app` and `entry` are needed. */
export interface McpServiceProps extends Pick<
  Deployment,
  'allowedOrigins' | 'allScopesAtSignIn' | 'documentationUrl' | 'homePage' | 'modules'
> {
  readonly app: App;
  /** The file that exports `handler = lambdaHandler(app)`, from the directory in which `cdk` runs. */
  readonly entry: string;
  /** Such as `prod`. Gives this deployment metrics, alarms and a dashboard apart from those of the app's other stages. */
  readonly stage?: string;

  /** An outside issuer, exactly as its tokens give `iss`. Without one, the service signs people in with Cognito. */
  readonly issuer?: string;
  /** The `aud` of that issuer's access tokens. Needed with `issuer`. */
  readonly audience?: string | readonly string[];
  /** What clients must put before a scope's name when they ask that issuer, which leaves it out of tokens (Entra ID). */
  readonly scopePrefix?: string;
  /** That issuer's public client for the hosted page. Without it, questions asked through a page fail. */
  readonly pageClientId?: string;
  /** Settings for Cognito. Not with `issuer`. */
  readonly cognito?: CognitoProps;
  /** Clients that sign in as themselves. With Cognito a key names a client to create; with `issuer` it is a client id. */
  readonly machineClients?: Deployment['machineClients'];
  /** Whether the gateway checks the base scope too. The function always does. Default true. */
  readonly routeScopes?: boolean;
  /** Verifies tokens in the function instead of the gateway, so that a 401 can point to the metadata. */
  readonly verifyInFunction?: boolean;

  /** Serves at a name of your own, and turns the `execute-api` one off. */
  readonly domain?: DomainProps;
  /** Adds the routes to this API, whose stage, CORS, throttling and access logs stay yours. */
  readonly httpApi?: IHttpApi;
  /** Where clients reach the API, if that is a name which you set up yourself: `https://api.example.com`. */
  readonly origin?: string;
  /** For all callers together. Default 100 requests a second, in bursts of 200. */
  readonly throttle?: ThrottleSettings;
  /** Puts CloudFront and WAF in front, and refuses requests that go around them. Without `domain`, the URL changes. */
  readonly firewall?: FirewallProps;
  /** Shifts requests to each new version gradually, and rolls back if that version has errors. */
  readonly canary?: boolean | CanaryProps;

  /** Variables for the request function and the worker. */
  readonly environment?: Readonly<Record<string, string>>;
  /** Settings for the request function and the worker. */
  readonly functionSettings?: FunctionSettings;
  /** The most workers that run tasks at once, 2 to 1,000. As many again may deliver webhooks. Default 5. */
  readonly workerConcurrency?: number;

  /** Your own KMS key, for the table, queues, secrets, logs, the functions' variables and a new pool. */
  readonly encryptionKey?: IKey;
  /** Existing secrets, by the name of their connection. Any other connection gets a new secret, for you to fill in. */
  readonly connectionSecrets?: Readonly<Record<string, ISecret>>;
  /** Makes AWS refuse to delete the table and a pool that the service created. */
  readonly deletionProtection?: boolean;

  /** Default one month. */
  readonly logRetention?: RetentionDays;
  /** How long the audit trail is kept, in an app with `audit: true`. Default one year. */
  readonly auditRetention?: RetentionDays;
  /** The CloudWatch namespace of the app's metrics. Default `Gatehouse`, or `Gatehouse/<stage>`. */
  readonly metricNamespace?: string;
  /** Is told when an alarm rings and when it clears. */
  readonly alarmTopic?: ITopic;
  /** The gateway's p90 latency at which the alarm rings. Default 5 seconds. */
  readonly latencyThreshold?: Duration;
}

/** How Cognito is set up. */
export interface CognitoProps {
  /** Your own pool, with its own managed login domain and groups. It gets the resource server and the clients. */
  readonly userPool?: IUserPool;
  /** The `iss` of `userPool`'s tokens, if it is not the `cognito-idp` URL, as with Cognito's updated issuer. */
  readonly issuer?: string;
  /** The managed login of `userPool`, such as `https://auth.example.com`. Needed for `serveIssuerMetadata`. */
  readonly loginUrl?: string;
  /** The first label of a new pool's login domain, unique in the region. By default it is made from the stack's id. */
  readonly domainPrefix?: string;
  /** Redirect URIs of the public client, besides those of the well-known MCP clients. */
  readonly redirectUris?: readonly string[];
  /** Accepts Client ID Metadata Documents at these HTTPS URLs, each with one `*` at most. */
  readonly clientMetadataUrls?: readonly string[];
  /**
   * Serves an RFC 8414 document for Cognito's endpoints, for clients that refuse Cognito's own for lack of `S256`.
   * Default true, but false with `userPool`.
   */
  readonly serveIssuerMetadata?: boolean;
  /** With `required`, a new pool's login has each person set up an authenticator app. With the default, it asks nobody. */
  readonly mfa?: 'optional' | 'required';
  /** Customers' own sign-in. A key is the tenant of all who sign in through that provider. The app needs `tenant`. */
  readonly identityProviders?: Readonly<Record<string, IdentityProviderProps>>;
}

/** A customer's identity provider. It needs either `oidc` or `saml`. */
export interface IdentityProviderProps {
  /** The service's registration at an OpenID Connect provider. Give the secret as `SecretValue.secretsManager(…)`. */
  readonly oidc?: { readonly issuer: string; readonly clientId: string; readonly clientSecret: SecretValue | string };
  /** A SAML 2.0 provider. */
  readonly saml?: { readonly metadataUrl: string };
  /** The email domains by which Cognito's login finds this provider. They grant nothing. */
  readonly domains?: readonly string[];
}

/** A custom domain. */
export interface DomainProps {
  /** Such as `mcp.example.com`. */
  readonly name: string;
  /** A certificate for that name, in the stack's region. */
  readonly certificate: ICertificate;
  /** Gets the alias record. Without it, point the name at the `DomainTarget` output yourself. */
  readonly hostedZone?: IHostedZone;
}

/** How a new version takes over. */
export interface CanaryProps {
  /** The share of requests that it gets at first, 1 to 99. Default 10. */
  readonly percent?: number;
  /** How long it keeps that share before it gets the rest. Default 5. */
  readonly minutes?: number;
  /** How many errors within a minute roll it back. Default 1. */
  readonly errors?: number;
}

/** CloudFront and WAF. */
export interface FirewallProps {
  /** The only addresses or CIDR ranges that may call. The hosted page stays open to its visitors. Not with `webAclArn`. */
  readonly allowedIps?: readonly string[];
  /** Your own web ACL, of the scope CLOUDFRONT. Needed outside us-east-1. */
  readonly webAclArn?: string;
  /** A certificate for `domain.name` in us-east-1. Needed with `domain` outside that region. */
  readonly certificate?: ICertificate;
  /** Raise it by one to rotate the secret that CloudFront sends the function. Default 1. */
  readonly secretVersion?: number;
}

/**
 * The Lambda settings that are yours to choose. `memorySize` is 1,024 by default. `reservedConcurrentExecutions` limits
 * the request function, as `workerConcurrency` does the worker.
 */
export type FunctionSettings = Pick<
  FunctionOptions,
  | 'memorySize'
  | 'ephemeralStorageSize'
  | 'reservedConcurrentExecutions'
  | 'layers'
  | 'environmentEncryption'
  | 'vpc'
  | 'vpcSubnets'
  | 'securityGroups'
  | 'ipv6AllowedForDualStack'
>;
